"""Choose the model and the penalties with short pilot searches, then search in earnest."""

from typing import NamedTuple

import numpy as np

from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.discover.derived import Made
from nocurl_core.discover.derived.formulas import with_formulas
from nocurl_core.discover.derived.sets import sharing_neighbours, without_inner_edges
from nocurl_core.discover.descent.problem import Graph, Rule
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.discover.descent.search import descend
from nocurl_core.discover.hidden.stage import Widespread, find_widespread
from nocurl_core.discover.refined.caution import cautiously
from nocurl_core.discover.refined.orient import Orientation, by_structure, orient
from nocurl_core.discover.refined.penalties import Charges
from nocurl_core.discover.refined.predict import starting_graph
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.discover.refined.terms import straight_draft, with_terms
from nocurl_core.numerics.arrays import Floats
from nocurl_core.numerics.clock import Clock, ShouldStop, unless_late
from nocurl_core.spec.params import Params

# How many perturbations a node must fail in a row before a search ends.
PILOT_PERSISTENCE, PERSISTENCE, RESAMPLE_PERSISTENCE = 1, 2, 1


class Refined(NamedTuple):
    scoring: Scoring
    moments: Moments
    orientation: Orientation
    score: float
    converged: bool
    widespread: Widespread


def refine(dataset: Dataset, rule: Rule, made: Made, params: Params, clock: Clock) -> Refined:
    """Only the last search depends on `effort`, so more of it never gives a worse score."""

    def pilot(scoring: Scoring, moments: Moments, start: Graph) -> Graph:
        problem = scoring.problem(moments)
        return descend(problem, start, PILOT_PERSISTENCE, [params.seed], should_stop).graph

    with clock.phase("predict", until=0.25):
        graph = starting_graph(dataset, rule)
    with clock.phase("pilot", until=0.45) as should_stop:
        charges = Charges.strict(dataset, rule, params.sparsity)
        scoring = Scoring(dataset, dataset.basis, rule, charges, np.zeros(len(rule)))
        problem = scoring.problem(dataset.moments)
        first = descend(problem, graph, PILOT_PERSISTENCE, [params.seed], should_stop)
    with clock.phase("hidden", until=0.5) as should_stop:
        widespread = find_widespread(dataset, problem, first, params, should_stop)
        graph = widespread.graph
        scoring = scoring._replace(dataset=widespread.given(), rule=widespread.rule)
    with clock.phase("model", until=0.6) as should_stop:
        draft = straight_draft(scoring, graph)
        if params.model != "linear":
            with unless_late(clock.is_over_after_report):
                draft = with_terms(draft, params.model == "additive", pilot)
        scoring, moments, graph, left = draft
        if scoring.is_sound and scoring.basis.splines and not widespread.joint.causes:
            # Lines took some edges for the work of a hub, and may have missed a curve there.
            charges = charges.doubting(scoring.rule != rule, moments.rows[0])
            scoring = scoring._replace(rule=rule)
    with clock.phase("descend", until=0.95) as should_stop:
        rows = moments.rows[dataset.group]
        charges = charges.adapted(left.regression, rows)
        scoring = scoring._replace(
            charges=charges if scoring.is_sound else charges.wary(rows.max())
        )
        if params.noise == "equal":
            scoring = scoring._replace(precision=_pooled_precision(dataset, left.regression))
        scoring, graph = ready(scoring, graph, made)
        problem, persistence = scoring.problem(moments), PERSISTENCE * params.effort
        graph, score, converged = descend(
            problem, graph, persistence, [params.seed, 1], should_stop
        )
    with clock.phase("orient", until=0.98) as should_stop:
        has_shapes = bool(scoring.basis.splines) or not left.is_gaussian
        orientation = conclude(scoring, moments, graph, made, has_shapes, should_stop)
    return Refined(scoring, moments, orientation, score, converged, widespread)


def ready(scoring: Scoring, graph: Graph, made: Made) -> tuple[Scoring, Graph]:
    """The scoring and the start of a main descent, which the formulas join."""
    formulas = [each for each in made.formulas if not each.is_copy]
    rule, start = with_formulas(
        scoring.rule, scoring.audible(graph), formulas, scoring.basis.owners
    )
    return scoring._replace(rule=rule, formulas=frozenset(each.node for each in formulas)), start


def conclude(
    scoring: Scoring,
    moments: Moments,
    graph: Graph,
    made: Made,
    has_shapes: bool,
    should_stop: ShouldStop,
    weights: Floats | None = None,
) -> Orientation:
    """From the end of a main descent to what is claimed. `weights` counts the sample's rows."""
    owners = scoring.basis.owners
    if not scoring.is_sound:
        scoring, graph = cautiously(scoring, moments, graph, should_stop)
    graph = sharing_neighbours(graph, made.sets, scoring.rule, owners)
    if has_shapes and not should_stop(0.5):
        found = orient(scoring, moments, graph, weights)
    else:
        found = by_structure(scoring, moments, graph)
    # A copy causes nothing, so it need not have burdened the search.
    copies = [each for each in made.formulas if each.is_copy]
    graph = with_formulas(scoring.rule, found.graph, copies, owners)[1] if copies else found.graph
    graph, undecided = without_inner_edges(graph, found.open | made.unsure, made.sets, owners)
    return found._replace(graph=graph, open=undecided)


def _pooled_precision(dataset: Dataset, pilot: Regression) -> Floats:
    """Each number's variance over the common noise variance.

    That is the median of the pilot's residual variances, since some of its edges point wrongly.
    """
    is_number = dataset.is_number
    if not is_number.any():
        return np.zeros(len(is_number))
    variance = (dataset.scales / dataset.scales[is_number].max()) ** 2
    noise = np.median((variance * pilot.residual)[is_number])
    return np.where(is_number, variance / noise, 0.0)
