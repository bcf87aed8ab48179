"""The commands, as a user runs them."""

import gzip
import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from roughgpu_kernels.cpu.backend import CpuBackend
from tests.helpers.commands import COMMAND, WEATHER, run


def test_reduce(write, backend):
    arguments = "reduce", write(WEATHER), "--ignore", "id", "--weights", "n", "--backend", backend
    result = run(*arguments, "--json")
    fields = json.loads(result.stdout)
    assert [fields[key] for key in ("attributes", "rows", "decision", "dependency", "backend")] == [
        ["sky", "wind"],
        4,
        "play",
        1,
        backend,
    ]
    assert fields["proof"]["sky"] == {
        "rows": [0, 2],
        "values": ["sun", "rain"],
        "classes": ["yes", "no"],
    }
    assert result.stderr == "Using the column 'play' as the decision, because it is the last.\n"
    assert run(*arguments).stdout.startswith(
        "Exact reduct for 'play': 2 of 2 attributes\n  sky\n  wind\n"
    )


def test_method_options_reach_the_method(write):
    def fields(*options):
        return json.loads(run("reduce", write(WEATHER), "--json", *options).stdout)

    assert fields("--keep", "sky", "--keep", "n", "--tolerance", 1)["attributes"] == ["sky", "n"]
    result = fields("--method", "rrcb", "--lam", 0.5, "--case", 4, "--decision", "sky")
    assert [result[key] for key in ("method", "lam", "case", "decision")] == ["rrcb", 0.5, 4, "sky"]


