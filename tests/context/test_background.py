"""Units, trends, cycles and slow disturbances make no edges, and hide none."""

import numpy as np
import pandas as pd
import pytest

from nocurl_core import learn_dag
from nocurl_core.data import survey
from nocurl_core.data.context import examine
from nocurl_core.graph.metrics import claims, graph_of
from nocurl_core.simulate import dependent, everyday
from nocurl_core.tables.reader import OpenTable
from tests.context.tables import as_pandas, fading, stores
from tests.learn.graphs import arrows, edge, joined, marks, note, pairs

HOURS = pd.date_range("2025-01-01", periods=2000, freq="h")
ALLOWED = {
    dependent.panel: {"unit_levels"},
    dependent.seasonal: {"trend", "daily"},
    dependent.sluggish: {"slow_disturbances"},
    dependent.visits: {"unit_levels", "trend", "slow_disturbances"},
    dependent.years_of_days: {"trend", "weekly", "yearly", "slow_disturbances"},
    dependent.walks: {"slow_disturbances"},
    dependent.blurred_walks: {"slow_disturbances"},
    dependent.economies: {"unit_levels", "unit_patterns", "shared_shocks", "slow_disturbances"},
}


def wrong_pairs(result, problem):
    return claims(problem.truth, graph_of(result, problem.names)).wrong_pairs


@pytest.mark.parametrize("kind", dependent.KINDS)
def test_dependent_rows_give_the_true_pairs(kind):
    problem = kind(0)
    result = learn_dag(problem.frame)
    assert wrong_pairs(result, problem) <= 2
    assert ALLOWED[kind] <= set(result.context.allowed_for) <= ALLOWED[kind] | {"trend"}
    assert not result.hidden


@pytest.mark.parametrize(
    ("problem", "blank"),
    [
        (dependent.panel(0, units=1000, times=2), 0),
        (dependent.panel(0, units=1500, times=3), 0.15),
        (dependent.economies(0, units=400, times=5), 0),
        (dependent.walks(0), 0.1),
        (dependent.sluggish(0, d=100, n=350), 0),
    ],
    ids=["two rows each", "short with blanks", "own trends", "walks with blanks", "wide"],
)
def test_few_rows_and_blank_cells(problem, blank):
    frame = as_pandas(problem)
    is_blank = np.random.default_rng(0).random((len(frame), len(problem.names))) < blank
    frame[problem.names] = frame[problem.names].mask(is_blank)
    assert wrong_pairs(learn_dag(frame), problem) <= problem.truth.sum() / 10


def test_each_thing_can_be_turned_off():
    frame = stores()
    assert not learn_dag(frame).edges
    assert [each.code for each in learn_dag(frame).notes] == ["unit", "time", "no_edges"]
    assert "Set unit to null" in note(learn_dag(frame), "unit").message
    assert pairs(learn_dag(frame, unit=None)) == joined(("price", "sales"))
    assert learn_dag(frame, method="paper").context is None
    assert not learn_dag(frame, method="paper", unit="store_id").edges
    walks = pd.DataFrame(fading(2000, 2, 1.0), columns=["a", "b"]).assign(when=HOURS)
    assert "Set time to null" in note(learn_dag(walks), "time").message
    assert (len(learn_dag(walks).edges), len(learn_dag(walks, time=None).edges)) == (0, 1)


def test_a_weight_is_that_within_units():
    (found,) = learn_dag(stores(effect=-1), knowledge={"tiers": [["price"], ["sales"]]}).edges
    assert found.weight == pytest.approx(-1, abs=0.1)


def test_the_order_of_the_rows_changes_nothing():
    frame = as_pandas(dependent.economies(1, d=6))
    first, second = learn_dag(frame), learn_dag(frame.sample(frac=1, random_state=0))
    assert marks(first) == marks(second)
    np.testing.assert_allclose(first.adjacency, second.adjacency, atol=1e-6)


@pytest.mark.parametrize("kind", [everyday.plain, everyday.yes_no, everyday.counts])
def test_keys_that_have_nothing_to_do_with_the_rows_change_nothing(kind):
    frame = as_pandas(kind(0, d=8))
    plain = learn_dag(frame, bootstrap=3)
    for others in ({"date": HOURS}, {"date": HOURS.floor("D"), "user_id": np.arange(2000) % 300}):
        result = learn_dag(frame.assign(**others), bootstrap=3)
        assert (result.edges, result.context) == (plain.edges, None)


@pytest.fixture
def streamed(monkeypatch):
    """Tables of thousands of rows come in many batches, and outgrow their sample."""
    monkeypatch.setattr("nocurl_core.tables.source._BATCH_BYTES", 1)
    monkeypatch.setattr(survey, "_SAMPLE_ROWS", 1000)
    monkeypatch.setattr(survey, "_SAMPLE_CELLS", 1)


