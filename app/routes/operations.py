"""Probes and metrics."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from app.schemas import Health, Readiness
from app.service import CurrentService
from nocurl_core.version import __version__
from worker.problems import ProblemError
from worker.store.database import OUTAGE

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def check_liveness() -> Health:
    return Health(version=__version__)


@router.get("/readyz")
def check_readiness(service: CurrentService) -> Readiness:
    """503, naming the cause, unless the database and broker answer and a worker is ready."""
    faults = []
    try:
        workers = len(service.store.workers.slots())
        if not workers:
            faults.append("No worker is ready. On a first start, it compiles its kernels first.")
    except OUTAGE:
        faults.append("The database does not answer.")
    broker = service.dispatch.is_broker_up()
    if broker is False:
        faults.append("The broker does not answer.")
    if faults:
        raise ProblemError("unavailable", " ".join(faults))
    return Readiness(database=True, broker=broker, workers=workers)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(service: CurrentService) -> Response:
    """For Prometheus."""
    return Response(service.metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
