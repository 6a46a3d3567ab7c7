"""The commands that put new rows to a saved result."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import display
from app.cli.analysis import OutputFile, ReportFormat, wants_json
from app.cli.files import Output, load_result, open_input
from nocurl_core.errors import ParameterError

ResultFile = Annotated[Path, typer.Argument(metavar="RESULT", help="A result saved as JSON.")]
RowsFile = Annotated[Path, typer.Argument(metavar="ROWS", help="A table, or - for standard input.")]

_DISAGREES = 3
Strict = Annotated[
    bool, typer.Option("--strict", help=f"Exit with {_DISAGREES} if anything is found.")
]


def explain(
    result: ResultFile,
    rows: RowsFile,
    target: Annotated[
        str | None, typer.Option(metavar="NAME", help="Share out this column's shift.")
    ] = None,
    format: ReportFormat = None,
    output: OutputFile = None,
    strict: Strict = False,
) -> None:
    """Find the columns whose own equation changed in new rows."""
    out = Output(output, [result, rows])
    as_json, graph = wants_json(format, out), load_result(result)
    with open_input(rows) as path:
        found = graph.explain(path, target)
    display.say_notes(found.notes)
    out.write(found.model_dump_json() + "\n" if as_json else display.explanation_report(found))
    if strict and (found.changed or found.hidden):
        raise typer.Exit(_DISAGREES)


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
