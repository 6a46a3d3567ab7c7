"""Awkward names, narrow screens and the dark theme."""

import numpy as np
import pytest
from playwright.sync_api import expect

from nocurl_core.example import example_csv
from tests.page.steps import (
    button,
    choose_file,
    csv_of,
    inspector,
    learn,
    node,
    open_edge,
    open_result,
    pairs,
    pick,
    shown_result,
)

NAMES = ["<b>x</b>", "__proto__", "constructor", 'a&b=c #"d"?', "*", "温度 😀", "long_name_" * 12]


def test_names_stay_text_on_every_screen(page, service):
    rng = np.random.default_rng(0)
    chain = rng.normal(size=(len(NAMES), 400)).cumsum(axis=0)
    labels = np.where(chain[0] + rng.normal(size=400) > 0, "<b>yes</b>", "__proto__")
    table = csv_of(dict(zip(NAMES, chain, strict=True)) | {"<b>kind</b>": labels})

    def expect_text_only():
        expect(page.locator("main")).to_contain_text("<b>")
        expect(page.locator("b, main img, [style], [role=alert]")).to_have_count(0)

    choose_file(page, service, table, "<b>file<b>.csv")
    pick(page, "Add a fixed column", "<b>x")
    expect_text_only()
    result = learn(page)
    assert result["nodes"] == [*NAMES, "<b>kind</b>"]
    assert result["params"]["knowledge"]["tiers"] == [["<b>x</b>"], ["**"]]
    for name in result["nodes"]:
        node(page, name).click()
        expect(inspector(page).get_by_role("heading", level=2)).to_have_text(name)
        expect(inspector(page).locator(".spinner")).to_have_count(0)
        expect_text_only()
    for source, target in pairs(result):
        open_edge(page, source, target)
        expect_text_only()
    for tab in page.get_by_role("tab").all():
        tab.click()
        expect_text_only()
    edge = next(pair for pair in sorted(pairs(result)) if "__proto__" in pair)
    open_edge(page, *edge)
    inspector(page).get_by_role("button", name="Forbid").click()
    expect_text_only()
    button(page, "Run again").click()
    expect(button(page, "Run again")).to_have_count(0)
    assert edge not in pairs(shown_result(page))


@pytest.mark.parametrize("width", [360, 900])
def test_a_narrow_screen_needs_no_sideways_scrolling(page, service, width):
    def expect_it_fits():
        assert page.locator("main").evaluate("(main) => main.scrollWidth") <= width

    page.set_viewport_size({"width": width, "height": 700})
    choose_file(page, service, example_csv(), "narrow.csv")
    expect(button(page, "Learn the graph")).to_be_visible()
    expect_it_fits()
    learn(page)
    open_edge(page, "growth", "harvest")
    expect(inspector(page).locator(".plot")).to_be_in_viewport()
    for tab in page.get_by_role("tab").all():
        tab.click()
        expect_it_fits()
    button(page, "Jobs").click()
    expect(page.locator("#history [aria-current=page]")).to_be_in_viewport()


def test_long_names_that_differ_in_the_middle_are_told_apart(page, service):
    names = [
        f"temperature_of_the_cooling_water_{n}_measured_at_the_outlet_valve"
        for n in ["north", "south", "s"]
    ]
    chain = np.random.default_rng(0).normal(size=(3, 300)).cumsum(axis=0)
    page.set_viewport_size({"width": 360, "height": 700})
    open_result(page, service, csv_of(dict(zip(names, chain, strict=True))))
    assert len(set(page.locator(".canvas .node text").all_text_contents())) == 3
    assert (
        inspector(page)
        .locator(".row .name")
        .evaluate_all(
            "(all) => all.length && all.every((name) => name.scrollWidth <= name.clientWidth)"
        )
    )
    page.get_by_role("tab", name="Order").click()
    panel = page.get_by_role("tabpanel", name="Order")
    assert panel.evaluate("(panel) => panel.scrollWidth <= panel.clientWidth")


def test_the_theme_follows_the_system_until_it_is_switched(page, service):
    light, dark = "rgb(247, 247, 249)", "rgb(17, 18, 22)"
    page.goto(service)
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    button(page, "Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)
