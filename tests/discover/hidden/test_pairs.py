"""Causes of two columns are told from edges where the data allow it, and only there."""

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize

from nocurl_core import learn_dag
from nocurl_core.discover.hidden.districts import fit_district
from nocurl_core.graph.metrics import claims, graph_of
from nocurl_core.simulate import additive_problem, linear_problem
from nocurl_core.simulate.hidden import confounded
from tests.learn.graphs import arrows, edge, joined, pairs


def bow_tie(seed=0):
    """a → x ← hidden → y ← b."""
    hidden, a, b, x, y = np.random.default_rng(seed).normal(size=(5, 2000))
    return pl.DataFrame({"a": a, "b": b, "x": a + hidden + x, "y": 2 * b - 3 * hidden + y})


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.with_columns(pl.col("y") > 0),
        lambda frame: frame.with_columns((pl.col("x") / 2).exp()),
        lambda frame: frame.with_columns(pl.when(pl.int_range(2000) % 10 > 0).then("x")),
    ],
    ids=["numbers", "yes/no", "amount", "gaps"],
)
def test_a_pair_replaces_the_edges_that_imitate_it(change):
    result = learn_dag(change(bow_tie()))
    assert pairs(result) == joined("ax", "by")
    assert [(cause.kind, sorted(cause.columns)) for cause in result.hidden] == [
        ("pair", ["x", "y"])
    ]


def test_pairs_whose_evidence_ties_are_all_found():
    rows = bow_tie().to_numpy()
    rows = rows - rows.mean(axis=0)
    # With these signs, the three copies have the same covariance and none with each other.
    signs = np.array([[1, 1, 1], [-1, 1, -1], [1, -1, -1], [-1, -1, 1]])
    result = learn_dag(np.kron(signs, rows[:500]))
    assert [cause.kind for cause in result.hidden] == ["pair"] * 3


def test_a_pair_has_its_covariance_and_a_confidence():
    result = learn_dag(bow_tie(), bootstrap=20)
    (cause,) = result.hidden
    assert cause.loadings["x"] * cause.loadings["y"] == pytest.approx(-3, abs=0.3)
    assert cause.confidence >= 0.6
    assert edge(result, "b", "y").weight == pytest.approx(2, abs=0.15)


def test_an_arrow_that_could_be_a_pair_is_open_unless_it_is_known():
    assert arrows(learn_dag(bow_tie())) == set()
    tiered = learn_dag(bow_tie(), knowledge={"tiers": [["a", "b"], ["x", "y"]]})
    assert (arrows(tiered), len(tiered.hidden)) == ({("a", "x"), ("b", "y")}, 1)


@pytest.mark.parametrize("options", [{"hidden": 0}, {"knowledge": {"required": [["x", "y"]]}}])
def test_a_pair_yields_to_the_user(options):
    result = learn_dag(bow_tie(), **options)
    assert (result.hidden, frozenset("xy") in pairs(result)) == ([], True)


def test_two_columns_alone_get_an_edge():
    result = learn_dag(bow_tie().select("x", "y"))
    assert (result.hidden, pairs(result), arrows(result)) == ([], joined("xy"), set())


def test_pairs_mend_a_larger_graph():
    tables = [confounded(seed) for seed in range(6)]
    found, without = (
        np.sum(
            [claims(t.truth, graph_of(learn_dag(t.frame, hidden=hidden), t.names)) for t in tables],
            0,
        )
        for hidden in ("auto", 0)
    )
    assert found[0] < 0.7 * without[0]
    assert found[2] < 0.7 * without[2]


@pytest.mark.parametrize("kind", ["er", "sf"])
def test_chance_cancellations_in_a_dense_graph_are_no_pairs(kind):
    tables = (linear_problem(50, 8, seed, suite="standard", kind=kind)[0] for seed in range(5))
    assert [learn_dag(rows).hidden for rows in tables] == [[]] * 5


def test_a_district_reaches_the_maximum_of_the_likelihood():
    """Nodes 0 ↔ 1 ↔ 2, with 3 → 0, 4 → 1 and 0 → 2."""
    rng = np.random.default_rng(0)
    S = np.cov(rng.normal(size=(5, 5)) @ rng.normal(size=(5, 50)) + rng.normal(size=(5, 50)))

    def loss(values):
        noises, omega = np.eye(3, 5), np.diag(np.exp(values[:3]))
        noises[[0, 1, 2], [3, 4, 0]] = values[3:6]
        omega[[0, 1], [1, 2]] = omega[[1, 2], [0, 1]] = values[6:]
        if np.linalg.eigvalsh(omega)[0] <= 0:
            return 1e9
        return np.linalg.slogdet(omega)[1] + np.trace(np.linalg.solve(omega, noises @ S @ noises.T))

    fitted = fit_district(S, np.arange(6), (0, 1, 2), [[3], [4], [0]], [(0, 1), (1, 2)])
    best = minimize(loss, [2, 2, 2, 0, 0, 0, 0, 0]).fun
    assert fitted.log_determinant + 3 == pytest.approx(best, abs=1e-4)


def test_the_reported_cases(shared):
    result = learn_dag(shared / "cases" / "graph-hidden-pair.csv")
    assert pairs(result) == {frozenset(("rain", "mould")), frozenset(("smoke", "cough"))}
    assert [sorted(cause.columns) for cause in result.hidden] == [["cough", "mould"]]
    result = learn_dag(shared / "cases" / "graph-one-factor.csv")
    assert (result.edges, [len(cause.columns) for cause in result.hidden]) == ([], [8])


@pytest.mark.parametrize("seed", [7, 8, 26, 55])
def test_curves_are_not_taken_for_pairs(seed):
    assert learn_dag(additive_problem(20, 2, seed)[0]).hidden == []
