"""The forms of a result, and projections."""

import numpy as np
import pytest

from nocurl_core import Result
from nocurl_core.formats import FORMATS, render
from nocurl_core.model.effects import rank_consequences, rank_drivers, total_effect
from tests.service.support import TABLE, problem


@pytest.fixture(scope="module")
def finished(service):
    job_id = service.submit(TABLE, bootstrap=10).json()["id"]
    result = Result.from_dict(service.result(job_id))
    return result, lambda path, **query: service.http.get(f"/v1/jobs/{job_id}/{path}", params=query)


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"json"}))
def test_every_format_is_what_python_writes_and_can_run_nothing(finished, name):
    result, get = finished
    reply = get("result", format=name)
    assert reply.text == render(result, name)
    assert reply.headers["content-type"].startswith(FORMATS[name].media_type)
    assert reply.headers["x-content-type-options"] == "nosniff"
    policy = reply.headers["content-security-policy"].split("; ")
    assert {"default-src 'none'", "sandbox"} <= set(policy)


def test_an_unknown_format_lists_the_known(finished):
    assert "graphml" in problem(finished[1]("result", format="png"), 422, "bad_parameters")


def test_adjacency_and_order(finished):
    result, get = finished
    assert get("adjacency").json() == {"nodes": result.nodes, "matrix": result.adjacency.tolist()}
    assert get("order").json() == {"order": result.order}


def test_effects_drivers_and_consequences(finished):
    result, get = finished
    source, target = result.edges[0].source, result.edges[0].target

    def as_json(effects):
        return [effect.model_dump(mode="json") for effect in effects]

    effect = get("effects", source=source, target=target).json()
    assert [effect] == as_json([total_effect(result, source, target)])
    assert get("drivers", target=target).json()["items"] == as_json(rank_drivers(result, target))
    consequences = get("consequences", source=source).json()["items"]
    assert consequences == as_json(rank_consequences(result, source))
    assert "x99" in problem(get("drivers", target="x99"), 422, "bad_parameters")


def test_a_projection_breaks_cycles(service):
    graph = {"nodes": ["c", "a", "b"], "matrix": [[0, 0, 3], [0, 0, 2], [1, 0, 0]]}
    reply = service.http.post("/v1/projections", json=graph).json()
    assert np.array_equal(reply["matrix"], [[0, 0, 0], [0, 0, 2], [0, 0, 0]])
    assert reply["order"][0] == "a"
    assert {tuple(edge.values()) for edge in reply["removed"]} == {("c", "b", 3), ("b", "c", 1)}


@pytest.mark.parametrize(
    "body",
    [
        '{"nodes": ["a", "b"], "matrix": [[0, 1], [0]]}',
        '{"nodes": ["a", "a"], "matrix": [[0, 1], [0, 0]]}',
        '{"nodes": ["a"], "matrix": [[NaN]]}',
        '{"nodes": [], "matrix": []}',
        "not JSON",
    ],
)
def test_a_bad_graph_is_refused(service, body):
    problem(service.http.post("/v1/projections", content=body), 422, "bad_parameters")
