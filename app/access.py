"""Who may call. It is decided from the headers, before any of the body is read."""

import ipaddress
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from hashlib import sha256
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from worker.problems import ProblemError
from worker.settings import Settings


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def _owner_of(key: str) -> str:
    return sha256(key.encode()).hexdigest()


def _is_own_page(origin: str, host: str, headers: Headers) -> bool:
    site = origin.lower().partition("://")[2]
    # Browsers say it outright on loopback and over TLS, whatever a proxy has made of `Host`.
    if relation := headers.get("sec-fetch-site"):
        return relation == "same-origin"
    # nginx's usual `Host $host` drops the port.
    return host in (site, re.sub(r":\d+$", "", site))


class Access:
    def __init__(self, settings: Settings) -> None:
        self._owners = {_owner_of(key) for key in settings.api_keys}
        self._hosts = [pattern.lower() for pattern in settings.allowed_hosts]

    def check_site(self, headers: Headers) -> None:
        """With no keys, keep other sites' pages from using the visitor's browser to get in."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if (self._hosts or not self._owners) and not self._is_allowed(host):
            raise ProblemError(
                "foreign_host", "This server does not go by that name. See NOCURL_ALLOWED_HOSTS."
            )
        if origin and not self._owners and not _is_own_page(origin, host, headers):
            raise ProblemError("foreign_origin", "Pages from other sites may not use this server.")

    def _is_allowed(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return is_loopback(name) or any(fnmatchcase(name, allowed) for allowed in self._hosts)
        return False

    def owner(self, headers: Headers) -> str:
        """What the caller's jobs are filed under: a hash, so the database holds no key."""
        if not self._owners:
            return ""
        scheme, _, key = headers.get("authorization", "").partition(" ")
        # Comparing hashes tells nothing about a key by its timing.
        owner = _owner_of(key.strip())
        if scheme.lower() != "bearer" or owner not in self._owners:
            raise ProblemError("unauthorized", "Send a valid key as `Authorization: Bearer KEY`.")
        return owner
