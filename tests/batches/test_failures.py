"""Whatever fails or is killed in a batch, no finished result is lost."""

import errno
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from roughgpu.batches import folder, supervisor
from tests.helpers.batches import batch, results, written
from tests.helpers.commands import COMMAND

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
runpy.run_module("roughgpu.batches.child", run_name="__main__")
"""
UNGUARDED = """
import sys
from roughgpu.cli.app import main
print("script", flush=True)
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and print("child", flush=True))
main()
"""


def test_each_fault_fails_its_table_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "COMMAND", [sys.executable, "-c", FAULTY])
    names = ["fine", "dies", "nap", "slow", "memory", "gpu", "bug", "last"]
    for name in names:
        (tmp_path / f"{name}.csv").write_text(f"{name},y\n0,0\n1,1\n")
    inputs = [tmp_path / f"{name}.csv" for name in names]
    asked = "--method", "resemblance", "--method", "rrcb", "--timeout", 8, "--backend", "numpy"
    status, counts, _ = batch(tmp_path / "out", *inputs, *asked)
    errors = {
        result["table"]: result["error"]
        for result in counts["results"]
        if result["status"] == "failed"
    }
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
        assert all("attributes" in result for result in results(out).values())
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


def test_a_folder_with_the_lock_file_of_0_3_0(tables, tmp_path):
    (out := tmp_path / "out").mkdir()
    with closing(sqlite3.connect(out / ".lock", isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN EXCLUSIVE")
    assert batch(out, tables)[1]["done"] == 4
    assert (out / ".lock").exists()


def test_one_child_does_all_tables_without_the_main_script_or_the_current_folder(tables, tmp_path):
    (tmp_path / "program").mkdir()
    (script := tmp_path / "program/unguarded.py").write_text(UNGUARDED)
    (tables / "signal.py").write_text("raise SystemExit('imported from the current folder')")
    command = [sys.executable, script, "batch", "*.csv", "--out", tmp_path / "out"]
    printed = subprocess.check_output(command, cwd=tables, text=True)
    assert printed.splitlines()[:2] == ["script", "child"]
    assert printed.splitlines()[2].startswith("4 done")


def test_a_busy_child_dies_with_its_parent(write, tmp_path):
    program = (
        "import sys; from roughgpu.batches import supervisor; from roughgpu.cli.app import main\n"
        f"supervisor.COMMAND = [sys.executable, '-c', {FAULTY!r}]; main()"
    )
    inputs = [write(f"{name},y\n0,0\n1,1\n", f"{name}.csv") for name in ("fine", "slow")]
    command = [sys.executable, "-c", program, "batch", *inputs, "--out", tmp_path / "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        assert b"fine" in process.stderr.readline()
        time.sleep(0.5)
        process.kill()
        process.communicate(timeout=60)  # the child holds standard error open while it lives
