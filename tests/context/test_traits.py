"""Columns that never change within a unit, or within one time."""

import numpy as np
import pandas as pd
import pytest

from nocurl_core import learn_dag
from tests.context.tables import stores
from tests.learn.graphs import arrows, edge, joined, pairs


def patients(seed=0, count=300, visits=6, spread=1.0):
    """sex → weight → pressure, and sex – height. The other traits have nothing to do with any."""
    rng = np.random.default_rng(seed)
    patient, visit = np.divmod(np.arange(count * visits), visits)
    sex, frailty = rng.integers(0, 2, count), rng.normal(size=count)

    def own():
        return spread * (frailty + rng.normal(size=count))[patient] + rng.normal(size=len(patient))

    weight = 2 * spread * sex[patient] + own()
    traits = {
        "sex": np.array(["f", "m"])[sex],
        "height": 165 + 12 * sex + rng.normal(0, 7, count),
        "town": rng.choice(list("NESW"), count),
        "income": rng.lognormal(size=count),
    }
    frame = pd.DataFrame(traits).iloc[patient].reset_index(drop=True)
    frame["age"] = rng.integers(20, 80, count)[patient] + visit // 3
    return frame.assign(patient=patient, visit=visit, weight=weight, pressure=0.7 * weight + own())


@pytest.mark.parametrize("shape", [{}, {"spread": 8}, {"visits": 2, "count": 600}])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_trait_has_its_true_edges_and_no_others(seed, shape):
    frame = patients(seed, **shape)
    result = learn_dag(frame)
    assert arrows(result) == {("sex", "weight"), ("weight", "pressure")}
    assert pairs(result) - {frozenset(arrow) for arrow in arrows(result)} == joined(
        ("sex", "height")
    )
    women, men = frame.groupby("sex")["weight"].mean()
    assert edge(result, "sex", "weight").weight == pytest.approx(men - women, rel=0.01)
    assert set(result.context.constant_in_units) == {"sex", "height", "town", "income", "age"}


def test_a_trait_may_be_written_down_once():
    frame = patients()
    frame.loc[frame["visit"] > 0, "sex"] = None
    assert ("sex", "weight") in arrows(learn_dag(frame))


def test_the_lags_of_a_trait_are_not_drawn():
    result = learn_dag(patients(), lags=1)
    assert arrows(result) == {("sex", "weight"), ("weight", "pressure")}


def test_intervals_count_a_trait_once_a_unit():
    result = learn_dag(patients(visits=20, spread=3), bootstrap=60)
    width = 4 * 2 * 3 * (2 / 300) ** 0.5
    low, high = edge(result, "sex", "weight").weight_interval
    assert high - low == pytest.approx(width, rel=0.35)
    low, high = result.effect("sex", "weight").interval
    assert high - low == pytest.approx(width, rel=0.35)


def test_knowledge_holds_for_traits():
    knowledge = {"forbidden": [["sex", "weight"]], "required": [["income", "pressure"]]}
    found = arrows(learn_dag(patients(), knowledge=knowledge))
    assert ("income", "pressure") in found
    assert ("sex", "weight") not in found


def test_rows_that_only_repeat_their_unit_count_once():
    frame = patients()[["patient", "sex", "height", "town", "income"]]
    assert pairs(learn_dag(frame)) == joined(("sex", "height"))


def test_a_column_that_all_units_share_counts_once_a_time():
    frame, rng = stores(40, 150), np.random.default_rng(1)
    week = frame.groupby("date").ngroup()
    rain, oil, mood, costs = rng.normal(size=(4, 150))[:, week]
    frame = frame.assign(rain=rain, oil=oil)
    frame["sales"] += mood - rain
    frame["price"] += mood + costs
    result = learn_dag(frame)
    assert pairs(result) == joined(("rain", "sales"))
    assert edge(result, "rain", "sales").weight == pytest.approx(-1, abs=0.25)


def test_traits_sit_beside_formulas_and_one_hot_sets():
    frame = pd.get_dummies(patients(), columns=["town"])
    frame["load"] = frame["weight"] + frame["pressure"]
    result = learn_dag(frame, knowledge={"tiers": [["*"], ["load"]]})
    assert ("sex", "weight") in arrows(result)
    assert edge(result, "weight", "load").weight == pytest.approx(1)
    assert not [pair for pair in pairs(result) if any(name.startswith("town") for name in pair)]
