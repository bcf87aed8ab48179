"""How ``make gpu-check`` runs its steps and records them. ``make test`` runs the real ones."""

import json
import sys
import time

import pytest

from asv_benchmarks.gpu import check, figures, steps, table
from asv_benchmarks.gpu.steps import Step

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the command is for Linux")

FIGURES = [
    {"group": "headline", "name": "cold upload", "cuda": 0.5, "bytes": 5e9},
    {"group": "headline", "name": "exact reduct, planted", "cuda": 0.025, "cpu": 1.25},
    {"group": "methods", "name": "core", "cuda": 2, "cpu": 1, "auto": "cpu"},
    {"group": "primitives", "name": "collapse", "error": "MemoryError: "},
    {
        "group": "kernels",
        "name": "longest launches",
        "bytes a second of a copy": 3e12,
        "kernels": {"pack_keys": {"cuda": 0.002, "bytes": 3e9, "share of a copy": 0.5}},
    },
]


def python(name, code, results=steps.json_lines):
    return Step(name, [sys.executable, "-u", "-c", code], results)


def test_a_step_that_fails_or_is_missing_stops_no_other(tmp_path, monkeypatch):
    rounds = {
        "info": [],
        "selftest": [python("fails", "raise SystemExit('on purpose')", json.loads)],
        "tests": [Step("absent", ["no-such-sanitizer"], str), python("passes", "print('{}')")],
        "benchmarks": [python("benchmarks", f"print({json.dumps(FIGURES[0])!r})")],
    }
    monkeypatch.setattr(check, "STEPS", {name: lambda *_, n=name: rounds[n] for name in rounds})
    path = tmp_path / "new" / "check.json"
    assert check.main(["--out", str(path)]) == 1
    report = json.loads(path.read_text())
    statuses = [record["status"] for record in report["steps"].values()]
    assert statuses == ["failed", "not run", "passed", "passed"]
    assert "on purpose" in report["steps"]["fails"]["output"]
    assert report["steps"]["benchmarks"]["results"] == FIGURES[:1]
    assert "numpy" in report["libraries"]


def test_a_step_that_hangs_is_stopped_and_keeps_what_it_found(tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "GRACE_SECONDS", 0.5)
    code = "from signal import *; signal(SIGINT, SIG_IGN); print('{}\\n{', end=''); pause()"
    (record,) = steps.run([python("deaf", code)], time.monotonic() + 2, tmp_path).values()
    assert (record["status"], record["results"]) == ("out of time", [{}])


def test_the_outcomes_of_tests_are_counted(tmp_path):
    (tmp_path / "test_some.py").write_text(
        "import pytest\n"
        "def test_passes(): pass\n"
        "def test_fails(): raise KeyError('on purpose')\n"
        "def test_skips(): pytest.skip()\n"
        "def test_is_interrupted(): raise KeyboardInterrupt\n"
    )
    report = tmp_path / "report.xml"
    command = [sys.executable, "-m", "pytest", str(tmp_path), f"--junitxml={report}"]
    step = Step("tests", command, lambda output: steps.pytest_results(report, output))
    found = steps.run([step], time.monotonic() + 120, tmp_path)["tests"]["results"]
    assert list(found.pop("failures").values()) == ["KeyError: 'on purpose'"]
    assert found == {"passed": 1, "failed": 1, "skipped": 1}


def test_a_check_or_figure_that_fails_stops_no_other(monkeypatch, capsys):
    measures = [
        ("a", "fails", lambda: 1 / 0),
        ("a", "works", lambda: {"cuda": 1 + len(figures.check.failures())}),
    ]
    monkeypatch.setattr(figures, "Figures", lambda *_: measures)
    monkeypatch.setattr(figures.health, "problem_before_check", lambda: None)
    monkeypatch.setattr(figures.check, "failures", lambda: ["supports on the wide table"])
    assert figures.main([]) == 1
    checked, failed, measured = steps.json_lines(capsys.readouterr().out)
    assert "supports on the wide table" in checked["error"]
    assert (failed["error"], measured["cuda"]) == ("ZeroDivisionError: division by zero", 1)


def test_the_table_of_the_docs_is_made_from_a_real_gpus_report(tmp_path):
    def write_table(gpu):
        info = {"results": {"devices": [{"name": gpu}]}}
        report = {"host": "a host", "rows": 10**8, "date": "2027-01-01"}
        report["steps"] = {"hardware": info, "benchmarks": {"results": FIGURES}}
        (path := tmp_path / "check.json").write_text(json.dumps(report))
        table.main([str(path), "--page", str(page)])

    (page := tmp_path / "page.md").write_text(before := table.PAGE.read_text("utf-8"), "utf-8")
    with pytest.raises(SystemExit, match="no figures from a real GPU"):
        write_table("Software GPU")
    write_table("A GPU")
    after = page.read_text("utf-8")
    assert table.PLACE.sub("", after) == table.PLACE.sub("", before)
    assert "A GPU; a host; 100,000,000 rows" in after
    assert "| cold upload | 500 ms, 10.0 GB/s |" in after
    assert "| exact reduct, planted | 25 ms | 1.25 s | 50.0 | 20 ms |" in after
    assert "| methods: `core` | 2.00 s | 1.00 s | 0.5 | `auto` takes `cpu` |" in after
    assert "| primitives: `collapse` | failed |" in after
    assert "| `pack_keys` | 2 ms | 50% |" in after
