import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import numba
import pytest

from app.cli import activity
from nocurl_core import Params, __version__
from nocurl_core.example import EXAMPLE_EDGES
from nocurl_core.formats import FORMATS
from nocurl_core.numerics.clock import Progress
from tests.faces.graphs import edge, graph


def params_of(run):
    assert run.code == 0, run.err
    return json.loads(run.out)["params"]


def test_fit_prints_a_table_of_edges(nocurl):
    run = nocurl("fit example.csv")
    rows = [line.split()[:3] for line in run.out.splitlines()]
    assert (run.code, run.err) == (0, "")
    assert ["cause", "effect", "weight"] in rows and ["growth", "->", "harvest"] in rows
    assert sum(row[1:2] in (["->"], ["--"]) for row in rows) == len(EXAMPLE_EDGES)


def test_notes_go_to_standard_error(nocurl):
    header, *lines = Path("example.csv").read_text().splitlines()
    Path("stuck.csv").write_text("\n".join([f"{header},stuck", *(f"{line},1" for line in lines)]))
    run = nocurl("fit stuck.csv")
    assert run.err.startswith("Note: ") and "'stuck'" in run.err
    assert run.out.endswith("Unconnected: stuck\n")


def test_names_stay_text(nocurl):
    result = graph([edge("[bold]a[/] :smile:", "\x1b[2Jb\nc")], loose=["\x9bd"])
    Path("names.json").write_text(result.export("json"), encoding="utf-8")
    for run in nocurl("export names.json"), nocurl("effects names.json --target", "\x1b[2Jb\nc"):
        assert "[bold]a[/] :smile:" in run.out and r"\x1b[2Jb\nc" in run.out
        assert not {"\x1b", "\x9b"} & set(run.out)


def test_every_parameter_is_a_flag(nocurl):
    text = nocurl("fit --help").out
    assert all(f"--{name.replace('_', '-')} " in text for name in Params.model_fields)


def test_unit_and_time_can_be_turned_off_and_lags_chosen(nocurl):
    params = params_of(nocurl("fit example.csv --format json --unit none --time none --lags auto"))
    assert (params["unit"], params["time"], params["lags"]) == (None, None, "auto")


def test_flags_override_params_and_lists_take_three_forms(nocurl):
    Path("params.json").write_text('{"seed": 1, "sparsity": 3}')
    params = params_of(
        nocurl(
            "fit example.csv -f json --params params.json --seed 2 --time-limit 60 "
            '--columns growth,mildew --columns ["harvest"] --columns humidity'
        )
    )
    assert (params["seed"], params["sparsity"], params["time_limit"]) == (2, 3, 60)
    assert params["columns"] == ["growth", "mildew", "harvest", "humidity"]
    paper = params_of(nocurl("fit example.csv -f json --method paper --lambdas 5,50"))
    assert paper["lambdas"] == [5, 50]


