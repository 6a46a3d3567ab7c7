"""The parts of a running API, and how a route gets at them."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from anyio import to_thread
from fastapi import Depends, Path, Query, Request

from app.helpers import Helpers
from app.metrics import Metrics
from app.watchers import Watchers
from worker.dispatch import Dispatch
from worker.embedded import EmbeddedDispatch
from worker.records import ID_PATTERN, Job
from worker.settings import Settings
from worker.store import Store
from worker.upkeep import Upkeep

# How late a waiting request hears of a change whose signal was lost.
_RECHECK_SECONDS = 1.0


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.watchers = Watchers()
        self.helpers = Helpers(self.store, settings)
        self.metrics = Metrics(self.store)
        self.dispatch = self._make_dispatch()
        self._upkeep = Upkeep(self.store, settings, self.dispatch)

    def _make_dispatch(self) -> Dispatch:
        if self.settings.broker_url is None:
            return EmbeddedDispatch(self.store, self.settings, self.watchers.notify)
        from worker.broker import CeleryDispatch

        return CeleryDispatch(self.settings.broker_url, self.watchers.notify)

    def start(self) -> None:
        self.dispatch.start()
        self.helpers.start()
        self._upkeep.start()

    def close(self) -> None:
        self._upkeep.close()
        self.dispatch.close()
        self.helpers.close()
        self.store.database.close()

    async def follow(self, owner: str, job_id: str, seconds: float) -> AsyncIterator[Job]:
        """The job now, and again whenever it may have changed, until it ends or time is up."""
        deadline = time.monotonic() + seconds
        with self.watchers.watch(job_id) as changed:
            while True:
                changed.clear()
                job = await to_thread.run_sync(self.store.jobs.get, owner, job_id)
                yield job
                left = deadline - time.monotonic()
                if job.state.has_ended or left <= 0 or self.watchers.is_closed:
                    return
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(left, _RECHECK_SECONDS)):
                        await changed.wait()

    async def wait(self, owner: str, job_id: str, seconds: float) -> Job:
        """The job when it ends, or when time is up."""
        async for job in self.follow(owner, job_id, seconds):
            latest = job
        return latest


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _owner(request: Request) -> str:
    owner: str = request.state.owner
    return owner


CurrentService = Annotated[Service, Depends(_service)]
Owner = Annotated[str, Depends(_owner)]
Id = Annotated[str, Path(pattern=ID_PATTERN)]
Cursor = Annotated[str | None, Query(pattern=ID_PATTERN, description="A page's `next`.")]
PageSize = Annotated[int, Query(ge=1, le=1000)]
