"""One attempt at one task: run it in a child, keep its lease, and record how it ended."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any

from nocurl_core.numerics.clock import Progress
from worker import compute
from worker.child import Allowance, Child, ChildLostError
from worker.problems import BlobOutageError, ProblemError, disk_full
from worker.questions import answer
from worker.settings import Settings
from worker.store import Store
from worker.store.database import OUTAGE, is_disk_full
from worker.store.tasks import Claim

logger = logging.getLogger(__name__)

# A renewal is also how a cancel is noticed.
_RENEW_SECONDS = 0.25
_OUTAGE_SECONDS = 5
_PARTS_PER_SLOT = 4

# An outcome's name for the log, and the change to the store that records it.
Outcome = tuple[str, Callable[[], bool]]


class StopError(Exception):
    """Raised on a tick to stop the child, with the outcome to record."""

    def __init__(self, name: str, record: Callable[[], bool]) -> None:
        self.outcome = name, record


def split_resamples(count: int, setup: float, remaining: float, slots: int) -> list[range]:
    """Parts of a bootstrap, each at least twice as long as the setup that it repeats.

    There are none if the bootstrap is better left whole.
    """
    parts = min(count, slots * _PARTS_PER_SLOT, int(remaining / (2 * setup)))
    if slots < 2 or parts < 2:
        return []
    return [range(*ends) for ends in pairwise(count * i // parts for i in range(parts + 1))]


class Attempt:
    def __init__(
        self,
        claim: Claim,
        child: Child,
        store: Store,
        settings: Settings,
        announce: Callable[[str], None],
    ) -> None:
        self.claim = claim
        self.is_long = claim.is_long
        share = len(claim.resamples) / claim.params.bootstrap if claim.resamples else 1
        self.allowance = Allowance(child, settings.max_job_seconds, share)
        self._child, self._store, self._settings = child, store, settings
        self._announce = partial(announce, claim.job_id)
        self._renewed_at = -_RENEW_SECONDS
        self._reported = child.progress
        self._phase_began = (0.0, Progress("", 0.0))

    def run(self, threads: int, on_tick: Callable[[], None], stopping: threading.Event) -> str:
        """Return the outcome's name. `on_tick` is the runner's chance to stop the child."""
        name, record = self._compute(threads, on_tick)
        while True:
            try:
                name = name if record() else "dropped"
                break
            except (*OUTAGE, OSError) as error:
                self._log("cannot record the outcome yet", error=type(error).__name__)
                if is_disk_full(error):
                    name, record = self._failure(disk_full())
                # If this process stops first, the lease runs out and the task is run again.
                if stopping.wait(0.5):
                    return "dropped"
        self._announce()
        self._log(f"task {name}", seconds=round(self.allowance.elapsed, 3))
        return name

    def _compute(self, threads: int, on_tick: Callable[[], None]) -> Outcome:
        claim, tasks, limits = self.claim, self._store.tasks, self._settings.limits
        source = compute.Source(self._store.blobs, claim.dataset_id)

        def tick() -> None:
            on_tick()
            with suppress(*OUTAGE, OSError):  # The work goes on while the database is away.
                self._renew()
                self._consider_splitting()

        try:
            if claim.kind == "join":
                output = self._child.call(compute.join, tasks.parts(claim.job_id), on_tick=tick)
            elif question := claim.question:
                result = self._store.jobs.result(question.owner, question.job_id)
                output = self._child.call(answer, result, question, source, limits, on_tick=tick)
            else:
                work = compute.Work(source, claim.params, claim.resamples, threads, limits)
                output = self._child.call(compute.learn, work, on_tick=tick)
        except StopError as stop:
            return stop.outcome
        except ProblemError as error:
            return self._failure(error)
        except ChildLostError as error:
            return "crashed", partial(tasks.crash, claim, str(error))
        except (BlobOutageError, *OUTAGE) as error:
            self._log("storage is unavailable", error=str(error))
            return "postponed", partial(tasks.release, claim, delay=_OUTAGE_SECONDS)
        return "succeeded", partial(tasks.succeed, claim, output)

    def _failure(self, error: ProblemError) -> Outcome:
        record = partial(self._store.tasks.fail, self.claim, error.problem)
        return f"failed: {error.problem.code}", record

    def _renew(self) -> None:
        if self.allowance.elapsed - self._renewed_at < _RENEW_SECONDS:
            return
        if self._renewed_at < 0:
            self._log("task running")
        self._renewed_at, progress = self.allowance.elapsed, self._child.progress
        if not self._store.tasks.renew(self.claim, progress):
            raise StopError("dropped", lambda: False)
        if progress != self._reported:
            self._reported = progress
            self._announce()

    def _consider_splitting(self) -> None:
        """Split a bootstrap once its own pace shows it to be long. No guess from sizes would do."""
        params, progress, now = self.claim.params, self._child.progress, self.allowance.elapsed
        if self.claim.kind != "whole" or progress.phase != "bootstrap" or params.time_limit:
            return
        began, first = self._phase_began
        if first.phase != progress.phase:
            self._phase_began = now, progress
        elif now - began > self._settings.long_seconds / 2 and progress.fraction > first.fraction:
            remaining = (
                (now - began) * (1 - progress.fraction) / (progress.fraction - first.fraction)
            )
            # Splitting starts the bootstrap again, which pays only if most of it is left.
            if remaining > 3 * now:
                setup = max(began, self._settings.long_seconds / 2)
                slots = sum(self._store.workers.slots())
                if parts := split_resamples(params.bootstrap, setup, remaining, slots):
                    record = partial(self._store.tasks.split, self.claim, parts, progress.phase)
                    raise StopError("split", record)

    def _log(self, event: str, **fields: Any) -> None:
        logger.info(event, extra={"job_id": self.claim.job_id, "kind": self.claim.kind, **fields})
