"""Marks of missing cells and rows without a class, in the commands and in predictions."""

import json

import pandas as pd
import pytest

import roughgpu as rg
from tests.conftest import ROOT
from tests.helpers.commands import run
from tests.helpers.generate import contents
from tests.rules.test_prediction import in_sqlite

LOANS = "debt,gain,note,y\n-99,-99,a,p\n1,-99,n=0,q\n1,2,a,r\n3,2,a,q\n1,2,a,?\n"
OPTIONS = "--missing", "debt=-99", "--missing", "n=0", "--missing-class", "drop"
MARKED = {"missing": ["n=0", {"debt": -99}], "missing_class": "drop"}


def test_the_command_tells_a_columns_mark_from_a_plain_one(write):
    facts = json.loads(run("info", path := write(LOANS), *OPTIONS, "--json").stdout)["table"]
    assert facts["rows"] == 4
    assert [column["missing_cells"] for column in facts["columns"]] == [1, 0, 1, 0]
    failed = run("info", path, "--missing", "dept=-99")
    assert failed.exit_code == 2
    assert "Did you mean 'debt'?" in failed.stderr


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize("ending", [".arff", ".parquet", ".xlsx"])
def test_written_columns_have_their_gaps(write, tmp_path, ending, is_stored):
    kept, path = ("--keep", "debt", "--keep", "gain", "--keep", "note"), write(LOANS)
    if is_stored:
        write(pd.read_csv(path, na_values="?").to_parquet())
    run("reduce", path, *OPTIONS, *kept, "--output", tmp_path / f"out{ending}")
    written = rg.read_table(tmp_path / f"out{ending}")
    assert contents(written) == contents(rg.read_table(path, **MARKED))


@pytest.mark.parametrize("ending", [".csv", ".arff", ".parquet", ".xlsx"])
def test_stored_text_and_bytes_are_written_as_they_were_read(write, tmp_path, ending):
    frame = pd.DataFrame({"a": ["1.5", "?", "1.5"], "b": [b"u", b"u", b"?"], "y": list("pqr")})
    run("reduce", write(frame.to_parquet()), "--output", tmp_path / f"out{ending}")
    cells = {"a": [1.5, None, 1.5], "b": ["u", "u", None], "y": list("pqr")}
    assert contents(rg.read_table(tmp_path / f"out{ending}"))[2] == cells


def test_a_weight_that_equals_a_mark_is_written(write, tmp_path):
    arguments = "--weights", "n", "--missing", "9", "--output", tmp_path / "out.parquet"
    run("reduce", write("a,n,y\n9,9,p\n1,2,q\n"), *arguments)
    assert pd.read_parquet(tmp_path / "out.parquet").n.tolist() == [9, 2]


def test_a_batch_takes_them_from_a_manifest_or_the_command(write, tmp_path):
    path = write("debt,gain,note,y\n-99,-99,n=0,p\n?,-99,?,q\n1,?,a,p\n1,-99,a,q\n1,2,a,?\n")
    table = '[[table]]\npath = "table.csv"\nmissing-class = "drop"\n'
    manifest = write(table + 'missing = ["n=0", { debt = -99 }]\n', "tables.toml")
    for out, arguments in ("one", [manifest]), ("other", [path, *OPTIONS]):
        run("batch", *arguments, "--out", tmp_path / out)
        result = json.loads((tmp_path / out / "table.json").read_text())
        assert (result["rows"], result["positive_before"]) == (4, 2)


@pytest.mark.parametrize("cuts", [None, {"debt": [2], "gain": [0]}])
def test_saved_rules_keep_the_marks_of_each_column(write, cuts):
    table = rg.read_table(write(LOANS), ignore="note", cuts=cuts, **MARKED | {"missing": {0: -99}})
    rg.induce_rules(table).save(path := write("", "rules.json"))
    rules, new = rg.load_rules(path), pd.DataFrame({"debt": [-99, 1, 1], "gain": [2, -99, 2]})
    assert rules == rg.induce_rules(table)
    assert "".join(rules.predict(new)) == "".join(in_sqlite(rules, new)) == "pqr"
    assert "".join(rules.predict(write(new.to_csv(index=False), "new.csv"))) == "pqr"
    assert "".join(rules.predict(new, missing={"debt": 1})) == "ppp"
    printed = run("predict", path, path.with_name("new.csv"), "--missing", "debt=1", "--json")
    assert json.loads(printed.stdout)["predictions"] == list("ppp")


def test_a_file_of_version_2():
    rules = rg.load_rules(ROOT / "tests/stored/rules-2.json")
    new = pd.DataFrame({"debt": [-99, 1, 1], "gain": [2, -99, 2]})
    assert "".join(rules.predict(new)) == "pqr"


@pytest.mark.parametrize("cells", [["?"], [".5"], ["2", "?", "other"], [None, "2.0"]])
def test_a_new_question_mark_is_missing_whatever_is_beside_it(cells):
    classes = {"?": "p", None: "p", ".5": "q", "2": "r", "2.0": "r", "other": "s"}
    frame = pd.DataFrame({"a": ["?", ".5", "2", "3", "3"], "y": list("pqrss")})
    rules = rg.induce_rules(rg.DecisionTable.from_frame(frame))
    assert rules.predict(pd.DataFrame({"a": cells})).tolist() == [classes[cell] for cell in cells]
    assert in_sqlite(rules, pd.DataFrame({"a": ["?", 2]})) == ["p", "r"]


@pytest.mark.parametrize("cells", [[b"?", b"u", b"\xff"], ["?", 1, "word"]])
def test_a_question_mark_that_is_a_value_is_found_again(cells):
    frame = pd.DataFrame({"a": [*cells, cells[-1]], "y": list("pqrr")})
    rules = rg.induce_rules(rg.DecisionTable.from_frame(frame))
    assert "".join(rules.predict(frame[:2])) == "pq"
