"""Average slopes and curves, for the edges that no one coefficient describes."""

from collections.abc import Mapping
from math import isfinite

import numpy as np

from nocurl_core.data.scales import from_scale
from nocurl_core.model.equations import Equations
from nocurl_core.model.fit.sample import Sample
from nocurl_core.model.mechanisms import Discrete, Exact, Mechanism, is_discrete
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.result import Curve, Edge, sign_of_steps

# About so many rows are averaged over for a slope, and for a sign or each point of a curve.
_ROWS, _FEW_ROWS = 1000, 128


class SlopeReader:
    """A slope is the mean change as a parent crosses its usual range, for each unit of that."""

    def __init__(self, equations: Equations, sample: Sample) -> None:
        self._equations, self._features, basis = equations, equations.features, equations.basis
        rows = slice(None, None, -(-sample.values.shape[1] // _ROWS))
        self._values, z = sample.values[:, rows], sample.z[:, rows]
        self._z, self._few = np.where(np.isnan(z), 0, z), -(-z.shape[1] // _FEW_ROWS)
        self._first_curve = basis.start[len(equations.columns)]
        # Each feature at the two ends of its node's range. On average a product does not move.
        ends = basis.expand(equations.usual_ranges) - self._features.mean[:, None]
        self._ends = ends / self._features.deviation[:, None]
        self._ends[self._features.owner != self._features.partner] = 0

    def describe(self, child: int, edges: Mapping[int, Edge]) -> None:
        """Put these in place of the least-squares weights. `edges` are the child's, by parent."""
        mechanism, columns = self._equations.own_mechanism(child), self._equations.columns
        is_exact = isinstance(mechanism, Exact)
        bent = mechanism.terms[(mechanism.terms >= self._first_curve) & (not is_exact)]
        pairs = {*zip(*(ends[bent].tolist() for ends in self._features.ends), strict=True)}
        is_single = len(mechanism.intercepts) == 1
        changes = self._additive_changes(mechanism, list(edges)) if is_single else []
        for at, (parent, edge) in enumerate(edges.items()):
            edge.weight, edge.sign = None, 0
            if others := sorted(a + b - parent for a, b in pairs if a != b and parent in (a, b)):
                edge.interacts_with = [columns[other].name for other in others]
            if is_exact:
                edge.formula, edge.imposed = True, None
            if is_single:
                is_curved = (parent, parent) in pairs
                self._weigh(edge, mechanism, parent, changes[at], is_curved)
                if is_curved or (is_discrete(columns[parent]) and self._is_named(parent)):
                    self._draw(edge, mechanism, parent, is_curved)

    def _is_named(self, node: int) -> bool:
        column = self._equations.columns[node]
        return column.kind == "category" or (bool(column.levels) and not column.values)

    def _weigh(
        self, edge: Edge, mechanism: Mechanism, parent: int, change: float, is_curved: bool
    ) -> None:
        cause, steps = self._equations.columns[parent], [change]
        if cause.kind == "category" and len(cause.codes) > 2:
            return
        if edge.interacts_with or _has_no_scores(mechanism):
            is_straight = _is_score(mechanism) and not _has_no_scores(mechanism)
            ends = self._equations.usual_ranges[parent]
            old, new = self._responses(mechanism, parent, ends, self._few if is_straight else 1)
            steps = [float(np.maximum(new - old, 0).mean()), float(np.minimum(new - old, 0).mean())]
            change = change if is_straight else sum(steps)
        low, high = self._equations.usual_range(parent)
        slope = _unit(mechanism) * change / (high - low) if low < high else 0.0
        edge.sign, slope = sign_of_steps(steps), slope if isfinite(slope) else 0.0
        if edge.interacts_with or is_curved:
            edge.slope = slope
        else:
            edge.weight = slope

    def _draw(self, edge: Edge, mechanism: Mechanism, parent: int, is_curved: bool) -> None:
        """At each of the parent's levels or grid, how far the child is from its mean."""
        cause, terms = self._equations.columns[parent], mechanism.terms
        x = np.array(cause.codes)
        if not cause.levels:
            x = from_scale(self._equations.basis.splines[parent].grid, cause.scale)
        if _is_score(mechanism):
            is_own = np.logical_and(*(ends[terms] == parent for ends in self._features.ends))
            own = self._features.at(terms[is_own], {parent: x}, len(x))
            y = mechanism.coefficients[0, is_own] @ own
        else:
            y = self._responses(mechanism, parent, x, self._few).mean(axis=1)
            y -= self._equations.profile.mean[mechanism.node]
        labels = list(cause.levels or ()) if self._is_named(parent) else x.tolist()
        edge.curve = Curve(x=labels, y=np.nan_to_num(_unit(mechanism) * y).tolist())
        if is_curved and (edge.sign or not edge.interacts_with):
            edge.sign = sign_of_steps(np.diff(y).tolist())
        if is_curved and mechanism.is_discrete and edge.sign and not edge.interacts_with:
            # Every chance bends, so one that only rises or only falls is weighed like the others.
            edge.weight, edge.slope = edge.slope, None

    def _additive_changes(self, mechanism: Mechanism, parents: list[int]) -> list[float]:
        """For all parents at once. It holds for those whose part adds to the score by itself."""
        terms, coefficients = mechanism.terms, mechanism.coefficients[0]
        own = (self._features.owner[terms] == np.array(parents)[:, None]) * coefficients
        ends: Floats = own @ self._ends[terms]
        if not _is_score(mechanism):
            rest = mechanism.intercepts + (coefficients - own) @ self._z[terms]
            means = mechanism.expected_at((ends[:, :, None] + rest[:, None]).reshape(1, -1))
            ends = means.reshape(len(parents), 2, -1).mean(axis=2)
        changes: list[float] = (ends[:, 1] - ends[:, 0]).tolist()
        return changes

    def _responses(self, mechanism: Mechanism, parent: int, x: Floats, stride: int) -> Floats:
        """(x, rows): the prediction for every `stride`-th row, with the parent at each x."""
        values, terms = self._values[:, ::stride], mechanism.terms
        lines = {at: np.tile(values[at], len(x)) for at in (mechanism.node, *mechanism.parents)}
        lines[parent] = np.repeat(x, values.shape[1])
        if _has_no_scores(mechanism):
            return mechanism.predict(lines).reshape(len(x), -1)
        coefficients = mechanism.coefficients[0]
        moves = np.logical_or(*(ends[terms] == parent for ends in self._features.ends))
        own = coefficients[moves] @ self._features.at(terms[moves], lines, len(lines[parent]))
        rest = mechanism.intercepts + coefficients[~moves] @ self._z[terms[~moves], ::stride]
        scores = own.reshape(len(x), -1) + rest
        return mechanism.expected_at(scores.reshape(1, -1)).reshape(len(x), -1)


def _is_score(mechanism: Mechanism) -> bool:
    """Whether the node's mean is simply its score."""
    return not (mechanism.is_discrete or mechanism.column.scale)


def _has_no_scores(mechanism: Mechanism) -> bool:
    """Whether a formula or a table takes their place."""
    return isinstance(mechanism, Exact) or (
        isinstance(mechanism, Discrete) and bool(mechanism.table)
    )


def _unit(mechanism: Mechanism) -> float:
    """Weights are in the user's units, in which a yes may be any number."""
    codes = mechanism.column.codes
    return codes[1] - codes[0] if mechanism.is_discrete else 1.0
