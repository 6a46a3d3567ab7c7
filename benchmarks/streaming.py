"""Time and peak memory of a whole fit from a large file, beside a library that only reads it."""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.report import Table, Target, duration

COLUMNS = 50
SIZES = (200_000, 2_000_000)
QUICK_SIZES = (10_000, 100_000)
REPEATS = 2
EUROPEAN = {"separator": ";", "decimal_comma": True}
# The formats, and whether the target covers them.
FORMATS = {"CSV": True, "Parquet": True, "European CSV": False, "gzipped CSV": False}


class Figures(NamedTuple):
    """`read` is the seconds that the quicker of Polars and PyArrow needs just to read the file."""

    fit: float
    peak_bytes: int
    read: float


def measure(format, sizes=SIZES):
    """The figures at each number of rows. Every run has a process of its own."""
    figures = []
    with TemporaryDirectory() as folder:
        small, large = Path(folder, "warm"), Path(folder, "table")
        _write(small, format, 30_000)
        for rows in sizes:
            _write(large, format, rows)
            runs = {
                reader: [_in_new_process(reader, format, small, large) for _ in range(REPEATS)]
                for reader in ("nocurl", "polars", "pyarrow")
            }
            fit, peak = map(min, zip(*runs.pop("nocurl"), strict=True))
            figures.append(Figures(fit, peak, min(run[0] for of in runs.values() for run in of)))
    return figures


def run(setup):
    sizes = QUICK_SIZES if setup and setup.quick else SIZES
    rows = []
    for format in list(FORMATS)[: 1 if sizes == QUICK_SIZES else None]:
        small, large = figures = measure(format, sizes)
        rows += [
            [
                format,
                f"{size:,}",
                duration(figure.fit),
                duration(figure.read),
                f"{figure.fit / figure.read:.2f}×",
                f"{figure.peak_bytes / 2**20:.0f} MB",
            ]
            for size, figure in zip(sizes, figures, strict=True)
        ]
        if FORMATS[format]:
            for goal, ratio, most in [
                ("the time for ten times the rows", large.fit / small.fit, 11),
                (
                    "the peak memory for ten times the rows",
                    large.peak_bytes / small.peak_bytes,
                    1.5,
                ),
                ("the time of the fastest library's read", large.fit / large.read, 1.5),
            ]:
                yield Target(f"{format}: at most {most}× {goal}", f"{ratio:.2f}×", ratio <= most)
    yield Table(
        f"A whole fit from a file of {COLUMNS} columns, warm, best of {REPEATS}, beside the "
        "quicker of Polars and PyArrow reading it. Memory is the process's peak.",
        ["format", "rows", "whole fit", "read alone", "ratio", "peak memory"],
        rows,
    )


def _write(path, format, rows):
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)
    values = random.standard_normal((COLUMNS, rows))
    for child in range(2, COLUMNS):
        parents = random.choice(child, 2, replace=False)
        values[child] += random.choice([-1, 1], 2) * random.uniform(0.4, 0.8, 2) @ values[parents]
    frame = pl.DataFrame(values.T, schema=[f"v{column}" for column in range(COLUMNS)])
    if format == "Parquet":
        frame.write_parquet(path)
    elif format == "gzipped CSV":
        from isal import igzip

        with igzip.open(path, "wb", compresslevel=1) as packed:
            frame.write_csv(packed, float_precision=5)
    else:
        frame.write_csv(path, float_precision=5, **(EUROPEAN if "European" in format else {}))


def _in_new_process(*arguments):
    command = [sys.executable, "-m", "benchmarks.streaming", *map(str, arguments)]
    done = subprocess.run(
        command, check=True, stdout=subprocess.PIPE, cwd=Path(__file__).parents[1]
    )
    return json.loads(done.stdout)


def _reader(name, format):
    european = "European" in format
    if name == "nocurl":
        from nocurl_core import learn_dag

        return learn_dag
    if name == "polars":
        import polars as pl

        if format == "Parquet":
            return pl.read_parquet
        return lambda path: pl.read_csv(path, **(EUROPEAN if european else {}))
    from pyarrow import csv, input_stream, parquet

    if format == "Parquet":
        return parquet.read_table
    return lambda path: csv.read_csv(
        input_stream(path, compression="gzip" if "gzip" in format else None),
        parse_options=csv.ParseOptions(delimiter=";" if european else ","),
        convert_options=csv.ConvertOptions(decimal_point="," if european else "."),
    )


def _time_one_run(name, format, warm_up_path, path):
    read = _reader(name, format)
    read(warm_up_path)
    start = time.perf_counter()
    read(path)
    seconds = time.perf_counter() - start
    # Not getrusage, whose peak carries over from the parent process.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return seconds, 1024 * int(status["VmHWM"].split()[0])


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(_time_one_run(*sys.argv[1:])))
    else:
        print(*run(None), sep="\n")
