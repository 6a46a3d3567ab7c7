"""Recovery and clearing up. Every API process does it; doing it twice is harmless."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from typing import Protocol

from worker.blobs import BlobOutageError
from worker.runner import Signals
from worker.settings import Settings
from worker.store import Store
from worker.store.database import OUTAGE
from worker.store.tasks import Claim

logger = logging.getLogger(__name__)

_RECOVER_SECONDS = 0.5
_CLEAR_SECONDS = 1


class Dispatch(Signals, Protocol):
    """The way from an accepted job to a runner: embedded.py or broker.py."""

    def start(self) -> None: ...
    def ring_again(self, count: int) -> None: ...
    def is_broker_up(self) -> bool | None: ...
    def close(self) -> None: ...


class Upkeep:
    def __init__(self, store: Store, settings: Settings, dispatch: Dispatch) -> None:
        self._store, self._settings, self._dispatch = store, settings, dispatch
        self._closing = threading.Event()
        self._last_contact = self._trust_leases_from = 0.0

    def start(self) -> None:
        # Two threads, so that a slow bucket does not hold up recovery.
        for chore in ((self._recover, _RECOVER_SECONDS), (self._clear_up, _CLEAR_SECONDS)):
            threading.Thread(target=self._repeat, args=chore, daemon=True).start()

    def close(self) -> None:
        self._closing.set()

    def _repeat(self, chore: Callable[[], None], seconds: float) -> None:
        is_reported = False
        while not self._closing.is_set():
            try:
                chore()
                is_reported = False
            except (*OUTAGE, OSError, BlobOutageError) as error:
                if not is_reported:
                    logger.warning("storage is unavailable", extra={"error": str(error)})
                is_reported = True
            except Exception:
                logger.exception("upkeep failed")
            self._closing.wait(seconds)

    def _recover(self) -> None:
        overdue, now = self._store.tasks.overdue(), time.time()
        # After an outage, or a laptop's sleep, live workers get one lease in which to renew.
        if now - self._last_contact > _RECOVER_SECONDS + self._settings.lease_seconds / 2:
            self._trust_leases_from = now + self._settings.lease_seconds
        self._last_contact = now
        if now >= self._trust_leases_from:
            self._take_back(overdue, "its worker stopped answering")
        if free := self._store.tasks.count_free():
            self._dispatch.ring_again(min(free, sum(self._store.workers.slots())))

    def _take_back(self, claims: Iterable[Claim], cause: str) -> None:
        for claim in claims:
            if self._store.tasks.crash(claim, cause):
                logger.warning("task lost", extra={"job_id": claim.job_id, "cause": cause})
                self._dispatch.announce(claim.job_id)
                self._dispatch.ring()

    def _clear_up(self) -> None:
        # A folder is named after its runner or its upload. Whichever it was, it is dead.
        for name in self._store.scratch.abandoned():
            self._take_back(self._store.tasks.held_by(name), "its worker was killed")
            self._store.workers.remove(name)
            self._store.datasets.discard_if_unrecorded(name)
        if days := self._settings.retention_days:
            self._store.jobs.expire(days * 86_400)
            self._store.datasets.expire(days * 86_400)
        self._store.datasets.purge()
