"""Seeded tables for the tests."""

import io
import zipfile

import numpy as np

import roughgpu as rg


def random_arrays(seed, rows=None, attributes=None):
    """A small table with ties, copied and constant columns, skew, and often conflicts."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(2, 40) if rows is None else rows
    attributes = rng.integers(1, 8) if attributes is None else attributes
    sizes = rng.integers(1, 5, attributes)
    X = (rng.random((rows, attributes)) ** rng.choice([1, 3]) * sizes).astype(int)
    if rng.random() < 0.4:
        X[:, -1] = X[:, 0]
    classes = rng.integers(2, 5)
    y = X @ rng.integers(0, 3, attributes) % classes
    noisy = rng.random(rows) < rng.choice([0, 0.1, 1])
    y[noisy] = rng.integers(0, classes, noisy.sum())
    return X, y


def table_of(X, y, **options):
    return rg.DecisionTable.from_arrays(X, y, **options)


def named(positions):
    return tuple(f"x{a}" for a in positions)


def decoded(table, name):
    """The values or bins of a column, row by row."""
    encoded = table.encoded
    codes = (
        encoded.classes if name == table.decision else encoded.codes[table.attributes.index(name)]
    )
    return [table.domains[name].values[code] for code in codes[: table.n_rows].tolist()]


def contents(table):
    """Everything that a table holds, for comparing two."""
    return table.attributes, table.decision, {name: decoded(table, name) for name in table.domains}


def zipped(files):
    """The bytes of a zip file with these names and contents."""
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def repeated(X, y, weights):
    """Rows and classes as lists, with each row as often as its weight says."""
    times = 1 if weights is None else weights
    return X.repeat(times, axis=0).tolist(), y.repeat(times).tolist()
