"""Search for a graph over measured and hidden nodes together (structural EM, Friedman 1997)."""

from collections.abc import Sequence
from itertools import combinations
from math import log
from typing import NamedTuple

import numpy as np

from nocurl_core.discover.descent.problem import FORBIDDEN, FREE, Graph, Problem, Rule
from nocurl_core.discover.descent.regression import Regression, regress
from nocurl_core.discover.descent.search import descend
from nocurl_core.discover.hidden.posterior import Completed, Posterior
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.numerics.clock import ShouldStop

_ANGLES = np.linspace(-np.pi / 4, np.pi / 4, 91)[:-1]
_SWEEPS = 4
# Curves and coarse columns let a false cause gain about a tenth of a penalty for each child.
_FIRST_CHILDREN, _MARGIN = 12, 0.2


class Joint(NamedTuple):
    """A graph whose last nodes are hidden. `score` compares with that of a graph without them."""

    graph: Graph
    posterior: Posterior
    score: float = np.inf

    @property
    def causes(self) -> int:
        return len(self.posterior.weights)

    @property
    def measured(self) -> int:
        return len(self.graph.order) - self.causes

    @property
    def acts_on(self) -> Bools:
        """(causes, measured nodes): the direct children of each cause."""
        d, (_, _, terms), children = self.measured, self.graph, self.graph.children
        acts_on = np.zeros((self.causes, d), bool)
        is_loading = (terms >= d) & (children < d)
        acts_on[terms[is_loading] - d, children[is_loading]] = True
        return acts_on

    def keeping(self, causes: Ints) -> "Joint":
        d, (order, _, terms) = self.measured, self.graph
        number = np.full(len(order), -1)
        number[:d], number[d + causes] = np.arange(d), d + np.arange(len(causes))
        order, terms, children = number[order], number[terms], number[self.graph.children]
        is_kept = (terms >= 0) & (children >= 0)
        graph = Graph.of(order[order >= 0], terms[is_kept], children[is_kept])
        return Joint(graph, self.posterior.mixed(np.eye(self.causes)[causes]))


def may_have_causes(rule: Rule) -> Bools:
    """A node that may have no measured cause has no hidden one either."""
    is_allowed = rule != FORBIDDEN
    return np.asarray(np.count_nonzero(is_allowed, axis=1) > is_allowed.diagonal())


