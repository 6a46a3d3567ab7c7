"""From a file to a job."""

import io

import numpy as np
import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from nocurl_core.example import EXAMPLE_EDGES, example_csv
from tests.page.steps import button, choose_file, csv_of, learn, open_result, pairs, pick


@pytest.fixture
def plants():
    rng = np.random.default_rng(0)
    water = rng.normal(size=300)
    soil = rng.choice(["clay", "sand"], 300)
    height = 2 * water + 3 * (soil == "sand") + rng.normal(size=300)
    return csv_of(
        {
            "plant_id": np.arange(300),
            "water": [None] * 6 + water[6:].tolist(),
            "soil": soil,
            "bed": rng.integers(1, 4, 300),
            "height": height,
            "noise": rng.normal(size=300),
        }
    )


def column(page, name):
    return page.get_by_role("row").filter(has=page.get_by_label(f"Use {name}", exact=True))


def test_the_example_gives_its_known_graph(page, service):
    page.goto(service)
    button(page, "Try the example").click()
    result = learn(page)
    assert set(map(frozenset, pairs(result))) == set(map(frozenset, EXAMPLE_EDGES))
    expect(page.locator(".canvas .edge")).to_have_count(len(EXAMPLE_EDGES))
    expect(page.locator("#history [aria-current=page]")).to_contain_text("greenhouse.csv")


def test_a_dropped_file_is_read(page, service):
    page.goto(service)
    dropped = page.evaluate_handle(
        """(text) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "dropped.csv"));
            return transfer;
        }""",
        example_csv().decode(),
    )
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.get_by_role("heading", name="dropped.csv", level=1)).to_be_visible()
    expect(page.get_by_text("1,000 rows · 10 columns")).to_be_visible()


def test_columns_show_how_they_were_read_and_can_be_changed(page, service, plants):
    choose_file(page, service, plants)
    expect(column(page, "plant_id")).to_contain_text("Left out")
    expect(column(page, "water")).to_contain_text("6 (2%)")
    expect(column(page, "soil")).to_contain_text("clay · sand")
    page.get_by_label("Use noise").uncheck()
    page.get_by_label("Read bed as").select_option("Category")
    expect(page.get_by_text("4 of 6 used")).to_be_visible()
    result = learn(page)
    assert result["nodes"] == ["water", "soil", "bed", "height"]
    assert result["levels"]["bed"] == ["1", "2", "3"]


def test_a_column_that_the_reader_left_out_can_be_ticked(page, service, plants):
    choose_file(page, service, plants)
    page.get_by_label("Use plant_id").check()
    assert "plant_id" in learn(page)["nodes"]


def test_parameters_tiers_and_rules_reach_the_job(page, service):
    choose_file(page, service, example_csv())
    page.get_by_label("Bootstrap").fill("10")
    page.get_by_label("Sparsity").fill("1.5")
    page.get_by_label("Model").select_option("Straight lines")
    pick(page.get_by_role("group", name="Tier 1"), "Add a variable", "sunl")
    pick(page, "Choose the cause", "growth")
    pick(page, "Choose the effect", "harvest")
    result = learn(page)
    params = result["params"]
    assert (params["bootstrap"], params["sparsity"], params["model"]) == (10, 1.5, "linear")
    assert params["knowledge"]["tiers"] == [["sunlight"], ["*"]]
    assert params["knowledge"]["forbidden"] == [["growth", "harvest"]]
    assert ("growth", "harvest") not in pairs(result)


def test_interventions_reach_the_job(page, service):
    rng = np.random.default_rng(0)
    arm = rng.integers(0, 2, 600)
    cause = rng.normal(size=600)
    effect = np.where(arm == 1, 0, cause) + rng.normal(size=600)
    choose_file(page, service, csv_of({"arm": arm, "effect": effect, "cause": cause}))
    page.get_by_label("Read arm as").select_option("Category")
    page.get_by_label("Condition column").select_option("arm")
    pick(page.get_by_role("group", name="1", exact=True), "Add a variable", "effect")
    result = learn(page)
    assert result["params"]["interventions"] == {"column": "arm", "targets": {"1": ["effect"]}}
    assert pairs(result) == {("cause", "effect")}


@pytest.mark.parametrize(
    "params",
    [
        {"method": "paper", "threshold": 0.2, "exclude": ["mildew"]},
        {
            "seed": 2**53 - 1,
            "effort": 0.5,
            "knowledge": {
                "tiers": [["sun*", "heating"], ["harvest"]],
                "closed_tiers": [0],
                "required": [["watering", "growth"]],
            },
        },
    ],
)
def test_settings_left_alone_repeat_the_job(page, service, params):
    first = open_result(page, service, example_csv(), **params)
    page.get_by_role("link", name="Change settings").click()
    assert learn(page)["params"] == first["params"]


def test_another_sheet_can_be_chosen(page, service):
    rng = np.random.default_rng(0)
    book = Workbook()
    for title, names, rows in [("Big", ["a", "b"], 90), ("Small", ["c", "d"], 60)]:
        sheet = book.create_sheet(title)
        for row in [names, *rng.normal(size=(rows, 2)).tolist()]:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    choose_file(page, service, saved.getvalue(), "book.xlsx")
    expect(page.get_by_label("Use a", exact=True)).to_be_visible()
    page.get_by_label("Sheet").select_option("Small")
    button(page, "Read again").click()
    expect(page.get_by_label("Use c", exact=True)).to_be_visible()
    assert learn(page)["nodes"] == ["c", "d"]


def test_the_reader_can_ask_for_an_option(page, service, refusals):
    cells = np.random.default_rng(0).integers(1000, 9999, (50, 2))
    cells[-1] = 500
    lines = ["a\tb", *(f"{a:,}\t{b:,}" for a, b in cells)]
    choose_file(page, service, "\n".join(lines).encode())
    expect(page.get_by_role("alert")).to_contain_text("decimal")
    page.get_by_label("Decimal mark").select_option("Comma: 1,5")
    button(page, "Read again").click()
    expect(column(page, "a")).to_contain_text(str(cells[0, 0] / 1000))


def test_a_refused_parameter_is_explained_and_loses_nothing(page, service, refusals):
    choose_file(page, service, example_csv())
    page.get_by_label("Use mildew").uncheck()
    page.get_by_label("Sparsity").fill("0")
    button(page, "Learn the graph").click()
    expect(page.get_by_role("alert")).to_contain_text("sparsity")
    page.get_by_label("Sparsity").fill("")
    assert "mildew" not in learn(page)["nodes"]


def test_an_uploaded_table_can_be_used_again_and_deleted(page, service):
    choose_file(page, service, example_csv(), "kept.csv")
    expect(button(page, "Learn the graph")).to_be_visible()
    page.get_by_role("link", name="New analysis").click()
    page.get_by_role("link", name="kept.csv").click()
    expect(button(page, "Learn the graph")).to_be_visible()
    page.go_back()
    button(page, "Delete kept.csv").click()
    button(page, "Delete").click()
    expect(page.get_by_role("link", name="kept.csv")).to_have_count(0)
    expect(page.locator("#toast")).to_be_empty()
