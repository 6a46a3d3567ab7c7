"""The harness counts fairly, and rewrites only its own part of the page."""

import re
import time

import numpy as np
import pytest

from benchmarks.__main__ import SUITES
from benchmarks.methods import Method
from benchmarks.report import PAGE, Table, Target, duration, publish
from benchmarks.trials import (
    Problem,
    Setup,
    by_class,
    by_dag,
    comparison,
    errors_target,
    speed_target,
    try_methods,
)

CHAIN = np.eye(3, k=1)
PROBLEMS = [Problem(np.zeros((5, 3)), CHAIN)] * 3
FULL = Setup(quick=False, data=None)

pytestmark = pytest.mark.timeout(60, method="thread")


def constant(name, graph, **options):
    return Method(name, lambda *_: graph, **options)


def test_a_suite_rewrites_its_own_table_and_misses_alone(tmp_path):
    page = tmp_path / "page.md"
    page.write_bytes(PAGE.read_bytes())
    sections = set(re.findall(r"<!-- (\S+) -->", page.read_text(encoding="utf-8")))
    assert {name.lstrip("/") for name in sections} <= {*SUITES, "missed", "machine"}
    for suite in SUITES:
        publish(suite, [Table("Old:", ["a"], [[suite]]), Target("a", "old", False)], SUITES, page)
    before = page.read_text(encoding="utf-8")
    tables = [Table("New:", ["a"], [["standard"]]), Table("Second:", ["b"], [[1]])]
    publish("standard", [*tables, Target("a", "new", False), Target("b", "", True)], SUITES, page)
    lines = zip(before.splitlines(), page.read_text(encoding="utf-8").splitlines(), strict=True)
    assert {new for old, new in lines if new != old} == {"| standard | a | new |", "New:"}


def test_quick_runs_keep_off_the_final_seeds():
    assert max(Setup(quick=True, data=None).seeds(100)) < min(FULL.seeds())


def test_a_dag_stands_for_its_class_and_a_class_is_held_to_the_true_one():
    methods = [constant("reversed", CHAIN.T), constant("class", CHAIN + CHAIN.T, gives_dag=False)]
    for count, expected in ((by_class, [0, 0]), (by_dag, [2, 0])):
        trials = try_methods(FULL, "chain", methods, PROBLEMS, count)
        assert [trial.errors for trial in trials] == expected


def test_a_slow_peer_is_compared_on_the_problems_it_ran_and_losses_are_listed():
    problems = [PROBLEMS[0], PROBLEMS[0]._replace(truth=0 * CHAIN)]
    methods = [constant("ours", 0 * CHAIN, is_peer=False), constant("peer", CHAIN, budget=1e-12)]
    trials = try_methods(FULL, "chain", methods, problems)
    table, losses = comparison("Chains", {"chain": trials})
    assert table.rows[0][-1].endswith("/ 0.0 (first 1: 2.0)")
    assert "peer makes fewer errors on: chain." in losses
    assert errors_target("goal", *trials) == Target("goal", "2.0 against 0.0", False)


def test_a_peer_past_its_limit_bounds_the_speed_and_meets_no_target_on_errors():
    methods = [constant("ours", CHAIN), Method("stuck", lambda *_: time.sleep(30), limit=0.05)]
    ours, stuck = try_methods(FULL, "chain", methods, PROBLEMS)
    assert str(stuck) == "over 50 ms"
    assert speed_target("goal", ours, stuck, 1).measured.startswith("over")
    assert not errors_target("goal", ours, stuck).met


@pytest.mark.parametrize(
    ("seconds", "text"), [(0.01234, "12.3 ms"), (0.9999, "1 s"), (1234, "1230 s")]
)
def test_durations_have_three_digits(seconds, text):
    assert duration(seconds) == text
