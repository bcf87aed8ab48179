"""Rows that a user names, by their positions in the input."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from roughgpu.errors import InputError
from roughgpu.tables.decision_table import DecisionTable
from roughgpu_kernels.table import COUNT, HostArray


def chosen_rows(table: DecisionTable, rows: Any, name: str) -> HostArray:
    """For each row of the table, whether it is among some indices, or true in a mask."""
    chosen = _mask(table.n_input_rows, rows, name)
    return chosen if table.input_rows is None else chosen[table.input_rows]


def row_weights(table: DecisionTable) -> HostArray | None:
    return None if table.encoded.weights is None else table.encoded.host_weights().astype(COUNT)


def _mask(n_rows: int, rows: Any, name: str) -> HostArray:
    is_array = hasattr(rows, "__array__") or not isinstance(rows, Iterable)
    indices = np.asarray(rows) if is_array else np.array([*rows], object)
    if indices.dtype == object and all(
        isinstance(i, int | np.integer | np.bool_) for i in indices.flat
    ):
        indices = np.array(indices.tolist())
    if indices.dtype == bool and indices.shape == (n_rows,):
        return indices
    if indices.ndim != 1 or (len(indices) and indices.dtype.kind not in "iu"):
        raise InputError(f"{name} must list whole row indices, not {str(rows)[:60]}.")
    if (outside := indices[(indices < 0) | (indices >= n_rows)]).size:
        raise InputError(
            f"{name} has the row index {outside[0]}, but rows run from 0 to {n_rows - 1:,}."
        )
    chosen = np.zeros(n_rows, bool)
    chosen[indices.astype(np.intp)] = True
    return chosen
