"""The client's questions to a finished job, which the service answers."""

import io
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import httpx
from pydantic_core import from_json

from nocurl_core.client.connection import Connection
from nocurl_core.client.replies import Job, path_of
from nocurl_core.client.upload import open_upload
from nocurl_core.errors import ParameterError
from nocurl_core.formats.rows import NOTES_KEY
from nocurl_core.model.effects import Effect
from nocurl_core.spec.answers import Explanation
from nocurl_core.spec.given import Check
from nocurl_core.tables.asked import as_table

if TYPE_CHECKING:
    import polars as pl


class Questions:
    """Each answers as the `Result`'s method of the same name does."""

    _connection: Connection

    def effect(
        self,
        job: Job | str,
        source: str,
        target: str,
        *,
        contrast: tuple[Any, Any] | None = None,
        data: bool = False,
    ) -> Effect:
        """With `data=True`, it is estimated from the job's stored table."""
        if not isinstance(data, bool):
            raise ParameterError("data=True uses the job's table. For other rows, ask its result.")
        values = [str(value) for value in contrast or ()]
        reply = self._ask(job, "effects", source=source, target=target, contrast=values, data=data)
        return Effect.model_validate_json(reply.content)

    def drivers(self, job: Job | str, target: str) -> list[Effect]:
        """The total effects on `target`, the most important first."""
        return _effects(self._ask(job, "drivers", target=target))

    def consequences(self, job: Job | str, source: str) -> list[Effect]:
        """The total effects of `source`, the most important first."""
        return _effects(self._ask(job, "consequences", source=source))

    def check(self, job: Job | str) -> Check:
        """Whether the data agrees with the `graph` that the job was given."""
        return Check.model_validate_json(self._ask(job, "check").content)

    def explain(self, job: Job | str, rows: Any, target: str | None = None) -> Explanation:
        """The columns whose own equation changed in `rows`."""
        query = {} if target is None else {"target": target}
        return Explanation.model_validate_json(self._send(job, "explain", rows, **query).content)

    def what_if(self, job: Job | str, rows: Any, changes: Mapping[str, Any]) -> "pl.DataFrame":
        """The same rows, had the columns in `changes` been set."""
        import polars as pl

        texts = [f"{name}={value}" for name, value in changes.items()]
        content = self._send(job, "what-if", rows, set=texts, format="parquet").content
        for note in from_json(pl.read_parquet_metadata(io.BytesIO(content))[NOTES_KEY]):
            warnings.warn(note["message"], stacklevel=2)
        return pl.read_parquet(content)

    def _ask(self, job: Job | str, question: str, **query: Any) -> httpx.Response:
        path = f"{path_of('jobs', job)}/{question}"
        return self._connection.send("GET", path, params=query, is_slow=True)

    def _send(self, job: Job | str, question: str, rows: Any, **query: Any) -> httpx.Response:
        path = f"{path_of('jobs', job)}/{question}"
        with open_upload(as_table(rows), {}) as file:
            return self._connection.send("POST", path, params=query, files={"file": file})


def _effects(reply: httpx.Response) -> list[Effect]:
    return [Effect.model_validate(item) for item in reply.json()["items"]]
