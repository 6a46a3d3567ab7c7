"""The manual's examples run, its links lead somewhere, and it lists every parameter."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.service_stack import Stack
from nocurl_core.example import example_csv
from nocurl_core.learn import warm_up
from nocurl_core.spec.params import Params

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def for_pages(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    warm_up()
    stack = Stack(tmp_path_factory.mktemp("docs"))
    try:
        yield stack.start().url
    finally:
        stack.close()


@for_pages([page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))])
def test_the_examples_run(page, url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    Path("example.csv").write_bytes(example_csv())
    names = {}
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        local = code.replace("http://127.0.0.1:8000", url)
        if language == "python":
            exec(local, names)
        else:
            run = subprocess.run(["bash", "-euo", "pipefail", "-c", local], capture_output=True)
            assert run.returncode == 0, (code, run.stderr)


@for_pages(PAGES)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_parameter_is_documented():
    text = (ROOT / "docs/parameters.md").read_text("utf-8")
    assert [name for name in Params.model_fields if f"`{name}`" not in text] == []


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest$", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci/run").read_text("utf-8")


def test_every_note_of_the_reader_is_documented():
    source = "".join(p.read_text("utf-8") for p in (ROOT / "nocurl_core/tables").rglob("*.py"))
    codes = re.findall(r'add_note\(\s*[\w.]+,\s*"(\w+)"', source)
    text = (ROOT / "docs/input.md").read_text("utf-8")
    assert codes and [code for code in codes if f"`{code}`" not in text] == []
