"""Groups equal rows while a table is being encoded, before any backend holds it."""

from collections.abc import Iterable

import numpy as np

from roughgpu_kernels.table import KEY, HostArray


def block_numbers(columns: Iterable[tuple[HostArray, int]], n_rows: int) -> HostArray:
    """A number from 0 for each row's block, given columns of codes and how many codes each has."""
    keys, n_keys = np.zeros(n_rows, KEY), 1
    for codes, size in columns:
        if n_keys * size >= 1 << 63:
            keys, n_keys = np.unique(keys, return_inverse=True)[1], n_rows
        keys, n_keys = keys * size + codes, n_keys * size
    return np.unique(keys, return_inverse=True)[1]
