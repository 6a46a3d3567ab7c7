"""The command that lists a service's jobs."""

from typing import Annotated, Literal

import typer

from app.cli import display


def jobs(
    server: Annotated[
        str, typer.Option(metavar="URL", help="The service.")
    ] = "http://127.0.0.1:8000",
    api_key: Annotated[
        str | None, typer.Option(metavar="KEY", envvar="NOCURL_API_KEY", help="Its key.")
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Only jobs with exactly this name.")
    ] = None,
    state: Annotated[
        Literal["queued", "running", "succeeded", "failed", "cancelled"] | None,
        typer.Option(help="Only jobs in this state."),
    ] = None,
) -> None:
    """List a service's jobs, newest first: id, time, state and name."""
    from nocurl_core.client import Client, ServiceError

    try:
        with Client(server, api_key) as client:
            for job in client.jobs(name=name, state=state):
                when = f"{job.created_at.astimezone():%Y-%m-%d %H:%M:%S}"
                typer.echo(f"{job.id}  {when}  {job.state:9}  {job.name or ''}".rstrip())
    except ServiceError as error:
        display.fail(str(error), 1)
