"""An edge's plot shows points that follow its fit."""

import re
from itertools import permutations

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.page.steps import csv_of, inspector, job_address, open_edge, open_result

# For each point, how far along the effect's axis it lies, and how far the fit does there.
POSITIONS = """(plot) => {
    const fit = plot.querySelector(".fit");
    const [cause, effect] = plot.querySelector(".level") ? "yx" : "xy";
    const along = Array.from({ length: 401 }, (_, step) =>
        fit.getPointAtLength((fit.getTotalLength() * step) / 400));
    return [...plot.querySelectorAll("circle")].map(({ cx, cy }) => {
        const dot = { x: cx.baseVal.value, y: cy.baseVal.value };
        const gap = (point) => Math.abs(point[cause] - dot[cause]);
        const nearest = along.reduce((a, b) => (gap(a) < gap(b) ? a : b));
        return [dot[cause], dot[effect], nearest[effect]];
    });
}"""
BOXES = "(all) => all.map((text) => text.getBoundingClientRect().toJSON())"


def positions(page):
    return np.array(inspector(page).locator(".plot").evaluate(POSITIONS)).T


def share_explained(page):
    _, points, fit = positions(page)
    return 1 - np.mean((points - fit) ** 2) / points.var()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_line_is_shown_with_the_other_causes_held_fixed(page, service, rng):
    x, other, noise = rng.normal(size=(3, 500))
    other += x
    # Taken alone, y rises with x, though x lowers it.
    table = csv_of({"x": x, "other": other, "y": 5 * other - 2 * x + 0.2 * noise + 100})
    open_result(page, service, table, knowledge={"tiers": [["x"], ["other"], ["y"]]})
    open_edge(page, "x", "y")
    expect(inspector(page)).to_contain_text("lowers y")
    assert share_explained(page) > 0.95


def test_a_curve(page, service, rng):
    x = rng.uniform(-2, 2, 500)
    table = csv_of({"x": x, "y": x**2 + 0.1 * rng.normal(size=500)})
    open_result(page, service, table, model="additive", knowledge={"tiers": [["x"], ["y"]]})
    open_edge(page, "x", "y")
    assert share_explained(page) > 0.9


@pytest.mark.parametrize("labels", [["no", "yes"], ["low", "mid", "high"], [10, 2, 3]])
def test_a_category_as_the_cause(page, service, rng, labels):
    level = rng.integers(0, len(labels), 500)
    table = csv_of({"x": np.array(labels)[level], "y": 3 * level + 0.2 * rng.normal(size=500)})
    open_result(page, service, table, categorical=["x"], knowledge={"tiers": [["x"], ["y"]]})
    open_edge(page, "x", "y")
    assert share_explained(page) > 0.95


@pytest.mark.parametrize(
    ("labels", "words"),
    [(["low", "medium", "high"], "medium"), (["tram", "bus", "car"], "Chance that y")],
)
def test_a_category_as_the_effect(page, service, rng, labels, words):
    x, noise = rng.normal(size=(2, 500))
    labels = np.array(labels)[np.digitize(x + noise / 2, [-0.5, 0.5])]
    open_result(page, service, csv_of({"x": x, "y": labels}), knowledge={"tiers": [["x"], ["y"]]})
    open_edge(page, "x", "y")
    expect(inspector(page).locator("figure")).to_contain_text(words)
    assert share_explained(page) > 0.6


def test_one_wild_cell_does_not_part_the_line_from_the_points(page, service, rng):
    x, other, noise = rng.normal(size=(3, 500))
    y = x + other + 0.1 * noise
    x[0], other[100], y[200] = 9999, 9999, 9999
    table = csv_of({"x": x, "other": other, "y": y})
    open_result(page, service, table, knowledge={"tiers": [["x", "other"], ["y"]]})
    open_edge(page, "x", "y")
    assert share_explained(page) > 0.9


