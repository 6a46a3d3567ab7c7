"""Properties of the graph's layout, on random graphs."""

from itertools import combinations, pairwise

import numpy as np
import pytest

LAY_OUT = """async ([nodes, edges, frame]) => {
    const { layOut } = await import("/static/js/layout/layout.js");
    const { centres, routes, ...rest } = layOut(nodes, edges, frame);
    return {
        ...rest,
        centres: nodes.map(({ name }) => centres.get(name)),
        routes: edges.map((edge) => routes.get(edge)),
    };
}"""


@pytest.fixture
def lay_out(page, service):
    page.goto(service)

    def run(widths, edges, frame=(900, 600)):
        nodes = [{"name": f"v{i}", "width": int(w), "height": 32} for i, w in enumerate(widths)]
        links = [{"source": f"v{source}", "target": f"v{target}"} for source, target in edges]
        return page.evaluate(LAY_OUT, [nodes, links, {"width": frame[0], "height": frame[1]}])

    return run


def test_edges_run_forward_and_nothing_covers_a_node(lay_out):
    rng = np.random.default_rng(0)
    directions = set()
    for _ in range(30):
        count = rng.integers(1, 40)
        density = rng.uniform(0, 4) / count
        edges = [pair for pair in combinations(range(count), 2) if rng.random() < density]
        widths = rng.integers(44, 200, count)
        drawing = lay_out(widths, edges, rng.integers(300, 1500, 2).tolist())
        centres = np.array(drawing["centres"])
        halves = np.column_stack([widths / 2, np.full(count, 16)])
        directions.add(along := int(drawing["downward"]))

        assert (centres - halves > -1e-6).all()
        assert (centres + halves < np.add([drawing["width"], drawing["height"]], 1e-6)).all()
        for a, b in combinations(range(count), 2):
            assert (abs(centres[a] - centres[b]) > halves[a] + halves[b]).any()
        for (source, target), route in zip(edges, map(np.array, drawing["routes"]), strict=True):
            assert (np.diff(route[:, along]) > -1e-6).all()
            assert (abs(route[0] - centres[source]) < halves[source] + 1e-6).all()
            assert (abs(route[-1] - centres[target]) < halves[target] + 1e-6).all()
            points = np.concatenate([np.linspace(a, b, 5) for a, b in pairwise(route)])
            assert not (abs(points[:, None] - centres) < halves - 1e-6).all(axis=2).any()
    assert directions == {0, 1}


def test_a_tree_is_drawn_without_crossings(lay_out):
    rng = np.random.default_rng(0)
    for _ in range(10):
        edges = [(rng.integers(child), child) for child in range(1, 40)]
        drawing = lay_out([60] * 40, edges)
        along = int(drawing["downward"])
        for a, b in combinations(drawing["routes"], 2):
            if a[0][along] == b[0][along]:
                assert (a[0][1 - along] - b[0][1 - along]) * (
                    a[-1][1 - along] - b[-1][1 - along]
                ) > 0


def test_a_late_cause_stands_next_to_its_effect(lay_out):
    drawing = lay_out([60] * 5, [(0, 2), (2, 3), (3, 4), (1, 4)])
    along = int(drawing["downward"])
    assert drawing["centres"][1][along] == drawing["centres"][3][along]
