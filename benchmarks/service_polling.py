"""How long a poll takes while a large upload is received and read.

python -m benchmarks.service_polling [--megabytes 1000]
"""

import argparse
import subprocess
import time

import numpy as np

from benchmarks.report import Table, Target, duration
from benchmarks.service_stack import embedded_stack, table_csv

_PAUSE_SECONDS = 0.01


def poll_while(stack, job_id, goes_on):
    seconds = []
    while goes_on():
        began = time.perf_counter()
        stack.job(job_id)
        seconds.append(time.perf_counter() - began)
        time.sleep(_PAUSE_SECONDS)
    return np.percentile(seconds, [50, 95, 99])


def poll_during(stack, job_id, curl_options):
    """curl sends the file, so that this process does nothing but poll."""
    command = ["curl", "--silent", "--fail", "--max-time", "900", *curl_options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as upload:
        latencies = poll_while(stack, job_id, lambda: upload.poll() is None)
    assert upload.returncode == 0
    return latencies


def polling(megabytes):
    header, rows = table_csv(50, rows=2000).split(b"\n", 1)
    with embedded_stack() as stack:
        path = stack.folder / "large.csv"
        with path.open("wb") as file:
            file.write(header + b"\n")
            file.writelines([rows] * round(megabytes * 1e6 / len(rows)))
        job_id = stack.start().submit(table_csv(5), {"Prefer": "wait=100"}).json()["id"]
        until = time.monotonic() + 3
        as_dataset = ["-X", "POST", "-T", path, f"{stack.url}/v1/datasets"]
        as_job = ["-F", f"file=@{path}", "-H", "Prefer: wait=300", f"{stack.url}/v1/jobs"]
        measured = {
            "idle": poll_while(stack, job_id, lambda: time.monotonic() < until),
            "storing a dataset": poll_during(stack, job_id, as_dataset),
            "a job with its file": poll_during(stack, job_id, as_job),
        }
    yield Table(
        f"The time to poll a job while a CSV of {megabytes} MB is uploaded and read, embedded.",
        ["while", "median", "95th percentile", "99th percentile"],
        [[name, *map(duration, latencies)] for name, latencies in measured.items()],
    )
    ratio = max(latencies[0] for latencies in measured.values()) / measured["idle"][0]
    yield Target("median polling within 3× idle during an upload", f"{ratio:.1f}×", ratio <= 3)


def run(setup):
    return polling(50 if setup.quick else 1000)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    print(*polling(parser.parse_args().megabytes), sep="\n\n")
