"""How one node follows from its parents. Every causal question is written on these few methods.

`values` holds the node's own line too, and is in the user's units. A blank parent counts as
average.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nocurl_core.data.scales import from_scale, to_scale
from nocurl_core.model.features import Features, Values
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.spec.schema import Column, Formula

# Noise that widens with the score keeps this share of its usual size where the score is least.
_NARROWEST = 0.25


def is_discrete(column: Column) -> bool:
    """Whether the column's mechanism gives chances of levels."""
    return column.kind in ("yes_no", "category") and len(column.codes) > 1


def outcomes(column: Column, x: Floats) -> Floats:
    """(outcomes, rows): a number itself, or the indicators of every level but the first."""
    if not is_discrete(column):
        return x[None]
    return np.where(np.isnan(x), np.nan, x == np.array(column.codes[1:])[:, None])


@dataclass
class Mechanism(ABC):
    """coefficients: (scores, terms), on the features listed in `terms`.

    spread: the usual size of the residual.
    """

    node: int
    column: Column
    features: Features
    terms: Ints
    coefficients: Floats
    intercepts: Floats
    spread: float

    @property
    def is_discrete(self) -> bool:
        return is_discrete(self.column)

    @cached_property
    def parents(self) -> list[int]:
        ends = self.features.owner[self.terms], self.features.partner[self.terms]
        return sorted({*ends[0].tolist(), *ends[1].tolist()})

    def expected(self, values: Values) -> Floats:
        """The mean of the node's `outcomes` in each row."""
        return self.expected_at(self.scores(values))

    def expected_at(self, scores: Floats) -> Floats:
        """The same, as far as the scores tell it."""
        return scores

    @abstractmethod
    def carry(self, before: Values, after: Values, draws: Floats) -> Floats:
        """The node's values had its parents been `after`. Each row keeps its own noise.

        `draws` are uniform, and settle what a row's values leave open about its noise.
        """

    @abstractmethod
    def generate(self, values: Values, draws: Floats, noise: Floats) -> Floats:
        """New values, from uniform `draws` or from `noise` in units of the spread."""

    def predict(self, values: Values) -> Floats:
        """The mean in the user's units, or the chance of the last level."""
        mean: Floats = self.expected(values)[-1]
        return mean

    def residual(self, values: Values) -> Floats:
        """What the parents leave unexplained; NaN where the node is blank."""
        left: Floats = outcomes(self.column, values[self.node])[-1] - self.predict(values)
        return left

    def scores(self, values: Values) -> Floats:
        """(scores, rows)."""
        return self.intercepts[:, None] + self.coefficients @ self._terms(values)

    def parts(self, values: Values) -> dict[int, Floats]:
        """What each parent adds to the last score. Two parents share their product."""
        added = self.coefficients[-1, :, None] * self._terms(values) / 2
        owner, partner = self.features.owner[self.terms], self.features.partner[self.terms]
        return {p: (1.0 * (owner == p) + (partner == p)) @ added for p in self.parents}

    def is_straight_in(self, parent: int) -> bool:
        """Whether one weight says all about the parent's effect."""
        return False

    def _terms(self, values: Values) -> Floats:
        return self.features.at(self.terms, values, len(values[self.node]))


@dataclass
class Additive(Mechanism):
    """On the column's scale, the score plus noise. The extras are as in `MechanismData`."""

    smearing: float = 1.0
    widening: float = 0.0

    def expected_at(self, scores: Floats) -> Floats:
        if (scale := self.column.scale) is None:
            return scores
        # Back from a logarithm, the score gives the middle value, which falls short of the mean.
        return scale.origin + (from_scale(scores, scale) - scale.origin) * self.smearing

    def residual(self, values: Values) -> Floats:
        """On the column's scale; NaN where the node is blank."""
        left: Floats = to_scale(values[self.node], self.column.scale) - self.scores(values)[0]
        return left

    def carry(self, before: Values, after: Values, draws: Floats) -> Floats:
        x, scale = before[self.node], self.column.scale
        old, new = self.scores(before)[0], self.scores(after)[0]
        noise = to_scale(x, scale) - old
        if self.widening:
            sizes = np.maximum(
                1 + self.widening * (np.stack([old, new]) - self.intercepts), _NARROWEST
            )
            noise *= sizes[1] / sizes[0]
        return np.where(old == new, x, from_scale(new + noise, scale))

    def generate(self, values: Values, draws: Floats, noise: Floats) -> Floats:
        return from_scale(self.scores(values)[0] + self.spread * noise, self.column.scale)

    def is_straight_in(self, parent: int) -> bool:
        features, basis = self.features, self.features.basis
        is_of = (features.owner[self.terms] == parent) | (features.partner[self.terms] == parent)
        has_lines_only = self.terms[is_of].max(initial=0) < basis.start[len(basis.columns)]
        return bool(has_lines_only) and not (self.column.scale or basis.columns[parent].scale)


