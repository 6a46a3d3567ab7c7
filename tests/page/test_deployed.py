"""The page's main path on Celery, Redis and PostgreSQL, behind nginx with a path prefix."""

from contextlib import ExitStack

import pytest

from benchmarks.service_servers import NotInstalledError
from benchmarks.service_stack import celery_stack
from nocurl_core.example import example_csv
from tests.page.steps import choose_file, learn
from tests.service.proxies import Nginx, documented_recipe


@pytest.fixture
def site(missing):
    with ExitStack() as cleanup:
        try:
            stack, _, _ = cleanup.enter_context(celery_stack())
            proxy = Nginx(stack.folder, documented_recipe(stack.url, host="$host"))
        except NotInstalledError as error:
            missing(str(error))
        cleanup.callback(proxy.stop)
        stack.start(workers=1)
        yield f"{proxy.url}/nocurl/"


def test_from_a_file_to_its_graph(page, site):
    choose_file(page, site, example_csv())
    assert learn(page)["edges"]
