"""Effects, what-if, explain and check through Python, the command line and HTTP."""

import json
import sys
from functools import partial

import numpy as np

from benchmarks.interfaces import call, fit_over_http, frame_of, seconds_of
from benchmarks.report import Table, duration
from benchmarks.service_stack import NOCURL, embedded_stack
from nocurl_core import learn_dag
from nocurl_core.simulate import linear_problem


def questions(setup):
    sizes, cells = setup.cases([(10, 1000), (200, 50_000)]), {}
    with embedded_stack() as stack:
        stack.start()
        for d, n in sizes:
            for name, ways in _questions(stack, d, n, setup.seeds()[0]).items():
                # The first use of a question loads its code.
                times = [duration(min(seconds_of(way) for _ in range(2))) for way in ways]
                cells.setdefault(name, []).extend(times)
                print(f"  {d} × {n}, {name}: {', '.join(times)}", file=sys.stderr)
    header = [f"{way}, {d} × {n:,}" for d, n in sizes for way in ("Python", "command", "HTTP")]
    rows = [[name, *times] for name, times in cells.items()]
    yield Table("On a CSV of columns × rows, best of 2:", ["question", *header], rows)


def _questions(stack, d, n, seed):
    """For each question, the three ways to ask it."""
    rows, weights = linear_problem(d, 4, seed, suite="standard", n=n)
    table, saved, out = (stack.folder / name for name in ("table.csv", "result.json", "out"))
    frame_of(rows).write_csv(table, float_precision=4)
    result, upload = learn_dag(table), table.read_bytes()
    saved.write_text(result.export("json"))
    job = stack.submit(upload, {"Prefer": "wait=60"}).raise_for_status().json()["id"]
    target = result.order[-1]
    source = result.drivers(target)[-1].source
    pair, flags = {"source": source, "target": target}, ["--source", source, "--target", target]
    graph = {"graph": [[f"x{a}", f"x{b}"] for a, b in np.argwhere(weights)]}

    def command(*words):
        return partial(call, [NOCURL, *words, "--output", out])

    def http(route, content=None, **params):
        method, url = "POST" if content else "GET", f"/v1/jobs/{job}/{route}"
        return lambda: stack.http.request(
            method, url, params=params, content=content
        ).raise_for_status()

    return {
        "effect": [
            partial(result.effect, source, target),
            command("effects", saved, *flags),
            http("effects", **pair),
        ],
        "effect from the rows": [
            partial(result.effect, source, target, data=table),
            command("effects", saved, *flags, "--data", table),
            http("effects", data=True, **pair),
        ],
        "drivers": [
            partial(result.drivers, target),
            command("effects", saved, "--target", target),
            http("drivers", target=target),
        ],
        "what-if, all rows": [
            partial(result.what_if, table, {source: 0}),
            command("what-if", saved, table, "--set", f"{source}=0"),
            http("what-if", upload, set=f"{source}=0", format="csv"),
        ],
        "explain, all rows": [
            partial(result.explain, table, target),
            command("explain", saved, table, "--target", target),
            http("explain", upload, target=target),
        ],
        "fit and check a graph": [
            partial(learn_dag, table, **graph),
            command("fit", table, "--params", json.dumps(graph), "--format", "json"),
            partial(fit_over_http, stack, upload, graph),
        ],
    }
