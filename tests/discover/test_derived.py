"""Columns made from others."""

import numpy as np
import pandas as pd
import pytest

from nocurl_core import learn_dag
from tests.learn.graphs import arrows, assert_is_ordered, joined, marks, note, pairs


def accounts(n=1500):
    ads, cost, noise, luck = np.random.default_rng(0).normal(size=(4, n))
    sales = 100 + 10 * (ads + noise)
    frame = pd.DataFrame({"ads": ads, "sales": sales, "cost": 50 + 8 * cost})
    return frame.assign(profit=sales - frame.cost, bonus=sales - frame.cost + 9 * luck)


def formulas(result):
    return {c.name: c.formula for c in result.columns if c.role == "formula"}


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
@pytest.mark.parametrize("decimals", [1, 12])
def test_the_sparsest_graph_says_which_column_is_the_formula(order, decimals):
    result = learn_dag(accounts().iloc[:, order].round(decimals), bootstrap=3)
    made = {("sales", "profit"), ("cost", "profit"), ("profit", "bonus")}
    assert marks(result) == (joined(("ads", "sales"), *made), made)
    assert formulas(result)["profit"].inputs == {"sales": 1, "cost": -1}
    assert all(edge.confidence == 1 for edge in result.edges)


def test_knowledge_says_which_column_is_the_formula():
    result = learn_dag(accounts(), knowledge={"tiers": [["profit", "cost"], ["sales"]]})
    assert formulas(result)["sales"].inputs == {"profit": 1, "cost": 1}


def test_a_formula_that_the_knowledge_rules_out_is_not_drawn():
    frame = accounts()[["sales", "cost", "profit"]]
    result = learn_dag(frame, knowledge={"tiers": [["*"]], "closed_tiers": [0]})
    assert (result.edges, formulas(result)) == ([], {})


def test_a_formula_among_columns_that_all_depend_on_each_other_is_open():
    frame = accounts().assign(
        cost=lambda t: t.cost + t.sales / 2, profit=lambda t: t.sales - t.cost
    )
    result = learn_dag(frame[["sales", "cost", "profit"]])
    assert (len(result.edges), arrows(result)) == (3, set())
    assert "cannot tell" in note(result, "dependent_columns").message


@pytest.mark.parametrize("blank", [0, 0.05])
def test_a_rounded_ratio_is_a_formula(blank):
    rng = np.random.default_rng(0)
    height, weight, noise = rng.normal([[1.7], [75], [0]], [[0.1], [12], [1]], (3, 2000))
    frame = pd.DataFrame({"height": height.round(3), "weight": weight.round(2)})
    frame["bmi"] = (frame.weight / frame.height**2).round(1)
    frame["risk"] = 0.3 * frame.bmi + noise
    result = learn_dag(frame.mask(rng.random(frame.shape) < blank))
    assert arrows(result) == {("height", "bmi"), ("weight", "bmi"), ("bmi", "risk")}
    assert formulas(result)["bmi"].inputs == {"height": -2, "weight": 1}


def test_a_close_relation_with_real_noise_is_no_formula():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 1000)).round(5)
    assert not formulas(learn_dag({"a": a, "b": b, "c": (a + b + noise / 300).round(5)}))


def regions(n=2000):
    rng = np.random.default_rng(0)
    region = rng.choice(["north", "east", "south", "west"], n, p=[0.4, 0.3, 0.2, 0.1])
    price, noise = rng.normal(size=(2, n))
    sales = 2.0 * (region == "west") - 1.0 * (region == "east") - price + noise
    return pd.DataFrame({"region": region, "price": price, "sales": sales})


@pytest.mark.parametrize("dropped", [[], ["region_north"], ["region_west"]])
@pytest.mark.parametrize("dtype", [int, bool])
def test_indicators_act_as_one_category(dropped, dtype):
    frame = pd.get_dummies(regions(), dtype=dtype).drop(columns=dropped)
    result = learn_dag(frame, bootstrap=3)
    members = [name for name in frame if name.startswith("region")]
    assert note(result, "one_hot").columns == members
    causes = ["price", *(name for name in members if dropped or name != "region_north")]
    assert arrows(result) == {(cause, "sales") for cause in causes}
    assert len(result.edges) == len(causes)
    assert_is_ordered(result)


def test_indicators_share_a_cause():
    rng = np.random.default_rng(0)
    age, tax, noise = rng.normal(size=(3, 3000))
    plan = np.digitize(age + tax + noise, [-1, 0, 1])
    frame = pd.get_dummies(pd.DataFrame({"age": age, "tax": tax, "plan": plan.astype(str)}))
    result = learn_dag(frame.drop(columns="plan_1"))
    assert arrows(result) == {(a, f"plan_{b}") for a in ("age", "tax") for b in "023"}


def test_one_column_that_prevents_another_is_joined_to_it():
    vaccinated, exposed = np.random.default_rng(0).random((2, 1000)) < 0.4
    result = learn_dag({"vaccinated": vaccinated, "ill": exposed & ~vaccinated})
    assert pairs(result) == joined(("vaccinated", "ill"))
