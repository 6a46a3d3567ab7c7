"""Upload a table once, see how it was read, and fit it many times."""

from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import Field

from app import offloaded, openapi
from app.schemas import MOST_PARAMS_BYTES, Dataset, Page, Sample
from app.service import CurrentService, Cursor, Id, Owner, PageSize
from app.uploads import parse_object, received
from nocurl_core.spec.params import parse_params
from nocurl_core.spec.read_options import ReadOptions
from nocurl_core.tables.info import Preview
from worker.compute import Source
from worker.problems import ProblemError
from worker.records import StoredDataset

router = APIRouter(tags=["datasets"])

_PARAMS = openapi.request_body({"application/json": {"schema": {"type": "object"}}})


class UploadQuery(ReadOptions):
    name: str | None = Field(None, description="What to call it. A form gives its file's name.")


class SampleQuery(ReadOptions):
    columns: list[str] = Field(max_length=100, description="The columns to return.")
    count: int = Field(1000, ge=1, le=10_000, description="At most this many rows.")


def _stored_dataset(dataset_id: Id, service: CurrentService, owner: Owner) -> StoredDataset:
    return service.store.datasets.get(owner, dataset_id)


Stored = Annotated[StoredDataset, Depends(_stored_dataset)]


def _given(query: ReadOptions, request: Request, but: set[str]) -> dict[str, Any]:
    return query.model_dump(mode="json", include=set(request.query_params) - but)


def _shown(dataset: StoredDataset) -> Dataset:
    return Dataset.model_validate(dataset.model_dump() | (dataset.info or {}))


@router.post("/v1/datasets", status_code=201, openapi_extra=openapi.table_body())
async def upload_dataset(
    query: Annotated[UploadQuery, Query()],
    request: Request,
    response: Response,
    service: CurrentService,
    owner: Owner,
) -> Dataset:
    """Store a table. The reader options become the defaults of its jobs."""
    store, limits = service.store, service.settings.limits
    options = _given(query, request, but={"name"})
    async with received(request, store, limits.max_bytes) as upload:
        if upload.params:
            raise ProblemError("bad_parameters", "Reader options go in the address: ?sheet=Data.")
        upload.file_name = query.name or upload.name or upload.file_name
        dataset = upload.as_dataset(options)
        dataset.info = await service.helpers.read(
            offloaded.describe_upload, upload.path, ReadOptions(**options), limits
        )
        await to_thread.run_sync(upload.keep)
        await to_thread.run_sync(store.datasets.add, owner, dataset)
    response.headers["Location"] = f"{request.scope['root_path']}/v1/datasets/{dataset.id}"
    return _shown(dataset)


@router.get("/v1/datasets")
def list_datasets(
    service: CurrentService, owner: Owner, cursor: Cursor = None, limit: PageSize = 50
) -> Page[Dataset]:
    """Files that came with a job are not listed."""
    stored, following = service.store.datasets.page(owner, cursor, limit)
    return Page[Dataset](items=[_shown(dataset) for dataset in stored], next=following)


@router.get("/v1/datasets/{dataset_id}")
async def get_dataset(dataset: Stored, service: CurrentService) -> Dataset:
    if dataset.info is None:  # It came with a job, which had no need of a description.
        options, limits = ReadOptions(**dataset.options), service.settings.limits
        dataset.info = await service.helpers.read(
            offloaded.describe_stored, Source(service.store.blobs, dataset.id), options, limits
        )
        await to_thread.run_sync(service.store.datasets.save_info, dataset.id, dataset.info)
    return _shown(dataset)


@router.post("/v1/datasets/{dataset_id}/preview", response_model=Preview, openapi_extra=_PARAMS)
async def preview_dataset(request: Request, dataset: Stored, service: CurrentService) -> Response:
    """How a job with the parameters in the body would take the table. No job is made."""
    async with received(request, service.store, MOST_PARAMS_BYTES) as body:
        values = await to_thread.run_sync(lambda: parse_object(body.path.read_bytes()))
    params = await to_thread.run_sync(parse_params, dataset.options | values)
    source = Source(service.store.blobs, dataset.id)
    reply = await service.helpers.read(offloaded.preview, source, params, service.settings.limits)
    return Response(reply, media_type="application/json")


@router.get("/v1/datasets/{dataset_id}/sample", response_model=Sample)
async def sample_dataset(
    query: Annotated[SampleQuery, Query()],
    request: Request,
    dataset: Stored,
    service: CurrentService,
) -> Response:
    """Evenly spread rows. Reader options here override the dataset's."""
    options = ReadOptions(**dataset.options | _given(query, request, but={"columns", "count"}))
    source = Source(service.store.blobs, dataset.id)
    body = await service.helpers.read(
        offloaded.sample, source, options, query.columns, query.count, service.settings.limits
    )
    return Response(body, media_type="application/json")


@router.delete("/v1/datasets/{dataset_id}", status_code=204)
def delete_dataset(dataset_id: Id, service: CurrentService, owner: Owner) -> None:
    """Jobs already accepted on it still run, and its data goes when the last of them ends."""
    service.store.datasets.delete(owner, dataset_id)
    service.store.datasets.try_to_purge(dataset_id)


@router.get("/v1/example", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
async def get_example(service: CurrentService) -> Response:
    """A generated table with a known graph."""
    headers = {"Content-Disposition": 'attachment; filename="example.csv"'}
    body = await service.helpers.show(offloaded.example)
    return Response(body, headers=headers, media_type="text/csv")
