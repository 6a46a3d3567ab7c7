"""The commands that keep running."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from app.cli import display
from app.cli.activity import show_progress
from app.cli.files import Output
from nocurl_core.example import example_csv


def serve(
    host: Annotated[
        str | None,
        typer.Option(metavar="H", help="The address.  [default: NOCURL_HOST, or 127.0.0.1]"),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=65535,
            metavar="P",
            help="0 takes any free port.  [default: NOCURL_PORT, or 8000]",
        ),
    ] = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="Submit the example table and print its graph.")
    ] = False,
) -> None:
    """Serve the API and the page. With no broker set, also run the jobs."""
    from app import server

    with _refusal_as_error():
        server.serve(host, port, _run_demo if demo else None)


def worker(
    concurrency: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Jobs at once.  [default: NOCURL_CONCURRENCY, or by the cores]"
        ),
    ] = None,
    threads: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Threads a job.  [default: NOCURL_THREADS, or by the cores]"
        ),
    ] = None,
) -> None:
    """Run jobs from the queue at NOCURL_BROKER_URL."""
    from worker.celery_app import run_worker

    with _refusal_as_error():
        run_worker(concurrency, threads)


@contextmanager
def _refusal_as_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        display.fail(str(error), 2)


def _run_demo(url: str) -> None:
    from nocurl_core.client import Client, ServiceError
    from worker.settings import load_settings

    display.say(f"Sending the example table to {url}.")
    key = next(iter(load_settings().api_keys), None)
    try:
        with TemporaryDirectory() as folder, Client(url, key) as client:
            table = Path(folder, "example.csv")
            table.write_bytes(example_csv())
            with show_progress() as progress:
                result = client.learn_dag(table, progress=progress)
    except ServiceError as error:
        display.say(f"The example did not finish: {error}")
        return
    Output(None).write(
        f"\n{display.graph_table(result)}\n"
        f"Explore it at {url}/ and see the API at {url}/docs. Ctrl+C stops the service.\n"
    )
