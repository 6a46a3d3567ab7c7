"""Answers a question about a result and some rows, in a child of the API or of a worker."""

from pathlib import Path

from pydantic import BaseModel
from pydantic_core import to_json

from nocurl_core.limits import Limits
from nocurl_core.result import Result
from nocurl_core.spec.changes import parse_changes
from nocurl_core.tables.asked import ReadAs
from worker.compute import Source, hiding, storable
from worker.records import Question


def answer(result: bytes, question: Question, rows: Source | Path, limits: Limits) -> bytes:
    """The body of the reply."""
    with rows.open() if isinstance(rows, Source) else hiding(rows) as path:
        found = _answer(
            Result.model_validate_json(result), question, ReadAs(path, question.options), limits
        )
    body = found if isinstance(found, bytes) else to_json(found, inf_nan_mode="null")
    return storable(body, "Send fewer rows, or ask for format=parquet.")


def _answer(result: Result, question: Question, rows: ReadAs, limits: Limits) -> BaseModel | bytes:
    given = question.arguments
    match question.kind:
        case "effect":
            from nocurl_core.model.effects import total_effect

            return total_effect(result, **given, data=rows, limits=limits)
        case "explain":
            from nocurl_core.model.explain import explain

            return explain(result, rows, **given, limits=limits)
        case "plot":
            from nocurl_core.model.plots import edge_plot

            return edge_plot(result, rows, **given, limits=limits)
        case "what_if" | "what_if_summary":
            from nocurl_core.formats.rows import write_rows
            from nocurl_core.model.what_if import what_if
            from nocurl_core.model.what_if.summary import summary_of

            found = what_if(result, rows, parse_changes(given["set"], result.nodes), limits=limits)
            if question.kind == "what_if":
                return write_rows(found.frame, found.notes, given["format"])
            return summary_of(found)
