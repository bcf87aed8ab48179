"""The options that many commands have: ``--report``, ``--show`` and ``--version``."""

import json

import pytest

import roughgpu as rg
from tests.helpers.commands import run

ROWS = "a,b,c,class\n" + "0,0,0,yes\n0,1,1,no\n1,0,0,no\n1,1,1,no\n" * 5


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "t.csv").write_text(ROWS)
    return path


@pytest.mark.parametrize(
    "line",
    [
        *(f"reducts {form}" for form in ["", "--core", "--shortest", "--function", "--check a"]),
        *[
            "dynamic",
            "regions yes",
            "associate",
            "associate --itemsets",
            "rank",
            "rank --method gini",
        ],
    ],
)
def test_a_report_says_what_the_printout_does(file, line):
    pytest.importorskip("jinja2"), pytest.importorskip("matplotlib")
    command, *options = line.split()
    page = file.with_suffix(".html")
    result = run(command, file, *options, "--report", page)
    assert (result.exit_code, result.stdout) == (0, run(command, file, *options).stdout)
    start = " ".join(result.stdout.split()[:2]).partition("'")[0]
    assert start in page.read_text("utf-8")


@pytest.mark.parametrize("command", ["reducts", "dynamic"])
def test_show_shortens_a_list_of_reducts(file, command):
    assert "a, c" in run(command, file).stdout
    printed = run(command, file, "--show", 1).stdout
    assert "a, b" in printed
    assert "a, c" not in printed


def test_the_core_names_its_backend(file):
    printed = run("reducts", file, "--core", "--json", "--backend", "numpy").stdout
    about = {"decision": "class", "preserve": "discernibility", "backend": "numpy"}
    assert json.loads(printed) == {"core": ["a"], "notes": [], **about}


def test_rules_take_a_count(file):
    assert run("rules", file, "--min-count", 6).stdout.startswith("2 certain rules")


def test_version():
    assert run("--version").stdout == f"roughgpu {rg.__version__}\n"


@pytest.mark.parametrize("command", [[], ["associate"], ["batch"]], ids=str)
def test_help_shows_no_value_beside_a_flag(command):
    text = run(*command, "--help").stdout
    assert "Show this message" in text
    assert "<bool>" not in text


@pytest.mark.parametrize(
    ("name", "message"), [("t.rgt", "one piece"), ("t.csv", "as Parquet"), ("u.parquet", "No such")]
)
def test_no_worker_starts_for_a_file_that_has_no_shards(file, monkeypatch, name, message):
    for module in "distributed", "cryptography":
        pytest.importorskip(module)
    monkeypatch.setattr("distributed.LocalCluster", lambda **_: pytest.fail("It started."))
    result = run("reduce", file.with_name(name), "--workers", 2)
    assert result.exit_code == 2
    assert message in result.stderr
