"""The service's settings. Each is read from the environment variable NOCURL_<NAME>."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import (
    BeforeValidator,
    ByteSize,
    Field,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from nocurl_core.limits import Limits
from worker.broker_address import BrokerAddress
from worker.machine import Sharing, machine_memory, memory_limit, usable_cores

_MOST_DEFAULT_THREADS = 4
_DEFAULT_PORT = 8000


def _split(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    items = [item.strip() for item in value.split(",") if item.strip()]
    if not items:
        raise ValueError("it holds no value")
    return items


CommaList = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings, Limits):
    """docs/deployment.md explains each of these."""

    model_config = SettingsConfigDict(env_prefix="NOCURL_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("nocurl", appauthor=False))
    broker_url: str | None = None
    database_url: str | None = None
    blob_url: str | None = None

    host: str = "127.0.0.1"
    port: int = Field(_DEFAULT_PORT, ge=0, le=65535)
    api_keys: CommaList = Field([], repr=False)
    allow_unauthenticated: bool = False
    allowed_hosts: CommaList = []

    cores: PositiveInt = Field(default_factory=usable_cores)
    concurrency: PositiveInt | None = None
    threads: PositiveInt | None = None

    max_queued_jobs: PositiveInt = 10_000
    max_json_bytes: PositiveInt = 256 * 2**20
    max_job_seconds: PositiveFloat = 24 * 3600
    max_job_memory: PositiveInt | None = None
    max_idle_seconds: PositiveFloat = 30
    max_request_seconds: PositiveFloat = 1800
    retention_days: PositiveFloat | None = None

    lease_seconds: float = Field(15, ge=1)
    long_seconds: PositiveFloat = 2

    health_file: Path | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _read_size(cls, value: Any, field: ValidationInfo) -> Any:
        """A size may have a unit, as in 8GiB."""
        if isinstance(value, str) and str(field.field_name).endswith(("_bytes", "_memory")):
            return int(TypeAdapter(ByteSize).validate_python(value))
        return value

    @field_validator("broker_url")
    @classmethod
    def _check_broker(cls, url: str | None) -> str | None:
        if url:
            BrokerAddress.parse(url)
        return url

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, value: Any) -> Any:
        """Kubernetes sets NOCURL_PORT=tcp://… in every pod beside a Service named nocurl."""
        return _DEFAULT_PORT if str(value).startswith("tcp://") else value

    @property
    def job_threads(self) -> int:
        if self.concurrency:
            return self.threads or max(1, self.cores // self.concurrency)
        return self.threads or self.cores // math.ceil(self.cores / _MOST_DEFAULT_THREADS)

    @property
    def slots(self) -> int:
        """How many jobs a worker runs at once."""
        return self.concurrency or max(1, self.cores // self.job_threads)

    def job_memory(self, sharing: Sharing | None = None) -> int:
        """One slot's part of the machine's memory, and of any limit on this process's group."""
        on_machine, in_group = sharing or (self.slots, self.slots)
        share = min(machine_memory() // on_machine, memory_limit().bytes // in_group)
        return self.max_job_memory or share * 3 // 4

    @property
    def json_limit(self) -> int:
        return min(self.max_json_bytes, self.max_bytes)

    @property
    def limits(self) -> Limits:
        return Limits(**{name: getattr(self, name) for name in Limits.model_fields})


def load_settings(**overrides: Any) -> Settings:
    """Read the environment. An override of None is no override."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        reasons = (
            f"NOCURL_{str(item['loc'][0]).upper()}: {item['msg'].removeprefix('Value error, ')}."
            for item in error.errors()
        )
        raise ValueError(" ".join(reasons)) from None
