"""Puts the HTTP application together."""

from fastapi import FastAPI

from app.errors import PROBLEM_RESPONSES, replace_error_handlers
from app.gate import Gate
from app.openapi import complete_openapi
from app.routes import datasets, jobs, operations, pages, projections, questions, results, submit
from app.service import Service
from nocurl_core.version import __version__


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="nocurl",
        summary="Send it a table, get back the causal graph.",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        responses=PROBLEM_RESPONSES,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    for module in (submit, jobs, results, questions, datasets, projections, operations, pages):
        app.include_router(module.router)
    pages.mount_assets(app)
    app.add_middleware(Gate, service=service)
    replace_error_handlers(app)
    complete_openapi(app, has_keys=bool(service.settings.api_keys))
    return app
