"""Behind nginx, by the recipe in the manual, and in front of PgBouncer."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from benchmarks.service_stack import untimed
from nocurl_core.client import Client
from tests.service.proxies import Nginx, PgBouncer, documented_recipe
from tests.service.support import TABLE, problem


@pytest.mark.parametrize("host", ["$http_host", "$host"])
def test_nginx_with_a_path_prefix(service, started, tmp_path, host):
    site = started(Nginx, tmp_path, documented_recipe(service.url, host)).url
    with httpx.Client(base_url=f"{site}/nocurl", headers={"Origin": site}) as page:
        for path, body in (("jobs", {"files": {"file": TABLE}}), ("datasets", {"content": TABLE})):
            reply = page.post(f"/v1/{path}", **body).raise_for_status()
            assert httpx.get(site + reply.headers["location"]).json()["id"] == reply.json()["id"]
        assert page.get("/openapi.json").json()["servers"] == [{"url": "/nocurl"}]
        for path in ("/", "/docs", "/docs/swagger-ui.css", "/static/index.html", "/readyz"):
            assert page.get(path).status_code == 200
        assert page.put("/v1/jobs").headers["allow"] == "GET, POST"
        foreign = page.post("/v1/datasets", headers={"Origin": "http://other.example"})
        problem(foreign, 403, "foreign_origin")
    (tmp_path / "table.csv").write_bytes(TABLE)
    with Client(f"{site}/nocurl") as client:
        assert client.learn_dag(tmp_path / "table.csv").edges


@pytest.mark.parametrize("prefix", ["//other.example", "/\\other.example", "http://x", "/.."])
def test_a_prefix_cannot_point_to_another_site(service, prefix):
    reply = service.submit(TABLE, {"X-Forwarded-Prefix": prefix})
    assert reply.headers["location"].startswith("/v1/jobs/")


def test_pgbouncer_in_transaction_mode(new_stack, postgresql, started, tmp_path, expected):
    pooler = started(PgBouncer, tmp_path, postgresql)
    url = postgresql.new_database().replace(f":{postgresql.port}/", f":{pooler.port}/")
    stack = new_stack(database_url=url).start()
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda _: stack.result(stack.submit(TABLE).json()["id"]), range(40))
        assert all(untimed(result) == expected for result in results)
    assert not [event for event in stack.events() if event["level"] != "info"]
