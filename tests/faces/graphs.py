"""Results built by hand, so that what reads them is tested apart from the search."""

from graphlib import TopologicalSorter
from itertools import pairwise

from nocurl_core import Edge, Result
from nocurl_core.spec.result import sign_of
from nocurl_core.spec.versions import RESULT_VERSION

AWKWARD_NAMES = [
    "a:b",
    "<b>x</b>",
    "=1+1",
    "温度温度温度",
    'a "b"',
    "x\\",
    "x[t-1]",
    "R&D; 5%, net",
    "&lt; &nosuch;",
    "\\N",
    "%1",
    "two\nlines",
    "\x1b[31mred",
    "'quoted'",
    "(hidden)",
    "[selected]",
    "node",
    "1",
]


def edge(source, target, weight=1.0, *, strength=0.5, oriented=True, **more):
    more.setdefault("sign", sign_of(weight, more.get("curve")))
    return Edge(
        source=source, target=target, weight=weight, strength=strength, oriented=oriented, **more
    )


def graph(edges, *, loose=(), **more):
    sorter = TopologicalSorter()
    for each in edges:
        sorter.add(each.target, each.source)
    order = [*sorter.static_order(), *loose]
    potential = {node: position / len(order) for position, node in enumerate(order)}
    more.setdefault("version", RESULT_VERSION)
    return Result(nodes=order, edges=edges, order=order, potential=potential, rows_used=100, **more)


def awkward_graph():
    """Chains of awkward names with every kind of edge, and an unconnected node."""
    kinds = [
        {"weight": 1e-05},
        {"weight": -2.5, "oriented": False},
        {"weight": None, "slope": 0.2},
        {"weight": 3e20, "confidence": 0.8, "weight_interval": (1, 4e20), "imposed": True},
    ]
    pairs = [pair for start in range(3) for pair in pairwise(AWKWARD_NAMES[start::3])]
    edges = [edge(*pair, **kinds[number % len(kinds)]) for number, pair in enumerate(pairs)]
    return graph(edges, loose=["alone"])
