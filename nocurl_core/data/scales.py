"""Between a column's own units and the scale on which it acts."""

import numpy as np

from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.schema import LogScale


def to_scale(x: Floats, scale: LogScale | None) -> Floats:
    """Rises with x, and is 0 at the scale's edge."""
    if scale is None:
        return x
    span = scale.edge - scale.origin
    away = (x - scale.edge) / span
    scaled: Floats = np.sign(span) * (np.log1p(np.maximum(away, 0)) + np.minimum(away, 0))
    return scaled


def from_scale(y: Floats, scale: LogScale | None) -> Floats:
    """The inverse of `to_scale`."""
    if scale is None:
        return y
    span = scale.edge - scale.origin
    away = y * np.sign(span)
    x: Floats = scale.edge + span * (np.expm1(np.maximum(away, 0)) + np.minimum(away, 0))
    return x
