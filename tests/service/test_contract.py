"""Schemathesis calls every operation of the OpenAPI document, with good input and bad."""

import subprocess

import pytest

from benchmarks.service_stack import NOCURL
from tests.service.support import TABLE, WAIT

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]
# With real ids the routes are reached, as long as nothing deletes what they name.
CONFIG = """
[parameters]
job_id = "{id}"
dataset_id = "{dataset_id}"

[[operations]]
include-method = "DELETE"
parameters.job_id = "{unknown}"
parameters.dataset_id = "{unknown}"
"""


# With real names too, questions get past the look-up of their columns to an answer.
REAL_NAMES = """
[parameters]
job_id = "{id}"
source = "x0"
target = "x1"
set = "x0=1"
"""


@pytest.mark.parametrize(
    ("config", "only"),
    [(CONFIG, []), (REAL_NAMES, ["--include-tag", "questions"])],
    ids=["all", "answers"],
)
def test_no_request_gets_a_5xx_or_an_undocumented_reply(new_stack, config, only):
    stack = new_stack().start()
    job = stack.submit(TABLE, WAIT, graph=[["x0", "x1"]]).json()
    (stack.folder / "schemathesis.toml").write_text(config.format(**job, unknown="0" * 32))
    command = [NOCURL.with_name("schemathesis"), "run", f"{stack.url}/openapi.json", *only]
    options = ["--checks", ",".join(CHECKS), "--max-examples", "10", "--seed", "1"]
    phases = ["--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all"]
    done = subprocess.run(
        [*command, *options, *phases], cwd=stack.folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-6000:]
    assert not [event for event in stack.events() if event["level"] == "error"]
