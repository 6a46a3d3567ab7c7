"""From two plain answers to drivers, what-if, explain and check."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.page.steps import (
    button,
    choose_file,
    csv_of,
    inspector,
    job_address,
    learn,
    link,
    node,
    number_in,
    open_result,
    open_tab,
    pairs,
    pick,
    press_on,
    run_again,
    shown_result,
    submit,
    tab_to,
)

TIERS = {"tiers": [["age", "plan"], ["*"], ["left"]]}


def customers(rows=3000, seed=0, extra_price=0):
    rng = np.random.default_rng(seed)
    age, plan = rng.normal(40, 10, rows), rng.choice(["basic", "family", "plus"], rows)
    price = 20 + 5 * (plan == "plus") + rng.normal(size=rows) + extra_price
    use = 100 - 2 * price + age / 2 + 3 * rng.normal(size=rows)
    left = np.where((77 - use) / 6 + rng.logistic(size=rows) > 0, "yes", "no")
    return csv_of({"age": age, "plan": plan, "price": price, "use": use, "left": left})


@pytest.fixture(scope="module")
def job(service):
    return submit(service, customers(), knowledge=TIERS)


@pytest.fixture
def result(page, service, job):
    page.goto(f"{service}/#/jobs/{job}")
    return shown_result(page)


def tags(panel):
    return panel.locator(".canvas .tag")


def test_two_answers_lead_to_the_outcomes_drivers(page, service):
    choose_file(page, service, customers())
    pick(page, "Choose the outcome", "left")
    for name in ["age", "plan"]:
        pick(page, "Add a fixed column", name)
    assert learn(page)["params"]["knowledge"]["tiers"] == TIERS["tiers"]
    expect(page.get_by_role("heading", name="What drives left")).to_be_visible()
    expect(page.get_by_text("the chance that left is yes")).to_be_visible()
    drivers = page.request.get(f"{job_address(page)}/drivers?target=left").json()["items"]
    rows = page.get_by_role("tabpanel").locator("summary")
    expect(rows.locator(".variable")).to_have_text([driver["source"] for driver in drivers])
    assert {driver["source"] for driver in drivers} == {"age", "plan", "price", "use"}
    for row, driver in zip(rows.all(), drivers, strict=True):
        assert number_in(row.locator("strong")) == pytest.approx(100 * driver["effect"], abs=0.06)
        expect(row.locator(".figure .hint")).to_have_text(re.compile(r"\d to [+−]\d"))


def test_an_open_direction_is_a_question_whose_answer_settles_it(page, service):
    a, b = np.random.default_rng(0).normal(size=(2, 300))
    (edge,) = open_result(page, service, csv_of({"a": a, "b": a + b}))["edges"]
    cause, effect = edge["target"], edge["source"]
    panel = open_tab(page, "Drivers")
    pick(panel, "Choose an outcome", cause)
    button(panel, f"{effect} drives {cause}").click()
    button(panel, f"{cause} drives {effect}").click()
    (edge,) = run_again(page)["edges"]
    assert (edge["source"], edge["oriented"]) == (cause, True)


def test_a_hidden_cause_is_drawn_and_explained(page, service):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(12, 1000)) + rng.normal(size=1000)
    result = open_result(page, service, csv_of({f"v{i}": row for i, row in enumerate(rows)}))
    (hidden,) = result["hidden"]
    expect(node(page, hidden["name"])).to_contain_class("hidden-cause")
    link(inspector(page), hidden["name"]).click()
    expect(inspector(page).get_by_role("link")).to_have_text(hidden["columns"])


def test_what_if_shows_what_moves_and_keeps_it_in_the_address(page, result):
    panel = open_tab(page, "What if")
    pick(panel, "Choose a column to set", "price")
    page.keyboard.type("20\n")
    expect(tags(panel)).to_have_count(3)
    page.reload()
    expect(panel.get_by_role("spinbutton", name="price")).to_have_value("20")
    expect(panel.get_by_role("rowheader")).to_have_text(["left is yes", "use"])
    use = panel.get_by_role("row").filter(has=link(page, "use"))
    assert number_in(use.locator("strong")) == pytest.approx(2 * 5 / 3, rel=0.1)
    button(panel, "Do not set price").click()
    pick(panel, "Choose a column to set", "plan")
    panel.get_by_role("combobox", name="plan").select_option("plus")
    assert number_in(use.locator("strong")) == pytest.approx(-2 * 5 * 2 / 3, rel=0.1)


def bring(page, panel, label, name, content):
    with page.expect_file_chooser() as chooser:
        button(panel, label).click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})


def test_explain_marks_the_likely_root_on_the_graph(page, result, refusals):
    panel = open_tab(page, "Explain")
    bring(page, panel, "Choose a file", "other.csv", b"x,y\n1,2\n")
    expect(panel.get_by_role("alert")).to_be_visible()
    bring(page, panel, "Choose a file", "week.csv", customers(200, seed=1, extra_price=3))
    expect(node(page, "price")).to_have_attribute("data-tag", "root")
    expect(tags(panel)).to_have_text(["likely root"])
    first = panel.locator("ol li").first
    expect(first).to_contain_text("price")
    assert number_in(first.locator(".figure")) > 5


def test_an_edited_graph_is_checked_and_can_be_mended(page, result):
    def check():
        address = page.url
        button(panel, "Check this graph").click()
        page.wait_for_url(lambda url: url != address)
        return shown_result(page)

    panel = open_tab(page, "Check")
    button(panel, "Remove price → use").click()
    pick(panel, "Add an arrow from", "left")
    button(panel, "Check this graph").click()
    expect(panel.get_by_role("alert")).to_contain_text("no effect")
    pick(panel, "Add an arrow to", "age")
    expect(panel.get_by_role("alert")).to_contain_text("cycle")
    button(panel, "Remove left → age").click()
    page.reload()
    assert not check()["check"]["consistent"]
    expect(panel.locator("[data-tag=missing]", has_text="price → use")).to_have_count(1)
    button(panel, "Add it: price → use").click()
    mended = check()
    assert mended["check"]["consistent"]
    assert pairs(mended) == pairs(result)


def test_the_keyboard_alone_asks_what_if_explain_and_check(page, result):
    def arrow_to(name):
        tab_to(page, page.get_by_role("tab", selected=True))
        while page.get_by_role("tab", selected=True).text_content() != name:
            page.keyboard.press("ArrowRight")
        return page.get_by_role("tabpanel", name=name)

    panel = arrow_to("What if")
    tab_to(page, panel.get_by_role("combobox", name="Choose a column to set"))
    page.keyboard.type("price\n20\n")
    expect(tags(panel)).to_have_count(3)

    panel = arrow_to("Explain")
    with page.expect_file_chooser() as chooser:
        press_on(page, button(panel, "Choose a file"))
    week = customers(200, seed=1, extra_price=3)
    chooser.value.set_files({"name": "week.csv", "mimeType": "text/plain", "buffer": week})
    expect(tags(panel)).to_have_text(["likely root"])

    panel = arrow_to("Check")
    press_on(page, button(panel, "Remove price → use"))
    press_on(page, button(panel, "Check this graph"))
    expect(panel.locator("[data-tag=missing]", has_text="price → use")).to_have_count(1)


def test_a_graph_file_is_checked(page, result, refusals):
    panel = open_tab(page, "Check")
    bring(page, panel, "Bring a file", "typo.dot", b"digraph { agee -> use }")
    expect(panel.get_by_role("alert")).to_contain_text("'agee'")
    bring(page, panel, "Bring a file", "mine.dot", b"digraph { age -> use }")
    expect(panel.get_by_text("The data calls for")).to_be_visible()
    assert pairs(shown_result(page)) == {("age", "use")}
    link(page, "Change settings").click()
    button(page, "Search for the graph instead").click()
    assert "check" not in learn(page)
