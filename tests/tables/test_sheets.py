"""Workbooks as people format them."""

import zipfile

import numpy as np
import openpyxl
import pytest
from openpyxl.styles import Border, Font, Side

from tests.tables.reading import noise, read

VALUES = noise(30, 2)
SITES = ["east", "north", "south"]


def trial(top=1, left=1):
    book = openpyxl.Workbook()
    rows = [["site", "a", "b"], *([SITES[n // 10], *VALUES[n]] for n in range(30))]
    for down, row in enumerate(rows):
        for across, value in enumerate(row):
            book.active.cell(top + down, left + across, value)
    return book


def check_is_the_trial(path):
    found = read(path)
    assert found.names == ["site", "a", "b"]
    assert np.array_equal(found.values, np.column_stack([np.arange(30) // 10, VALUES]))
    return found


@pytest.mark.parametrize(("top", "left"), [(1, 1), (5, 3)])
def test_a_merged_cell_fills_every_row_that_it_spans(top, left, tmp_path):
    book = trial(top, left)
    for start in range(top + 1, top + 31, 10):
        book.active.merge_cells(None, start, left, start + 9, left)
    book.save(tmp_path / "a.xlsx")
    assert "merged_cells" in check_is_the_trial(tmp_path / "a.xlsx").notes


def test_a_merged_title_or_remark_is_not_data(tmp_path):
    book = trial(top=4)
    book.active["A1"], book.active["A36"] = "Spring trial", "Source: the farm"
    book.active.merge_cells("A1:C2")
    book.active.merge_cells("A36:C38")
    book.save(tmp_path / "a.xlsx")
    check_is_the_trial(tmp_path / "a.xlsx")


def test_merged_cells_in_an_open_document(tmp_path):
    def word(text, more=""):
        cell = f'table:table-cell office:value-type="string" {more}'
        return f"<{cell}><text:p>{text}</text:p></table:table-cell>"

    rows = ["".join(map(word, ["site", "a", "b"]))]
    for n, values in enumerate(VALUES):
        site = word(SITES[n // 10], 'table:number-rows-spanned="10"')
        cells = (
            f'<table:table-cell office:value-type="float" office:value="{v}"/>' for v in values
        )
        rows.append(("<table:covered-table-cell/>" if n % 10 else site) + "".join(cells))
    gap = '<table:table-cell table:number-columns-repeated="2"/>'
    table = f'<table:table-row table:number-rows-repeated="3">{gap}</table:table-row>'
    table += "".join(f"<table:table-row>{gap}{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Trial">{table}</table:table>')
    check_is_the_trial(tmp_path / "a.ods")


@pytest.mark.parametrize("on_another_sheet", [False, True])
def test_cells_with_a_style_alone_do_not_count(on_another_sheet, tmp_path):
    book = trial()
    sheet = book.create_sheet() if on_another_sheet else book.active
    sheet["XFD1"].font = Font(bold=True)
    sheet["C1048576"].border = Border(top=Side("thin"))
    book.save(tmp_path / "a.xlsx")
    check_is_the_trial(tmp_path / "a.xlsx")
