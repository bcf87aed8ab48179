"""A saved table is the table that was saved."""

import gzip
import json
import mmap
import pickle
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow.feather
import pytest
from scipy import sparse

import roughgpu as rg
from tests.conftest import ROOT
from tests.helpers.commands import run
from tests.helpers.tables import assert_same_table, messy_frame

from_frame, from_arrays = rg.DecisionTable.from_frame, rg.DecisionTable.from_arrays


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.rgt"


@pytest.fixture
def csv(tmp_path):
    messy_frame(0, 300).to_csv(path := tmp_path / "rows.csv", index=False, sep=";", decimal=",")
    return path


def reopened(table, path, **options):
    table.save(path, **options)
    return rg.read_table(path)


def scores(table):
    evaluation = rg.evaluate(table, folds=2)
    return evaluation.to_frame()["auc"].tolist(), evaluation.notes


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": "count", "on_missing": "drop", "discretize": "mdl"},
        {"on_missing": "fill_by_class", "discretize": "discernibility"},
        {"on_missing": "fill", "bins": 4, "nominal": "small", "missing": {"small": 3}},
        {"decision": "size", "missing_class": "drop", "cuts": {"small": [2]}},
    ],
    ids=str,
)
def test_it_gives_the_same_results(csv, path, options):
    table = rg.read_table(csv, **options)
    opened = reopened(table, path)
    assert_same_table(opened, table)
    assert repr(opened.domains) == repr(table.domains)
    assert (opened.encoder, opened.notes) == (table.encoder, table.notes)
    assert opened.to_dict() == table.to_dict()
    assert_same_table(opened.append(csv), table.append(csv))
    rules, expected = rg.induce_rules(opened), rg.induce_rules(table)
    assert (rules.to_dict(), rules.to_sql()) == (expected.to_dict(), expected.to_sql())
    predicted = expected.predict(csv)
    assert rules.predict(csv).tolist() == predicted.tolist()
    kept = slice(None) if table.input_rows is None else table.input_rows
    assert rules.predict(path).tolist() == predicted[kept].tolist()
    expected_scores = scores(table)
    csv.unlink()
    assert scores(opened) == expected_scores


def test_every_backend_works_on_the_mapped_codes(backend, path):
    table = from_frame(messy_frame(1, 203), weights="count")
    assert rg.reduce(reopened(table, path)).to_dict() == rg.reduce(table).to_dict()


@pytest.mark.parametrize("n_values", [3, 300, 70_000])
@pytest.mark.parametrize("n_rows", [1, 7, 16, 24])
def test_the_codes_are_not_copied(path, n_values, n_rows):
    X = np.arange(3 * (n_values + n_rows)).reshape(3, -1).T % n_values
    table = from_arrays(X, X[:, 0] % 2, discretize="none", weights=X[:, 1] % 3 + 1)
    encoded = reopened(table, path).encoded
    for array in encoded.codes, encoded.classes, encoded.weights:
        while isinstance(array, np.ndarray):
            array = array.base
        assert isinstance(getattr(array, "obj", array), mmap.mmap)
    assert np.array_equal(encoded.codes, table.encoded.codes)


KINDS = {
    "huge": lambda n: 10**30 + n,
    "large": lambda n: 2**63 + n,
    "negative": lambda n: -129 * n,
    "decimal": lambda n: Decimal(n) / 8,
    "infinite": lambda n: float(n) if n else -np.inf,
    "day": lambda n: date(2024, 1, 1) + timedelta(n),
    "zoned": lambda n: datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=n),
    "nanoseconds": lambda n: pd.Timestamp(1000 * n + 1),
    "time": lambda n: time(1, n),
    "duration": lambda n: timedelta(seconds=n),
    "bytes": lambda n: bytes([255, n]),
    "mixed": lambda n: n if n % 2 else f"word {n}",
    "truth": lambda n: n % 2 == 0,
    "empty": lambda n: None,
}


