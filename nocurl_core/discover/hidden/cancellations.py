"""A quick look at every triangle a → x → y, a → y for a direct edge that cancels the path."""

from math import log
from typing import NamedTuple

import numpy as np

from nocurl_core.discover.descent.regression import Regression
from nocurl_core.graph.equivalence import Pair
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.jit import hot_kernel

# Evidence is twice the log of a Bayes factor. For an exact cancellation of an edge that stands z
# standard errors from 0, that factor is about z times this.
_SURPRISE = 1.6
# Among more parents than this, some always cancel, and trying them takes long.
MOST_PARENTS = 12


@hot_kernel
def surprise(z: float) -> float:
    return 2 * log(_SURPRISE * max(z, 1.0))


class Hints(NamedTuple):
    """For each edge x → y of `fitted`: rough `evidence` of a pair, and the `best` a or -1."""

    fitted: Regression
    evidence: Floats
    best: Ints
    triangles: int

    def edges_near(self, least: float) -> set[Pair]:
        """Both directions of each side of the triangles with so much evidence."""
        at = self.evidence > least
        corners = np.column_stack(
            [self.best[at], self.fitted.parents[at], self.fitted.children[at]]
        )
        return {(a, b) for three in corners.tolist() for a in three for b in three if a != b}


def cancellations(fitted: Regression, z: Floats) -> Hints:
    """`z` is each edge's distance from 0, in standard errors."""
    d = len(fitted.residual)
    first = np.searchsorted(fitted.children, np.arange(d + 1))
    slopes = np.append(fitted.coefficients, 0)[fitted.begin[:-1]]
    # For each edge: the evidence of its best triangle and of all that cancel; how many do, and not.
    found, best = np.zeros((4, len(z))), np.full(len(z), -1)
    found[0] = -np.inf
    lacking, place = np.zeros(len(z)), np.full(d, -1)
    edges = first, fitted.parents, slopes, z
    triangles = _scan(*edges, fitted.residual, place, found, best, lacking)
    evidence = np.where(found[2] > 0, found[1] - found[2] * 2 * np.log1p(found[3] / 2), found[0])
    evidence[np.diff(first)[fitted.children] > MOST_PARENTS] = -np.inf
    return Hints(fitted, evidence - lacking, best, triangles)


@hot_kernel
def _scan(
    first: Ints,
    parents: Ints,
    slopes: Floats,
    z: Floats,
    noise: Floats,
    place: Ints,
    found: Floats,
    best: Ints,
    lacking: Floats,
) -> int:
    """`lacking` is the evidence against: a parent of x without an edge to y would need one."""
    triangles = 0
    for y in range(len(noise)):
        for edge in range(first[y], first[y + 1]):
            place[parents[edge]] = edge
        for edge in range(first[y], first[y + 1]):
            x = parents[edge]
            for into_x in range(first[x], first[x + 1]):
                a, slope = parents[into_x], slopes[into_x]
                if place[a] < first[y]:
                    expected = z[edge] * slope * (noise[a] / noise[x]) ** 0.5
                    lacking[edge] += min(expected**2 / 2, surprise(abs(expected)))
                    continue
                triangles += 1
                # The edge between a and x may be open, so it is read in both directions.
                back = slope * noise[a] / (noise[x] + slope**2 * noise[a])
                for direct, onward, along in ((place[a], edge, slope), (edge, place[a], back)):
                    left = z[direct] * (1 + along * slopes[onward] / slopes[direct])
                    evidence = surprise(z[direct]) - left**2
                    found[2 if evidence > 0 else 3, onward] += 1
                    if evidence > 0:
                        found[1, onward] += evidence
                    if evidence > found[0, onward]:
                        found[0, onward], best[onward] = evidence, parents[direct]
    return triangles
