"""A data folder from each schema still works. saved/SCHEMA is never edited, only added to.

Each holds an SQL dump and the uploads of a service that was killed with work in hand. The tables
are generated. A job's name says what state it was in.
"""

import shutil
import sqlite3
from contextlib import closing

import pytest

from nocurl_core.formats import FORMATS
from tests.service.support import SAVED


@pytest.mark.parametrize("saved", sorted(SAVED.iterdir()), ids=lambda path: path.name)
def test_a_saved_data_folder_still_works(new_stack, saved):
    stack = new_stack(lease_seconds=2)
    shutil.copytree(saved / "uploads", stack.data / "uploads")
    with closing(sqlite3.connect(stack.data / "nocurl.db")) as database:
        database.executescript((saved / "nocurl.sql").read_text())
    stack.start()
    jobs = {job["name"]: job for job in stack.http.get("/v1/jobs").json()["items"]}
    assert jobs["failed"]["error"]["code"] == "bad_data"
    assert jobs["cancelled"]["state"] == "cancelled"

    (dataset,) = stack.http.get("/v1/datasets").json()["items"]
    new = stack.http.post("/v1/jobs", json={"dataset_id": dataset["id"]}).json()
    for job in (jobs["succeeded"], jobs["running"], jobs["queued"], new):
        edges = stack.result(job["id"])["edges"]
        assert {(e["source"], e["target"]) for e in edges} == {("rain", "wet"), ("hose", "wet")}
        assert [edge["sign"] for edge in edges] == [1, 1]

    old = f"/v1/jobs/{jobs['succeeded']['id']}"
    for view in (*(f"result?format={name}" for name in FORMATS), "drivers?target=wet", "adjacency"):
        assert stack.http.get(f"{old}/{view}").status_code == 200
