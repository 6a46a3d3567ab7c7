"""The starting order that is read off the inverse covariance."""

import numpy as np
import pytest

from nocurl_core.discover.refined.peel import peeled_order
from nocurl_core.simulate import linear_problem


@pytest.mark.parametrize("seed", range(3))
def test_most_edges_of_a_dense_graph_climb_the_order(seed):
    rows, weights = linear_problem(50, 8, seed, suite="standard")
    height = np.argsort(peeled_order(np.corrcoef(rows.T), len(rows)))
    parents, children = np.nonzero(weights)
    assert (height[parents] < height[children]).mean() > 0.8


def test_copies_and_constants_still_get_a_place():
    rows = linear_problem(30, 4, 0, suite="standard")[0]
    correlations = np.pad(np.corrcoef(np.hstack([rows, rows[:, :5]]).T), (0, 2))
    np.fill_diagonal(correlations, 1)
    assert sorted(peeled_order(correlations, len(rows))) == list(range(37))
