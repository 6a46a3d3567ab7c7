"""New rows, set against those that a result was learned from."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from scipy.special import ndtri

from nocurl_core.data.context.new_rows import read_nodes
from nocurl_core.data.scales import to_scale
from nocurl_core.errors import DataError
from nocurl_core.limits import Limits
from nocurl_core.model.equations import Equations
from nocurl_core.model.explain.evidence import Noise
from nocurl_core.model.fit.sample import row_means
from nocurl_core.model.mechanisms import Additive, is_discrete
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.spec.lag_names import split_lags
from nocurl_core.spec.result import ResultData

# The chance that rows of normal running get some column marked as changed.
_FALSE_ALARM = 0.03
_TESTS_OF_A_BATCH = 4
# A move of up to this many standard errors is ordinary.
_ORDINARY = 2
_FEW_WILD = 0.02
# In standard deviations. Beyond it, the powers that the tests take would overflow.
_FARTHEST = 1e20


class Batch:
    """values: (nodes, rows) in the user's units. usual: what units and time add, on each scale.

    nodes: those that are not lagged. present: for each that is, its column's node.
    confounded: the nodes that have a hidden cause.
    unseen: the values that are new to a node, with their numbers of rows.
    z: the nodes' own features, standardised and less `usual`; NaN where blank.
    errors: (nodes, some), ways in which `usual` may be wrong.
    slowness: the factor by which slow disturbances, which slopes were freed of, widen each node.
    far_out: (nodes, rows), how far each cell is beyond the ordinary, in standard deviations.
    moves: for each node, how far its distribution has moved, in its standard deviations.
    """

    def __init__(self, result: ResultData, rows: Any, limits: Limits | None) -> None:
        self.equations = equations = Equations(result)
        new = read_nodes(result, rows, limits)
        self.values, self.usual, self.rows = new.values, new.usual, new.values.shape[1]
        self.columns, self._learned_rows = (
            result.columns,
            np.full(len(new.values), result.rows_used),
        )
        if moments := equations.model.moments:
            self._learned_rows = moments.rows.unpacked()
        lagged = enumerate(split_lags(result.nodes, result.lags))
        self.present = {node: equations.index[name] for node, (name, lag) in lagged if lag}
        self.nodes = [node for node in range(len(self.columns)) if node not in self.present]
        self.confounded = {equations.index[n] for cause in result.hidden for n in cause.columns}
        self.unseen = {equations.index[name]: labels for name, labels in new.unseen.items()}
        self._set_new_values_aside()
        self._set_wild_cells_aside(result)
        self.filled = np.count_nonzero(~np.isnan(self.values), axis=1) / self.rows
        if not (self.filled.any() or self.unseen):
            raise DataError("Every cell of the graph's columns is blank in these rows.")
        reach = _FARTHEST * equations.profile.deviation[:, None]
        mean, reach = equations.profile.mean[:, None], np.where(reach > 0, reach, np.inf)
        self.values = self.values.clip(mean - reach, mean + reach)
        tests = int(np.count_nonzero(self.filled)) * (_TESTS_OF_A_BATCH if self.rows > 1 else 1)
        self._chance = _FALSE_ALARM / max(tests, 1)
        basis, features = equations.basis, equations.features
        self.first = basis.start[: len(self.columns)]
        # The standard deviation of each node, on its scale.
        self.scales: Floats = basis.units * features.deviation[self.first]
        self.z = np.concatenate([self._own_lines(node) for node in range(len(self.columns))])
        self.z[self.first] -= self.usual / self.scales[:, None]
        self.noise = cache(self._noise)
        self.correlation, self.errors = equations.correlation(), new.errors
        self.slowness = self._slowness() if result.context else np.ones(len(self.columns))
        calm = self.z / self.slowness[features.owner[: len(self.z)], None]
        self.moves: Floats = np.maximum.reduceat(_moves(calm), self.first)
        self.far_out = np.sqrt(np.fmax(np.fmax.reduceat(calm**2, self.first) - _ORDINARY**2, 0))

    def _set_new_values_aside(self) -> None:
        """Numbers that a constant never was, or that stand for no level. No equation knows them."""
        for node, column in enumerate(self.columns):
            x = self.values[node]
            if column.role == "constant" and not column.levels:
                is_new = ~np.isclose(x, self.equations.profile.mean[node], rtol=1e-9, atol=0)
            elif is_discrete(column) and column.values:
                is_new = ~np.isin(x, column.values)
            else:
                continue
            if len(found := np.unique(x[is_new & ~np.isnan(x)], return_counts=True)[0]):
                self.unseen[node] = {
                    f"{found[0]:.10g}": int(np.count_nonzero(is_new & ~np.isnan(x)))
                }
                if not column.is_unused:
                    x[is_new] = np.nan

    def _set_wild_cells_aside(self, result: ResultData) -> None:
        """Where learning set a few far cells aside, a few more are part of normal running."""
        profile, index = self.equations.profile, self.equations.index
        with_outliers = (
            name for note in result.notes if note.code == "outliers" for name in note.columns
        )
        for node in {index[name] for name in with_outliers if name in index}:
            x, (low, high) = self.values[node], profile.quantiles[node, [0, -1]]
            if (is_far := np.abs(x - x.clip(low, high)) > high - low).mean() <= _FEW_WILD:
                x[is_far] = np.nan

    def _own_lines(self, node: int) -> Floats:
        features, x = self.equations.features, self.values[node]
        own = features.own(node)
        if self.columns[node].is_unused:
            return np.zeros((len(own), self.rows))
        return np.where(np.isnan(x), np.nan, features.at(own, self.values, self.rows))

    def _slowness(self) -> Floats:
        equations, S, factors = self.equations, self.correlation, np.ones(len(self.columns))
        for node in equations.order:
            mechanism = equations.mechanism(node)
            if isinstance(mechanism, Additive):
                left = 1.0
                if S is not None:
                    shared = S[mechanism.terms, self.first[node]] / self.scales[node]
                    left = max(1 - mechanism.coefficients[0] @ shared, 1e-4)
                factors[node] = mechanism.spread / (self.scales[node] * left**0.5)
            factors[node] = max(1, *factors[[node, *mechanism.parents]])
            # No column varies more without its background than with it.
            if (whole := self._deviation(node)) > 0:
                factors[node] = min(factors[node], whole / self.scales[node])
        return factors

    def quantiles(self, node: int) -> Floats:
        """Of the column as learned, on its scale and around its mean."""
        profile = self.equations.profile
        scaled = to_scale(profile.quantiles[node], self.columns[node].scale)
        return scaled - float(np.trapezoid(scaled, profile.levels))

    def _deviation(self, node: int) -> float:
        profile, column = self.equations.profile, self.columns[node]
        if column.scale:
            return float(np.trapezoid(self.quantiles(node) ** 2, profile.levels) ** 0.5)
        return 0.0 if is_discrete(column) else float(profile.deviation[node])

    def has_moved(self, node: int) -> bool:
        """Whether the column itself is beyond chance, whatever the reason."""
        noise = self.noise(node)
        return bool(self.moves[node] > noise.bar(self.rows) * noise.error(self.rows))

    def rarity(self, node: int) -> float:
        """A score of up to 1 for how seldom the column was as low or as high as in a single row.

        Skewed columns end abruptly on one side, where no distance from the mean is ever large.
        """
        profile, x, column = self.equations.profile, self.values[node, 0], self.columns[node]
        if self.rows > 1 or np.isnan(x) or column.levels or column.is_unused or self.usual[node, 0]:
            return 0.0
        quantiles, levels = profile.quantiles[node], profile.levels
        # Ties count in the value's favour.
        below, above = np.interp(x, quantiles, levels), np.interp(-x, -quantiles[::-1], levels)
        share = max(min(below, above), 1 / (self._learned_rows[node] + 1))
        return min(float(ndtri(share) / ndtri(self._chance / 2)), 1.0)

    def seen_once(self, node: int) -> float:
        """The share of the rows that were learned from whose level no other row had."""
        if not is_discrete(self.columns[node]):
            return 0.0
        shares = self.equations.shares(node)
        return float(shares[shares * self._learned_rows[node] < 1.5].sum())

    def own(self, nodes: Iterable[int]) -> Ints:
        """The lines of `z` that stand for these nodes."""
        return np.array([at for node in nodes for at in self.equations.features.own(node)], int)

    def _noise(self, node: int) -> Noise:
        """That of the node's own equation."""
        profile, spread = self.equations.profile, self.equations.spread[node] or 1
        mechanism = self.equations.mechanism(node)
        return Noise(
            rows=max(self._learned_rows[[node, *mechanism.parents]].min(), 2),
            terms=len(mechanism.terms),
            chance=self._chance,
            kurtosis=profile.kurtosis[node] - 3,
            autocorrelation=profile.autocorrelation[node],
            reach=self.reach(profile.residual_quantiles[node] / spread),
        )

    def reach(self, quantiles: Floats) -> tuple[float, float]:
        """How far down and up a distribution goes with the chance of a false alarm."""
        shares = self._chance / 2, 1 - self._chance / 2
        low, high = np.interp(shares, self.equations.profile.levels, quantiles)
        return -float(low), float(high)


def _moves(z: Floats) -> Floats:
    counts = np.maximum(np.count_nonzero(~np.isnan(z), axis=1), 1)
    mean = row_means(z)
    spread = np.sqrt(row_means((z - mean[:, None]) ** 2))
    # Rows that are alike tell nothing new of an equation, so only a wider spread is a move.
    squares = mean**2 + np.maximum(spread - 1, 0) ** 2
    moves: Floats = np.sqrt(np.maximum(squares - _ORDINARY**2 / counts, 0))
    return moves
