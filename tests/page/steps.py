"""What a user does, in the page and beside it, and the tables that the tests bring."""

import json

import httpx
import polars as pl
from playwright.sync_api import expect

KEY = "page-test-key-0123456789"


def submit(url, table, *, name="table.csv", key=None, **params):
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
    assert reply.json().get("state") == "succeeded", reply.text
    return reply.json()["id"]


def csv_of(columns):
    return pl.DataFrame(columns).write_csv().encode()


def open_result(page, url, table, **params):
    page.goto(f"{url}/#/jobs/{submit(url, table, **params)}")
    return shown_result(page)


def shown_result(page):
    """Wait for a graph, and return its result as the API gives it."""
    expect(page.locator(".canvas .node").first).to_be_visible()
    return page.request.get(page.url.replace("#", "v1") + "/result").json()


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


def node(page, name):
    return button(page.locator(".canvas"), name)


def pick(scope, label, name):
    picker = scope.get_by_role("combobox", name=label)
    picker.fill(name)
    picker.press("Enter")


def inspector(page):
    return page.get_by_role("complementary", name="Details")


def open_edge(page, source, target):
    """Select an edge by way of the table of edges."""
    page.get_by_role("tab", name="Edges").click()
    panel = page.get_by_role("tabpanel", name="Edges")
    button(panel, f"{source} → {target}").or_(button(panel, f"{source} — {target}")).click()
    expect(inspector(page).locator(".plot")).to_be_visible()


def pairs(result):
    return {(edge["source"], edge["target"]) for edge in result["edges"]}