def test_knowledge_is_json_or_a_file_of_either_kind(nocurl):
    text = '{"forbidden": [["*", "sunlight"]]}'
    Path("k.json").write_text(text, encoding="utf-8-sig")
    Path("k.txt").write_text("/knowledge\nforbiddirect\n* sunlight")
    for value in text, "k.json", "k.txt":
        params = params_of(nocurl("fit example.csv -f json --knowledge", value))
        assert params["knowledge"]["forbidden"] == [["*", "sunlight"]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv", "Cannot read 'absent.csv'"),
        ("fit .", "Cannot read '.'"),
        ("fit example.csv --seed many", "seed: Input should be a valid integer"),
        ("fit example.csv --threshold 0.3", "threshold does not apply"),
        ("fit example.csv --exclude harvets", "Did you mean 'harvest'"),
        ("fit example.csv --params {", "--params is not valid JSON"),
        ("fit example.csv --params [1]", "--params takes a JSON object"),
        ('fit example.csv --params {"threads":1}', "Unknown parameter 'threads'"),
        ("fit example.csv --knowledge absent.txt", "'absent.txt' cannot be read"),
        ("fit example.csv --format grafml", "Did you mean 'graphml'"),
        ("fit example.csv -o graph.png", "No format has the extension '.png'"),
        ("fit example.csv -o absent/graph.svg", "its folder does not exist"),
        ("fit example.csv -o .", "is a folder"),
        ("fit example.csv -o ./example.csv", "is also an input"),
        ("fit example.csv --params saved.json -o saved.json", "is also an input"),
        ("fit example.csv --server nowhere", "not a service's address"),
        ("fit saved.json", "is a saved result, not a table"),
        ("effects saved.json", "Give --target"),
        ("effects saved.json --target harvets", "Did you mean 'harvest'"),
        ("effects saved.json --target harvest --lags 1", "lags cannot change a saved result"),
        ("export example.csv", "is not a result"),
        ("describe example.csv --sheet 2", "not a workbook"),
        ("worker", "NOCURL_BROKER_URL"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(nocurl, monkeypatch, line, message):
    monkeypatch.delenv("NOCURL_BROKER_URL", raising=False)
    run = nocurl(line)
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err


@pytest.mark.parametrize(
    "damage", [lambda text: text[:300], lambda text: text.replace('"target":"', '"target":"x')]
)
def test_a_damaged_result_is_bad_input(nocurl, damage):
    Path("saved.json").write_text(damage(Path("saved.json").read_text()))
    run = nocurl("effects saved.json --target harvest")
    assert run.code == 2 and "saved.json" in run.err


@pytest.mark.parametrize("format", FORMATS)
def test_the_extension_chooses_the_format(nocurl, example_result, format):
    out = Path(f"graph.{FORMATS[format].extension}")
    assert nocurl(f"export saved.json -o {out}") == (0, "", "")
    assert out.read_bytes().decode() == example_result.export(format)


def test_an_old_output_survives_a_failure(nocurl, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    Path("old.json").write_text("precious")
    before = set(Path().iterdir())
    assert nocurl("fit example.csv --columns nothing -o old.json").code == 2
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    assert nocurl("fit example.csv -o old.json").code == 1
    assert Path("old.json").read_text() == "precious" and set(Path().iterdir()) == before


def test_output_keeps_links_modes_and_devices(nocurl):
    Path("private.csv").touch(0o600)
    Path("link.csv").symlink_to("private.csv")
    assert nocurl("example -o link.csv").code == nocurl(f"example -o {os.devnull}").code == 0
    assert Path("private.csv").read_bytes() == Path("example.csv").read_bytes()
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600
    assert nocurl("fit private.csv -o link.csv").code == 2


def test_effects_from_a_saved_result_or_a_table(nocurl, example_result):
    expected = example_result.effect("watering", "harvest")
    for file in "saved.json", "example.csv":
        out = nocurl(f"effects {file} --source watering --target harvest").out
        assert out.startswith(expected.statement)
        assert "watering -> soil_moisture -> growth -> harvest" in out
    ranking = json.loads(nocurl("effects saved.json --target harvest -f json").out)
    assert ranking == [each.to_dict() for each in example_result.drivers("harvest")]
    assert "depends on an open direction" in nocurl("effects saved.json --source sunlight").out
    assert "causes nothing" in nocurl("effects saved.json --source harvest").out


def test_describe_shows_how_a_file_is_read(nocurl):
    Path("small.csv").write_text("a;kind;b\n" + "1,5;x;7\n;y;3\n2,5;x;4\n" * 10)
    rows = [line.split() for line in nocurl("describe small.csv --exclude b").out.splitlines()]
    assert ["a", "number", "10", "yes"] in rows
    assert ["kind", "category", "0", "yes", "x,", "y"] in rows
    assert rows[-1][:4] == ["b", "number", "0", "no"]


def test_version(nocurl):
    assert nocurl("--version").out == f"nocurl {__version__}\n"


def test_standard_input(command, example, example_result):
    run = subprocess.run(
        [*command, "fit", "-", "-f", "dagitty"], input=example.read_bytes(), capture_output=True
    )
    assert (run.stdout.decode(), run.stderr) == (example_result.export("dagitty"), b"")


def test_redirected_streams_lose_nothing(command, example, tmp_path):
    log = tmp_path / "log.csv"
    log.write_bytes(b"earlier\n")
    with log.open("ab") as stream:
        subprocess.run([*command, "example", "-o", log], stdout=stream, check=True)
    with log.open("rb") as stream:
        assert subprocess.run([*command, "fit", "-", "-o", log], stdin=stream).returncode == 2
    assert log.read_bytes() == b"earlier\n" + example.read_bytes()


def test_help_imports_no_numeric_library(command):
    run = subprocess.run(
        [command[0], "-X", "importtime", *command[1:], "fit", "--help"],
        capture_output=True,
        text=True,
    )
    imported = {line.split()[-1] for line in run.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "scipy", "numba", "polars", "networkx", "fastapi", "httpx"}


def test_compilation_is_announced_once(capsys):
    with activity.announce_compilation():
        assert numba.njit(lambda: 1)() + numba.njit(lambda: 2)() == 3
    assert capsys.readouterr().err.count("Compiling") == 1


@pytest.mark.parametrize("is_terminal", [True, False])
def test_long_work_shows_progress(monkeypatch, is_terminal):
    shown = threading.Event()

    def write(text):
        if "40%" in text and "[b]descend" in text:
            shown.set()

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr(sys.stderr, "write", write)
    monkeypatch.setattr(activity, "_SECONDS_BEFORE_BAR", 0.01)
    monkeypatch.setattr(activity, "_SECONDS_BETWEEN_LINES", 0.01)
    with activity.show_progress() as report:
        report(Progress("[b]descend", 0.4))
        assert shown.wait(30)


def test_the_demo_prints_the_graph_and_keeps_serving(nocurl, service, monkeypatch):
    local = nocurl("fit example.csv")
    assert local.out in service.greeting
    refused = nocurl(f"fit example.csv --server {service.url}")
    assert refused.code == 1 and "key" in refused.err
    monkeypatch.setenv("NOCURL_API_KEY", service.key)
    assert nocurl(f"fit example.csv --server {service.url}") == local
    assert nocurl(f"fit example.csv --server {service.url} --exclude nothing").code == 2


def test_a_job_is_named_and_listed_by_its_name(nocurl, service):
    where = f"--server {service.url} --api-key {service.key}"
    assert nocurl(f"fit example.csv {where} --name weekly").code == 0
    (line,) = nocurl(f"jobs {where} --name weekly").out.splitlines()
    assert line.split()[-2:] == ["succeeded", "weekly"]
    assert nocurl("fit example.csv --name weekly").code == 2
