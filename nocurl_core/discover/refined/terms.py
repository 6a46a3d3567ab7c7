"""Add the curves and products that the straight pilot graph lacks, and judge the model's fit.

With such terms a graph no longer scores as its equivalent graphs do. That tells directions if the
model is *sound*: plain numbers, with noise that is the same everywhere. Otherwise it rewards
whichever direction hides the misfit best. So an unsound model searches with lines, and with the
*essential* terms, for which no line stands in. The rest are muted until the edges are found.
"""

from collections.abc import Callable
from math import isqrt
from typing import NamedTuple

import numpy as np

from nocurl_core.data.basis import MOST_ENTRIES, MOST_SPLINES
from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.discover.descent.problem import Graph
from nocurl_core.discover.refined.curves import Bends, find_bends, splines_for
from nocurl_core.discover.refined.orient import orient
from nocurl_core.discover.refined.products import choose_products
from nocurl_core.discover.refined.residuals import Residuals, residuals
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.numerics.clock import give_up_if_late

# A few other columns do not spoil the shapes of the plain numbers.
_MOSTLY_PLAIN = 0.8
# Heteroscedasticity in nats a row. Right models stay below 0.002, and real tables above 0.01.
_EVEN = 0.004
# The time of a search grows with the features, and few tables bend in more places.
_MOST_NEW_FEATURES = 4000

Pilot = Callable[[Scoring, Moments, Graph], Graph]


class Draft(NamedTuple):
    """A model, a pilot graph under it, and what that graph leaves unexplained."""

    scoring: Scoring
    moments: Moments
    graph: Graph
    left: Residuals


def straight_draft(scoring: Scoring, graph: Graph) -> Draft:
    """`scoring` and `graph` are straight."""
    moments, is_plain = scoring.dataset.moments, _is_mostly_plain(scoring.dataset)
    left = residuals(scoring, moments, graph)
    if is_plain and not left.is_gaussian:
        # A straight edge that points the wrong way looks curved.
        graph = orient(scoring, moments, graph).graph
        left = residuals(scoring, moments, graph)
    is_sound = is_plain and _heteroscedasticity(left) <= _EVEN
    return Draft(scoring._replace(is_sound=is_sound), moments, graph, left)


def with_terms(straight: Draft, asked: bool, pilot: Pilot) -> Draft:
    """If curves are `asked` for, every node gets them."""
    scoring, moments, graph, left = straight
    dataset, d = scoring.dataset, len(graph.order)
    # What is chosen here must never take the fit past a limit.
    room = min(_MOST_NEW_FEATURES, isqrt(MOST_ENTRIES // 4 // len(moments.S)) - dataset.basis.size)
    bends = Bends(np.ones(d), set(range(d))) if asked else find_bends(scoring, left, graph)
    # Curves can even out the noise only by about as much as they explain.
    may_even_out = _heteroscedasticity(left) < bends.size.mean() + 2 * _EVEN
    may_steer = _is_mostly_plain(dataset) and may_even_out
    splines = splines_for(dataset, bends, MOST_SPLINES * d if asked else room, may_steer)
    products = choose_products(scoring, left, room - MOST_SPLINES * len(splines), may_steer)
    if not (splines or products.found):
        return straight
    basis = dataset.basis.with_terms(splines, products.found)
    scoring, moments = scoring._replace(basis=basis, is_sound=True), dataset.measure(basis)
    give_up_if_late()
    if may_steer:
        curved = pilot(scoring, moments, graph)
        left_by_curves = residuals(scoring, moments, curved)
        if straight.scoring.is_sound or _heteroscedasticity(left_by_curves) <= _EVEN:
            return Draft(scoring, moments, curved, left_by_curves)

    is_heard = np.isin(basis.owner, list(bends.essential)) & (basis.owner == basis.partner)
    is_heard[:d] = True
    is_heard[basis.owner != basis.partner] = products.is_essential
    scoring = scoring._replace(is_sound=False, muted=np.flatnonzero(~is_heard))
    return Draft(scoring, moments, graph, left)


def _is_mostly_plain(dataset: Dataset) -> bool:
    return bool(dataset.is_plain.sum() >= _MOSTLY_PLAIN * (~dataset.is_unused).sum())


def _heteroscedasticity(left: Residuals) -> float:
    """The mean over the nodes with parents."""
    explained = np.unique(left.regression.children)
    return float(left.heteroscedasticity[explained].sum() / max(len(explained), 1))
