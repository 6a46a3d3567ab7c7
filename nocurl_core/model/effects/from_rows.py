"""Estimate an effect from a table, so that it is right if either of two models is.

One model is of the target, and the other of who gets which level of the source. For a number, the
second shows in the choice of terms. For levels, rows are also weighted by their inverse chances.
"""

import numpy as np

from nocurl_core.data.context.new_rows import NewRows
from nocurl_core.errors import DataError
from nocurl_core.model.effects.estimate import (
    NO_VARIATION,
    TERMS_PER_ROW,
    Adjustment,
    Comparison,
    Estimate,
    all_levels,
    solve_gram,
)
from nocurl_core.model.effects.terms import chosen_terms
from nocurl_core.model.equations import Equations
from nocurl_core.model.fit.chances import fit_logistic
from nocurl_core.model.fit.moments import MOST_FEATURES
from nocurl_core.model.mechanisms import is_discrete, outcomes, softmax
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.spec.notes import listing

_FEWEST_ROWS, _LEAST_KEPT = 10, 0.1
# Terms and chances are fitted to about so many rows; the estimate itself uses all.
_ROWS_FOR_CHOICES = 20_000
# A row has a fair chance of a level if it has this share of the average row's.
_FAIR = 0.1
# A prior of ±0.5 on each standardised log odds keeps weights from chasing noise.
_RIDGE = 4.0
# Even an exact formula is solved to no better than this, in standard deviations.
_ROUNDING = 1e-9


