"""A batch gives what single runs give, and a rerun does only what has changed."""

import hashlib
import json
from pathlib import Path

import pytest

from tests.helpers.batches import STAMPS, batch, plain, results, summary, written
from tests.helpers.commands import WEATHER, run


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
