"""Takes a multipart form apart as it arrives."""

from collections.abc import Callable

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from app.schemas import MOST_PARAMS_BYTES
from worker.problems import ProblemError, too_large


class Form:
    """Passes the form's `file` to `on_file`, and adds the other fields to those in `texts`."""

    def __init__(
        self, content_type: str, on_file: Callable[[memoryview], None], texts: dict[str, bytearray]
    ) -> None:
        self._on_file, self._texts = on_file, texts
        self.file_name: str | None = None
        self._fields: list[str] = []
        self._header = [b"", b""]
        self._disposition = b""
        self._is_complete = False
        boundary = parse_options_header(content_type)[1].get(b"boundary")
        try:
            self._parser = MultipartParser(
                boundary or b"",
                {
                    "on_header_field": lambda *piece: self._on_header(0, *piece),
                    "on_header_value": lambda *piece: self._on_header(1, *piece),
                    "on_header_end": self._on_header_end,
                    "on_headers_finished": self._on_part,
                    "on_part_data": self._on_data,
                    "on_end": lambda: setattr(self, "_is_complete", True),
                },
            )
        except FormParserError:
            raise _malformed() from None

    def write(self, chunk: bytes) -> None:
        try:
            self._parser.write(chunk)
        except FormParserError:
            raise _malformed() from None

    def _on_header(self, side: int, data: bytes, start: int, end: int) -> None:
        self._header[side] += data[start:end]

    def _on_header_end(self) -> None:
        if self._header[0].lower() == b"content-disposition":
            self._disposition = self._header[1]
        self._header = [b"", b""]

    def _on_part(self) -> None:
        options, self._disposition = parse_options_header(self._disposition)[1], b""
        field = options.get(b"name", b"").decode(errors="replace")
        if field not in ("file", *self._texts) or field in self._fields:
            raise ProblemError(
                "bad_parameters",
                f"Unexpected form field {field!r}. Send one `file`, and any parameters as JSON "
                "in one `params`.",
            )
        self._fields.append(field)
        if field == "file":
            self.file_name = options.get(b"filename", b"").decode(errors="replace")

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        if self._fields[-1] == "file":
            self._on_file(memoryview(data)[start:end])
        else:
            self._texts[self._fields[-1]] += data[start:end]
            if sum(map(len, self._texts.values())) > MOST_PARAMS_BYTES:
                raise too_large(self._fields[-1], MOST_PARAMS_BYTES)

    def check_complete(self) -> None:
        if not self._is_complete:
            raise _malformed()
        if "file" not in self._fields:
            raise ProblemError("bad_parameters", "The form has no field named `file`.")


def _malformed() -> ProblemError:
    return ProblemError("bad_request", "The multipart body is malformed or was cut off.")
