"""An appended table is the one that all the rows would give, with the same cuts."""

import pickle
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.tables.growth.lineage import stage_of
from tests.helpers.tables import assert_same_table, messy_frame

from_frame, from_arrays = rg.DecisionTable.from_frame, rg.DecisionTable.from_arrays
CHOICES = [
    {},
    {"weights": "count"},
    {"on_missing": "drop"},
    {"on_missing": "drop", "weights": "count", "discretize": "mdl"},
    {"nominal": "small", "missing": {"small": 3}},
]


@pytest.mark.parametrize("options", CHOICES, ids=str)
@pytest.mark.parametrize("kind", ["frame", "csv", "parquet", "table", "pickled table"])
def test_it_equals_the_table_of_all_rows(tmp_path, kind, options):
    seed = CHOICES.index(options) + len(kind)
    frame = messy_frame(seed, 300).sort_values(
        ["word", "small", "class"][seed % 3], ignore_index=True
    )
    frame["count"] += options.get("on_missing") == "drop"
    options = {"ignore": () if "weights" in options else "count", **options}

    def given(part, name):
        if kind not in ("csv", "parquet"):
            return part
        getattr(part, f"to_{kind}")(path := tmp_path / f"{name}.{kind}", index=False)
        return path

    make = rg.read_table if kind in ("csv", "parquet") else from_frame
    table = make(given(frame[:120], "first"), **options)
    cuts = table.cuts
    for part in frame[120:200], frame[200:]:
        rows = given(part[part.columns[::-1]], "more")
        if "table" in kind:
            rows = from_frame(rows, **options, cuts=cuts if kind == "pickled table" else None)
        table = table.append(pickle.loads(pickle.dumps(rows)) if "pickled" in kind else rows)
    assert_same_table(table, make(given(frame, "all"), **options, cuts=cuts))


def test_results_are_those_of_all_rows(backend):
    frame = messy_frame(3, 400).drop(columns="count")
    table = from_frame(frame[:150]).append(frame[150:])
    assert rg.reduce(table).to_dict() == rg.reduce(from_frame(frame, cuts=table.cuts)).to_dict()


def test_evaluate_cuts_the_bins_of_all_rows_anew():
    frame = messy_frame(4, 300).drop(columns="count")
    for options in {"discretize": "mdl"}, {"on_missing": "fill", "discretize": "quantile"}:
        table = from_frame(frame[:150], **options).append(frame[150:])
        results = [rg.evaluate(t, folds=3) for t in (table, from_frame(frame, **options))]
        assert results[0].to_frame()["auc"].equals(results[1].to_frame()["auc"])
        assert not results[0].notes


def test_codes_outgrow_their_type():
    X, y = np.arange(600)[::-1, None] % 300, np.arange(600)[::-1] // 2
    table = from_arrays(X[:100], y[:100], discretize="none", nominal="y")
    longer = table.append(X[100:], y[100:])
    assert (table.encoded.codes.dtype, longer.encoded.codes.dtype) == (np.uint8, np.uint16)
    assert_same_table(longer, from_arrays(X, y, discretize="none", nominal="y"))
    assert_same_table(table.append((X[100:], y[100:])), longer)


@pytest.mark.parametrize(
    ("old", "new", "values"),
    [
        ([1, 3], [2.5], (1.0, 2.5, 3.0)),
        ([1, 3], [2.0, None], (1, 2, 3, None)),
        ([1.5], [2], (1.5, 2.0)),
        ([0.5], [0.500000001], (0.5, 0.500000001)),
        ([None], [2, 1], (1, 2, None)),
        ([None], ["b"], ("b", None)),
        ([True], [False], (False, True)),
        ([1], ["a"], (1, "a")),
        ([date(2024, 1, 2)], [date(2024, 1, 1)], (date(2024, 1, 1), date(2024, 1, 2))),
        (
            [date(2024, 1, 2)],
            [datetime(2024, 1, 1, 5)],
            (datetime(2024, 1, 1, 5), datetime(2024, 1, 2)),
        ),
    ],
)
def test_values_take_one_type(old, new, values):
    table = from_arrays([[v] for v in old]).append([[v] for v in new])
    assert repr(table.domains["x0"].values) == repr(values)


def test_files_are_read_as_the_first_was(tmp_path):
    header = "doors;price;day;answer;class\n"
    first = "2;1,5;31/01/2024;Yes;a\n4;2,5;01/02/2024;No;b\n4;2,5;01/02/2024;Yes;b\n"
    more = "5more;1,250;02/03/2024;YES;c\n2;-99;03/03/2024;Später;a\n2;1,5;03/03/2024;später;a\n"
    for name, text in {"first": first, "more": more, "all": first + more}.items():
        (tmp_path / name).write_text(header + text, "cp850")
    options = {"encoding": "cp850", "missing": -99, "numeric": "day"}
    table = rg.read_table(tmp_path / "first", **options).append(tmp_path / "more")
    assert_same_table(table, rg.read_table(tmp_path / "all", **options))
    assert "new classes: 'c'" in table.notes[-1]
    assert "words among the numbers of 'doors'" in table.notes[-2]
    assert not any("new classes" in note for note in table.append(tmp_path / "more").notes)


