"""``batch`` from Python: its result, its refusals, and a script without a guard."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from asv_benchmarks.experiments.batches import as_stored, killed, timeless
from roughgpu.batches.options import plain
from roughgpu.batches.results import label_of, results_in
from tests.helpers.batches import batch, written
from tests.helpers.commands import COMMAND, WEATHER

UNGUARDED = """
import sys, roughgpu as rg
print("script")
print(rg.batch(sys.argv[1], sys.argv[2], "entropy", workers=1, backend="numpy").done, __spec__)
"""


def test_an_evaluation_that_was_killed_is_resumed_and_equals_single_runs(tables, tmp_path):
    out, methods = tmp_path / "out", ["entropy", "gini"]
    (tables / "short.csv").write_text("a,y\n0,0\n1,1\n")
    options = ["--evaluate", "--folds=3", "--seed=4", "--backend=numpy", "--method=entropy"]
    killed([*COMMAND, "batch", tables, "--out", out, *options, "--method=gini"], out, 1)
    before, settings = written(out), {"folds": 3, "rng": 4, "backend": "numpy"}
    with pytest.warns(UserWarning, match="2 of 10 results failed.* short, entropy: 3 folds need"):
        run = rg.batch(tables, out, methods, evaluate=True, **settings)
    assert (run.done, run.unchanged, run.failed) == (8 - len(before), len(before), 2)
    assert written(out).items() >= before.items()
    assert run.to_frame().accuracy.notna().sum() == len(results_in(Path(run))) == 8
    for result in results_in(out).values():
        single = rg.evaluate(rg.read_table(result["input"]), label_of(result), **settings)
        assert timeless(result["evaluation"]["repeats"]) == [as_stored(single)]
        assert result["roughgpu_version"] == rg.__version__


def test_workers_do_not_run_the_script_again(write, tmp_path):
    pytest.importorskip("distributed")
    command = [sys.executable, write(UNGUARDED, "script.py"), write(WEATHER), tmp_path / "out"]
    assert subprocess.check_output(command, text=True, timeout=300) == "script\n1 None\n"


def test_the_report_may_be_given_a_file(write, tmp_path):
    table, page, mine = write(WEATHER), tmp_path / "page.html", write("<p>Mine", "mine.html")
    assert batch(tmp_path / "out", "--report", page, table)[1]["done"] == 1
    assert "<title>Batch" in page.read_text("utf-8")
    assert "would be lost" in batch(tmp_path / "out", table, f"--report={mine}")[2]
    assert "Unknown ending" in batch(tmp_path / "out", table, "--report=page.pdf")[2]
    assert not (tmp_path / "out/index.html").exists()
    assert batch(tmp_path / "out", "--report", table)[1]["unchanged"] == 1
    assert (tmp_path / "out/index.html").exists()


def test_options_from_python_are_stored_whole():
    options = {"weights": np.arange(2000), "ignore": {"b", "a"}, "cuts": {"x": (np.float32(1),)}}
    expected = {"weights": [*range(2000)], "ignore": ["a", "b"], "cuts": {"x": [1.0]}}
    assert json.dumps(plain(options)) == json.dumps(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": pd.DataFrame({"a": [1]})}, "Save a frame"),
        ({"inputs": []}, "one or more"),
        ({"method": "gini"}, "only with evaluate=True"),
        ({"folds": 3}, "folds needs evaluate=True"),
        ({"workers": 0}, "workers must be"),
        ({"timeout": "1"}, "above 0"),
        ({"evaluate": "yes"}, "True or False"),
        ({"evaluate": True, "folds": 1}, "folds must be"),
        ({"evaluate": True, "repeats": 0}, "repeats must be"),
        ({"evaluate": True, "rng": np.random.default_rng(0)}, "seed must be"),
        ({"evaluate": True, "classifiers": "trees"}, "Did you mean 'tree'"),
        ({"evaluate": True, "classifiers": []}, "needs a classifier"),
        ({"evaluate": True, "n_attributes": 2}, "option of no method"),
        ({"method": {"all attributes": "entropy"}}, "a name of your own"),
        ({"method": {"mine": ["a", "b"]}}, "stand for a method"),
        ({"method": {"a": "entropy", "A": "rrcb"}}, "share a file's name"),
        ({"method": {"a": {"method": "entropy", "lam": 1}}}, "option of entropy"),
    ],
)
def test_bad_requests_stop_before_any_work(tmp_path, options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.batch(**{"inputs": "example:noisy", "out": tmp_path / "out", **options})
    assert not (tmp_path / "out").exists()