@dataclass
class Discrete(Mechanism):
    """The scores are the levels' log odds against the first, or else their chances.

    table: sorted `cells` and their chances, which replace the scores' where parents interact.
    """

    is_logistic: bool = False
    table: tuple[Ints, Floats] | None = None

    def chances(self, values: Values) -> Floats:
        """(levels, rows)."""
        chances = self.chances_at(self.scores(values))
        return self.tabled(chances, self.cells(values)) if self.table else chances

    def chances_at(self, scores: Floats) -> Floats:
        if self.is_logistic:
            return softmax(scores)
        chances: Floats = np.maximum(np.vstack([1 - scores.sum(axis=0), scores]), 0)
        chances /= chances.sum(axis=0)
        return chances

    def expected_at(self, scores: Floats) -> Floats:
        return self.chances_at(scores)[1:]

    def tabled(self, chances: Floats, cells: Ints) -> Floats:
        """The table's chances in place of these, wherever it has the row's cell."""
        if self.table is None:
            return chances
        known, tabled = self.table
        at = np.minimum(np.searchsorted(known, cells), len(known) - 1)
        return np.where(known[at] == cells, tabled[:, at], chances)

    def cells(self, values: Values) -> Ints:
        """A number for each combination of the parents' levels; negative if one is blank."""
        cells = np.zeros(len(values[self.node]))
        for parent in self.parents:
            codes, x = self.features.basis.columns[parent].codes, values[parent]
            cells = cells * len(codes) + np.where(np.isnan(x), np.nan, np.searchsorted(codes, x))
        return np.nan_to_num(cells, nan=-1).astype(np.int64)

    def expected(self, values: Values) -> Floats:
        return self.chances(values)[1:]

    def carry(self, before: Values, after: Values, draws: Floats) -> Floats:
        x, codes = before[self.node], np.array(self.column.codes)
        seen = np.minimum(np.searchsorted(codes, x), len(codes) - 1)
        levels = moved_levels(seen, self.chances(before), self.chances(after), draws)
        return np.where((levels == seen) | np.isnan(x), x, codes[levels])

    def generate(self, values: Values, draws: Floats, noise: Floats) -> Floats:
        return np.take(self.column.codes, drawn_levels(self.chances(values), draws))


@dataclass
class Exact(Mechanism):
    """A formula, in the user's units. `inputs` has the node and the mean of each of its names."""

    formula: Formula
    inputs: dict[str, tuple[int, float]]

    @cached_property
    def parents(self) -> list[int]:
        return sorted(node for node, _ in self.inputs.values())

    def expected(self, values: Values) -> Floats:
        is_sum, total = self.formula.form == "sum", np.array([self.formula.constant])
        for number, x in self._operands(values).values():
            total = total + number * x if is_sum else total * x**number
        return outcomes(self.column, total)

    def carry(self, before: Values, after: Values, draws: Floats) -> Floats:
        old, new = self.predict(before), self.predict(after)
        return np.where(old == new, before[self.node], new)

    def generate(self, values: Values, draws: Floats, noise: Floats) -> Floats:
        return self.predict(values)

    def parts(self, values: Values) -> dict[int, Floats]:
        """What each input adds beyond its mean, with the others as they are."""
        whole, lines = self.predict(values), {node: values[node] for node in self.parents}
        return {
            node: whole - self.predict(lines | {node: np.full(len(whole), mean)})
            for node, mean in self.inputs.values()
        }

    def is_straight_in(self, parent: int) -> bool:
        return self.formula.form == "sum"

    def _operands(self, values: Values) -> dict[int, tuple[float, Floats]]:
        return {
            node: (self.formula.inputs[name], np.where(np.isnan(values[node]), mean, values[node]))
            for name, (node, mean) in self.inputs.items()
        }


def softmax(log_odds: Floats) -> Floats:
    """The chances of all levels, from the log odds of the later ones against the first."""
    chances = np.ones((1 + len(log_odds), log_odds.shape[1]))
    # Beyond this the odds would overflow, and the chance is 1 anyway.
    np.exp(np.minimum(log_odds, 600), out=chances[1:])
    chances /= chances.sum(axis=0)
    return chances


def drawn_levels(weights: Floats, draws: Floats) -> Ints:
    """A level for each row, in proportion to `weights`: (levels, rows)."""
    ends = weights.cumsum(axis=0)
    levels: Ints = (ends[:-1] < draws * ends[-1]).sum(axis=0)
    return levels


def moved_levels(seen: Ints, old: Floats, new: Floats, draws: Floats) -> Ints:
    """The levels under `new` chances, with as few rows as possible leaving the one `seen`."""
    was, now = (chances[seen, np.arange(len(seen))] for chances in (old, new))
    leaving = (was - now) / np.maximum(was, 1e-300)
    leaves, levels = draws < leaving, seen.copy()
    gains = np.maximum(new[:, leaves] - old[:, leaves], 0)
    levels[leaves] = drawn_levels(gains, draws[leaves] / leaving[leaves])
    return levels
