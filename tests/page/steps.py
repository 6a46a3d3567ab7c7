"""What a user does, in the page and beside it, and the tables that the tests bring."""

import json
import re

import httpx
import polars as pl
import pytest
from playwright.sync_api import expect

KEY = "page-test-key-0123456789"


def submit(url, table, state="succeeded", *, name="table.csv", key=None, **params):
    """Run a job through the API, and return its id."""
    headers = {"Prefer": "wait=250"} | ({"Authorization": f"Bearer {key}"} if key else {})
    reply = httpx.post(
        f"{url}/v1/jobs",
        files={"file": (name, table)},
        data={"params": json.dumps(params)},
        headers=headers,
        timeout=260,
        trust_env=False,
    )
    assert reply.json().get("state") == state, reply.text
    return reply.json()["id"]


def csv_of(columns):
    return pl.DataFrame(columns).write_csv().encode()


def open_result(page, url, table, **params):
    page.goto(f"{url}/#/jobs/{submit(url, table, **params)}")
    return shown_result(page)


def shown_result(page):
    """Wait for a graph, and return its result as the API gives it."""
    expect(page.locator(".canvas .node:visible").first).to_be_visible()
    return page.request.get(f"{job_address(page)}/result").json()


def job_address(page):
    """The API's address of the job that is shown."""
    return page.url.partition("?")[0].replace("#", "v1")


def run_again(page):
    button(page, "Run again").click()
    expect(button(page, "Run again")).to_have_count(0)
    return shown_result(page)


def choose_file(page, url, table, name="table.csv"):
    page.goto(url)
    with page.expect_file_chooser() as chooser:
        button(page, "Choose a file").click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": table})


def learn(page):
    button(page, "Learn the graph").click()
    return shown_result(page)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


def unfold(page, title):
    """Open a card of the settings, and return it."""
    card = page.locator("details").filter(has=page.get_by_text(title, exact=True))
    if card.get_attribute("open") is None:
        card.locator("summary").click()
    return card


def column(page, name):
    return page.get_by_role("row").filter(has=page.get_by_label(f"Use {name}", exact=True))


def node(page, name):
    return button(page.locator(".canvas:visible"), name)


def pick(scope, label, name):
    picker = scope.get_by_role("combobox", name=label)
    picker.fill(name)
    picker.press("Enter")


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(80):
        if target.evaluate("(element) => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("Tab does not reach it")


def press_on(page, target):
    tab_to(page, target)
    page.keyboard.press("Enter")


def inspector(page):
    return page.get_by_role("complementary", name="Details")


def open_tab(page, name):
    """Open a tab of a result, and return its panel."""
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel", name=name)


def number_in(element):
    return float(re.sub(r"[^-.\d]", "", element.inner_text().replace("−", "-")))


def open_edge(page, source, target):
    """Select an edge by way of the table of edges."""
    panel = open_tab(page, "Edges")
    link(panel, f"{source} → {target}").or_(link(panel, f"{source} — {target}")).click()
    expect(inspector(page).locator(".plot")).to_be_visible()


def pairs(result):
    return {(edge["source"], edge["target"]) for edge in result["edges"]}