class JointSearch:
    """`problem` is over the measured nodes, and has no curves. `is_past` marks lagged copies."""

    def __init__(
        self, problem: Problem, is_past: Bools, seed: Sequence[int], should_stop: ShouldStop
    ) -> None:
        self.problem, self._is_past, self._seed = problem, is_past, seed
        self.should_stop = should_stop
        self.d, self.rows = len(problem.group), float(problem.rows.max())
        self.is_open = may_have_causes(problem.rule)
        self._completed = Completed(problem.S, problem.start, problem.group, 0)

    def completed(self, causes: int) -> Completed:
        """Only the last is kept, since each holds a copy of the covariances."""
        if len(self._completed.group) != self.d + causes:
            self._completed = Completed(
                self.problem.S, self.problem.start, self.problem.group, causes
            )
        return self._completed

    def regress(self, joint: Joint) -> Regression:
        completed, nodes = self.completed(joint.causes), np.arange(len(joint.graph.order))
        completed.fill(joint.posterior)
        return regress(completed.S, completed.group, completed.start, nodes, nodes, joint.graph)

    def information(self, joint: Joint) -> Floats:
        """(causes, measured nodes): the variance that a cause gives a child, over its noise's."""
        fitted, information = self.regress(joint), np.zeros((joint.causes, self.d))
        at = (fitted.parents >= self.d) & (fitted.children < self.d)
        information[fitted.parents[at] - self.d, fitted.children[at]] = fitted.ratio[at] - 1
        return information

    def with_causes(self, joint: Joint, added: Posterior) -> Joint:
        """The new causes go below every node that they may act on."""
        old, new = joint.causes, len(added.weights)
        order = joint.graph.order[joint.graph.order < self.d]
        is_closed = ~self.is_open[order]
        order = np.concatenate([order[is_closed], self.d + np.arange(old + new), order[~is_closed]])
        graph = Graph.of(order, joint.graph.terms, joint.graph.children)
        return Joint(graph, joint.posterior.beside(added))

    def loosened(self, joint: Joint) -> Joint:
        """Refit with every cause acting on every node, and rotate so that each acts on few."""
        d, k, graph = self.d, joint.causes, joint.graph
        if not k or self.should_stop(0.5):
            return joint
        is_kept, causes = (graph.terms < d) & (graph.children < d), d + np.arange(k)
        before = np.unique(graph.terms[graph.children >= d])
        # Edges among the causes leave their covariance free, which makes EM converge much sooner.
        earlier, later = np.triu_indices(k, 1)
        parts = [
            (graph.terms[is_kept], graph.children[is_kept]),
            np.meshgrid(causes, np.flatnonzero(self.is_open)),
            np.meshgrid(before, causes),
            (d + earlier, d + later),
        ]
        terms, children = (np.concatenate([part[at].ravel() for part in parts]) for at in (0, 1))
        completed = self.completed(k)
        posterior = completed.improve(
            joint.posterior, Graph.of(graph.order, terms, children), self.rows, self.should_stop
        )
        posterior = posterior.mixed(np.linalg.inv(np.linalg.cholesky(completed.S[0, -k:, -k:])))
        if k > 1:
            is_kept = (terms < d) | (children < d)
            dense = Joint(Graph.of(graph.order, terms[is_kept], children[is_kept]), posterior)
            fitted = self.regress(dense)
            is_loading = fitted.parents >= d
            loadings = fitted.coefficients[fitted.begin[:-1][is_loading]].reshape(-1, k).T
            noise = fitted.residual[fitted.children[is_loading][::k]]
            posterior = posterior.mixed(_sparsest_rotation(loadings * np.sqrt(self.rows / noise)))
        return Joint(graph, posterior)

    def settled(self, joint: Joint) -> Joint:
        """Refit with only the edges that the graph has, and search again."""
        if not joint.causes or self.should_stop(0.5):
            return joint
        posterior = self.completed(joint.causes).improve(
            joint.posterior, joint.graph, self.rows, self.should_stop
        )
        return self.searched(Joint(joint.graph, posterior))

    def unexplained(self, joint: Joint) -> Floats:
        """The covariance of the measured features, given the causes."""
        return np.asarray(joint.posterior.removed_from(self.problem.S[:1])[0])

    def searched(self, joint: Joint, strictness: float = 1.0, persistence: float = 0.0) -> Joint:
        """The best graph near this one, with the posterior fixed.

        `strictness` multiplies the penalty for an edge between measured nodes.
        """
        problem, penalties, k = self.problem, self.problem.penalties, joint.causes
        completed, nodes = self.completed(k), np.arange(self.d + k)
        completed.fill(joint.posterior)
        rule = np.pad(problem.rule, (0, k), constant_values=FORBIDDEN)
        rule[: self.d, self.d :][self.is_open] = FREE
        rule[self.d :, : self.d][:, self._is_past] = FREE
        extra, discount = (strictness - 1) * penalties.usual / 2, self._discounts(joint)
        coincidence = penalties.coincidence
        problem = problem._replace(
            S=completed.S,
            variance=np.diagonal(completed.S, axis1=1, axis2=2).copy(),
            group=completed.group,
            rows=np.append(problem.rows, np.full(k, self.rows)),
            precision=np.zeros(len(nodes)),
            start=completed.start,
            owner=nodes,
            partner=nodes,
            rule=rule,
            penalties=penalties._replace(
                end=np.append(penalties.end + extra, np.median(penalties.end) - extra - discount),
                missing=np.append(penalties.missing, np.ones(k)),
                coincidence=np.pad(coincidence, (0, k)) if len(coincidence) else coincidence,
                least=max(penalties.least - discount.max(initial=0), 1.0),
            ),
        )
        found = descend(problem, joint.graph, persistence, self._seed, self.should_stop)
        joint = Joint(found.graph, joint.posterior)
        # A cause's first edges pay in full and more, or small causes would usurp measured hubs.
        first = np.minimum(joint.acts_on.sum(axis=1), _FIRST_CHILDREN)
        score = found.score + first @ (discount + _MARGIN * penalties.usual)
        return joint._replace(score=score - self.rows * joint.posterior.entropy)

    def _discounts(self, joint: Joint) -> Floats:
        """A cause that acts on many nodes likely acts on the next, so its edges cost less."""
        share = np.clip(joint.acts_on.sum(axis=1) / np.count_nonzero(self.is_open), 0, 0.5)
        share[share == 0] = 0.5
        penalty = log(self.rows) + 2 + 2 * np.log(1 / share - 1)
        return np.asarray(np.maximum(self.problem.penalties.usual - penalty, 0))


def _sparsest_rotation(z: Floats) -> Floats:
    """Turn each two causes until few loadings stand out. z: (causes, nodes), in standard errors."""
    both = np.hstack([np.eye(len(z)), z])
    cos, sin = np.cos(_ANGLES), np.sin(_ANGLES)
    turns = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1)
    # Loadings far below the typical one count as none, however many rows there are.
    negligible = max(np.mean(z**2) / 25, 4.0)
    for _ in range(_SWEEPS):
        for pair in map(list, combinations(range(len(z)), 2)):
            turned = turns @ both[pair]
            costs = np.log(negligible + turned[:, :, len(z) :] ** 2).sum(axis=(1, 2))
            both[pair] = turned[costs.argmin()]
    return np.asarray(both[:, : len(z)])
