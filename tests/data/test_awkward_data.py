import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nocurl_core import DataError, learn_dag
from nocurl_core.data import survey
from nocurl_core.graph.equivalence import equivalence_class
from nocurl_core.graph.metrics import errors, graph_of
from tests.learn.graphs import assert_is_ordered, chain, joined, marks, note, pairs, standard_frame


def errors_of(result, weights):
    return errors(equivalence_class(weights), graph_of(result))


def test_few_rows_give_a_sparse_graph_and_a_note():
    result = learn_dag(standard_frame(50, n=20)[0])
    assert len(result.edges) < 25
    assert note(result, "few_rows")


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_stuck_empty_and_independent_columns_stay_as_lone_nodes(method):
    alone = np.random.default_rng(5).normal(size=1000)
    result = learn_dag(chain().assign(stuck=0.1, empty=np.nan, alone=alone), method=method)
    assert result.nodes == ["a", "b", "c", "stuck", "empty", "alone"]
    assert pairs(result) == joined("ab", "bc")
    assert note(result, "constant_column").columns == ["stuck"]
    assert note(result, "empty_column").columns == ["empty"]
    assert result.rows_used == 1000
    assert_is_ordered(result)


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_a_copy_and_a_total_are_named_and_spoil_nothing(method):
    frame, _ = standard_frame()
    wider = frame.assign(copy=10 * frame.v1)
    wider.insert(0, "total", frame.v2 + frame.v5 + frame.v7)
    result = learn_dag(wider, method=method)
    named = [each.columns for each in result.notes if each.code == "dependent_columns"]
    assert sorted(named) == [["copy", "v1"], ["total", "v2", "v5", "v7"]]
    made = {pair for pair in pairs(result) if pair & {"copy", "total"}}
    if method == "paper":
        assert not made
    else:
        assert made == joined(("copy", "v1"), ("total", "v2"), ("total", "v5"), ("total", "v7"))
        assert pairs(result) - made == pairs(learn_dag(frame))


def test_a_copy_is_found_among_more_columns_than_rows():
    frame, _ = standard_frame(60, n=40)
    assert note(learn_dag(frame.assign(z=2 * frame.v3)), "dependent_columns").columns == ["z", "v3"]


@pytest.mark.parametrize(("rows", "width"), [(1000, 3), (30, 30), (500, 50), (300, 400)])
@pytest.mark.parametrize("kind", ["normal", "lognormal"])
def test_noise_has_no_edges(rows, width, kind):
    draws = [getattr(np.random.default_rng(seed), kind) for seed in range(30)]
    results = [learn_dag(draw(size=(rows, width))) for draw in draws]
    assert sum(not result.edges and bool(note(result, "no_edges")) for result in results) >= 27


@pytest.mark.parametrize("seed", range(5))
def test_partly_filled_rows_are_used(seed):
    frame, weights = standard_frame(30, seed, degree=4)
    is_blank = np.random.default_rng(seed).random(frame.shape) < 0.1
    is_blank[:7] = True
    result = learn_dag(frame.mask(is_blank))
    assert errors_of(result, weights) <= 2 * errors_of(learn_dag(frame), weights) + 6
    assert result.rows_used == 993
    assert f"{is_blank[7:].sum():,} cells" in note(result, "missing_values").message


def test_weights_are_right_when_gaps_depend_on_another_column():
    frame = chain(20_000)
    result = learn_dag(
        frame.assign(b=frame.b.mask(frame.c > 0.5)), knowledge={"tiers": [["a"], ["b"], ["c"]]}
    )
    assert [edge.weight for edge in result.edges] == pytest.approx([0.8, -0.7], abs=0.03)


@pytest.mark.parametrize("wild", [9999, -1e30, 15])
def test_wild_cells_are_noted_and_do_little_harm(wild):
    frame, weights = standard_frame(30, degree=4)
    is_outlier = np.random.default_rng(0).random(frame.shape) < 0.005
    result = learn_dag(frame.mask(is_outlier, wild))
    assert errors_of(result, weights) <= errors_of(learn_dag(frame), weights) + 3
    assert f"{is_outlier.sum()} cells" in note(result, "outliers").message


def test_a_rare_cause_with_a_large_effect_is_no_outlier():
    rng = np.random.default_rng(0)
    fault = (rng.random(1000) < 0.02).astype(float)
    result = learn_dag(pd.DataFrame({"f": fault, "t": 30 * fault + rng.normal(size=1000)}))
    assert pairs(result) == joined("ft")
    assert not note(result, "outliers")


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (chain()[["a"]], "only 'a'"),
        (chain().assign(b=1.5, c=np.nan), "Constant or empty: 'b', 'c'"),
        (chain(2), "at least 3 rows"),
        (chain() * np.nan, "no rows"),
    ],
)
def test_too_little_data_is_an_error_that_names_the_cause(frame, cause):
    with pytest.raises(DataError, match=cause):
        learn_dag(frame)


@pytest.mark.parametrize("spoil", [None, np.nan, 9999.0])
def test_a_streamed_table_gives_what_one_held_in_memory_does(monkeypatch, spoil):
    frame, _ = standard_frame(8, n=70_000)
    if spoil is not None:
        frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.003, spoil)
    whole = learn_dag(frame, bootstrap=3)
    monkeypatch.setattr(survey, "_SAMPLE_CELLS", 1)
    streamed = learn_dag(frame, bootstrap=3)
    assert (marks(streamed), streamed.notes) == (marks(whole), whole.notes)
    np.testing.assert_allclose(streamed.adjacency, whole.adjacency, atol=1e-3)
    np.testing.assert_allclose(streamed.resampled_weights, whole.resampled_weights, atol=1e-3)


CELLS = st.sampled_from([0.0, 1.0, -1.0, 2.5, np.nan, 1e-300, 1e150, -1e308, 1e308, 1e9 + 1])
OPTIONS = [{}, {"model": "additive"}, {"noise": "equal"}, {"method": "paper"}, {"lags": 1}]


@pytest.mark.parametrize("options", OPTIONS)
@given(
    shape=st.tuples(st.integers(1, 60), st.integers(1, 5)),
    pool=st.lists(CELLS, min_size=1, max_size=4),
    share=st.sampled_from([0.05, 0.5, 1]),
    bootstrap=st.sampled_from([0, 3]),
)
@pytest.mark.filterwarnings("error")
def test_any_numbers_give_a_dag_or_a_clear_error(options, shape, pool, share, bootstrap):
    rng = np.random.default_rng(shape)
    rows = np.where(
        rng.random(shape) < share, rng.choice(pool, shape), rng.normal(size=shape).cumsum(1)
    )
    try:
        result = learn_dag(rows, bootstrap=bootstrap, **options)
    except DataError:
        return
    assert_is_ordered(result)
    json.dumps(result.model_dump(), allow_nan=False)
