"""An edge's plot shows points that follow its fit."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.page.steps import csv_of, inspector, open_edge, open_result

# For each point, its height in the plot and that of the fit above or below it.
HEIGHTS = """(plot) => {
    const fit = plot.querySelector(".fit");
    const along = Array.from({ length: 401 }, (_, step) =>
        fit.getPointAtLength((fit.getTotalLength() * step) / 400));
    return [...plot.querySelectorAll("circle")].map(({ cx, cy }) => {
        const gap = (point) => Math.abs(point.x - cx.baseVal.value);
        return [cy.baseVal.value, along.reduce((a, b) => (gap(a) < gap(b) ? a : b)).y];
    });
}"""


def share_explained(page):
    points, fit = np.array(inspector(page).locator(".plot").evaluate(HEIGHTS)).T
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


def test_a_category_as_the_effect(page, service, rng):
    x, noise = rng.normal(size=(2, 500))
    labels = np.array(["low", "mid", "high"])[np.digitize(x + noise / 2, [-0.5, 0.5])]
    open_result(page, service, csv_of({"x": x, "y": labels}), knowledge={"tiers": [["x"], ["y"]]})
    open_edge(page, "x", "y")
    expect(inspector(page).locator("circle")).to_have_count(500)
    expect(inspector(page).locator(".plot")).to_contain_text("mid")
    expect(inspector(page).locator(".mean")).to_have_count(3)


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
