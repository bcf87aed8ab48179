"""``select``, ``take`` and ``to_frame``, against tables that are built from the raw rows."""

import pickle

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from tests.helpers.generate import contents, decoded, table_of

N_ROWS = 70
OPTIONS = [
    {},
    {"weights": "n"},
    {"on_missing": "drop"},
    {"on_missing": "drop", "weights": "n", "discretize": "width"},
    {"discretize": "mdl"},
]


def random_frame(rng):
    """Rare values, rare gaps and a rare class, so that a part of the rows lacks them."""
    frame = pd.DataFrame(
        {
            "size": rng.normal(size=N_ROWS),
            "word": rng.choice(["a", "b", "m", "z"], N_ROWS, p=[0.04, 0.46, 0.46, 0.04]),
            "count": rng.poisson(1.5, N_ROWS),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.permutation(N_ROWS), "D"),
        }
    )
    label = np.where(frame["size"] + rng.normal(0, 0.3, N_ROWS) > 0, "up", "down")
    label[rng.integers(0, N_ROWS, 2)] = "odd"
    frame = frame.mask(rng.random(frame.shape) < 0.02)
    return frame.assign(n=rng.integers(0, 4, N_ROWS), label=label)


def random_rows(rng, seed):
    return [
        rng.integers(-N_ROWS, N_ROWS, 30),
        rng.random(N_ROWS) < 0.4,
        slice(60, 5, -2),
        rng.permutation(N_ROWS)[:25].tolist(),
    ][seed % 4]


def answers(table):
    rules = rg.induce_rules(table)
    results = [
        *(rg.reduce(table, method) for method in ("resemblance", "entropy", "rrcb")),
        rg.all_reducts(table),
        rg.is_reduct(table, table.attributes[:1]),
        rg.dynamic_reducts(table, rng=0),
        rules,
        rg.induce_rules(table, "lem2", kind="possible"),
        rg.regions(table, table.classes[0], table.attributes[:1]),
        rg.frequent_itemsets(table, min_support=0.2),
        rg.cluster(table, 2),
        rg.fidelity(table, table.attributes[:1]),
    ]
    ranks = [rg.rank_attributes(table, method).to_dict() for method in ("association", "relieff")]
    predicted = rules.predict(random_frame(np.random.default_rng(99))).tolist()
    return [without_times(result.to_dict()) for result in results], ranks, predicted


def without_times(value):
    if not isinstance(value, dict):
        return value
    return {key: without_times(item) for key, item in value.items() if "seconds" not in str(key)}


@pytest.mark.parametrize("seed", range(10))
def test_taken_rows_are_the_table_of_those_rows(backend, seed):
    rng, options = np.random.default_rng(seed), OPTIONS[seed % 5]
    frame, rows = random_frame(rng), random_rows(rng, seed)
    table = rg.DecisionTable.from_frame(frame, **options)
    taken = table.take(rows)
    twin = rg.DecisionTable.from_frame(frame.iloc[rows], cuts=table.cuts, **options)
    assert (taken.domains, taken.total_weight) == (twin.domains, twin.total_weight)
    assert taken.to_frame().astype(object).equals(twin.to_frame().astype(object))
    assert answers(taken) == answers(twin)


@pytest.mark.parametrize("seed", range(5))
def test_selected_attributes_are_the_table_that_ignores_the_others(backend, seed):
    rng, options = np.random.default_rng(seed), OPTIONS[seed]
    frame = random_frame(rng).dropna()
    table = rg.DecisionTable.from_frame(frame, **options)
    kept, ignored = np.split(rng.permutation(table.attributes), [2])
    selected = table.select(kept)
    twin = rg.DecisionTable.from_frame(frame, ignore=ignored, **options)
    assert contents(selected) == contents(twin)
    assert [column[:2] for column in selected.columns] == [column[:2] for column in twin.columns]
    assert answers(selected) == answers(twin)


@pytest.mark.parametrize("seed", range(14))
def test_an_evaluation_cuts_bins_from_the_training_rows_alone(write, seed):
    """The twin is not given the cuts, which have seen the test rows and their classes."""
    rng = np.random.default_rng(seed)
    options = [*OPTIONS, {"on_missing": "fill"}, {"on_missing": "fill", "weights": "n"}][seed % 7]
    frame, first = random_frame(rng), rng.permutation(N_ROWS)[:65]
    second = rng.integers(0, 65, 90)
    frame["day"] = frame.day.dt.strftime("%Y-%m-%d")
    table = rg.read_table(write(frame.to_csv(index=False)), **options)
    part = table.take(first).select(["size", "word", "day"]).take(second)
    path = write(frame.iloc[first[second]].to_csv(index=False), "part.csv")
    twin = rg.read_table(path, **options).select(part.attributes)
    methods, classifiers = ["auto", "resemblance"], ["tree", "rules"]
    evaluations = [rg.evaluate(t, methods, folds=3, classifiers=classifiers) for t in (part, twin)]
    assert evaluations[0].notes == evaluations[1].notes
    for label in "all attributes", *methods:
        actual, expected = (evaluation[label] for evaluation in evaluations)
        assert actual.by_fold == expected.by_fold
        assert [s[:3] for s in actual.scores.values()] == [s[:3] for s in expected.scores.values()]


