"""Questions to a finished job: effects, what-if, explanations, the check and plots."""

from contextlib import AbstractAsyncContextManager
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from app import offloaded, openapi
from app.asking import ask
from app.routes.jobs import StoredJob
from app.routes.results import StoredResult, shown
from app.schemas import Ranking, Rows
from app.service import CurrentService, Owner
from app.uploads import Upload, received
from nocurl_core.formats.rows import MEDIA_TYPES, RowFormat
from nocurl_core.model.effects import Effect
from nocurl_core.result import Result
from nocurl_core.spec.answers import Explanation, Plot, WhatIfSummary
from nocurl_core.spec.given import Check
from nocurl_core.spec.params import file_options
from nocurl_core.spec.read_options import FILE_OPTIONS
from worker.records import Question, QuestionKind

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["questions"])

_ROWS = openapi.table_body(params={"type": "string", "description": "Reader options as JSON."})

Variable = Annotated[str, Query(description="A node's name.")]
Changes = Annotated[
    list[str], Query(alias="set", min_length=1, description="NAME=VALUE, once for each column.")
]


class Asker:
    """Puts questions about rows to one job's result."""

    def __init__(
        self, job: StoredJob, result: StoredResult, service: CurrentService, owner: Owner
    ) -> None:
        self.job, self.result, self.service, self._owner = job, result, service, owner

    async def reply(
        self, kind: QuestionKind, upload: Upload | None = None, **arguments: Any
    ) -> Response:
        """About the upload, or else about the job's table, read as the job read it."""
        own = {name: self.job.params.get(name) for name in FILE_OPTIONS}
        options = file_options(upload.parse_params() if upload else own)
        question = Question(
            owner=self._owner, job_id=self.job.id, kind=kind, arguments=arguments, options=options
        )
        body = await ask(self.service, self.job, self.result, question, upload)
        return Response(body, media_type=MEDIA_TYPES[arguments.get("format", "json")])

    def rows(self, request: Request) -> AbstractAsyncContextManager[Upload]:
        """The table in the request's body."""
        return received(request, self.service.store, self.service.settings.max_bytes)


Asking = Annotated[Asker, Depends()]


@router.get("/effects", response_model=Effect)
async def get_effect(
    source: Variable,
    target: Variable,
    asker: Asking,
    contrast: Annotated[
        tuple[str, str] | None,
        Query(description="Given twice: the source goes from the first value to the second."),
    ] = None,
    data: Annotated[bool, Query(description="Estimate from the job's stored table.")] = False,
) -> Response:
    """The total effect of `source` on `target`, in the data's units."""
    if data:
        return await asker.reply("effect", source=source, target=target, contrast=contrast)
    return await shown(asker.service, offloaded.effect, asker.result, source, target, contrast)


@router.get("/drivers", response_model=Ranking)
async def get_drivers(target: Variable, result: StoredResult, service: CurrentService) -> Response:
    """Everything that affects `target`."""
    return await shown(service, offloaded.ranking, result, Result.drivers, target)


@router.get("/consequences", response_model=Ranking)
async def get_consequences(
    source: Variable, result: StoredResult, service: CurrentService
) -> Response:
    """Everything that `source` affects."""
    return await shown(service, offloaded.ranking, result, Result.consequences, source)


@router.get("/what-if", response_model=WhatIfSummary)
async def summarise_what_if(changes: Changes, asker: Asking) -> Response:
    """How the means of the job's own rows would have moved."""
    return await asker.reply("what_if_summary", set=changes)


@router.post(
    "/what-if",
    response_model=Rows,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
    openapi_extra=_ROWS,
)
async def what_if(
    changes: Changes, request: Request, asker: Asking, format: RowFormat = "json"
) -> Response:
    """The rows that are sent, as they would have been."""
    async with asker.rows(request) as upload:
        return await asker.reply("what_if", upload, set=changes, format=format)


@router.post("/explain", response_model=Explanation, openapi_extra=_ROWS)
async def explain(
    request: Request,
    asker: Asking,
    target: Annotated[str | None, Query(description="Share out this column's shift.")] = None,
) -> Response:
    """The columns whose own equation changed in the rows that are sent."""
    async with asker.rows(request) as upload:
        return await asker.reply("explain", upload, target=target or None)


@router.get("/check", response_model=Check)
async def get_check(result: StoredResult, service: CurrentService) -> Response:
    """Whether the data agrees with the job's `graph`; 422 if it was given none."""
    return await shown(service, offloaded.check, result)


@router.get("/plot", response_model=Plot)
async def get_plot(source: Variable, target: Variable, asker: Asking) -> Response:
    """An edge's fitted line, and some rows of the job's table adjusted alike."""
    return await asker.reply("plot", source=source, target=target)
