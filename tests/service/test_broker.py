"""The broker's address means one thing to every connection, and a bad broker is named."""

import subprocess

import pytest
from kombu.exceptions import OperationalError
from redis import Redis as RedisClient

from benchmarks.service_servers import LOOPBACK, Redis, find_program, free_ports, wait_for
from benchmarks.service_stack import untimed
from tests.service.support import TABLE
from worker.broker import QUEUE, TASK, Broker, make_celery
from worker.celery_app import run_worker
from worker.settings import load_settings


@pytest.fixture
def secure(tmp_path, started, installed):
    """A Redis with a password and a certificate of its own making, and its address with TLS."""
    with installed():
        make = [find_program("openssl"), "req", "-x509", "-nodes", "-newkey", "rsa:2048"]
    names = ["-subj", "/CN=redis", "-addext", f"subjectAltName=IP:{LOOPBACK}"]
    files = ["-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run([*make, *names, *files], cwd=tmp_path, check=True, capture_output=True)
    (port,) = free_ports(1)
    tls = ["--tls-port", port, "--tls-cert-file", "cert.pem", "--tls-key-file", "key.pem"]
    server = started(Redis, tmp_path, *tls, "--tls-auth-clients", "no", "--requirepass", "p@;ss")
    return server, f"rediss://:p%40;ss@{LOOPBACK}:{port}"


@pytest.mark.parametrize("case", ["untrusted", "another name"])
def test_no_connection_logs_in_past_a_bad_certificate(secure, tmp_path, environment, case):
    server, url = secure
    if case == "another name":
        url = f"{url.replace(LOOPBACK, 'localhost')}?ssl_ca_certs={tmp_path}/cert.pem"
    with make_celery(url) as celery, pytest.raises(OperationalError, match="certificate"):
        celery.send_task(TASK)
    environment.setenv("NOCURL_BROKER_URL", url)
    assert "certificate" in Broker(url).broker_fault().detail
    with pytest.raises(ValueError, match="certificate"):
        run_worker()
    with RedisClient(port=server.port, password="p@;ss") as own:
        assert sum(command["calls"] for command in own.info("commandstats").values()) <= 4
        assert not own.llen(QUEUE)


def test_a_trusted_certificate_and_every_option(secure, tmp_path, new_stack, expected):
    server, url = secure
    options = (
        f"ssl_ca_certs={tmp_path}/cert.pem&ssl_cert_reqs=CERT_REQUIRED&health_check_interval=5"
    )
    elsewhere = f"redis://{LOOPBACK}:{server.port}/9"
    others = {"CELERY_BROKER_URL": elsewhere, "CELERY_RESULT_BACKEND": elsewhere}
    stack = new_stack(broker_url=f"{url}?db=3&{options}", **others).start(workers=1)
    assert untimed(stack.result(stack.submit(TABLE).json()["id"])) == expected
    with RedisClient(port=server.port, password="p@;ss", client_name="test") as own:
        assert {client["db"] for client in own.client_list() if not client["name"]} == {"3"}


@pytest.mark.parametrize(
    ("url", "named"),
    [
        ("redis://127.0.0.1/1?db=2", "two databases"),
        ("redis://127.0.0.1/one", "db"),
        ("redis://127.0.0.1?ssl_cert_reqs=required", "only options"),
        ("rediss://127.0.0.1?ssl_cert_reqs=maybe", "ssl_cert_reqs"),
        ("rediss://127.0.0.1?ssl_ca_certs=absent.pem", "ssl_ca_certs"),
        ("redis://:s3cret/x@127.0.0.1", "percent-encoded"),
        ("redis://:1?s3cret@127.0.0.1", "only options"),
    ],
)
def test_an_address_with_no_one_meaning_is_refused(environment, url, named):
    with pytest.raises(ValueError, match=f"NOCURL_BROKER_URL.*{named}") as refusal:
        load_settings(broker_url=url)
    assert "s3cret" not in str(refusal.value)


def test_a_worker_refuses_a_cluster(tmp_path, started, environment):
    (bus,) = free_ports(1)
    server = started(Redis, tmp_path, "--cluster-enabled", "yes", "--cluster-port", bus)
    environment.setenv("NOCURL_BROKER_URL", server.url)
    with pytest.raises(ValueError, match="broker cannot be used"):
        run_worker()


def test_a_fatal_error_ends_the_worker_with_its_cause(tmp_path, started, new_stack):
    server = started(Redis, tmp_path, "--rename-command", "BRPOP", "")
    worker = new_stack(broker_url=server.url).start_worker()
    assert wait_for(lambda: worker.popen.poll() is not None)
    assert worker.popen.returncode == 1
    assert "BRPOP" in worker.log.read_text().splitlines()[-1]