def test_a_yes_no_effect_has_one_sign_in_words_colour_points_and_line(page, service, rng):
    x, other = rng.normal(size=(2, 4000))
    other += x
    # Taken alone, "yes" grows rarer with x, though x makes it likelier.
    y = np.where(x - 2 * other + rng.logistic(size=4000) > 0, "yes", "no")
    table = csv_of({"x": x, "other": other, "y": y})
    open_result(page, service, table, knowledge={"tiers": [["x"], ["other"], ["y"]]})
    open_edge(page, "x", "y")
    expect(inspector(page)).to_contain_text("raises the chance that y is yes")
    expect(page.locator(".edge.selected")).to_contain_class("raises")
    across, points, fit = positions(page)
    # A screen's y runs downward.
    assert max(np.corrcoef(across, points)[0, 1], np.corrcoef(across, fit)[0, 1]) < -0.7


def test_a_skewed_curve_has_one_sign_on_the_page_and_in_the_svg(page, service, rng):
    # It falls where nearly all rows are, and ends higher than it began.
    x = rng.exponential(size=2000)
    y = np.maximum(-x, 3 * x - 16) + 0.2 * rng.normal(size=2000)
    table = csv_of({"x": x, "y": y})
    (edge,) = open_result(page, service, table, knowledge={"tiers": [["x"], ["y"]]})["edges"]
    kind, words, colour = {
        -1: ("lowers", "lowers y", "#d9480f"),
        0: ("varies", "no one direction", "#7048a8"),
    }[edge["sign"]]
    open_edge(page, "x", "y")
    expect(page.locator(".edge.selected")).to_contain_class(kind)
    expect(inspector(page)).to_contain_text(words)
    svg = page.request.get(f"{job_address(page)}/result?format=svg").text()
    assert re.search(r'class="edge".*?stroke="(#\w+)"', svg, re.DOTALL)[1] == colour


def test_every_label_on_an_axis_can_be_read(page, service, rng):
    level, x, noise = rng.integers(0, 12, 900), *rng.normal(size=(2, 900))
    labels = [f"a region called number {index}" for index in range(12)]
    y = 1e-4 * (12.345 + (rng.normal(size=12)[level] + x + noise / 3) / 1000)
    table = csv_of({"region": np.array(labels)[level], "x": 0.00123 + x / 1e6, "y": y})
    open_result(page, service, table, knowledge={"tiers": [["region", "x"], ["y"]]}, unit=None)
    plot = inspector(page).locator(".plot")
    for source in ["x", "region"]:
        open_edge(page, source, "y")
        expect(plot).to_have_accessible_name(f"y against {source}")
        texts = plot.locator("text").all_text_contents()
        assert len(set(texts)) == len(texts) > 3
        frame, boxes = plot.bounding_box(), plot.locator("text").evaluate_all(BOXES)
        assert min(box["left"] for box in boxes) > frame["x"] - 1
        assert max(box["right"] for box in boxes) < frame["x"] + frame["width"] + 1
        for a, b in permutations(boxes, 2):
            assert not (a["left"] <= b["left"] < a["right"] and abs(a["top"] - b["top"]) < 8)
    assert set(labels) <= set(texts)


def test_a_lagged_cause(page, service, rng):
    x, noise = rng.normal(size=(2, 2000))
    open_result(page, service, csv_of({"x": x, "y": np.roll(x, 1) + 0.1 * noise}), lags=1)
    open_edge(page, "x[t-1]", "y")
    assert share_explained(page) > 0.95


def test_rows_where_the_effect_was_forced_are_left_out(page, service, rng):
    x, noise = rng.normal(size=(2, 400))
    arm = np.repeat(["free", "forced"], [300, 100])
    table = csv_of({"arm": arm, "x": x, "y": np.where(arm == "free", x + 0.1 * noise, noise)})
    open_result(page, service, table, interventions={"column": "arm", "targets": {"forced": ["y"]}})
    open_edge(page, "x", "y")
    expect(inspector(page).locator("circle")).to_have_count(300)
    assert share_explained(page) > 0.95
