"""The reducts of a table without a decision, which are its minimal keys."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roughgpu as rg
from roughgpu_kernels.common import labels
from tests.helpers.commands import run
from tests.helpers.generate import named, random_arrays, repeated, table_of
from tests.oracles import basics
from tests.oracles import keys as naive
from tests.oracles import reducts as naive_reducts

seeds = st.integers(0, 10**6)
PEOPLE = pd.DataFrame(
    {
        "id": range(100, 160),
        "height": np.arange(60) * 7 % 60 / 100 + 1.4,
        "team": [i % 4 for i in range(60)],
        "desk": [None if i % 15 == 0 else f"{'dD'[i % 2]}{i % 15}" for i in range(60)],
        "firm": "Acme",
    }
)


def case(seed):
    """A table, which may have weights, its rows, and the number of each among the distinct."""
    X, _ = random_arrays(seed)
    weights = np.arange(1, len(X) + 1) % 3 if seed % 3 == 0 else None
    numbers = np.unique(X, axis=0, return_inverse=True)[1].ravel()
    return table_of(X, None, weights=weights), *repeated(X, numbers, weights)


@settings(max_examples=15)
@given(seed=seeds, n_labels=st.sampled_from([7, 1 << 16]))
def test_against_every_subset(backend, monkeypatch, seed, n_labels):
    monkeypatch.setattr(labels, "LABELS_A_VIEW", n_labels)
    table, X, numbers = case(seed)
    expected = list(map(named, naive.keys(X)))
    assert list(rg.all_reducts(table)) == expected
    assert set(rg.core(table)) == set.intersection(*map(set, expected))
    assert rg.shortest_reduct(table, time_limit=600).attributes == expected[0]
    assert rg.discernibility_function(table) == list(map(named, naive_reducts.clauses(X, numbers)))
    for names in expected[-1], table.attributes[::2], table.attributes:
        assert bool(rg.is_reduct(table, list(names))) == (names in expected)
    key = rg.reduce(table)
    assert (key.attributes, key.method) == (named(naive.by_deletion(X)), "resemblance")
    frame = table.to_frame()
    for name, witness in key.proof.items():
        first, second = (frame.loc[row] for row in witness.rows)
        assert [a for a in key if first[a] != second[a]] == [name]


@pytest.mark.parametrize("method", ["positive", "entropy", "granularity", "discernibility"])
@settings(max_examples=10)
@given(seed=seeds, tolerance=st.sampled_from([0, 0.2]))
def test_each_distinct_row_is_a_class(backend, method, seed, tolerance):
    table, X, numbers = case(seed)
    key = rg.reduce(table, method, tolerance=tolerance)
    kept = naive_reducts.greedy(X, numbers, method, tolerance)
    assert key.attributes == named(kept)
    measures = basics.conflicts, basics.errors
    assert [key.conflicts, key.errors] == [measure(X, numbers, kept) for measure in measures]


def test_more_distinct_rows_than_a_class_has_numbers(backend):
    rows = np.arange(70_000) % 66_000
    # Rows 65,536 apart agree on x0 and x1, and on the first digit of their labels.
    table = table_of(
        np.array([rows % 256, rows // 256 % 256, rows >> 16]).T, None, nominal=["x0", "x1"]
    )
    assert list(rg.all_reducts(table)) == [rg.reduce(table).attributes] == [("x0", "x1", "x2")]
    assert "4,000 of 70,000 rows repeat" in rg.reduce(table).notes[0]


def test_a_sparse_table_has_the_keys_of_the_dense_one():
    sparse = pytest.importorskip("scipy.sparse")
    X = (np.random.default_rng(0).random((40, 12)) < 0.2).astype(int)
    for find in rg.reduce, rg.core, rg.all_reducts:
        assert list(find(table_of(sparse.csr_array(X), None))) == list(find(table_of(X, None)))


@pytest.mark.parametrize("X", [[[1, 2]], [[1, 2], [1, 2]]])
def test_equal_rows_need_no_attribute(X):
    table = table_of(X, None)
    assert (list(rg.all_reducts(table)), rg.core(table), len(rg.reduce(table))) == ([()], (), 0)
    assert "No two rows differ" in str(rg.reduce(table))


@pytest.mark.parametrize("find", [rg.reduce, rg.core, rg.all_reducts, rg.shortest_reduct])
def test_a_warning_says_that_reading_has_changed_the_keys(find):
    with pytest.warns(UserWarning, match="set aside 'id' and binned 'height'") as caught:
        find(rg.DecisionTable.from_frame(PEOPLE, None))
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings(action="error"):
        for asked in {"discretize": "none"}, {"cuts": {"height": [1.7]}}:
            find(rg.DecisionTable.from_frame(PEOPLE, None, ignore="id", **asked))


@pytest.mark.filterwarnings("ignore:These are not the keys")
def test_results_speak_of_keys_and_of_how_the_table_was_read():
    table = rg.DecisionTable.from_frame(PEOPLE, None)
    for find in rg.reduce, rg.all_reducts, rg.shortest_reduct, rg.discernibility_function:
        result = find(table)
        text = " ".join(result.to_text().split())
        assert "key" in text.split("Note")[0]
        assert "class" not in text + result._repr_html_().replace("class=", "")
        for words in "in no key: 'id'", "values: 'height'", "one value: 'desk'":
            assert words in text
        assert json.loads(json.dumps(result.to_dict()))["decision"] is None
    assert "class" not in rg.reduce(table).to_text(steps=True, proof=True)
    assert str(rg.reduce(table, tolerance=0.8)).startswith("Approximate key: 1 of 4")
    assert str(rg.reduce(table, keep="firm")).startswith("Key: 3 of 4")
    assert str(rg.is_reduct(table, "team")).startswith("Not a key: rows 0 and 4 (from 0) agree")


def test_the_command_compares_values_as_they_are_written(tmp_path):
    PEOPLE.to_csv(path := tmp_path / "people.csv", index=False)

    def answer(*options):
        return json.loads(run("reducts", str(path), "--no-decision", "--json", *options).stdout)

    assert answer()["reducts"] == [["id"], ["height"], ["team", "desk"]]
    assert answer("--identifiers", "drop", "--bins", "2")["reducts"] == [["team", "desk"]]
    assert (answer("--core")["core"], answer("--shortest")["attributes"]) == ([], ["id"])
    assert "count as equal in 'desk'" in answer("--letter-case", "fold")["notes"][0]


@pytest.mark.parametrize(
    "options",
    [{"method": "significant"}, {"method": "rrcb"}, {"level": 0.1}, {"max_attributes": 1}],
)
def test_what_needs_a_decision(options):
    with pytest.raises(rg.InputError, match="needs a decision"):
        rg.reduce(table_of([[0], [1]], None), **options)
