import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from nocurl_core import DataError, ParameterError, learn_dag
from nocurl_core.model import fit
from nocurl_core.simulate.studies import STUDIES, TIERS

SHARED = Path(__file__).parents[3] / "shared"
ROWS = 3000
both_ways = pytest.mark.parametrize("with_rows", [False, True], ids=["result", "rows"])


def in_order(table, **params):
    return learn_dag(table, knowledge={"tiers": [[name] for name in table]}, **params)


def holds(effect, truth):
    return effect.interval[0] <= truth <= effect.interval[1]


def noises(count, seed=0, rows=ROWS):
    return np.random.default_rng(seed).normal(size=(count, rows))


@pytest.mark.parametrize("name", STUDIES)
def test_intervals_hold_the_true_effect(name):
    held = np.zeros(2)
    for seed in range(8):
        study = STUDIES[name](seed)
        result = learn_dag(study.frame, knowledge=TIERS)
        for way, data in enumerate([None, study.frame]):
            effect = result.effect("treatment", "outcome", contrast=study.contrast, data=data)
            held[way] += holds(effect, study.effect)
            assert effect.interval[1] - effect.interval[0] < 0.5
    assert held.min() >= 6


def test_straight_paths_give_least_squares_on_all_that_comes_before():
    a, b, x, m, y = noises(5)
    x += a + 0.03 * b
    m += x
    y += m + a + 0.03 * b
    effect = in_order({"a": a, "b": b, "x": x, "m": m, "y": y}).effect("x", "y")
    design = np.column_stack([x, a, b, np.ones(ROWS)])
    slopes, squares = np.linalg.lstsq(design, y)[:2]
    error = np.sqrt(squares[0] / (ROWS - 4) * np.linalg.inv(design.T @ design)[0, 0])
    assert (effect.effect, effect.adjusted_for) == (pytest.approx(slopes[0]), ["a", "b"])
    assert effect.interval[1] - effect.effect == pytest.approx(1.96 * error, rel=0.05)


@both_ways
def test_an_effect_too_weak_to_draw_is_estimated_and_only_the_reverse_is_zero(with_rows):
    x, y, after = noises(3, rows=500)
    y += 0.1 * x
    table = {"x": x, "y": y, "after": after + 2 * y}
    result, data = (
        learn_dag(table, knowledge={"tiers": [["x"], ["y"]]}),
        table if with_rows else None,
    )
    effect = result.effect("x", "y", data=data)
    assert not effect.paths and effect.adjusted_for == []
    assert effect.effect == pytest.approx(np.polyfit(x, y, 1)[0])
    reverse = result.effect("y", "x", data=data)
    assert (reverse.effect, reverse.interval, reverse.method) == (0, (0, 0), "known")


def test_knowledge_rules_an_effect_out_only_if_it_leaves_no_path():
    table = dict(zip("abc", noises(3), strict=True))
    direct = learn_dag(table, knowledge={"forbidden": [["a", "c"]]})
    every = learn_dag(table, knowledge={"forbidden": [["a", "*"]]})
    given = learn_dag(table, graph=[["b", "c"]])
    assert [each.effect("a", "c").effect == 0 for each in (direct, every, given)] == [0, 1, 1]


@both_ways
def test_an_open_direction_gets_an_answer_under_each(with_rows):
    a, b = noises(2)
    table = {"a": a, "b": b + 2 * a}
    result = learn_dag(table)
    for source, target, slope in (("a", "b", 2.0), ("b", "a", 0.4)):
        effect = result.effect(source, target, data=table if with_rows else None)
        answers = {each.required[0]: each.effect for each in effect.alternatives}
        assert answers == {(source, target): pytest.approx(slope, abs=0.05), (target, source): 0}
        assert not effect.determined and holds(effect, 0) and effect.effect != 0
        assert "require the right direction" in str(effect)
        settled = learn_dag(table, knowledge={"required": effect.alternatives[0].required})
        assert settled.effect(source, target).effect == pytest.approx(effect.alternatives[0].effect)


