import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from nocurl_core import DataError, ParameterError, Result, learn_dag
from nocurl_core.simulate import dependent, everyday
from nocurl_core.simulate.incidents import KINDS, System

CHAIN = [["load", "queue"], ["queue", "latency"], ["disk", "latency"]]
PETSHOP = Path(__file__).parents[2].parent / "shared" / "real" / "rca_petshop_low_traffic"


def rows(n, seed=1, slope=2.0, noise=1.0, **shifts):
    rng = np.random.default_rng(seed)
    e = {name: rng.normal(shifts.get(name, 0), 1, n) for name in ["load", "disk", "other"]}
    queue = slope * e["load"] + noise * rng.normal(size=n) + shifts.get("queue", 0)
    latency = 100 + 3 * queue + e["disk"] + rng.normal(size=n)
    region = rng.choice(["east", "west", "north"], n)
    return pl.DataFrame({**e, "queue": queue, "latency": latency, "region": region, "version": 7})


@pytest.fixture(scope="module")
def learned():
    return learn_dag(rows(2000, seed=0))


@pytest.fixture(scope="module")
def given():
    return learn_dag(rows(2000, seed=0), graph=CHAIN)


def test_normal_rows_are_said_to_be_normal(learned):
    found = learned.explain(rows(300))
    assert sorted(cause.column for cause in found.causes) == sorted(learned.nodes)
    assert found.changed == [] and found.statement.startswith("Nothing changed")
    assert {cause.contribution for cause in found.causes} == {None}


@pytest.mark.parametrize(
    ("change", "batch"),
    [
        ("level", rows(1, queue=8)),
        ("level", rows(300, queue=1)),
        ("spread", rows(300, noise=2)),
        ("spread", rows(300, noise=0.3)),
        ("slope", rows(300, slope=1)),
        ("odd_rows", pl.concat([rows(300), rows(1, queue=9)])),
    ],
)
def test_the_root_changed_and_its_effects_only_followed(given, change, batch):
    found = given.explain(batch)
    assert (found.changed, found.causes[0].change) == (["queue"], change)
    assert "'queue'" in found.statement


@pytest.mark.parametrize("root", ["load", "queue"])
@pytest.mark.parametrize("size", [1, 1000])
def test_an_open_direction_hides_no_root(learned, root, size):
    assert not next(e for e in learned.edges if {e.source, e.target} == {"load", "queue"}).oriented
    assert learned.explain(rows(300, **{root: size})).changed == [root]


def test_a_wrong_arrow_does_not_hide_a_large_shift():
    edges = [["queue", "load"], *CHAIN[1:]]
    wrong = learn_dag(rows(2000, seed=0), graph=edges).to_dict()
    for edge in wrong["edges"]:
        del edge["imposed"]
    assert Result.from_dict(wrong).explain(rows(5, queue=100)).causes[0].column == "queue"


def test_two_roots_are_both_found_and_the_target_puts_its_own_first(learned):
    batch = rows(300, other=3, disk=2)
    assert learned.explain(batch).changed == ["other", "disk"]
    assert learned.explain(batch, "latency").changed == ["disk", "other"]


def test_contributions_are_in_the_targets_units_and_add_up(given):
    batch = rows(2000, load=1, disk=-2, other=5)
    found = given.explain(batch, target="latency")
    parts = {cause.column: cause.contribution for cause in found.causes}
    expected = dict.fromkeys(parts, 0) | {"load": 6, "disk": -2}
    assert parts == pytest.approx(expected, abs=0.4)
    assert found.shift == pytest.approx(batch["latency"].mean() - rows(2000, 0)["latency"].mean())
    assert sum(parts.values()) == pytest.approx(found.shift)
    assert "'load' raises it by" in found.statement and "'disk' lowers it by" in found.statement


def test_a_wider_cause_is_blamed_for_what_it_does_through_a_curve():
    def table(n, width):
        a, b, c = np.random.default_rng(n).normal(size=(3, n))
        return pl.DataFrame(
            {"a": width * a, "b": width * a + b / 4, "c": abs(width * a + b / 4) + c}
        )

    found = learn_dag(table(4000, 1), graph=[["a", "b"], ["b", "c"]]).explain(table(3000, 1.5), "c")
    assert found.causes[0].column == "a"
    assert found.causes[0].contribution == pytest.approx(found.shift, rel=0.2)


