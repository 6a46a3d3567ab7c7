"""Read each edge off the fitted model, in the data's own units."""

from collections.abc import Callable

import numpy as np
from pydantic import TypeAdapter

from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.discover.descent.problem import REQUIRED, Rule
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.discover.found import Found
from nocurl_core.model.equations import Equations
from nocurl_core.model.fit.sample import Sample
from nocurl_core.model.mechanisms import is_discrete
from nocurl_core.model.slopes import SlopeReader
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.result import Edge, ResultData

_EDGES = TypeAdapter(list[Edge])


def edges_of(
    result: ResultData,
    dataset: Dataset,
    found: Found,
    regression: Regression,
    rule: Rule,
    sample: Sample,
) -> list[Edge]:
    """`result` has its model, and no edges yet."""
    names, parents, children = result.nodes, regression.parents, regression.children
    scales = dataset.scales
    leading = np.append(regression.coefficients, 0)[regression.begin[:-1]]
    weights = (leading * scales[children] / scales[parents]).tolist()
    strengths = np.sqrt(np.clip(1 - 1 / regression.ratio, 0, 1)).tolist()
    is_imposed = (rule[children, parents] == REQUIRED).tolist()
    pairs = list(zip(parents.tolist(), children.tolist(), strict=True))
    # One call for all takes a third less time than one for each.
    edges = _EDGES.validate_python(
        {
            "source": names[pair[0]],
            "target": names[pair[1]],
            "weight": weight,
            "strength": strength,
            "oriented": pair not in found.open,
            "sign": 1 if weight > 0 else -1 if weight < 0 else 0,
            "imposed": imposed or None,
        }
        for pair, weight, strength, imposed in zip(
            pairs, weights, strengths, is_imposed, strict=True
        )
    )
    is_special = [bool(c.scale or c.formula) or is_discrete(c) for c in result.columns]
    if not any(is_special) and len(found.basis.owner) == len(names):
        return edges
    reader = SlopeReader(Equations(result), sample)
    # Without a curve or a product, each of a node's terms is the line of one of its parents.
    is_bent = regression.columns >= found.basis.start[len(names)]
    bent = np.repeat(children, np.diff(regression.begin))[is_bent].tolist()
    ends = np.searchsorted(children, np.arange(len(names) + 1)).tolist()
    for child in {*bent, *(b for a, b in pairs if is_special[a] or is_special[b])}:
        span = slice(ends[child], ends[child + 1])
        reader.describe(child, dict(zip(parents[span].tolist(), edges[span], strict=True)))
    return edges


def slope_resampler(result: ResultData, found: Found) -> Callable[[Moments], Floats]:
    """Gives each edge's weight or slope under a resample's moments; NaN if it has neither.

    The slope moves as far as its least-squares counterpart does.
    """
    equations = Equations(result)
    basis, d = equations.basis, len(result.nodes)
    # How fast each feature rises with its node, over the usual range. Products are flat there.
    rise = np.zeros(basis.size)
    rise[basis.start[:d]] = 1 / basis.units
    for node in {*basis.splines, *(n for n, column in enumerate(result.columns) if column.scale)}:
        ends = np.array(equations.usual_range(node))
        rise[basis.columns_of(node)] = np.diff(basis.expand_node(node, ends))[:, 0] / np.diff(ends)
    units = basis.units.copy()
    for node, column in enumerate(result.columns):
        if column.scale:
            # A small step on a log scale moves the mean by this much.
            units[node] *= abs(equations.profile.mean[node] - column.scale.origin)

    def least_squares(moments: Moments) -> Floats:
        fitted = found.weigh(moments)
        edge_of = np.repeat(np.arange(len(fitted.parents)), np.diff(fitted.begin))
        rises = fitted.coefficients * rise[fitted.columns] / moments.deviation[fitted.columns]
        scales = units[fitted.children] * moments.deviation[basis.start[fitted.children]]
        slopes: Floats = np.bincount(edge_of, rises, len(fitted.parents)) * scales
        return slopes

    drawn = np.array([e.slope if e.weight is None else e.weight for e in result.edges], float)
    offset = drawn - least_squares(found.moments)
    return lambda moments: least_squares(moments) + offset
