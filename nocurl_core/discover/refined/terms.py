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
from nocurl_core.data.dataset import Moments
from nocurl_core.discover.descent.problem import Graph
from nocurl_core.discover.refined.curves import choose_curves
from nocurl_core.discover.refined.orient import orient
from nocurl_core.discover.refined.products import choose_products
from nocurl_core.discover.refined.residuals import Residuals, residuals
from nocurl_core.discover.refined.scoring import Scoring

# A few other columns do not spoil the shapes of the plain numbers.
_MOSTLY_PLAIN = 0.8
# In nats a row. Right models stay below 0.002, and real tables seldom below 0.01.
_MOST_HETEROSCEDASTICITY = 0.004
# The time of a search grows with the features, and few tables bend in more places.
_MOST_NEW_FEATURES = 4000

Pilot = Callable[[Scoring, Moments, Graph], Graph]


class Draft(NamedTuple):
    """A model, a pilot graph under it, and what that graph leaves unexplained."""

    scoring: Scoring
    moments: Moments
    graph: Graph
    left: Residuals


def choose_terms(scoring: Scoring, graph: Graph, model: str, pilot: Pilot) -> Draft:
    """`scoring` and `graph` are straight. `model` is the parameter of that name."""
    dataset, moments = scoring.dataset, scoring.dataset.moments
    is_plain = dataset.is_plain.sum() >= _MOSTLY_PLAIN * (~dataset.is_unused).sum()
    left = residuals(scoring, moments, graph)
    if is_plain and not left.is_gaussian:
        # A straight edge that points the wrong way looks curved.
        graph = orient(scoring, moments, graph).graph
        left = residuals(scoring, moments, graph)
    straight = Draft(scoring._replace(is_sound=is_plain and _is_even(left)), moments, graph, left)
    if model == "linear":
        return straight

    # What is chosen here must never take the fit past a limit.
    room = min(_MOST_NEW_FEATURES, isqrt(MOST_ENTRIES // 4 // len(moments.S)) - dataset.basis.size)
    curves = choose_curves(scoring, left, graph, None if model == "additive" else room)
    products = choose_products(scoring, left, room - MOST_SPLINES * len(curves.splines))
    if not (curves.splines or products.found):
        return straight
    basis = dataset.basis.with_terms(curves.splines, products.found)
    scoring, moments = scoring._replace(basis=basis), dataset.measure(basis)
    if is_plain:
        curved = pilot(scoring, moments, graph)
        left_by_curves = residuals(scoring, moments, curved)
        if straight.scoring.is_sound or _is_even(left_by_curves):
            return Draft(scoring, moments, curved, left_by_curves)

    is_heard = np.isin(basis.owner, list(curves.essential)) & (basis.owner == basis.partner)
    is_heard[: len(graph.order)] = True
    is_heard[basis.owner != basis.partner] = products.is_essential
    scoring = scoring._replace(is_sound=False, muted=np.flatnonzero(~is_heard))
    return Draft(scoring, moments, graph, left)


def _is_even(left: Residuals) -> bool:
    """Whether the noise of the nodes with parents has one size wherever they are."""
    explained = np.unique(left.regression.children)
    total = left.heteroscedasticity[explained].sum()
    return bool(total <= _MOST_HETEROSCEDASTICITY * len(explained))
