"""Errors of a service, as opposed to those of the data or the parameters."""


class ServiceError(Exception):
    """`code` and `status` are those of the service's problem document, if it sent one."""

    def __init__(self, message: str, *, code: str | None = None, status: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.status = status


class Unauthorized(ServiceError):
    """The key is missing or wrong."""


class NotFound(ServiceError):
    """There is no such job or dataset for this key."""


class Unavailable(ServiceError):
    """The service could not be reached, or stayed too busy. Trying later may work."""


class JobCancelled(ServiceError):
    """The job was cancelled before it ended."""
