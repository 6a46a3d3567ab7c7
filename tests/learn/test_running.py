"""Parameters, progress and the time limit."""

import numpy as np
import pytest

from nocurl_core import ParameterError, learn_dag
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