@pytest.fixture(scope="module")
def clinic():
    """A plan sets a dose, which chooses a ward, which sets the cost."""
    rng = np.random.default_rng(0)
    plan = rng.choice(3, ROWS, p=[0.5, 0.3, 0.2])
    dose = np.take([0, 1.5, -1], plan) + rng.normal(size=ROWS)
    utility = np.outer([0, 1, -1], dose) + rng.gumbel(size=(3, ROWS))
    cost = np.take([0, 4, 1], utility.argmax(axis=0)) + rng.normal(size=ROWS)
    table = {
        "plan": np.take(["basic", "gold", "trial"], plan),
        "dose": dose,
        "ward": np.take(["east", "north", "west"], utility.argmax(axis=0)),
        "cost": cost,
    }
    return table, in_order(table)


def chances_of_wards(dose):
    odds = np.exp(np.outer([0, 1, -1], dose))
    return (odds / odds.sum(axis=0)).mean(axis=1)


@both_ways
def test_categories_as_source_on_the_path_and_as_target(clinic, with_rows):
    table, result = clinic
    data, usual = table if with_rows else None, noises(1, rows=100_000)[0]
    moved = chances_of_wards(usual + 1.5) - chances_of_wards(usual - 1)
    effect = result.effect("plan", "cost", contrast=("trial", "GOLD"), data=data)
    assert effect.contrast == ("trial", "gold") and holds(effect, moved @ [0, 4, 1])
    effect = result.effect("dose", "ward", contrast=(0, 2), data=data)
    moved = chances_of_wards([2.0]) - chances_of_wards([0.0])
    assert list(effect.by_level.values()) == pytest.approx(moved, abs=0.05)
    assert (effect.level, effect.effect) == ("north", effect.by_level["north"])


def test_drivers_and_consequences_agree_with_the_effect(clinic):
    _, result = clinic
    effects = result.drivers("cost") + result.consequences("plan")
    assert len(effects) == 6
    for each in effects:
        assert each == result.effect(each.source, each.target) and not holds(each, 0)


@both_ways
def test_a_change_in_a_chance_stays_within_0_and_1_in_any_units(with_rows):
    x, noise = noises(2)
    table = {"x": x / 1000, "alarm": x + 0.1 * noise > 0}
    result, data = in_order(table), table if with_rows else None
    for contrast in (None, (-5, 5)):
        effect = result.effect("x", "alarm", contrast=contrast, data=data)
        assert 0.9 < effect.effect <= effect.interval[1] <= 1 and effect.level == "true"
    assert "far outside" in str(effect)


@both_ways
def test_a_curve_is_averaged_over_a_range_that_is_named(with_rows):
    x, noise = noises(2)
    spend = np.exp(5 + x) * (noise > 0.3)
    table = {"spend": spend, "visits": 10 * np.sqrt(spend) + noises(1, seed=1)[0]}
    effect = in_order(table).effect("spend", "visits", data=table if with_rows else None)
    low, high = effect.usual_range
    assert (low, high) == (0, pytest.approx(np.quantile(spend, 0.95), rel=0.01))
    assert effect.effect == pytest.approx(10 / np.sqrt(high), rel=0.03)
    assert f"usual range, 0 to {high:.3g}" in str(effect)


def test_rows_are_right_although_the_result_knows_no_curves():
    study = STUDIES["curved_confounders"](0, 5000)
    result = learn_dag(study.frame, knowledge=TIERS, model="linear")
    assert not holds(result.effect("treatment", "outcome"), 1)
    assert holds(result.effect("treatment", "outcome", data=study.frame), 1)


@pytest.mark.parametrize(("pull", "is_poor"), [(0.5, False), (6, True)])
def test_poor_overlap_is_said(pull, is_poor):
    age, luck, noise = noises(3)
    treated = pull * age + luck > 0
    table = {"age": age, "treated": treated, "y": treated + age + noise}
    effect = in_order(table).effect("treated", "y", data=table)
    assert ("hardly overlap" in str(effect), effect.overlap < 0.8) == (is_poor, is_poor)


