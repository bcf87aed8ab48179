"""A table whose causes are known."""

import numpy as np
import pandas as pd


def two_causes(noise, rows=1000, seed=0):
    """``y`` follows ``x7`` and, less, ``x2``, but is reversed in the fraction ``noise`` of rows."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 3, (rows, 10))).add_prefix("x")
    is_yes = (frame.x2 + 2 * frame.x7 > 2) ^ (rng.random(rows) < noise)
    return frame.assign(y=np.where(is_yes, "yes", "no"))


def assorted(seed, rows=None):
    """A small table of numbers and words, with gaps, copies, XORs and often a rare class.

    Returns its frame, and each row's weight.
    """
    rng = np.random.default_rng(seed)
    rows = rows or int(rng.choice([12, 40, 90, 160, 260]))
    sizes = rng.choice([1, 2, 2, 2, 2, 3, 3, 4, 7], rng.integers(4, 8))
    sizes[:3] = 2 if seed % 4 == 0 else np.maximum(sizes[:3], 2)
    X = (rng.random((rows, len(sizes))) ** rng.choice([1, 1, 2]) * sizes).astype(int)
    n_classes = rng.integers(2, 6)
    y = [
        X[:, : rng.integers(2, 4)].sum(axis=1) % 2 + 2 * (X[:, 3] > 0) * rng.integers(2),
        (X[:, :3].sum(axis=1) * n_classes / sizes[:3].sum()).astype(int),
        rng.integers(0, n_classes, sizes[:3])[tuple(X[:, :3].T)],
        (X[:, 0] + X[:, 1] * X[:, 2] > 1).astype(int),
    ][seed % 4]
    y = np.where(rng.random(rows) < rng.choice([0, 0.1, 0.3]), rng.integers(0, n_classes, rows), y)
    if rng.random() < 0.3:
        y[:2] = 9
    if rng.random() < 0.6:
        X[:, -1] = np.where(rng.random(rows) < rng.choice([0, 0.2]), X[:, -1], X[:, 0])
    frame = pd.DataFrame(X[:, rng.permutation(len(sizes))]).add_prefix("x")
    for name in frame:
        column = frame[name].map("v{}".format) if rng.random() < 0.4 else frame[name]
        frame[name] = column.mask(rng.random(rows) < rng.choice([0, 0, 0, 0.1]))
    weights = rng.integers(0, 3, rows) if rng.random() < 0.3 else np.ones(rows, int)
    return frame.assign(y=[f"c{q}" for q in y]), weights
