"""A batch's folder keeps earlier results and a user's files, and stays apart from the inputs."""

import errno
import hashlib
import json
import os
import shutil
import time
from pathlib import Path

import pandas as pd
import pytest

from roughgpu.batches.results import results_in
from tests.conftest import ROOT
from tests.helpers.batches import batch, results, summary
from tests.helpers.commands import WEATHER


def test_a_result_of_version_1_is_kept(tmp_path):
    stored = json.loads((ROOT / "tests/stored/batch-1.json").read_text())
    shutil.copy(ROOT / "tests/stored/batch-1.json", tmp_path / "example_digits.json")
    asked = "example:digits", "--method", "resemblance", "--tolerance", 0.01
    _, counts, _ = batch(tmp_path, *asked, "--discretize", "quantile")
    assert (counts["unchanged"], summary(tmp_path)[0]["attributes"]) == (
        1,
        "; ".join(stored["attributes"]),
    )
    assert batch(tmp_path, *asked)[1]["unchanged"] == 0  # it is no result of the default bins
    (tmp_path / "example_digits.json").write_text(json.dumps(stored | {"format_version": 3}))
    assert "Upgrade it" in batch(tmp_path, "example:digits")[2]


def test_a_result_of_version_1_is_not_taken_for_the_default_method(tmp_path):
    shutil.copy(ROOT / "tests/stored/batch-1.json", tmp_path / "example_digits.json")
    asked = "example:digits", "--tolerance", 0.01, "--discretize", "quantile"
    assert batch(tmp_path, *asked)[1]["done"] == 1
    assert [(row["method"], row["method_taken"], row["result"]) for row in summary(tmp_path)] == [
        ("auto", "resemblance", "example_digits.json"),
        ("resemblance", "resemblance", "example_digits.earlier-1.json"),
    ]


def test_a_result_of_version_2_is_kept_beside_one_of_version_1(tmp_path):
    shutil.copy(ROOT / "tests/stored/batch-1.json", tmp_path / "example_digits.json")
    shutil.copy(ROOT / "tests/stored/batch-2.json", tmp_path / "example_noisy.json")
    asked = "--method=significant", "--discretize=quantile", "--folds=2", "--repeats=2", "--seed=1"
    _, counts, _ = batch(tmp_path, "example:noisy", "--evaluate", *asked)
    (row,) = counts["results"]
    assert (counts["unchanged"], row["attributes_kept"], row["stability"]) == (1, 3, 0.875)
    assert (row["accuracy"], row["baseline_accuracy"]) == pytest.approx((0.8409625, 0.797575))
    assert [*results_in(tmp_path)] == ["example_digits.json", "example_noisy.json"]


def test_an_evaluation_that_lacks_a_figure_is_no_result(tmp_path):
    stored = json.loads((ROOT / "tests/stored/batch-2.json").read_text())
    del stored["evaluation"]["baseline"]["accuracy"]["tree"]
    (tmp_path / "t.json").write_text(json.dumps(stored))
    assert results_in(tmp_path) == {}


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
    batch(out, table, "--method", "resemblance")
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
    assert rows == [("auto", "done", "b"), ("entropy", "outdated", "a")]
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
    assert json.loads(summary(out)[0]["options"]) == {
        "method": "auto",
        "tolerance": 0.25,
        "discretize": "auto",
    }
    assert all(file in (out / "index.html").read_text() for file in files)


@pytest.mark.parametrize(
    "dropped", [[], ["options", "checksum", "method_taken"]], ids=["now", "0.3.0"]
)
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