@pytest.mark.parametrize(
    "options",
    [
        ["--decision", "plai"],
        ["--no-decision", "--method", "significant"],
        ["--no-decision", "--decision", "sky"],
        ["--backend", "gpu"],
        ["--method", "best"],
        ["--tolerance", "2"],
        ["--bins", "0"],
        ["--cuts", "1,2"],
        ["--cuts", "n=2,1"],
        ["--keep", "id"],
        ["--encoding", "zip"],
        ["--separator", "::"],
        ["--output", "out.txt"],
    ],
)
def test_bad_input_is_a_short_error(write, options):
    result = run("reduce", write(WEATHER), "--json", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.splitlines()[-1].startswith("Error: ")


def test_reducts(write):
    def fields(*options):
        return json.loads(run("reducts", write(WEATHER), "--json", *options).stdout)

    assert fields()["reducts"] == [["n"], ["sky", "wind"]]
    assert fields()["occurrences"] == {"sky": 1, "wind": 1, "n": 1}
    assert fields("--max-length", 1)["reducts"] == [["n"]]
    assert (fields("--limit", 1)["complete"], fields("--limit", 2)["complete"]) == (False, True)
    assert fields("--core", "--ignore", "n")["core"] == ["sky", "wind"]
    assert fields("--shortest", "--time-limit", 60)["attributes"] == ["n"]
    assert fields("--function")["clauses"] == [["sky", "n"], ["wind", "n"]]
    assert fields("--check", "sky")["rows"] == [0, 1]
    assert fields("--check", "sky", "--check", "n")["redundant"] == "sky"
    for options in ["--core", "--shortest"], ["--core", "--time-limit", 1], ["--preserve", "all"]:
        assert run("reducts", write(WEATHER), *options).exit_code == 2


def test_dynamic(write):
    options = "--level", 1, "--per-level", 3
    fields = json.loads(run("dynamic", write(WEATHER), *options, "--json").stdout)
    assert fields["reducts"][0] == {"attributes": ["n"], "stability": 1, "ordinary": True}
    assert (fields["n_samples"], fields["rates"]["local_sampling"]) == (3, [1, 1, 1])
    assert "not 0.5" in run("dynamic", write(WEATHER), "--threshold", 0.5).stderr


def test_variable_precision(write):
    path = write("a,y\n" + "u,p\n" * 9 + "u,q\nv,q\n")
    assert "at a precision of 0.9" in run("regions", path, "p", "--beta", 0.1).stdout
    rules = json.loads(run("rules", path, "--method", "lem2", "--beta", 0.9, "--json").stdout)
    assert [rule["confidence"] for rule in rules["rules"]] == [0.9, 1]


def test_regions(write):
    fields = json.loads(run("regions", write(WEATHER), "no", "--attribute", "sky", "--json").stdout)
    assert [fields[key] for key in ("positive", "boundary", "accuracy")] == [[2, 3], [0, 1], 0.5]
    assert fields["representatives"][0] == {"values": ["sun"], "inside": 1, "outside": 1}
    assert "class -1 over" in run("regions", write("a,y\nu,-1\nv,1\n", "s.csv"), -1).stdout
    assert "Unknown class 'maybe'" in run("regions", write(WEATHER), "maybe").stderr


def test_rules_then_predict(write, tmp_path):
    saved, sql, out = (tmp_path / name for name in ("rules.json", "rules.sql", "out.csv"))
    result = run("rules", write(WEATHER), "--ignore", "n", "--save", saved, "--export", sql)
    assert result.stdout.startswith("3 certain rules for 'play', by covering\n")
    assert sql.read_text().endswith('FROM "data" AS t;\n')
    run("rules", write(WEATHER), "--export", sql, "--sql-table", "shop.orders")
    assert sql.read_text().endswith('FROM "shop"."orders" AS t;\n')
    new = write("WIND;wind;sky\n1;no;Sun\n1;no;fog\n1;gale;fog\n", "new.csv")
    expected = "prediction,by\nyes,rules\nyes,partial match\nno,largest class\n"
    assert run("predict", saved, new).stdout == expected
    assert "1 by rules, 1 by partial match" in run("predict", saved, new, "--output", out).stderr
    assert out.read_text() == expected
    assert json.loads(run("predict", saved, new, "--json").stdout)["predictions"][2] == "no"
    assert "but for 'sky'" in run("predict", saved, new, "--explain", 1).stdout
    for bad in [write("sky,x\nsun,1\n", "few.csv")], [new, "--output", new], [new, "--explain", 3]:
        assert run("predict", saved, *bad).exit_code == 2


def test_info(write, cupy):
    text = run("info", write(WEATHER), "--nominal", "id", "--no-decision").stdout
    assert "cuda   available" in text
    assert "compute capability" in text
    assert "4 rows, 5 attributes" in text
    assert "'play', 2 classes: no, yes" in run("info", write(WEATHER)).stdout


def test_info_says_how_each_column_was_read_and_why(write):
    rows = (f"{n};{n % 25},5;0{n % 3};{'ab?'[n % 3]};{n % 2 + 1};x;{n % 2}\n" for n in range(50))
    path = write("id;size;code;word;n;spare;class\n" + "".join(rows))
    options = "--weights", "n", "--ignore", "spare", "--cuts", "size=10,20.5"
    columns = json.loads(run("info", path, *options, "--json").stdout)["table"]["columns"]
    assert [(c["name"], c["role"], c.get("kind"), c["why"]) for c in columns] == [
        ("id", "identifier", None, "integers that are named like an id"),
        ("size", "attribute", "binned", "asked for as numeric"),
        ("code", "attribute", "nominal", "leading zeros"),
        ("word", "attribute", "nominal", "words"),
        ("n", "weights", None, "each row counts this many times"),
        ("spare", "unused", None, "ignored on request"),
        ("class", "decision", "numeric", "numbers"),
    ]
    assert (columns[1]["cuts"], columns[3]["missing_cells"]) == ([10, 20.5], 16)
    assert "size < 10; size in [10, 20.5); size >= 20.5" in run("info", path, *options).stdout


def test_standard_input():
    command = [*COMMAND, "reduce", "-", "--json"]
    result = subprocess.run(command, input=gzip.compress(WEATHER.encode()), capture_output=True)
    assert json.loads(result.stdout)["rows"] == 4


def test_selftest_passes_and_catches_a_wrong_backend(cupy, monkeypatch):
    result = run("selftest", "--rows", 100, "--json")
    fields = json.loads(result.stdout)
    assert (result.exit_code, fields["passed"], list(fields["backends"])) == (
        0,
        True,
        ["cpu", "cuda"],
    )

    monkeypatch.setattr(CpuBackend, "first_rows", lambda self, _: np.zeros(self.table.n_rows, int))
    result = run("selftest", "--rows", 100, "--backend", "cpu")
    assert result.exit_code == 1
    assert "differs: partitions on the wide table" in result.stdout


def test_ctrl_c_in_a_search_ends_selftest_without_a_verdict(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("roughgpu.reducts.enumeration.collector.Collector.gather", interrupt)
    result = run("selftest", "--rows", 10, "--backend", "numpy")
    assert (result.exit_code, result.stdout) == (130, "")


def test_without_a_gpu(write):
    def output(*arguments):
        hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
        return subprocess.run([*COMMAND, *arguments], env=hidden, capture_output=True, text=True)

    assert "cuda   unavailable: " in output("info").stdout
    for command in (["reduce", write(WEATHER)], ["selftest"]):
        result = output(*command, "--backend", "cuda")
        assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 2)
        assert 'pip install ".[cuda13]"' in result.stderr


def test_a_small_file_loads_nothing_heavy(write):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "reduce", write(WEATHER)]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "backend numpy" in result.stdout
    assert not imported & {"numba", "pandas", "cupy", "sklearn", "chardet", "clevercsv"}


def test_progress_on_a_terminal_and_ctrl_c(tmp_path):
    pty = pytest.importorskip("pty")
    cells = np.random.default_rng(0).random((5000, 600)) < 0.01  # slow work for rrcb
    path = tmp_path / "sparse.csv"
    np.savetxt(path, cells, "%d", ",", header=",".join(f"c{j}" for j in range(600)), comments="")
    terminal, child_terminal = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "reduce", path, "--method", "rrcb", "--backend", "cpu"],
        stdout=subprocess.PIPE,
        stderr=child_terminal,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        os.close(child_terminal)
        seen = b""
        while b"Deleting attributes" not in seen:
            seen += os.read(terminal, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
        assert process.stdout.read() == b""
    assert b"Traceback" not in seen + os.read(terminal, 1 << 16)
    os.close(terminal)
