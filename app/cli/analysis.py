"""The commands that work on one file."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer
from pydantic import TypeAdapter

from app.cli import display
from app.cli.activity import announce_compilation, show_progress
from app.cli.files import Output, load_result, open_input, read_saved_result
from app.cli.flags import Given, with_flags
from nocurl_core.errors import DataError, ParameterError, suggest
from nocurl_core.example import example_csv, stores_csv
from nocurl_core.formats import FORMATS
from nocurl_core.model.effects import Effect
from nocurl_core.result import Result
from nocurl_core.spec.params import Params, parse_params
from nocurl_core.spec.read_options import ReadOptions

_GRAPH_EXTENSIONS = {"table": "txt"} | {name: each.extension for name, each in FORMATS.items()}

TableFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="A table, or - for standard input.")
]
OutputFile = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="OUT", help="Write to this file, not standard output."),
]
GraphFormat = Annotated[
    str | None,
    typer.Option(
        "--format",
        "-f",
        metavar="F",
        help=f"One of {', '.join(_GRAPH_EXTENSIONS)}.  [default: by OUT's extension, or table]",
    ),
]
ReportFormat = Annotated[
    Literal["table", "json"] | None,
    typer.Option("--format", "-f", help="[default: by OUT's extension, or table]"),
]
Server = Annotated[
    str | None, typer.Option(metavar="URL", help="Send the table to this service to be fitted.")
]
ApiKey = Annotated[
    str | None,
    typer.Option(metavar="KEY", envvar="NOCURL_API_KEY", help="The key for --server."),
]
JobName = Annotated[
    str | None,
    typer.Option("--name", metavar="NAME", help="What --server calls the job.  [default: as FILE]"),
]
Threads = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Never changes the result.  [default: all cores]"),
]


@with_flags(Params)
def fit(
    file: TableFile,
    format: GraphFormat = None,
    output: OutputFile = None,
    server: Server = None,
    api_key: ApiKey = None,
    name: JobName = None,
    threads: Threads = None,
    *,
    given: Given,
) -> None:
    """Learn the causal graph of a table."""
    out = Output(output, [file, *given.files])
    format = choose_format(format, out, _GRAPH_EXTENSIONS)
    with open_input(file) as path:
        if read_saved_result(path):
            raise DataError(f"{str(file)!r} is a saved result, not a table. Try: nocurl export")
        result = _learn(path, given, server, api_key, threads, name)
    _write_graph(result, format, out)


@with_flags(Params)
def effects(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A result saved as JSON, or a table to fit.")
    ],
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="The cause. Alone: rank what it affects.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="NAME", help="The outcome. Alone: rank what drives it.")
    ] = None,
    contrast: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="FROM TO", help="Take the source from one value to another."),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="ROWS", help="Estimate from the rows of this table.")
    ] = None,
    format: ReportFormat = None,
    output: OutputFile = None,
    server: Server = None,
    api_key: ApiKey = None,
    threads: Threads = None,
    *,
    given: Given,
) -> None:
    """Give the effect of one variable on another, or rank effects."""
    if source is None and target is None:
        raise ParameterError("Give --target to rank its drivers, --source, or both.")
    if (contrast or data) and None in (source, target):
        raise ParameterError(
            "--contrast and --data are for one effect. Give --source and --target."
        )
    out = Output(output, [file, *given.files, *([data] if data else [])])
    as_json = wants_json(format, out)
    with open_input(file) as path:
        result = read_saved_result(path)
        if result is None:
            result = _learn(path, given, server, api_key, threads)
        elif given.values:
            raise ParameterError(
                f"{', '.join(given.values)} cannot change a saved result. Give the table instead."
            )

    found: Effect | list[Effect]
    if source is not None and target is not None:
        with open_input(data) if data else nullcontext() as rows:
            found = result.effect(source, target, contrast=contrast, data=rows)
        text = display.effect_report(found)
    elif target is not None:
        found = result.drivers(target)
        text = display.ranking_table(found, f"Nothing in the graph causes {target!r}.")
    elif source is not None:
        found = result.consequences(source)
        text = display.ranking_table(found, f"{source!r} causes nothing in the graph.")
    if as_json:
        text = TypeAdapter(Effect | list[Effect]).dump_json(found).decode() + "\n"
    out.write(text)


def export(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A result saved as JSON.")],
    format: GraphFormat = None,
    output: OutputFile = None,
) -> None:
    """Write a saved result in another format."""
    out = Output(output, [file])
    format = choose_format(format, out, _GRAPH_EXTENSIONS)
    _write_graph(load_result(file), format, out)


@with_flags(ReadOptions)
def describe(
    file: TableFile, format: ReportFormat = None, output: OutputFile = None, *, given: Given
) -> None:
    """Show how a table is read, and which columns will be used."""
    out = Output(output, [file, *given.files])
    as_json = wants_json(format, out)
    options = parse_params(given.values)
    with open_input(file) as path:
        from nocurl_core.tables.describe import describe as describe_table

        info = describe_table(path, options)
    display.say_notes(info.notes)
    out.write(info.model_dump_json() + "\n" if as_json else display.columns_table(info))


def example(
    table: Annotated[
        Literal["greenhouse", "stores"], typer.Argument(help="Plain readings, or a weekly panel.")
    ] = "greenhouse",
    output: OutputFile = None,
) -> None:
    """Write a generated table as CSV."""
    Output(output).write((stores_csv if table == "stores" else example_csv)().decode())


def _learn(
    path: Path,
    given: Given,
    server: str | None,
    api_key: str | None,
    threads: int | None,
    name: str | None = None,
) -> Result:
    params = parse_params(given.values).model_dump(mode="json", exclude_unset=True)
    if server is None:
        if name is not None:
            raise ParameterError("--name names a job on a service. Give --server too.")
        from nocurl_core.learn import learn_dag

        with announce_compilation(), show_progress() as progress:
            result = learn_dag(path, progress=progress, threads=threads, **params)
    else:
        from nocurl_core.client import Client, ServiceError

        try:
            with Client(server, api_key) as client, show_progress() as progress:
                result = client.learn_dag(path, name=name, progress=progress, **params)
        except ServiceError as error:
            display.fail(str(error), 1)
    display.say_notes(result.notes)
    return result


def _write_graph(result: Result, format: str, out: Output) -> None:
    out.write(display.graph_table(result) if format == "table" else result.export(format))


def wants_json(format: str | None, out: Output) -> bool:
    return choose_format(format, out, {"table": "txt", "json": "json"}) == "json"


def choose_format(
    format: str | None, out: Output, extensions: dict[str, str], default: str = "table"
) -> str:
    choices = f"--format takes {', '.join(extensions)}."
    if format is not None:
        if format not in extensions:
            hint = suggest(format, extensions)
            raise ParameterError(f"Unknown format {format!r}.{hint} {choices}")
        return format
    if out.path is None or not out.path.suffix:
        return default
    name = out.path.name.lower()
    fitting = [format for format in extensions if name.endswith(f".{extensions[format]}")]
    if not fitting:
        raise ParameterError(f"No format has the extension {out.path.suffix!r}. {choices}")
    return max(fitting, key=lambda format: len(extensions[format]))
