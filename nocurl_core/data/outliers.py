"""Find outliers, such as a sensor's 9999, so that they can be treated as missing."""

from collections.abc import Iterator

import numpy as np

from nocurl_core.data.rows import Block, Rows
from nocurl_core.data.survey import Survey
from nocurl_core.numerics.arrays import Bools, Floats

_FEWEST_ROWS = 30


def without_outliers(rows: Rows, survey: Survey) -> Rows | None:
    """`rows` with NaN for each outlier, or None if there is none."""
    sample = survey.sample
    low, high = survey.low.copy(), survey.high.copy()
    # Only columns that reach far, or whose reach is unknown, are worth sorting.
    is_near = survey.reach < 4.3
    for node in np.flatnonzero(~is_near & ~survey.basis.is_category & (low < high)).tolist():
        x = np.where(rows.forced[sample.conditions, node], np.nan, sample.values[node])
        ordered = np.sort(x[~np.isnan(x)])
        if len(ordered) < _FEWEST_ROWS:
            continue
        below, above = -_fence(-ordered[::-1]), _fence(ordered)
        if below > low[node] and not _is_an_event(sample, node, x < below):
            low[node] = below
        if above < high[node] and not _is_an_event(sample, node, x > above):
            high[node] = above
    fenced = np.flatnonzero((low > survey.low) | (high < survey.high))

    def blocks() -> Iterator[Block]:
        for block in rows.blocks():
            x = block.values[fenced]
            is_outlier = (x < low[fenced, None]) | (x > high[fenced, None])
            is_outlier &= ~rows.forced[:, fenced][block.conditions].T
            values = block.values.copy()
            values[fenced] = np.where(is_outlier, np.nan, x)
            yield block._replace(values=values)

    return rows._replace(blocks=blocks) if len(fenced) else None


def _fence(ordered: Floats) -> float:
    """Where the upper tail breaks off. A long tail that thins out gradually has no outliers.

    A break is a gap wider than the middle nine tenths of the data, and than all before it.
    """
    tail = len(ordered) // 20
    middle, spread = ordered[len(ordered) // 2], ordered[-1 - tail] - ordered[tail]
    if spread == 0:
        return np.inf
    values = ordered[-1 - tail :]
    fences = values + np.maximum(values - middle, spread)
    return float(fences[np.append(values[1:] > fences[:-1], True).argmax()])


def _is_an_event(sample: Block, node: int, is_far: Bools) -> bool:
    """Far values that vary, and that another column moves with, are a rare cause at work."""
    far = sample.values[node, is_far]
    if len(far) < 3 or 2 * len(np.unique(far)) <= len(far):
        return False
    others = np.delete(sample.values, node, axis=0)
    usual = others[:, ~is_far]
    low, high = np.fmin.reduce(usual, axis=1), np.fmax.reduce(usual, axis=1)
    is_outside = (others[:, is_far] < low[:, None]) | (others[:, is_far] > high[:, None])
    return bool((is_outside.mean(axis=1) > 0.5).any())
