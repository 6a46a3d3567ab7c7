"""Stand-ins for blank cells, for fitting a background. In the result they stay blank."""

import numpy as np

from nocurl_core.data.context.projection import Projection, group_means, groups_for
from nocurl_core.data.context.timeline import Timeline
from nocurl_core.data.covariance import expected_cells
from nocurl_core.numerics.arrays import Bools, Floats, Ints

_ROUNDS = 5
# In shorter units the row before says more of the unit's mean than of a slow disturbance.
_FEWEST_ROWS_EACH = 8
_LONG_UNIT = 50


def free_of(projection: Projection, lines: Floats, is_blank: Bools) -> None:
    """`projection.remove`, with each blank at what its background and the rest of its row expect.

    `lines` holds a first guess at each. Means over different rows would not cancel in an equation,
    and what was left would make edges.
    """
    if not is_blank.any():
        projection.remove(lines)
        return
    filled = lines.copy()
    for _ in range(_ROUNDS):
        lines[:] = filled
        projection.remove(lines)
        filled += expected_cells(lines, is_blank) - lines
    lines[:] = filled
    projection.remove(lines)
    _restore_noise(lines, is_blank, projection.groups[0].codes)


def _restore_noise(lines: Floats, is_blank: Bools, units: Ints) -> None:
    """A mean of fewer cells takes more of their own noise with it: all, from a cell alone."""
    sizes = np.bincount(units)
    if len(sizes) * _LONG_UNIT < len(units):
        return
    S = lines @ lines.T
    precision = np.linalg.inv(S + np.diag(1e-6 * S.diagonal() + 1e-12))
    own = precision @ lines / precision.diagonal()[:, None]
    for line, noise, blanks in zip(lines, own, is_blank, strict=True):
        known = np.bincount(units, ~blanks)
        factor = np.where(known > 1, (1 - 1 / sizes) / (1 - 1 / np.maximum(known, 2)), 1) ** 0.5
        line += (factor - 1)[units] * noise
        blanks |= ((known == 1) & (sizes > 1))[units]


def filled_in(lines: Floats, timeline: Timeline, has_levels: bool) -> Floats:
    """In place, with each blank at what the row before and the rest of its own row expect."""
    if not (is_blank := np.isnan(lines)).any():
        return lines
    rows, ones = np.arange(lines.shape[1]), np.ones(lines.shape[1])
    units = timeline.units * has_levels
    groups = groups_for(units, lines[:0], None, ones)
    follows = (timeline.past > 0) & (len(rows) >= _FEWEST_ROWS_EACH * groups[0].count)
    means = group_means(lines, units)[:, units]
    lines -= means
    lines[is_blank] = 0
    # The last value, as far as a column resembles it, is a start from which few rounds are needed.
    for line, blanks in zip(lines, is_blank, strict=True):
        last = np.maximum.accumulate(np.where(blanks & follows, 0, rows))
        is_pair = follows[1:] & ~blanks[1:] & ~blanks[:-1]
        now, before = line[1:][is_pair], line[:-1][is_pair]
        likeness = np.clip(now @ before / max(before @ before, 1e-300), 0, 1)
        line[:] = line[last] * likeness ** (rows - last)
    width = len(lines) if 3 * len(lines) < follows.sum() else 0
    for _ in range(_ROUNDS):
        left = lines.copy()
        Projection(groups, np.roll(lines[:width], 1, axis=1) * follows, ones).remove(left)
        lines += expected_cells(left, is_blank) - left
    lines += means
    return lines
