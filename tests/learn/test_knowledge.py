"""Knowledge, interventions and time as constraints on the search."""

import numpy as np
import pandas as pd
import pytest

from nocurl_core import ParameterError, learn_dag
from tests.learn.graphs import (
    arrows,
    assert_is_ordered,
    chain,
    edge,
    joined,
    pairs,
    standard_frame,
)

METHODS = [{}, {"model": "additive"}, {"method": "paper"}]
either_method = pytest.mark.parametrize("options", METHODS)


def drawn(result):
    return {(each.source, each.target) for each in result.edges}


@either_method
def test_forbidding_a_true_edge_lets_its_reverse_appear(options):
    result = learn_dag(chain()[["a", "b"]], knowledge={"forbidden": [["a", "b"]]}, **options)
    assert drawn(result) == arrows(result) == {("b", "a")}


@either_method
def test_a_required_edge_between_unrelated_columns_is_imposed(options):
    frame = chain().assign(z=np.random.default_rng(9).normal(size=1000))
    result = learn_dag(frame, knowledge={"required": [["z", "a"]]}, **options)
    assert edge(result, "z", "a").imposed
    assert edge(result, "z", "a").oriented


@pytest.mark.parametrize("pair", [("a", "b"), ("b", "a")])
def test_a_required_edge_keeps_its_direction_whatever_the_noise_says(pair):
    frame = chain(noise=lambda rng, shape: rng.exponential(size=shape))
    assert pair in arrows(learn_dag(frame, knowledge={"required": [pair]}))


def test_a_forbidden_pair_invents_no_collider():
    result = learn_dag(chain(), knowledge={"forbidden": [["a", "c"], ["c", "a"]]})
    assert (pairs(result), arrows(result)) == (joined("ab", "bc"), set())


def test_one_known_direction_settles_those_that_follow():
    assert arrows(learn_dag(chain(), knowledge={"forbidden": [["*", "a"]]})) == {
        ("a", "b"),
        ("b", "c"),
    }


@either_method
@pytest.mark.parametrize("seed", range(8))
def test_random_knowledge_is_obeyed_by_the_graph_and_its_resamples(options, seed):
    frame, _ = standard_frame(10, seed, degree=4, n=300, noise="gumbel")
    names = np.random.default_rng(seed).permutation(frame.columns).tolist()
    early, late = names[:3], names[3:7]
    required = [(names[7], names[0]), (names[0], names[3]), (names[8], names[9])]
    knowledge = {"tiers": [early, late], "required": required, "forbidden": [names[1:3]]}
    result = learn_dag(frame, knowledge=knowledge, bootstrap=5, **options)
    assert_is_ordered(result)
    assert all(edge(result, *pair).direction_confidence == 1 for pair in required)
    assert tuple(names[1:3]) not in drawn(result)
    for each in [*result.edges, *result.absent_edges]:
        assert not (each.source in late and each.target in early)
        if each.source in early and each.target in late and each.confidence:
            assert each.direction_confidence == 1


def test_an_edge_cannot_be_required_of_a_constant():
    with pytest.raises(ParameterError, match=r"'k'.*constant"):
        learn_dag(chain().assign(k=1.5), knowledge={"required": [["k", "a"]]})


def experiment(forced_mean=0.0):
    rng = np.random.default_rng(0)
    x, is_forced = rng.normal(size=2000), np.arange(2000) % 2 == 1
    y = np.where(is_forced, forced_mean, 2 * x) + rng.normal(size=2000)
    frame = pd.DataFrame({"x": x, "y": y, "z": y + rng.normal(size=2000)})
    return frame.assign(arm=np.where(is_forced, "set", "none"))


@pytest.mark.parametrize("forced_mean", [0, 50])
@pytest.mark.parametrize("blank", [0, 0.1])
def test_forced_rows_orient_and_do_not_count_in_their_own_equation(forced_mean, blank):
    frame = experiment(forced_mean)
    frame["x"] = frame.x.mask(np.random.default_rng(1).random(2000) < blank)
    interventions = {"column": "arm", "targets": {"set": ["y"]}}
    result = learn_dag(frame, interventions=interventions, bootstrap=20)
    assert drawn(result) == arrows(result) == {("x", "y"), ("y", "z")}
    assert edge(result, "x", "y").weight == pytest.approx(2, abs=0.1)
    assert edge(result, "x", "y").weight_interval == pytest.approx((2, 2), abs=0.2)


@pytest.mark.parametrize("model", ["linear", "additive"])
def test_a_variable_that_is_always_set_has_no_cause(model):
    interventions = {"column": "arm", "targets": {"set": ["y"], "none": ["y"]}}
    result = learn_dag(experiment(), interventions=interventions, model=model)
    assert ("y", "z") in arrows(result)
    assert all(each.target != "y" for each in result.edges)
    assert np.isfinite(result.diagnostics["score"])


@pytest.mark.parametrize(("targets", "hint"), [({"sett": ["y"]}, "'set'"), ({"set": ["Y"]}, "'y'")])
def test_a_misspelt_intervention_is_an_error(targets, hint):
    with pytest.raises(ParameterError, match=f"Did you mean {hint}"):
        learn_dag(experiment(), interventions={"column": "arm", "targets": targets})
