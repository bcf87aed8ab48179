"""The twin of a sparse table is the dense one, which the other tests check against the oracles."""

import numpy as np
import pytest

import roughgpu as rg
from roughgpu.backends.sparse import table as sparse_table
from roughgpu.encoding.wide import sparse_encoder
from roughgpu.reducts.significant import scans, selection


@pytest.fixture(autouse=True)
def _held_sparse(monkeypatch):
    """Small tables stay sparse too, and take several slabs. Only pairs are scanned, for speed."""
    monkeypatch.setattr(sparse_table, "SMALL_BYTES", 0)
    monkeypatch.setattr(sparse_table, "MAX_GROWTH", 0)
    monkeypatch.setattr(sparse_encoder, "SLAB_ENTRIES", 700)
    monkeypatch.setattr(scans, "BUDGETS", {2: 1 << 33})
    monkeypatch.setattr(selection, "BUDGETS", scans.BUDGETS)


def random_cells(seed, kind, rows=240, columns=14):
    """Columns from empty to full, some equal rows, and classes that follow the last three."""
    rng = np.random.default_rng(seed)
    shape = rows, columns
    values = {
        "flags": np.ones(shape, bool),
        "counts": rng.integers(1, 4, shape, np.uint8),
        "signed": rng.integers(-30, 30, shape),
        "floats": rng.normal(1, 1, shape).astype(np.float32),
        "gaps": np.where(rng.random(shape) < 0.02, np.nan, rng.normal(size=shape).round(1)),
    }[kind]
    fractions = np.r_[0, 1, 0.95, rng.random(columns - 6) ** 3, 0.3, 0.3, 0.4]
    X = np.where(rng.random(shape) < fractions, values, values.dtype.type(0))
    X[rng.integers(0, rows, 20)] = X[rng.integers(0, rows, 20)]
    y = ((X[:, -1] > 0) ^ (X[:, -2] > 0)) + 2 * (X[:, -3] > 0)
    return X, np.where(rng.random(rows) < 0.1 * (seed % 2), rng.integers(0, 5, rows), y)


def twins(X, y, **options):
    """The table of some cells as a sparse array, and as a dense one."""
    from scipy.sparse import csr_array

    sparse = rg.DecisionTable.from_arrays(csr_array(X), y, **options)
    assert isinstance(sparse.encoded, sparse_table.SparseTable)
    return sparse, rg.DecisionTable.from_arrays(X, y, **options)


def assert_same_table(table, expected):
    assert table.encoder == expected.encoder
    assert repr(table.domains) == repr(expected.domains)
    assert table.to_dict() | {"bytes": 0} == expected.to_dict() | {"bytes": 0}
    assert table.notes == expected.notes
    assert np.array_equal(table.input_rows, expected.input_rows)
    ours, theirs = table.encoded, expected.encoded
    assert np.array_equal(ours.host_weights(), theirs.host_weights())
    assert (ours.sizes, ours.n_classes) == (theirs.sizes, theirs.n_classes)
    rows = np.flatnonzero(ours.host_weights())
    assert np.array_equal(ours.codes[:, rows], theirs.codes[:, rows])
    assert np.array_equal(ours.classes[rows], theirs.classes[rows])
