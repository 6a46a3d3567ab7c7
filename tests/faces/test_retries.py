"""The client against a server that fails to a script. Pauses are recorded, not slept."""

import json
import socket
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from nocurl_core import ParameterError
from nocurl_core.client import Client, ServiceError, Unavailable, connection

JOB = {
    "id": "1",
    "state": "queued",
    "progress": {"phase": "queued", "fraction": 0},
    "error": None,
    "dataset_id": "2",
    "name": None,
    "params": {},
    "created_at": "2026-01-01T00:00:00Z",
}
HANG_UP = None


@pytest.fixture
def pauses(monkeypatch):
    slept = []
    clock = SimpleNamespace(sleep=slept.append, monotonic=lambda: 1 + sum(slept))
    monkeypatch.setattr(connection, "time", clock)
    return slept


@pytest.fixture
def server():
    script, requests = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            if (step := script.pop(0)) is not HANG_UP:
                status, headers, reply = step
                self.send_response(status)
                for name, value in ({"Content-Type": "application/json"} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

        do_GET = do_DELETE = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        with Client(f"http://127.0.0.1:{http.server_port}/prefix") as client:
            yield SimpleNamespace(client=client, script=script, requests=requests)
        http.shutdown()


def test_a_submission_is_repeated_whole_under_one_key(server, pauses, example):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=90), usegmt=True)
    server.script += [HANG_UP, (429, {"Retry-After": "7"}, ""), (503, {"Retry-After": date}, "")]
    server.script += [(502, {}, ""), (202, {}, JOB), (202, {}, JOB)]
    assert server.client.submit(example).id == "1"
    assert pauses[0] < 1 and 7 <= pauses[1] < 8 and 30 < pauses[2] < 92
    assert all(example.read_bytes() in request.body for request in server.requests)

    server.client.submit(example)
    *keys, other = (request.headers["Idempotency-Key"] for request in server.requests)
    assert len(set(keys)) == 1 and other not in keys


def test_it_gives_up_with_the_services_own_words(server, pauses):
    problem = {"status": 429, "code": "queue_full", "detail": "The queue is full."}
    server.script += [(429, {"Retry-After": "50"}, problem)] * 3
    with pytest.raises(Unavailable, match="The queue is full") as caught:
        server.client.job("1")
    assert (caught.value.code, len(pauses)) == ("queue_full", 2)


def test_an_upload_that_may_have_been_stored_is_not_repeated(server, pauses, example):
    server.script.append(HANG_UP)
    with pytest.raises(Unavailable):
        server.client.upload(example)
    assert not pauses


def test_a_delete_whose_answer_was_lost_succeeds(server, pauses):
    server.script += [HANG_UP, (404, {}, "")]
    server.client.delete("a/b")
    assert [request.path for request in server.requests] == ["/prefix/v1/jobs/a%2Fb"] * 2


def test_lists_follow_their_pages(server):
    server.script += [(200, {}, {"items": [JOB], "next": cursor}) for cursor in ("c", None)]
    assert len(list(server.client.jobs())) == 2
    assert server.requests[1].path.endswith("?cursor=c")


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ((200, {"Content-Type": "text/html"}, ""), "did not answer as a nocurl service"),
        ((301, {"Location": "/elsewhere"}, ""), "301 Moved Permanently. It points to /elsewhere"),
    ],
)
def test_another_kind_of_server_is_named_as_such(server, step, message):
    server.script.append(step)
    with pytest.raises(ServiceError, match=message):
        server.client.job("1")


def test_an_address_that_never_answered_fails_soon(pauses):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://user:secret@127.0.0.1:{deaf.getsockname()[1]}"
        with Client(url) as client, pytest.raises(Unavailable) as caught:
            client.job("1")
    assert 0 < sum(pauses) <= 3 and "secret" not in str(caught.value)


@pytest.mark.parametrize("url", ["localhost:8000", "", "http://", "http://a:port"])
def test_a_bad_address_is_refused(url):
    with pytest.raises(ParameterError, match="such as http://"):
        Client(url)
