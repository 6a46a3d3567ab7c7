"""The parts of a running API, and how a route gets at them."""

from typing import Annotated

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


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.watchers = Watchers(self.store.jobs)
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
        self.watchers.start()
        self.dispatch.start()
        self.helpers.start()
        self._upkeep.start()

    def delete_job(self, job: Job) -> None:
        """Stop it, and remove all that only it used."""
        self.store.jobs.delete(job.id, job.dataset_id)
        self.dispatch.announce(job.id)
        self.store.datasets.try_to_purge(job.dataset_id)

    def close(self) -> None:
        self._upkeep.close()
        self.dispatch.close()
        self.helpers.close()
        self.store.close()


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
