"""The client against a real `nocurl serve`."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from nocurl_core import DataError, ParameterError, learn_dag
from nocurl_core.client import Client, JobCancelled, NotFound, Unauthorized

ENDLESS = {"bootstrap": 10_000, "effort": 10_000}


@pytest.fixture
def client(service):
    with Client(service.url, service.key) as client:
        yield client


def assert_same(remote, local):
    assert (remote.nodes, remote.order, remote.levels) == (local.nodes, local.order, local.levels)
    assert (remote.params, remote.rows_used) == (local.params, local.rows_used)
    assert remote.notes == local.notes
    np.testing.assert_allclose(remote.adjacency, local.adjacency, rtol=1e-9)


def test_one_call_gives_the_local_result_and_reports_progress(client, example):
    params = {"sparsity": 2, "knowledge": "/knowledge\nforbiddirect\n* sunlight", "bootstrap": 5}
    reports = []
    assert_same(
        client.learn_dag(example, progress=reports.append, **params), learn_dag(example, **params)
    )
    assert reports[-1].fraction == 1


def mixed_frame(frame):
    frame = frame.rename(columns={"sunlight": 7, "mildew": "^a.*$"})
    frame["house"] = pd.Categorical(np.where(frame.pop("heating") > 18, 2, 10))
    frame["wet"] = frame.pop("humidity") > 66
    frame["mixed"] = ["b", "a", None, "c", 2.5] * 200
    frame["lists"] = [[1]] * 1000
    frame["when"] = pd.date_range("2026-01-01", periods=1000, freq="h", tz="UTC")
    frame.loc[::50, "growth"] = np.nan
    return frame


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.to_numpy(np.float32),
        lambda frame: np.ma.masked_greater(frame.to_numpy(), 600),
        lambda frame: frame.to_dict("records"),
        lambda frame: pl.from_pandas(frame).lazy(),
        pl.from_pandas,
        pa.Table.from_pandas,
        mixed_frame,
    ],
)
def test_tables_in_memory_give_the_local_result(client, example, convert):
    data = convert(pd.read_csv(example))
    assert_same(client.learn_dag(data), learn_dag(data))


def test_a_time_index_reaches_the_service(client, example):
    frame = pd.read_csv(example, usecols=range(3))
    times = pd.date_range("2026-01-01", periods=1100, freq="h")
    frame.index = times[:500].append(times[600:])
    assert_same(client.learn_dag(frame[::-1], lags=1), learn_dag(frame[::-1], lags=1))


def test_the_steps_one_by_one(client, example):
    dataset = client.upload(example, exclude=["mildew", "harvest"])
    assert (dataset.name, dataset.rows, dataset.columns[-1]["used"]) == ("example.csv", 1000, False)
    assert client.dataset(dataset.id) == dataset and dataset in client.datasets()

    job = client.submit(dataset, seed=3, idempotency_key="nightly")
    assert client.submit(dataset, seed=3, idempotency_key="nightly").id == job.id
    assert client.wait(job.id).state == "succeeded"
    assert len(client.result(job).nodes) == 8
    assert next(client.jobs()) == client.job(job)

    client.delete(job)
    client.delete_dataset(dataset)
    with pytest.raises(NotFound):
        client.job(job)
    with pytest.raises(NotFound):
        client.dataset(dataset)


def test_a_wait_can_time_out_and_a_job_can_be_cancelled(client, example):
    job = client.submit(example, **ENDLESS)
    with pytest.raises(TimeoutError):
        client.wait(job, timeout=0)
    client.cancel(job)
    with pytest.raises(JobCancelled):
        client.wait(job)


def test_an_interrupt_cancels_the_job(client, example):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.learn_dag(example, progress=interrupt, **ENDLESS)
    assert next(client.jobs()).state == "cancelled"


@pytest.mark.parametrize(
    ("data", "params", "kind"),
    [
        (np.array([[1, 2], [np.inf, 3], [2, 5]]), {}, DataError),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, DataError),
        (np.empty((0, 3)), {}, DataError),
        (object(), {}, DataError),
        (np.eye(5), {"columns": ["x1", "y2"]}, ParameterError),
        (np.eye(5), {"sede": 1}, ParameterError),
    ],
)
def test_bad_input_raises_what_it_raises_locally(client, data, params, kind):
    with pytest.raises(kind) as local:
        learn_dag(data, **params)
    with pytest.raises(kind) as remote:
        client.learn_dag(data, **params)
    assert str(remote.value) == str(local.value)


def test_a_wrong_key_is_told_even_when_the_upload_is_cut_short(service, tmp_path):
    path = tmp_path / "large.csv"
    path.write_bytes(b"1,2\n" * 5_000_000)
    with Client(service.url, "wrong") as client, pytest.raises(Unauthorized) as caught:
        client.learn_dag(path)
    assert (caught.value.status, caught.value.code) == (401, "unauthorized")


def test_a_file_is_streamed(client, tmp_path):
    path = tmp_path / "large.npy"
    np.save(path, np.random.default_rng(0).normal(size=(1_000_000, 4)))
    tracemalloc.start()
    try:
        assert client.upload(path).rows == 1_000_000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 10
    finally:
        tracemalloc.stop()


def test_jobs_and_datasets_are_named(client):
    table = np.random.default_rng(0).normal(size=(50, 3))
    client.learn_dag(table, name="März")
    dataset = client.upload(table, name="readings")
    assert (client.submit(dataset).name, client.submit(dataset, name="b").name) == ("readings", "b")
    assert [job.name for job in client.jobs(name="März", state="succeeded")] == ["März"]
    assert not list(client.jobs(name="März", state="failed"))
