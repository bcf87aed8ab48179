"""Filling missing cells by class and from the closest rows, against their definitions."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.encoding.missing import closest
from tests.oracles import joint as naive

FILLS = "fill_by_class", "fill_closest"


def random_frame(rng, n_rows=50):
    frame = pd.DataFrame(
        {
            "binned": rng.normal(size=n_rows),
            "few": rng.choice([1, 2, 5, 40], n_rows),
            "word": rng.choice(["a", "b", "c"], n_rows),
            "day": pd.to_datetime(rng.integers(0, 4, n_rows), unit="D"),
            "empty": np.nan,
        }
    )
    frame = frame.mask(rng.random(frame.shape) < rng.choice([0.1, 0.4]))
    frame = pd.concat([frame, frame[:8]], ignore_index=True)
    return frame.assign(y=rng.integers(0, rng.choice([2, 15]), len(frame)))


def cells(table, rows):
    """The codes of some rows by attribute, with ``None`` for a missing cell."""
    return [
        [None if code == table.domains[name].n_known else code for code in codes[rows].tolist()]
        for name, codes in zip(table.attributes, table.encoded.codes, strict=True)
    ]


@pytest.mark.parametrize("on_missing", FILLS)
@pytest.mark.parametrize("seed", range(8))
def test_the_fills_follow_their_definitions(backend, monkeypatch, seed, on_missing):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(closest, "TILE", int(rng.choice([1, 200, 10_000])))
    frame = random_frame(rng)
    weights = rng.choice([0, 1, 1, 1, 2, 3], len(frame)) if seed % 2 else np.ones(len(frame), int)
    rows = np.repeat(np.arange(len(frame)), weights)
    options = {"decision": "y", "discretize": rng.choice(["quantile", "width"]).item()}
    kept = rg.DecisionTable.from_frame(frame, weights=weights, **options)
    columns, domains = cells(kept, rows), [kept.domains[name] for name in kept.attributes]
    if on_missing == "fill_by_class":
        pairs = zip(columns, domains, strict=True)
        expected = [naive.by_class(x, [*frame.y[rows]], d.cuts is not None) for x, d in pairs]
    else:
        scales = [range(domain.n_known) for domain in domains]
        scales[kept.attributes.index("word")] = None
        expected = naive.by_closest(columns, scales)
    table = rg.DecisionTable.from_frame(frame, weights=weights, on_missing=on_missing, **options)
    assert cells(table, rows) == expected

    order = rng.permutation(len(rows))
    shuffled = rg.DecisionTable.from_frame(
        frame.iloc[rows[order]], on_missing=on_missing, **options
    )
    assert cells(shuffled, order.argsort()) == expected

    new = table.encoder.transform(frame.iloc[rows])
    for name, column, domain in zip(kept.attributes[:-1], columns, domains, strict=False):
        fill = naive.typical(column, domain.cuts is not None)
        assert new.codes(name).tolist() == [fill if code is None else code for code in column]


def test_only_the_fill_by_class_needs_a_decision():
    X = [["a", 1], ["a", None], ["b", 2], ["c", 2]]
    table = rg.DecisionTable.from_arrays(X, on_missing="fill_closest")
    assert table.to_frame().x1.tolist() == [1, 1, 2, 2]
    assert table.notes == ("Missing cells were filled from the closest rows in 'x1'.",)
    with pytest.raises(rg.InputError, match="fill_by_class needs a decision"):
        rg.DecisionTable.from_arrays(X, on_missing="fill_by_class")


def test_rows_without_a_class_are_dropped_before_they_can_be_closest():
    X, y = [["a", 1], ["a", None], ["b", 2]], [None, "no", "yes"]
    table = rg.DecisionTable.from_arrays(X, y, on_missing="fill_closest", missing_class="drop")
    assert table.to_frame().x1.tolist() == [2, 2]


def test_the_search_for_the_closest_rows_has_a_limit(monkeypatch):
    monkeypatch.setattr(closest, "MAX_COMPARED", 5)
    X = [["a", 1], ["a", None], ["b", 2]] * 10
    with pytest.raises(rg.InputError, match="takes 6 comparisons of cells"):
        rg.DecisionTable.from_arrays(X, on_missing="fill_closest")


@pytest.mark.parametrize("on_missing", FILLS)
def test_saved_rules_and_their_sql_give_new_rows_the_one_fill_value(tmp_path, on_missing):
    frame = pd.DataFrame({"legs": [4, 4, 4, 2, 2, None], "fur": [1, 1, 1, 0, 0, 0]})
    table = rg.DecisionTable.from_arrays(frame, ["cat"] * 3 + ["hen"] * 3, on_missing=on_missing)
    assert table.to_frame().legs.tolist() == [4, 4, 4, 2, 2, 2]
    rg.induce_rules(table, attributes="legs").save(tmp_path / "rules.json")
    rules, expected = rg.load_rules(tmp_path / "rules.json"), ["cat"] * 3 + ["hen", "hen", "cat"]
    assert rules.predict(frame).tolist() == expected
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("data", database, index=False)
        assert [row[-1] for row in database.execute(rules.to_sql())] == expected
