"""S3: slow, frozen, misconfigured, or short of a feature. Keys and endpoint are always given."""

import os
import uuid

import httpx
import pytest

from benchmarks.service_servers import wait_for
from tests.service.proxies import Nginx, SlowLink
from tests.service.support import TABLE, problem
from worker.settings import load_settings
from worker.store import Store

WITHOUT_BULK_DELETE = """
location / {{
    if ($args ~ "^delete") {{ return 501; }}
    proxy_pass {endpoint};
    proxy_set_header Host $http_host;
}}
"""
# Amazon tells such keys "forbidden" in place of "not found".
WITHOUT_LISTING = """
location / {{
    proxy_pass {endpoint};
    proxy_set_header Host $http_host;
    proxy_intercept_errors on;
    error_page 404 = @forbidden;
}}
location @forbidden {{ return 403; }}
"""


@pytest.fixture
def open_blobs(s3, environment, tmp_path):
    environment.setattr("tempfile.tempdir", str(tmp_path))

    def open_with(bucket="tables", **changes):
        # A process keeps one connection to each address.
        own = {"NOCURL_BLOB_URL": f"s3://{bucket}/{uuid.uuid4()}"}
        for name, value in (s3.settings | own | changes).items():
            environment.setenv(name, value)
        store = Store(load_settings())
        store.close()
        return store.blobs

    return open_with


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "wrong"}, "AWS_SECRET_ACCESS_KEY"),
        ({"AWS_ACCESS_KEY_ID": "wrong"}, "AWS_ACCESS_KEY_ID"),
        ({"AWS_ALLOW_HTTP": "false"}, "AWS_ALLOW_HTTP"),
        ({"bucket": "absent"}, "does not exist"),
    ],
)
def test_a_bad_setting_is_named_at_the_start(open_blobs, change, named):
    with pytest.raises(ValueError, match=named):
        open_blobs(**change)


def test_a_transfer_outlasts_the_wait_for_a_frozen_server(open_blobs, s3, started, tmp_path):
    blobs = open_blobs(AWS_ENDPOINT_URL=started(SlowLink, s3.port, 2_000_000).url)
    content = os.urandom(14_000_000)
    (tmp_path / "source").write_bytes(content)
    blobs.put("large", tmp_path / "source")
    assert blobs.fetch("large").read_bytes() == content


def test_deleting_needs_no_bulk_delete(open_blobs, s3, started, tmp_path):
    locations = WITHOUT_BULK_DELETE.format(endpoint=s3.settings["AWS_ENDPOINT_URL"])
    blobs = open_blobs(AWS_ENDPOINT_URL=started(Nginx, tmp_path, locations).url)
    (tmp_path / "source").write_bytes(TABLE)
    blobs.put("small", tmp_path / "source")
    for _ in range(2):
        blobs.delete("small")
    with pytest.raises(FileNotFoundError):
        blobs.fetch("small")


def test_keys_that_may_not_list_the_bucket_will_do(open_blobs, s3, started, tmp_path):
    locations = WITHOUT_LISTING.format(endpoint=s3.settings["AWS_ENDPOINT_URL"])
    blobs = open_blobs(AWS_ENDPOINT_URL=started(Nginx, tmp_path, locations).url)
    assert blobs.fetch("probe").read_bytes() == b""


def test_a_bucket_that_goes_is_named_by_the_probe(new_stack, s3):
    httpx.post(f"{s3.filer}/buckets/brief/").raise_for_status()
    stack = new_stack(**s3.settings | {"NOCURL_BLOB_URL": "s3://brief"}).start()
    httpx.delete(f"{s3.filer}/buckets/brief?recursive=true").raise_for_status()
    assert "does not exist" in wait_for(lambda: stack.http.get("/readyz").json().get("detail"))


def test_a_frozen_bucket_is_named_and_needs_no_restart(new_stack, s3):
    stack = new_stack(**s3.settings).start()
    before = s3.objects()
    with s3.frozen():
        for reply in (stack.submit(TABLE), stack.http.get("/readyz")):
            assert "S3" in problem(reply, 503, "unavailable")
    stack.wait_until_ready()
    job = stack.submit(TABLE).json()
    stack.result(job["id"])
    wait_for(lambda: set(s3.objects()) - set(before) == {job["dataset_id"]})
