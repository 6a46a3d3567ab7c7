"""The same work through Python, the command line and HTTP."""

import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import polars as pl

from benchmarks import datasets
from benchmarks.methods import flop, nocurl
from benchmarks.report import Table, Target, duration
from benchmarks.service_stack import NOCURL, embedded_stack
from benchmarks.trials import try_methods
from nocurl_core import learn_dag
from nocurl_core.formats import render
from nocurl_core.simulate import additive_problem, linear_problem, mixed_problem

_NUMERIC_LIBRARIES = ["numpy", "numba", "polars", "scipy.linalg", "scipy.special"]


def latency(setup):
    label, problems = datasets.linear(setup.seeds(), 50, 4)
    ours, peer = try_methods(setup, label, [nocurl(), flop(20)], problems)
    uploads = [frame_of(problem.rows).write_csv().encode() for problem in problems]
    with embedded_stack() as stack:
        stack.start()
        fit_over_http(stack, frame_of(problems[0].rows[::2]).write_csv().encode(), {})
        served = fmean(seconds_of(fit_over_http, stack, upload, {}) for upload in uploads)
    rows = [
        ["nocurl in process", duration(ours.seconds)],
        ["nocurl over HTTP, from uploading a CSV to having the result", duration(served)],
        [f"{peer.method.name}, in process", duration(peer.seconds)],
    ]
    yield Table(f"{label}:", ["work", "time"], rows)
    ratio = peer.seconds / served
    yield Target("Over HTTP, 15× FLOP (20 restarts) in process", f"{ratio:.1f}×", ratio >= 15)


def startup(setup):
    with TemporaryDirectory() as folder:
        path = Path(folder) / "small.csv"
        frame_of(linear_problem(10, 3, setup.seeds()[0], suite="standard")[0]).write_csv(path)
        libraries = ", ".join(_numeric_imports("fit", path))
        commands = {
            "`nocurl fit`, 10 variables": [NOCURL, "fit", path],
            f"`import {libraries}`": [sys.executable, "-c", f"import {libraries}"],
            "`nocurl --help`": [NOCURL, "--help"],
        }
        rounds = [[seconds_of(call, line) for line in commands.values()] for _ in setup.seeds(7)]
    times = [median(column) for column in zip(*rounds, strict=True)]
    rows = [[name, duration(seconds)] for name, seconds in zip(commands, times, strict=True)]
    yield Table("A new process, once the kernels are compiled:", ["command", "median time"], rows)
    ratio, loaded = times[0] / times[1], _numeric_imports("--help")
    yield Target("`nocurl fit` in twice the time of its imports", f"{ratio:.2f}×", ratio <= 2)
    yield Target("`--help` imports no numeric library", ", ".join(loaded) or "none", not loaded)


def features(setup):
    sizes = setup.cases([(10, 500), (100, 5000)])
    cells = {}
    with embedded_stack() as stack:
        path = stack.start().folder / "table.csv"
        for d, n in sizes:
            for name, (frame, params, output) in _features(d, n, setup.seeds()[0]).items():
                frame.write_csv(path)
                flags = ["--params", json.dumps(params), "--format", output]
                ways = [
                    partial(_fit_in_process, path, params, output),
                    partial(call, [NOCURL, "fit", path, *flags]),
                    partial(fit_over_http, stack, path.read_bytes(), params, output),
                ]
                if (d, n) == sizes[0]:
                    # The first use of a feature loads its libraries and kernels.
                    ways[0](), ways[2]()
                cells.setdefault(name, []).extend(duration(seconds_of(way)) for way in ways)
                print(f"  {d} × {n}, {name}: {', '.join(cells[name][-3:])}", file=sys.stderr)
    header = [f"{way}, {d} × {n}" for d, n in sizes for way in ("Python", "command", "HTTP")]
    rows = [[name, *times] for name, times in cells.items()]
    yield Table("From a CSV of columns × rows to the finished output:", ["feature", *header], rows)


def _features(d, n, seed):
    """For each feature: a table, the parameters, and the format of the output."""
    rows, _ = linear_problem(d, 3, seed, suite="standard", n=n)
    rng = np.random.default_rng(seed)
    plain = frame_of(rows)
    blanks = frame_of(np.where(rng.random(rows.shape) < 0.05, np.nan, rows)).fill_nan(None)
    codes, _, is_category = mixed_problem(d, 3, seed, n)
    categories = {"categorical": [f"x{column}" for column in np.flatnonzero(is_category)]}
    labelled = plain.with_columns(condition=rng.choice(["none", "forced"], n))
    forced = {"interventions": {"column": "condition", "targets": {"forced": ["x0"]}}}
    return {
        "default": (plain, {}, "json"),
        'method="paper"': (plain, {"method": "paper"}, "json"),
        'noise="equal"': (plain, {"noise": "equal"}, "json"),
        "curves": (frame_of(additive_problem(d, 3, seed, n)[0]), {}, "json"),
        "categories": (frame_of(codes), categories, "json"),
        "5% blank cells": (blanks, {}, "json"),
        "knowledge": (plain, {"knowledge": {"forbidden": [["*", "x0"]]}}, "json"),
        "bootstrap=20": (plain, {"bootstrap": 20}, "json"),
        "interventions": (labelled, forced, "json"),
        "lags=1": (plain, {"lags": 1}, "json"),
        "GraphML": (plain, {}, "graphml"),
        "SVG": (plain, {}, "svg"),
    }


def frame_of(rows):
    return pl.DataFrame(rows, [f"x{column}" for column in range(rows.shape[1])], orient="row")


def seconds_of(function, *args):
    start = perf_counter()
    function(*args)
    return perf_counter() - start


def call(command):
    return subprocess.run(command, check=True, capture_output=True, text=True)


def _numeric_imports(*arguments):
    log = call([sys.executable, "-X", "importtime", NOCURL, *arguments]).stderr
    imported = set(re.findall(r"\| +(\S+)$", log, re.MULTILINE))
    return [name for name in _NUMERIC_LIBRARIES if name in imported]


def _fit_in_process(path, params, output):
    return render(learn_dag(path, **params), output)


def fit_over_http(stack, upload, params, output="json"):
    job = stack.submit(upload, {"Prefer": "wait=60"}, **params).raise_for_status()
    result = stack.http.get(f"/v1/jobs/{job.json()['id']}/result", params={"format": output})
    return result.raise_for_status().text
