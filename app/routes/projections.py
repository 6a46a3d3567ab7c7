"""Make a DAG of any weighted directed graph."""

from fastapi import APIRouter, Request, Response

from app import offloaded, openapi
from app.schemas import Adjacency, Projection
from app.service import CurrentService
from app.uploads import received

router = APIRouter(tags=["projections"])

_BODY = openapi.request_body({"application/json": {"schema": openapi.reference(Adjacency)}})


@router.post("/v1/projections", response_model=Projection, openapi_extra=_BODY)
async def project_graph(request: Request, service: CurrentService) -> Response:
    """The Hodge projection: the edges that climb the graph's potential are kept."""
    async with received(request, service.store, service.settings.json_limit) as upload:
        body = await service.helpers.read(offloaded.projection, upload.path)
    return Response(body, media_type="application/json")
