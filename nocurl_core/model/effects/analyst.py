"""Answer questions about effects: choose the comparison, the adjustment and the estimator."""

from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from nocurl_core.data.context.new_rows import NewRows, read_nodes
from nocurl_core.errors import ParameterError
from nocurl_core.limits import Limits
from nocurl_core.model.effects import wording
from nocurl_core.model.effects.adjustment import Adjuster
from nocurl_core.model.effects.answer import Answer, effect_of
from nocurl_core.model.effects.contrast import Contrast, given_contrast, usual_contrasts
from nocurl_core.model.effects.effect import Effect
from nocurl_core.model.effects.estimate import Adjustment, Comparison, Estimate
from nocurl_core.model.effects.from_edges import EdgeEstimator
from nocurl_core.model.effects.from_model import ModelEstimator
from nocurl_core.model.effects.from_rows import estimate_from_rows
from nocurl_core.model.effects.graph import CausalGraph, Flow
from nocurl_core.model.effects.simulation import Simulation
from nocurl_core.model.equations import Equations, require_model
from nocurl_core.model.settings import far_outside, node_named
from nocurl_core.numerics.blas import one_blas_thread
from nocurl_core.spec.hidden import HiddenCause
from nocurl_core.spec.result import ResultData

# What a result allows for, but cannot take out of other rows.
_NOT_IN_BASELINE = {"unit_patterns", "shared_shocks", "slow_disturbances"}
_ALL_BUT_MEASURED = 0.8


class _Pair(NamedTuple):
    """What the graph says of a source and a target. `open_start` is as in `CausalGraph`."""

    source: str
    target: str
    flow: Flow | None
    open_start: str | None


