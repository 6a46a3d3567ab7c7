"""Follow, list, cancel and delete jobs."""

import logging
import math
import re
from collections.abc import AsyncIterable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query
from fastapi.sse import EventSourceResponse

from app.schemas import Page
from app.service import CurrentService, Cursor, Id, Owner, PageSize
from worker.problems import ProblemError
from worker.records import Job, State
from worker.store.database import OUTAGE

logger = logging.getLogger(__name__)
router = APIRouter(tags=["jobs"])

_LONGEST_WAIT = 300
_WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?(\d+(?:\.\d+)?)', re.IGNORECASE)


async def _wait_seconds(
    prefer: Annotated[
        list[str] | None,
        Header(description="`wait=N` replies as soon as the job ends, or after N seconds."),
    ] = None,
) -> float:
    wanted = _WAIT.search(",".join(prefer or ()))
    return min(float(wanted[1]), _LONGEST_WAIT) if wanted else 0


def _stored_job(job_id: Id, service: CurrentService, owner: Owner) -> Job:
    return service.store.jobs.get(owner, job_id)


Wait = Annotated[float, Depends(_wait_seconds)]
StoredJob = Annotated[Job, Depends(_stored_job)]


@router.get("/v1/jobs")
def list_jobs(
    service: CurrentService,
    owner: Owner,
    state: State | None = None,
    name: Annotated[str | None, Query(description="Only jobs with exactly this name.")] = None,
    cursor: Cursor = None,
    limit: PageSize = 50,
) -> Page[Job]:
    jobs, following = service.store.jobs.page(owner, cursor, limit, state, name)
    return Page[Job](items=jobs, next=following)


@router.get("/v1/jobs/{job_id}")
async def get_job(job_id: Id, service: CurrentService, owner: Owner, wait: Wait) -> Job:
    """A failed job is a 200 too, with its problem in `error`."""
    return await service.watchers.wait(owner, job_id, wait)


@router.get("/v1/jobs/{job_id}/events", response_class=EventSourceResponse)
async def follow_job(job: StoredJob, service: CurrentService, owner: Owner) -> AsyncIterable[Job]:
    """The job, each time it changes, as server-sent events. The stream ends when the job does."""
    # Once the stream has begun, ending it is the only way to report a deletion or an outage.
    with suppress(ProblemError, *OUTAGE):
        async for latest in service.watchers.follow(owner, job.id, math.inf):
            yield latest


@router.post("/v1/jobs/{job_id}/cancel")
def cancel_job(job_id: Id, service: CurrentService, owner: Owner) -> Job:
    """A job that has already ended stays as it is."""
    job = service.store.jobs.cancel(owner, job_id)
    service.dispatch.announce(job.id)
    logger.info("cancel requested", extra={"job_id": job.id, "state": job.state.value})
    return job


@router.delete("/v1/jobs/{job_id}", status_code=204)
def delete_job(job: StoredJob, service: CurrentService) -> None:
    """Stop and remove the job, its result, and the file that came with it unless in use."""
    service.delete_job(job)
    logger.info("job deleted", extra={"job_id": job.id})
