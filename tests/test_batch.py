"""Batches: equal to single runs, and nothing lost whatever fails."""

import csv
import errno
import hashlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.batch import folder, inputs, supervisor, workers
from roughgpu.batch.tasks import Task
from tests.conftest import ROOT
from tests.generate import random_arrays
from tests.test_cli import COMMAND, WEATHER, run

STAMPS = {"format", "format_version", "table", "input", "checksum", "options", "roughgpu_version"}
STAMPS |= {"reading_notes", "seconds", "finished", "backend"}
FAULTY = """
import os, runpy, time, roughgpu as rg
reduce = rg.reduce
def faulty(table, method, **options):
    fault = table.attributes[0] if method == "resemblance" else ""
    time.sleep({"slow": 600, "nap": 0.5}.get(fault, 0))
    if fault == "dies":
        os.kill(os.getpid(), 9)
    if error := {"memory": MemoryError, "gpu": rg.BackendError, "bug": KeyError}.get(fault):
        raise error("on purpose")
    return reduce(table, method, **options)
rg.reduce = faulty
runpy.run_module("roughgpu.batch.worker", run_name="__main__")
"""


@pytest.fixture
def tables(tmp_path):
    (path := tmp_path / "tables").mkdir()
    for seed in range(4):
        X, y = random_arrays(seed, rows=30)
        pd.DataFrame(X).add_prefix("a").assign(label=y).to_csv(path / f"t{seed}.csv", index=False)
    return path


def batch(out, *arguments):
    result = run("batch", *arguments, "--out", out, "--json")
    return result.exit_code, json.loads(result.stdout or "null"), result.stderr


