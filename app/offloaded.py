"""The API's work on tables and results. It runs in child processes; see helpers.py.

What is large comes back as the bytes of the reply, so that the API need not look at it.
The numeric libraries are imported inside the functions, so that only the children load them.
"""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from app.schemas import (
    MOST_PARAMS_BYTES,
    Adjacency,
    JobOrder,
    JobRequest,
    Order,
    Projection,
    Ranking,
    RemovedEdge,
)
from nocurl_core.errors import ParameterError
from nocurl_core.formats import render
from nocurl_core.limits import Limits
from nocurl_core.model.effects import Effect
from nocurl_core.result import Result
from nocurl_core.spec.params import Params
from nocurl_core.spec.read_options import ReadOptions
from worker.compute import Source, hiding
from worker.problems import invalid, too_large
from worker.records import clean_name

Model = TypeVar("Model", bound=BaseModel)


def warm_up() -> None:
    import_module("nocurl_core.tables.describe")


def _parse(model: type[Model], path: Path) -> Model:
    try:
        return model.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise invalid(error.errors(include_input=False)) from None


def unwrap_job_request(path: Path) -> JobOrder:
    """If it names no dataset, the file now holds just the table."""
    request = _parse(JobRequest, path)
    if len(to_json(request.params)) > MOST_PARAMS_BYTES:
        raise too_large("params", MOST_PARAMS_BYTES)
    if request.data:
        path.write_text(request.data.model_dump_json(), encoding="utf-8")
    return JobOrder(request.dataset_id, request.params or {}, clean_name(request.name))


def describe_upload(path: Path, options: ReadOptions, limits: Limits) -> dict[str, Any]:
    from nocurl_core.tables.describe import describe

    with hiding(path):
        return describe(path, options, limits).model_dump(mode="json")


def describe_stored(source: Source, options: ReadOptions, limits: Limits) -> dict[str, Any]:
    with source.open() as path:
        return describe_upload(path, options, limits)


def preview(source: Source, params: Params, limits: Limits) -> bytes:
    from nocurl_core.preview import preview

    with source.open() as path:
        return to_json(preview(path, params, limits))


def sample(
    source: Source, options: ReadOptions, columns: list[str], count: int, limits: Limits
) -> bytes:
    from nocurl_core.tables.describe import sample_rows

    with source.open() as path:
        rows = sample_rows(path, options, columns, count, limits)
    return to_json({"columns": rows}, inf_nan_mode="null")


def export(result: bytes, format: str) -> bytes:
    return render(Result.model_validate_json(result), format).encode()


def adjacency(result: bytes) -> bytes:
    graph = Result.model_validate_json(result)
    # Row by row: ten thousand nodes would make a hundred million Python floats.
    rows = [to_json(row.tolist()) for row in graph.adjacency]
    return b'{"nodes":%b,"matrix":[%b]}' % (to_json(graph.nodes), b",".join(rows))


def order(result: bytes) -> bytes:
    return to_json(Order.model_validate_json(result))


def effect(result: bytes, source: str, target: str, contrast: tuple[str, str] | None) -> bytes:
    return to_json(Result.model_validate_json(result).effect(source, target, contrast=contrast))


def check(result: bytes) -> bytes:
    found = Result.model_validate_json(result).check
    if found is None:
        raise ParameterError("This job was given no graph to check. Submit one with `graph`.")
    return to_json(found)


def ranking(result: bytes, rank: Callable[[Result, str], list[Effect]], name: str) -> bytes:
    return to_json(Ranking(items=rank(Result.model_validate_json(result), name)))


def projection(path: Path) -> bytes:
    import numpy as np

    from nocurl_core.graph.hodge import project

    graph = _parse(Adjacency, path)
    nodes, weights = graph.nodes, np.array(graph.matrix)
    dag, potential = project(weights)
    removed = [
        RemovedEdge(source=nodes[i], target=nodes[j], weight=weights[i, j])
        for i, j in np.argwhere(dag != weights)
    ]
    return to_json(
        Projection(
            nodes=nodes,
            matrix=dag.tolist(),
            order=[nodes[i] for i in np.argsort(potential, kind="stable")],
            potential=dict(zip(nodes, potential.tolist(), strict=True)),
            removed=removed,
        )
    )


def example() -> bytes:
    from nocurl_core.example import example_csv

    return example_csv()
