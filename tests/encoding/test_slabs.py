"""Columns that are encoded together get the codes and domains that each would get by itself."""

import gc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import roughgpu as rg
from roughgpu.encoding.source_columns import SourceColumns
from roughgpu.encoding.wide import slabs
from roughgpu.utils import collector, limits

TYPES = ["float64", "uint8", "float32", "int64", "bool", "int16"]
OPTIONS = {
    "missing": [3, -1],
    "bins": 4,
    "on_missing": "fill",
    "nominal": "x1",
    "ignore": "x2",
    "cuts": {"x0": [0.5, 7]},
    "discretize": "width",
}


def random_column(rng, n_rows, dtype):
    """Few values or many, with heavy ones, row numbers, and for floats gaps and infinities."""
    kinds = [
        rng.integers(0, rng.integers(1, 25), n_rows) * rng.choice([1, 5]),
        rng.uniform(0, 120, n_rows),
        np.where(
            rng.random(n_rows) < 0.6, rng.choice([0, 7, 120], n_rows), rng.random(n_rows) * 99
        ),
        rng.permutation(n_rows),
    ]
    column = kinds[rng.integers(len(kinds))].astype(np.int64 if dtype[0] != "f" else dtype)
    if dtype[0] == "f":
        for special in np.nan, np.inf, -0.0:
            column[rng.random(n_rows) < rng.choice([0, 0, 0, 0, 0.1, 1])] = special
    return column.astype(dtype)


def facts(table):
    codes = table.encoded.codes
    return repr(table.domains), table.columns, table.notes, codes.dtype, codes.tolist()


@pytest.mark.parametrize("form", ["array", "pandas", "arrow", "csv"])
@pytest.mark.parametrize("seed", range(12))
def test_columns_together_are_encoded_as_each_alone(backend, monkeypatch, tmp_path, form, seed):
    rng = np.random.default_rng(seed)
    n_rows = int(rng.choice([2, 40, 150, 600]))
    dtypes = [TYPES[seed % 6]] * 14 if form == "array" else rng.choice(TYPES, 14)
    frame = pd.DataFrame({f"x{j}": random_column(rng, n_rows, t) for j, t in enumerate(dtypes)})
    ranks = frame["x5"].rank(method="first", na_option="top")
    y = np.where(abs(ranks / n_rows - 0.45) < 0.02, 2, rng.integers(0, 2, n_rows))
    options = {name: value for name, value in OPTIONS.items() if rng.random() < 0.2}
    named = frame.rename(columns={"x4": "user_id"}).assign(word="a", label=y)
    named.to_csv(tmp_path / "table.csv", index=False)
    masked = {name: pa.array(named[name], mask=rng.random(n_rows) < 0.1) for name in ("x6", "x7")}

    def table():
        if form == "array":
            return rg.DecisionTable.from_arrays(frame.to_numpy(), y, **options)
        if form == "csv":
            return rg.read_table(tmp_path / "table.csv", **options)
        given = named if form == "pandas" else pa.table({**named, **masked})
        return rg.DecisionTable.from_frame(given, **options)

    monkeypatch.setattr(slabs, "CELLS", 9 * n_rows)
    monkeypatch.setattr(slabs, "SORTED_CELLS", 4 * n_rows)
    together = facts(table())
    monkeypatch.setattr(slabs, "MAX_ROWS", 0)
    monkeypatch.setattr(slabs, "MAX_SORTED_ROWS", 0)
    assert together == facts(table())
    monkeypatch.setattr(slabs, "settle_narrowed", lambda *_: ({}, ""))
    assert together == facts(table())


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame, pa.table])
def test_ordinary_columns_are_not_encoded_one_by_one(backend, monkeypatch, convert):
    rng, encode, alone = np.random.default_rng(0), SourceColumns.encode, []
    X = pd.DataFrame(np.hstack([rng.normal(size=(300, 9)), rng.integers(0, 3, (300, 9))]))
    monkeypatch.setattr(
        SourceColumns, "encode", lambda *given: alone.append(given[1]) or encode(*given)
    )
    table = rg.DecisionTable.from_arrays(convert(X), np.arange(300) % 2)
    assert (alone, table.encoded.sizes) == ([18], (10,) * 9 + (3,) * 9)


def test_a_hidden_class_gets_its_cuts_among_many_columns():
    X = np.random.default_rng(0).random((2000, 8))
    table = rg.DecisionTable.from_arrays(X, abs(X[:, 3] - 0.45) < 0.01)
    assert [name for name, domain in table.domains.items() if domain.further_cuts] == ["x3"]


def test_the_first_bad_column_is_the_one_reported():
    cells = {"a": [1, 2], "b": ["x", "y"], "c": [[1], [2]], "d": [1, 2], "class": [0, 1]}
    with pytest.raises(rg.InputError, match="'b'"):
        rg.DecisionTable.from_frame(pd.DataFrame(cells), numeric="b")


def test_too_many_columns_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ATTRIBUTES", 4)
    unreadable = pd.DataFrame({name: [[1], [2]] for name in "abcdef"})
    with pytest.raises(rg.InputError, match="5 attributes, and the limit is 4"):
        rg.DecisionTable.from_frame(unreadable)


@pytest.mark.parametrize("is_enabled", [True, False])
def test_a_wide_table_leaves_the_garbage_collector_as_it_was(is_enabled):
    X = np.zeros((2, collector.MANY))
    (gc.enable if is_enabled else gc.disable)()
    try:
        with pytest.raises(rg.InputError, match="must rise"):
            rg.DecisionTable.from_arrays(X, cuts={"x9": [2, 1]})
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()
