"""saved/ holds what release 0.1.0 wrote for saved/table.csv. Its files are never edited."""

import json
from pathlib import Path

import numpy as np
import pytest

from nocurl_core import ParameterError, Result
from nocurl_core.formats import FORMATS
from nocurl_core.learn import join_parts, learn_part
from nocurl_core.model.plots import edge_plot

SAVED = Path(__file__).with_name("saved")
TABLE = SAVED / "table.csv"


def saved(name):
    return json.loads((SAVED / name).read_text())


def contains(new, old):
    if isinstance(old, dict):
        return all(contains(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


@pytest.fixture
def old():
    return Result.from_dict(saved("result-1.json"))


def test_version_1_opens_whole_and_gains_signs(old):
    assert old.version == 2 and contains(old.to_dict(), saved("result-1.json"))
    assert Result.from_dict(old.to_dict()) == old
    assert old.adjacency[old.nodes.index("distance"), old.nodes.index("signal")] < 0


def test_version_1_still_gives_effects_plots_and_exports(old):
    (edge,) = (each for each in old.edges if each.source == "rain")
    effect = old.effect("rain", "calls")
    assert (effect.effect, effect.interval) == (edge.weight, edge.weight_interval)
    assert old.effect("rain", "calls", contrast=(3, 1)).effect == pytest.approx(-2 * edge.weight)
    assert {each.source for each in old.drivers("calls")} == set(old.nodes) - {"calls"}
    assert all(old.export(format) for format in FORMATS)
    plot = edge_plot(old, TABLE, "rain", "calls")
    assert np.polyfit(plot.x, plot.y, 1) == pytest.approx(np.polyfit(plot.line.x, plot.line.y, 1))
    curve = edge_plot(old, TABLE, "distance", "signal")
    assert np.std(curve.y - np.interp(curve.x, curve.line.x, curve.line.y)) < 0.6 * np.std(curve.y)


def test_what_version_1_cannot_answer_says_to_run_again(old):
    for ask in (
        lambda: old.what_if(TABLE, {"rain": 1}),
        lambda: old.effect("rain", "calls", data=TABLE),
        lambda: old.effect("distance", "calls", contrast=(0, 1)),
    ):
        with pytest.raises(ParameterError, match="Run the job again"):
            ask()


def test_a_bootstrap_begun_by_version_1_is_finished():
    joined = join_parts([saved("part-1.json"), learn_part(TABLE, range(5, 10), bootstrap=10)])
    assert joined.diagnostics["resamples"] == 10 and joined.model is not None
    (edge,) = (each for each in joined.edges if each.source == "rain")
    assert edge.confidence == 1 and edge.weight_interval[0] < -0.93 < edge.weight_interval[1]
    assert not any(note.code == "bootstrap_cut_short" for note in joined.notes)


def test_an_unknown_version_is_refused(old):
    with pytest.raises(ValueError, match=r"has version 3.*Upgrade nocurl"):
        Result.from_dict(old.to_dict() | {"version": 3})
