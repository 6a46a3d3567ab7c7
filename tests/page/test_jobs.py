"""Progress, links, downloads, keys, and what can go wrong."""

import re
from codecs import BOM_UTF8

import pytest
from playwright.sync_api import expect

from nocurl_core.example import example_csv
from nocurl_core.formats import FORMATS
from nocurl_core.simulate import linear_problem
from tests.page.steps import (
    KEY,
    button,
    choose_file,
    csv_of,
    job_address,
    learn,
    open_edge,
    open_result,
    open_tab,
    pick,
    shown_result,
    submit,
    unfold,
)


@pytest.fixture(scope="module")
def slow_table():
    rows, _ = linear_problem(150, 6, 0, suite="standard", n=300)
    return csv_of({f"v{index}": values for index, values in enumerate(rows.T)})


def start_endless_job(page):
    unfold(page, "Parameters")
    page.get_by_label("Bootstrap").fill("10000")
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
    required = [["growth", "harvest"], ["harvest", "growth"]]
    job = submit(service, example_csv(), "failed", knowledge={"required": required})
    page.goto(f"{service}/#/jobs/{job}")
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
    address = f"{job_address(page)}/result"
    # Without the mark, Excel on Windows garbles every name that is not ASCII.
    assert saved["plots-graph.csv"].startswith(BOM_UTF8 + b"source")
    saved["plots-graph.csv"] = saved["plots-graph.csv"].removeprefix(BOM_UTF8)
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


def lose_the_next_reply(page, path):
    def lose(route):
        route.fetch()
        route.abort()

    page.route(path, lose, times=1)


def listed(page, service, kind, name):
    items = page.request.get(f"{service}/v1/{kind}").json()["items"]
    return sum(item["name"] == name for item in items)


def test_a_lost_reply_makes_one_job(page, service, refusals):
    choose_file(page, service, example_csv(), "lost.csv")
    lose_the_next_reply(page, "**/v1/jobs")
    button(page, "Learn the graph").click()
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    page.reload()
    button(page, "Learn the graph").dblclick()
    shown_result(page)
    assert listed(page, service, "jobs", "lost.csv") == 1


def test_a_lost_reply_makes_one_table(page, service, refusals, tmp_path):
    (path := tmp_path / "unanswered.csv").write_bytes(example_csv())
    page.goto(service)
    page.route("**/v1/datasets?name=*", lambda route: route.abort(), times=1)
    page.locator("[type=file]").set_input_files(path)
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    page.request.post(f"{service}/v1/datasets?name={path.name}", data=path.read_bytes())
    page.locator("[type=file]").set_input_files(path)
    expect(button(page, "Learn the graph")).to_be_visible()
    assert listed(page, service, "datasets", path.name) == 1


def test_a_double_click_on_the_example_makes_one_table(page, service):
    before = listed(page, service, "datasets", "greenhouse.csv")
    page.goto(service)
    button(page, "Try the example").evaluate("(button) => { button.click(); button.click(); }")
    expect(button(page, "Learn the graph")).to_be_visible()
    assert listed(page, service, "datasets", "greenhouse.csv") == before + 1


def test_leaving_just_after_submitting_is_not_undone(page, service):
    choose_file(page, service, example_csv(), "left.csv")
    held = []
    page.route("**/v1/jobs", lambda route: held.append(route))
    with page.expect_request("**/v1/jobs"):
        button(page, "Learn the graph").click()
    page.get_by_role("link", name="New analysis").click()
    expect(button(page, "Choose a file")).to_be_visible()
    held[0].continue_()
    expect(page.locator("#history")).to_contain_text("left.csv")
    expect(button(page, "Choose a file")).to_be_visible()


def test_the_lists_come_back_by_themselves_after_an_outage(page, service, refusals):
    page.request.post(f"{service}/v1/datasets?name=waiting.csv", data=example_csv())
    page.route("**/v1/**", lambda route: route.abort())
    page.goto(service)
    expect(page.locator("#history")).to_contain_text("did not answer")
    page.unroute("**/v1/**")
    expect(page.locator("#history").get_by_role("link").first).to_be_visible()
    expect(page.get_by_role("link", name="waiting.csv")).to_be_visible()


@pytest.mark.parametrize("where", ["main", "#history"])
def test_a_key_that_is_entered_late_serves_the_whole_page(page, locked_service, refusals, where):
    job = submit(locked_service, example_csv(), key=KEY)
    page.goto(f"{locked_service}/#/jobs/{job}")
    button(page.get_by_role("dialog"), "Close").click()
    button(page.locator(where), "Enter a key").click()
    enter_key(page, KEY)
    expect(page.locator(".canvas .node")).to_have_count(10)
    expect(page.locator("#history [aria-current=page]")).to_be_visible()


def test_every_uploaded_table_can_be_used_again_and_deleted(page, service):
    for name in ["kept.csv", *["newer.csv"] * 5]:
        page.request.post(f"{service}/v1/datasets?name={name}", data=example_csv())
    page.goto(service)
    button(page, "Show earlier tables").click()
    page.get_by_role("link", name="kept.csv").click()
    expect(button(page, "Learn the graph")).to_be_visible()
    page.go_back()
    button(page, "Show earlier tables").click()
    button(page, "Delete kept.csv").click()
    button(page, "Delete").click()
    expect(page.get_by_role("link", name="kept.csv")).to_have_count(0)
    expect(page.locator("#toast")).to_be_empty()


def test_a_job_of_the_first_version_opens_whole(oldest_service, page, refusals):
    page.goto(oldest_service)
    page.get_by_role("link", name=re.compile("^succeeded")).click()
    open_edge(page, "rain", "wet")
    expect(page.locator(".canvas .raises")).to_have_count(2)
    panel = open_tab(page, "Drivers")
    pick(panel, "Choose an outcome", "wet")
    expect(panel.locator("summary")).to_have_count(2)
    pick(open_tab(page, "What if"), "Choose a column to set", "rain")
    page.keyboard.type("1\n")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("run the job again", re.I))
    page.get_by_role("link", name="Change settings").click()
    assert len(learn(page)["edges"]) == 2


def test_the_api_docs_need_no_other_site(page, service):
    page.goto(service)
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("/v1/projections", exact=True)).to_be_visible()
