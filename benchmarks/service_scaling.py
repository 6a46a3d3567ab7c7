"""Jobs a second on one worker and on two.

python -m benchmarks.service_scaling [--jobs 40]
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.report import Table, Target
from benchmarks.service_stack import celery_stack, table_csv

_SMALL_JOBS_EACH = 10
_CLIENTS = 8


def jobs_a_second(stack, count, table, **params):
    def run_job(seed):
        job = stack.submit(table, {"Prefer": "wait=100"}, seed=seed, **params).json()
        assert job["state"] == "succeeded", job

    with ThreadPoolExecutor(_CLIENTS) as pool:
        began = time.perf_counter()
        list(pool.map(run_job, range(count)))
    return count / (time.perf_counter() - began)


def scaling(jobs):
    table, rates = table_csv(50), []
    # No job here counts as long, so that a worker never opens its extra slot.
    with celery_stack(long_seconds=100) as (stack, _, _):
        stack.start(workers=1)
        for workers in (1, 2):
            if workers == 2:
                stack.start_worker()
                stack.wait_until_ready(workers)
            jobs_a_second(stack, _CLIENTS, table)
            heavy = jobs_a_second(stack, jobs, table, effort=50)
            longer = jobs_a_second(stack, jobs // 2, table, effort=500)
            rates.append((heavy, longer, jobs_a_second(stack, jobs * _SMALL_JOBS_EACH, table)))
    names = ("compute-bound (effort=50)", "longer (effort=500)", "default parameters")
    rows = [
        [name, f"{one:.1f}", f"{two:.1f}", f"{two / one:.2f}×"]
        for name, one, two in zip(names, *rates, strict=True)
    ]
    title = (
        f"Jobs a second, of 50 variables × 1000 rows from {_CLIENTS} clients, on one-thread Celery "
        "workers. The clients, the API, Redis and PostgreSQL share the same cores."
    )
    yield Table(title, ["jobs", "one worker", "two workers", "gain"], rows)
    gain = rates[1][0] / rates[0][0]
    yield Target("two workers give 1.7× one on compute-bound jobs", f"{gain:.2f}×", gain >= 1.7)


def run(setup):
    return scaling(4 if setup.quick else 40)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=40)
    print(*scaling(parser.parse_args().jobs), sep="\n\n")