def test_codes_that_look_like_one_number_stay_apart(tmp_path):
    for name, code in {"first": "250.1", "more": "250.10"}.items():
        (tmp_path / name).write_text(f"code,class\nV10,a\n{code},b\n")
    table = rg.read_table(tmp_path / "first").append(tmp_path / "more")
    assert table.domains["code"].values == ("250.1", "250.10", "V10")


def test_counts_carry_over_only_if_the_old_rows_keep_their_codes(tmp_path):
    table = from_arrays([[1], ["1"], ["b"]], ["no", "yes", "no"])
    (more := tmp_path / "more.csv").write_text("x0,y\n2.5,no\n")
    assert table.append(more).domains["x0"].values == ("1", "2.5", "b")  # three, as before
    for rows in table, more, pd.DataFrame({"x0": [2.5], "y": ["no"]}), ([["b"]], ["maybe"]):
        longer = table.append(rows)
        is_same = longer.domains == table.domains
        assert stage_of(longer.encoded).continues(stage_of(table.encoded)) == is_same


def test_gaps_get_the_fill_value_or_else_the_commonest():
    table = from_arrays([["a", 1], ["a", 2], [None, 2], ["b", 2]], on_missing="fill")
    longer = table.append([["b", None], ["b", 0], ["b", 1], [None, 1], ["b", 1]])
    assert longer.to_frame().to_numpy().T.tolist() == [[*"aaabbbbab"], [1, 2, 2, 2, 1, 0, 1, 1, 1]]


def test_a_column_that_outgrows_its_few_numbers_is_noted():
    table = from_arrays([[0]]).append(np.arange(30)[:, None])
    assert "over 20 numbers in 'x0', and still no bins" in table.notes[-1]


def test_a_binned_decision_gains_a_bin():
    frame = pd.DataFrame({"a": [0, 1, 2], "y": [1.0, 25.0, 15.0]})
    cuts = {"y": [10, 20]}
    assert_same_table(
        from_frame(frame[:2], cuts=cuts).append(frame[2:]), from_frame(frame, cuts=cuts)
    )


def test_weights_may_be_on_one_side_alone():
    plain, weighted = from_arrays([[0]], ["a"]), from_arrays([[0]], ["a"], weights=[5])
    assert plain.append([[1]], ["b"], weights=[3]).encoded.host_weights().tolist() == [1, 3]
    assert weighted.append([[1]], ["b"]).encoded.host_weights().tolist() == [5, 1]
    assert plain.append([[1]], ["b"], weights=[0]).classes == ("a",)


def test_rows_without_a_class_are_an_error_or_are_dropped():
    table = from_arrays([[0]], ["a"])
    with pytest.raises(rg.InputError, match="missing in 1 row, first in row 0"):
        table.append([[1], [2]], [None, "b"])
    longer = table.append([[1], [2]], [None, "b"], missing_class="drop")
    assert (longer.input_rows.tolist(), longer.domains["x0"].values) == ([0, 2], (0, 2))
    assert longer.append([[1]], [None], missing_class="drop").n_input_rows == 4


def test_no_rows_change_nothing():
    frame = messy_frame(0, 50)
    assert_same_table((table := from_frame(frame, weights="count")).append(frame[:0]), table)


def test_columns_that_are_extra_or_lacking():
    frame = messy_frame(0, 100)
    table = from_frame(frame, weights="count")
    assert "Left out 'other'" in table.append(frame.assign(other=1)).notes[-1]
    assert table.select("word").append(frame[["class", "count", "word"]]).n_rows == 200
    for name in "word", "class", "count":
        with pytest.raises(rg.InputError, match=f"lack '{name}'"):
            table.append(frame.drop(columns=name))
    with pytest.raises(rg.InputError, match="other cuts in 'size'"):
        table.append(pickle.loads(pickle.dumps(from_frame(frame, cuts={"size": [0.123]}))))
    with pytest.raises(rg.InputError, match=r"(?s)holds numbers.*encode all the rows again"):
        table.append(frame.assign(size="large"))
    with pytest.raises(rg.InputError, match=r"cells of 'day' do not fit its cuts \['2024-01-"):
        table.append(frame.assign(day=45_000))
    with pytest.raises(rg.InputError, match="option"):
        table.append(frame, bins=3)
