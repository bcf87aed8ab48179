"""Made-up tables in which quantile bins hide some classes."""

import numpy as np
import pandas as pd


def with_rare_classes(seed, n_rows=1500):
    """A column ``x`` with ties or gaps, and classes ``y`` that fill its bands more or less."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n_rows)
    x = [x, x.round(6), (x * 40).round(), np.maximum(x, -0.3)][seed % 4]
    y, order = rng.integers(0, 2, n_rows), np.argsort(x, kind="stable")
    for label in range(2, 7):
        width = rng.integers(4, n_rows // 25)
        for start in rng.integers(-width, n_rows, rng.integers(1, 3)).clip(0):
            band = order[start : start + width]
            y[band[rng.random(len(band)) < rng.choice([0.5, 1])]] = label
        y[rng.integers(0, n_rows, rng.choice([0, 10]))] = label
    return pd.DataFrame({"x": np.where(rng.random(n_rows) < seed % 2 / 10, np.nan, x), "y": y})
