"""Find the skewed columns that act through their logarithm, as amounts and counts mostly do.

A scale is chosen by straightness, not by normality: it is the one that related columns predict
best. Skewed noise on a straight line thus keeps its own scale.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from nocurl_core.data.profile import Profile, standard_scores
from nocurl_core.data.survey import Survey
from nocurl_core.errors import ParameterError
from nocurl_core.numerics.arrays import Floats, Ints, Singles
from nocurl_core.numerics.threads import in_slabs, in_slabs_of_lines
from nocurl_core.spec.schema import Column, LogScale

# Below this skewness a logarithm is nearly a line, and sums of curves would often get one.
_LEAST_SKEW = 0.7
# How far the origin lies beyond the short end, in mean distances from that end. The nearest gives
# the plain logarithm of a very skewed amount, and the farthest is milder than a square root.
_OFFSETS = np.float32(3) ** np.arange(-5, 2, dtype=np.float32)
_FIRST_TRY = 3
_NEIGHBOURS = 8
_CELLS_AT_ONCE = 2**15
# A logarithm also flatters skewed noise a little. So the odds of explained to unexplained must rise
# this much over all skewed columns; or else one by itself must leave this much less unexplained.
_GAIN_IN_COMPANY, _GAIN_ALONE = 0.22, 0.3


def with_scales(
    columns: list[Column], survey: Survey, shape: Profile, named: Mapping[str, str]
) -> list[Column]:
    """`named` holds the scales that the user gave."""
    columns, values = list(columns), survey.sample.values
    chance = 4 * (6 / values.shape[1]) ** 0.5
    skewed = np.flatnonzero(np.abs(shape.skew) > max(_LEAST_SKEW, chance)).tolist()
    nodes = [at for at in skewed if _is_amount(columns[at]) and columns[at].name not in named]
    edges = np.where(shape.skew > 0, survey.low, survey.high)[nodes].tolist()
    spans = _spans(values, np.array(nodes), edges).tolist() if nodes else []
    for node, edge, span in zip(nodes, edges, spans, strict=True):
        # Cells near the limits of a float can leave no room for an origin.
        if abs(edge) * 1e-12 < abs(span) < 1e150:
            scale = LogScale(origin=edge - span, edge=edge)
            columns[node] = columns[node].model_copy(update={"scale": scale})
    for node, column in enumerate(columns if named else ()):
        if named.get(column.name) == "log":
            columns[node] = _logged(column, float(survey.low[node]))
    return columns


def _is_amount(column: Column) -> bool:
    return column.kind in ("number", "count", "mostly_zero")


def _logged(column: Column, low: float) -> Column:
    """log(x), or log(1 + x - its least value) if that is not positive."""
    if not _is_amount(column):
        raise ParameterError(
            f"scales: {column.name!r} is {column.kind!r}, which has no logarithm. "
            "Give it the kind 'number', or remove its scale."
        )
    scale = LogScale(origin=0 if low > 0 else low - max(1, -low * 1e-9), edge=low)
    return column if column.is_unused else column.model_copy(update={"scale": scale})


def _spans(values: Floats, nodes: Ints, edges: list[float]) -> Floats:
    """For each of `nodes`, how far its edge lies from its origin; 0 to keep its own scale."""
    distances = values[nodes] - np.array(edges)[:, None]
    usual = np.nanmean(distances, axis=1)
    distances = (distances / usual[:, None]).astype(np.float32)
    raw = standard_scores(values)
    z = raw.copy()
    z[nodes] = standard_scores(np.log(distances + _OFFSETS[_FIRST_TRY]))
    neighbours = _nearest(z, nodes)
    choice, (best, plain, alone) = np.zeros(len(nodes), np.int64), np.zeros((3, len(nodes)))

    def judge(slab: slice, others: Singles, is_last: bool) -> None:
        own, near = raw[nodes[slab], None], neighbours[slab]
        logs = np.log(distances[slab, None] + _OFFSETS[:, None])
        logs = standard_scores(logs.reshape(-1, z.shape[1])).reshape(logs.shape)
        candidates = np.concatenate([logs, own], axis=1)
        shares = _explained(candidates, others[near])
        choice[slab], best[slab] = shares.argmax(axis=1), shares.max(axis=1)
        z[nodes[slab]] = candidates[np.arange(len(own)), choice[slab]]
        if is_last:
            plain[slab], alone[slab] = _explained(own, raw[near])[:, 0], shares[:, -1]

    # Each round judges all columns against the last round's, so that their order changes nothing.
    for is_last in (False, True):
        work = partial(judge, others=z.copy(), is_last=is_last)
        in_slabs(work, len(nodes), _CELLS_AT_ONCE // z.shape[1] + 1)
    chance = len(nodes) * 10 / z.shape[1]
    # A logarithm also straightens some curves, so one column is poor company.
    needed = _GAIN_IN_COMPANY * (2 if len(nodes) == 1 else 1)
    is_usual = (best - plain).sum() > needed * plain @ (1 - plain) + chance
    is_better = 1 - best < (1 - (0 if is_usual else _GAIN_ALONE)) * (
        1 - np.maximum(plain, alone * (not is_usual))
    )
    spans: Floats = np.append(_OFFSETS, 0)[choice] * usual * is_better
    return spans


def _nearest(z: Singles, nodes: Ints) -> Ints:
    """The other columns most correlated with each of `nodes`."""
    count = min(_NEIGHBOURS, len(z) - 1)

    def nearest_to(slab: slice) -> Ints:
        distance = -np.abs(z[nodes[slab]] @ z.T)
        distance[np.arange(len(distance)), nodes[slab]] = 1
        return np.argpartition(distance, count - 1, axis=1)[:, :count].copy()

    return np.concatenate(in_slabs_of_lines(nearest_to, len(nodes), z.shape[1]))


def _explained(targets: Singles, predictors: Singles) -> Floats:
    """The share of each target that the predictors explain. Both are (columns, lines, rows)."""
    rows, across = targets.shape[2], predictors.swapaxes(1, 2)
    cross = (targets @ across).swapaxes(1, 2).astype(float) / rows
    gram = predictors @ across / rows + 1e-5 * np.eye(predictors.shape[1])
    shares: Floats = (cross * np.linalg.solve(gram, cross)).sum(axis=1)
    return shares
