"""The cuts of ``discretize="discernibility"``, against their definition."""

import statistics

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.encoding.bins import discernibility
from roughgpu.encoding.row_blocks import block_numbers
from tests.oracles import joint as naive


def table_of(frame, **options):
    return rg.DecisionTable.from_frame(frame, "y", discretize="discernibility", **options)


def random_frame(rng, n_rows=50):
    """Three columns to cut, of which the last may copy the first, and two that are not cut."""
    frame = pd.DataFrame({name: rng.permutation(n_rows) // rng.choice([1, 1.5]) for name in "abc"})
    frame["c"] = frame[rng.choice(["a", "c"])] / 4
    frame["few"] = rng.integers(0, rng.choice([1, 3]), n_rows)
    frame["word"] = rng.choice(["x", "x", "x", rng.choice(["x", "z"])], n_rows)
    frame = frame.mask(rng.random(frame.shape) < rng.choice([0, 0.05]))
    frame = pd.concat([frame, frame[:8]], ignore_index=True)  # equal rows, of any class
    return frame.assign(y=rng.integers(0, rng.choice([2, 3, 7]), len(frame)))


def cells(column, on_missing, is_cut):
    known = column.dropna().tolist()
    fill = None if on_missing == "keep" else naive.typical(known, is_cut)
    if on_missing == "fill" and is_cut:
        fill = statistics.median_low(statistics.multimode(known))
    return [fill if pd.isna(cell) else cell for cell in column]


@pytest.mark.parametrize("on_missing", ["keep", "drop", "fill", "fill_by_class", "fill_closest"])
@pytest.mark.parametrize("seed", range(6))
def test_the_cuts_follow_the_definition(backend, monkeypatch, seed, on_missing):
    rng = np.random.default_rng([seed, len(on_missing)])
    monkeypatch.setattr(discernibility, "BATCH_CELLS", int(rng.choice([1, 120, 10_000])))
    frame = random_frame(rng)
    weights = rng.choice([0, 1, 1, 1, 1, 2, 3], len(frame)) if seed % 2 else None
    rows = frame if weights is None else frame.loc[frame.index.repeat(weights)]
    rows = rows.dropna() if on_missing == "drop" else rows
    names = [name for name in "abc" if rows[name].nunique() > 20]
    others = [cells(rows[name], on_missing, False) for name in rows if name not in [*names, "y"]]
    columns = [cells(rows[name], on_missing, True) for name in names]
    expected = dict(zip(names, naive.discerning_cuts(columns, others, [*rows.y]), strict=True))
    assert any(expected.values())
    assert table_of(frame, weights=weights, on_missing=on_missing).cuts == expected
    assert table_of(rows.sample(frac=1, random_state=seed), on_missing=on_missing).cuts == expected


@pytest.mark.parametrize("on_missing", ["keep", "fill"])
def test_the_bins_discern_all_that_the_numbers_do(backend, on_missing):
    frame = random_frame(np.random.default_rng(1), 1500)
    frame.loc[::9, "b"] = None
    table = table_of(frame, on_missing=on_missing)
    if on_missing == "fill":
        frame = frame.apply(lambda column: cells(column, "fill", column.name in "abc"))
    uncut = rg.DecisionTable.from_frame(frame, "y", discretize="none")
    conflicts = [rg.reduce(t, "resemblance").conflicts_before for t in (table, uncut)]
    assert conflicts[0] == conflicts[1] > 0


def test_great_weights_are_counted_exactly(backend):
    frame = random_frame(np.random.default_rng(2))
    weights = np.full(len(frame), (2**31 - 1) // len(frame))
    assert table_of(frame, weights=weights).cuts == table_of(frame).cuts


def test_dates_huge_integers_and_files_are_cut_as_numbers_are(tmp_path):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({name: 2 * rng.permutation(60) for name in "abc"})
    frame = frame.assign(b=frame.b.mask(frame.b < 9), y=rng.integers(0, 2, 60))
    cuts, start = table_of(frame).cuts, pd.Timestamp("2020-01-01")
    assert all(cuts.values())
    other = frame.assign(a=[2**70 + n for n in frame.a], b=start + pd.to_timedelta(frame.b, "D"))
    other.to_csv(tmp_path / "t.csv", index=False)
    read = rg.read_table(tmp_path / "t.csv", discretize="discernibility")
    for table in table_of(other), read:
        assert table.cuts["a"] == tuple(2**70 + int(cut) for cut in cuts["a"])
        assert [(pd.Timestamp(cut) - start).days for cut in table.cuts["b"]] == [*cuts["b"]]
        assert np.array_equal(table.encoded.codes, table_of(frame).encoded.codes)


def test_given_cuts_discern_too_and_a_needless_column_is_left_with_one_bin():
    frame = pd.DataFrame({"a": np.arange(40) / 2, "b": np.arange(40) / 4, "y": np.arange(40) > 9})
    assert table_of(frame).cuts == {"a": (4.75,), "b": ()}
    table = table_of(frame, cuts={"b": [2.5]})
    assert table.cuts == {"a": (), "b": (2.5,)}
    assert "discernibility found no cut worth making in 'a'" in table.notes[-1]
    assert (table.domains["a"].cut_by, table.domains["b"].cut_by) == ("discernibility", None)


def test_many_cuts_widen_the_codes_and_too_many_are_an_error(monkeypatch):
    frame = pd.DataFrame({"a": np.arange(300) / 2, "y": np.arange(300) % 2})
    assert table_of(frame).encoded.host_column(0).tolist() == list(range(300))
    monkeypatch.setattr(discernibility, "MAX_ROWS_READ", 1000)
    with pytest.raises(rg.InputError, match="300 rows are still in blocks of several classes"):
        table_of(frame)


def test_it_needs_a_decision():
    with pytest.raises(rg.InputError, match="discernibility cuts by the classes"):
        rg.DecisionTable.from_arrays([[1], [2]], discretize="discernibility")


def test_many_attributes_that_are_not_cut_keep_their_blocks_apart():
    codes = np.eye(200, dtype=np.uint8)
    assert len(set(block_numbers(((row, 2) for row in codes), 200))) == 200


def test_the_discretizer_makes_the_same_cuts():
    pytest.importorskip("sklearn", "1.7")
    frame = random_frame(np.random.default_rng(4))
    X, discretizer = frame.drop(columns="y"), rg.Discretizer("discernibility")
    bins = discretizer.fit_transform(X, frame.y)
    assert discretizer.cuts_ == table_of(frame).cuts
    assert bins.equals(discretizer.transform(X))
    with pytest.raises(ValueError, match="requires y"):
        rg.Discretizer("discernibility").fit(X)
