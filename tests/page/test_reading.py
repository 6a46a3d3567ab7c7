"""How a file is read, and the ways on when it cannot be."""

import io

import numpy as np
import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from tests.page.steps import button, choose_file, column, csv_of, learn, unfold

API_WORDS = ["header_row", "exclude", "categorical", "zip file"]


def lines_of(header, rows=50):
    cells = np.random.default_rng(0).normal(size=(rows, 3)).round(3)
    return [header, *(",".join(map(str, row)) for row in cells)]


def marked_table(last):
    """Cells such as 6,199, whose mark may be for decimals or for thousands."""
    cells = np.random.default_rng(0).integers(1000, 9999, (50, 2))
    cells[:, 1] += cells[:, 0] * 3
    lines = ["a\tb", *(f"{a:,}\t{b:,}" for a, b in cells), last]
    return "\n".join(lines).encode(), cells


def workbook():
    rng = np.random.default_rng(0)
    book = Workbook()
    for title, names, rows in [
        ("First", ["a", "b", "both"], 60),
        ("Larger", ["c", "d", "both"], 90),
    ]:
        sheet = book.create_sheet(title)
        for row in [names, *rng.normal(size=(rows, 3)).tolist()]:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_the_sheet_that_is_shown_is_the_one_learned_and_can_always_be_changed(page, service):
    def expect_sheet(name):
        expect(page.get_by_label("Sheet").locator(":checked")).to_have_text(name)

    choose_file(page, service, workbook(), "book.xlsx")
    expect_sheet("First")
    page.get_by_label("Use b", exact=True).uncheck()
    page.get_by_label("Use both").uncheck()
    page.reload()
    page.get_by_label("Sheet").select_option("Larger")
    assert learn(page)["nodes"] == ["c", "d"]
    page.get_by_role("link", name="Change settings").click()
    expect_sheet("Larger")
    page.get_by_label("Sheet").select_option("First")
    assert learn(page)["nodes"] == ["a", "b"]


def test_the_decimal_mark_that_is_shown_is_the_one_learned(page, service, refusals):
    table, cells = marked_table("500\t500")
    choose_file(page, service, table)
    expect(page.get_by_role("alert")).to_contain_text("Set “Decimal mark”")
    page.get_by_label("Decimal mark").select_option("Point: 1.5")
    expect(column(page, "a")).to_contain_text(str(cells[0, 0]))
    page.get_by_label("Decimal mark").select_option("Comma: 1,5")
    assert learn(page)["params"]["decimal"] == ","
    page.get_by_role("link", name="Change settings").click()
    expect(column(page, "a")).to_contain_text(str(cells[0, 0] / 1000))


@pytest.mark.parametrize("name", ["price, net", 'it\'s \\ "odd"'])
def test_a_column_with_a_bad_cell_can_be_left_out(page, service, refusals, name):
    rows = np.random.default_rng(0).normal(size=(3, 200))
    cells = [*map(str, rows[2, :-1]), "oops"]
    choose_file(page, service, csv_of({"a": rows[0], "b": rows[1], name: cells}))
    expect(page.get_by_role("alert")).to_contain_text("'oops' in row 200")
    assert not any(word in page.get_by_role("alert").inner_text() for word in API_WORDS)
    button(page, "Leave that column out").click()
    column(page, name).get_by_role("checkbox").check()
    button(page, "Leave that column out").click()
    assert learn(page)["nodes"] == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("repeated.csv", "\n".join(lines_of("a,b,a")).encode(), "its own name"),
        ("long.csv", "\n".join([*lines_of("a,b,c"), "1,2,3,4", "1,2,3"]).encode(), "Line 52"),
        ("cut.xlsx", workbook()[:2000], "Save it again"),
    ],
    ids=["repeated name", "long row", "damaged"],
)
def test_what_no_setting_can_settle_gets_no_form(page, service, refusals, name, content, words):
    choose_file(page, service, content, name)
    expect(page.get_by_role("alert")).to_contain_text(words)
    assert not any(word in page.get_by_role("alert").inner_text() for word in API_WORDS)
    expect(page.locator(".problem").locator("input, select, button")).to_have_count(0)


def test_a_wrong_header_row_is_refused_in_the_pages_words_and_can_be_undone(
    page, service, refusals
):
    choose_file(page, service, "\n".join(lines_of("a,b,c")).encode())
    row = unfold(page, "Read the file another way").get_by_label("Header row")
    row.fill("900")
    expect(page.get_by_role("alert")).to_contain_text("“Header row” is 900")
    row.fill("")
    assert learn(page)["nodes"] == ["a", "b", "c"]


def test_a_date_is_never_counted_as_used(page, service):
    a, b = np.random.default_rng(0).normal(size=(2, 60))
    days = (np.datetime64("2026-01-01") + np.arange(60)).astype(str)
    choose_file(page, service, csv_of({"day": days, "a": a, "b": b}))
    expect(page.get_by_label("Use day")).to_be_disabled()
    expect(page.get_by_text("2 of 3 used")).to_be_visible()
