"""Dispatch with no broker: threads of the API process run the jobs."""

import threading
from collections.abc import Callable

from worker.runner import Runner
from worker.settings import Settings
from worker.store import Store


class EmbeddedDispatch:
    def __init__(self, store: Store, settings: Settings, on_change: Callable[[str], None]) -> None:
        self.announce = on_change
        self._runner = Runner(store, settings, self, on_room=self.ring)
        self._bell = threading.Condition()
        self._rings = 0
        self._working = 0
        self._is_closed = False
        self._threads = [
            threading.Thread(target=self._serve, daemon=True) for _ in range(settings.slots + 1)
        ]

    def start(self) -> None:
        self._runner.start()
        self.ring(self._runner.capacity)
        for thread in self._threads:
            thread.start()

    def ring(self, count: int = 1) -> None:
        with self._bell:
            self._rings = min(self._rings + count, len(self._threads))
            self._bell.notify(count)

    def ring_again(self, count: int) -> None:
        self.ring(count)

    def broker_fault(self) -> None:
        """There is no broker."""

    def _serve(self) -> None:
        self._runner.wait_until_warm()
        while self._await_turn():
            self._runner.work()
            with self._bell:
                self._working -= 1

    def _await_turn(self) -> bool:
        with self._bell:
            self._bell.wait_for(
                lambda: self._is_closed or (self._rings and self._working < self._runner.capacity)
            )
            self._rings -= 1
            self._working += 1
            return not self._is_closed

    def close(self) -> None:
        self._runner.stop()
        with self._bell:
            self._is_closed = True
            self._bell.notify_all()
        for thread in self._threads:
            thread.join()
        self._runner.close()
