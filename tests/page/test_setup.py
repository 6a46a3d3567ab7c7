"""From a file to a job."""

from itertools import pairwise

import numpy as np
import pytest
from playwright.sync_api import expect

from nocurl_core.example import EXAMPLE_EDGES, example_csv
from tests.page.steps import (
    button,
    choose_file,
    column,
    csv_of,
    learn,
    open_result,
    open_tab,
    pairs,
    pick,
    unfold,
)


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
    page.get_by_label("Take bed as").select_option("Category")
    expect(page.get_by_text("4 of 6 used")).to_be_visible()
    result = learn(page)
    assert result["nodes"] == ["water", "soil", "bed", "height"]
    assert result["columns"][2]["kind"] == "category"


def test_kinds_are_shown_and_can_be_overruled(page, service):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 400))
    table = {"paid": (a > 0) * 1, "spend": np.exp(a + b), "visits": rng.poisson(1.2, 400), "b": b}
    choose_file(page, service, csv_of(table))
    for name, kind in [("paid", "Yes or no"), ("spend", "Skewed amount"), ("b", "Number")]:
        expect(page.get_by_label(f"Take {name} as").locator(":checked")).to_have_text(kind)
    page.get_by_label("Take b as").select_option("Yes or no")
    expect(page.get_by_role("alert")).to_contain_text("'b' cannot be “Yes or no”")
    page.get_by_label("Use b").uncheck()
    page.get_by_label("Take spend as").select_option("Number")
    page.get_by_label("Take visits as").select_option("Category")
    _, spend, visits = learn(page)["columns"]
    assert (spend.get("scale"), visits["kind"]) == (None, "category")


@pytest.fixture
def stores():
    rng = np.random.default_rng(0)
    store, day = np.divmod(np.arange(600), 20)
    price, noise = rng.normal(size=(2, 600))
    return {
        "store": [f"store {number}" for number in store],
        "day": (np.datetime64("2026-01-01") + day).astype(str),
        "price": price,
        "sales": 3 * rng.normal(size=30)[store] - price + noise,
    }


def test_the_unit_and_the_time_are_shown_and_can_be_changed(page, service, stores):
    choose_file(page, service, csv_of(stores))
    unit, time = (page.get_by_label(label, exact=True) for label in ["Unit", "Time"])
    expect(unit.locator(":checked")).to_have_text("store (detected)")
    expect(time.locator(":checked")).to_have_text("day (detected)")
    expect(column(page, "store")).to_contain_text("whose row")
    expect(page.get_by_text("2 of 4 used")).to_be_visible()
    time.select_option("None")
    context = learn(page)["context"]
    assert (context["unit"], context["time"]) == (["store"], [])
    expect(open_tab(page, "Run").locator("pre")).to_contain_text('"time": null')


def test_lags_with_a_repeated_time_have_a_way_on(page, service, stores):
    choose_file(page, service, csv_of(stores))
    pick(page, "Choose the outcome", "sales")
    page.get_by_label("Unit", exact=True).select_option("None")
    page.get_by_label("Delayed effects").select_option("Up to 1 back")
    expect(page.get_by_role("alert")).to_contain_text("“Unit”")
    page.get_by_label("Unit", exact=True).select_option("store")
    result = learn(page)
    assert "price[t-1]" in result["nodes"]
    # Yesterday's outcome may still be a cause.
    assert result["params"]["knowledge"]["tiers"][-1] == ["sales[t]"]


def test_a_column_that_the_reader_left_out_can_be_ticked(page, service, plants):
    choose_file(page, service, plants)
    page.get_by_label("Use plant_id").check()
    assert "plant_id" in learn(page)["nodes"]


def test_parameters_tiers_and_rules_reach_the_job(page, service):
    choose_file(page, service, example_csv())
    for title in ["Parameters", "Tiers", "Forbidden and required edges"]:
        unfold(page, title)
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


