"""Recovery and clearing up. Any number of processes may do it at once."""

import logging
import threading
import time
from collections.abc import Callable, Iterable

from worker.dispatch import Dispatch, Signals
from worker.problems import BlobOutageError
from worker.settings import Settings
from worker.store import Store
from worker.store.database import OUTAGE
from worker.store.tasks import Lease

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.5
_MINUTE, _DAY = 60, 86_400


def repeat(chore: Callable[[], None], until: threading.Event) -> None:
    """Each chore has a thread of its own, so that a slow bucket does not hold up recovery."""

    def loop() -> None:
        is_reported = False
        while not until.is_set():
            try:
                chore()
                is_reported = False
            except (*OUTAGE, OSError, BlobOutageError) as error:
                if not is_reported:
                    logger.warning("storage is unavailable", extra={"error": str(error)})
                is_reported = True
            except Exception:
                logger.exception("upkeep failed")
            until.wait(_PAUSE_SECONDS)

    threading.Thread(target=loop, daemon=True).start()


def clear_abandoned(store: Store, signals: Signals) -> None:
    """Clear up after killed processes that shared this one's scratch folder."""
    # A folder is named after its runner or its upload.
    for name in store.scratch.abandoned():
        _take_back(store, signals, store.tasks.held_by(name), "its worker was killed")
        store.workers.remove(name)
        store.datasets.discard_if_unrecorded(name)


def _take_back(store: Store, signals: Signals, leases: Iterable[Lease], cause: str) -> None:
    for lease in leases:
        if store.tasks.crash(lease, cause):
            logger.warning("task lost", extra={"job_id": lease.job_id, "cause": cause})
            signals.announce(lease.job_id)
            signals.ring()


class Upkeep:
    """The chores of an API process."""

    def __init__(self, store: Store, settings: Settings, dispatch: Dispatch) -> None:
        self._store, self._settings, self._dispatch = store, settings, dispatch
        self._closing = threading.Event()
        self._last_contact = self._trust_leases_from = 0.0

    def start(self) -> None:
        repeat(self._recover, self._closing)
        repeat(self._clear_up, self._closing)
        repeat(self._forget_questions, self._closing)

    def close(self) -> None:
        self._closing.set()

    def _recover(self) -> None:
        store, lease = self._store, self._settings.lease_seconds
        overdue, now = store.tasks.overdue(), time.time()
        # After an outage, or a laptop's sleep, live workers get one lease in which to renew.
        if now - self._last_contact > _PAUSE_SECONDS + lease / 2:
            self._trust_leases_from = now + lease
        self._last_contact = now
        if now >= self._trust_leases_from:
            _take_back(store, self._dispatch, overdue, "its worker stopped answering")
        if free := store.tasks.count_free():
            self._dispatch.ring_again(min(free, sum(store.workers.slots())))

    def _forget_questions(self) -> None:
        """Those whose request died with its process. They are rare, and no index finds them."""
        self._store.jobs.expire_questions(self._settings.max_request_seconds + _MINUTE)
        self._closing.wait(_MINUTE)

    def _clear_up(self) -> None:
        self._store.database.keep_reserve()
        clear_abandoned(self._store, self._dispatch)
        if days := self._settings.retention_days:
            self._store.jobs.expire(days * _DAY)
            self._store.datasets.expire(days * _DAY)
        self._store.datasets.purge()