@pytest.mark.parametrize("on_missing", ["keep", "fill"])
@pytest.mark.parametrize("n_values", [5, 40])
def test_values_of_every_type(path, n_values, on_missing):
    cells = {name: [None, *map(make, range(n_values))] * 2 for name, make in KINDS.items()}
    frame = pd.DataFrame(cells)
    table = from_frame(frame, None, on_missing=on_missing, identifiers="keep")
    opened = reopened(table, path)
    assert_same_table(opened, table)
    assert opened.to_dict() == table.to_dict()
    twice = from_frame(
        pd.concat([frame, frame]), None, on_missing=on_missing, identifiers="keep", cuts=table.cuts
    )
    for rows in frame, path, opened:
        assert_same_table(longer := opened.append(rows), twice)
        assert all(longer._write(path.with_name("longer.rgt"), raw=True).values())


def test_arrow_alone_opens_it(path):
    from_arrays([["b", 20], ["a", 50]], ["no", "yes"], cuts={"x1": [30]}).save(path)
    table = pyarrow.feather.read_table(path)
    columns = {"x0": [1, 0], "x1": [0, 1], "y": [0, 1], "roughgpu.raw.x1": [20, 50]}
    assert table.to_pydict() == columns
    content = json.loads(table.schema.metadata[b"roughgpu.table.json"])
    assert content["domains"][content["domain_of"]["x0"]]["values"] == ["a", "b"]


def test_it_is_known_by_its_content_and_may_be_packed(path):
    table = from_frame(messy_frame(0, 50))
    table.save(feather := path.with_suffix(".feather"))
    path.with_suffix(".gz").write_bytes(gzip.compress(feather.read_bytes()))
    pyarrow.feather.write_feather(pyarrow.feather.read_table(feather), path, "lz4")
    for other in feather, path.with_suffix(".gz"), path:
        assert_same_table(rg.read_table(other), table)


def test_opening_imports_no_heavy_library(path):
    from_frame(messy_frame(0, 50).drop(columns="day")).save(path)
    code = "import sys, roughgpu as rg; rg.reduce(rg.read_table(sys.argv[1]), 'resemblance'); "
    code += "print(*{'pandas', 'numba', 'scipy', 'pyarrow.compute'} & {*sys.modules})"
    assert not subprocess.check_output([sys.executable, "-c", code, path]).strip()


def test_evaluate_cuts_each_fold_anew_or_says_that_it_cannot(path):
    frame = messy_frame(2, 200)
    table = from_frame(frame, discretize="mdl")
    assert scores(reopened(table, path)) == scores(table)
    pickled = pickle.loads(pickle.dumps(table))
    for without in reopened(table, path, raw=False), reopened(pickled, path):
        with pytest.raises(rg.InputError, match="mdl bins have seen every row's class"):
            rg.evaluate(without.append(frame))
    assert "whole table's" in " ".join(scores(reopened(from_frame(frame), path, raw=False))[1])


def test_cells_that_have_changed_are_not_saved(path):
    table = from_frame(frame := messy_frame(2, 100))
    frame["size"] = -frame["size"]
    table.save(path)
    with pytest.raises(rg.InputError, match="only the bins of 'size'"):
        table.append(path)


@pytest.mark.parametrize(
    "options",
    [
        {"ignore": ["size", 0]},
        {"decision": "class"},
        {"decision": None},
        {"decision": "flag"},
        {"decision": "last", "ignore": "class"},
    ],
    ids=str,
)
def test_the_roles_of_columns_may_change(csv, path, options):
    rg.read_table(csv, weights="count").save(path)
    opened = rg.read_table(path, **options)
    expected = rg.read_table(csv, weights="count", **options)
    assert_same_table(opened, expected)
    assert [column.role for column in opened.columns] == [c.role for c in expected.columns]
    assert_same_table(opened.append(csv), expected.append(csv))


@pytest.mark.parametrize(("discretize", "raw"), [("mdl", True), ("auto", False)])
def test_without_its_decision_it_keeps_the_bins_that_it_cannot_cut_again(path, discretize, raw):
    frame, given = messy_frame(0, 200), {"small": [-5, 2]}
    table = from_frame(frame, "small", discretize=discretize, cuts=given)
    table.save(path, raw=raw)
    expected = from_frame(frame, None, cuts=table.cuts | given)
    assert_same_table(rg.read_table(path, None), expected)


@pytest.fixture
def unnamed(tmp_path):
    """A file whose decision can only be guessed, and which has an identifier."""
    frame = messy_frame(0, 120).rename(columns={"class": "kind"})
    frame.insert(0, "id", range(120))
    frame.to_csv(path := tmp_path / "unnamed.csv", index=False)
    return path


