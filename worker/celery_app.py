"""The Celery worker behind `nocurl worker`."""

import sys
import threading
from typing import Any

from celery import signals
from celery.apps.worker import Worker
from celery.concurrency.thread import TaskPool

from worker.broker import TASK, Broker, make_celery
from worker.logs import configure_logging
from worker.runner import Runner
from worker.settings import load_settings
from worker.store import Store
from worker.upkeep import clear_abandoned, repeat


class _Worker(Worker):  # type: ignore[misc]
    """Keeps a fatal error, which Celery only logs before it returns as if told to stop."""

    runner: Runner
    failure: Exception | None = None

    def stop(self, *args: Any, **kwargs: Any) -> None:
        if isinstance(error := sys.exception(), Exception):
            self.failure = error
        # Celery waits for its threads, which must first hand their tasks back.
        self.runner.stop()
        super().stop(*args, **kwargs)


def run_worker(concurrency: int | None = None, threads: int | None = None) -> None:
    """Run jobs until told to stop. A refusal to start is a `ValueError`, a failure an `OSError`."""
    settings = load_settings(concurrency=concurrency, threads=threads)
    if settings.broker_url is None:
        raise ValueError(
            "A worker needs NOCURL_BROKER_URL, such as redis://localhost:6379/0. "
            "With no broker, `nocurl serve` runs the jobs itself."
        )
    configure_logging(settings)
    broker = Broker(settings.broker_url)
    if (fault := broker.broker_fault()) and fault.is_lasting:
        raise ValueError(fault.detail)
    store = Store(settings)

    class Pool(TaskPool):  # type: ignore[misc]
        """Threads that supervise children. Celery takes a message only when one is free."""

        hub: Any = None

        @property
        def num_processes(self) -> int:
            return runner.capacity

        def register_with_event_loop(self, hub: Any) -> None:
            Pool.hub = hub

        def on_apply(self, *args: Any, **kwargs: Any) -> Any:
            applied = super().on_apply(*args, **kwargs)
            applied.f.add_done_callback(lambda _: look_for_messages())
            return applied

    def look_for_messages() -> None:
        """Wake Celery's loop, which would notice a free thread only a second later."""
        if Pool.hub is not None:
            Pool.hub.call_soon(lambda: None)

    runner = Runner(store, settings, broker, on_room=look_for_messages)
    celery = make_celery(settings.broker_url)

    @celery.task(name=TASK)  # type: ignore[untyped-decorator]
    def work() -> None:
        runner.work()

    # A receiver on this signal keeps Celery from setting up its own logging.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_shutting_down.connect(lambda **_: runner.stop(), weak=False)
    ended = threading.Event()
    repeat(lambda: clear_abandoned(store, broker), until=ended)
    runner.start()
    try:
        runner.wait_until_warm()
        worker = _Worker(
            app=celery,
            pool_cls=Pool,
            concurrency=settings.slots + 1,
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )
        worker.runner = runner
        worker.start()
    finally:
        ended.set()
        runner.close()
        broker.close()
        store.close()
    if worker.failure:
        raise OSError(f"The worker cannot go on. Check NOCURL_BROKER_URL. {worker.failure}")
