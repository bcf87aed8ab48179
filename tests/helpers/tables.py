"""A frame with every kind of column, and the equality of two tables."""

import numpy as np
import pandas as pd

from roughgpu_kernels.table import to_host


def messy_frame(seed, n_rows):
    rng = np.random.default_rng(seed)

    def with_gaps(values):
        return pd.Series(values).mask(rng.random(n_rows) < 0.05)

    size, small = rng.normal(size=n_rows).round(3), rng.integers(0, 6, n_rows)
    return pd.DataFrame(
        {
            "word": with_gaps(rng.choice(["red", "green", "blue", "grün"], n_rows)),
            "size": with_gaps(size),
            "small": small,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 40, n_rows), "D"),
            "flag": rng.random(n_rows) < 0.5,
            "count": rng.integers(0, 4, n_rows),
            "class": np.array([*"dbca"])[(size > 0.3) + 2 * (small > 3)],
        }
    )


def assert_same_table(table, expected):
    """Rows of weight 0 may have any codes."""
    for name in "attributes", "decision", "domains", "n_rows", "total_weight", "n_input_rows":
        assert getattr(table, name) == getattr(expected, name), name
    assert np.array_equal(table.input_rows, expected.input_rows)
    ours, theirs = table.encoded.moved(to_host), expected.encoded.moved(to_host)
    assert (ours.sizes, ours.n_classes) == (theirs.sizes, theirs.n_classes)
    assert np.array_equal(ours.weights, theirs.weights)
    assert (ours.codes.dtype, ours.codes.shape) == (theirs.codes.dtype, theirs.codes.shape)
    present = slice(None) if ours.weights is None else ours.weights > 0
    assert np.array_equal(ours.codes[:, present], theirs.codes[:, present])
    assert np.array_equal(ours.classes[present], theirs.classes[present])
    assert (ours.codes.max(1) < ours.sizes).all()