def test_interventions_reach_the_job_and_every_label_is_offered(page, service):
    rng = np.random.default_rng(0)
    # Evenly spread rows would all have the same label.
    arm = np.arange(9999) % 2
    cause, noise = rng.normal(size=(2, 9999))
    effect = np.where(arm == 1, 0, cause) + noise
    choose_file(page, service, csv_of({"arm": arm, "effect": effect, "cause": cause}))
    card = unfold(page, "Interventions")
    page.get_by_label("Condition column").select_option("arm")
    expect(card.get_by_role("heading", level=3)).to_have_text(["0", "1"])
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


def test_a_refused_parameter_is_explained_and_loses_nothing(page, service, refusals):
    choose_file(page, service, example_csv())
    unfold(page, "Parameters")
    page.get_by_label("Sparsity").fill("0")
    # This has the table reviewed while the wrong value stands.
    page.get_by_label("Use mildew").uncheck()
    button(page, "Learn the graph").click()
    expect(page.get_by_role("alert")).to_contain_text("Sparsity")
    page.get_by_label("Sparsity").fill("")
    assert "mildew" not in learn(page)["nodes"]


def test_settings_outlast_a_reload_and_another_way_of_reading(page, service, plants):
    choose_file(page, service, plants)
    page.get_by_label("Use noise").uncheck()
    pick(page, "Choose the outcome", "height")
    unfold(page, "Parameters").get_by_label("Seed").fill("7")
    unfold(page, "Read the file another way").get_by_label("Header row").fill("1")
    page.reload()
    expect(page.get_by_label("Use noise")).not_to_be_checked()
    params = learn(page)["params"]
    assert (params["exclude"], params["seed"], params["header_row"]) == (["noise"], 7, 1)
    assert params["knowledge"]["tiers"] == [["*"], ["height"]]


def test_starting_over_forgets_the_settings(page, service, plants):
    choose_file(page, service, plants)
    page.get_by_label("Use noise").uncheck()
    button(page, "Start over").click()
    expect(page.get_by_label("Use noise")).to_be_checked()
    assert "noise" in learn(page)["nodes"]


@pytest.mark.parametrize(
    ("card", "label"),
    [
        (None, "Choose the outcome"),
        ("Tiers", "Add a variable"),
        ("Forbidden and required edges", "Choose the cause"),
    ],
)
def test_a_name_that_is_typed_and_not_chosen_is_asked_about(page, service, plants, card, label):
    choose_file(page, service, plants)
    picker = (unfold(page, card) if card else page).get_by_role("combobox", name=label).first
    picker.fill("water")
    # This draws each of those cards anew.
    pick(page, "Add a fixed column", "soil")
    button(page, "Learn the graph").click()
    expect(page.get_by_role("alert")).to_contain_text("“water” is typed but not chosen")
    expect(picker).to_be_focused()


def test_half_a_rule_is_asked_about(page, service, plants):
    choose_file(page, service, plants)
    pick(unfold(page, "Forbidden and required edges"), "Choose the cause", "water")
    button(page, "Learn the graph").click()
    expect(page.get_by_role("alert")).to_contain_text("no effect")


def test_settings_that_are_sure_to_fail_are_refused_before_a_job_is_made(page, service):
    choose_file(page, service, example_csv())
    jobs = page.request.get(f"{service}/v1/jobs").json()
    unfold(page, "Forbidden and required edges")
    page.get_by_label("Kind of rule").select_option("Require")
    for cause, effect in pairwise(["growth", "harvest", "mildew", "growth"]):
        pick(page, "Choose the cause", cause)
        pick(page, "Choose the effect", effect)
    expect(page.get_by_role("alert")).to_contain_text("cycle")
    button(page, "Undo: Require mildew → growth").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_label("Use growth").uncheck()
    expect(page.get_by_role("alert")).to_contain_text("'growth' is left out")
    page.get_by_label("Use all the listed columns").click()
    page.get_by_label("Use all the listed columns").uncheck()
    button(page, "Learn the graph").click()
    expect(page.get_by_role("alert")).to_contain_text("at least two columns")
    assert page.request.get(f"{service}/v1/jobs").json() == jobs
