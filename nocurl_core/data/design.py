"""Find the settings of a designed experiment.

A setting returns to a few exact values that no rounding or counting would give, such as the chords
0.0254, 0.1016 and 0.3048. Noise from a measured cause would blur them. One such column may be a
dose or a price that a rule has set from a measurement; a design has several, varied independently.
"""

from collections.abc import Container, Sequence
from itertools import pairwise

import numpy as np

from nocurl_core.data.profile import MOST_COUNTED, Profile, standard_scores
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.notes import Note, listing
from nocurl_core.spec.schema import Column

_FEWEST_SETTINGS = 3
_ROWS_PER_VALUE = 10
# The correlation below which two settings were varied independently.
_CROSSED = 0.05


def with_settings(
    columns: list[Column], values: Floats, shape: Profile, named: Container[str]
) -> tuple[list[Column], list[Note]]:
    """`values` is the sample. Columns that the user has `named` a kind for stay as they are."""
    most = min(MOST_COUNTED, values.shape[1] // _ROWS_PER_VALUE)
    nodes = [
        node
        for node in np.flatnonzero((shape.distinct > 2) & (shape.distinct <= most)).tolist()
        if columns[node].name not in named
        and not _is_even(columns[node].codes)
        and _is_irregular(values[node])
    ]
    if len(nodes) < _FEWEST_SETTINGS:
        return columns, []
    z = standard_scores(values[nodes])
    if np.abs(z @ z.T).min() > _CROSSED * z.shape[1]:
        return columns, []
    names = [columns[node].name for node in nodes]
    message = (
        f"{listing(names)} look like the settings of an experiment, so no freely varying column "
        "was allowed to cause them. If they were measured, give them the kind 'number'."
    )
    marked = [
        column.model_copy(update={"role": "setting"}) if node in nodes else column
        for node, column in enumerate(columns)
    ]
    return marked, [Note(code="settings", columns=names, message=message)]


def _is_even(codes: Sequence[float]) -> bool:
    """A quick test that settles most columns with levels."""
    return len({b - a for a, b in pairwise(codes)}) == 1


def _is_irregular(x: Floats) -> bool:
    """Whether its common values are spaced unlike counts, and unlike their logarithms."""
    distinct, counts = np.unique(x[~np.isnan(x)], return_counts=True)
    is_common = counts >= _ROWS_PER_VALUE / 2
    steps = np.diff(distinct)[is_common[1:] & is_common[:-1]]
    if len(steps) < 2 or (np.diff(steps) < 0).all():
        return False
    return bool(np.mean(steps > 1.01 * steps.min()) >= 1 / 2)