def estimate_from_rows(
    equations: Equations, table: NewRows, asked: Comparison, way: Adjustment
) -> Estimate | None:
    """None if the source cannot vary by itself."""
    source, target = asked.source, asked.target
    is_absent = np.isnan(np.fmax.reduce(table.values, axis=1))
    _refuse_absent(equations, [n for n in (source, target, *way.parents) if is_absent[n]])
    rows = _usable_rows(table, asked, way)
    x = table.values[source, rows]
    _refuse_few(equations, asked, x)
    unit = equations.profile.deviation[target]
    y = outcomes(equations.columns[target], table.values[target, rows])
    y = (y - y.mean(axis=1, keepdims=True)) / unit

    others = [node for node in way.others if not is_absent[node]]
    own = _own_lines(equations, source, x)
    held = sorted([*way.parents, *_affordable(equations, table, rows, others, np.vstack([own, y]))])
    z, first_lines = _lines(equations, table, rows, own, asked, held)
    some = slice(None, None, 1 + len(rows) // _ROWS_FOR_CHOICES)
    numbers = [at for node, at in first_lines.items() if not is_discrete(equations.columns[node])]
    curved = [at for node, at in first_lines.items() if node in equations.basis.splines]
    terms = chosen_terms(z[:, some], y[:, some], len(own), numbers, curved)
    design, moving = terms.at(z), terms.moving(len(own), len(z))
    steps = terms.steps(z, _own_lines(equations, source, np.array([asked.low, asked.high])))

    weights, overlap = np.zeros(len(rows)), None
    if is_discrete(equations.columns[source]):
        weights, overlap = _inverse_chances(np.delete(design, [0, *moving], axis=0), x, asked, some)
    if guide := _guide(equations, table, rows, asked, held):
        moving = np.append(moving, len(design) + np.arange(len(y)))
        design, steps = np.vstack([design, guide[0]]), np.vstack([steps, guide[1]])
    gram, contrast = design @ design.T, np.zeros(len(design))
    contrast[moving] = steps.mean(axis=1)
    inverse = solve_gram(gram, np.eye(len(gram)))
    if contrast @ inverse @ contrast * len(rows) * NO_VARIATION > contrast @ contrast:
        return None
    leverage = inverse @ design
    # Weighting the residuals and adding the regression's own answer is one weighting of y.
    weights += (contrast - design @ weights) @ leverage
    slopes = y @ leverage.T
    own_pull = np.minimum(np.einsum("ij,ij->j", design, leverage), 0.99)
    by_row = slopes[:, moving] @ steps
    influence = weights * (y - slopes @ design) / np.sqrt(1 - own_pull)
    influence += (by_row - by_row.mean(axis=1, keepdims=True)) / len(rows)

    spread = all_levels(len(y) + 1) if is_discrete(equations.columns[target]) else np.eye(1)
    clusters = None if table.clusters is None else table.clusters[rows]
    error, freedom = _error(spread @ influence, weights, clusters)
    return Estimate(unit * spread @ (y @ weights), unit * error, freedom, held, overlap)


def _usable_rows(table: NewRows, asked: Comparison, way: Adjustment) -> Ints:
    """A stand-in for a blank confounder lets confounding through, so such rows go if they can."""
    is_usable = ~np.isnan(table.values[[asked.source, asked.target]]).any(axis=0)
    is_whole = is_usable & ~np.isnan(table.values[way.parents]).any(axis=0)
    is_enough = is_whole.sum() >= max(_LEAST_KEPT * is_usable.sum(), _FEWEST_ROWS)
    return np.flatnonzero(is_whole if is_enough else is_usable)


def _refuse_absent(equations: Equations, nodes: list[int]) -> None:
    if nodes:
        names = listing([equations.columns[node].name for node in nodes])
        raise DataError(f"The rows have no values of {names}, which this effect needs. Add them.")


def _refuse_few(equations: Equations, asked: Comparison, x: Floats) -> None:
    source, target = equations.columns[asked.source], equations.columns[asked.target]
    if len(x) < _FEWEST_ROWS or x.min() == x.max():
        raise DataError(
            f"The effect needs {_FEWEST_ROWS} rows that hold both {source.name!r} and "
            f"{target.name!r}, and in which the first varies. Give more rows, or none."
        )
    for code in (asked.low, asked.high) if is_discrete(source) else ():
        if np.count_nonzero(x == code) < 2:
            level = (source.levels or ())[source.codes.index(code)]
            raise DataError(f"Fewer than two rows have {level!r} for {source.name!r}. Give more.")


def _affordable(
    equations: Equations, table: NewRows, rows: Ints, others: list[int], ends: Floats
) -> list[int]:
    """With few rows or very many columns, those that go most closely with one of the `ends`."""
    widths = np.diff(equations.basis.start)[others]
    room = min(TERMS_PER_ROW * len(rows), MOST_FEATURES)
    if widths.sum() <= room:
        return others
    ends = (ends - ends.mean(axis=1, keepdims=True)) / (ends.std(axis=1, keepdims=True) + 1e-300)
    lines = (
        np.nan_to_num(_own_lines(equations, node, table.values[node, rows])) for node in others
    )
    closest = np.argsort([-np.abs(line @ ends.T).max() for line in lines], kind="stable")
    return [others[at] for at in closest[np.cumsum(widths[closest]) <= room]]


def _own_lines(equations: Equations, node: int, x: Floats) -> Floats:
    """A node's line or indicators, standardised as in the result. Blanks are NaN."""
    features, own = equations.features, equations.basis.own(node)
    lines = equations.basis.expand_own(node, x)
    standard: Floats = (lines - features.mean[own, None]) / features.deviation[own, None]
    return standard


def _lines(
    equations: Equations,
    table: NewRows,
    rows: Ints,
    own: Floats,
    asked: Comparison,
    held: list[int],
) -> tuple[Floats, dict[int, int]]:
    """The source's lines and then all that is held equal, with each node's first line."""
    blocks = [own, *(_own_lines(equations, node, table.values[node, rows]) for node in held)]
    starts = np.cumsum([0, *map(len, blocks)]).tolist()
    first_lines = dict(zip([asked.source, *held], starts, strict=False))
    # Being blank may itself say something, and stands in for the value.
    blocks += [1.0 * np.isnan(block[:1]) for block in blocks if np.isnan(block[0]).any()]
    # Holding equal what a row's unit and time add is the same as taking it out (Mundlak 1978).
    for node in (*first_lines, asked.target):
        if (spread := table.usual[node].std()) > 0:
            blocks.append(table.usual[node, rows][None] / spread)
    return np.nan_to_num(np.concatenate(blocks), copy=False), first_lines


def _guide(
    equations: Equations, table: NewRows, rows: Ints, asked: Comparison, held: list[int]
) -> tuple[Floats, Floats] | None:
    """A target's own equation as one more term, with its steps, where sums could not follow it."""
    mechanism, unit = equations.mechanism(asked.target), equations.profile.deviation[asked.target]
    is_direct = set(mechanism.parents) - set(held) == {asked.source}
    if not (is_direct and (mechanism.is_discrete or mechanism.column.scale)):
        return None
    values = {node: table.values[node, rows] for node in (asked.target, *mechanism.parents)}
    low, high = (
        mechanism.expected(values | {asked.source: np.full(len(rows), code)})
        for code in (asked.low, asked.high)
    )
    expected = mechanism.expected(values)
    return (expected - expected.mean(axis=1, keepdims=True)) / unit, (high - low) / unit


def _inverse_chances(
    covariates: Floats, x: Floats, asked: Comparison, some: slice
) -> tuple[Floats, float]:
    """Weights that make the rows of each level stand for all rows, and the share that overlap."""
    z = covariates - covariates.mean(axis=1, keepdims=True)
    z /= z.std(axis=1, keepdims=True) + 1e-300
    levels = np.stack([x == asked.low, x == asked.high, (x != asked.low) & (x != asked.high)])
    levels = levels[levels.any(axis=1)].astype(float)
    start = np.zeros((len(levels) - 1, 1 + len(z)))
    fitted = fit_logistic(z[:, some], levels[1:, some], _RIDGE, start).coefficients
    chances = softmax(fitted[:, :1] + fitted[:, 1:] @ z)[:2]
    fair = _FAIR * levels[:2].mean(axis=1, keepdims=True)
    inverse = levels[:2] / np.maximum(chances, fair / 2)
    inverse /= inverse.sum(axis=1, keepdims=True)
    return inverse[1] - inverse[0], float((chances >= fair).all(axis=0).mean())


def _error(influence: Floats, weights: Floats, clusters: Ints | None) -> tuple[Floats, float]:
    """Its degrees of freedom are few when few rows or clusters carry the weight (Satterthwaite)."""
    loads = weights * weights
    if clusters is not None:
        influence = np.array([np.bincount(clusters, line) for line in influence])
        loads = np.bincount(clusters, loads).astype(float)
    groups = max(int(np.count_nonzero(loads)), 2)
    variance = (influence * influence).sum(axis=1) * groups / (groups - 1)
    return np.sqrt(variance) + _ROUNDING, min(float(loads.sum() ** 2 / (loads @ loads)), groups - 1)
