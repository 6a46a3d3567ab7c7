"""Every kind of job that the soak sends, each with the answer that Python gives."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks.service_stack import table_csv, untimed
from benchmarks.trials import FIRST_FINAL_SEED
from nocurl_core import DataError, learn_dag
from nocurl_core.client import Client
from nocurl_core.simulate.everyday import assorted


class Case(NamedTuple):
    """`is_right` makes exactly one listed job, with the name that it is given."""

    kind: str
    is_right: Callable[[Client, str], bool]


def cases(folder: Path, client: Client) -> list[Case]:
    plain, mixed, bad, wide = (folder / name for name in ("a.csv", "b.parquet", "c.csv", "d.csv"))
    plain.write_bytes(table_csv(20, FIRST_FINAL_SEED, rows=500))
    assorted(FIRST_FINAL_SEED, d=10, n=500).frame.write_parquet(mixed)
    bad.write_bytes(plain.read_bytes() + b"about 12" + b",1" * 19)
    wide.write_bytes(table_csv(100, FIRST_FINAL_SEED, rows=200))
    # Enough rows for a question about them to go to the workers.
    many = folder / "e.csv"
    many.write_bytes(table_csv(20, FIRST_FINAL_SEED, rows=8000))
    frame = pl.read_csv(plain)
    labelled = frame.with_columns(condition=pl.Series(["none", "forced"] * 250))
    forced = {"column": "condition", "targets": {"forced": ["x0"]}}
    return [
        _learning("default", plain),
        _learning("stored table", plain, sent=client.upload(plain)),
        _learning("every kind of column", mixed),
        _learning("paper", plain, method="paper"),
        _learning("knowledge", plain, knowledge={"forbidden": [["*", "x0"]]}),
        _learning("bootstrap", plain, bootstrap=60),
        _learning("interventions", labelled, interventions=forced),
        _learning("lags", frame[:, :6], lags=1),
        _learning("given graph", plain, graph=[["x0", "x1"], ["x1", "x2"]]),
        _learning("hidden causes", plain, hidden=1),
        *_questions(plain, many),
        Case("bad data", lambda client, name: _is_refused(client, name, bad)),
        Case("cancelled", lambda client, name: _is_cancelled(client, name, wide)),
    ]


def _learning(kind, table, sent=None, **params):
    expected = untimed(learn_dag(table, **params).to_dict())

    def is_right(client, name):
        return untimed(client.learn_dag(sent or table, name=name, **params).to_dict()) == expected

    return Case(kind, is_right)


def _questions(table, many):
    # Given, so that no answer warns of an open direction.
    graph = [[edge.source, edge.target] for edge in learn_dag(table).edges]
    result = learn_dag(table, graph=graph)
    source, target = result.edges[0].source, result.edges[0].target

    def asking(kind, ask, expected):
        def is_right(client, name):
            return (
                ask(client, client.wait(client.submit(table, name=name, graph=graph))) == expected
            )

        return Case(kind, is_right)

    yield asking(
        "effect from rows",
        lambda client, job: client.effect(job, source, target, data=True),
        result.effect(source, target, data=table),
    )
    for length, rows in (("short", table), ("long", many)):
        yield asking(
            f"{length} explain",
            lambda client, job, rows=rows: client.explain(job, rows, target),
            result.explain(rows, target),
        )
        yield asking(
            f"{length} what-if",
            lambda client, job, rows=rows: client.what_if(job, rows, {source: 0}).rows(),
            result.what_if(rows, {source: 0}).rows(),
        )


def _is_refused(client, name, table):
    try:
        client.learn_dag(table, name=name)
    except DataError as error:
        return "about 12" in str(error)
    return False


def _is_cancelled(client, name, table):
    return client.cancel(client.submit(table, name=name, effort=10_000)).state == "cancelled"
