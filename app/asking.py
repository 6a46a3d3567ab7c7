"""Gets a question about rows answered: by a helper if it is short, and else by the workers.

A long question is a job that no list shows. Its request waits for it, and removes it.
"""

from contextlib import suppress

from anyio import CancelScope, to_thread

from app.service import Service
from app.uploads import Upload
from nocurl_core.spec.params import Params
from worker.compute import Source
from worker.problems import ProblemError
from worker.questions import answer
from worker.records import Job, Question, StoredDataset
from worker.store.database import OUTAGE
from worker.store.jobs import Submission

# A cautious pace for reading rows and answering, as a table may be compressed.
_BYTES_A_SECOND = 2e6


async def ask(
    service: Service, job: Job, result: bytes, question: Question, upload: Upload | None = None
) -> bytes:
    """The answer for the uploaded rows, or else for the job's own table."""
    settings = service.settings
    if upload:
        dataset = upload.as_dataset({})
    else:
        dataset = await to_thread.run_sync(_table_of, service, question.owner, job)
    if dataset.bytes < settings.long_seconds * _BYTES_A_SECOND:
        rows = upload.path if upload else Source(service.store.blobs, dataset.id)
        return await service.helpers.read(answer, result, question, rows, settings.limits)
    if upload:
        await to_thread.run_sync(upload.keep)
    submission = Submission(question.owner, dataset, bool(upload), Params(), question=question)
    return await _ask_the_workers(service, submission)


def _table_of(service: Service, owner: str, job: Job) -> StoredDataset:
    try:
        return service.store.datasets.get(owner, job.dataset_id)
    except ProblemError:
        raise ProblemError(
            "not_found", "This question needs the job's table, and that dataset was deleted."
        ) from None


async def _ask_the_workers(service: Service, submission: Submission) -> bytes:
    jobs, seconds = service.store.jobs, service.settings.max_request_seconds
    job = await to_thread.run_sync(jobs.submit, submission)
    try:
        await to_thread.run_sync(service.dispatch.ring)
        job = await service.watchers.wait(submission.owner, job.id, seconds)
        if job.error:
            raise ProblemError(job.error.code, job.error.detail)
        if not job.state.has_ended:
            raise ProblemError(
                "unavailable",
                f"No worker answered within {seconds:g} s, or the service is stopping. Ask again.",
            )
        return await to_thread.run_sync(jobs.result, submission.owner, job.id)
    finally:
        # What cannot be removed now is left to upkeep.
        with CancelScope(shield=True), suppress(OSError, *OUTAGE):
            await to_thread.run_sync(service.delete_job, job)
