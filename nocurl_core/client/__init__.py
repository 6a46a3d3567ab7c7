"""Learn graphs on a nocurl service. Start with `Client.learn_dag`."""

import json
import math
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

from nocurl_core.client.connection import Connection
from nocurl_core.client.errors import (
    JobCancelled,
    NotFound,
    ServiceError,
    Unauthorized,
    Unavailable,
)
from nocurl_core.client.questions import Questions
from nocurl_core.client.replies import Dataset, Job, path_of
from nocurl_core.client.upload import open_upload
from nocurl_core.numerics.clock import Progress, ProgressCallback
from nocurl_core.result import Result
from nocurl_core.spec.given import with_graph_file_read
from nocurl_core.spec.params import parse_params

__all__ = [
    "Client",
    "Dataset",
    "Job",
    "JobCancelled",
    "NotFound",
    "ServiceError",
    "Unauthorized",
    "Unavailable",
]

# Under the idle timeouts of common proxies.
_LONGEST_POLL = 25


class Client(Questions):
    """A connection to a service. It can be shared between threads.

    A request that fails in passing is repeated for up to `retry_for` seconds. Bad data and
    parameters raise what `learn_dag` raises; anything else raises a `ServiceError`.

    >>> with Client("http://127.0.0.1:8000") as client:
    ...     result = client.learn_dag("plant.csv", bootstrap=100)
    """

    def __init__(self, url: str, api_key: str | None = None, *, retry_for: float = 120) -> None:
        self._connection = Connection(url, api_key, retry_for)

    def learn_dag(
        self,
        data: Any,
        *,
        name: str | None = None,
        progress: ProgressCallback | None = None,
        **params: Any,
    ) -> Result:
        """Submit, wait, and return the result. An interrupt, such as Ctrl+C, cancels the job."""
        job = self.submit(data, name=name, **params)
        try:
            job = self.wait(job, progress=progress)
        except KeyboardInterrupt:
            with suppress(ServiceError):
                self._connection.send("POST", f"{path_of('jobs', job)}/cancel", retry_for=0)
            raise
        return self.result(job)

    def upload(self, data: Any, *, name: str | None = None, **options: Any) -> Dataset:
        """Store a table to fit many times. Its reader `options` become its jobs' defaults."""
        query = _given(**_checked(options), name=name)
        with open_upload(data, {}) as file:
            reply = self._connection.send(
                "POST", "/v1/datasets", params=query, files={"file": file}, is_repeatable=False
            )
        return Dataset.model_validate_json(reply.content)

    def submit(
        self,
        data: Any,
        *,
        name: str | None = None,
        idempotency_key: str | None = None,
        **params: Any,
    ) -> Job:
        """Start a job on a table or a `Dataset`. The same key never starts a second job.

        Without a `name`, the job is named after its file or dataset.
        """
        params = _checked(params)
        headers = {"Idempotency-Key": idempotency_key or uuid.uuid4().hex}
        if isinstance(data, Dataset):
            body = {"dataset_id": data.id, "params": params, **_given(name=name)}
            return self._job("POST", "/v1/jobs", headers=headers, json=body)
        with open_upload(data, params) as file:
            form = _given(params=json.dumps(params), name=name)
            return self._job("POST", "/v1/jobs", headers=headers, data=form, files={"file": file})

    def wait(
        self,
        job: Job | str,
        *,
        progress: ProgressCallback | None = None,
        timeout: float | None = None,
    ) -> Job:
        """Return the job once it has succeeded, or raise what ended it.

        After `timeout` seconds this raises `TimeoutError`, and the job goes on.
        """
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        fraction = 0.0
        while True:
            seconds = min(1 if progress else _LONGEST_POLL, max(deadline - time.monotonic(), 0))
            prefer = {"Prefer": f"wait={math.ceil(seconds)}"}
            job = self._job("GET", path_of("jobs", job), headers=prefer)
            if progress:
                # The service starts counting again when it retries a job.
                fraction = max(fraction, job.progress.fraction)
                progress(Progress(job.progress.phase, fraction))
            if job.state == "succeeded":
                return job
            if job.error is not None:
                raise job.error.to_exception()
            if job.state == "cancelled":
                raise JobCancelled(f"Job {job.id} was cancelled.", code="cancelled")
            if time.monotonic() >= deadline:
                raise TimeoutError(f"Job {job.id} is still {job.state} after {timeout} seconds.")

    def result(self, job: Job | str) -> Result:
        """The result of a job that has succeeded."""
        reply = self._connection.send("GET", f"{path_of('jobs', job)}/result")
        return Result.model_validate_json(reply.content)

    def job(self, job: Job | str) -> Job:
        """The job as it is now."""
        return self._job("GET", path_of("jobs", job))

    def jobs(self, *, name: str | None = None, state: str | None = None) -> Iterator[Job]:
        """The jobs of this key, newest first: all, or those with this name or state."""
        return map(Job.model_validate, self._list("/v1/jobs", **_given(name=name, state=state)))

    def cancel(self, job: Job | str) -> Job:
        """Stop a job that has not ended."""
        return self._job("POST", f"{path_of('jobs', job)}/cancel")

    def delete(self, job: Job | str) -> None:
        """Remove a job and its result."""
        self._connection.send("DELETE", path_of("jobs", job))

    def dataset(self, dataset: Dataset | str) -> Dataset:
        """A stored table, such as a job's `dataset_id`."""
        reply = self._connection.send("GET", path_of("datasets", dataset))
        return Dataset.model_validate_json(reply.content)

    def datasets(self) -> Iterator[Dataset]:
        """All stored tables of this key, newest first."""
        return map(Dataset.model_validate, self._list("/v1/datasets"))

    def delete_dataset(self, dataset: Dataset | str) -> None:
        """Remove a stored table."""
        self._connection.send("DELETE", path_of("datasets", dataset))

    def close(self) -> None:
        """Release the connections."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _job(self, method: str, path: str, **request: Any) -> Job:
        return Job.model_validate_json(self._connection.send(method, path, **request).content)

    def _list(self, path: str, **query: str) -> Iterator[dict[str, Any]]:
        while True:
            page = self._connection.send("GET", path, params=query).json()
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _checked(params: dict[str, Any]) -> dict[str, Any]:
    """Refuse bad parameters before a long upload, and leave the defaults to the service."""
    return parse_params(with_graph_file_read(params)).model_dump(mode="json", exclude_unset=True)
