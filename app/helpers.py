"""Runs the functions of offloaded.py in child processes, so that no table can stall the API."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from anyio import CapacityLimiter, from_thread, to_thread

from app import offloaded
from app.caller import while_caller_stays
from worker.child import Allowance, Child, ChildLostError, Children
from worker.problems import ProblemError
from worker.settings import Settings
from worker.store import Store

Value = TypeVar("Value")


class Helpers:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._settings, self._memory = settings, settings.job_memory()
        self._folder = store.scratch.new_folder()
        self._children = Children(
            "nocurl-helper", settings.job_threads, self._folder.path, self._warm
        )
        # Separate turns, so that slow tables hold up nobody who wants a result.
        self._reading, self._showing = CapacityLimiter(4), CapacityLimiter(2)

    def start(self) -> None:
        def warm_one() -> None:
            with suppress(ChildLostError, ProblemError), self._children.borrow():
                pass

        threading.Thread(target=warm_one, daemon=True).start()

    @staticmethod
    def _warm(child: Child) -> None:
        child.warm(offloaded.warm_up, on_tick=lambda: None)

    async def read(self, function: Callable[..., Value], *arguments: Any) -> Value:
        """Run a function on a table."""
        return await self._run(self._reading, function, arguments)

    async def show(self, function: Callable[..., Value], *arguments: Any) -> Value:
        """Run a function on a result."""
        return await self._run(self._showing, function, arguments)

    async def _run(
        self, turns: CapacityLimiter, function: Callable[..., Value], arguments: tuple[Any, ...]
    ) -> Value:
        def run() -> Value:
            with self._children.borrow() as child:
                allowance = Allowance(child, self._settings.max_request_seconds)

                def tick() -> None:
                    from_thread.check_cancelled()
                    allowance.check(self._memory)

                # The caller may have left while the child was warming up.
                from_thread.check_cancelled()
                return child.call(function, *arguments, on_tick=tick)

        try:
            async with while_caller_stays():
                return await to_thread.run_sync(run, limiter=turns)
        except ChildLostError as error:
            raise ProblemError(
                "unavailable", f"The process that handled this request was lost: {error}."
            ) from None

    def close(self) -> None:
        self._children.close()
        self._folder.remove()
