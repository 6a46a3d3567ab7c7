"""Decide which pairs of causes act together, from what a straight model leaves unexplained."""

from functools import cache
from itertools import combinations
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from nocurl_core.data.basis import Product
from nocurl_core.data.profile import standard_scores
from nocurl_core.discover.descent.problem import FORBIDDEN
from nocurl_core.discover.refined.residuals import Residuals
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.numerics.arrays import Floats, Ints, Singles
from nocurl_core.numerics.jit import kernel
from nocurl_core.numerics.threads import in_slabs_of_lines

# In z² a row. Related columns show products that are not there. To steer a search, theirs needs
# half of the most that a product of two Gaussian columns can show.
_ESSENTIAL_SHARE = 0.05
# A smaller product of a model that is not sound changes no edge.
_VISIBLE = 0.02
_WIDEST = 16
# The z at which the size of a residual follows that of a column, and how many such are followed up.
_SUSPICIOUS, _MOST_SUSPECTS = 4.0, 4
_USUAL_WIDTH = 200


class Products(NamedTuple):
    found: list[Product]
    is_essential: list[bool]


def choose_products(scoring: Scoring, left: Residuals, room: int, may_steer: bool) -> Products:
    """Those of each trio in which one's residual follows the others' product, the best first.

    The pilot may have the trio's edges the wrong way round, so all three products are offered if
    they `may_steer` the search. Together they have at most `room` features.
    """
    dataset, basis, z = scoring.dataset, scoring.basis, scoring.dataset.z_scores
    node_of = basis.node_of_column
    child, a, b = np.hstack([_among_parents(left), _by_spread(left, z, node_of)]).copy()
    gains, rows = _gains(left.lines, z, child, a, b), z.shape[1]
    bar = scoring.charges.new_term
    pairs: dict[tuple[int, ...], bool] = {}
    for at in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > bar)]:
        target, *causes = trio = [int(child[at]), *node_of[[a[at], b[at]]].tolist()]
        if len(set(trio)) < 3 or (scoring.rule[target, causes] == FORBIDDEN).any():
            continue
        straight = rows * dataset.moments.S[0, basis.start[target], [a[at], b[at]]] ** 2
        # The chance of a yes is S-shaped in the sum of its causes, which looks like a product.
        if dataset.columns[target].levels and gains[at] < straight.sum():
            continue
        strangers = {cause for cause in causes if not left.joins(target, cause)}
        is_moderator = any(
            all(dataset.are_unrelated(stranger, other) for other in trio if other != stranger)
            for stranger in strangers
        )
        is_essential = gains[at] > max(
            straight.min(), (_VISIBLE / 2 if is_moderator else _ESSENTIAL_SHARE) * rows
        )
        for pair in combinations(sorted(trio), 2):
            brings_one = bool(is_essential and strangers.intersection(pair))
            if may_steer or brings_one or (target not in pair and gains[at] > _VISIBLE * rows):
                pairs[pair] = pairs.get(pair, False) or brings_one

    @cache
    def centre(node: int) -> Floats:
        features = basis.expand_node(node, dataset.sample.values[node])
        return np.asarray(np.nanmean(features, axis=1))

    products, widths = Products([], []), np.diff(basis.start)
    for (first, second), is_essential in pairs.items():
        if (width := widths[first] * widths[second]) <= min(_WIDEST, room):
            products.found.append(Product(first, second, (centre(first), centre(second))))
            products.is_essential.append(is_essential)
            room -= width
    return products


def _among_parents(left: Residuals) -> Ints:
    """(3, trios): each child with every two features of its family."""
    fitted = left.regression
    children = np.repeat(fitted.children, np.diff(fitted.begin))
    later = np.searchsorted(children, children, side="right") - np.arange(len(children)) - 1
    first = np.repeat(np.arange(len(children)), later)
    second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later)
    return np.stack([children[first], fitted.columns[first], fitted.columns[second]])


def _by_spread(left: Residuals, z: Singles, node_of: Ints) -> Ints:
    """A product with no straight part leaves noise whose size follows that of a factor."""
    sizes = standard_scores(np.abs(z)).T
    # The bar rises with the width, so that chance brings no more suspects for each node.
    bar = sqrt(z.shape[1] * (_SUSPICIOUS**2 + 2 * log(max(len(z) / _USUAL_WIDTH, 1))))

    def trios_of(slab: slice) -> Ints:
        follows = standard_scores(np.abs(left.lines[slab])) @ sizes
        at, a = np.divmod(np.flatnonzero(follows > bar), len(z))
        is_other = node_of[a] != slab.start + at
        at, a = at[is_other], a[is_other]
        ranked = np.lexsort((-follows[at, a], at))
        ranked = ranked[np.arange(len(at)) - np.searchsorted(at, at) < _MOST_SUSPECTS]
        child, a = slab.start + at[ranked], a[ranked]
        partners = np.abs((left.lines[child] * z[a]) @ z.T)
        partners[(node_of == child[:, None]) | (node_of == node_of[a, None])] = 0
        return np.stack([child, a, partners.argmax(axis=1)])

    return np.hstack(in_slabs_of_lines(trios_of, *left.lines.shape))


@kernel
def _gains(residuals: Singles, z: Singles, child: Ints, a: Ints, b: Ints) -> Floats:
    """For each trio, z² of the residual on the product, in a form that holds under uneven noise."""
    gains = np.empty(len(child))
    for at in range(len(child)):
        r, x, y = residuals[child[at]], z[a[at]], z[b[at]]
        total = squares = np.float32(0)
        for row in range(len(r)):
            product = r[row] * x[row] * y[row]
            total, squares = total + product, squares + product * product
        gains[at] = total * total / squares if squares > 0 else 0.0
    return gains
