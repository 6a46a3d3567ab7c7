"""POST /v1/jobs: accept a job in any of its three forms."""

import logging
import re
from contextlib import suppress
from hashlib import sha256
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Header, Request, Response

from app import offloaded, openapi
from app.routes.jobs import Wait
from app.schemas import JobOrder, JobRequest
from app.service import CurrentService, Owner, Service
from app.uploads import MULTIPART, Upload, media_type_of, received
from nocurl_core.spec.params import parse_params
from nocurl_core.spec.read_options import FILE_OPTIONS
from worker.problems import ProblemError, not_found
from worker.records import ID_PATTERN, Job
from worker.store.database import OUTAGE
from worker.store.jobs import Submission

logger = logging.getLogger(__name__)
router = APIRouter(tags=["jobs"])

_JSON = "application/json"
# JSON this short is parsed sooner than it is handed to a helper.
_SHORT_JSON_BYTES = 2**16
# A body this short is not worth a second look at the queue.
_SHORT_BODY_BYTES = 2**23

_BODY = openapi.request_body(
    openapi.form(
        params={"type": "string", "description": "Params as JSON.", "default": "{}"},
        name={"type": "string", "description": "What to call the job. By default, as its file."},
    )
    | {_JSON: {"schema": openapi.reference(JobRequest)}}
)
IdempotencyKey = Annotated[
    str | None,
    Header(max_length=255, description="A repeat with the same key returns the same job."),
]


@router.post("/v1/jobs", status_code=202, openapi_extra=_BODY)
async def submit_job(
    request: Request,
    response: Response,
    service: CurrentService,
    owner: Owner,
    wait: Wait,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Learn the graph of an uploaded file, a stored dataset or an inline table."""
    settings, key, media_type = service.settings, idempotency_key or None, media_type_of(request)
    if media_type not in (MULTIPART, _JSON):
        raise ProblemError(
            "unsupported_media_type",
            f"Send a form with a `file` (curl -F file=@table.csv), or {_JSON}.",
        )
    if request.query_params:
        raise ProblemError(
            "bad_parameters", "`params` and `name` go in the body, not in the address."
        )
    if int(request.headers.get("content-length", _SHORT_BODY_BYTES)) >= _SHORT_BODY_BYTES:
        await to_thread.run_sync(service.store.jobs.check_room, owner, key)
    limit = settings.max_bytes if media_type == MULTIPART else settings.json_limit
    async with received(request, service.store, limit) as upload:
        if media_type == MULTIPART:
            asked = JobOrder(None, upload.parse_params(), upload.name)
        elif upload.size < _SHORT_JSON_BYTES:
            asked = offloaded.unwrap_job_request(upload.path)
        else:
            asked = await service.helpers.read(offloaded.unwrap_job_request, upload.path)
        job = await to_thread.run_sync(_accept, service, owner, upload, asked, key)
    response.headers["Location"] = f"{request.scope['root_path']}/v1/jobs/{job.id}"
    if wait:
        with suppress(ProblemError, *OUTAGE):  # Whatever happens now, the job was accepted.
            job = await service.watchers.wait(owner, job.id, wait)
    return job


def _accept(
    service: Service,
    owner: str,
    upload: Upload,
    asked: JobOrder,
    key: str | None,
) -> Job:
    store, (dataset_id, values, name) = service.store, asked
    request = f"{upload.size} {upload.checksum} ".encode() + upload.params + upload.fields["name"]
    fingerprint = key and sha256(request).hexdigest()
    if key and (earlier := store.jobs.repeat_of(owner, key, fingerprint)):
        return earlier
    if dataset_id is None:
        params = parse_params(values)
        dataset = upload.as_dataset(params.model_dump(include=FILE_OPTIONS, exclude_unset=True))
        upload.keep()
    elif re.fullmatch(ID_PATTERN, dataset_id):
        dataset = store.datasets.get(owner, dataset_id)
        params = parse_params(dataset.options | values)
    else:
        raise not_found("dataset")
    job = store.jobs.submit(
        Submission(owner, dataset, dataset_id is None, params, key, fingerprint, name)
    )
    service.dispatch.ring()
    logger.info("job accepted", extra={"job_id": job.id, "bytes": dataset.bytes})
    return job
