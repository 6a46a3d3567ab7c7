"""How long a page of jobs takes with few jobs stored, and with many.

python -m benchmarks.service_listing [--jobs 100000]
"""

import argparse
import time
from contextlib import ExitStack
from statistics import median

from sqlalchemy import insert

from benchmarks.report import Table, Target, duration
from benchmarks.service_stack import celery_stack, embedded_stack
from nocurl_core import Params
from worker.records import new_id
from worker.settings import Settings
from worker.store import Store
from worker.store.schema import jobs

_FEW = 100
_ROUNDS = 100


def fill(stack, count):
    """Write finished jobs straight to the database. Return a cursor near the oldest."""
    url = stack.environment().get("NOCURL_DATABASE_URL")
    store = Store(Settings(data_dir=stack.data, database_url=url, blob_url=None))
    ids = sorted(new_id() for _ in range(count))
    finished = insert(jobs).values(
        owner="",
        params=Params().to_dict(),
        **dict.fromkeys(["state", "phase"], "succeeded"),
        **dict.fromkeys(["fraction", "created_at", "finished_at"], 1),
        crashes=0,
    )
    with store.database.write() as connection:
        connection.execute(finished, [{"id": job_id, "dataset_id": job_id} for job_id in ids])
    store.database.close()
    return ids[60]


def time_side_by_side(stacks, queries):
    seconds = [[] for _ in stacks]
    for _ in range(_ROUNDS):
        for stack, query, times in zip(stacks, queries, seconds, strict=True):
            began = time.perf_counter()
            stack.http.get("/v1/jobs", params=query).raise_for_status()
            times.append(time.perf_counter() - began)
    return [median(times) for times in seconds]


def compare(database, many):
    with ExitStack() as cleanup:
        stacks = [
            cleanup.enter_context(embedded_stack())
            if database == "SQLite"
            else cleanup.enter_context(celery_stack())[0]
            for _ in range(2)
        ]
        cursors = [fill(stack, count) for stack, count in zip(stacks, (_FEW, many), strict=True)]
        for stack in stacks:
            stack.start(workers=0 if database == "SQLite" else 1)
        pages = {
            "the first": [{}] * 2,
            "the last": [{"cursor": cursor} for cursor in cursors],
            "of a common state": [{"state": "succeeded"}] * 2,
            "of a rare state": [{"state": "failed"}] * 2,
        }
        return [(database, page, *time_side_by_side(stacks, pages[page])) for page in pages]


def listing(many):
    measured = [*compare("SQLite", many), *compare("PostgreSQL", many)]
    yield Table(
        "The median time to list a page of 50 jobs.",
        ["database", "page", f"{_FEW} jobs", f"{many:,} jobs"],
        [[database, page, *map(duration, times)] for database, page, *times in measured],
    )
    worst = max(slow / quick for _, _, quick, slow in measured)
    goal = f"listing as fast with {many:,} jobs as with {_FEW} (within a fifth)"
    yield Target(goal, f"at worst {worst:.2f}×", worst <= 1.2)


def run(setup):
    return listing(2000 if setup.quick else 100_000)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=100_000)
    print(*listing(parser.parse_args().jobs), sep="\n\n")
