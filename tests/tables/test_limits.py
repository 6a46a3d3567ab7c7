"""Input past a limit is refused, without filling the memory first."""

import gzip
import io
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest

from nocurl_core.errors import LimitError
from nocurl_core.limits import Limits
from nocurl_core.tables import streams
from tests.tables.reading import lines, noise, read

WIDE = pl.DataFrame(noise(5, 6))
WRITERS = {
    "csv": WIDE.write_csv,
    "parquet": WIDE.write_parquet,
    "arrow": WIDE.write_ipc,
    "json": WIDE.write_json,
    "json lines": WIDE.write_ndjson,
    "excel": lambda file: WIDE.to_pandas().to_excel(file, index=False),
    "npy": lambda file: np.save(file, WIDE.to_numpy()),
}


@pytest.mark.parametrize("format", WRITERS)
def test_each_format_obeys_the_limits(format, save):
    WRITERS[format](file := io.BytesIO())
    path = save(file.getvalue())
    assert len(read(path, limits=Limits(max_columns=6)).names) == 6
    for name in ("max_columns", "max_bytes"):
        with pytest.raises(LimitError, match=name):
            read(path, limits=Limits(**{name: 5}))


def test_ten_thousand_columns_are_read(save):
    values = noise(8, 10_000)
    header = ",".join(f"gene{number}" for number in range(10_000))
    assert np.array_equal(read(save(f"{header}\n{lines(values)}")).values, values)


@pytest.mark.parametrize("format", ["csv", "parquet", "frame"])
def test_a_few_columns_can_be_picked_from_too_many(format, save):
    data = frame = pl.DataFrame(noise(8, 20_000))
    if format != "frame":
        getattr(frame, f"write_{format}")(data := save(""))
    picked = ["column_7", "column_9000", "column_19999"]
    assert np.array_equal(read(data, columns=picked).values, frame[picked])
    with pytest.raises(LimitError, match="10,000 columns"):
        read(data, exclude=picked)


@pytest.mark.parametrize("below", ["", "3,4\n" * 3000], ids=["last", "in the middle"])
def test_a_line_may_reach_its_limit_and_no_further(below, save, small_batches, monkeypatch):
    monkeypatch.setattr(streams, "LONGEST_LINE", 100_000)

    def table(length):
        return save("a,b\n" + "1,2\n" * 3000 + "1," + "2".rjust(length - 2) + "\n" + below)

    assert read(table(100_000)).values[3000].tolist() == [1, 2]
    with pytest.raises(LimitError, match="A line is past"):
        read(table(100_001))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_json_past_its_limit_is_not_loaded_first(pack, save, small_batches):
    text = pl.DataFrame(noise(60_000)).write_json().encode()
    path = save(pack(text))
    read(save("[[1.5]]"))
    tracemalloc.start()
    with pytest.raises(LimitError, match="max_document_bytes"):
        read(path, limits=Limits(max_document_bytes=len(text) - 1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(text) / 2


def test_brackets_in_strings_are_not_nesting(save):
    assert read(save('[{"a": "\\"' + "[" * 99 + '", "b": 1.5}]')).names == ["a", "b"]


def repeated(start, unit, megabytes):
    return gzip.compress(start) + gzip.compress(unit * (2**20 // len(unit))) * megabytes


def workbook(change):
    book = openpyxl.Workbook()
    book.active.append([1, 2])
    book.save(plain := io.BytesIO())
    out = io.BytesIO()
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "sheet1" in name else old.read(name))
    return out.getvalue()


BOMBS = {
    "one endless line": lambda: repeated(b"", b"0", 4000),
    "endless rows": lambda: repeated(b"a,b\n", b"1.5,2.5\n", 4000),
    "endless blank lines": lambda: repeated(b"a," * 500 + b"\n" + b"1.5," * 500, b"\n", 4000),
    "short rows, wide header": lambda: repeated(b"1.5," * 5000 + b"\n", b"1\n", 4000),
    "millions of columns": lambda: repeated(b"", b"1,", 30),
    "millions of aligned columns": lambda: repeated(b"", b"12 ", 50),
    "deep json": lambda: repeated(b"", b"[", 4000),
    "endless json": lambda: repeated(b"[[1]", b",[1]", 4000),
    "sheet of spaces": lambda: workbook(lambda xml: xml + b" " * 2**27),
    "one far cell": lambda: workbook(lambda xml: xml.replace(b'r="B1"', b'r="CA1048576"')),
}
CAPPED = """
import os, sys, threading, time, psutil
from nocurl_core.errors import DataError
from nocurl_core.spec.read_options import ReadOptions
from nocurl_core.tables.describe import describe

def cap():
    while psutil.Process().memory_info().rss < 700 * 2**20:
        time.sleep(0.005)
    os._exit(9)

threading.Thread(target=cap, daemon=True).start()
for path in sys.argv[1:]:
    print(path, flush=True)
    try:
        describe(path, ReadOptions())
    except DataError:
        continue
    sys.exit("not refused")
"""


def test_bombs_are_refused_under_a_cap_on_memory(tmp_path):
    for name, make in BOMBS.items():
        (tmp_path / name).write_bytes(make())
    run = subprocess.run(
        [sys.executable, "-c", CAPPED, *BOMBS], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.parametrize("name", ["max_unpacked_bytes", "max_document_bytes"])
def test_unpacked_size_is_limited(name, save):
    WRITERS["excel"](workbook := io.BytesIO())
    document = gzip.compress(pl.DataFrame(noise(500)).write_json().encode())
    for content in (workbook.getvalue(), document):
        with pytest.raises(LimitError, match=name):
            read(save(content), limits=Limits(**{name: 10_000}))
