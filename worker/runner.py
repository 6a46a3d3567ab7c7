"""Runs tasks from the queue, in `nocurl serve` and in a Celery worker alike.

A runner has a fixed number of slots. While long tasks fill them all, one more opens for small
tasks. A task that outstays its welcome there goes back to the queue, marked as long.
"""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from worker import compute
from worker.attempt import Attempt, StopError
from worker.child import Child, ChildLostError, Children
from worker.dispatch import Signals
from worker.machine import machine_id, memory_limit
from worker.problems import ProblemError, trace_of
from worker.settings import Settings
from worker.store import Store
from worker.store.database import OUTAGE

logger = logging.getLogger(__name__)

# How long a task may hold the extra slot, in units of `long_seconds`.
_EXTRA_SLOT_STAY = 3
# Loading compiled kernels takes less than this.
_SLOW_START_SECONDS = 4
_BEAT_SECONDS = 2


class Runner:
    def __init__(
        self, store: Store, settings: Settings, signals: Signals, on_room: Callable[[], None]
    ) -> None:
        """`on_room` is called when `capacity` has grown."""
        self._store, self._settings = store, settings
        self._signals, self._on_room = signals, on_room
        self._folder = store.scratch.new_folder()
        self._children = Children("nocurl-job", settings.job_threads, self._folder.path, self._warm)
        self._attempts: list[Attempt] = []
        self._threads, self._memory = settings.job_threads, settings.job_memory()
        self._place = machine_id(), memory_limit().group
        self._claiming = threading.Lock()
        self._is_warm = threading.Event()
        self._stopping = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)

    @property
    def capacity(self) -> int:
        """How many threads may usefully be in `work` now."""
        slots = self._settings.slots
        return slots + (sum(attempt.is_long for attempt in list(self._attempts)) >= slots)

    def start(self) -> None:
        self._heart.start()

    def work(self) -> None:
        """Run tasks until there is none that this runner has room for."""
        try:
            while not self._stopping.is_set() and self._run_next():
                pass
        except (*OUTAGE, OSError, ChildLostError, ProblemError) as error:
            if not self._stopping.is_set():
                logger.warning("cannot take tasks now", extra={"error": str(error)})
        except Exception as error:  # The task's lease runs out, and it is tried again.
            logger.error("unexpected error", extra={"trace": trace_of(error)})

    def _run_next(self) -> bool:
        # The child is warm before the claim, so compiling counts against no lease or limit.
        with self._children.borrow() as child:
            with self._claiming:
                taken = len(self._attempts)
                if taken >= self.capacity or self._stopping.is_set():
                    return False
                is_extra = taken >= self._settings.slots
                claim = self._store.tasks.claim(self._folder.id, only_small=is_extra)
                if claim is None:
                    return False
                attempt = Attempt(claim, child, self._store, self._settings, self._signals.announce)
                self._attempts.append(attempt)
            try:
                if attempt.is_long:
                    self._on_room()
                threads = 1 if is_extra else self._threads
                outcome = attempt.run(threads, partial(self._tick, attempt), self._stopping)
            finally:
                self._attempts.remove(attempt)
        if outcome in ("split", "crashed", "released"):
            with suppress(*OUTAGE):
                self._signals.ring(sum(self._store.workers.slots()))
        return True

    def _tick(self, attempt: Attempt) -> None:
        release = partial(self._store.tasks.release, attempt.claim)
        age = attempt.allowance.elapsed / self._settings.long_seconds
        if self._stopping.is_set():
            raise StopError("released", release)
        attempt.allowance.check(self._memory)
        if age > _EXTRA_SLOT_STAY and attempt in self._attempts[self._settings.slots :]:
            raise StopError("released", partial(release, is_long=True))
        if age > 1 and not attempt.is_long:
            attempt.is_long = True
            self._on_room()

    def _warm(self, child: Child) -> None:
        explain_at = time.monotonic() + _SLOW_START_SECONDS

        def tick() -> None:
            nonlocal explain_at
            if self._stopping.is_set():
                raise ChildLostError("the worker is stopping")
            if time.monotonic() > explain_at and not self._is_warm.is_set():
                explain_at = float("inf")
                logger.info(
                    "Preparing the kernels. The first start compiles them, which takes about "
                    "half a minute; jobs wait in the queue until then."
                )

        child.warm(compute.warm_up, self._settings.data_dir / "compile.lock", on_tick=tick)

    def _warm_first_child(self) -> None:
        while not self._stopping.is_set():
            try:
                with self._children.borrow():
                    pass
            except (OSError, ChildLostError, ProblemError) as error:
                if not self._stopping.wait(1):
                    logger.warning("cannot start a child process", extra={"error": str(error)})
            else:
                logger.info("ready for jobs", extra={"slots": self._settings.slots})
                self._is_warm.set()
                return

    def _beat(self) -> None:
        """Say that this runner is alive, from when it first has a warm child."""
        self._warm_first_child()
        while not self._stopping.is_set():
            with suppress(*OUTAGE, OSError):
                self._report()
            self._stopping.wait(min(self._settings.lease_seconds / 4, _BEAT_SECONDS))

    def _report(self) -> None:
        settings = self._settings
        sharing = self._store.workers.report(self._folder.id, *self._place, settings.slots)
        self._memory = settings.job_memory(sharing)
        fair_share = max(1, (os.cpu_count() or 1) // sharing.on_machine)
        self._threads = settings.threads or min(settings.job_threads, fair_share)
        if settings.health_file:
            settings.health_file.touch()

    def wait_until_warm(self) -> None:
        while not self._is_warm.wait(0.1) and not self._stopping.is_set():
            pass

    def stop(self) -> None:
        """Make `work` hand its tasks back and return. Safe in a signal handler."""
        self._stopping.set()

    def close(self) -> None:
        """Call once every `work` has returned."""
        self.stop()
        self._heart.join()
        self._children.close()
        with suppress(*OUTAGE, OSError):
            self._store.workers.remove(self._folder.id)
        self._folder.remove()
