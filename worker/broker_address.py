"""The broker's URL, read once. Celery and redis-py would each read it in their own way."""

from typing import Any, Literal, Self
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    DirectoryPath,
    Field,
    FilePath,
    NonNegativeInt,
    ValidationError,
    field_validator,
)

_FORM = "redis://USER:PASSWORD@HOST:PORT/DB or rediss://…, with a password percent-encoded"


class _Options(BaseModel):
    """What may follow the `?`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    db: NonNegativeInt = 0
    health_check_interval: NonNegativeInt = 25


class _TlsOptions(_Options):
    ssl_cert_reqs: Literal["required", "optional", "none"] = "required"
    ssl_check_hostname: bool = True
    ssl_ca_certs: FilePath | None = None
    ssl_ca_path: DirectoryPath | None = None
    ssl_certfile: FilePath | None = None
    ssl_keyfile: FilePath | None = None
    ssl_password: str | None = Field(None, repr=False)

    @field_validator("ssl_cert_reqs", mode="before")
    @classmethod
    def _take_celery_spelling(cls, value: str) -> str:
        return value.lower().removeprefix("cert_")


class BrokerAddress(BaseModel, frozen=True):
    host: str
    port: int
    username: str | None
    password: str | None = Field(repr=False)
    options: _Options

    @classmethod
    def parse(cls, url: str) -> Self:
        """A `ValueError` says what is wrong, and quotes no part of a password."""
        try:
            parts = urlsplit(url)
            port = parts.port or 6379
        except ValueError:
            raise ValueError(f"it must be {_FORM}") from None
        kind = {"redis": _Options, "rediss": _TlsOptions}.get(parts.scheme)
        if kind is None or parts.fragment or "@" in parts.path:
            raise ValueError(f"it must be {_FORM}")
        query = dict(parse_qsl(parts.query, keep_blank_values=True))
        if (db := parts.path.strip("/")) and query.setdefault("db", db) != db:
            raise ValueError("it names two databases")
        return cls(
            host=parts.hostname or "localhost",
            port=port,
            username=unquote(parts.username or "") or None,
            password=unquote(parts.password or "") or None,
            options=_read_options(kind, query),
        )

    @property
    def tls(self) -> dict[str, Any]:
        """redis-py's `ssl_` arguments; none without TLS."""
        return self.options.model_dump(mode="json", exclude=set(_Options.model_fields))

    @property
    def plain_url(self) -> str:
        """Without the options, and so with only one reading."""
        user, password = (quote(text or "", safe="") for text in (self.username, self.password))
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"redis://{user}:{password}@{host}:{self.port}/{self.options.db}"


def _read_options(kind: type[_Options], query: dict[str, str]) -> _Options:
    if not query.keys() <= kind.model_fields.keys():
        raise ValueError(f"with this scheme its only options are {', '.join(kind.model_fields)}")
    try:
        return kind.model_validate(query)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{fault['loc'][0]}: {fault['msg']}") from None
