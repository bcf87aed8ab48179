"""A table whose causes are known."""

import numpy as np
import pandas as pd


def two_causes(noise, rows=1000, seed=0):
    """``y`` follows ``x7`` and, less, ``x2``, but is reversed in the fraction ``noise`` of rows."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 3, (rows, 10))).add_prefix("x")
    is_yes = (frame.x2 + 2 * frame.x7 > 2) ^ (rng.random(rows) < noise)
    return frame.assign(y=np.where(is_yes, "yes", "no"))
