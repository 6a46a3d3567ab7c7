import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from nocurl_core import NoCurl, ParameterError, Params


@parametrize_with_checks([NoCurl()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_it_gives_what_learn_dag_gives(example, example_result):
    frame = pd.read_csv(example)
    fitted = NoCurl().fit(frame)
    assert fitted.nodes_ == list(fitted.feature_names_in_) == list(frame.columns)
    np.testing.assert_allclose(fitted.adjacency_, example_result.adjacency)
    assert NoCurl().fit(example).order_ == fitted.order_ == example_result.order

    last_step = make_pipeline(StandardScaler(), NoCurl()).fit(frame)[-1]
    np.testing.assert_array_equal(last_step.adjacency_ != 0, fitted.adjacency_ != 0)


def test_a_frame_keeps_its_categories(example):
    frame = pd.read_csv(example)
    frame["house"] = np.where(frame.pop("heating") > 18, "warm", "cool")
    assert NoCurl().fit(frame).result_.levels == {"house": ["cool", "warm"]}


def test_parameters_are_those_of_learn_dag(example):
    assert set(NoCurl().get_params()) == {*Params.model_fields, "threads"}
    paper = clone(NoCurl().set_params(method="paper", threshold=0.5)).fit(example)
    assert paper.result_.params["threshold"] == 0.5
    with pytest.raises(ParameterError, match="threshold does not apply"):
        NoCurl(threshold=0.3).fit(example)
    with pytest.raises(ParameterError, match="Did you mean 'sparsity'"):
        NoCurl(sparcity=2)


def test_without_scikit_learn_the_error_names_the_extra():
    hide = "import sys; sys.modules.update(sklearn=None, narwhals=None)"
    code = f"{hide}; from nocurl_core import NoCurl"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'nocurl[sklearn]'" in run.stderr
