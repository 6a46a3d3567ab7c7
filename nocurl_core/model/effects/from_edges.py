"""Estimate an effect from the drawn edges alone, where a result holds nothing more to go by."""

from math import sqrt

import numpy as np

from nocurl_core.model.effects.estimate import Comparison, Estimate
from nocurl_core.model.effects.graph import CausalGraph, Flow
from nocurl_core.model.effects.simulation import Simulation
from nocurl_core.model.equations import Equations
from nocurl_core.model.mechanisms import is_discrete
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.result import ResultData

_USUAL_QUANTILE = 1.96


class EdgeEstimator:
    """A result of version 1 has neither equations nor a simulation."""

    def __init__(
        self,
        result: ResultData,
        graph: CausalGraph,
        equations: Equations | None,
        simulation: Simulation | None,
    ) -> None:
        self._result, self._graph = result, graph
        self._equations, self._simulation = equations, simulation
        self._index = {name: node for node, name in enumerate(result.nodes)}

    def estimate(self, asked: Comparison, flow: Flow | None) -> Estimate | None:
        """None if no single number can be had."""
        result, distance = self._result, asked.high - asked.low
        source, target = result.columns[asked.source], result.columns[asked.target]
        total = flow.total if flow else 0.0
        is_bent = total is None or (flow is not None and flow.is_bent)
        if self._simulation and is_bent and (total is None or not result.lags):
            change = self._simulated(asked, self._simulation)
        elif total is None:
            return None
        elif is_discrete(target):
            rise = total * distance / (target.codes[1] - target.codes[0])
            change = np.array([-rise, *[rise] * (len(target.codes) - 1)])
        else:
            change = np.array([total * distance])
        # An edge is drawn only past its penalty, so one that is not may be as strong as that.
        unseen = sqrt(result.diagnostics.get("edge_price", _USUAL_QUANTILE**2)) / _USUAL_QUANTILE
        error = flow.error if flow else (1 + unseen) / sqrt(result.rows_used)
        error *= self._distance(asked) * self._deviation(asked.target)
        parents = [self._index[parent] for parent in self._graph.parents(source.name)]
        return Estimate(change, np.full(len(change), error), result.rows_used - 2, parents)

    def _simulated(self, asked: Comparison, simulation: Simulation) -> Floats:
        ends = simulation.equations.members(asked.source)
        ancestors = simulation.equations.ancestry([asked.target], ends)
        inner = [node for node in ancestors if node not in ends] or [asked.target]
        change, variance = simulation.change(asked, inner, self._result.rows_used)
        return simulation.in_units(asked.target, change, variance, 1, []).change

    def _distance(self, asked: Comparison) -> float:
        """Between the two values, in standard deviations of the source."""
        column = self._result.columns[asked.source]
        if self._equations and is_discrete(column):
            levels = np.searchsorted(column.codes, [asked.low, asked.high])
            return sqrt((1 / np.maximum(self._equations.shares(asked.source)[levels], 1e-9)).sum())
        return abs(asked.high - asked.low) / self._deviation(asked.source)

    def _deviation(self, node: int) -> float:
        if self._equations and self._result.columns[node].kind != "category":
            return float(self._equations.profile.deviation[node])
        # No level's indicator varies by more than a half.
        scales, column = self._result.diagnostics.get("scales", {}), self._result.columns[node]
        return float(scales.get(column.name) or (0.5 if column.levels else 1.0))
