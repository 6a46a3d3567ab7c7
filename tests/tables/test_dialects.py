"""Random tables, saved in random dialects, read back the same."""

import csv
import gzip
import io
import os
from datetime import datetime, timedelta
from random import Random

import numpy as np
import pytest

from tests.tables.reading import read

NAMES = ["température", "Größe", "flow rate", "mass, kg", 'pipe 2"', "p;q", "x1", "yield", "pH"]
LEVELS = ["north", "São Paulo", "a, b", "x;y", 'say "hi"', "two\nlines", "low|high", "none"]
TITLES = [
    [],
    [["Greenhouse trial"], []],
    [["# exported by logger 7, firmware 2.1"], ["# units: SI"]],
    [["Station", "North 4"], ["Serial", "12345"], ["Exported", "2026-03-01"], []],
]
SEEDS = range(int(os.environ.get("DIALECT_SEEDS", "300")))


def random_table(random, aligned):
    """Column names, and each column as numbers or as labels."""
    rows = random.choice([12, 30, 200, 900])
    plain = [name for name in NAMES if name.isalnum()]
    names = random.sample(plain if aligned else NAMES, random.randint(2, 5))
    columns = []
    for _ in names:
        scale, digits = random.choice([1, 100, 1e4, 1e7]), random.choice([1, 2, 5])
        columns.append([round(random.gauss(0, scale), digits) for _ in range(rows)])
    if len(names) > 2 and random.random() < 0.3:
        columns[1] = [float(random.randint(0, 9)) for _ in range(rows)]
    if len(names) > 2 and not aligned and random.random() < 0.4:
        columns[random.randrange(len(names))] = random.choices(random.sample(LEVELS, 3), k=rows)
    for _ in range(random.choice([0, 0, 3, rows // 5])):
        random.choice(columns[1:])[random.randrange(rows)] = None
    return names, columns


def write_cell(value, decimal, thousands, blank):
    if not isinstance(value, float):
        return blank if value is None else value
    text = f"{value:,.5f}".rstrip("0").removesuffix(".")
    # Three decimals alone would look like thousands.
    text += "0" * (len(text.partition(".")[2]) == 3)
    return text.translate({ord(","): thousands, ord("."): decimal})


def save_in_random_dialect(random, names, columns, delimiter):
    aligned = delimiter == " "
    decimal = random.choice(".,")
    marks = ["", "", "." if decimal == "," else ",", "'", "\u00a0"]
    thousands = random.choice(marks[:4] if aligned else marks)
    blank = random.choice(["NA", "n/a", "#DIV/0!", "NaN"] + [""] * 3 * (not aligned))
    body = [
        [write_cell(cell, decimal, thousands, blank) for cell in row]
        for row in zip(*columns, strict=True)
    ]
    head = [list(names)] + [["mm", "°C", "%", "g", "m/s"][: len(names)]] * (random.random() < 0.2)
    if random.random() < 0.3:
        style = random.choice(["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y"])
        head = [[first, *row] for first, row in zip(["time", "UTC"], head, strict=False)]
        for day, row in enumerate(body):
            row.insert(0, (datetime(2026, 1, 1) + timedelta(days=day)).strftime(style))
    elif not aligned and random.random() < 0.2:
        head = [["", *row] for row in head]
        body = [[str(number), *row] for number, row in enumerate(body)]
    for _ in range(random.choice([0, 0, 2])):
        body.insert(random.randrange(len(body) + 1), [])
    title = random.choice(TITLES[:3] if aligned else TITLES)
    newline = random.choice(["\n", "\r\n", "\r"])
    if aligned:
        rows = ["".join(cell.rjust(22) for cell in row) for row in head + body]
        return newline.join(["".join(row) for row in title] + rows)

    out = io.StringIO()
    quoting = random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(out, delimiter=delimiter, quoting=quoting)
    trailing = [""] * random.choice([0, 0, 0, 1, 2])
    padded = random.random() < 0.5
    for row in title + head + body:
        row = row + [""] * (len(head[0]) - len(row)) * padded
        writer.writerow(row + trailing if row else row)
    return out.getvalue().replace("\r\n", newline)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_table_in_a_random_dialect_reads_back(seed, save, small_batches):
    random = Random(seed)
    delimiter = random.choice(",,;;\t| ")
    names, columns = random_table(random, aligned=delimiter == " ")
    text = save_in_random_dialect(random, names, columns, delimiter)
    content = text.encode(random.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]))

    found = read(save(gzip.compress(content) if random.random() < 0.2 else content))

    assert found.names == names
    for name, column, values in zip(names, columns, found.values.T, strict=True):
        levels = found.levels.get(name)
        cells = [None if np.isnan(v) else levels[int(v)] if levels else v for v in values]
        assert cells == column
