"""The widespread causes of a table, as the refined method asks for them after its pilot."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.discover.descent.problem import FORBIDDEN, FREE, Graph, Problem, Rule
from nocurl_core.discover.descent.search import Outcome
from nocurl_core.discover.hidden.given import GivenCauses
from nocurl_core.discover.hidden.joint import Joint, JointSearch
from nocurl_core.discover.hidden.measured import rule_without, stand_ins
from nocurl_core.discover.hidden.posterior import Posterior
from nocurl_core.discover.hidden.widespread import (
    FEWEST_CHILDREN,
    choose_causes,
    pruned,
    with_count,
)
from nocurl_core.errors import ParameterError
from nocurl_core.graph.equivalence import Pair, open_edges
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.numerics.clock import ShouldStop
from nocurl_core.spec.params import Params

# A resample has found a cause again if its own causes explain this much of it.
_SAME_CAUSE = 0.8


class Widespread(NamedTuple):
    """The pilot's fit with its causes, often none. `problem` is the pilot's own."""

    dataset: Dataset
    problem: Problem
    joint: Joint

    def given(self) -> Dataset:
        """The dataset with the causes taken out."""
        return (
            GivenCauses(self.dataset, self.joint.posterior) if self.joint.causes else self.dataset
        )

    @property
    def graph(self) -> Graph:
        """Over the measured nodes."""
        joint = self.joint
        return (joint.keeping(np.zeros(0, np.int64)) if joint.causes else joint).graph

    @property
    def rule(self) -> Rule:
        """The problem's, which also holds the edges that the causes orient to their direction."""
        if not self.joint.causes:
            return self.problem.rule
        rule = self.problem.rule.copy()
        for edge in _open(self.graph) - _open(self.joint.graph):
            rule[edge] = FORBIDDEN if rule[edge] == FREE else rule[edge]
        return rule

    def again(self, moments: Moments, seed: Sequence[int], should_stop: ShouldStop) -> "Widespread":
        """The causes that hold up in a resample, whose moments may have further features."""
        if not self.joint.causes:
            return self
        size = self.dataset.basis.size
        S = np.ascontiguousarray(moments.S[:, :size, :size])
        rows = np.maximum(moments.rows[self.problem.group], 1e-9)
        problem = self.problem._replace(S=S, rows=rows)
        search = JointSearch(problem, _is_past(self.dataset), seed, should_stop)
        joint = search.settled(search.searched(search.loosened(self.joint), persistence=0.5))
        joint = pruned(search, joint)
        return self._replace(problem=problem, joint=joint)

    def found_in(self, other: "Widespread") -> Ints:
        """Which of these causes `other` has too."""
        ours, theirs = self.joint.posterior.weights, other.joint.posterior.weights
        if not len(theirs):
            return np.zeros(0, np.int64)
        both = np.vstack([ours, theirs])
        covariance: Floats = both @ self.problem.S[0] @ both.T
        variance = covariance.diagonal()
        shared = (covariance**2 / np.outer(variance, variance))[: len(ours), len(ours) :]
        return np.flatnonzero(shared.max(axis=1) > _SAME_CAUSE)


def find_widespread(
    dataset: Dataset, problem: Problem, pilot: Outcome, params: Params, should_stop: ShouldStop
) -> Widespread:
    """`pilot` is a descent on `problem`, which has no curves."""
    joint = Joint(pilot.graph, Posterior.of_none(dataset.basis.size), pilot.score)
    if not looks_for_hidden(params):
        return Widespread(dataset, problem, joint)
    search_in = partial(
        JointSearch, is_past=_is_past(dataset), seed=[params.seed, 3], should_stop=should_stop
    )
    search = search_in(problem)
    _check_room(params, int(search.is_open.sum()), dataset.rows)
    if search.is_open.sum() >= FEWEST_CHILDREN and not should_stop(0.0):
        joint = choose_causes(search, joint)
    if params.hidden != "auto":
        joint = with_count(search, joint, params.hidden)
    elif joint.causes and (measured := stand_ins(dataset, search, joint)):
        problem = problem._replace(rule=rule_without(problem.rule, joint, measured))
        joint = joint.keeping(np.setdiff1d(np.arange(joint.causes), list(measured)))
        joint = search_in(problem).searched(joint, persistence=1)
    return Widespread(dataset, problem, joint)


def looks_for_hidden(params: Params) -> bool:
    """A given graph is to be checked as it is, unless a number of causes is asked for."""
    return params.graph is None if params.hidden == "auto" else params.hidden > 0


def _check_room(params: Params, columns: int, rows: int) -> None:
    most = max(min((columns - 1) // 2, rows // 4), 0)
    if params.hidden != "auto" and params.hidden > most:
        raise ParameterError(
            f"hidden: {columns} columns that may have causes and {rows:,} rows can tell at most "
            f"{most} hidden causes apart, not {params.hidden}. Ask for fewer, or for 'auto'."
        )


def _is_past(dataset: Dataset) -> Bools:
    d = len(dataset.names)
    return np.arange(d) >= d // (dataset.lags + 1)


def _open(graph: Graph) -> set[Pair]:
    edges = zip(graph.terms.tolist(), graph.children.tolist(), strict=True)
    return open_edges(len(graph.order), edges)
