"""Trends and cycles, as functions of time."""

import numpy as np

from nocurl_core.data.context.timeline import DAY, Timeline, days
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.context import Pattern, Shape

_WEEK, _YEAR = 7 * DAY, 365.2425 * DAY
# The lengths of a cycle in a plain counter, if it counts quarters, days, months, hours or weeks.
_COUNTED_CYCLES = (4, 7, 12, 24, 52, 365.2425)
_HARMONICS = (1, 2, 4, 6, 12)
GENTLE_TREND = 5
_TREND_SHAPES = (1, GENTLE_TREND, 10, 20, 40)
_FEWEST_TURNS = 1.9
_ROWS_PER_FUNCTION = 10


def functions(pattern: Pattern, times: Floats, step: float) -> Floats:
    """(functions, rows). Those of a pattern with less detail come first.

    Outside the times that it was fitted to, a trend stays where it ended.
    """
    # A panel has few different times.
    times, rows = np.unique(times, return_inverse=True)
    phase = (times - pattern.origin) / pattern.length
    if pattern.shape == "trend":
        phase = np.clip(phase, 0, 1)
        # Cosines are flat at both ends, so a line and a parabola give the slopes there.
        waves = np.cos(np.pi * np.outer(np.arange(1, pattern.detail - 1), phase))
        return np.vstack([phase, phase**2, waves])[: pattern.detail, rows]
    if pattern.shape == "weekly":
        phase = days(times, step) / 7
    angles = 2 * np.pi * np.outer(np.arange(1, pattern.detail + 1), phase % 1)
    waves = np.stack([np.cos(angles), np.sin(angles)], axis=1).reshape(
        2 * pattern.detail, len(times)
    )
    if pattern.shape == "weekend":
        waves *= days(times, step) % 7 >= 5
    return waves[:, rows]


def stacked(patterns: list[Pattern], times: Floats, step: float) -> Floats:
    return np.vstack([np.empty((0, len(times))), *(functions(p, times, step) for p in patterns)])


def ladders(timeline: Timeline, in_seconds: bool) -> list[list[Pattern]]:
    """For the trend, and each cycle that the times could show, the patterns of rising detail."""
    times = np.unique(timeline.times)
    origin, span = float(times[0]), float(times[-1] - times[0])
    if not span:
        return []
    step, most = float(np.median(np.diff(times))), len(timeline.times) / _ROWS_PER_FUNCTION

    def ladder(shape: Shape, length: float, details: list[int]) -> list[Pattern]:
        return [
            Pattern(shape=shape, origin=origin, length=length, detail=detail)
            for detail in sorted(set(details))
            if 2 * detail <= max(most, 2)
        ]

    cycles: list[tuple[Shape, float]] = [("cycle", length) for length in _COUNTED_CYCLES]
    if in_seconds:
        cycles = [("daily", DAY), ("weekly", _WEEK), ("yearly", _YEAR)]
        cycles += [("weekend", DAY)] if span > _FEWEST_TURNS * _WEEK else []
    found = [ladder("trend", span, [min(count, len(times) - 1) for count in _TREND_SHAPES])]
    for shape, length in cycles:
        finest = 3 if shape == "weekly" else int(length / step / 2 + 0.1)
        if span + step >= _FEWEST_TURNS * length and 2 * step < 1.1 * length:
            found.append(ladder(shape, length, [min(count, finest) for count in _HARMONICS]))
    return [each for each in found if each]
