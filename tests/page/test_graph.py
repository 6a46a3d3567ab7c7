"""Exploring a result."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from nocurl_core.example import example_csv
from nocurl_core.simulate import linear_problem
from tests.page.steps import (
    button,
    csv_of,
    inspector,
    job_address,
    link,
    node,
    number_in,
    open_edge,
    open_result,
    pairs,
    pick,
    press_on,
    run_again,
    shown_result,
    submit,
    tab_to,
)


@pytest.fixture(scope="module")
def example_job(service):
    return submit(service, example_csv(), bootstrap=20)


@pytest.fixture
def result(page, service, example_job):
    page.goto(f"{service}/#/jobs/{example_job}")
    return shown_result(page)


def shown_edges(page):
    return page.locator(".canvas .edge:not(.filtered)")


def section(page, title):
    return inspector(page).locator("section", has=page.get_by_role("heading", name=title))


def test_signs_and_open_directions_look_different(page, result):
    edges = result["edges"]
    open_edges = sum(not edge["oriented"] for edge in edges)
    assert open_edges
    expect(page.locator(".canvas .open")).to_have_count(open_edges)
    expect(page.locator(".canvas .head")).to_have_count(len(edges) - open_edges)
    expect(page.locator(".canvas .lowers")).to_have_count(sum(e["weight"] < 0 for e in edges))


def test_the_picture_pans_zooms_and_fits(page, result):
    harvest = node(page, "harvest")
    start = harvest.bounding_box()
    page.mouse.move(start["x"] + 10, start["y"] + 10)
    page.mouse.down()
    page.mouse.move(start["x"] - 50, start["y"] - 30, steps=4)
    page.mouse.up()
    assert harvest.bounding_box()["x"] == pytest.approx(start["x"] - 60, abs=1)
    expect(page.locator(".canvas .selected")).to_have_count(0)
    with page.expect_console_message():
        page.evaluate("addEventListener('wheel', () => console.log('wheel'))")
        page.mouse.wheel(0, -200)
    assert harvest.bounding_box()["width"] > 1.2 * start["width"]
    button(page, "Fit to view").click()
    assert harvest.bounding_box() == pytest.approx(start, abs=1)


def test_a_variable_lists_its_causes_and_effects_with_their_totals(page, service, result):
    pick(page, "Find a variable", "HUMID")
    expect(node(page, "humidity")).to_contain_class("selected")
    expect(node(page, "growth")).to_contain_class("faded")
    weight = {(edge["source"], edge["target"]): edge["weight"] for edge in result["edges"]}
    cause = weight["watering", "soil_moisture"] * weight["soil_moisture", "humidity"]
    effect = weight["humidity", "mildew"] * weight["mildew", "harvest"]
    for title, name, total in [("Causes", "watering", cause), ("Effects", "harvest", effect)]:
        row = section(page, title).locator("summary", has_text=name)
        assert number_in(row.locator("strong")) == pytest.approx(total, rel=0.2)
    page.get_by_label("Neighbours").check()
    expect(page.locator(".canvas .node")).to_have_count(4)


def test_filters_hide_weak_and_doubtful_edges(page, service):
    rows, _ = linear_problem(12, 4, 0, suite="standard", n=80)
    table = csv_of({f"v{index}": values for index, values in enumerate(rows.T)})
    edges = open_result(page, service, table, bootstrap=30)["edges"]
    for measure, least in [("strength", 0.5), ("confidence", 0.9)]:
        kept = sum(edge[measure] >= least for edge in edges)
        assert 0 < kept < len(edges)
        page.get_by_role("slider", name=measure).fill(str(least))
        expect(shown_edges(page)).to_have_count(kept)
        page.get_by_role("slider", name=measure).fill("0")
    expect(shown_edges(page)).to_have_count(len(edges))


def test_a_clicked_edge_can_be_ruled_out_and_run_again(page, result):
    edge = page.locator(".canvas .edge", has_text="mildew → harvest")
    page.mouse.click(
        *edge.locator(".line").evaluate(
            """(line) => {
                const middle = line.getPointAtLength(line.getTotalLength() / 2);
                const { x, y } = middle.matrixTransform(line.getScreenCTM());
                return [x, y];
            }"""
        )
    )
    expect(inspector(page).get_by_role("img", name="harvest against mildew")).to_be_visible()
    inspector(page).get_by_role("button", name="Unlink").click()
    again = run_again(page)
    assert not {("mildew", "harvest"), ("harvest", "mildew")} & pairs(again)
    assert again["params"]["bootstrap"] == 20


def test_an_open_edge_can_be_settled_and_freed_again(page, result):
    (source, target), *_ = (
        (e["source"], e["target"]) for e in result["edges"] if not e["oriented"]
    )
    open_edge(page, source, target)
    inspector(page).get_by_role("button", name="Reverse").click()
    assert (target, source) in pairs(run_again(page))
    open_edge(page, target, source)
    inspector(page).get_by_role("button", name="Require Keep", pressed=True).click()
    assert run_again(page)["params"]["knowledge"] is None


def test_the_address_holds_the_view(page, result):
    pick(page, "Find a variable", "humidity")
    page.get_by_label("Neighbours").check()
    page.get_by_role("slider", name="Strength").fill("0.25")
    page.get_by_role("tab", name="Edges").click()
    page.get_by_label("Filter by variable").fill("harvest")
    button(page, "Weight").click()
    page.reload()
    expect(page.get_by_label("Filter by variable")).to_have_value("harvest")
    expect(page.locator("[aria-sort]")).to_have_text("Weight")
    link(page, "mildew → harvest").click()
    expect(inspector(page)).to_be_focused()
    page.reload()
    expect(inspector(page).get_by_role("heading", level=2)).to_have_text("mildew → harvest")
    page.go_back()
    page.go_back()
    expect(node(page, "humidity")).to_contain_class("selected")
    expect(page.locator(".canvas .node")).to_have_count(4)
    expect(page.get_by_role("slider", name="Strength")).to_have_value("0.25")


def test_a_picture_that_is_hidden_and_shown_within_one_frame_follows_the_address(page, result):
    page.evaluate(
        """() => {
          for (const tab of ["edges", "graph"]) {
            location.hash = `${location.hash.split("?")[0]}?tab=${tab}&variable=humidity`;
            dispatchEvent(new Event("hashchange"));
          }
        }"""
    )
    expect(node(page, "humidity")).to_contain_class("selected")


def test_the_names_in_a_path_are_links(page, result):
    node(page, "harvest").click()
    driver = section(page, "Causes").locator(
        "details", has=page.locator("summary", has_text="humidity")
    )
    driver.locator("summary").click()
    link(driver, "mildew").first.click()
    expect(node(page, "mildew")).to_contain_class("selected")


def test_corrections_are_kept_until_they_are_run(page, result):
    open_edge(page, "mildew", "harvest")
    inspector(page).get_by_role("button", name="Forbid").click()
    page.reload()
    expect(inspector(page).get_by_role("button", name="Forbid", pressed=True)).to_be_visible()
    page.get_by_role("link", name="Change settings").click()
    expect(button(page, "Undo: Forbid mildew → harvest")).to_be_visible()
    page.get_by_label("Use heating").uncheck()
    page.go_back()
    expect(link(page, "Changed settings")).to_be_visible()
    again = run_again(page)["params"]
    assert again["knowledge"]["forbidden"] == [["mildew", "harvest"]]
    assert again["exclude"] == ["heating"]


def test_a_conflict_shows_at_once_and_loses_nothing(page, service):
    open_result(
        page, service, example_csv(), knowledge={"tiers": [["growth"], ["harvest", "mildew"]]}
    )
    open_edge(page, "growth", "harvest")
    inspector(page).get_by_role("button", name="Reverse").click()
    expect(page.get_by_role("alert")).to_contain_text("You require 'harvest' → 'growth'")
    button(page, "Undo: Require harvest → growth").click()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_forbidding_an_edge_and_then_its_reverse_keeps_both_rules(page, service):
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    open_result(page, service, csv_of({"a": a, "b": a + b}), knowledge={"forbidden": [["a", "b"]]})
    open_edge(page, "b", "a")
    inspector(page).get_by_role("button", name="Forbid").click()
    assert run_again(page)["edges"] == []


def test_a_lagged_edge_is_forbidden_at_that_lag_only(page, service):
    x, y = np.random.default_rng(0).normal(size=(2, 500))
    y[2:] += x[1:-1] + x[:-2]
    open_result(page, service, csv_of({"x": x, "y": y}), lags=2)
    open_edge(page, "x[t-1]", "y")
    inspector(page).get_by_role("button", name="Forbid").click()
    again = pairs(run_again(page))
    assert ("x[t-1]", "y") not in again
    assert ("x[t-2]", "y") in again


def test_the_tabs_hold_the_order_and_the_notes(page, service):
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    result = open_result(page, service, csv_of({"id": range(200), "b": a + b, "a": a}))
    page.get_by_role("tab", name="Order").click()
    expect(page.get_by_role("tabpanel").get_by_role("link")).to_have_text(result["order"])
    page.get_by_role("tab", name="Notes").click()
    notes = page.get_by_role("tabpanel").get_by_role("listitem")
    expect(notes).to_have_count(len(result["notes"]))
    expect(notes.first).to_contain_text("'id'. Tick a numeric one to use it.")


def test_the_edges_can_be_filtered_and_sorted(page, result):
    page.get_by_role("tab", name="Edges").click()
    page.get_by_label("Filter by variable").fill("harvest")
    edges = page.get_by_role("table").first.get_by_role("cell").get_by_role("link")
    button(page, "Weight").click()
    expect(edges).to_have_text(["growth → harvest", "mildew → harvest"])
    page.keyboard.press("Enter")
    expect(edges).to_have_text(["mildew → harvest", "growth → harvest"])


def test_a_graph_without_edges_says_so(page, service):
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    open_result(page, service, csv_of({"a": a, "b": b}))
    expect(inspector(page)).to_contain_text("No edges found")
    node(page, "a").click()
    expect(section(page, "Causes")).to_contain_text("None")


def test_of_500_variables_a_found_one_is_readable_with_its_neighbours(page, service):
    rows, _ = linear_problem(500, 4, 0, suite="standard", n=500)
    table = csv_of({f"v{index}": values for index, values in enumerate(rows.T)})
    result = open_result(page, service, table, model="linear", effort=0.1)
    expect(page.locator(".canvas .node")).to_have_count(500)
    button(page, "Download").click()
    svg = page.request.get(f"{job_address(page)}/result?format=svg").text()
    drawn = svg.count('class="edge"')
    expect(page.get_by_role("dialog")).to_contain_text(f"only the {drawn} strongest of")
    page.keyboard.press("Escape")
    name = result["edges"][0]["source"]
    pick(page, "Find a variable", name)
    neighbours = {end for pair in pairs(result) if name in pair for end in pair}
    assert set(page.locator(".canvas .node text").all_text_contents()) == neighbours
    for neighbour in neighbours:
        expect(node(page, neighbour)).to_be_in_viewport(ratio=1)
    assert node(page, name).bounding_box()["height"] > 24
    section(page, "Its edges").get_by_role("button").first.click()
    expect(inspector(page).locator(".plot")).to_be_visible()
    expect(page.locator(".canvas .node")).to_have_count(len(neighbours))
    page.keyboard.press("Escape")
    expect(page.locator(".canvas .node")).to_have_count(500)


def test_the_keyboard_alone_goes_from_the_example_to_a_second_run(page, service):
    page.goto(service)
    press_on(page, button(page, "Try the example"))
    tab_to(page, page.get_by_role("combobox", name="Choose the outcome"))
    page.keyboard.type("harv\n")
    press_on(page, button(page, "Learn the graph"))
    press_on(page, page.get_by_role("tabpanel").locator("summary").first)
    press_on(page, page.get_by_role("tabpanel").get_by_role("link").first)
    expect(inspector(page)).to_be_focused()
    tab_to(page, page.locator(".node[tabindex='0']:visible"))
    visited = set()
    for key in ["ArrowDown", "ArrowRight", "ArrowLeft", "ArrowUp"]:
        page.keyboard.press(key)
        visited.add(page.locator(".node:focus").text_content())
    assert len(visited) > 1
    page.keyboard.press("Enter")
    expect(page.locator(".node:focus")).to_contain_class("selected")
    page.keyboard.type("/harv\n")
    press_on(page, inspector(page).get_by_role("button", name=re.compile("^growth → harvest")))
    press_on(page, inspector(page).get_by_role("button", name="Forbid"))
    press_on(page, button(page, "Run again"))
    expect(button(page, "Run again")).to_have_count(0)
    assert ("growth", "harvest") not in pairs(shown_result(page))
