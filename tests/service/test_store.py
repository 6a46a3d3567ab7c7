"""The store on both databases: migrations, transactions and claims."""

from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import update

from nocurl_core import Params
from nocurl_core.numerics.clock import Progress
from tests.service.support import new_dataset
from worker.attempt import split_resamples
from worker.settings import Settings
from worker.store import Store
from worker.store.database import OUTAGE
from worker.store.jobs import Submission
from worker.store.schema import jobs, metadata
from worker.store.turns import Turns


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    is_sqlite = request.param == "sqlite"
    url = None if is_sqlite else request.getfixturevalue("postgresql").new_database()
    return Settings(data_dir=tmp_path, database_url=url, blob_url=None)


@pytest.fixture
def store(settings):
    store = Store(settings)
    yield store
    store.close()


def submit(store):
    return store.jobs.submit(Submission("", new_dataset(), True, Params())).id


def test_the_migrations_give_the_schema(store):
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_processes_that_start_together_migrate_once(settings):
    # `exec` can be sent to a new process, which this module's own functions cannot.
    script = "from worker.store import Store; Store(settings)"
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        starts = [pool.submit(exec, script, {"settings": settings}) for _ in range(3)]
        assert [start.exception() for start in starts] == [None] * 3


def test_a_newer_schema_is_refused(store, settings):
    with store.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ValueError, match="newer nocurl"):
        Store(settings)


def test_an_error_rolls_its_transaction_back(store):
    job_id = submit(store)
    with pytest.raises(KeyError), store.database.write() as connection:
        connection.exec_driver_sql("DELETE FROM jobs")
        raise KeyError
    assert store.tasks.claim("a", False).job_id == job_id


def test_competing_workers_claim_each_task_once(store):
    job_ids = [submit(store) for _ in range(60)]

    def claim_all(worker_id):
        return [claim.job_id for claim in iter(lambda: store.tasks.claim(worker_id, False), None)]

    with ThreadPoolExecutor(6) as pool:
        claimed = [job_id for share in pool.map(claim_all, "abcdef") for job_id in share]
    assert sorted(claimed) == job_ids


def test_a_lost_claim_changes_nothing(store):
    job_id = submit(store)
    stale = store.tasks.claim("a", False)
    assert store.tasks.crash(stale, "it froze")
    fresh = store.tasks.claim("b", False)
    assert not store.tasks.renew(stale, Progress("read", 0.5))
    assert not store.tasks.crash(stale, "it froze")
    assert not store.tasks.release(stale)
    assert not store.tasks.succeed(stale, b"stale")
    assert store.tasks.succeed(fresh, b"fresh")
    assert not store.tasks.succeed(fresh, b"again")
    assert (store.jobs.result("", job_id), store.jobs.get("", job_id).crashes) == (b"fresh", 1)


def test_parts_are_joined_in_order_once_all_are_done(store):
    job_id = submit(store)
    store.tasks.split(store.tasks.claim("a", False), [range(2), range(2, 5)], "bootstrap")
    first, second = sorted(
        (store.tasks.claim("a", False) for _ in range(2)), key=lambda claim: claim.resamples.start
    )
    store.tasks.succeed(second, b"second")
    store.tasks.crash(first, "it was killed")
    first = store.tasks.claim("b", False)
    assert (first.resamples, store.tasks.claim("b", False)) == (range(2), None)
    store.tasks.succeed(first, b"first")
    assert store.tasks.claim("b", False).kind == "join"
    assert store.tasks.parts(job_id) == [b"first", b"second"]


def test_retention_spares_a_dataset_that_has_jobs(store):
    idle, used = new_dataset(), new_dataset()
    for dataset in (idle, used):
        store.datasets.add("", dataset)
    job = store.jobs.submit(Submission("", used, False, Params()))
    store.jobs.expire(-1)
    store.datasets.expire(-1)
    assert [dataset.id for dataset in store.datasets.page("", None, 9)[0]] == [used.id]
    assert store.jobs.get("", job.id).state == "queued"


def test_workers_learn_how_many_slots_share_their_machine(store):
    assert store.workers.report("a", "one", "pod", 2) == (2, 2)
    assert store.workers.report("b", "other", "pod", 4) == (4, 4)
    assert store.workers.report("c", "one", "pod", 1) == (3, 3)
    assert store.workers.report("d", "one", "another pod", 1) == (4, 1)


@given(st.integers(1, 10_000), st.floats(0.1, 100), st.floats(0, 1e6), st.integers(1, 200))
def test_parts_cover_the_resamples_and_outweigh_their_setup(count, setup, remaining, slots):
    if parts := split_resamples(count, setup, remaining, slots):
        assert [resample for part in parts for resample in part] == list(range(count))
        assert all(parts)
        assert slots > 1
        assert remaining / len(parts) > setup


def test_a_page_of_large_jobs_is_short_and_the_next_goes_on(store):
    params = Params(exclude=["x" * 900_000])
    made = [store.jobs.submit(Submission("", new_dataset(), True, params)).id for _ in range(7)]
    pages, before = [], None
    while not pages or before:
        page, before = store.jobs.page("", before, 50, None, None)
        pages.append([job.id for job in page])
    assert pages == [made[:3:-1], made[3:0:-1], made[:1]]


def test_parameters_that_this_version_refuses_fail_only_their_job(store):
    odd, plain = submit(store), submit(store)
    with store.database.write() as connection:
        connection.execute(update(jobs).filter_by(id=odd).values(params={"sede": 1}))
    assert store.tasks.claim("a", False).job_id == plain
    assert store.jobs.get("", odd).error.code == "bad_parameters"


def test_a_writer_that_keeps_its_turn_is_an_outage(tmp_path):
    own, other = Turns(tmp_path / "lock"), Turns(tmp_path / "lock")
    with own.take():
        for turns in (own, other):
            with pytest.raises(OUTAGE), turns.take(0.05):
                pass
    with other.take(0.05):
        pass