@pytest.mark.parametrize("count", [1, 100])
def test_contributions_add_up_for_every_kind_of_target(count):
    system = System("mixed", 3, d=12)
    result = learn_dag(system.rows(1000))
    batch = system.rows(count, system.fault("level", 4))
    for target in result.nodes:
        found = result.explain(batch, target)
        assert sum(cause.contribution for cause in found.causes) == pytest.approx(found.shift)
        assert (found.level is None) == batch[target].dtype.is_numeric()


@pytest.mark.parametrize("kind", KINDS)
def test_simulated_incidents(kind):
    system = System(kind, 1, d=15)
    result = learn_dag(system.rows(2000))
    faults = [system.fault("level", 1.5) for _ in range(10)]
    firsts = [result.explain(system.rows(100, fault)).causes[0].column for fault in faults]
    assert sum(first == fault.root for first, fault in zip(firsts, faults, strict=True)) >= 9


@pytest.mark.parametrize("table", [*everyday.EVERYDAY, dependent.seasonal, dependent.sluggish])
def test_later_rows_of_normal_running_raise_few_alarms(table):
    frame = table(0, d=10, n=2500).frame
    result = learn_dag(frame[:2000])
    batches = [frame[at : at + size] for at in range(2000, 2500, 100) for size in (1, 100)]
    assert sum(bool(result.explain(batch).changed) for batch in batches) <= 1


def test_blank_cells_and_absent_or_extra_columns(given):
    batch = rows(300, disk=2).drop("other").with_columns(note=pl.lit("x"))
    batch = batch.with_columns(queue=pl.when(pl.int_range(300) % 3 > 0).then("queue"))
    found = given.explain(batch, "latency")
    assert found.changed == ["disk"]
    assert [(note.code, note.columns) for note in found.notes] == [("not_judged", ["other"])]
    assert sum(cause.contribution for cause in found.causes) == pytest.approx(found.shift)


def test_a_change_passes_through_an_absent_column(given):
    assert given.explain(rows(300, load=2).drop("queue")).changed == ["load"]
    assert given.explain(rows(300, queue=2).drop("queue")).changed == ["latency"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"region": pl.lit("south")}, "'region' has a level that was never seen: 'south'"),
        ({"version": 8}, "'version' was always 7, and now takes 8"),
    ],
)
@pytest.mark.parametrize("count", [1, 50])
def test_a_value_never_seen_is_a_change(learned, change, words, count):
    found = learned.explain(rows(count).with_columns(**change))
    assert found.changed == list(change)
    assert words in found.statement


def test_where_rare_levels_abound_one_more_is_no_news():
    def table(n, rare):
        frame = rows(n, seed=n).drop("version")
        return frame.with_columns(frame["region"].scatter(range(len(rare)), rare))

    result = learn_dag(table(1000, list("abcde")))
    assert result.explain(table(200, ["f"])).changed == []
    assert result.explain(table(200, ["f"] * 30)).changed == ["region"]


def test_an_amount_near_its_floor_is_the_likeliest_root_of_a_row():
    usual = rows(2000, seed=0).with_columns(pl.col("other").exp())
    result = learn_dag(usual, scales={"other": "linear"})
    assert result.explain(rows(1).with_columns(other=0.001)).causes[0].column == "other"


def test_a_level_that_became_common(learned):
    found = learned.explain(rows(50).with_columns(region=pl.lit("west")))
    assert (found.changed, "'west' more often" in found.statement) == (["region"], True)


def test_a_hidden_cause_that_moved_is_not_put_down_to_its_columns():
    def table(n, moved=0.0, broken=0.0):
        rng = np.random.default_rng(n)
        x = rng.normal(moved, 1, (n, 1)) * np.linspace(0.7, 1.3, 12) + rng.normal(size=(n, 12))
        x[:, 3] += broken
        return x

    result = learn_dag(table(2000))
    found = result.explain(table(200, moved=2))
    assert (found.hidden, found.changed) == (["hidden 1"], [])
    assert "hidden cause moved" in found.statement
    assert result.explain(table(200, broken=2)).hidden == []
    assert result.explain(table(200, moved=2, broken=3)).changed == [result.nodes[3]]


