"""Search a table of categories by its counts."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.discover.counts.cells import Cells, cells_of, redrawn
from nocurl_core.discover.counts.score import MOST_CELLS, count_scorer
from nocurl_core.discover.derived import Made
from nocurl_core.discover.derived.formulas import with_formulas
from nocurl_core.discover.derived.sets import sharing_neighbours, without_inner_edges
from nocurl_core.discover.descent.problem import FREE, REQUIRED, Graph, Rule
from nocurl_core.discover.descent.regression import Regression, regress
from nocurl_core.discover.descent.search import Outcome, descend
from nocurl_core.discover.found import Found, Structure
from nocurl_core.discover.hidden.loadings import Hidden
from nocurl_core.discover.refined.fit import PILOT_PERSISTENCE
from nocurl_core.discover.refined.penalties import Charges
from nocurl_core.discover.refined.predict import starting_graph
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.graph.equivalence import Pair, open_edges
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.clock import Clock, ShouldStop
from nocurl_core.spec.params import Params

# Parents that act together make more local optima than lines do.
_PERSISTENCE, _RESAMPLE_PERSISTENCE = 8, 1
# Times the logarithm of the pairs. With less, pure noise gets edges in wide tables.
_EDGE_PENALTY = 1.5
# Blanks are drawn under one graph, in so many sweeps, before the next is searched for.
_ROUNDS, _SWEEPS = 3, 5
# A search on indicator columns gives the start, unless so many of them make it the slower one.
_MOST_PILOT_LEVELS = 10


def suits_counts(dataset: Dataset, rule: Rule, made: Made, params: Params) -> bool:
    """Whether all columns are categories or yes/no, and nothing asks for the Gaussian score."""
    columns = [column for column in dataset.columns if not column.is_unused]
    if any(column.kind not in ("category", "yes_no") for column in columns):
        return False
    levels = np.log([max(len(column.codes), 1) for column in dataset.columns])
    required = [
        *(rule == REQUIRED) @ levels,
        *(levels[each.inputs].sum() for each in made.formulas),
    ]
    is_countable = max(required) + levels.max() < log(MOST_CELLS)
    is_asked = params.model != "auto" or params.noise == "equal" or params.hidden not in ("auto", 0)
    is_given = params.graph is not None or dataset.background
    return bool(is_countable and not (is_asked or is_given))


class _Counts(NamedTuple):
    cells: Cells
    rule: Rule
    edge: float
    missing: Floats

    def search(
        self,
        start: Graph,
        persistence: float,
        seed: Sequence[int],
        should_stop: ShouldStop,
        drawn: Floats | None = None,
    ) -> Outcome:
        cells = self.cells
        scorer = count_scorer(cells, cells.weights(drawn), self.rule, self.edge, self.missing)
        return descend(scorer, start, persistence, seed, should_stop)

    def open_edges(self, graph: Graph) -> set[Pair]:
        parents, children, group = graph.terms, graph.children, self.cells.group
        is_known = (self.rule[parents, children] != FREE) | (group[parents] != group[children])
        edges = list(zip(parents.tolist(), children.tolist(), strict=True))
        known = [edges[at] for at in np.flatnonzero(is_known)]
        return open_edges(len(group), edges, known)


def search_counts(dataset: Dataset, rule: Rule, params: Params, clock: Clock, made: Made) -> Found:
    basis, moments = dataset.basis, dataset.moments
    with clock.phase("pilot", until=0.4) as should_stop:
        charges = Charges.strict(dataset, rule, params.sparsity)
        lines = Scoring(dataset, basis, rule, charges, np.zeros(len(rule))).problem(moments)
        pilot = starting_graph(dataset, rule)
        if basis.size <= _MOST_PILOT_LEVELS * len(rule):
            pilot = descend(lines, pilot, PILOT_PERSISTENCE, [params.seed], should_stop).graph
        # The evidence itself charges about log(rows) for an edge; `sparsity` scales that too.
        own = log(len(dataset.sample.numbers))
        edge = params.sparsity * (_EDGE_PENALTY * log(2 * max(charges.pairs, 10)) + own) - own
        rule, pilot = with_formulas(rule, pilot, made.formulas, basis.owners)
        cells = cells_of(dataset, pilot.order)
        counts = _Counts(cells, rule, max(edge, 1.0), lines.penalties.missing)
        graph, rng = _countable(pilot, cells, rule), np.random.default_rng(params.seed)
    with clock.phase("model", until=0.6) as should_stop:
        for done in range(_ROUNDS if cells.is_blank.any() else 0):
            if done:
                graph = counts.search(graph, PILOT_PERSISTENCE, [params.seed], should_stop).graph
            for _ in range(_SWEEPS):
                if not should_stop(done / _ROUNDS):
                    counts = counts._replace(cells=redrawn(counts.cells, graph, rng))
    with clock.phase("descend", until=0.95) as should_stop:
        persistence = _PERSISTENCE * params.effort
        best, score, converged = counts.search(graph, persistence, [params.seed, 1], should_stop)

    def claimed(found: Graph) -> tuple[Graph, set[Pair]]:
        found = sharing_neighbours(found, made.sets, rule, basis.owners)
        undecided = counts.open_edges(found) | made.unsure
        return without_inner_edges(found, undecided, made.sets, basis.owners)

    graph, undecided = claimed(best)

    def weigh(some: Moments) -> Regression:
        fitted = regress(some.S, dataset.group, basis.start, basis.owner, basis.partner, graph)
        return fitted._replace(ratio=_ratios(counts.cells, graph)) if some is moments else fitted

    def relearn(_moments: Moments, drawn: Floats, number: int) -> Structure:
        persistence, seed = _RESAMPLE_PERSISTENCE * params.effort, [params.seed, 2, number]
        found, its_open = claimed(
            counts.search(best, persistence, seed, clock.is_over, drawn).graph
        )
        return Structure(found.edges(*basis.owners), its_open)

    diagnostics = {
        "score": score,
        "model": "counts",
        "edge_price": counts.edge,
        "oriented_by_shape": 0,
        "converged": converged,
    }
    return Found(basis, moments, graph, undecided, diagnostics, weigh, relearn, Hidden.none(basis))


def _countable(graph: Graph, cells: Cells, rule: Rule) -> Graph:
    """`graph` with only the required parents in the families whose table would be too large."""
    sizes = np.log(cells.levels)
    sizes += np.bincount(graph.children, sizes[graph.terms], len(sizes))
    is_kept = sizes[graph.children] < log(MOST_CELLS)
    is_kept |= rule[graph.children, graph.terms] == REQUIRED
    return Graph.of(graph.order, graph.terms[is_kept], graph.children[is_kept])


def _ratios(cells: Cells, graph: Graph) -> Floats:
    """As `Regression.ratio`, from the information that each parent gives: exp(2 · nats a row).

    Lines would rate the edges into "one or the other, but not both" at nothing.
    """
    weights = cells.weights()

    def entropy(node: int, parents: Ints) -> float:
        counts = weights[cells.group[node]]
        seen = [cells.frequency(nodes, counts) for nodes in (parents, np.append(parents, node))]
        return float(counts @ np.log(seen[0] / seen[1]) / max(counts.sum(), 1))

    nats = []
    for node in range(len(graph.order)):
        parents = np.sort(graph.terms_of(node))
        whole = entropy(node, parents)
        nats += [entropy(node, parents[parents != parent]) - whole for parent in parents]
    ratios: Floats = np.exp(2 * np.array(nats))
    return ratios