class Analyst:
    """Keeps what several questions to one result have in common."""

    def __init__(self, result: ResultData) -> None:
        self._result, self._graph = result, CausalGraph(result)
        self._index = {name: node for node, name in enumerate(result.nodes)}
        self._adjuster = Adjuster(result, self._graph)
        self._equations = equations = Equations(result) if result.model else None
        simulation = Simulation(equations, result.rows_used) if equations else None
        self._by_edges = EdgeEstimator(result, self._graph, equations, simulation)
        self._by_model = self._given_hidden = None
        if equations and simulation and (moments := equations.model.moments):
            self._by_model = ModelEstimator(equations, moments, simulation, given_hidden=False)
            if result.hidden:
                self._given_hidden = ModelEstimator(equations, moments, simulation, True)

    def effect(
        self,
        source: str,
        target: str,
        contrast: Sequence[Any] | None,
        data: Any,
        limits: Limits | None,
    ) -> Effect:
        column = self._result.columns[node_named(source, self._index)]
        node_named(target, self._index)
        if source == target:
            raise ParameterError(f"The source and the target are both {source!r}. Choose two.")
        given = None if contrast is None else given_contrast(column, contrast)
        flow = self._graph.flows_into(target).get(source)
        if data is not None or (given and flow and (flow.is_bent or flow.total is None)):
            require_model(self._result)
        table = None if data is None else read_nodes(self._result, data, limits)
        start = self._graph.open_start(source, target, self._graph.possible_causes(target))
        return self._answer(_Pair(source, target, flow, start), given, table)

    def drivers(self, target: str) -> list[Effect]:
        node_named(target, self._index)
        flows, causes = self._graph.flows_into(target), self._graph.possible_causes(target)
        starts = {node: self._graph.open_start(node, target, causes) for node in causes}
        nodes = self._result.nodes
        return self._ranked(
            _Pair(node, target, flows.get(node), starts.get(node)) for node in nodes
        )

    def consequences(self, source: str) -> list[Effect]:
        node_named(source, self._index)
        flows, starts = self._graph.flows_from(source), dict(self._graph.open_starts(source))
        nodes = self._result.nodes
        return self._ranked(
            _Pair(source, node, flows.get(node), starts.get(node)) for node in nodes
        )

    def _ranked(self, pairs: Iterable[_Pair]) -> list[Effect]:
        """What acts only if an open edge is reversed comes last."""
        effects = [self._answer(pair) for pair in pairs if pair.flow or pair.open_start is not None]
        return sorted(effects, key=lambda effect: (not effect.paths, -effect.importance))

    def _answer(
        self, pair: _Pair, given: Contrast | None = None, table: NewRows | None = None
    ) -> Effect:
        source, hidden = self._index[pair.source], self._confounding(pair)
        cautions: list[str] = []
        if given and self._equations:
            warnings = (far_outside(self._equations, source, end) for end in given[:2])
            cautions += filter(None, warnings)
        if table and (reason := self._why_rows_cannot_help(pair, table, hidden)):
            cautions.append(f"The rows were not used: {reason}.")
            table = None
        with one_blas_thread(), np.errstate(all="ignore"):
            contrasts = [given] if given else self._usual_contrasts(pair)
            if len(contrasts) > 1:
                answers = (self._estimated(pair, each, None, hidden) for each in contrasts)
                contrasts = [max(answers, key=lambda answer: answer.clarity).contrast]
            answer = self._estimated(pair, contrasts[0], table, hidden)
        effect = effect_of(self._result, self._equations, answer, pair.flow, pair.open_start)
        effect.hidden_causes = [cause.name for cause in hidden]
        effect.determined &= not _is_blocked(hidden)
        effect.statement = wording.describe(effect, self._result, hidden, cautions)
        return effect

    def _usual_contrasts(self, pair: _Pair) -> list[Contrast]:
        source, target = self._index[pair.source], self._index[pair.target]
        columns = self._result.columns
        contrasts = usual_contrasts(self._equations, source, columns[source], columns[target])
        # Where no path is drawn, the clearest of several would be so only by luck.
        return contrasts if pair.flow or pair.open_start is not None else contrasts[:1]

    def _estimated(
        self, pair: _Pair, contrast: Contrast, table: NewRows | None, hidden: list[HiddenCause]
    ) -> Answer:
        source, target = self._index[pair.source], self._index[pair.target]
        asked, columns = Comparison(source, target, *contrast[:2]), self._result.columns
        is_idle = columns[source].is_unused or columns[target].is_unused
        is_unjoined = not pair.flow and pair.open_start is None
        if is_idle or (is_unjoined and self._adjuster.is_ruled_out(pair.source, pair.target)):
            return Answer(asked, contrast, "known", [([], None)])

        if (table or self._by_model) and self._is_adjustable(pair.source):
            doubts: Container[str] = ()
            if pair.open_start is not None:
                doubts = self._graph.possible_causes(pair.target, around=pair.source)
            ways = self._adjuster.ways(pair.source, pair.target, doubts)
            found = [
                (way, None if way.is_zero else self._adjusted(asked, way, table, hidden))
                for way in ways
            ]
            # A way that leaves the source no freedom of its own gives no answer.
            found = [(way, estimate) for way, estimate in found if estimate or way.is_zero]
            if any(estimate for _, estimate in found):
                method: Literal["rows", "model"] = "rows" if table else "model"
                return Answer(asked, contrast, method, [(way.directions, e) for way, e in found])
        estimate = self._by_edges.estimate(asked, pair.flow)
        return Answer(asked, contrast, "edges", [([], estimate)])

    def _adjusted(
        self, asked: Comparison, way: Adjustment, table: NewRows | None, hidden: list[HiddenCause]
    ) -> Estimate | None:
        """The source's parents block every back door, unless one of them is hidden."""
        by_model = self._by_model if hidden or not table else None
        plain = by_model.estimate(asked, way) if by_model else None
        best = plain
        if table and self._equations:
            best = estimate_from_rows(self._equations, table, asked, way)
        if not (hidden and self._given_hidden):
            return best
        given = self._given_hidden.estimate(asked, way, _is_blocked(hidden))
        if not (plain and best and given) or _is_blocked(hidden):
            return given
        # Columns that all but measure a cause may be the true confounders themselves. The data
        # can hardly tell, so the two answers are averaged, and their gap widens the interval.
        causes = [self._result.hidden.index(cause) for cause in hidden]
        is_measured = self._given_hidden.explained(causes, given.adjusted_for) > _ALL_BUT_MEASURED
        shift = (given.change - plain.change) / (2 if is_measured else 1)
        error = np.hypot(np.maximum(best.error, given.error), shift * is_measured)
        return best._replace(change=best.change + shift, error=error)

    @cached_property
    def _traits(self) -> set[str]:
        context = self._result.context
        return set(context.constant_in_units or () if context else ())

    def _is_adjustable(self, source: str) -> bool:
        """Not if its own causes lie before the earliest lag, or it never varies within a unit."""
        return not (self._graph.lacks_parents(source) or source in self._traits)

    def _confounding(self, pair: _Pair) -> list[HiddenCause]:
        """The hidden causes of the source that also reach the target by another way."""
        ours = [cause for cause in self._result.hidden if pair.source in cause.columns]
        around = self._graph.possible_causes(pair.target, around=pair.source) if ours else {}
        return [cause for cause in ours if not around.keys().isdisjoint(cause.columns)]

    def _why_rows_cannot_help(
        self, pair: _Pair, table: NewRows, hidden: list[HiddenCause]
    ) -> str | None:
        context, source = self._result.context, self._result.columns[self._index[pair.source]]
        if _is_blocked(hidden) or (hidden and not self._given_hidden):
            return "they do not hold the hidden cause"
        if self._result.params.get("interventions"):
            return "the result already sets apart the rows of each experiment"
        allowed_for = set(context.allowed_for if context else ())
        is_unmatched = not table.is_known.all() or source.kind == "category"
        is_beyond_rows = allowed_for & _NOT_IN_BASELINE or (allowed_for and is_unmatched)
        if is_beyond_rows or not self._is_adjustable(pair.source):
            return "only the result allows for units and time here"
        return None


def _is_blocked(hidden: list[HiddenCause]) -> bool:
    """Many columns give a widespread cause away, but nothing measures the cause of a pair."""
    return any(cause.kind == "pair" for cause in hidden)
