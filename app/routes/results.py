"""A finished job's graph, in every form."""

from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response

from app import offloaded
from app.schemas import Adjacency, NodeLink, Order, Ranking
from app.service import CurrentService, Id, Owner, Service
from nocurl_core.formats import FORMATS
from nocurl_core.model.effects import Effect, rank_consequences, rank_drivers
from nocurl_core.result import Result

router = APIRouter(tags=["results"])

FormatName = StrEnum("FormatName", {name: name for name in FORMATS})  # type: ignore[misc]
_OTHER_MEDIA: dict[str, Any] = {format.media_type: {} for format in FORMATS.values()}


def _stored_result(job_id: Id, service: CurrentService, owner: Owner) -> bytes:
    return service.store.jobs.result(owner, job_id)


StoredResult = Annotated[bytes, Depends(_stored_result)]
Variable = Annotated[str, Query(description="A node's name.")]


async def _reply(service: Service, function: Callable[..., bytes], *arguments: Any) -> Response:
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
    return await _reply(service, offloaded.adjacency, result)


@router.get("/v1/jobs/{job_id}/order", response_model=Order)
async def get_order(result: StoredResult, service: CurrentService) -> Response:
    return await _reply(service, offloaded.order, result)


@router.get("/v1/jobs/{job_id}/effects", response_model=Effect)
async def get_effect(
    source: Variable, target: Variable, result: StoredResult, service: CurrentService
) -> Response:
    """The total effect of `source` on `target`, in the data's units."""
    return await _reply(service, offloaded.effect, result, source, target)


@router.get("/v1/jobs/{job_id}/drivers", response_model=Ranking)
async def get_drivers(target: Variable, result: StoredResult, service: CurrentService) -> Response:
    """Everything that affects `target`."""
    return await _reply(service, offloaded.ranking, result, rank_drivers, target)


@router.get("/v1/jobs/{job_id}/consequences", response_model=Ranking)
async def get_consequences(
    source: Variable, result: StoredResult, service: CurrentService
) -> Response:
    """Everything that `source` affects."""
    return await _reply(service, offloaded.ranking, result, rank_consequences, source)
