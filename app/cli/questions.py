"""The commands that put new rows to a saved result."""

from pathlib import Path
from typing import Annotated, cast

import typer

from app.cli import display
from app.cli.analysis import OutputFile, ReportFormat, choose_format, wants_json
from app.cli.files import Output, load_result, open_input
from app.cli.flags import Given
from nocurl_core.errors import ParameterError
from nocurl_core.formats.rows import MEDIA_TYPES, RowFormat, write_rows
from nocurl_core.spec.changes import parse_changes
from nocurl_core.spec.params import file_options
from nocurl_core.tables.asked import ReadAs

ResultFile = Annotated[Path, typer.Argument(metavar="RESULT", help="A result saved as JSON.")]
RowsFile = Annotated[Path, typer.Argument(metavar="ROWS", help="A table, or - for standard input.")]

Reading = Annotated[
    str | None,
    typer.Option("--params", metavar="JSON|FILE", help='How to read ROWS, such as {"sheet": 2}.'),
]

_DISAGREES = 3
Strict = Annotated[
    bool, typer.Option("--strict", help=f"Exit with {_DISAGREES} if anything is found.")
]


def _file(path: Path, params: str | None) -> ReadAs:
    return ReadAs(path, file_options(Given().read_document("--params", params or "{}")))


def explain(
    result: ResultFile,
    rows: RowsFile,
    target: Annotated[
        str | None, typer.Option(metavar="NAME", help="Share out this column's shift.")
    ] = None,
    format: ReportFormat = None,
    output: OutputFile = None,
    strict: Strict = False,
    params: Reading = None,
) -> None:
    """Find the columns whose own equation changed in new rows."""
    out = Output(output, [result, rows])
    as_json, graph = wants_json(format, out), load_result(result)
    with open_input(rows) as path:
        found = graph.explain(_file(path, params), target)
    display.say_notes(found.notes)
    out.write(found.model_dump_json() + "\n" if as_json else display.explanation_report(found))
    if strict and (found.changed or found.hidden):
        raise typer.Exit(_DISAGREES)


def what_if(
    result: ResultFile,
    rows: RowsFile,
    changes: Annotated[
        list[str], typer.Option("--set", metavar="NAME=VALUE", help="Repeat it for each column.")
    ],
    format: Annotated[
        RowFormat | None,
        typer.Option("--format", "-f", help="[default: by OUT's extension, or csv]"),
    ] = None,
    output: OutputFile = None,
    params: Reading = None,
) -> None:
    """Write the rows as they would have been, had some columns been set."""
    from nocurl_core.model.what_if import what_if as answer

    out = Output(output, [result, rows])
    chosen = choose_format(format, out, {name: name for name in MEDIA_TYPES}, default="csv")
    graph = load_result(result)
    with open_input(rows) as path:
        found = answer(graph, _file(path, params), parse_changes(changes, graph.nodes))
    display.say_notes(found.notes)
    out.write(write_rows(found.frame, found.notes, cast(RowFormat, chosen)))


def check(
    result: ResultFile,
    format: ReportFormat = None,
    output: OutputFile = None,
    strict: Strict = False,
) -> None:
    """Say whether the data agreed with the --graph that a result was fitted with."""
    out = Output(output, [result])
    as_json, found = wants_json(format, out), load_result(result).check
    if found is None:
        raise ParameterError(
            f"{str(result)!r} was given no graph. Try: nocurl fit FILE --graph G -o r.json"
        )
    out.write(found.model_dump_json() + "\n" if as_json else display.check_report(found))
    if strict and not found.consistent:
        raise typer.Exit(_DISAGREES)
