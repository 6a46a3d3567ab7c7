"""What FastAPI cannot infer for OpenAPI, because the routes stream their bodies themselves."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from app.schemas import JobRequest
from app.uploads import MULTIPART
from nocurl_core.spec.params import Params
from worker.problems import Problem

_REFERENCE = "#/components/schemas/{model}"
FILE = {"type": "string", "format": "binary", "description": "A table in any format."}


def reference(model: type[BaseModel]) -> dict[str, str]:
    return {"$ref": _REFERENCE.format(model=model.__name__)}


def form(**other_fields: dict[str, Any]) -> dict[str, Any]:
    properties = {"file": FILE, **other_fields}
    return {
        MULTIPART: {"schema": {"type": "object", "required": ["file"], "properties": properties}}
    }


def request_body(content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}}


def table_body(**other_fields: dict[str, Any]) -> dict[str, Any]:
    """A form with a file, or the file itself."""
    return request_body(form(**other_fields) | {"application/octet-stream": {"schema": FILE}})


def complete_openapi(app: FastAPI, has_keys: bool) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        _, extra = models_json_schema(
            [(model, "validation") for model in (JobRequest, Params, Problem)],
            ref_template=_REFERENCE,
        )
        components = document["components"]
        components["schemas"] = extra["$defs"] | components["schemas"]
        components["schemas"][JobRequest.__name__]["properties"]["params"] = reference(Params)
        if has_keys:
            components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
            document["security"] = [{"key": []}]
        return document

    app.openapi = openapi  # type: ignore[method-assign]
