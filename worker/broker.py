"""Dispatch through Redis: Celery messages wake the workers, and a channel wakes the API.

A message says only that there is work. Which task a worker gets, and that it alone gets it, is
decided by its claim in the database, so a message can be lost or repeated without harm.
"""

import logging
import os
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from celery import Celery
from kombu.exceptions import KombuError
from redis import AuthenticationError, Redis, RedisError, ResponseError
from redis.backoff import NoBackoff
from redis.retry import Retry

from worker.broker_address import BrokerAddress
from worker.problems import Fault

logger = logging.getLogger(__name__)

QUEUE = "nocurl"
TASK = "nocurl.work"
_CHANNEL = "nocurl.changed"


def _connection_options(address: BrokerAddress) -> dict[str, Any]:
    # Without the timeouts, a frozen Redis would hang whoever talks to it.
    interval = address.options.health_check_interval
    return {"socket_timeout": 2, "socket_connect_timeout": 2, "health_check_interval": interval}


def _make_redis(url: str) -> Redis:
    address = BrokerAddress.parse(url)
    return Redis(
        **address.model_dump(exclude={"options"}),
        db=address.options.db,
        ssl=bool(address.tls),
        **address.tls,
        **_connection_options(address),
        retry=Retry(NoBackoff(), 0),
    )


def make_celery(url: str) -> Celery:
    # These are meant for other programs, and Celery would prefer them to anything that it is told.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    address = BrokerAddress.parse(url)
    celery = Celery("nocurl", broker=address.plain_url, set_as_current=False)
    celery.conf.update(
        accept_content=["json"],
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={**_connection_options(address), "max_retries": 0},
        broker_use_ssl=address.tls or False,
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
    )
    return celery


class Broker:
    """Sends from a thread of its own, so that no request or lease waits for Redis."""

    def __init__(self, url: str) -> None:
        self._celery = make_celery(url)
        self._redis = _make_redis(url)
        self._sender = ThreadPoolExecutor(1)
        self._backlog = threading.Semaphore(100)

    def ring(self, count: int = 1) -> None:
        for _ in range(count):
            self._send(lambda: self._celery.send_task(TASK))

    def announce(self, job_id: str) -> None:
        self._send(lambda: self._redis.publish(_CHANNEL, job_id))

    def _send(self, action: Callable[[], object]) -> None:
        def send() -> None:
            try:
                with suppress(RedisError, KombuError, OSError):
                    action()
            finally:
                self._backlog.release()

        if self._backlog.acquire(blocking=False):
            with suppress(RuntimeError):  # It has been closed.
                self._sender.submit(send)

    def broker_fault(self) -> Fault | None:
        try:
            self._redis.llen(QUEUE)
        except RedisError as error:
            if isinstance(error.__context__, ssl.SSLCertVerificationError):
                reason = f"its certificate is not trusted: {error.__context__.verify_message}"
            elif isinstance(error, AuthenticationError | ResponseError):
                reason = str(error)
            else:
                return Fault("The broker does not answer.")
            detail = f"The broker cannot be used ({reason.rstrip('.')}). Check NOCURL_BROKER_URL."
            return Fault(detail, is_lasting=True)
        return None

    def close(self) -> None:
        self._sender.shutdown(cancel_futures=True)


class CeleryDispatch(Broker):
    """The API's end."""

    def __init__(self, url: str, on_change: Callable[[str], None]) -> None:
        super().__init__(url)
        self._on_change = on_change
        self._closing = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        is_reported = False
        while not self._closing.is_set():
            try:
                with self._redis.pubsub(ignore_subscribe_messages=True) as channel:
                    channel.subscribe(_CHANNEL)
                    is_reported = False
                    while not self._closing.is_set():
                        if message := channel.get_message(timeout=1):
                            self._on_change(message["data"].decode())
            except RedisError as error:
                if not is_reported:
                    logger.warning("the broker is unavailable", extra={"error": str(error)})
                is_reported = True
                self._closing.wait(0.5)

    def ring_again(self, count: int) -> None:
        with suppress(RedisError):
            if not self._redis.llen(QUEUE):
                self.ring(count)

    def close(self) -> None:
        self._closing.set()
        super().close()
