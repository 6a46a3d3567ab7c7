"""Find exact sums and products among the columns, such as a total beside its parts."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from nocurl_core.data.dataset import Dataset
from nocurl_core.data.links import strongest_links
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.spec.schema import Formula

# The share of its variance that rounding may leave of a column that others determine.
_ROUNDED = 1e-4
_MOST_DECIMALS = 6
_NEIGHBOURS = 12
# An exact relation shows in any rows that outnumber the columns.
_SPARE_ROWS = 200


class Relation(NamedTuple):
    """Σ weights · members is constant; for a product, so is that sum of their logarithms.

    `weights` are for standardised columns.
    """

    form: Literal["sum", "product"]
    members: Ints
    weights: Floats


def relations(
    dataset: Dataset, nodes: Ints, tolerance: float, take_out: Callable[[Relation], int]
) -> None:
    """Hand each relation among `nodes` to `take_out`, which says which member to go on without.

    A relation leaves less than `tolerance` of a variance unexplained, or only what rounding can.
    """
    values, gone = dataset.sample.values, set[int]()

    def search(form: Literal["sum", "product"], among: Ints, S: Floats, rows: float) -> None:
        may_round = _steps(values[among, :_SPARE_ROWS]).any()
        for bound in (tolerance, _ROUNDED)[: 1 + may_round]:
            for suspects in _suspect_groups(S, rows, bound):
                is_new = True
                while is_new:
                    is_new, left = False, suspects[~np.isin(among[suspects], list(gone))]
                    # A relation that has lost a member is looked for again in the next round.
                    for members, weights in _dependent(S, left, bound):
                        found = Relation(form, among[members], weights)
                        is_whole = len(members) > 1 and gone.isdisjoint(found.members.tolist())
                        if is_whole and (bound == tolerance or _is_rounded(found, values)):
                            gone.add(take_out(found))
                            is_new = True

    is_as_read = not (dataset.background or any(dataset.columns[node].scale for node in nodes))
    if is_as_read or not (own := _correlations(values[nodes])):
        features, S = dataset.basis.start[nodes], dataset.moments.S[0]
        S = S if len(features) == len(S) else S[np.ix_(features, features)]
        own = S, dataset.rows * dataset.observed[nodes].min(initial=1.0)
    search("sum", nodes, *own)
    head = values[nodes, :_SPARE_ROWS]
    amounts = nodes[~(head < 0).any(axis=1) & ((head == 0).mean(axis=1) < 0.2)]
    if len(amounts) > 2 and (
        own := _correlations(np.log(values[amounts, : 5 * len(amounts) + 1000]))
    ):
        search("product", amounts, *own)


def formula_of(relation: Relation, node: int, dataset: Dataset) -> Formula | None:
    """`node` as computed from the other members; None if too few rows hold them all."""
    inputs = relation.members[relation.members != node]
    fit = _fit(relation, np.append(inputs, node), dataset.sample.values)
    if fit is None:
        return None
    numbers, constant, _ = fit
    return Formula(
        form=relation.form,
        inputs={dataset.names[at]: float(each) for at, each in zip(inputs, numbers, strict=True)},
        constant=float(np.exp(constant) if relation.form == "product" else constant),
    )


def _fit(relation: Relation, members: Ints, values: Floats) -> tuple[Floats, float, Floats] | None:
    """The last member's slopes on the others, the constant, and each row's residual."""
    x = np.log(values[members]) if relation.form == "product" else values[members]
    is_whole = np.isfinite(x).all(axis=0)
    if is_whole.sum() <= len(members):
        return None
    mean, spread = x[:, is_whole].mean(axis=1), x[:, is_whole].std(axis=1)
    z = np.nan_to_num((x[:, is_whole].T - mean) / spread)
    slopes = np.linalg.lstsq(z[:, :-1], z[:, -1])[0] * np.nan_to_num(spread[-1] / spread[:-1])
    # People's formulas have round numbers, which rounded cells blur.
    error = np.sqrt(
        np.mean((x[-1] - mean[-1] - slopes @ (x[:-1] - mean[:-1, None]))[is_whole] ** 2)
    )
    is_round = np.abs(slopes - np.rint(slopes)) < 1e-9 + error / spread[:-1]
    slopes = np.where(is_round & (np.rint(slopes) != 0), np.rint(slopes), slopes)
    constant = float(mean[-1] - slopes @ mean[:-1])
    return slopes, constant, np.where(is_whole, x[-1] - constant - slopes @ x[:-1], 0.0)


def _is_rounded(relation: Relation, values: Floats) -> bool:
    """Whether every row's residual is within what rounding its cells can give."""
    members = relation.members
    fit = _fit(relation, members, values)
    if fit is None:
        return False
    steps = _steps(values[members])[:, None] * np.ones(values.shape[1])
    if relation.form == "product":
        steps = np.nan_to_num(steps / values[members], posinf=0)
    return bool((np.abs(fit[2]) <= np.abs(np.append(fit[0], 1)) @ steps).all())