def summary(out):
    with (out / "summary.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def results(out):
    return {path.name: plain(json.loads(path.read_text())) for path in out.glob("*.json")}


def plain(result):
    return {name: value for name, value in result.items() if name not in STAMPS}


def written(out):
    return {path.name: path.stat().st_mtime_ns for path in out.glob("*.json")}


def test_results_equal_single_runs(tables, tmp_path):
    (tables / "README.md").write_text("no table")
    (tables / "empty.csv").touch()
    (tables / "plan.toml").write_text(
        'tolerance = 0.1\n[[table]]\npath = "t[01].csv"\nmethod = ["entropy", "rrcb"]\nlam = 2\n'
        '[[table]]\npath = "t2.csv"\nname = "other"\ndecision = "a0"\non-missing = "drop"\n'
    )
    out, inputs = (
        tmp_path / "out",
        [tables, tables / "t3.csv", tables / "plan.toml", tmp_path / "=absent.csv"],
    )
    status, counts, _ = batch(out, *inputs, "--report")
    assert (status, counts["done"], counts["failed"]) == (1, 9, 2)
    for name, file, *options in [
        ("t3", "t3"),
        ("t1-2.entropy", "t1", "--method", "entropy", "--tolerance", 0.1),
        ("t0-2.rrcb", "t0", "--method", "rrcb", "--lam", 2),
        ("other", "t2", "--decision", "a0", "--tolerance", 0.1),
    ]:
        single = json.loads(run("reduce", tables / f"{file}.csv", *options, "--json").stdout)
        assert results(out)[f"{name}.json"] == plain(single)
    stored = json.loads((out / "t3.json").read_text())
    assert stored.keys() >= STAMPS
    assert (
        stored["checksum"]
        == "sha256:" + hashlib.sha256((tables / "t3.csv").read_bytes()).hexdigest()
    )
    failed = {row["table"]: row["error"] for row in summary(out) if row["status"] == "failed"}
    assert (len(summary(out)), list(failed)) == (11, ["empty", "'=absent"])
    assert "No such file" in failed["'=absent"]
    assert "2 failed" in (out / "index.html").read_text()


def test_a_rerun_does_only_what_is_missing_failed_or_changed(tables, tmp_path):
    out = tmp_path / "out"
    (tables / "late.csv").touch()
    batch(out, tables)
    before = written(out)
    (tables / "late.csv").write_text(WEATHER)
    (tables / "t0.csv").write_text(WEATHER)
    (tables / "t3.csv").touch()
    (out / "t1.json").unlink()
    (out / "t2.json").write_text("not JSON")
    status, counts, _ = batch(out, tables)
    assert (status, counts["done"], counts["unchanged"]) == (0, 4, 1)
    assert [name for name, when in written(out).items() if before.get(name) == when] == ["t3.json"]
    assert (out / "t2.json.damaged-1").read_text() == "not JSON"
    assert batch(out, tables / "t3.csv", "--tolerance", 0.2)[1]["done"] == 1


def test_inputs_with_one_name_keep_their_own_results(tmp_path):
    out, paths = (
        tmp_path / "out",
        [tmp_path / "a/x.csv", tmp_path / "b/X.tsv", tmp_path / "c/x.csv"],
    )
    for path in paths:
        path.parent.mkdir()
        path.write_text(f"{path.parent.name},y\n0,0\n1,1\n")
    out.mkdir()
    (out / "x.json").write_text('{"mine": 1}')
    batch(out, *paths[:2])
    batch(out, paths[2])
    assert batch(out, *paths[::-1])[1]["unchanged"] == 3
    found = {name: own.get("attributes") for name, own in results(out).items()}
    assert found == {"x.json": None, "x-2.json": ["a"], "X-3.json": ["b"], "x-4.json": ["c"]}


def test_a_changed_names_file_is_a_change(tmp_path):
    (tmp_path / "t.data").write_text("1,p\n2,q\n")
    for name in "ab":
        (tmp_path / "t.names").write_text(f"p, q.\n{name}: continuous.\n")
        assert batch(tmp_path / "out", tmp_path)[1]["results"][0]["attributes"] == name


def test_each_fault_fails_its_table_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "COMMAND", [sys.executable, "-c", FAULTY])
    names = ["fine", "dies", "nap", "slow", "memory", "gpu", "bug", "last"]
    for name in names:
        (tmp_path / f"{name}.csv").write_text(f"{name},y\n0,0\n1,1\n")
    inputs = [tmp_path / f"{name}.csv" for name in names]
    asked = "--method", "resemblance", "--method", "rrcb", "--timeout", 8, "--backend", "numpy"
    status, counts, _ = batch(tmp_path / "out", *inputs, *asked)
    errors = {own["table"]: own["error"] for own in counts["results"] if own["status"] == "failed"}
    assert (status, counts["done"]) == (1, 11)
    causes = {
        "dies": "signal 9",
        "slow": "8 s",
        "memory": "Out of memory",
        "gpu": "on purpose",
        "bug": "KeyError",
    }
    assert errors.keys() == causes.keys()
    assert all(cause in errors[name] for name, cause in causes.items())


def test_a_full_disk(tables, tmp_path, monkeypatch):
    out, calls, fsync = tmp_path / "out", [], os.fsync

    def filling(descriptor):
        calls.append(descriptor)
        if len(calls) > 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling)
        status, _, said = batch(out, tables)
    assert (status, "No space left" in said) == (1, True)
    n_kept = len(results(out))
    assert 0 < n_kept < 4
    assert not list(out.glob("*.part"))
    assert batch(out, tables)[1]["unchanged"] == n_kept
    batch(tmp_path / "clean", tables)
    assert results(out) == results(tmp_path / "clean")


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
def test_kill_9_at_20_random_moments(tables, tmp_path):
    for n in range(4, 120):
        shutil.copy(tables / f"t{n % 4}.csv", tables / f"t{n}.csv")
    out, rng, seen = tmp_path / "out", random.Random(0), {}
    command = [*COMMAND, "batch", tables, "--out", out, "--backend", "numpy"]
    for attempt in range(20):
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
        ) as process:
            if attempt % 4:  # most moments lie among the writes, and some in the start
                process.stderr.readline()
            time.sleep(rng.random() * (0.03 if attempt % 4 else 1))
            (os.killpg if attempt % 2 else os.kill)(process.pid, signal.SIGKILL)
            process.stderr.read()  # which ends when the worker has gone too
        assert all("attributes" in own for own in results(out).values())
        assert written(out).items() >= seen.items()
        seen = written(out)
    assert batch(out, tables)[1]["unchanged"] == len(seen) > 0
    batch(tmp_path / "clean", tables)
    assert results(out) == results(tmp_path / "clean")
    assert {path.name for path in out.iterdir()} == {*results(out), "summary.csv", ".lock"}


