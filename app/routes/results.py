"""A finished job's graph, in every form."""

from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Depends, Response

from app import offloaded
from app.schemas import Adjacency, NodeLink, Order
from app.service import CurrentService, Id, Owner, Service
from nocurl_core.formats import FORMATS
from nocurl_core.result import Result
from nocurl_core.spec.versions import RESULT_VERSION

router = APIRouter(tags=["results"])

FormatName = StrEnum("FormatName", {name: name for name in FORMATS})  # type: ignore[misc]
_OTHER_MEDIA: dict[str, Any] = {format.media_type: {} for format in FORMATS.values()}


async def _stored_result(job_id: Id, service: CurrentService, owner: Owner) -> bytes:
    """In today's layout, whichever version stored it."""
    body, version = await to_thread.run_sync(service.store.jobs.result_and_version, owner, job_id)
    if version == RESULT_VERSION:
        return body
    return await service.helpers.show(offloaded.export, body, "json")


StoredResult = Annotated[bytes, Depends(_stored_result)]


async def shown(service: Service, function: Callable[..., bytes], *arguments: Any) -> Response:
    """The JSON that a helper makes of a result."""
    return Response(await service.helpers.show(function, *arguments), media_type="application/json")


@router.get(
    "/v1/jobs/{job_id}/result",
    response_model=Result | NodeLink,
    responses={200: {"content": _OTHER_MEDIA}},
)
async def get_result(
    job_id: Id,
    result: StoredResult,
    service: CurrentService,
    format: FormatName = FormatName["json"],
) -> Response:
    """409 unless the job has succeeded."""
    kind = FORMATS[format]
    headers = {"Content-Disposition": f'inline; filename="{job_id}.{kind.extension}"'}
    if format != "json":
        result = await service.helpers.show(offloaded.export, result, format.value)
    return Response(result, headers=headers, media_type=kind.media_type)


@router.get("/v1/jobs/{job_id}/adjacency", response_model=Adjacency)
async def get_adjacency(result: StoredResult, service: CurrentService) -> Response:
    return await shown(service, offloaded.adjacency, result)


@router.get("/v1/jobs/{job_id}/order", response_model=Order)
async def get_order(result: StoredResult, service: CurrentService) -> Response:
    return await shown(service, offloaded.order, result)
