"""Tell yes/no columns, ordered levels, coded categories, counts and amounts from plain numbers.

Whatever bears on the graph is told from how values repeat and relate, never from their units.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nocurl_core.data.profile import Profile, standard_scores
from nocurl_core.data.survey import Survey
from nocurl_core.errors import ParameterError
from nocurl_core.numerics.arrays import Bools, Floats, Ints, Singles
from nocurl_core.spec.schema import Column, Kind

# The most distinct values that are taken as levels: a rating from 0 to 10, or the months.
_MOST_LEVELS = 12
# Fewer rows for each value, and a short table of measurements would pass for levels.
_ROWS_PER_LEVEL = 5
_MOST_NAMED_LEVELS = 1000
_MOSTLY = 0.3
# Counts start at 0 or 1, and pile up there. Other whole numbers, such as ages, are plain numbers.
_SKEW_OF_COUNTS = 0.5
# Levels are a mere code if a line through them misses this share of what they say about others.
_ZIGZAG = 0.3
# The χ² beyond its degrees of freedom at which a relation is no accident, among many columns.
_EVIDENT = 40


def with_kinds(
    columns: list[Column], survey: Survey, shape: Profile, named: Mapping[str, Kind]
) -> list[Column]:
    """`named` holds the kinds that the user gave."""
    columns, values = list(columns), survey.sample.values
    could_count = (survey.low == 0) | (survey.low == 1)
    is_notable = (shape.distinct <= _MOST_LEVELS) | (shape.floor >= _MOSTLY) | could_count
    guessed = []
    for node, column in enumerate(columns):
        if column.name in named:
            columns[node] = _as_named(column, values[node], named[column.name])
        elif is_notable[node] and not (column.levels or column.is_unused):
            update = _guess(values[node], shape, node)
            columns[node] = column.model_copy(update=update)
            guessed += [node] if _could_be_codes(update.get("values", ())) else []
    if guessed:
        z = standard_scores(values)
        slabs = np.array_split(guessed, len(guessed) // 64 + 1)
        coded = [
            node for slab in slabs for node in slab[_zigzag(slab, columns, values, z)].tolist()
        ]
        # Codes come in company, and some fall in a plausible order by chance.
        for node in guessed if 2 * len(coded) > len(guessed) + 1 else coded:
            columns[node] = columns[node].model_copy(update={"kind": "category"})
    return columns


def _could_be_codes(values: tuple[float, ...]) -> bool:
    """Over two values that are whole steps apart, as 1, 2, 3 and 9 are."""
    steps = np.diff(values)
    return len(steps) > 1 and np.allclose(steps / steps.min(), np.rint(steps / steps.min()))


def _guess(x: Floats, shape: Profile, node: int) -> dict[str, Any]:
    x = x[~np.isnan(x)]
    is_count = shape.skew[node] > _SKEW_OF_COUNTS and (x == np.rint(x)).all() and x.min() >= 0
    if shape.distinct[node] <= _MOST_LEVELS:
        distinct, counts = np.unique(x, return_counts=True)
        if len(distinct) == 2:
            return _levels("yes_no", distinct)
        if len(x) >= _ROWS_PER_LEVEL * len(distinct):
            thins_out = distinct[0] == 0 and counts[-1] < len(x) / 100
            return _levels("count" if is_count and thins_out else "ordinal", distinct)
    if is_count and 1 in x:
        return {"kind": "count"}
    return {"kind": "mostly_zero"} if shape.floor[node] >= _MOSTLY else {}


def _levels(kind: Kind, distinct: Floats) -> dict[str, Any]:
    values = tuple(distinct.tolist())
    labels = tuple(repr(value).removesuffix(".0") for value in values)
    return {"kind": kind, "levels": labels, "values": values}


def _as_named(column: Column, x: Floats, kind: Kind) -> Column:
    update: dict[str, Any] = {"kind": kind}
    problem = f"kinds: {column.name!r} cannot be {kind!r}"
    if kind in ("number", "count", "mostly_zero"):
        if column.levels:
            raise ParameterError(f"{problem}, as it holds text. Use 'ordinal' or 'category'.")
        return column.model_copy(update=update)
    if not column.levels:
        update = _levels(kind, np.unique(x[~np.isnan(x)]))
    count = len(column.levels or update["levels"])
    if count > (most := 2 if kind == "yes_no" else _MOST_NAMED_LEVELS):
        raise ParameterError(f"{problem}: it has {count:,} values, and may have {most:,}.")
    return column.model_copy(update=update)


def _zigzag(nodes: Ints, columns: list[Column], values: Floats, z: Singles) -> Bools:
    """For each node: whether others' means go up and down over its levels, instead of with them."""
    codes = np.zeros((len(nodes), _MOST_LEVELS))
    sums, counts = np.zeros((len(nodes), _MOST_LEVELS, len(z))), np.zeros(codes.shape)
    for at, node in enumerate(nodes.tolist()):
        own = np.array(columns[node].codes)
        indicators = (values[node] == own[:, None]).astype(np.float32)
        codes[at, : len(own)], counts[at, : len(own)] = own - own[0], indicators.sum(axis=1)
        sums[at, : len(own)] = indicators @ z.T
        sums[at, :, node] = 0
    shares, levels = counts / counts.sum(axis=1, keepdims=True), (counts > 0).sum(axis=1)[:, None]
    sums -= sums.sum(axis=1, keepdims=True) * shares[:, :, None]
    lines = np.stack([counts.cumsum(axis=1) - counts / 2, codes], axis=1)
    lines -= lines @ shares[:, :, None]
    explained = (sums**2 / np.maximum(counts, 1)[:, :, None]).sum(axis=1)
    straight = ((lines @ sums) ** 2 / (lines**2 @ counts[:, :, None])).max(axis=1)
    is_related = explained > levels + _EVIDENT
    missed = ((explained - straight - (levels - 2)) * is_related).sum(axis=1)
    return np.asarray(missed > np.maximum(_ZIGZAG * (explained * is_related).sum(axis=1), _EVIDENT))
