"""Batches: equal to single runs, and nothing lost whatever fails."""

import csv
import errno
import hashlib
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from roughgpu.batch import folder, supervisor
from tests.conftest import ROOT
from tests.helpers.batches import STAMPS, batch, plain, results
from tests.helpers.commands import COMMAND, WEATHER, run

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
runpy.run_module("roughgpu.batch.child", run_name="__main__")
"""
UNGUARDED = """
import sys
from roughgpu.cli.app import main
print("script", flush=True)
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and print("child", flush=True))
main()
"""


def summary(out):
    with (out / "summary.csv").open(newline="") as file:
        return list(csv.DictReader(file))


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
    rows = {name: result.get("attributes") for name, result in results(out).items()}
    assert rows == {"x.json": None, "x-2.json": ["a"], "X-3.json": ["b"], "x-4.json": ["c"]}


def test_a_table_whose_name_starts_as_a_documents(write, tmp_path):
    for name in "licences.csv", "readme_scores.tsv", "LICENSE", "README.txt", "._hidden.csv":
        write(WEATHER, name)
    batch(tmp_path / "out", tmp_path)
    assert sorted(results(tmp_path / "out")) == ["licences.json", "readme_scores.json"]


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
        "import sys; from roughgpu.batch import supervisor; from roughgpu.cli.app import main\n"
        f"supervisor.COMMAND = [sys.executable, '-c', {FAULTY!r}]; main()"
    )
    inputs = [write(f"{name},y\n0,0\n1,1\n", f"{name}.csv") for name in ("fine", "slow")]
    command = [sys.executable, "-c", program, "batch", *inputs, "--out", tmp_path / "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        assert b"fine" in process.stderr.readline()
        time.sleep(0.5)
        process.kill()
        process.communicate(timeout=60)  # the child holds standard error open while it lives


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


def kept(out):
    """For each file of a result, its method and tolerance."""
    return {name: (result["method"], result["tolerance"]) for name, result in results(out).items()}


def test_a_result_of_other_options_is_kept_and_reused(write, tmp_path):
    out, table = tmp_path / "out", write(WEATHER, "t.csv")
    batch(out, table, "--method", "entropy")
    first = (out / "t.json").read_bytes()
    batch(out, table)
    batch(out, table, "--tolerance", 0.5)
    assert kept(out) == {
        "t.json": ("resemblance", 0.5),
        "t.earlier-1.json": ("entropy", 0),
        "t.earlier-2.json": ("resemblance", 0),
    }
    assert batch(out, table, "--method", "entropy")[1]["unchanged"] == 1
    assert (out / "t.json").read_bytes() == first
    assert sorted(kept(out).values()) == [("entropy", 0), ("resemblance", 0), ("resemblance", 0.5)]
    assert batch(out, table, "--method", "entropy", "--method", "resemblance")[1]["unchanged"] == 2
    assert (out / "t.entropy.json").read_bytes() == (out / "t.json").read_bytes() == first
    assert sorted(row["result"] for row in summary(out)) == sorted(results(out))


def test_a_kept_result_of_a_changed_input_is_outdated_and_not_reused(write, tmp_path):
    out, table = tmp_path / "out", write("a,b,y\n0,0,p\n1,0,q\n", "t.csv")
    batch(out, table, "--method", "entropy")
    write("a,b,y\n0,0,p\n0,1,q\n", "t.csv")
    batch(out, table, "--report")
    rows = [(row["method"], row["status"], row["attributes"]) for row in summary(out)]
    assert rows == [("resemblance", "done", "b"), ("entropy", "outdated", "a")]
    assert "1 outdated" in (out / "index.html").read_text()
    assert batch(out, table, "--method", "entropy")[1]["done"] == 1
    assert [(row["status"], row["attributes"]) for row in summary(out)] == [("done", "b")] * 2


@pytest.mark.parametrize("failing", ["t.json", "t.earlier-1.json"])
def test_a_failed_write_loses_no_result(write, tmp_path, monkeypatch, failing):
    out, table, replace = tmp_path / "out", write(WEATHER, "t.csv"), Path.replace
    batch(out, table, "--method", "entropy")

    def filling(draft, target):
        if target.name == failing:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", filling)
        assert batch(out, table)[1]["failed"] == 1
    assert kept(out)["t.json"] == ("entropy", 0)
    batch(out, table)
    assert kept(out) == {"t.json": ("resemblance", 0), "t.earlier-1.json": ("entropy", 0)}


def test_the_summary_and_the_page_cover_every_result(tables, tmp_path):
    batch(out := tmp_path / "out", tables, "--report")
    damaged = json.loads((out / "t3.json").read_text()) | {"seconds": {}}
    (out / "t3.json").write_text(json.dumps(damaged))
    batch(out, tables / "t1.csv", "--tolerance", 0.25)
    files = ["t1.json", "t0.json", "t1.earlier-1.json", "t2.json"]
    assert [(row["result"], row["status"]) for row in summary(out)] == [(f, "done") for f in files]
    assert json.loads(summary(out)[0]["options"]) == {"method": "resemblance", "tolerance": 0.25}
    assert all(file in (out / "index.html").read_text() for file in files)


@pytest.mark.parametrize("dropped", [[], ["options", "checksum"]], ids=["now", "0.3.0"])
def test_what_a_user_adds_to_the_summary_stays(tables, tmp_path, dropped):
    batch(out := tmp_path / "out", tables)
    edited = pd.read_csv(out / "summary.csv", dtype=str).drop(columns=dropped)
    edited.insert(1, "note", ["=D2*2", "café, noir", "", "gone"])
    edited.loc[4, ["table", "rows"]] = "all", "=SUM(E2:E5)"
    edited.to_csv(out / "summary.csv", index=False, encoding="cp1252")
    (out / "t3.json").unlink()
    for _ in range(2):
        assert batch(out, tables / "t1.csv", "--method", "entropy")[0] == 0
        rows = pd.read_csv(out / "summary.csv", encoding="cp1252", dtype=str).fillna("")
        assert rows[["table", "result", "note"]].to_numpy().tolist() == [
            ["t1", "t1.json", ""],
            ["t0", "t0.json", "=D2*2"],
            ["t1", "t1.earlier-1.json", "café, noir"],
            ["t2", "t2.json", ""],
            ["t3", "", "gone"],
            ["all", "", ""],
        ]
        assert rows["rows"].iloc[-1] == "=SUM(E2:E5)"


@pytest.fixture
def partitioned(tmp_path):
    """A table whose reduct is u and v, or only u once ``move_part`` has been called."""
    for label, part, row in ("a", 0, (0, 0)), ("b", 1, (1, 0)), ("c", 2, (1, 1)):
        (path := tmp_path / f"t.parquet/class={label}").mkdir(parents=True)
        pd.DataFrame([row], columns=["u", "v"]).to_parquet(path / f"{part}.parquet")
    return tmp_path / "t.parquet"


def move_part(table):
    (table / "class=c/2.parquet").rename(table / "class=b/2.parquet")


@pytest.mark.parametrize("release", ["now", "0.3.0"])
def test_a_part_that_moves_to_another_partition_is_a_change(partitioned, tmp_path, release):
    out = tmp_path / "out"
    assert batch(out, partitioned)[1]["results"][0]["attributes"] == "u; v"
    if release == "0.3.0":
        data = b"".join(path.read_bytes() for path in sorted(partitioned.rglob("*.parquet")))
        old = {"checksum": f"sha256:{hashlib.sha256(data).hexdigest()}"}
        (out / "t.json").write_text(json.dumps(json.loads((out / "t.json").read_text()) | old))
        for path in [partitioned, *partitioned.iterdir()]:
            os.utime(path, (time.time() - 60,) * 2)
    assert batch(out, partitioned)[1]["unchanged"] == 1
    move_part(partitioned)
    assert batch(out, partitioned)[1]["results"][0]["attributes"] == "u"


def test_tables_that_have_moved_keep_their_results(tables, tmp_path):
    batch(out := tmp_path / "out", tables, "--method", "entropy")
    batch(out, tables)
    (moved := tables.rename(tmp_path / "moved")).joinpath("t0.csv").write_text(WEATHER)
    _, counts, _ = batch(out, moved)
    assert [result["result"] for result in counts["results"]] == [
        f"t{n}.json" for n in ("0-2", 1, 2, 3)
    ]
    assert (counts["unchanged"], len(results(out))) == (3, 9)
    assert json.loads((out / "t1.earlier-1.json").read_text())["input"] == str(moved / "t1.csv")


def test_the_folder_is_no_part_of_an_input(partitioned, tmp_path):
    (tmp_path / "link").symlink_to(partitioned / "class=a")
    before = sorted(partitioned.rglob("*"))
    for out in partitioned, partitioned / "new/results", tmp_path / "link/results":
        status, _, said = batch(out, tmp_path)
        assert (status, "part of the input" in said) == (2, True)
    assert sorted(partitioned.rglob("*")) == before


def test_results_may_lie_below_separate_tables_but_not_among_them(tables):
    assert "part of the input" in batch(tables, tables)[2]
    assert [batch(tables / "out", tables)[1][count] for count in ("done", "unchanged")] == [4, 4]
    pd.read_csv(tables / "t0.csv").to_parquet(tables / "part-0.parquet")
    assert "part of the input" in batch(tables / "out", tables)[2]


def test_parts_without_endings_and_folders_of_manifests_are_guarded(tables, tmp_path):
    (manifest := tmp_path / "all.toml").write_text(f'[[table]]\npath = "{tables.name}"')
    assert "part of the input" in batch(tables, manifest)[2]
    pd.read_csv(tables / "t0.csv").to_parquet(tables / "000000_0")
    for argument in tables, manifest:
        assert "part of the input" in batch(tables / "out", argument)[2]
    assert not (tables / "out").exists()


def test_a_batch_neither_overwrites_its_inputs_nor_reads_its_results(tables):
    (tables / "t0.json").write_text("no JSON")
    assert [batch(tables, tables / "*")[1][count] for count in ("done", "unchanged")] == [4, 4]
    assert [row["status"] for row in summary(tables)] == ["done"] * 4
    (tables / "text.json").write_text(WEATHER)
    for path in tables / "summary.csv", tables / "text.json":
        before = path.read_bytes()
        assert "is the input" in batch(tables, path)[2]
        assert path.read_bytes() == before


def test_a_read_only_summary_is_refused_before_any_work(tables, tmp_path):
    batch(out := tmp_path / "out", tables / "t0.csv")
    (out / "summary.csv").chmod(0o444)
    status, _, said = batch(out, tables)
    assert (status, "read-only" in said, list(results(out))) == (2, True, ["t0.json"])