@pytest.mark.parametrize("options", [[], ["--decision", "kind"]], ids=str)
@pytest.mark.parametrize("command", ["cluster", "associate"])
def test_a_guessed_decision_stays_a_guess(unnamed, path, command, options):
    run("encode", unnamed, "--output", path, *options)
    run("encode", path, "--output", copy := path.with_name("copy.rgt"))
    saved, source = run(command, copy), run(command, unnamed, *options)
    assert (saved.exit_code, saved.stdout, saved.stderr) == (0, source.stdout, source.stderr)


@pytest.mark.parametrize("command", ["reduce", "reducts"])
@pytest.mark.parametrize("options", [[], ["--no-decision"], ["--discretize", "mdl"]], ids=str)
def test_keys_are_those_of_the_values(csv, path, command, options):
    run("encode", csv, "--output", path, *options)
    saved, source = (run(command, table, "--no-decision") for table in (path, csv))
    assert (saved.exit_code, saved.stdout) == (0, source.stdout)


def test_keys_say_which_columns_were_not_saved_as_written(unnamed, path):
    run("encode", unnamed, "--output", path, "--codes-only")
    notes = run("reduce", path, "--no-decision").stderr
    assert "does not have 'id', 'size', 'day' as written" in notes
    assert "as the decision" not in notes


def test_its_rows_may_be_read_as_baskets(tmp_path, path):
    (rows := tmp_path / "rows.csv").write_text("drink,size\ntea,1.5\nmilk,2\ntea,1.5\n")
    rg.read_table(rows, None).save(path)
    assert [{*basket} for basket in rg.read_baskets(path)] == [
        {"tea", 1.5},
        {"milk", 2},
        {"tea", 1.5},
    ]


def test_encode_says_that_the_file_holds_raw_cells(csv, path):
    assert "holds the raw cells of 'size', 'day'" in run("encode", csv, "--output", path).stderr
    shared = path.with_name("shared.rgt")
    assert "raw cells" not in run("encode", path, "--output", shared, "--codes-only").stderr
    assert pyarrow.feather.read_table(shared).column_names == [*messy_frame(0, 1)]


def test_nothing_is_saved_of_rows_that_were_left_out(path):
    X = [["a", 10**30], ["a", 10**31], [None, 10**30], ["secret", 10**30 + 123_456_789]]
    table = from_arrays(X, on_missing="fill", cuts={"x1": [10**30 + 1]}).take([0, 1, 2])
    assert all(table._write(path, raw=True).values())
    assert b"secret" not in path.read_bytes()
    assert b"123456789" not in path.read_bytes()


@pytest.mark.parametrize("n_days", [1, 3])
def test_a_file_that_is_appended_twice_is_noted(tmp_path, path, n_days):
    days = [tmp_path / f"{seed}.csv" for seed in range(n_days + 1)]
    for seed, day in enumerate(days):
        messy_frame(seed, 60).to_csv(day, index=False)
        assert "twice" not in run("encode", day, "--output", path, *["--append"][:seed]).stderr
    assert "equal rows 60 to 119" in run("encode", days[1], "--output", path, "--append").stderr


def test_a_few_rows_may_repeat_by_chance(tmp_path, path):
    (rows := tmp_path / "few.csv").write_text("sky,class\nsun,yes\nrain,no\n")
    run("encode", rows, "--output", path)
    assert run("encode", rows, "--output", path, "--append").stderr == ""


def test_a_sparse_table_is_saved_and_grows_as_a_dense_one(path):
    X = sparse.random(3000, 2000, 0.0005, "csr", random_state=0, data_rvs=np.ones)
    table = from_arrays(X, y := np.arange(3000) % 2)
    assert table.encoded.dense() is not table.encoded
    dense = reopened(table, path)
    assert np.array_equal(dense.encoded.codes, table.encoded.codes)
    assert_same_table(table.append(X[:9], y[:9]), dense.append(X[:9].toarray(), y[:9]))