def _steps(values: Floats) -> Floats:
    """The last decimal place of each line; 0 if it has many."""
    steps, is_gap = np.zeros(len(values)), np.isnan(values)
    for decimals in range(_MOST_DECIMALS, -1, -1):
        is_round = ((values.round(decimals) == values) | is_gap).all(axis=1)
        if not is_round.any():
            break
        steps[is_round] = 10.0**-decimals
    return steps


def _correlations(values: Floats) -> tuple[Floats, float] | None:
    """Of some rows without gaps, and their number; None if there are too few."""
    whole = np.flatnonzero(np.isfinite(values).all(axis=0))
    if len(whole) < min(len(values) + 5, values.shape[1]):
        return None
    some = whole[:: max(len(whole) // (5 * len(values) + 1000), 1)]
    S = np.atleast_2d(np.nan_to_num(np.corrcoef(values[:, some])))
    np.fill_diagonal(S, 1)
    return S, len(some)


def _unexplained(S: Floats, ridge: float) -> Floats:
    """The share of each column's variance that the columns before it leave."""
    try:
        factor = np.linalg.cholesky(S + ridge * np.eye(S.shape[-1]))
    except np.linalg.LinAlgError:
        return _unexplained(S, 30 * ridge)
    shares: Floats = np.diagonal(factor, axis1=-2, axis2=-1) ** 2
    return shares


def _suspect_groups(S: Floats, rows: float, tolerance: float) -> Iterator[Ints]:
    if rows > len(S) + 5:
        yield np.arange(len(S))
        return
    # With fewer rows than columns, any large set is dependent by chance: look at near ones only.
    size = min(_NEIGHBOURS, int(rows) // 2, len(S))
    if size >= 2 and rows >= 5:
        groups = np.sort(strongest_links(S, np.arange(len(S)), size)[0], axis=1)
        shares = _unexplained(S[groups[:, :, None], groups[:, None, :]], tolerance / 1000)
        yield from groups[shares.min(axis=1) < tolerance]


def _dependent(S: Floats, group: Ints, tolerance: float) -> Iterator[tuple[Ints, Floats]]:
    """Sets among `group`, each with the weights that make it add up to zero."""
    part = S if len(group) == len(S) else S[np.ix_(group, group)]
    shares = _unexplained(part, tolerance / 1000)
    is_dependent = shares < tolerance
    if is_dependent.any():
        free, dependent = group[~is_dependent], group[is_dependent]
        solved = np.linalg.solve(S[np.ix_(free, free)], S[np.ix_(free, dependent)])
        for column, weights, share in zip(dependent, solved.T, shares[is_dependent], strict=True):
            is_used = np.abs(weights) > max(3 * share**0.5, 1e-3)
            yield np.append(free[is_used], column), np.append(weights[is_used], -1)
