"""Answers a question about a result and some rows, in a child of the API or of a worker."""

from pathlib import Path

from pydantic import BaseModel
from pydantic_core import to_json

from nocurl_core.limits import Limits
from nocurl_core.result import Result
from worker.compute import Source, hiding, storable
from worker.records import Question


def answer(result: bytes, question: Question, rows: Source | Path, limits: Limits) -> bytes:
    """The body of the reply."""
    with rows.open() if isinstance(rows, Source) else hiding(rows) as path:
        found = _answer(Result.model_validate_json(result), question, path, limits)
    body = found if isinstance(found, bytes) else to_json(found, inf_nan_mode="null")
    return storable(body, "Send fewer rows, or ask for format=parquet.")


def _answer(result: Result, question: Question, path: Path, limits: Limits) -> BaseModel | bytes:
    given = question.arguments
    match question.kind:
        case "explain":
            from nocurl_core.model.explain import explain

            return explain(result, path, **given, limits=limits)
        case "plot":
            from nocurl_core.model.plots import edge_plot

            return edge_plot(result, path, **given, limits=limits)