def test_a_pickled_part_knows_that_its_bins_have_seen_the_classes():
    table = rg.DecisionTable.from_frame(random_frame(np.random.default_rng(0)), discretize="mdl")
    part = pickle.loads(pickle.dumps(table.take(slice(50))))
    with pytest.raises(rg.InputError, match="have seen every row's class"):
        rg.evaluate(part.take(slice(40)).select("size"))
    assert rg.evaluate(part.select("word"))


def test_rules_of_a_part_forget_lost_spellings_and_fill_values(write, tmp_path):
    text = "fruit,class\n" + "apple,p\n" * 4 + "Apple,p\npear,q\nplum,r\n?,p\n"
    table = rg.read_table(write(text), letter_case="fold", on_missing="fill")
    rg.induce_rules(table.take([5, 6])).save(tmp_path / "rules.json")
    new = pd.DataFrame({"fruit": ["plum", "Apple", None]})
    assert rg.load_rules(tmp_path / "rules.json").predict(new).tolist() == ["r", "q", "q"]


def test_few_rows_of_a_column_with_wide_codes(backend):
    table = table_of(np.arange(300)[:, None], np.arange(300) % 2, discretize="none")
    taken = table.take([299, 256, 0])
    assert decoded(taken, "x0") == [299, 256, 0]
    assert rg.reduce(taken).attributes == ("x0",)


def test_rows_are_named_by_their_position_in_the_input():
    table = table_of([[None], [1], [2], [3]], list("abcd"), on_missing="drop")
    assert table.to_frame().index.tolist() == [1, 2, 3]
    assert table.take([3, 0, 1]).to_frame().y.to_dict() == {0: "d", 2: "b"}
    with pytest.raises(rg.InputError, match="none of the table's rows"):
        table.take([0])
    with pytest.raises(rg.InputError, match="each of the input's 4 rows"):
        table.take([True] * 3)


def test_a_frame_has_the_values_as_they_came():
    frame = pd.DataFrame(
        {
            "big": pd.array([2**60 + 1, None, 5], "Int64"),
            "real": [1.0, np.nan, 2.0],
            "flag": [True, False, True],
            "weight": ["u", None, "v"],
            "nothing": [None] * 3,
            "class": [3, 4, 3],
        }
    )
    table = rg.DecisionTable.from_frame(frame)
    pd.testing.assert_frame_equal(table.to_frame(), frame, check_dtype=False)
    assert table.to_frame().dtypes.iloc[[0, 1, 2, 5]].tolist() == ["Int64", float, bool, int]
    weighted = rg.DecisionTable.from_frame(frame, weights=[2, 0, 1]).to_frame()
    assert weighted.iloc[:, -2:].to_dict() == {"weight_": {0: 2, 2: 1}, "class": {0: 3, 2: 3}}


def test_bins_are_ordered_categories():
    column = table_of([[50], [None], [9]], None, cuts={"x0": [10, 20]}).to_frame().x0
    assert (column.min(), column.max()) == (rg.Interval(None, 10), rg.Interval(20, None))
    assert column.cat.codes.tolist() == [2, -1, 0]


@pytest.mark.parametrize(
    ("method", "argument", "message"),
    [
        ("take", [], "none of the table's rows"),
        ("take", slice(0), "none of the table's rows"),
        ("take", [False] * 3, "none of the table's rows"),
        ("take", [3], "rows run from 0 to 2"),
        ("take", [-4], "rows run from 0 to 2"),
        ("take", [0.5], "whole row indices"),
        ("take", [[0, 1]], "whole row indices"),
        ("take", 1, "whole row indices"),
        ("take", None, "whole row indices"),
        ("take", slice("a"), "cannot be slice"),
        ("take", [0, 0], "Every weight is 0"),
        ("take", [2] * 3, "rows by weight"),
        ("select", [], "no attribute"),
        ("select", None, "no attribute"),
        ("select", "y", "is the decision"),
        ("select", "x9", "Unknown attribute"),
    ],
)
def test_bad_selections(method, argument, message):
    table = table_of([[0], [1], [1]], list("abb"), weights=[0, 1, 10**9])
    with pytest.raises(rg.InputError, match=message):
        getattr(table, method)(argument)
