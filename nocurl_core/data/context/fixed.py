"""Columns that the unit or the time fixes, such as a patient's sex or a flag for weekends."""

import numpy as np

from nocurl_core.data.context.projection import group_means
from nocurl_core.data.context.timeline import DAY, Timeline, days
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.spec.context import Pattern

# A clerk's slip does not make a trait vary.
_SLIPS = 0.002
_FEWEST_TURNS = 1.8
# Ages that differ this much more between units than within them tell of the unit, not of time.
_AGES_APART = 3


def is_constant_in(values: Floats, groups: Ints) -> Bools:
    """For each line of `values`, whether it is the same within each group, but not overall."""
    order = np.argsort(groups, kind="stable")
    found = np.zeros(len(values), bool)
    for node, line in enumerate(values):
        known = order[~np.isnan(line[order])]
        is_within, changes = np.diff(groups[known]) == 0, np.diff(line[known]) != 0
        # A rare event seldom changes anywhere, so it is judged against changes between groups.
        between = changes[~is_within].mean() if (~is_within).any() else 0.0
        found[node] = between > 0 and changes[is_within].sum() <= _SLIPS * between * is_within.sum()
        # One switch in a long run of rows is few changes too, yet parts the group in earnest.
        found[node] &= _varies_between(line[known], groups[known])
    return found


def _varies_between(line: Floats, groups: Ints) -> bool:
    if not len(line):
        return False
    z = (line - line[0]) / max(np.abs(line - line[0]).max(), 1e-300)
    means = np.bincount(groups, z) / np.maximum(np.bincount(groups), 1)
    return bool(np.var(z - means[groups]) < 0.01 * np.var(z))


def is_calendar(values: Floats, timeline: Timeline, patterns: list[Pattern]) -> Bools:
    """The lines that merely tell the place in one of the `patterns`: a weekday, or an age."""
    found = np.zeros(len(values), bool)
    times = timeline.times
    for pattern in patterns:
        if pattern.shape == "trend":
            found |= _counts_time(values, timeline)
            continue
        if pattern.shape == "weekly":
            place = days(times, timeline.pace.step) % 7
        elif pattern.shape == "yearly":
            dates = (times // DAY).astype("M8[D]")
            months = dates.astype("M8[M]")
            place = months.astype(np.int64) % 12 * 31 + (dates - months).astype(np.int64)
        else:
            place = np.unique((times % pattern.length).round(), return_inverse=True)[1]
        # A column with few values could agree with itself at each place by chance.
        has_turns = (~np.isnan(values)).sum(axis=1) > _FEWEST_TURNS * len(np.unique(place))
        found |= has_turns & is_constant_in(values, place)
    return found


def is_trait(values: Floats, timeline: Timeline) -> Bools:
    """The lines that are constant within units, or that differ there only as an age does."""
    found = is_constant_in(values, timeline.units)
    for node in np.flatnonzero(~found).tolist():
        within, _, is_rounded = _against_time(values[node], timeline)
        is_wide = np.nanstd(values[node]) > max(_AGES_APART * within.std(), 2)
        found[node] = is_rounded and is_wide
    return found


def _counts_time(values: Floats, timeline: Timeline) -> Bools:
    """Within units, a straight line in time, but for rounding to whole numbers."""
    found = np.zeros(len(values), bool)
    for node, line in enumerate(values):
        within, off, is_rounded = _against_time(line, timeline)
        is_count = is_rounded and np.ptp(within) > 2
        found[node] = off @ off < (0.15 if is_count else 1e-8) * (within @ within)
    return found


def _against_time(line: Floats, timeline: Timeline) -> tuple[Floats, Floats, bool]:
    """Changes within units, what a line in time leaves of them, and if rounding explains that."""
    is_known = ~np.isnan(line)
    if not is_known.any():
        return np.zeros(1), np.zeros(1), False
    units, pair = timeline.units[is_known], np.stack([line, timeline.times])[:, is_known]
    x, t = pair - group_means(pair, units)[:, units]
    off = x - t * (x @ t) / max(t @ t, 1e-300)
    return x, off, bool((pair[0] % 1 == 0).all() and np.abs(off).max() < 1)
