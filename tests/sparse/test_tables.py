"""A sparse matrix gives the table of its dense cells."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.utils import memory
from tests.sparse.conftest import assert_same_table, random_cells, twins

sparse = pytest.importorskip("scipy.sparse")

KINDS = ["flags", "counts", "signed", "floats", "gaps"]
OPTIONS = [
    {},
    {"discretize": "quantile", "bins": 3},
    {"discretize": "width"},
    {"discretize": "mdl"},
    {"discretize": "none"},
    {"bins": 120},
    {"on_missing": "fill"},
    {"on_missing": "drop"},
    {"missing": [0]},
    {"missing": [2], "on_missing": "fill"},
    {"nominal": ["x1"], "ignore": ["x3"], "cuts": {"x2": [-1, 0, 0.5]}, "missing": {"x12": 1}},
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(len(OPTIONS)))
def test_the_domains_and_codes_are_those_of_the_dense_cells(kind, seed):
    X, y = random_cells(seed, kind)
    y += 10  # which no mark matches
    assert_same_table(*twins(X, y, **OPTIONS[seed]))
    weights = np.random.default_rng(seed).integers(0, 4, len(y))
    assert_same_table(*twins(X, y, weights=weights, **OPTIONS[seed]))


@pytest.mark.parametrize("fraction", [0.15, 0.6, 0.99])
def test_a_rare_class_gets_its_further_cuts(fraction):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 3)) * (rng.random((8000, 3)) < fraction)
    table, dense = twins(X, (X[:, 1] > 0.5) & (X[:, 1] < 0.56))
    assert table.domains["x1"].further_cuts
    assert_same_table(table, dense)


def test_rows_without_a_class_are_dropped_and_a_table_needs_no_decision():
    X, y = random_cells(0, "gaps")
    assert_same_table(*twins(X, np.where(y == 1, None, y), missing_class="drop"))
    assert_same_table(*twins(X, None))
    assert_same_table(*twins(X[:1], y[:1]))


@pytest.mark.parametrize("layout", ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"])
@pytest.mark.parametrize("family", ["array", "matrix"])
def test_every_format_is_read(layout, family):
    X, y = random_cells(0, "signed", rows=40)
    table = rg.DecisionTable.from_arrays(getattr(sparse, f"{layout}_{family}")(X), y)
    assert_same_table(table, rg.DecisionTable.from_arrays(X, y))


def test_repeated_entries_add_up_and_stored_zeros_are_zeros():
    data, rows = np.array([2.0, 1, 1, 0, -0.0, 3, -3, np.nan]), [3, 0, 0, 1, 0, 2, 2, 1]
    X = sparse.csc_array((data.copy(), rows, [0, 4, 8]), (4, 2))
    for form in X, X.tocoo(), X.tocsr():
        table = rg.DecisionTable.from_arrays(form, [0, 1, 0, 1])
        assert [table.domains[a].values for a in table.attributes] == [(0, 2), (0, None)]
        assert_same_table(table, rg.DecisionTable.from_arrays(X.toarray(), [0, 1, 0, 1]))
    assert np.array_equal(X.data, data, equal_nan=True)


@pytest.mark.parametrize("options", [{}, {"on_missing": "drop"}, {"weights": "times"}])
def test_a_frame_may_have_other_columns_beside_sparse_ones(options):
    X, y = random_cells(0, "gaps")
    frame = pd.DataFrame(X).add_prefix("a").assign(id=np.arange(len(y)), flag=X[:, 5] > 0)
    kinds = {name: pd.SparseDtype(kind, kind.type(0)) for name, kind in frame.dtypes.items()}
    frame = frame.assign(word=np.where(X[:, 1] > -1, "up", None), times=y % 3, label=y)
    table = rg.DecisionTable.from_frame(frame.astype(kinds), **options)
    assert rg.reduce(table).backend == "sparse"
    assert "id" not in table.attributes or "weights" in options
    assert_same_table(table, rg.DecisionTable.from_frame(frame, **options))


@pytest.mark.parametrize(
    "options", [{"discretize": "discernibility"}, {"on_missing": "fill_closest"}]
)
def test_the_steps_that_look_at_all_attributes_make_the_table_dense(options, monkeypatch):
    X, y = random_cells(0, "gaps")
    table, dense = (rg.DecisionTable.from_arrays(x, y, **options) for x in (sparse.csr_array(X), X))
    assert_same_table(table, dense)
    monkeypatch.setattr(memory, "free_bytes", lambda: 1000)
    with pytest.raises(rg.InputError, match="needs the sparse table dense"):
        rg.DecisionTable.from_arrays(sparse.csr_array(X), y, **options)


def test_a_frame_that_leaves_out_its_gaps_is_made_dense_only_if_it_fits(monkeypatch):
    X, y = random_cells(0, "floats")
    frame = pd.DataFrame(np.where(X == 0, np.nan, X))
    gapped = frame.astype(pd.SparseDtype(X.dtype))
    assert_same_table(*(rg.DecisionTable.from_arrays(each, y) for each in (gapped, frame)))
    monkeypatch.setattr(memory, "free_bytes", lambda: 1000)
    with pytest.raises(rg.InputError, match="needs the sparse table dense"):
        rg.DecisionTable.from_arrays(gapped, y)


def test_what_is_no_table_is_refused():
    with pytest.raises(rg.InputError, match="real numbers"):
        rg.DecisionTable.from_arrays(sparse.csr_array(np.eye(2) * 1j), [0, 1])
    with pytest.raises(rg.InputError, match="2-D"):
        rg.DecisionTable.from_arrays(sparse.coo_array(np.ones(2)), [0, 1])
    with pytest.raises(rg.InputError, match="no rows"):
        rg.DecisionTable.from_arrays(sparse.csr_array((0, 2)), [])
    with pytest.raises(rg.InputError, match="HashingVectorizer n_features"):
        rg.DecisionTable.from_arrays(sparse.csr_array((2, 2**20)), [0, 1])
    with pytest.raises(rg.InputError, match=r"y.toarray\(\)"):
        rg.DecisionTable.from_arrays(np.eye(2), sparse.csr_array([[0], [1]]))


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_subtables_frames_and_pickles(seed):
    X, y = random_cells(seed, KINDS[seed])
    rng = np.random.default_rng(seed)
    table, dense = twins(X, y, weights=rng.integers(0, 3, len(y)) if seed % 2 else None)
    for rows in rng.integers(0, len(y), 6), rng.integers(0, len(y), 300), X[:, -1] != 0:
        assert_same_table(table.take(rows), dense.take(rows))
    assert_same_table(table.select(["x9", "x1"]), dense.select(["x9", "x1"]))
    assert_same_table(pickle.loads(pickle.dumps(table)), dense)
    assert table.to_frame().equals(dense.to_frame())


def test_new_rows_may_be_sparse():
    (X, y), (new, _) = random_cells(0, "gaps"), random_cells(1, "gaps")
    encoder = twins(X, y)[0].encoder
    ours, theirs = encoder.transform(sparse.coo_array(new)), encoder.transform(new)
    assert all((ours.codes(a) == theirs.codes(a)).all() for a in encoder.attributes)


def wide_cells(n=20_000, n_columns=3000):
    rng = np.random.default_rng(0)
    columns = np.column_stack([rng.integers(0, 2, n), rng.integers(2, n_columns, (n, 2))])
    X = sparse.csr_array((np.ones(3 * n), columns.ravel(), np.arange(n + 1) * 3), (n, n_columns))
    return X, columns[:, 0]


def test_memory_goes_with_the_entries():
    X, y = wide_cells()
    rg.reduce(rg.DecisionTable.from_arrays(X[:99, :9], y[:99]))  # which loads the kernels
    tracemalloc.start()
    table = rg.DecisionTable.from_arrays(X, y)
    assert len(rg.reduce(table)) == 1
    assert len(pickle.dumps(table.take(slice(1, None)))) < 2_000_000
    assert "3,000 attributes" in table.to_text(5)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < X.shape[0] * X.shape[1] / 4


@pytest.mark.parametrize(
    "method",
    [
        rg.all_reducts,
        rg.induce_rules,
        lambda table: rg.regions(table, 0),
        rg.DecisionTable.to_frame,
        lambda table: rg.evaluate(table, folds=2),
        lambda table: rg.rank_attributes(table, "relieff", sample=5),
        lambda table: rg.reduce(table, "discernibility"),
    ],
)
def test_a_method_that_needs_the_dense_table_names_the_cure(method, monkeypatch):
    table = rg.DecisionTable.from_arrays(*wide_cells(2000))
    monkeypatch.setattr(memory, "free_bytes", lambda: 10_000_000)
    with pytest.raises(rg.InputError, match=r"2,000 rows and 3,000 columns.*table\.select\("):
        method(table)
    assert method(table.select(rg.reduce(table))) is not None


def test_small_and_full_matrices_are_held_dense(monkeypatch):
    monkeypatch.undo()
    X, y = wide_cells()
    tables = (rg.DecisionTable.from_arrays(X[:n], y[:n]) for n in (100, None))
    assert [rg.reduce(table, backend="numpy").backend for table in tables] == ["numpy", "sparse"]
