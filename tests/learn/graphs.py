"""Small tables with known graphs, and ways to look at a result."""

import numpy as np
import pandas as pd

from nocurl_core.simulate import linear_problem


def standard_frame(d=12, seed=0, degree=3, **options):
    rows, weights = linear_problem(d, degree, seed, suite="standard", **options)
    return pd.DataFrame(rows, columns=[f"v{i}" for i in range(d)]), weights


def chain(n=1000, seed=0, noise=None):
    """a → b → c."""
    rng = np.random.default_rng(seed)
    e = noise(rng, (3, n)) if noise else rng.normal(size=(3, n))
    b = 0.8 * e[0] + e[1]
    return pd.DataFrame({"a": e[0], "b": b, "c": -0.7 * b + e[2]})


def pairs(result):
    return {frozenset((edge.source, edge.target)) for edge in result.edges}


def arrows(result):
    return {(edge.source, edge.target) for edge in result.edges if edge.oriented}


def marks(result):
    return pairs(result), arrows(result)


def joined(*names):
    """joined("ab", "bc") is the pairs a–b and b–c."""
    return {frozenset(pair) for pair in names}


def edge(result, source, target):
    return next(e for e in result.edges if (e.source, e.target) == (source, target))


def note(result, code):
    return next((each for each in result.notes if each.code == code), None)


def assert_is_ordered(result):
    place = {name: at for at, name in enumerate(result.order)}
    assert sorted(result.order) == sorted(result.nodes)
    for each in result.edges:
        assert place[each.source] < place[each.target]
        assert result.potential[each.source] < result.potential[each.target]
        assert 0 <= each.strength <= 1
