"""Tables of categories are scored by their counts."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from nocurl_core import learn_dag
from nocurl_core.data import survey
from nocurl_core.discover.counts.cells import Cells
from nocurl_core.discover.counts.score import count_scorer
from nocurl_core.graph.equivalence import equivalence_class
from nocurl_core.graph.metrics import errors, graph_of
from nocurl_core.simulate.categories import category_problem
from tests.discover.scorers import answer
from tests.learn.graphs import marks


def labelled(rows, names=None):
    frame = pd.DataFrame(rows, columns=names or [f"v{i}" for i in range(rows.shape[1])])
    return frame.map(
        lambda level: None if np.isnan(level) else ("oak", "fir", "elm", "yew")[int(level)]
    )


def either(n=2000, seed=0):
    """`c` is mostly "a or b, but not both", and `d` mostly repeats it. `a` alone tells little."""
    a, b, slip, other = np.random.default_rng(seed).random((4, n)) < [[0.5], [0.4], [0.1], [0.1]]
    return np.column_stack([a, b, a ^ b ^ slip, a ^ b ^ slip ^ other]).astype(float)


def arrows(result):
    return {(edge.source, edge.target) for edge in result.edges if edge.oriented}


def pairs(result):
    return {"".join(sorted(edge.source + edge.target)) for edge in result.edges}


def scorer_of(rows):
    codes, d = np.ascontiguousarray(rows.T, np.int16), rows.shape[1]
    counted, group = np.ones((1, len(rows)), bool), np.zeros(d, np.int64)
    cells = Cells(codes, rows.max(axis=0) + 1, codes < 0, counted, group, np.arange(len(rows)))
    return count_scorer(cells, cells.weights(), np.zeros((d, d), np.uint8), 3.0, np.ones(d))


@pytest.mark.parametrize("seed", range(10))
def test_every_change_of_one_parent_is_scored_as_a_recount_would(seed):
    scorer = scorer_of(category_problem(6, 3, seed, n=500)[0])
    node, *parents = np.random.default_rng(seed).permutation(6)[: 1 + seed % 3].tolist()
    score, removal, wanted = answer(scorer, node, parents)
    others = set(range(6)) - {node}
    gain = {x: score - answer(scorer, node, list(set(parents) ^ {x}))[0] for x in others}
    helpful = [parent for parent in parents if gain[parent] > 0]
    assert removal == max(helpful, key=gain.get, default=-1)
    assert wanted == pytest.approx(
        {} if helpful else {x: g for x, g in gain.items() if g > 0}, 1e-5
    )


def test_equivalent_graphs_score_alike():
    scorer = scorer_of(category_problem(3, 2, 0)[0])
    chain, fork = ([[], [0], [1]], [[1], [], [1]])
    totals = [sum(answer(scorer, *each)[0] for each in enumerate(g)) for g in (chain, fork)]
    assert totals[0] == pytest.approx(totals[1])


def test_causes_that_only_act_together_are_found_and_rated():
    result = learn_dag(labelled(either(), list("abcd")))
    assert arrows(result) == {("a", "c"), ("b", "c"), ("c", "d")}
    assert min(edge.strength for edge in result.edges) > 0.5


@pytest.mark.parametrize(
    ("mechanism", "most"), [("tables", 4), ("any_cause", 10), ("additive", 10)]
)
def test_networks_are_recovered(mechanism, most):
    problems = [category_problem(15, 3, seed, mechanism, n=3000) for seed in range(3)]
    found = [(equivalence_class(dag), graph_of(learn_dag(labelled(x)))) for x, dag in problems]
    assert sum(errors(*each) for each in found) <= most


@pytest.mark.parametrize(("levels", "rows"), [(5, 100), (12, 200), (30, 300), (50, 5000)])
def test_noise_gets_no_edges_even_with_many_levels(levels, rows):
    rng = np.random.default_rng(0)
    rare = rng.random((1000, 40)) < rng.uniform(0.02, 0.5, 40)
    many = rng.integers(levels, size=(rows, 8))
    assert not learn_dag(rare.astype(float)).edges
    assert not learn_dag(many, categorical=[f"x{i}" for i in range(8)]).edges


@pytest.mark.parametrize("blank", [0, 0.2])
def test_blanks_and_the_order_of_rows_and_columns_change_nothing(blank):
    rows, dag = category_problem(10, 2, 1, n=4000)
    rng = np.random.default_rng(0)
    frame = labelled(np.where(rng.random(rows.shape) < blank, np.nan, rows))
    result = learn_dag(frame)
    assert errors(equivalence_class(dag), graph_of(result)) == 0
    assert marks(learn_dag(frame.iloc[rng.permutation(4000), rng.permutation(10)])) == marks(result)


def test_knowledge_and_sparsity_are_kept():
    frame = labelled(either(), list("abcd"))
    result = learn_dag(frame, knowledge={"required": [["a", "b"]], "forbidden": [["c", "d"]]})
    drawn = {(edge.source, edge.target) for edge in result.edges}
    assert ("a", "b") in drawn
    assert ("c", "d") not in drawn
    assert not learn_dag(frame, sparsity=1000).edges


def test_an_intervention_orients_an_edge():
    rows, label = either(4000)[:, 2:], np.repeat(["seen", "set"], 2000)
    rows[2000:, 1] = np.random.default_rng(1).random(2000) < 0.5
    frame = labelled(rows, list("cd")).assign(label=label)
    result = learn_dag(frame, interventions={"column": "label", "targets": {"set": ["d"]}})
    assert arrows(result) == {("c", "d")}


def test_the_past_can_act_together_with_the_present():
    a, slip = np.random.default_rng(1).random((2, 3000)) < [[0.35], [0.1]]
    rows = np.column_stack([a, a ^ np.roll(a, 1) ^ slip]).astype(float)
    result = learn_dag(labelled(rows, list("ab")), lags=1)
    assert result.diagnostics["model"] == "counts"
    assert arrows(result) == {("a[t-1]", "b"), ("a", "b")}


def test_a_streamed_table_can_be_resampled(monkeypatch):
    monkeypatch.setattr(survey, "_SAMPLE_CELLS", 1000)
    monkeypatch.setattr(survey, "_SAMPLE_ROWS", 3000)
    result = learn_dag(labelled(either(10_000), list("abcd")), bootstrap=10)
    assert pairs(result) == {"ac", "bc", "cd"}
    assert min(edge.confidence for edge in result.edges) == 1


def test_a_table_of_numbers_does_not_load_the_count_score():
    program = (
        "import numpy, nocurl_core\n"
        "from nocurl_core.discover.counts.score import _answer\n"
        "nocurl_core.learn_dag(numpy.random.default_rng(0).normal(size=(50, 3)))\n"
        "print(len(_answer.overloads))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "0"