def test_a_trend_that_goes_on_and_a_cycle_are_no_change_but_a_step_is():
    t, noise = np.arange(2200), np.random.default_rng(0).normal(size=(3, 2200))
    a = t / 200 + 3 * np.sin(2 * np.pi * t / 24) + noise[0]
    when = np.datetime64("2024-01-01", "ms") + t * np.timedelta64(1, "h")
    frame = pl.DataFrame({"time": when, "a": a, "b": a + noise[1], "c": noise[2]})
    result, later = learn_dag(frame[:2000]), frame[2000:]
    assert result.explain(later).changed == result.explain(later[:6]).changed == []
    assert result.explain(later.with_columns(pl.col("b") + 2)).changed == ["b"]


def test_a_shift_goes_back_through_lags_to_its_root():
    def table(n, shift):
        x = np.random.default_rng(n).normal(size=(n, 2)) + np.array([shift, 0])
        for t in range(1, n):
            x[t, 1] += 0.5 * x[t - 1, 1] + x[t - 1, 0]
        return pl.DataFrame(x, ["a", "b"])

    found = learn_dag(table(2000, 0), lags=1).explain(table(500, 2), "b")
    assert [(cause.column, cause.changed) for cause in found.causes] == [("a", True), ("b", False)]
    assert [cause.contribution for cause in found.causes] == pytest.approx([4, 0], abs=0.4)


def test_a_formula_passes_a_shift_on_unless_it_is_broken():
    def table(n, dearer=0.0, factor=1.0):
        price, noise = np.random.default_rng(n).normal(size=(2, n)) + np.array([[10 + dearer], [0]])
        sold = 50 - 2 * price + noise
        return pl.DataFrame({"price": price, "sold": sold, "revenue": factor * price * sold})

    result = learn_dag(table(2000), knowledge={"tiers": [["price"], ["*"]]})
    for batch, root in ((table(500, dearer=1), "price"), (table(500, factor=1.1), "revenue")):
        found = result.explain(batch, "revenue")
        assert found.changed == [root]
        assert found.causes[0].contribution == pytest.approx(found.shift, rel=0.15)


def test_one_row_is_taken_as_people_hold_it(given):
    row = rows(1, queue=8)
    for held in (row.row(0, named=True), row.to_pandas().iloc[0]):
        assert given.explain(held) == given.explain(row)
    x = np.random.default_rng(0).normal(size=(200, 3))
    assert learn_dag(x).explain(np.array([0, 9, 0])).changed == ["x1"]


def test_the_largest_numbers_give_finite_answers(given):
    found = given.explain(rows(20).with_columns(load=1e300), "latency")
    assert found.causes[0].column == "load"
    assert np.isfinite([(cause.score, cause.contribution) for cause in found.causes]).all()


def test_errors_name_the_column(learned):
    with pytest.raises(ParameterError, match="Did you mean 'latency'"):
        learned.explain(rows(5), "latncy")
    with pytest.raises(DataError, match="no value of the target 'latency'"):
        learned.explain(rows(5).drop("latency"), "latency")
    with pytest.raises(DataError, match="blank"):
        learned.explain(pl.DataFrame({"load": [np.nan], "queue": [np.nan]}))
    with pytest.raises(DataError, match="none of the graph's columns"):
        learned.explain(pl.DataFrame({"x": [1.0], "y": [2.0]}))


@pytest.mark.skipif(not PETSHOP.exists(), reason="the public incidents are not here")
def test_real_incidents_are_ranked_better_than_by_z_scores():
    usual = pl.read_csv(PETSHOP / "data.csv", infer_schema_length=None).drop("time")
    result, places = learn_dag(PETSHOP / "data.csv"), []
    spread = {name: usual[name].std() for name in usual.columns}
    for case, answer in json.loads((PETSHOP / "answers.json").read_text()).items():
        batch = pl.read_csv(path := PETSHOP / "cases" / f"{case}.csv")
        z = {
            name: abs(batch[name].cast(float).mean() - usual[name].mean()) / spread[name]
            for name in usual.columns
            if spread[name] and name in batch.columns and batch[name].count()
        }
        rankings = [c.column for c in result.explain(path).causes], sorted(z, key=z.get)[::-1]
        services = [[*dict.fromkeys(name.split("|")[0] for name in each)] for each in rankings]
        places.append([each.index(answer["root_service"]) for each in services])
    for first in (1, 3):
        ours, plain = (np.array(places) < first).sum(axis=0)
        assert ours > plain
