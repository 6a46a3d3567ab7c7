"""Covariances of weighted, grouped and partly filled rows, against plain formulas."""

import numpy as np
import pytest

from nocurl_core.data import gaps as gaps_module
from nocurl_core.data.covariance import Source, estimate, estimate_with_gaps
from nocurl_core.data.gaps import Gaps, Model
from nocurl_core.data.rows import Block
from nocurl_core.data.sums import Sums
from nocurl_core.numerics.threads import using_threads
from nocurl_core.simulate import linear_problem

ALL = np.ones((1, 1), bool)


def source_of(x, conditions=None, is_streamed=False):
    numbers = np.arange(x.shape[1])
    block = Block(x, numbers, 0 * numbers if conditions is None else conditions)
    parts = [block.take(part) for part in np.array_split(numbers, 3)]
    everything = (lambda: ((part, part.values) for part in parts)) if is_streamed else None
    return Source((block, x), everything, False, lambda: False)


def blanked(x, share):
    return np.where(np.random.default_rng(1).random(x.shape) < share, np.nan, x)


def with_gaps(source, counted=ALL):
    return estimate_with_gaps(source, [lambda _: None], counted)[0]


def test_a_wide_covariance_is_the_same_on_any_threads():
    x, found = np.random.default_rng(0).normal(size=(700, 50)), []
    for threads in (1, 3):
        with using_threads(threads):
            sums = Sums(len(x))
            sums.add(x)
            found.append(sums.finish()[1])
    assert np.array_equal(*found)
    assert np.allclose(found[0], np.cov(x, bias=True))


@pytest.mark.parametrize("is_streamed", [False, True])
def test_each_group_has_the_covariance_of_the_rows_that_it_counts(is_streamed):
    rng = np.random.default_rng(0)
    x, conditions = rng.normal(size=(20, 600)), rng.integers(30, size=600)
    counted, weights = (
        np.vstack([np.ones(30, bool), rng.random((5, 30)) < 0.9]),
        rng.poisson(1, 600),
    )
    source = source_of(x, conditions, is_streamed)
    [found] = estimate(source, [lambda block: 1.0 * weights[block.numbers]], counted)
    for group, counts in enumerate(weights * counted[:, conditions]):
        assert found.rows[group] == counts.sum()
        assert np.allclose(found.covariances[group], np.cov(x, fweights=counts, bias=True))


@pytest.mark.parametrize("is_streamed", [False, True])
def test_groups_keep_their_places_whether_or_not_they_fill_gaps_by_themselves(is_streamed):
    x, conditions = linear_problem(5, 2, 0, suite="standard", n=4000)[0].T, np.arange(4000) % 50
    counted = np.arange(50) >= np.array([0, 25, 1, 10, 2])[:, None]
    found = with_gaps(source_of(blanked(x, 0.1), conditions, is_streamed), counted)
    for group, is_counted in enumerate(counted[:, conditions]):
        assert found.rows[group] == is_counted.sum()
        assert np.allclose(found.covariances[group], np.cov(x[:, is_counted]), atol=0.04)


@pytest.mark.parametrize(("most_exact", "tolerance"), [(40, 1e-9), (0, 0.03)])
def test_gaps_get_their_conditional_mean_and_covariance(most_exact, tolerance, monkeypatch):
    monkeypatch.setattr(gaps_module, "_MOST_EXACT", most_exact)
    x = linear_problem(60, 2, 0, suite="standard", n=2000)[0].T
    S, partial = np.cov(x), blanked(x, 0.3)
    filled, doubt = Gaps(partial, None).fill(Model(np.zeros(60), np.linalg.inv(S)))
    expected, left = partial.copy(), np.zeros_like(S)
    for row in expected.T:
        gap, seen = np.flatnonzero(np.isnan(row)), np.flatnonzero(~np.isnan(row))
        slopes = np.linalg.solve(S[np.ix_(seen, seen)], S[np.ix_(seen, gap)]).T
        row[gap] = slopes @ row[seen]
        left[np.ix_(gap, gap)] += S[np.ix_(gap, gap)] - slopes @ S[np.ix_(seen, gap)]
    assert np.abs(filled - expected).max() < tolerance
    assert np.abs(doubt - left).max() / 2000 < tolerance


@pytest.mark.parametrize("most_exact", [40, 0])
def test_features_that_repeat_each_other_keep_a_finite_covariance(most_exact, monkeypatch):
    monkeypatch.setattr(gaps_module, "_MOST_EXACT", most_exact)
    x = blanked(np.random.default_rng(0).normal(size=(4, 2000)), 0.1)
    features = np.vstack([x, x, x[0] + x[1], 1e-4 * x[2], np.zeros(2000)])
    [covariance] = with_gaps(source_of(features)).covariances
    assert np.allclose(covariance[:4, :4], np.eye(4), atol=0.1 if most_exact else 0.15)
    assert np.linalg.eigvalsh(covariance).min() > -1e-8


@pytest.mark.parametrize(("method", "share"), [(estimate, 0), (estimate_with_gaps, 0.2)])
def test_the_sample_stands_for_the_table_once_time_is_up(method, share):
    x = blanked(np.random.default_rng(0).normal(size=(3, 900)), share)
    whole = source_of(x, is_streamed=True)
    source = whole._replace(sample=source_of(x[:, :300]).sample)
    rows = [
        method(source._replace(is_over=is_over), [lambda _: None], ALL)[0].rows[0]
        for is_over in (lambda: False, lambda: True)
    ]
    assert rows == [900, 300]


@pytest.mark.parametrize("d", [30, 150])
def test_blanks_give_the_same_covariance_on_any_threads_in_few_passes(d, monkeypatch):
    x, found, passes = linear_problem(d, 4, 0, suite="standard", n=2000)[0].T, [], []
    fill = Gaps.fill
    monkeypatch.setattr(Gaps, "fill", lambda *given: passes.append(1) or fill(*given))
    for threads in (1, 3):
        with using_threads(threads):
            found.append(with_gaps(source_of(blanked(x, 0.3))).covariances[0])
    assert np.array_equal(*found)
    ratios = np.linalg.inv(found[0]).diagonal() / np.linalg.inv(np.cov(x)).diagonal()
    assert np.abs(np.log(ratios)).mean() < 0.12
    assert len(passes) <= 2 * 12
