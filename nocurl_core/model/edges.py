"""Read each edge off the fitted model, in the data's own units."""

from collections.abc import Callable

import numpy as np

from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.data.scales import from_scale
from nocurl_core.discover.descent.problem import REQUIRED, Rule
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.discover.found import Found
from nocurl_core.model.equations import Equations
from nocurl_core.model.fit import gain_of
from nocurl_core.model.mechanisms import Additive, Discrete, Exact, Mechanism, is_discrete
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.result import Curve, Edge, ResultData, sign_of, sign_of_steps

# The rows that a slope is averaged over, and those for each point of a curve.
_ROWS, _ROWS_FOR_CURVES = 4096, 256


def edges_of(
    result: ResultData, dataset: Dataset, found: Found, regression: Regression, rule: Rule
) -> list[Edge]:
    """`result` has its model, and no edges yet."""
    names, parents, children = result.nodes, regression.parents, regression.children
    scales = dataset.scales
    leading = np.append(regression.coefficients, 0)[regression.begin[:-1]]
    weights = (leading * scales[children] / scales[parents]).tolist()
    strengths = np.sqrt(np.clip(1 - 1 / regression.ratio, 0, 1)).tolist()
    is_imposed = (rule[children, parents] == REQUIRED).tolist()
    pairs = list(zip(parents.tolist(), children.tolist(), strict=True))
    edges = [
        Edge(
            source=names[pair[0]],
            target=names[pair[1]],
            weight=weight,
            strength=strength,
            oriented=pair not in found.open,
            sign=1 if weight > 0 else -1 if weight < 0 else 0,
            imposed=imposed or None,
        )
        for pair, weight, strength, imposed in zip(
            pairs, weights, strengths, is_imposed, strict=True
        )
    ]
    is_special = [bool(c.scale or c.formula) or is_discrete(c) for c in result.columns]
    if not any(is_special) and len(found.basis.owner) == len(names):
        return edges
    equations, values = Equations(result), dataset.sample.values
    values = values[:, :: 1 + values.shape[1] // _ROWS]
    for edge, (parent, child) in zip(edges, pairs, strict=True):
        mechanism = equations.mechanism(child)
        if is_special[parent] or is_special[child] or not mechanism.is_straight_in(parent):
            _describe(edge, equations, mechanism, parent, values)
    return edges


def _describe(
    edge: Edge, equations: Equations, mechanism: Mechanism, parent: int, values: Floats
) -> None:
    """Put an average slope, and perhaps a curve, in place of the least-squares weight."""
    cause, effect, features = equations.columns[parent], mechanism.column, equations.features
    owner, partner = features.owner[mechanism.terms], features.partner[mechanism.terms]
    others = {*owner[partner == parent].tolist(), *partner[owner == parent].tolist()} - {parent}
    splines = equations.basis.columns_of(parent)[len(features.own(parent)) :]
    is_curved = bool(np.isin(splines, mechanism.terms).any())
    if isinstance(mechanism, Exact):
        edge.formula, edge.imposed, is_curved, others = True, None, False, set()
    edge.interacts_with = [equations.columns[other].name for other in sorted(others)] or None
    edge.weight, edge.sign = None, 0
    if len(features.own(mechanism.node)) > 1:
        return
    # Weights are in the user's units, in which a yes may be any number.
    unit = effect.codes[1] - effect.codes[0] if is_discrete(effect) else 1.0
    if len(features.own(parent)) == 1:
        low, high = equations.usual_range(parent)
        steps = np.diff(_responses(mechanism, parent, np.array([low, high]), values), axis=0)[0]
        slope = float(np.nan_to_num(unit * steps.mean() / (high - low)))
        is_uneven = bool(others) or (isinstance(mechanism, Discrete) and bool(mechanism.table))
        edge.sign = sign_of_steps(steps.tolist()) if is_uneven else sign_of(slope, None)
        edge.weight, edge.slope = (None, slope) if is_curved or others else (slope, None)
    if is_curved or cause.kind == "category" or (is_discrete(cause) and not cause.values):
        x = np.array(cause.codes)
        if not cause.levels:
            x = from_scale(equations.basis.splines[parent].grid, cause.scale)
        some = values[:, :: 1 + values.shape[1] // _ROWS_FOR_CURVES]
        y = _responses(mechanism, parent, x, some).mean(axis=1) - mechanism.predict(some).mean()
        if isinstance(mechanism, Additive) and not effect.scale and not others:
            # The parent's own part is centred exactly, which a few rows are not.
            y += mechanism.parts(some)[parent].mean()
        is_named = cause.kind == "category" or (cause.levels and not cause.values)
        labels = list(cause.levels or ()) if is_named else x.tolist()
        edge.curve = Curve(x=labels, y=(unit * y).tolist())
        if is_curved and (edge.sign or not others):
            edge.sign = sign_of_steps(np.diff(y).tolist())


def _responses(mechanism: Mechanism, parent: int, x: Floats, values: Floats) -> Floats:
    """(x, rows): the prediction for each row, with the parent at each x."""
    lines = {node: np.tile(values[node], len(x)) for node in (mechanism.node, *mechanism.parents)}
    lines[parent] = np.repeat(x, values.shape[1])
    return mechanism.predict(lines).reshape(len(x), -1)


def slope_resampler(
    result: ResultData, dataset: Dataset, found: Found
) -> Callable[[Moments], Floats]:
    """Gives each edge's weight or slope under a resample's moments; NaN if it has neither.

    The slope moves as far as its least-squares counterpart does.
    """
    equations, values = Equations(result), dataset.sample.values
    basis, d = equations.basis, len(result.nodes)
    # How fast each feature rises with its node, over the usual range. Products are flat there.
    rise = np.zeros(basis.size)
    rise[basis.start[:d]] = 1 / basis.units
    for node in {*basis.splines, *(n for n, column in enumerate(result.columns) if column.scale)}:
        ends = np.array(equations.usual_range(node))
        rise[basis.columns_of(node)] = np.diff(basis.expand_node(node, ends))[:, 0] / np.diff(ends)
    units = basis.units * [gain_of(c, x) for c, x in zip(result.columns, values, strict=True)]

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
