"""A result's model as objects: a mechanism for each node, built when it is first asked for."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nocurl_core.errors import ParameterError
from nocurl_core.model.features import Features, Values
from nocurl_core.model.mechanisms import Additive, Discrete, Exact, Mechanism, is_discrete
from nocurl_core.model.one_hot import Indicator
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.lag_names import split_lags
from nocurl_core.spec.model import Array, Model
from nocurl_core.spec.result import ResultData

# The usual range of a column leaves out this share of its rows at either end.
TAIL = 0.05
# Blank cells can keep the shares of a complete one-hot set this far from adding up to 1.
_BLANKS = 0.005


class Profile(NamedTuple):
    """One entry a node. Quantiles are (nodes, levels), and those of residuals are on their scale.

    For a discrete node, `mean` and `deviation` are those of its last level's indicator.
    """

    mean: Floats
    deviation: Floats
    levels: Floats
    quantiles: Floats
    residual_quantiles: Floats
    kurtosis: Floats
    autocorrelation: Floats


class Equations:
    """Nodes are numbered as in `columns`, and `order` has causes first."""

    def __init__(self, result: ResultData) -> None:
        self.model, self.columns = require_model(result), result.columns
        self.index = {name: node for node, name in enumerate(result.nodes)}
        self.order = [self.index[name] for name in result.order]
        self.features = Features.unpacked(self.model.features, self.columns)
        self.basis = self.features.basis
        stored, shape = self.model.mechanisms, self.model.profile
        self.spread = stored.spread.unpacked()
        self.profile = Profile(
            shape.mean.unpacked(),
            shape.deviation.unpacked(),
            np.array(shape.levels),
            shape.quantiles.unpacked(),
            shape.residual_quantiles.unpacked() * self.spread[:, None],
            shape.kurtosis.unpacked(),
            shape.autocorrelation.unpacked(),
        )
        self._begin, self._terms = stored.begin.unpacked(), stored.features.unpacked()
        self._coefficients = stored.coefficients.unpacked()
        self._intercepts = stored.intercepts.unpacked()
        sizes = np.diff(self._begin) * np.diff(self.basis.start)[: len(self.columns)]
        self._first_coefficient = np.concatenate([[0], np.cumsum(sizes)])
        self._logistic = set(stored.logistic)
        self._built: dict[int, Mechanism] = {}
        sets: dict[tuple[str, int], list[int]] = {}
        for node, (_, lag) in enumerate(split_lags(result.nodes, result.lags)):
            if (name := self.columns[node].one_hot) is not None:
                sets.setdefault((name, lag), []).append(node)
        self._sets = {node: members for members in sets.values() for node in members}
        for members in sets.values():
            # A set's reference has no edges, so the graph does not put it beside the others.
            if (reference := self._reference(members)) is not None:
                self.order.remove(reference)
                first = min(self.order.index(node) for node in members if node != reference)
                self.order.insert(first, reference)

    def mechanism(self, node: int) -> Mechanism:
        if node not in self._built:
            built = self.own_mechanism(node)
            if isinstance(built, Discrete) and (members := self._sets.get(node)):
                plain = [
                    each for each in map(self.own_mechanism, members) if isinstance(each, Discrete)
                ]
                built = Indicator(**vars(built), members=plain, reference=self._reference(members))
            self._built[node] = built
        return self._built[node]

    def members(self, node: int) -> list[int]:
        """The indicators of the node's one-hot set, or else just the node."""
        return self._sets.get(node, [node])

    def parents(self, node: int) -> list[int]:
        return self.mechanism(node).parents

    def ancestry(self, nodes: Iterable[int], ends: Iterable[int] = ()) -> list[int]:
        """The nodes and their ancestors, causes first. No path is followed past one of `ends`."""
        pending, last = list(nodes), set(ends)
        found = set(pending)
        while pending:
            if (node := pending.pop()) not in last:
                pending += set(self.parents(node)) - found
                found.update(self.parents(node))
        return [node for node in self.order if node in found]

    def background(self, node: int, usual: Floats) -> Floats:
        """What the unit and the time add to the node's residual, given what they add to nodes."""
        mechanism, first = self.mechanism(node), self.basis.start[: len(self.columns)]
        if isinstance(mechanism, Exact):
            return np.zeros(usual.shape[1])
        owners = self.features.owner[mechanism.terms]
        is_line = mechanism.terms == first[owners]
        scales = (self.basis.units * self.features.deviation[first])[owners[is_line], None]
        own = usual[node] / (np.ptp(self.columns[node].codes) if mechanism.is_discrete else 1)
        left: Floats = own - mechanism.coefficients[-1, is_line] @ (usual[owners[is_line]] / scales)
        return left

    def shares(self, node: int) -> Floats:
        """How common each level of a discrete node is."""
        return np.array(self.model.profile.shares[node])

    def usual_range(self, node: int) -> tuple[float, float]:
        """The middle 90% of a column, or more of it if that is all one value."""
        low, high = self.usual_ranges[node].tolist()
        return low, high

    @cached_property
    def usual_ranges(self) -> Floats:
        """(nodes, 2)."""
        quantiles, tails = self.profile.quantiles, np.count_nonzero(self.profile.levels <= TAIL)
        differ = (quantiles < quantiles[:, ::-1])[:, 1:tails].sum(axis=1)
        return np.take_along_axis(quantiles, np.stack([differ, -1 - differ], axis=1), axis=1)

    def correlation(self) -> Floats | None:
        """Of the features; None for a very wide table."""
        if self.model.moments is None:
            return None
        return symmetric(self.model.moments.covariance)[: self.basis.size, : self.basis.size]

    def filled(self, values: Floats) -> Floats:
        """A copy in which each blank is what its parents suggest: the mean, or the likeliest."""
        filled, has_blanks = values.copy(), np.isnan(values.sum(axis=1))
        for node in self.order:
            if has_blanks[node]:
                mechanism = self.mechanism(node)
                if isinstance(mechanism, Discrete):
                    guess = np.take(
                        mechanism.column.codes, mechanism.chances(filled).argmax(axis=0)
                    )
                else:
                    guess = mechanism.predict(filled)
                np.copyto(filled[node], guess, where=np.isnan(values[node]))
        return filled

    def counterfactual(
        self,
        values: Values,
        changes: Mapping[int, Floats],
        among: Iterable[int] | None = None,
        settle: Callable[[int, Floats, Floats], Floats] = lambda _node, x, _draws: x,
    ) -> dict[int, Floats]:
        """The lines that differ once `changes` are forced. Only nodes `among` these may follow.

        `settle` makes a node's new values possible ones, given uniform draws.
        """
        moved = dict(changes)
        for node in self.order if among is None else among:
            mechanism = self.mechanism(node)
            if node not in changes and not moved.keys().isdisjoint(mechanism.parents):
                after = {p: moved.get(p, values[p]) for p in (node, *mechanism.parents)}
                is_smooth = mechanism.column.kind == "number"
                draws = even_draws(0 if is_smooth else len(values[node]), [self.members(node)[0]])
                moved[node] = settle(node, mechanism.carry(values, after, draws), draws)
        return moved

    def typical_rows(
        self, nodes: Iterable[int], count: int, known: Mapping[int, Floats] = {}
    ) -> dict[int, Floats]:
        """Made-up rows of these nodes and their ancestors, beside those `known` from before."""
        levels, values = self.profile.levels, dict(known)
        needed = {each for node in self.ancestry(nodes, known) for each in self.members(node)}
        for node in (each for each in self.order if each in needed and each not in known):
            mechanism = self.mechanism(node)
            draws = values[node] = even_draws(count, [self.members(node)[0], 1])
            noise = np.interp(draws, levels, self.profile.residual_quantiles[node])
            x = mechanism.generate(values, draws, noise / (mechanism.spread or 1))
            if isinstance(mechanism, Additive):
                # Only the ranks are kept, so that each column is distributed as it really is.
                shares = (np.arange(count) + 0.5) / count
                x[np.argsort(x)] = np.interp(shares, levels, self.profile.quantiles[node])
            values[node] = x
        return values

    def _reference(self, members: list[int]) -> int | None:
        """The commonest member of a set that leaves no row out, if it has no edges of its own."""
        shares = self.profile.mean[members]
        node = members[int(shares.argmax())]
        is_bare = self._begin[node] == self._begin[node + 1] and len(members) > 1
        return node if is_bare and shares.sum() > 1 - _BLANKS else None

    def own_mechanism(self, node: int) -> Mechanism:
        """As it was fitted. It knows nothing of the other members of a one-hot set."""
        column, stored, own = self.columns[node], self.model.mechanisms, self.features.own(node)
        terms = self._terms[self._begin[node] : self._begin[node + 1]]
        coefficients = self._coefficients[slice(*self._first_coefficient[node : node + 2])]
        coefficients = coefficients.reshape(len(own), -1)
        if node in self._logistic and not (is_used := coefficients.any(axis=0)).all():
            is_used |= terms < self.basis.start[len(self.columns)]
            terms, coefficients = terms[is_used], coefficients[:, is_used]
        linear = terms, coefficients, self._intercepts[own]
        common = node, column, self.features, *linear, float(self.spread[node])
        if formula := column.formula:
            nodes = {name: self.index[name] for name in formula.inputs}
            inputs = {name: (at, float(self.profile.mean[at])) for name, at in nodes.items()}
            return Exact(*common, formula, inputs)
        if not is_discrete(column):
            return Additive(*common, stored.smearing.get(node, 1.0), stored.widening.get(node, 0.0))
        packed = stored.tables.get(node)
        table = packed and (packed[0].unpacked(), packed[1].unpacked())
        return Discrete(*common, node in self._logistic, table)


def require_model(result: ResultData) -> Model:
    if result.model is None:
        raise ParameterError(
            "This result was saved by an earlier version, and holds no fitted model. "
            "Run the job again to ask this question."
        )
    return result.model


def even_draws(count: int, seed: list[int]) -> Floats:
    """Evenly spread from 0 to 1, in random order, so that shares come out right."""
    return (np.random.default_rng(seed).permutation(count) + 0.5) / max(count, 1)


def symmetric(triangle: Array) -> Floats:
    """The matrix with this lower triangle."""
    size = int((2 * triangle.shape[0]) ** 0.5)
    matrix, is_lower = np.empty((size, size)), np.tri(size, dtype=bool)
    matrix[is_lower] = matrix.T[is_lower] = triangle.unpacked()
    return matrix
