"""Tables unlike the model: the right edges, and no arrow that the data cannot back."""

import json

import numpy as np
import pandas as pd
import pytest

from nocurl_core import learn_dag
from nocurl_core.graph.equivalence import equivalence_class
from nocurl_core.graph.metrics import claims, graph_of
from nocurl_core.simulate.everyday import EVERYDAY, ratings, survey
from tests.learn.graphs import arrows, edge, joined, marks, pairs


@pytest.mark.parametrize("kind", EVERYDAY, ids=lambda kind: kind.__name__)
def test_everyday_tables_are_nearly_solved(kind):
    tables = [kind(seed) for seed in range(100, 105)]
    found = [claims(t.truth, graph_of(learn_dag(t.frame), t.names)) for t in tables]
    classes = [equivalence_class(table.truth) for table in tables]
    wrong_pairs, right_arrows, wrong_arrows = np.mean(found, axis=0)
    assert wrong_pairs <= 2
    assert wrong_arrows <= 1.5
    assert right_arrows >= 0.85 * np.mean([(each & ~each.T).sum() for each in classes])


@pytest.mark.parametrize("spelling", [(0, 1), (False, True), ("no", "yes")])
def test_death_does_not_cause_age(spelling):
    rng = np.random.default_rng(0)
    age, pressure = rng.uniform(30, 90, 2000), rng.normal(130, 15, 2000)
    died = (age - 75) / 10 + (pressure - 130) / 15 + rng.logistic(size=2000) > 0
    frame = pd.DataFrame({"age": age, "pressure": pressure, "died": np.take(spelling, died)})
    assert arrows(learn_dag(frame)) == {("age", "died"), ("pressure", "died")}
    assert marks(learn_dag(frame[["age", "died"]])) == (joined(("age", "died")), set())


def test_growing_noise_costs_unrelated_columns_no_edge():
    rng = np.random.default_rng(0)
    size, (rain, a, b) = rng.gamma(2, 1, 1500), rng.normal(size=(3, 1500))
    table = {"size": size, "revenue": size * (3 + a / 3), "rain": rain, "delay": rain / 5 + b}
    assert pairs(learn_dag(table)) == joined(("size", "revenue"), ("rain", "delay"))


def test_a_product_with_no_straight_part_is_found():
    a, b, other, noise = np.random.default_rng(0).normal(size=(4, 1500))
    result = learn_dag({"a": a, "b": b, "other": other, "y": a * b + noise / 2})
    assert marks(result) == (joined("ay", "by"), {("a", "y"), ("b", "y")})


@pytest.mark.parametrize("slopes", [(-1, 1), (-1, 0, 1), (0.5, 2, 1)])
def test_a_slope_that_differs_by_category_joins_the_category(slopes):
    rng = np.random.default_rng(0)
    group, (x, noise) = rng.integers(len(slopes), size=2000), rng.normal(size=(2, 2000))
    table = {"g": np.take(list("pqr"), group), "x": x, "y": np.take(slopes, group) * x + noise}
    assert marks(learn_dag(table)) == (joined("gy", "xy"), {("g", "y"), ("x", "y")})


def test_a_risk_that_is_high_at_both_ends_is_found():
    rng = np.random.default_rng(0)
    x, smoker = rng.normal(size=3000), rng.random(3000) < 0.3
    ill = x**2 + smoker - 2 + rng.logistic(size=3000) > 0
    result = learn_dag({"x": x, "smoker": smoker, "ill": ill})
    assert pairs(result) == joined(("x", "ill"), ("smoker", "ill"))
    assert edge(result, "x", "ill").curve


def test_what_leaks_past_a_coarse_rating_is_no_edge_however_many_rows():
    table = ratings(0, d=12, n=20_000)
    assert claims(table.truth, graph_of(learn_dag(table.frame), table.names)).wrong_pairs <= 1


def test_a_dense_table_of_weak_relations_gets_few_wrong_arrows():
    tables = [survey(seed) for seed in range(5)]
    found = [claims(t.truth, graph_of(learn_dag(t.frame), t.names)) for t in tables]
    assert sum(each.wrong_arrows for each in found) <= 8


def test_what_is_all_but_a_formula_is_left_open():
    sun, heat, damp, a, b, c = np.random.default_rng(0).normal(size=(6, 2000))
    heat += 2.0 * (sun > 0) + (a > 0)
    damp += heat / 2
    table = {"sun": sun > 0, "stove": a > 0, "heat": heat, "damp": damp, "mould": damp + b > 0}
    result = learn_dag(table | {"ratio": heat + damp + c / 50})
    assert not [arrow for arrow in arrows(result) if "ratio" in arrow and "mould" not in arrow]


def test_many_rows_cost_unrelated_columns_no_weak_edge():
    rng = np.random.default_rng(0)
    shown, member = rng.random((2, 100_000)) < 0.5
    visits = rng.poisson(np.exp(1 + member + 0.03 * shown))
    result = learn_dag({"shown": shown, "member": member, "visits": visits})
    assert pairs(result) == joined(("shown", "visits"), ("member", "visits"))
    assert not result.hidden


def test_a_direct_cause_among_correlated_ones_is_no_leak(shared):
    result = learn_dag(shared / "real/churn/data.csv", knowledge={"tiers": [["*"], ["Churn"]]})
    assert ("Contract", "Churn") in arrows(result)


def test_the_arrows_of_real_tables_go_with_their_tiers(shared):
    agreeing = []
    for folder in sorted((shared / "real").glob("tiers_*")):
        tiers = json.loads((folder / "tiers.json").read_text())["tiers"]
        tier = {name: at for at, names in enumerate(tiers) for name in names}
        for a, b in arrows(learn_dag(folder / "data.csv")):
            if a in tier and b in tier and tier[a] != tier[b]:
                agreeing.append(tier[a] < tier[b])
    assert sum(agreeing) >= max(12, 4 * agreeing.count(False))


@pytest.mark.parametrize(
    ("table", "given", "outcome"),
    [
        ("churn", {"gender", "SeniorCitizen"}, "Churn"),
        ("effect_nhefs", {"sex", "age", "race"}, "wt82_71"),
        ("effect_401k", {"age", "marr"}, "net_tfa"),
    ],
)
def test_what_comes_first_has_no_cause_and_the_outcome_no_effect(shared, table, given, outcome):
    found = arrows(learn_dag(shared / "real" / table / "data.csv"))
    assert not [(a, b) for a, b in found if b in given or a == outcome]
