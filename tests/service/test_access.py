"""Who gets in, and what each caller may see."""

import re

import pytest

from benchmarks.service_stack import Stack
from tests.service.support import TABLE, WAIT, begin_upload, problem

ALICE, BOB = ({"Authorization": f"Bearer {key}"} for key in ("key-of-alice", "key-of-bob"))


@pytest.fixture(scope="module")
def locked(tmp_path_factory, expected):
    stack = Stack(tmp_path_factory.mktemp("locked"), api_keys="key-of-alice, key-of-bob")
    try:
        yield stack.start()
    finally:
        stack.close()


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "[::1"])
def test_without_keys_a_foreign_host_is_refused(service, host):
    problem(service.http.get("/v1/jobs", headers={"Host": host}), 403, "foreign_host")


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://127.0.0.1:1"])
def test_without_keys_a_foreign_origin_is_refused(service, origin):
    problem(service.submit(TABLE, {"Origin": origin}), 403, "foreign_origin")


def test_a_page_on_another_port_is_refused_when_the_browser_says_so(service):
    headers = {
        "Host": "localhost",
        "Origin": "http://localhost:3000",
        "Sec-Fetch-Site": "same-site",
    }
    problem(service.submit(TABLE, headers), 403, "foreign_origin")


@pytest.mark.parametrize("host", ["localhost:9", "127.0.0.1", "[::1]:9"])
def test_the_page_itself_gets_in(service, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert service.http.get("/v1/jobs", headers=headers).status_code == 200


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer key-of-eve", "Basic key-of-bob"])
def test_a_bad_key_is_refused(locked, header):
    reply = locked.http.get("/v1/jobs", headers={"Authorization": header})
    problem(reply, 401, "unauthorized")
    assert reply.headers["www-authenticate"] == "Bearer"


def test_only_the_pages_and_probes_are_open(locked):
    paths = [*locked.http.get("/openapi.json").json()["paths"], "/", "/docs", "/static/index.html"]
    open_paths = {path for path in paths if locked.http.get(path).status_code != 401}
    assert open_paths == {"/", "/docs", "/static/index.html", "/healthz", "/readyz"}


def test_the_key_is_checked_before_the_body_is_read(locked):
    with begin_upload(locked, 10**9) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 401")


def test_each_key_sees_only_its_own(locked):
    shared_key = {"Idempotency-Key": "1"}
    job = locked.submit(TABLE, ALICE | WAIT | shared_key).json()
    dataset = locked.http.post("/v1/datasets", content=TABLE, headers=ALICE).json()
    query = {"source": "x0", "target": "x1"}
    for pattern, methods in locked.http.get("/openapi.json").json()["paths"].items():
        path = pattern.format(job_id=job["id"], dataset_id=dataset["id"])
        for method in methods if path != pattern else ():
            params = {"columns": "x0"} if path.endswith("sample") else query
            problem(locked.http.request(method, path, params=params, headers=BOB), 404, "not_found")
    reply = locked.http.post("/v1/jobs", json={"dataset_id": dataset["id"]}, headers=BOB)
    problem(reply, 404, "not_found")
    for path in ("/v1/jobs", "/v1/datasets"):
        assert locked.http.get(path, headers=BOB).json()["items"] == []
        assert len(locked.http.get(path, headers=ALICE).json()["items"]) == 1
    assert locked.submit(TABLE, BOB | shared_key).json()["id"] != job["id"]


@pytest.mark.parametrize("question", ["explain", "what-if?set=x0=1"])
def test_rows_are_answered_only_for_the_jobs_own_key(locked, question):
    job = locked.submit(TABLE, BOB | WAIT).json()
    path, files = f"/v1/jobs/{job['id']}/{question}", {"file": TABLE}
    assert locked.http.post(path, files=files, headers=BOB).status_code == 200
    problem(locked.http.post(path, files=files, headers=ALICE), 404, "not_found")
    problem(locked.http.post(path, files=files), 401, "unauthorized")


def test_keys_are_neither_stored_nor_logged(locked):
    locked.submit(TABLE, BOB | WAIT)
    files = [path for path in locked.folder.rglob("*") if path.is_file()]
    assert not any(b"key-of-" in path.read_bytes() for path in files)


@pytest.mark.parametrize("page", ["/", "/docs"])
def test_pages_load_only_from_the_service(service, page):
    reply = service.http.get(page)
    policy = reply.headers["content-security-policy"]
    assert "default-src 'self'" in policy
    assert not re.search("script-src[^;]*unsafe", policy)
    links = re.findall(r'<(?:script|link)[^>]*(?:src|href)="([^"]+)"', reply.text)
    assert links
    for link in links:
        assert "//" not in link
        assert service.http.get(link).status_code == 200