def test_a_second_batch_is_refused_while_the_first_lives(tables, tmp_path):
    with folder.locked(tmp_path / "out"):
        command = [*COMMAND, "batch", tables, "--out", tmp_path / "out"]
        second = subprocess.run(command, capture_output=True, text=True)
    assert (second.returncode, "Another batch is running" in second.stderr) == (2, True)
    assert batch(tmp_path / "out", tables)[0] == 0


def test_a_killed_dask_worker(tables, tmp_path):
    pytest.importorskip("distributed")
    from roughgpu import workforce

    for n in range(4, 60):
        shutil.copy(tables / f"t{n % 4}.csv", tables / f"t{n}.csv")
    out = tmp_path / "out"
    with workforce.asked_for(2, False, None) as client:
        victim = min(client.run(os.getpid).values())
        command = [*COMMAND, "batch", tables, "--out", out, "--scheduler", client.scheduler.address]
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL
        ) as process:
            while b"attribute" not in (process.stderr.readline() or b"attribute"):
                pass
            os.kill(victim, signal.SIGKILL)
            process.stderr.read()
    assert process.returncode == 0
    assert batch(tmp_path / "clean", tables, "--workers", 1)[0] == 0
    assert results(out) == results(tmp_path / "clean")


def test_a_cluster_that_loses_every_worker(tables, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "PATIENCE", 0)
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    task = Task(0, inputs.entries([str(tables)], {})[0], {"resemblance": None}, rg.get_config())
    with distributed.LocalCluster(n_workers=0, **private) as own, distributed.Client(own) as client:
        (outcome,) = workers.on_cluster(client, [task], None)
    assert "no worker" in outcome.error


def test_a_result_of_version_1_is_kept(tmp_path):
    stored = json.loads((ROOT / "tests/stored/batch-1.json").read_text())
    shutil.copy(ROOT / "tests/stored/batch-1.json", tmp_path / "example_digits.json")
    _, counts, _ = batch(tmp_path, "example:digits", "--tolerance", 0.01)
    assert (counts["unchanged"], summary(tmp_path)[0]["attributes"]) == (
        1,
        "; ".join(stored["attributes"]),
    )
    (tmp_path / "example_digits.json").write_text(json.dumps(stored | {"format_version": 2}))
    assert "Upgrade it" in batch(tmp_path, "example:digits")[2]


@pytest.mark.parametrize(
    ("manifest", "options", "message"),
    [
        ("[[table]]\npath = 't0.csv'\ntolerence = 1", [], "Did you mean 'tolerance'"),
        ("[[table]]\npath = 't0.csv'\nbins = 1", [], "bins must be"),
        ("[[table]]\npath = 'z*'", [], "no table in"),
        ("path = 't0.csv'", [], "must have a [[table]]"),
        ("[[table", [], "Cannot read the manifest"),
        ("[[table]]\npath = 't0.csv'", ["--lam", 1], "option of no method"),
        ("[[table]]\npath = 't0.csv'\nlam = 1", [], "option of no method of t0.csv"),
        ("[[table]]\npath = 't0.csv'", ["--workers", 1, "--gpus"], "only one of"),
        ("[[table]]\npath = 't0.csv'", ["--timeout", 0], "above 0"),
    ],
)
def test_bad_requests_stop_before_any_work(tables, tmp_path, manifest, options, message):
    (tables / "plan.toml").write_text(manifest)
    status, _, said = batch(tmp_path / "out", tables / "plan.toml", *options)
    assert (status, message in said, Path(tmp_path / "out").exists()) == (2, True, False)


def test_a_summary_of_the_users_own_is_not_overwritten(tables):
    (tables / "summary.csv").write_text(mine := "table,method,notes\n")
    assert "would be lost" in batch(tables, tables)[2]
    assert (tables / "summary.csv").read_text() == mine
