"""Reads a column from a NumPy or CuPy array of one dimension."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from roughgpu.columns.source import Categories, Column, Numbers
from roughgpu.errors import CellTypeError, InputError
from roughgpu_kernels.table import Array, HostArray, code_type


def array_column(array: Array, name: str) -> Column:
    mask = None
    if isinstance(array, np.ma.MaskedArray):
        array, mask = array.data, np.ma.getmaskarray(array)
    if array.dtype.kind in "biufmM":
        return Numbers(array, missing=mask)
    if array.dtype.kind in "cV":
        raise InputError(f"Column {name!r} has type {array.dtype}. Use real numbers or text.")

    import pandas as pd

    try:
        indices, values = pd.factorize(
            pd.Series(array, dtype=object if array.dtype.kind == "O" else None)
        )
    except TypeError as error:
        raise CellTypeError(
            f"Column {name!r} holds an {error}. Use one plain value a cell: each in the argument "
            "must be a string, a date or a number."
        ) from None
    if mask is not None:
        indices[mask] = -1
    plain = [v.item() if isinstance(v, np.number | np.bool_) else v for v in values]
    return in_use(plain, indices)._replace(untyped=True)


def in_use(values: Sequence[Any], indices: HostArray) -> Categories:
    """Categories with only the values that occur, and ``None`` for the index -1."""
    values = [*values, None]
    occurs = np.zeros(len(values), bool)
    occurs[indices] = True
    ranks = (occurs.cumsum() - 1).astype(code_type(int(occurs.sum())))
    return Categories(list(itertools.compress(values, occurs)), ranks[indices])
