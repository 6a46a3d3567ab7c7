"""Probes and metrics."""

import asyncio
from typing import cast

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from app.schemas import Health, Readiness
from app.service import CurrentService
from nocurl_core.version import __version__
from worker.problems import Fault, ProblemError, disk_full
from worker.store import Store
from worker.store.database import DATABASE_FAULT, OUTAGE

router = APIRouter(tags=["operations"])

_NO_WORKER = Fault("No worker is ready. On a first start, it compiles its kernels first.")


@router.get("/healthz")
async def check_liveness() -> Health:
    return Health(version=__version__)


@router.get("/readyz")
async def check_readiness(service: CurrentService) -> Readiness:
    """503, naming each cause, unless a job submitted now would run."""
    store = service.store
    # Side by side, since each may wait for a frozen server, and on threads that no request takes.
    workers, *others = await asyncio.gather(
        asyncio.to_thread(_count_workers, store),
        asyncio.to_thread(store.blobs.fault),
        asyncio.to_thread(service.dispatch.broker_fault),
    )
    if faults := [found.detail for found in (workers, *others) if isinstance(found, Fault)]:
        raise ProblemError("unavailable", " ".join(faults))
    broker = True if service.settings.broker_url else None
    return Readiness(database=True, broker=broker, workers=cast(int, workers))


def _count_workers(store: Store) -> int | Fault:
    # A full disk comes first, since it also keeps the workers from reporting.
    if store.scratch.is_full():
        return Fault(disk_full().problem.detail)
    try:
        return len(store.workers.slots()) or _NO_WORKER
    except OUTAGE:
        return DATABASE_FAULT


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(service: CurrentService) -> Response:
    """For Prometheus."""
    return Response(service.metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