def test_a_large_table_with_an_idle_date_is_not_held_in_memory(streamed, monkeypatch):
    asked, keys = [], OpenTable.keys
    monkeypatch.setattr(
        OpenTable, "keys", lambda table, batches=None: asked.append(batches) or keys(table, batches)
    )
    assert learn_dag(as_pandas(everyday.plain(0, d=4)).assign(date=HOURS)).context is None
    assert asked == [1]


@pytest.mark.parametrize("order", [["store_id"], ["date"], ["price"]])
@pytest.mark.parametrize("count", [4, 600])
def test_a_large_panel_is_found_in_any_order(streamed, order, count):
    frame = stores(count, 2400 // count).sort_values(order, kind="stable")
    result = learn_dag(frame)
    assert (result.context.units, result.edges) == (count, [])


def test_a_drift_too_slow_for_the_first_rows_is_found(streamed):
    drift = np.linspace(0, 2, 6000)[:, None] + np.random.default_rng(0).normal(size=(6000, 2))
    hours = pd.date_range("2025", periods=6000, freq="h")
    assert not learn_dag({"a": drift[:, 0], "b": drift[:, 1], "date": hours.to_numpy()}).edges


def test_of_too_many_rows_whole_units_are_kept(monkeypatch):
    monkeypatch.setattr(examine, "MOST_CELLS", 4000)
    result = learn_dag(stores(400))
    assert result.rows_used == 20 * result.context.units == pytest.approx(2000, rel=0.05)
    assert "25%" in note(result, "rows_thinned").message


def test_a_slow_cause_of_a_quick_column_keeps_its_edge():
    rng = np.random.default_rng(0)
    offer = np.cumsum(rng.random(2000) < 0.01) % 2
    result = learn_dag(
        pd.DataFrame({"when": HOURS, "offer": offer, "sales": offer + rng.normal(size=2000)})
    )
    assert pairs(result) == joined(("offer", "sales"))


def test_a_column_that_tells_the_calendar_is_a_cause():
    days, rng = pd.date_range("2022", periods=1000), np.random.default_rng(0)
    weekend, noise = days.day_of_week >= 5, rng.normal(size=(3, 1000))
    frame = pd.DataFrame({"date": days, "weekend": weekend, "visits": 2 * weekend + noise[0]})
    frame["sales"] = frame["visits"] + noise[1]
    for lags in (0, 1):
        result = learn_dag(frame, lags=lags)
        assert arrows(result) == {("weekend", "visits"), ("visits", "sales")}
        assert edge(result, "weekend", "visits").weight == pytest.approx(2, abs=0.2)


def test_a_stock_is_not_taken_for_its_flow():
    flow, noise, other = np.random.default_rng(0).normal(size=(3, 2000))
    stock = flow.cumsum()
    frame = pd.DataFrame({"when": HOURS, "flow": flow, "stock": stock, "alarm": stock / 2 + noise})
    result = learn_dag(frame.assign(other=other.cumsum()))
    assert pairs(result) == joined(("flow", "stock")) | joined(("stock", "alarm"))


def test_a_column_that_repeats_the_row_before_is_named():
    a, b = fading(2001, 2, 0.9).T
    result = learn_dag(pd.DataFrame({"when": HOURS, "a": a[1:], "before": a[:-1], "b": b[1:]}))
    assert note(result, "fixed_by_background").columns == ["before"]


def test_rows_set_by_force_have_no_say_in_the_levels():
    frame, rng = stores(100, effect=1), np.random.default_rng(1)
    is_set = rng.random(len(frame)) < 0.4
    frame["sales"] = np.where(is_set, rng.normal(5, 1, len(frame)), frame["sales"])
    frame["profit"] = frame["sales"] + rng.normal(size=len(frame)) + frame["store_id"] % 7
    experiment = {"column": "arm", "targets": {"set": ["sales"]}}
    result = learn_dag(frame.assign(arm=np.where(is_set, "set", "free")), interventions=experiment)
    assert arrows(result) == {("price", "sales"), ("sales", "profit")}
    assert edge(result, "price", "sales").weight == pytest.approx(1, abs=0.1)


def test_a_bootstrap_draws_whole_units():
    frame = stores(40, 100)
    slopes = np.random.default_rng(1).normal(1, 1, 40)
    frame["sales"] += slopes[frame["store_id"]] * frame["price"]
    result = learn_dag(frame, bootstrap=60, knowledge={"tiers": [["price"], ["sales"]]})
    low, high = edge(result, "price", "sales").weight_interval
    assert high - low == pytest.approx(4 * slopes.std() / 40**0.5, rel=0.35)


def test_a_background_never_adds_to_a_column():
    walks = fading(2000, 3, 1.0)
    frame = pd.DataFrame(walks, columns=list("abc")).assign(when=HOURS, night=HOURS.hour < 6)
    frame["d"] = 100 * frame["night"].shift(-1, fill_value=False) + walks[:, 0] / 100
    scales = learn_dag(frame).diagnostics["scales"]
    assert all(scales[name] <= frame[name].std() for name in "abcd")
