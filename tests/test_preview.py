"""A preview says what a run would do, before there is one."""

import numpy as np
import polars as pl
import pytest

from nocurl_core import learn_dag
from nocurl_core.limits import Limits
from nocurl_core.preview import preview
from nocurl_core.spec.params import parse_params


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 400))
    columns = {"a": a, "amount": np.exp(a + b), "paid": np.where(b > 0, "yes", "no")}
    return pl.DataFrame(columns | {"arm": np.arange(400) % 2})


def preview_of(table, **params):
    return preview(table, parse_params(params), Limits())


@pytest.mark.parametrize("params", [{}, {"kinds": {"arm": "category"}, "exclude": ["a"]}])
def test_the_columns_are_taken_as_a_run_takes_them(table, params):
    found = preview_of(table, **params)
    assert found.problem is None
    assert found.nodes == learn_dag(table, **params).columns
    assert [c.name for c in found.columns if c.used] == [node.name for node in found.nodes]


@pytest.mark.parametrize(
    "params",
    [
        {"knowledge": {"required": [["a", "paid"], ["paid", "a"]]}},
        {"knowledge": {"required": [["a", "paid"]]}, "exclude": ["a"]},
        {"graph": [["a", "paid"], ["paid", "a"]]},
        {"columns": ["a"]},
        {"kinds": {"a": "yes_no"}},
        {"lags": 500},
        {"interventions": {"column": "arm", "targets": {"2": ["a"]}}},
    ],
)
def test_the_problem_is_the_error_that_a_run_raises(table, params):
    with pytest.raises(ValueError) as raised:
        learn_dag(table, **params)
    assert preview_of(table, **params).problem == str(raised.value)


def test_the_unit_and_the_time_are_those_of_a_run(table):
    store, week = np.divmod(np.arange(400), 16)
    panel = table.with_columns(store=np.char.add("s", store.astype(str)), week=week)
    found, context = preview_of(panel), learn_dag(panel).context
    assert (found.unit, found.time) == (context.unit, context.time) == (["store"], ["week"])


def test_a_condition_has_every_label(table):
    found = preview_of(table, interventions={"column": "arm", "targets": {}})
    assert found.columns[-1].levels == ["0", "1"]
