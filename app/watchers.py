"""Follows jobs for the requests that wait on them. One query serves them all."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress

from anyio import CapacityLimiter, to_thread

from app.caller import while_caller_stays
from worker.problems import not_found
from worker.records import Job, JobStatus
from worker.store.jobs import Jobs

# How late a change is seen if its signal was lost.
_RECHECK_SECONDS = 1.0
# Among all followers. A crowd hears of progress less often, but of a new state at once.
_PROGRESS_EVENTS_A_SECOND = 200


class _Follower:
    """What one request has been told of its job."""

    def __init__(self) -> None:
        self.has_news = asyncio.Event()
        self.status: JobStatus | None = None
        self.error: Exception | None = None
        self.told_at = float("inf")

    def offer(self, status: JobStatus, asked_at: float, pause: float) -> None:
        """An end is always news. Anything else may be older than what the request read itself."""
        is_progress = self.status is not None and status.state is self.status.state
        is_due = asked_at > self.told_at + (pause if is_progress else 0)
        if status.state.has_ended or (is_due and status != self.status):
            self.status, self.told_at = status, asked_at
            self.has_news.set()

    def fail(self, error: Exception) -> None:
        self.error = error
        self.has_news.set()


class Watchers:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._followers: dict[str, set[_Follower]] = defaultdict(set)
        self._changed: set[str] = set()
        self._has_changes = asyncio.Event()
        self._own_thread = CapacityLimiter(1)
        self._poller: asyncio.Task[None] | None = None
        self._is_closed = False

    def start(self) -> None:
        self._poller = asyncio.create_task(self._poll())

    async def follow(self, owner: str, job_id: str, seconds: float) -> AsyncIterator[Job]:
        """The job now, and again whenever it changes, until it ends or time is up."""
        deadline = time.monotonic() + seconds
        with self._following(job_id) as follower:
            job = await to_thread.run_sync(self._jobs.get, owner, job_id)
            follower.status, follower.told_at = follower.status or job.status, time.monotonic()
            yield job
            while not job.state.has_ended and not self._is_closed:
                if (left := deadline - time.monotonic()) <= 0:
                    return
                with suppress(TimeoutError):
                    async with asyncio.timeout(left):
                        await follower.has_news.wait()
                follower.has_news.clear()
                if follower.error:
                    raise follower.error.with_traceback(None)
                if follower.status != job.status:
                    yield (job := job.model_copy(update=dict(follower.status)))

    async def wait(self, owner: str, job_id: str, seconds: float) -> Job:
        """The job when it ends, or when time is up."""
        async with while_caller_stays():
            async for job in self.follow(owner, job_id, seconds):
                latest = job
        return latest

    @contextmanager
    def _following(self, job_id: str) -> Iterator[_Follower]:
        follower = _Follower()
        self._followers[job_id].add(follower)
        try:
            yield follower
        finally:
            self._followers[job_id].remove(follower)
            if not self._followers[job_id]:
                del self._followers[job_id]

    def notify(self, job_id: str) -> None:
        """Safe to call from any thread."""
        if self._poller and job_id in self._followers:
            with suppress(RuntimeError):  # The loop has closed.
                self._poller.get_loop().call_soon_threadsafe(self._mark, job_id)

    def _mark(self, job_id: str) -> None:
        self._changed.add(job_id)
        self._has_changes.set()

    async def _poll(self) -> None:
        recheck_at = time.monotonic()
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(recheck_at - time.monotonic()):
                    await self._has_changes.wait()
            self._has_changes.clear()
            job_ids, self._changed = self._changed, set()
            if time.monotonic() >= recheck_at:
                job_ids, recheck_at = set(self._followers), time.monotonic() + _RECHECK_SECONDS
            if job_ids:
                await self._look_up(job_ids)

    async def _look_up(self, job_ids: set[str]) -> None:
        asked_at, failure, found = time.monotonic(), None, {}
        try:
            found = await to_thread.run_sync(self._jobs.statuses, job_ids, limiter=self._own_thread)
        except Exception as error:
            failure = error
        pause = sum(map(len, self._followers.values())) / _PROGRESS_EVENTS_A_SECOND
        for job_id in job_ids:
            for follower in self._followers.get(job_id, ()):
                if job_id in found:
                    follower.offer(found[job_id], asked_at, pause)
                else:
                    follower.fail(failure or not_found("job"))

    def close(self) -> None:
        """Tell everyone to stop waiting."""
        self._is_closed = True
        if self._poller:
            self._poller.cancel()
        for followers in self._followers.values():
            for follower in followers:
                follower.has_news.set()
