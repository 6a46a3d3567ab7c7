import json

import numpy as np
import pytest

from nocurl_core import learn_dag
from nocurl_core.data import survey
from nocurl_core.learn import join_parts, learn_part
from tests.learn.graphs import chain, note, standard_frame


def test_confident_edges_are_true_and_intervals_cover():
    is_true, is_covered = [], []
    for seed in range(4):
        frame, weights = standard_frame(30, seed, degree=4, n=300)
        result = learn_dag(frame, bootstrap=60)
        for edge in result.edges:
            a, b = result.nodes.index(edge.source), result.nodes.index(edge.target)
            is_covered.append(edge.weight_interval[0] <= weights[a, b] <= edge.weight_interval[1])
            if edge.confidence >= 0.9:
                is_true.append(weights[a, b] != 0 or weights[b, a] != 0)
    assert np.mean(is_true) >= 0.95
    assert np.mean(is_covered) >= 0.85


def test_resamples_disagree_with_the_main_graph_where_rows_are_few():
    result = learn_dag(standard_frame(20, degree=4, n=80)[0], bootstrap=50)
    assert min(edge.confidence for edge in result.edges) < 0.8
    assert result.absent_edges[0].confidence >= 0.3


def test_an_open_edge_is_certain_but_its_direction_is_not():
    for edge in learn_dag(chain(), bootstrap=40).edges:
        assert edge.confidence == 1
        assert 0.4 < edge.direction_confidence < 0.6


def test_parts_join_to_the_result_of_one_machine():
    frame, _ = standard_frame(n=200, noise="exponential")
    shares = [range(3), range(3, 4), range(4, 12)]
    parts = [json.loads(json.dumps(learn_part(frame, share, bootstrap=12))) for share in shares]
    joined, whole = join_parts(parts).to_dict(), learn_dag(frame, bootstrap=12).to_dict()
    del joined["diagnostics"]["seconds"], whole["diagnostics"]["seconds"]
    assert joined == whole


def test_a_time_limit_cuts_a_bootstrap_short_and_says_so():
    result = learn_dag(standard_frame(40)[0], bootstrap=10_000, time_limit=0.3)
    assert (
        f"{result.diagnostics['resamples']} of 10000" in note(result, "bootstrap_cut_short").message
    )


def test_an_interrupt_ends_a_bootstrap_of_a_large_table_between_passes(monkeypatch):
    monkeypatch.setattr(survey, "_SAMPLE_CELLS", 100)
    monkeypatch.setattr(survey, "_SAMPLE_ROWS", 500)
    rows, seen = np.random.default_rng(0).normal(size=(5000, 3)).cumsum(axis=1), []

    def interrupt(progress):
        if progress.phase == "bootstrap":
            seen.append(progress.fraction)
            if len(set(seen)) > 2:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        learn_dag(rows, bootstrap=1000, progress=interrupt)
    assert max(seen) < 0.1
