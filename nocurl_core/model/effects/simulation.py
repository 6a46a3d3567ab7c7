"""Run a result's equations on made-up rows, to average an effect over the other columns."""

import numpy as np

from nocurl_core.model.effects.estimate import Comparison, Estimate, all_levels
from nocurl_core.model.equations import Equations
from nocurl_core.model.mechanisms import is_discrete, outcomes
from nocurl_core.model.settings import forced
from nocurl_core.numerics.arrays import Floats

_FEWEST_ROWS, _MOST_ROWS = 4096, 16384
_MOST_CELLS = 2**23


class Simulation:
    """Outcomes are in standard deviations. `inner` lists nodes, causes first, then the target."""

    def __init__(self, equations: Equations, rows: int) -> None:
        self.equations = equations
        most = min(_MOST_ROWS, _MOST_CELLS // len(equations.columns))
        self._count = min(max(rows, _FEWEST_ROWS), most)
        self._values: dict[int, Floats] = {}

    def change(self, asked: Comparison, inner: list[int], rows: float) -> tuple[Floats, Floats]:
        """The mean change in the target, and its covariance from the choice of `rows` rows."""
        equations, target = self.equations, self.equations.mechanism(asked.target)
        values = self._rows([asked.source, asked.target])
        expected, moved = [], {}
        for code in (asked.low, asked.high):
            changes = forced(equations, values, {asked.source: code})
            moved = equations.counterfactual(values, changes, inner[:-1])
            expected.append(target.expected(values | moved))
        changes_by_row = (expected[1] - expected[0]) / equations.profile.deviation[asked.target]
        # Rows that flip a level differ by luck, which the residuals' variance already counts.
        flips = any(is_discrete(equations.columns[node]) for node in moved if node != asked.source)
        share = 1 / self._count + (0 if flips else 1 / rows)
        return changes_by_row.mean(axis=1), share * np.atleast_2d(np.cov(changes_by_row))

    def gains(self, inner: list[int]) -> dict[int, Floats]:
        """How the target's outcomes move, on average, with noise added to each node's."""
        equations, values = self.equations, self._rows(inner[-1:])
        deviation, among = equations.profile.deviation, set(inner)
        width = len(equations.features.own(inner[-1]))
        gains = {node: np.zeros((width, len(equations.features.own(node)))) for node in inner}
        gains[inner[-1]] = np.eye(width)
        for node in reversed(inner):
            mechanism = equations.mechanism(node)
            if not (parents := [each for each in mechanism.parents if each in among]):
                continue
            # Give each row the parents of its neighbour, and see what that changes.
            swapped = {parent: np.roll(values[parent], 1) for parent in parents}
            rise = mechanism.expected(values | swapped) - mechanism.expected(values)
            lines = [outcomes(equations.columns[p], values[p]) / deviation[p] for p in parents]
            run = np.concatenate([np.roll(line, 1, axis=1) - line for line in lines])
            slopes = np.linalg.lstsq(run @ run.T, run @ rise.T / deviation[node])[0]
            ends = np.cumsum([len(line) for line in lines])[:-1]
            for parent, block in zip(parents, np.split(slopes, ends), strict=True):
                gains[parent] += gains[node] @ block.T
        return gains

    def in_units(
        self, target: int, change: Floats, variance: Floats, freedom: float, held: list[int]
    ) -> Estimate:
        """In the user's units, and for every level of a discrete target."""
        unit, spread = self.equations.profile.deviation[target], np.eye(1)
        if is_discrete(self.equations.columns[target]):
            spread = all_levels(len(change) + 1)
        error = np.sqrt(np.maximum((spread @ variance @ spread.T).diagonal(), 0))
        return Estimate(unit * spread @ change, unit * error, freedom, held)

    def _rows(self, nodes: list[int]) -> dict[int, Floats]:
        if not all(node in self._values for node in nodes):
            self._values = self.equations.typical_rows(nodes, self._count, self._values)
        return self._values
