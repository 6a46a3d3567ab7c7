"""What embedded.py and broker.py both provide: the way from an accepted job to a runner."""

from typing import Protocol

from worker.problems import Fault


class Signals(Protocol):
    """How the API and the runners prompt each other. The database makes up for a lost signal."""

    def ring(self, count: int = 1) -> None:
        """There are tasks to claim."""

    def announce(self, job_id: str, /) -> None:
        """A job has changed."""


class Dispatch(Signals, Protocol):
    """The API's end."""

    def start(self) -> None: ...

    def ring_again(self, count: int) -> None:
        """Tasks are still unclaimed, so a signal may have been lost."""

    def broker_fault(self) -> Fault | None: ...

    def close(self) -> None: ...
