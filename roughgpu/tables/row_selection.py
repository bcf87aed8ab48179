"""Rows that a user names, by their positions in the input."""

from typing import Any

import numpy as np

from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.subtables import row_indices
from roughgpu_kernels.table import COUNT, HostArray


def chosen_rows(table: DecisionTable, rows: Any, name: str) -> HostArray:
    """For each row of the table, whether it is among some indices, or true in a mask."""
    chosen = np.zeros(table.n_input_rows, bool)
    chosen[row_indices(table, rows, name)] = True
    return chosen if table.input_rows is None else chosen[table.input_rows]


def row_weights(table: DecisionTable) -> HostArray | None:
    return None if table.encoded.weights is None else table.encoded.host_weights().astype(COUNT)
