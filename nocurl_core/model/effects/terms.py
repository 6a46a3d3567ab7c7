"""The terms of a regression on rows: each column's line, and the curves and products that matter.

A term is kept if it helps to predict either the target or the source (Belloni, Chernozhukov and
Hansen 2014), so that no confounder is lost for being weak on one side. Throughout, `z` holds
standardised lines, of which the first `count` are the source's, and `y` the target's outcomes.
"""

from collections.abc import Collection
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from nocurl_core.data.basis import Splines, splines_of
from nocurl_core.model.effects.estimate import TERMS_PER_ROW, solve_gram
from nocurl_core.numerics.arrays import Bools, Floats, Ints

# The squared t at which a term enters. Once a covariate is curved, its further curves enter by AIC.
_ENTRY, _FURTHER_ENTRY = 7.0, 2.0
# The source's gentlest curves enter sooner, as they bias the effect. Its others add much noise.
_GENTLE, _ENTRY_OF_GENTLE, _ENTRY_OF_QUICK = 4, 6.0, 12.0
_POWERS = (2, 3)
# Products of two covariates are tried among so many of the strongest.
_MOST_FACTORS = 6
_MOST_PRODUCTS = 400


class Terms(NamedTuple):
    """A constant, every line, the curves of some lines, and some products of two."""

    curves: dict[int, Splines]
    products: Ints

    def at(self, z: Floats) -> Floats:
        curves = (splines.at(z[line]) for line, splines in self.curves.items())
        first, second = self.products.T
        return np.vstack([np.ones(z.shape[1]), z, *curves, z[first] * z[second]])

    @property
    def curved_lines(self) -> Ints:
        """The line of each curve."""
        widths = [len(splines.table) for splines in self.curves.values()]
        return np.repeat(np.array([*self.curves], np.int64), np.array(widths, np.int64))

    def moving(self, count: int, lines: int) -> Ints:
        """The terms that depend on the source."""
        first = np.concatenate([[lines], np.arange(lines), self.curved_lines, self.products[:, 0]])
        return np.flatnonzero(first < count)

    def steps(self, z: Floats, ends: Floats) -> Floats:
        """(moving terms, rows): how far each moves in each row between the source's two `ends`."""
        count = len(ends)
        curves = (each.at(ends[line]) for line, each in self.curves.items() if line < count)
        single = np.diff(np.vstack([ends, *curves]), axis=1)
        first, second = self.products[self.products[:, 0] < count].T
        return np.vstack([np.repeat(single, z.shape[1], axis=1), single[first] * z[second]])

    def keeping(self, is_kept: Bools) -> "Terms":
        """`is_kept` has an entry for each curve and product."""
        lines = self.curved_lines
        curves = {
            line: Splines(splines.grid, splines.table[kept])
            for line, splines in self.curves.items()
            if (kept := is_kept[: len(lines)][lines == line]).any()
        }
        return Terms(curves, self.products[is_kept[len(lines) :]])


def chosen_terms(
    z: Floats, y: Floats, count: int, numbers: list[int], curved: Collection[int]
) -> Terms:
    """`numbers` are the lines that may be curved, and `curved` those that are known to be."""
    # Splines are dear, so a square and a cube first show which lines may need them.
    near = np.clip(z[numbers], -3, 3)
    design = np.vstack([np.ones(z.shape[1]), z, near * near, near * near * near])
    is_taken = _double_selection(design, y, count, np.tile(np.array(numbers, np.int64), 2))
    suspects = {*curved, *compress(2 * numbers, is_taken), *(n for n in numbers if n < count)}
    curves = {line: splines for line in sorted(suspects) if (splines := splines_of(z[line]))}
    if 0 in curves:
        # A square and a cube follow a gentle bend with fewer terms and less noise than splines.
        grid, table = curves[0]
        curves[0] = Splines(grid, np.vstack([*(grid**power for power in _POWERS), table]))

    responses = np.concatenate([y, z[:count]])
    responses = responses - responses.mean(axis=1, keepdims=True)
    links = np.abs(z[count:] @ responses.T) / (np.linalg.norm(responses, axis=1) + 1e-300)
    ranked = (count + np.argsort(-links.max(axis=1), kind="stable")).tolist()
    pairs = [(own, other) for other in ranked for own in range(count)][:_MOST_PRODUCTS]
    pairs += combinations(ranked[:_MOST_FACTORS], 2)
    every = Terms(curves, np.array(pairs, np.int64).reshape(-1, 2))
    lines = np.concatenate([every.curved_lines, every.products[:, 0]])
    return every.keeping(_double_selection(every.at(z), y, count, lines, len(every.curved_lines)))


def _double_selection(design: Floats, y: Floats, count: int, lines: Ints, curves: int = 0) -> Bools:
    """Which of the last terms to keep. `lines` has the first line of each; `curves` come first."""
    plain, rows = len(design) - len(lines), design.shape[1]
    lined = np.concatenate([design, y])
    gram, size = lined @ lined.T, len(design)
    room = max(int(TERMS_PER_ROW * rows) - plain, 0)
    groups = np.where(np.arange(len(lines)) < curves, lines, -1 - np.arange(len(lines)))
    entry = np.where((groups >= 0) & (groups < count), _ENTRY_OF_QUICK, _ENTRY)
    entry[np.flatnonzero(groups == 0)[:_GENTLE]] = _ENTRY_OF_GENTLE
    candidates, is_taken = plain + np.arange(len(lines)), np.zeros(len(lines), bool)
    for given, responses, is_offered in (
        (np.arange(plain), np.arange(size, len(gram)), lines >= 0),
        (np.r_[0, 1 + count : plain], np.arange(1, 1 + count), lines >= count),
    ):
        rest = np.concatenate([candidates[is_offered], responses])
        across = gram[np.ix_(given, rest)]
        left = gram[np.ix_(rest, rest)] - across.T @ solve_gram(gram[np.ix_(given, given)], across)
        floor, most = 1e-9 * gram.diagonal()[rest], room - int(is_taken.sum())
        taken = _forward(left, floor, entry[is_offered], groups[is_offered], rows - plain, most)
        is_taken[np.flatnonzero(is_offered)[taken]] = True
    # Picking among the source's splines would leave a bias that the interval knows nothing of.
    splines = np.flatnonzero(groups == 0)[len(_POWERS) :]
    is_taken[splines] = is_taken[splines].any()
    return is_taken


def _forward(
    left: Floats, floor: Floats, entry: Floats, groups: Ints, freedom: int, most: int
) -> list[int]:
    """Take, one by one, the terms that explain most of what is `left` of the responses.

    `left` holds sums of products of the terms and then the responses. Below `floor` they are 0.
    """
    size, entry = len(groups), entry.copy()
    taken: list[int] = []
    while len(taken) < min(most, size):
        squares = np.where(left.diagonal() > floor, left.diagonal(), np.inf)
        shares = (left[:size, size:] ** 2 / squares[size:]).max(axis=1) / squares[:size]
        best = int(np.argmax(shares / entry))
        if shares[best] * (freedom - len(taken)) < entry[best]:
            break
        taken.append(best)
        left = left - np.outer(left[best], left[best] / squares[best])
        if groups[best]:
            entry[groups == groups[best]] = _FURTHER_ENTRY
    return taken
