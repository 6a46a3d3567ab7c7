"""Sets of rows that may depend on each other, but hardly on the other sets."""

from nocurl_core.data.context.timeline import Timeline
from nocurl_core.data.survey import is_among_first
from nocurl_core.numerics.arrays import Bools, Ints

# With fewer, the spread between clusters is itself too unsure for an interval.
_FEWEST_CLUSTERS = 20
# A part of a table keeps this many units, and runs of this many times, if the table has them.
_UNITS_KEPT, _RUN_KEPT = 50, 500


def clusters_of(timeline: Timeline, lags: int) -> Ints:
    """Whole units if there are enough of them, and runs of time otherwise."""
    if timeline.unit_count >= _FEWEST_CLUSTERS:
        return timeline.units
    moments = timeline.moments
    runs = moments // max(lags + 1, round((moments.max() + 1) ** (1 / 3)))
    count = runs.max() + 1
    return runs if count >= _FEWEST_CLUSTERS else timeline.units * count + runs


def part_of(timeline: Timeline, most: int) -> Bools:
    """About `most` rows, as whole units and long runs of time, spread over the table."""
    share = min(most / len(timeline.numbers), 1.0)
    of_units = min(max(share, _UNITS_KEPT / timeline.unit_count), 1.0)
    is_kept = is_among_first(timeline.units, of_units)
    if share < of_units:
        moments = timeline.moments
        run = max(min(_RUN_KEPT, int(share / of_units * moments.max()) // 8), 1)
        is_kept &= is_among_first(moments // run, share / of_units)
    return is_kept
