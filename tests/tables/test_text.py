"""Delimited text as people and programs save it."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

from nocurl_core.errors import DataError, ParameterError
from nocurl_core.spec.params import parse_params
from tests.tables.reading import lines, noise, read

VALUES = noise()
BODY = lines(VALUES)
CLEAN = "a,b,c\n" + BODY
FRAME = pd.DataFrame(VALUES, columns=["a", "b", "c"])


def zipped(*contents):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.csv", content)
    return out.getvalue()


def with_line(line, number=20):
    rows = CLEAN.splitlines(keepends=True)
    return "".join([*rows[: number - 1], line, *rows[number - 1 :]])


SAME = {
    "mixed line ends": (CLEAN.replace("\n", "\r\n", 9).replace("5\n", "5\r"), None),
    "doubled carriage returns": (CLEAN.replace("\n", "\r\r\n"), None),
    "control-z": (CLEAN + "\x1a", None),
    "spaces around cells": (CLEAN.replace(",", " , "), None),
    "utf-16 with no mark": (CLEAN.encode("utf-16-be"), None),
    "utf-32": (CLEAN.encode("utf-32"), None),
    "gzip": (gzip.compress(CLEAN.encode()), None),
    "bzip2": (bz2.compress(CLEAN.encode()), None),
    "xz": (lzma.compress(CLEAN.encode()), None),
    "zip": (zipped(CLEAN), None),
    "separator line": ("sep=;\n" + CLEAN.replace(",", ";"), "title_rows"),
    "title with commas": ("Trial 4, north, 2026\n\n" + CLEAN, "title_rows"),
    "title as wide as the table": ("Trial,north,spring\n\n" + CLEAN, "title_rows"),
    "title with an odd quote": ('Pipes of 2" bore\n' + CLEAN, "title_rows"),
    "long preamble": ("".join(f"Key {n},{n}\n" for n in range(200)) + CLEAN, "title_rows"),
    "group names": ("Air,,Soil\n" + CLEAN, "title_rows"),
    "repeated group names": ("Air,Air,Soil\n" + CLEAN, "title_rows"),
    "units": ("a,b,c\nm/s2,,10^3/uL\n" + BODY, "units_row"),
    "dashes for units": ("a,b,c\n-,-,-\n" + BODY, "units_row"),
    "two rows of units": ("a,b,c\nmm,°C,%\nAvg,Max,Smp\n" + BODY, "units_row"),
    "comment below the header": ("a,b,c\n# calibrated\n" + BODY, None),
    "comment among the rows": (with_line("# paused, then, resumed\n"), "blank_lines"),
    "line of spaces": (with_line("   \n"), "blank_lines"),
    "line of separators": (with_line(",,\n"), "blank_lines"),
    "header as a comment": ("# a,b,c\n" + BODY, None),
    "aligned header as a comment": ("# a b c\n" + lines(VALUES, " "), None),
    "trailing separator in rows": ("a,b,c\n" + BODY.replace("\n", ",\n"), None),
    "trailing separator in header": ("a,b,c,\n" + BODY, None),
    "margin": ("".join(f",{line}\n" for line in CLEAN.splitlines()), None),
    "totals": (CLEAN + "Total,1,2\n", "footer_rows"),
    "remark below": (CLEAN + "\nSource: field notes, 2026\n", "footer_rows"),
    "code fence": (f"```csv\n{CLEAN}```\n", "footer_rows"),
    "markdown": ("|a|b|c|\n|---|---|---|\n|" + lines(VALUES, "|").replace("\n", "|\n|")[:-1], None),
    "row names as R writes them": (FRAME.to_csv(index_label=False), "id_column"),
    "printed frame": (FRAME.to_string(), "id_column"),
}


@pytest.mark.parametrize("way", SAME)
def test_a_way_of_saving_gives_the_clean_table(way, save):
    content, note = SAME[way]
    found = read(save(content))
    assert found.names == ["a", "b", "c"]
    assert np.array_equal(found.values, VALUES)
    assert note is None or note in found.notes
    assert "short_rows" not in found.notes


REFUSED = {
    "": "empty",
    "\n\n \n": "no rows",
    "a,b,c\n": "no rows",
    "a,b,c\n,,\n": "no rows",
    "a,a,c\n" + BODY: "repeated: 'a'",
    with_line("1,2,3,4\n"): "Line 20 has 4 cells",
    with_line("1,2,3,4\n", 2): "Line 2 has 4 cells",
    "a,b\n" + BODY: "Line 2 has 3 cells",
    with_line("1,about 12,3\n"): r"'b' has 'about 12' in row 19 \(line 20\)",
    with_line("1,about 12,3\n", 2): r"'b' has 'about 12' in row 1 \(line 2\)",
    with_line("1,broken,3\n", 2): r"'b' has 'broken' in row 1 \(line 2\)",
    with_line("about 12,,\n", 2): "'a' has 'about 12' in row 1",
    CLEAN + "about 12,,\n": "'a' has 'about 12' in row 41",
    "1,about 12,3\n" + BODY: "'x1' has 'about 12' in row 1",
    with_line("1,-inf,3\n"): "'b' has '-inf' in row 19",
    with_line("1,1e999,3\n"): "'b' has .* in row 19",
    with_line('1,"2,5",3\n'): "'b' has '2,5' in row 19",
    with_line("a,b,c\n"): "'a' has 'a' in row 19",
    with_line('1,2,"3\n'): "Line|row",
    "a b c\n" + lines(VALUES, " ") + "1 2\n3 4 5\n": "Line 42 has 2 cells",
    "a;b\n" + "1.234;7\n950;8\n" * 10: "Set decimal",
    gzip.compress(CLEAN.encode())[:-40]: "cut short",
    zipped(CLEAN, CLEAN): "holds 2 files",
    b"\x80\x04\x95abc": "pickle",
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)): "known format",
    '```json\n{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n```': "not valid JSON",
    "[1, 2]\n[3, 4]\n": "not valid JSON",
    "a,b\n" + "<0.1,2.5\n" * 20 + "0.5,2\n": "'a' has '<0.1' in row 1",
    "k,a\nz,broken\n" + "x,1.5\ny,2.5\n" * 9: "'a' has 'broken' in row 1",
    "<html><table><tr><td>1</td></tr></table>": "HTML",
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.items(), ids=range(len(REFUSED)))
def test_a_bad_file_is_refused_with_its_cause(content, cause, save):
    with pytest.raises(DataError, match=cause):
        read(save(content))


@pytest.mark.parametrize("first", ["", "7,2,3\n", "NA,2.5,\n", ",,7.5\n"])
@pytest.mark.parametrize("title", ["", "# a remark\n", "Field trial\n"])
def test_no_row_is_lost_without_a_header(first, title, save):
    found = read(save(title + first + BODY))
    assert found.names == ["x0", "x1", "x2"]
    assert len(found.values) == len(VALUES) + bool(first)
    assert "no_header" in found.notes


def test_no_row_is_lost_without_a_header_beside_labels(save):
    found = read(save("".join(f"{'MFI'[n % 3]},{n / 7:.2f}\n" for n in range(30))))
    assert found.levels == {"x0": ("F", "I", "M")}
    assert len(found.values) == 30


@pytest.mark.parametrize(
    "header", ["0,1,2", "2019,2020,2021", "dose,2020,2021", "a,400.5,410.5", "a,2026-01,2026-02"]
)
def test_numbers_can_be_names(header, save):
    found = read(save(f"{header}\n{BODY}"))
    assert found.names == header.split(",")
    assert np.array_equal(found.values, VALUES)


@pytest.mark.parametrize("header", ["day 1,day 2,day 3", "#,b,c", "# of cars,b,c", "NA,b,c"])
def test_awkward_names_are_kept(header, save):
    assert read(save(f"{header}\n{BODY}")).names == header.split(",")


def test_header_row_settles_which_line_has_the_names(save):
    found = read(save("Trial,north,spring\n7.5,3.5,1.5\n" + BODY), header_row=2)
    assert found.names == ["7.5", "3.5", "1.5"]
    assert np.array_equal(found.values, VALUES)
    assert len(read(save("1,2,3\n" + BODY), header_row=0).values) == len(VALUES) + 1
    with pytest.raises(ParameterError, match="header_row"):
        read(save(CLEAN), header_row=500)


def test_a_table_of_words_alone_has_a_header(save):
    found = read(save("Survey\nsmokes,sick\n" + "yes,no\nno,no\nyes,yes\n" * 5))
    assert found.levels == {"smokes": ("no", "yes"), "sick": ("no", "yes")}
    assert len(found.values) == 15


def test_one_column_is_not_split(save):
    assert read(save("air temperature\n" + lines(VALUES[:, :1]))).names == ["air temperature"]


def test_aligned_names_and_labels_may_hold_spaces(save):
    text = "home town   air temp\n" + "New York    1.5\nOslo        2.5\n" * 6
    found = read(save(text))
    assert found.names == ["home town", "air temp"]
    assert found.levels == {"home town": ("New York", "Oslo")}


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5),
        ("12,34,567", 1234567),
        ("1'234.5", 1234.5),
        ("1 234", 1234),
        ("−2.5", -2.5),
        ("$1,200.50", 1200.5),
        ("-$3", -3),
        ("(1,200)", -1200),
        ("3.5 €", 3.5),
        ("12.5%", 0.125),
        ("+.5E3", 500),
        ("1.5D+02", 150),
        ("'2.5'", 2.5),
    ],
)
def test_a_formatted_number_is_read(cell, value, save):
    assert read(save(CLEAN + f'1,"{cell}",3\n')).values[-1, 1] == value


@pytest.mark.parametrize("mark", ["", " ", "NA", "n/a", "#DIV/0!", "#N/A", "None", "-", "?", "*"])
def test_a_missing_mark_is_missing(mark, save):
    found = read(save(with_line(f"{mark},2,{mark}\n")))
    assert np.array_equal(found.values[18], [np.nan, 2, np.nan], equal_nan=True)


def test_a_point_separates_thousands_where_commas_are_decimal(save):
    found = read(save("a;b\n" + "1,5;950\n" * 60 + "2,5;1.234\n"))
    assert found.values[-1].tolist() == [2.5, 1234]


def test_a_column_may_have_a_decimal_mark_of_its_own(save):
    found = read(save("a;b;c\n" + "1,5;2.25;3,5\n" * 20 + "1,5;2.125;3,5\n"))
    assert found.values[-1].tolist() == [1.5, 2.125, 3.5]


@pytest.mark.parametrize(("decimal", "value"), [(".", 1.234), (",", 1234)])
def test_decimal_settles_a_doubtful_mark(decimal, value, save):
    assert read(save("a;b\n" + "1.234;7\n950;8\n" * 10), decimal=decimal).values[0, 0] == value


def test_a_short_row_is_reported(save):
    found = read(save(with_line("1,2\n")))
    assert np.array_equal(found.values[18], [1, 2, np.nan], equal_nan=True)
    assert "line 20" in found.notes["short_rows"].message


def test_a_quote_may_stand_for_inches(save):
    found = read(save("pipe,flow\n" + '5" steel,1.5\n6" steel,2.5\nclay,3.5\n' * 5))
    assert found.levels == {"pipe": ('5" steel', '6" steel', "clay")}
    assert len(found.values) == 15


@pytest.mark.parametrize("label", ["#1", "#red", "total", "mean", "--"])
def test_a_label_is_not_taken_for_a_comment_or_a_total(label, save):
    found = read(save("kind,size\n" + f"other,1.5\n{label},2.5\n" * 6))
    assert len(found.values) == 12


def test_a_total_without_a_label_is_skipped(save):
    found = read(save(CLEAN + lines([VALUES.sum(axis=0).round(2)])))
    assert np.array_equal(found.values, VALUES)
    assert "footer_rows" in found.notes


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("temp °C,dose µg,area m²", "cp1252"),
        ("año,niño,pressão", "cp1252"),
        ("wysokość,długość,a", "cp1250"),
        ("температура,вес,рост", "cp1251"),
        ("温度,湿度,圧力", "cp932"),
        ("温度,湿度,压力", "gbk"),
    ],
)
def test_a_legacy_encoding_is_found(header, encoding, save):
    assert read(save(f"{header}\n{BODY}".encode(encoding))).names == header.split(",")


def test_encoding_and_delimiter_can_be_set(save):
    path = save(f"α:β:γ\n{lines(VALUES, ':')}".encode("cp737"))
    assert read(path, encoding="cp737", delimiter=":").names == ["α", "β", "γ"]
    with pytest.raises(DataError, match="not utf-8 text"):
        read(path, encoding="utf-8")


@pytest.mark.parametrize("option", [{"encoding": "zip"}, {"encoding": "x"}, {"delimiter": "ab"}])
def test_a_bad_option_is_refused(option):
    with pytest.raises(ParameterError, match=next(iter(option))):
        parse_params(option)


def test_a_stray_nul_does_not_make_a_file_utf16(save):
    assert read(save("site,a\nsüd\0,1.5\n" + "süd,2.5\n" * 40)).levels == {"site": ("süd",)}


def test_full_width_digits_are_numbers(save):
    found = read(save("a,b\n１２．５,－３\n1.5,４０％\n"))
    assert found.values.tolist() == [[12.5, -3], [1.5, 0.4]]


def test_row_numbers_with_no_name_may_start_anywhere(save):
    found = read(save('"a","b"\n' + "".join(f'"{n}",{n}.5,2.5\n' for n in range(3000, 3020))))
    assert (found.names, found.values[0].tolist()) == (["a", "b"], [3000.5, 2.5])


def test_a_first_column_that_counts_is_not_always_row_numbers(save):
    found = read(save("dose,b\n" + "".join(f"{n},2.5,\n" for n in range(1, 20))))
    assert (found.names, found.values[0].tolist()) == (["dose", "b"], [1, 2.5])
    with pytest.raises(DataError, match="Line 2 has 3 cells"):
        read(save("year,b\n" + "".join(f"{n},2,5\n" for n in range(2001, 2020))))
