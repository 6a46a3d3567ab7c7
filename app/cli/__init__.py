"""The `nocurl` command. Commands import what they need when they run, so `--help` is quick."""

import atexit
import gc
from typing import Annotated

import typer

from app.cli import analysis, jobs, questions, services
from app.cli.display import fail
from nocurl_core import DataError, ParameterError, __version__

cli = typer.Typer(
    name="nocurl",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    analysis.fit,
    analysis.effects,
    questions.what_if,
    questions.explain,
    questions.check,
    analysis.export,
    analysis.describe,
    analysis.example,
    jobs.jobs,
    services.serve,
    services.worker,
):
    cli.command()(command)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"nocurl {__version__}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Send it a table, get back the causal graph. To try it: nocurl example | nocurl fit -"""


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit: with 2 on bad input, with 1 if the machine or a server fails."""
    # Imports make many objects and no garbage. Searching them, above all at exit, would take
    # a fifth of a small run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        # On Windows, Typer would otherwise expand a wildcard in the knowledge into file names.
        cli(arguments, prog_name="nocurl", windows_expand_args=False)
    except (DataError, ParameterError) as error:
        fail(str(error), 2)
    except OSError as error:
        fail(str(error), 1)
    except MemoryError:
        fail("Out of memory. Use fewer columns or lags, or a larger machine.", 1)