def test_the_fixture_of_version_1_opens(tmp_path):
    table = rg.read_table(ROOT / "tests/stored/table-1.rgt")
    assert table.to_frame().astype(str).to_numpy().tolist() == [
        ["Red", "< 1.75", "2024-01-31", "2", "yes"],
        ["Red", ">= 5", "2024-02-01", "1", "no"],
        ["Red", "< 1.75", "2024-02-02", "3", "yes"],
        ["blue", "[1.75, 5)", "2024-01-31", "1", "no"],
    ]
    assert (table.input_rows.tolist(), table.n_input_rows) == ([0, 1, 3, 4], 5)
    (sizes,) = table.origin.read(["size"], table.encoded.host_weights())
    assert sizes.column.values[~sizes.column.missing].tolist() == [1.5, 7.25, 2.0]
    assert table.domains["colour"].filled_by == "class"
    (more := tmp_path / "more.csv").write_text(
        "colour;size;day;count;class\nRED;1,125;03/02/2024;4;no\nblue;9;03/02/2024;1;?\n"
    )
    added = table.append(more).to_frame().astype(str).to_numpy()[4:].tolist()
    assert added == [["Red", "< 1.75", "2024-02-03", "4", "no"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bins": 3}, r"bins= \(--bins\) cannot apply to a saved table"),
        ({"discretize": "none"}, "discretize= .* cannot apply"),
        ({"separator": ";"}, "separator= .* cannot apply"),
        ({"ignore": "class"}, "the saved table's decision"),
        ({"ignore": "count"}, "the saved table's weights"),
        ({"decision": "word"}, "has missing cells, so it cannot become"),
        ({"ignore": "wordy"}, "'word'"),
        ({"decision": "flag"}, r"lacks 'flag' \(ignored on request\)"),
    ],
)
def test_other_options_are_refused(path, options, message):
    from_frame(messy_frame(0, 50), weights="count", ignore="flag").save(path)
    with pytest.raises(rg.InputError, match=message):
        rg.read_table(path, **options)


def test_the_commands_encode_append_and_open(csv, path, tmp_path):
    header, *lines = csv.read_text().splitlines(keepends=True)
    (first := tmp_path / "first.csv").write_text("".join([header, *lines[:200]]))
    (more := tmp_path / "more.csv").write_text("".join([header, *lines[200:]]))
    options = ["--weights", "count", "--cuts", "size=-1,0.3", "--cuts", "day=2024-01-20"]
    assert "Saved 200 rows" in run("encode", first, "--output", path, *options).stdout
    facts = json.loads(run("encode", more, "--output", path, "--append", "--json").stdout)
    assert (facts["rows"], facts["added_rows"]) == (300, 100)
    for command in ["reduce", "--method", "entropy"], ["rank"], ["rules"], ["reducts"]:
        assert run(*command, path).stdout == run(*command, csv, *options).stdout != ""
    outputs = tmp_path / "saved.parquet", tmp_path / "raw.parquet"
    run("reduce", path, "--output", outputs[0])
    run("reduce", csv, *options, "--output", outputs[1])
    pd.testing.assert_frame_equal(*map(pd.read_parquet, outputs), check_dtype=False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--output", "new.rgt", "--append"], "There is no new.rgt to append to"),
        (["--output", "t.rgt", "--append", "--bins", "3"], "--bins cannot apply"),
        (["--output", "other.rgt"], "is no saved table, and would be lost"),
        (["--output", "rows.csv"], "ending"),
    ],
)
def test_encode_refuses(csv, path, monkeypatch, arguments, message):
    monkeypatch.chdir(path.parent)
    rg.read_table(csv).save(path)
    path.with_name("other.rgt").write_text("notes")
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    result = run("encode", csv, *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert before == {file: file.read_bytes() for file in path.parent.iterdir()}


@pytest.mark.parametrize("on_missing", ["keep", "drop"])
def test_predict_says_when_a_saved_table_lacks_rows(path, on_missing):
    frame = pd.DataFrame({"a": ["p", None, "q"], "y": ["no", "no", "yes"]})
    (table := from_frame(frame, on_missing=on_missing)).save(path)
    rg.induce_rules(table).save(rules := path.with_name("rules.json"))
    assert ("lacks 1 row" in run("predict", rules, path).stderr) == (on_missing == "drop")
    assert rg.read_table(path).notes == table.notes
