"""Search with either method on a dataset, and learn again from resamples of it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.discover.derived import NOTHING_MADE, Made
from nocurl_core.discover.descent.problem import FORBIDDEN, FREE, REQUIRED, Graph, Rule
from nocurl_core.discover.descent.regression import Regression, regress
from nocurl_core.discover.descent.search import descend
from nocurl_core.discover.hidden.given import GivenCauses, moments_given
from nocurl_core.discover.hidden.loadings import Equations, Hidden
from nocurl_core.discover.hidden.mixed import Terms
from nocurl_core.discover.hidden.pairs import Paired, find_pairs
from nocurl_core.discover.hidden.stage import looks_for_hidden
from nocurl_core.discover.paper.fit import PaperFit, fit_paper
from nocurl_core.discover.refined.fit import RESAMPLE_PERSISTENCE, conclude, ready, refine
from nocurl_core.discover.refined.orient import Orientation
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.graph.equivalence import Pair, open_edges
from nocurl_core.numerics.arrays import Floats
from nocurl_core.numerics.clock import Clock, ShouldStop
from nocurl_core.spec.params import Params


class Structure(NamedTuple):
    """The (parent, child) pairs of a DAG, and those of them whose direction is open.

    `hidden` says which of the main graph's hidden causes it has too.
    """

    edges: set[Pair]
    open: set[Pair]
    hidden: Sequence[int] = ()


class Found(NamedTuple):
    """A learned graph.

    `weigh` fits its coefficients to any moments, given the `hidden` causes. `relearn` learns a
    graph afresh from a resample's moments, its weight for each row of the sample, and its number.
    """

    basis: Basis
    moments: Moments
    graph: Graph
    open: set[Pair]
    diagnostics: dict[str, Any]
    weigh: Callable[[Moments], Regression]
    relearn: Callable[[Moments, Floats, int], Structure]
    hidden: Hidden


def search_refined(
    dataset: Dataset, rule: Rule, params: Params, clock: Clock, made: Made = NOTHING_MADE
) -> Found:
    scoring, moments, main, score, converged, widespread = refine(
        dataset, rule, made, params, clock
    )
    with clock.phase("hidden", until=0.99) as should_stop:
        paired = _with_pairs(scoring, moments, main, made, params, should_stop)
    if isinstance(scoring.dataset, GivenCauses):
        moments = scoring.dataset.measured(scoring.basis)
    equations = Equations(widespread, scoring.basis, paired, moments)

    def relearn(moments: Moments, weights: Floats, number: int) -> Structure:
        persistence, seed = RESAMPLE_PERSISTENCE * params.effort, [params.seed, 2, number]
        again = widespread.again(moments, seed, clock.is_over)
        moments = moments_given(again.joint.posterior, moments)
        own, start = ready(scoring, main.graph, made)
        if widespread.joint.causes:
            own, start = ready(scoring._replace(rule=again.rule), again.graph, made)
        problem = own.problem(moments, weights)
        graph = descend(problem, start, persistence, seed, clock.is_over).graph
        # Resampling roughens even Gaussian noise, so shapes count only if the table has some.
        found = conclude(own, moments, graph, made, main.by_shape > 0, clock.is_over, weights)
        graph, undecided, pairs = _with_pairs(own, moments, found, made, params, clock.is_over)
        seen = widespread.found_in(again).tolist()
        seen += [
            widespread.joint.causes + paired.pairs.index(p) for p in pairs if p in paired.pairs
        ]
        return Structure(graph.edges(*own.basis.owners), undecided, seen)

    diagnostics = {
        "score": score,
        "model": "additive" if len(scoring.basis.owner) > len(rule) else "linear",
        "edge_price": scoring.charges.usual,
        "oriented_by_shape": main.by_shape,
        "converged": converged,
    }
    return Found(
        scoring.basis,
        moments,
        paired.graph,
        paired.open,
        diagnostics,
        equations.weigh,
        relearn,
        equations.hidden,
    )


def _with_pairs(
    scoring: Scoring,
    moments: Moments,
    found: Orientation,
    made: Made,
    params: Params,
    should_stop: ShouldStop,
) -> Paired:
    without = Paired(found.graph, found.open)
    if params.hidden != "auto" or not looks_for_hidden(params) or params.noise == "equal":
        return without
    basis, group = scoring.basis, scoring.dataset.group
    is_free = np.diff(basis.start)[: len(group)] == 1
    is_free[[*scoring.formulas, *(node for members in made.sets for node in members)]] = False
    # Only straight paths cancel.
    is_free[found.graph.children[found.graph.terms >= len(group)]] = False
    layout = group, basis.start, basis.owner, basis.partner, scoring.rule, is_free
    terms = Terms(moments.S, moments.rows, *layout, scoring.charges.usual)
    return find_pairs(terms, without, scoring.is_sound, should_stop)


def search_published(dataset: Dataset, rule: Rule, params: Params, clock: Clock) -> Found:
    basis, d = dataset.basis, len(rule)
    allowed, required = rule.T != FORBIDDEN, rule.T == REQUIRED

    def learn(moments: Moments, should_stop: ShouldStop) -> PaperFit:
        scales = basis.scale * moments.deviation
        covariance = moments.S[0] * scales * scales[:, None]
        return fit_paper(
            covariance, params.lambdas, params.threshold, allowed, required, should_stop
        )

    def structure(weights: Floats) -> Structure:
        edges = {(a, b) for a, b in np.argwhere((weights != 0) | required).tolist()}
        return Structure(edges, open_edges(d, edges, [e for e in edges if rule[e] != FREE]))

    with clock.phase("predict", until=0.95) as should_stop:
        paper = learn(dataset.moments, should_stop)
    graph = Graph.of(np.arange(d), *np.nonzero((paper.weights != 0) | required))

    def weigh(moments: Moments) -> Regression:
        fitted = regress(moments.S, dataset.group, basis.start, basis.owner, basis.partner, graph)
        if moments is not dataset.moments:
            return fitted
        scales = dataset.scales
        weights = paper.weights * scales[:, None] / scales
        return fitted._replace(coefficients=weights[fitted.parents, fitted.children])

    def relearn(moments: Moments, _weights: Floats, _number: int) -> Structure:
        return structure(learn(moments, clock.is_over).weights)

    loss = float(dataset.scales**2 @ weigh(dataset.moments).residual / 2)
    diagnostics = {
        "score": loss,
        "model": "linear",
        "evaluations": paper.evaluations,
        "converged": paper.converged,
    }
    return Found(
        basis,
        dataset.moments,
        graph,
        structure(paper.weights).open,
        diagnostics,
        weigh,
        relearn,
        Hidden.none(basis),
    )
