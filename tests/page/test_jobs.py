"""Progress, links, downloads, keys, and what can go wrong."""

import re

import pytest
from playwright.sync_api import expect

from nocurl_core.example import example_csv
from nocurl_core.formats import FORMATS
from nocurl_core.simulate import linear_problem
from tests.page.steps import KEY, button, choose_file, csv_of, open_result, submit


@pytest.fixture(scope="module")
def slow_table():
    rows, _ = linear_problem(150, 6, 0, suite="standard", n=300)
    return csv_of({f"v{index}": values for index, values in enumerate(rows.T)})


def start_endless_job(page):
    page.get_by_label("Bootstrap").fill("10000")
    page.get_by_text("More", exact=True).click()
    page.get_by_label("Effort").fill("10000")
    button(page, "Learn the graph").click()
    expect(page.get_by_role("progressbar", name="Progress")).to_be_visible()


def enter_key(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def test_progress_outlasts_a_reload_and_an_outage_and_can_be_cancelled(
    page, service, slow_table, refusals
):
    choose_file(page, service, slow_table)
    start_endless_job(page)
    page.reload()
    expect(button(page, "Cancel")).to_be_visible()
    page.context.set_offline(True)
    expect(page.get_by_text("trying again")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("trying again")).to_be_hidden()
    button(page, "Cancel").click()
    expect(page.get_by_role("heading", name="This job was cancelled")).to_be_visible()
    expect(page.locator("#history [aria-current=page]")).to_contain_text("cancelled")


def test_a_failed_job_says_why_and_leads_back_to_its_settings(page, service):
    choose_file(page, service, example_csv())
    for cause, effect in [("growth", "harvest"), ("harvest", "growth")]:
        page.get_by_label("Kind of rule").select_option("Require")
        page.get_by_role("combobox", name="Choose the cause").fill(cause)
        page.keyboard.type(f"\n{effect}\n")
    button(page, "Learn the graph").click()
    expect(page.get_by_role("alert")).to_contain_text("cycle")
    page.get_by_role("link", name="Change settings").click()
    expect(button(page, "Undo: Require harvest → growth")).to_be_visible()


def test_an_earlier_job_has_a_link_until_it_is_deleted(page, service, refusals):
    job = submit(service, example_csv(), name="earlier.csv")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(service)
    page.get_by_role("link", name="earlier.csv").click()
    button(page, "Copy link").click()
    expect(page.get_by_text("Link copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    assert link == f"{service}/#/jobs/{job}"
    button(page, "Delete this job").click()
    button(page, "Delete").click()
    expect(page.get_by_role("link", name="earlier.csv")).to_have_count(0)
    page.goto(link)
    expect(page.get_by_role("heading", name="Nothing at this link")).to_be_visible()


def test_a_long_history_is_listed_in_pages(page, service):
    submit(service, example_csv(), name="oldest.csv")
    for _ in range(30):
        submit(service, example_csv(), columns=["growth", "harvest"])
    page.goto(service)
    expect(page.locator("#history").get_by_role("link")).to_have_count(30)
    button(page, "Show earlier jobs").click()
    page.get_by_role("link", name="oldest.csv").click()
    expect(page.locator(".canvas .node")).to_have_count(10)


def test_every_format_downloads(page, service):
    open_result(page, service, example_csv(), name="plots.csv")
    button(page, "Download").click()
    saved = {}
    for choice in page.get_by_role("dialog").get_by_role("listitem").all():
        with page.expect_download() as download:
            choice.click()
        saved[download.value.suggested_filename] = download.value.path().read_bytes()
    address = f"{page.url.replace('#', 'v1')}/result"
    assert saved == {
        f"plots-graph.{format.extension}": page.request.get(f"{address}?format={name}").body()
        for name, format in FORMATS.items()
    }


def test_a_key_is_asked_for_and_travels_only_in_a_header(
    page, locked_service, slow_table, refusals
):
    job = submit(locked_service, example_csv(), key=KEY)
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto(f"{locked_service}/#/jobs/{job}")
    enter_key(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("not accepted")
    page.keyboard.press("Escape")
    button(page.get_by_role("main"), "Enter a key").click()
    enter_key(page, KEY)
    button(page, "Download").click()
    with page.expect_download() as download:
        page.get_by_role("button", name=re.compile("^CSV")).click()
    assert "harvest" in download.value.path().read_text()

    choose_file(page, locked_service, slow_table)
    start_endless_job(page)
    button(page, "Cancel").click()
    expect(page.get_by_role("heading", name="This job was cancelled")).to_be_visible()
    assert not [address for address in addresses if KEY in address]
    assert page.evaluate("localStorage.length") == 0
    button(page, "Forget key").click()
    expect(page.get_by_label("API key")).to_be_visible()


def test_the_api_docs_need_no_other_site(page, service):
    page.goto(service)
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("/v1/projections", exact=True)).to_be_visible()
