"""Generated tables, and the backends to run them on.

The planted table has even values and few blocks that matter, the noisy one leaves every row
alone in its block, and the skewed one has a few huge blocks. In the one-hot table most rows add to
one counter, and in the inconsistent one equal rows differ in class.
"""

import numpy as np

import roughgpu as rg
from roughgpu.backends import dispatch

CAUSES = tuple(f"x{j}" for j in range(0, 48, 6))
SIZES = 2 + np.arange(50) % 7
MAX_NUMPY_ROWS = 100_000


def planted(rows, noise=0.0, seed=0):
    """50 columns, of which 8 decide 4 classes; a share ``noise`` of rows gets a random class."""
    rng = np.random.default_rng(seed)
    X = np.empty((rows, len(SIZES)), np.uint8, order="F")
    for j, size in enumerate(SIZES):
        X[:, j] = rng.integers(0, size, rows, np.uint8)
    return X, _classes(X, rng, noise)


def skewed(rows):
    """The planted table with nine in ten rows copied from 100 rows, so a few blocks are huge."""
    X, y = planted(rows, noise=0.01)
    rng = np.random.default_rng(1)
    source = np.where(rng.random(rows) < 0.9, rng.integers(0, 100, rows) % rows, np.arange(rows))
    for column in X.T:
        column[:] = column[source]
    return X, y[source]


def one_hot(rows):
    """Five variables of ten uneven values, as 50 columns of 0 and 1. Three decide the class."""
    rng = np.random.default_rng(0)
    values = (rng.random((5, rows), np.float32) ** 3 * 10).astype(np.uint8)
    X = np.array([variable == value for variable in values for value in range(10)], np.uint8).T
    return X, rng.integers(0, 4, (10, 10, 10), np.uint8)[tuple(values[:3])]


def inconsistent(rows):
    """The planted table with each row four times, and a random class for a tenth of all rows."""
    X, y = planted(-(-rows // 4))
    X, y = np.tile(X.T, 4)[:, :rows].T, np.tile(y, 4)[:rows]
    return X, with_noise(y, np.random.default_rng(1), 0.1)


def with_noise(y, rng, share):
    """The classes, with random ones for a fraction of the rows."""
    y, noisy = y.copy(), rng.random(len(y)) < share
    y[noisy] = rng.integers(0, 4, noisy.sum(), np.uint8)
    return y


def _classes(X, rng, noise):
    causes = np.arange(8) * 6
    y = rng.integers(0, 4, SIZES[causes], np.uint8)[tuple(X[:, causes].T)]
    return with_noise(y, rng, noise)


GENERATORS = {
    "planted": planted,
    "noisy": lambda rows: planted(rows, 0.01),
    "skewed": skewed,
    "one-hot": one_hot,
    "inconsistent": inconsistent,
}


def prepare(backend, rows, data):
    """Arrays for a benchmark. Raises what asv takes for a skip if the backend is not for them."""
    if dispatch.why_unavailable(backend) or (backend == "numpy" and rows > MAX_NUMPY_ROWS):
        raise NotImplementedError
    return GENERATORS[data](rows)


def build(backend, X, y):
    with rg.config_context(backend=backend):
        return rg.DecisionTable.from_arrays(X, y)
