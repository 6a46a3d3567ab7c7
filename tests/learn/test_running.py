"""Parameters, progress and the time limit."""

from threading import get_ident

import numpy as np
import pytest

from nocurl_core import ParameterError, learn_dag
from nocurl_core.numerics import clock
from nocurl_core.simulate import additive_problem, dependent, everyday, hidden
from nocurl_core.spec.params import parse_params
from nocurl_core.tables import source
from tests.learn.graphs import assert_is_ordered, chain, note, standard_frame


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"sparcity": 2}, "Unknown parameter 'sparcity'. Did you mean 'sparsity'"),
        ({"threshold": 0.3}, "threshold does not apply to method 'refined'"),
        ({"method": "paper", "effort": 2}, "effort does not apply to method 'paper'"),
        ({"sparsity": float("nan")}, "sparsity"),
        ({"bootstrap": -1}, "bootstrap"),
        ({"threads": 0}, "threads"),
    ],
)
def test_a_bad_parameter_is_named(params, message):
    with pytest.raises(ParameterError, match=message):
        learn_dag(chain(), **params)


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_the_reported_parameters_repeat_the_run(method):
    first = learn_dag(chain(), method=method, seed=3, knowledge={"tiers": [["c"], ["a"]]})
    assert parse_params(first.params).seed == 3
    assert learn_dag(chain(), **first.params).edges == first.edges


@pytest.mark.parametrize("options", [{}, {"bootstrap": 5}, {"method": "paper"}])
def test_progress_rises_to_one(options):
    reports = []
    learn_dag(chain(), progress=reports.append, **options)
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)


def test_progress_is_reported_in_the_callers_thread():
    rows, callers = np.random.default_rng(0).normal(size=(600, 300)), set()
    learn_dag(rows, method="paper", threads=3, progress=lambda _: callers.add(get_ident()))
    assert callers == {get_ident()}


def test_progress_moves_while_a_large_file_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_BATCH_BYTES", 8192)
    values = np.random.default_rng(0).normal(size=(20_000, 3))
    np.savetxt(tmp_path / "large.csv", values, "%.3f", ",", header="a,b,c", comments="")
    reports = []
    learn_dag(tmp_path / "large.csv", progress=reports.append)
    assert len({fraction for phase, fraction in reports if phase == "read"}) > 8


@pytest.mark.parametrize("options", [{"effort": 10_000}, {"method": "paper"}])
def test_a_time_limit_returns_a_graph_and_a_note(options):
    result = learn_dag(standard_frame(60)[0], time_limit=1e-6, **options)
    assert note(result, "time_limit")
    assert not result.diagnostics["converged"]
    assert_is_ordered(result)


def late_from(phase, monkeypatch):
    """A callback under which time runs out as soon as `phase` begins."""

    def progress(report):
        if report.phase == phase:
            monkeypatch.setattr(clock, "perf_counter", lambda: 1e12)

    return progress


def test_curves_are_given_up_when_time_runs_out(monkeypatch):
    rows = additive_problem(10, 3, 0)[0]
    assert learn_dag(rows).diagnostics["model"] == "additive"
    result = learn_dag(rows, time_limit=60, progress=late_from("model", monkeypatch))
    assert note(result, "time_limit")
    assert (result.diagnostics["model"], bool(result.edges)) == ("linear", True)


@pytest.mark.parametrize("options", [{}, {"lags": 1}, {"bootstrap": 5}])
@pytest.mark.parametrize("simulate", [dependent.panel, everyday.assorted, hidden.factors])
def test_a_run_that_is_late_from_the_start_still_has_a_model(simulate, options):
    result = learn_dag(simulate(0).frame, time_limit=1e-9, **options)
    assert note(result, "time_limit")
    assert_is_ordered(result)
    assert result.drivers(result.edges[0].target)