@both_ways
def test_intervals_allow_for_units(with_rows):
    held = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        store = np.repeat(np.arange(40), 30)
        level, slope = rng.normal(size=(2, 40))[:, store]
        price = level + rng.normal(size=1200)
        sales = 3 * level + (1 + slope / 2) * (price - level) + rng.normal(size=1200)
        table = {"store": store, "price": price, "sales": sales}
        result = learn_dag(table, unit="store", knowledge={"tiers": [["price"], ["sales"]]})
        held += holds(result.effect("price", "sales", data=table if with_rows else None), 1)
    assert held >= 8


@both_ways
def test_an_effect_from_the_past_passes_through_the_times_between(with_rows):
    heat, temp = noises(2)
    for t in range(1, ROWS):
        temp[t] += 0.7 * temp[t - 1] + 0.5 * heat[t - 1]
    table = {"heat": heat, "temp": temp}
    result, data = learn_dag(table, lags=2), table if with_rows else None
    assert result.effect("heat[t-2]", "temp", data=data).effect == pytest.approx(0.35, abs=0.06)
    assert result.effect("temp", "heat[t-1]", data=data).method == "known"


def test_rows_set_by_force_do_not_dilute_an_effect():
    dose, level = noises(2)
    level[::2] += dose[::2]
    table = {"dose": dose, "level": level, "arm": ["control", "clamp"] * (ROWS // 2)}
    result = learn_dag(table, interventions={"column": "arm", "targets": {"clamp": ["level"]}})
    assert result.effect("dose", "level").effect == pytest.approx(1, abs=0.08)


def test_a_widespread_hidden_cause_is_allowed_for_and_named():
    cause, *own = noises(11)
    table = {f"v{at}": cause + line for at, line in enumerate(own)}
    table["v1"] = table["v1"] + 0.8 * table["v0"]
    result = learn_dag(table, knowledge={"tiers": [["v0"], ["v1"]]})
    effect = result.effect("v0", "v1", data=table)
    assert effect.hidden_causes == ["hidden 1"] and holds(effect, 0.8)
    assert effect.interval[1] - effect.interval[0] < 0.25


@both_ways
def test_confounders_that_look_like_one_hidden_cause_are_still_adjusted_for(with_rows):
    held = 0
    for seed in range(10):
        common, luck, noise, *own = noises(23, seed, rows=1500)
        x = common + np.array(own)
        treated = x.mean(axis=0) + 1.7 * luck > 0
        table = {f"x{at}": line for at, line in enumerate(x)} | {"treatment": treated}
        table["outcome"] = 0.3 * treated + np.linspace(0, 0.15, 20) @ x + noise
        result = learn_dag(table, knowledge=TIERS)
        held += holds(result.effect("treatment", "outcome", data=table if with_rows else None), 0.3)
    assert held >= 8


@both_ways
def test_blanks_in_a_confounder_let_no_confounding_through(with_rows):
    age, luck, noise, blank = noises(4)
    treated = age + luck > 0
    table = {"age": np.where(blank > 0.7, np.nan, age), "treated": treated}
    table["y"] = treated + 2 * age + noise
    effect = in_order(table).effect("treated", "y", data=table if with_rows else None)
    assert effect.effect == pytest.approx(1, abs=0.15)


def test_the_hidden_cause_of_a_pair_is_said_to_block_the_answer():
    rain, smoke, damp, mould, cough = noises(5)
    table = {
        "rain": rain,
        "smoke": smoke,
        "mould": mould + rain + damp,
        "cough": cough + smoke + damp,
    }
    effect = learn_dag(table).effect("mould", "cough")
    assert not effect.determined and "blocks the answer" in str(effect)
    assert holds(effect, 0) and abs(effect.effect) < 0.1


@both_ways
def test_every_member_of_a_one_hot_set_is_compared_with_the_rest(with_rows):
    rng = np.random.default_rng(0)
    region = rng.choice(3, ROWS, p=[0.5, 0.3, 0.2])
    sales = np.take([0, 3, -2], region) + rng.normal(size=ROWS)
    table = {f"region_{name}": 1 * (region == at) for at, name in enumerate("abc")}
    table["sales"] = sales
    result = learn_dag(table, knowledge={"tiers": [["region_*"], ["sales"]]})
    assert len(result.drivers("sales")) == 3
    for at, name in enumerate("abc"):
        effect = result.effect(f"region_{name}", "sales", data=table if with_rows else None)
        assert effect.adjusted_for == []
        assert effect.effect == pytest.approx(
            sales[region == at].mean() - sales[region != at].mean()
        )


def test_a_formula_passes_effects_on_and_has_its_own():
    sales, cost, noise = noises(3)
    profit = sales - cost
    result = in_order({"sales": sales, "cost": cost, "profit": profit, "bonus": 2 * profit + noise})
    assert result.effect("cost", "profit").interval == pytest.approx((-1, -1), abs=1e-4)
    assert holds(result.effect("cost", "bonus"), -2) and holds(result.effect("profit", "bonus"), 2)


def test_a_table_too_wide_for_moments_answers_from_its_edges(clinic, monkeypatch):
    table, narrow = clinic
    monkeypatch.setattr(fit, "MOST_FEATURES", 0)
    wide = in_order(table)
    for effect in wide.drivers("cost"):
        usual = narrow.effect(effect.source, "cost", contrast=effect.contrast)
        assert effect.method == "edges" and holds(effect, usual.effect)
    assert wide.effect("dose", "cost", data=table).method == "rows"


@pytest.mark.parametrize(
    ("source", "asked", "error", "message"),
    [
        ("plna", {}, ParameterError, "Did you mean 'plan'"),
        ("plan", {"contrast": ("basic", "golden")}, ParameterError, "no level 'golden'.*'gold'"),
        ("plan", {"contrast": ("gold", "gold")}, ParameterError, "twice"),
        ("plan", {"contrast": "ab"}, ParameterError, "two values of 'plan'"),
        ("dose", {"contrast": (0, "lots")}, ParameterError, "'dose' takes a finite number"),
        ("dose", {"contrast": (0, np.nan)}, ParameterError, "'dose' takes a finite number"),
        ("dose", {"data": {"dose": [1, 2], "cost": [3, 4]}}, DataError, "no values of 'plan'"),
        ("plan", {"data": {"plan": ["gold"], "cost": [3]}}, DataError, "needs 10 rows"),
    ],
)
def test_bad_questions_name_their_fault(clinic, source, asked, error, message):
    with pytest.raises(error, match=message):
        clinic[1].effect(source, "cost", **asked)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the public data")
@both_ways
@pytest.mark.parametrize(
    ("name", "accepted"), [("401k", 8250), ("lalonde_nsw", 1794), ("nhefs", 3.4)]
)
def test_published_studies(name, accepted, with_rows):
    folder = SHARED / "real" / f"effect_{name}"
    answers = json.loads((folder / "answers.json").read_text())
    pair = answers["treatment"], answers["outcome"]
    table = pl.read_csv(folder / "data.csv", infer_schema_length=None)
    result = learn_dag(table, knowledge={"tiers": [["*"], *([name] for name in pair)]})
    assert holds(result.effect(*pair, data=table if with_rows else None), accepted)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the public data")
def test_every_driver_of_churn_has_a_number():
    tiers = [["gender", "SeniorCitizen", "Partner", "Dependents"], ["*"], ["Churn"]]
    result = learn_dag(SHARED / "real" / "churn" / "data.csv", knowledge={"tiers": tiers})
    drivers = result.drivers("Churn")
    assert len(drivers) > 5
    assert all(-1 <= e.interval[0] <= e.effect <= e.interval[1] <= 1 for e in drivers)
