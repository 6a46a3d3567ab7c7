"""Time the phases of a run, report its progress, and hold it to its time limit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from math import inf
from threading import get_ident
from time import perf_counter
from typing import NamedTuple


class Progress(NamedTuple):
    """`fraction` is of the whole run, from 0 to 1, and never falls."""

    phase: str
    fraction: float


ProgressCallback = Callable[[Progress], None]
ShouldStop = Callable[[float], bool]

READ = "read"
# The number of passes is not known ahead, so each takes this share of what is left of reading.
_PASS_SHARE = 0.6


class _Late(Exception):
    """Ends work that there is no time for."""


_is_over = ContextVar[Callable[[], bool]]("is_over", default=lambda: False)


@contextmanager
def unless_late(is_over: Callable[[], bool]) -> Iterator[None]:
    """Work that a result can do without. Once time is up it ends, at its next `give_up_if_late`."""
    token = _is_over.set(is_over)
    try:
        with suppress(_Late):
            yield
    finally:
        _is_over.reset(token)


def give_up_if_late() -> None:
    """Does nothing outside `unless_late`."""
    if _is_over.get()():
        raise _Late


class Clock:
    """`fit_share` is the part of the whole run's progress that learning one graph stands for."""

    def __init__(
        self, callback: ProgressCallback | None, time_limit: float | None, fit_share: float = 1.0
    ) -> None:
        self._callback, self._thread = callback, get_ident()
        self._deadline = perf_counter() + (inf if time_limit is None else time_limit)
        self._fit_share = fit_share
        self._reached = 0.0
        self._phase: tuple[str, Callable[[float], None]] | None = None
        self._passes, self._of_pass = 0, 0.0
        self.seconds: dict[str, float] = {}
        self.ran_out = False

    def is_over(self, _fraction: float = 0.0) -> bool:
        """Ask only before work that will be left undone: a yes is reported to the user."""
        self.ran_out = self.ran_out or perf_counter() > self._deadline
        return self.ran_out

    def is_over_after_report(self) -> bool:
        """`is_over` for long work that knows no phase. The report lets a job be cancelled."""
        if self._phase:
            self._phase[1](0.0)
        return self.is_over()

    def on_read(self, fraction: float) -> None:
        """Takes the fraction done of a pass over the table. Phases after reading only show life."""
        self._passes += fraction < self._of_pass
        self._of_pass = fraction
        if self._phase:
            name, report = self._phase
            left = (1 - _PASS_SHARE) ** self._passes * (1 - _PASS_SHARE * fraction)
            report(1 - left if name == READ else 0.0)

    @contextmanager
    def phase(self, name: str, until: float | None = None) -> Iterator[ShouldStop]:
        """A phase that takes the fit to the fraction `until`, or the whole run to its end.

        Yields a function that takes the phase's own fraction done, and says whether time is up.
        """
        low, began = self._reached, perf_counter()
        high = 1.0 if until is None else until * self._fit_share

        def report(fraction: float) -> None:
            # A callback need not be safe for threads.
            if get_ident() != self._thread:
                return
            self._reached = max(self._reached, min(low + (high - low) * fraction, high))
            if self._callback:
                self._callback(Progress(name, self._reached))

        def should_stop(fraction: float) -> bool:
            report(fraction)
            return self.is_over()

        self._phase = name, report
        report(0.0)
        try:
            yield should_stop
        except BaseException:
            # Ctrl+C or a cancelled job: other threads that ask the time should stop too.
            self._deadline = -inf
            raise
        report(1.0)
        self.seconds[name] = self.seconds.get(name, 0.0) + perf_counter() - began
