"""Units, names, the order of rows and columns, and threads change no graph."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from nocurl_core import learn_dag
from nocurl_core.simulate import additive_problem, mixed_problem
from tests.learn.graphs import assert_is_ordered, marks, standard_frame


def table(kind, seed):
    """Few rows for the edges, so that the search's path could show in its result."""
    if kind == "curved":
        return pd.DataFrame(additive_problem(12, 4, seed, n=300)[0]).add_prefix("v")
    if kind == "mixed":
        rows, _, is_category = mixed_problem(12, 4, seed, n=300)
        frame = pd.DataFrame(rows).add_prefix("v")
        return frame.assign(
            **{c: "level " + frame[c].astype(str) for c in frame.columns[is_category]}
        )
    noise = "exponential" if kind == "skewed" else "gauss"
    frame, _ = standard_frame(25, seed, degree=6, n=200, noise=noise)
    if kind == "gaps":
        return frame.mask(np.random.default_rng(seed).random(frame.shape) < 0.05)
    return frame


def test_the_search_takes_the_same_path_in_any_order_of_columns():
    for seed in range(30):
        # The wider ones start from a peeled order.
        frame = standard_frame(25 + 10 * (seed % 2), seed, degree=6, n=200)[0]
        drawn = [learn_dag(each).edges for each in (frame, frame.iloc[:, ::-1])]
        # Even an open edge is drawn the same way round.
        assert len({frozenset((e.source, e.target) for e in edges) for edges in drawn}) == 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["linear", "skewed", "curved", "mixed", "gaps"])
def test_units_and_order_change_nothing(kind, seed):
    frame, rng = table(kind, seed), np.random.default_rng(seed)
    changed = frame.copy()
    for name in frame.select_dtypes("number"):
        changed[name] = (frame[name] + rng.normal() * 100) * 10 ** rng.uniform(-9, 9)
    changed = changed.iloc[rng.permutation(len(frame)), rng.permutation(frame.shape[1])]
    result = learn_dag(frame)
    assert_is_ordered(result)
    assert marks(learn_dag(changed)) == marks(result)


@pytest.mark.parametrize("kind", ["linear", "skewed", "curved", "mixed"])
def test_a_constant_or_copied_column_changes_nothing_else(kind):
    frame = table(kind, 0)
    wider = frame.assign(stuck=1.5, copy=frame.select_dtypes("number").iloc[:, 0] * 3)
    result = learn_dag(wider)
    result.edges = [edge for edge in result.edges if edge.target != "copy"]
    assert marks(result) == marks(learn_dag(frame))


def test_names_change_nothing():
    frame = table("linear", 0)
    renamed = frame.set_axis([f"z{99 - i}" for i in range(frame.shape[1])], axis=1)
    assert (learn_dag(renamed).adjacency == learn_dag(frame).adjacency).all()


def test_weights_follow_the_units():
    frame, _ = standard_frame()
    scales = np.ones(12)
    scales[3] = 1000
    moved = frame * scales
    moved["v5"] += 1e9
    expected = learn_dag(frame).adjacency * scales / scales[:, None]
    np.testing.assert_allclose(learn_dag(moved).adjacency, expected, rtol=1e-4)


def test_relabelling_levels_changes_nothing():
    frame = table("mixed", 0)
    relabelled = frame.replace({"level 0.0": "zebra", "level 1.0": "mole"})
    before, after = learn_dag(frame), learn_dag(relabelled)
    assert marks(after) == marks(before)
    assert [e.strength for e in after.edges] == pytest.approx([e.strength for e in before.edges])


def test_new_processes_and_threads_give_the_same_result(tmp_path):
    np.save(tmp_path / "rows.npy", table("linear", 1).to_numpy())
    program = (
        "import json, sys; from nocurl_core import learn_dag;"
        "result = learn_dag(sys.argv[1], bootstrap=8, threads=int(sys.argv[2]));"
        "print(json.dumps(result.to_dict()['edges']))"
    )

    def edges(threads):
        environment = os.environ | {"OPENBLAS_NUM_THREADS": threads, "PYTHONHASHSEED": threads}
        command = [sys.executable, "-c", program, tmp_path / "rows.npy", threads]
        return json.loads(subprocess.check_output(command, env=environment))

    assert edges("1") == edges("4") != []


def test_the_callers_data_is_never_changed():
    rows = table("gaps", 0).to_numpy(copy=True)
    rows[3, 2] = 9999
    for layout in (rows, np.asfortranarray(rows)):
        before = layout.copy()
        learn_dag(layout, bootstrap=2, lags=1)
        np.testing.assert_array_equal(layout, before)
