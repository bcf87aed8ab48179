"""Baskets from a matrix with a column for each item, of truth values or of quantities."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from roughgpu.association.baskets.item_rows import BasketItems, PackedRows, end_to_end
from roughgpu.errors import InputError
from roughgpu.formatting import excerpt
from roughgpu.readers.baskets.layout import BASKET_NAME
from roughgpu.readers.baskets.marks import TRUTHS
from roughgpu.tables.decision_table import DecisionTable, weights_alone
from roughgpu.tables.row_selection import row_weights
from roughgpu_kernels.table import ROW, HostArray

MIN_ROWS = 8
"""Fewer rows may look like numbered or padded lists of items by chance."""
CURE = (
    "If items are values of columns, pass a DecisionTable (no --one-hot), and if rows list them, "
    "use read_baskets (--baskets)."
)


def true_cells(table: DecisionTable) -> BasketItems:
    """The baskets in a one-hot table without a decision."""
    values = (np.array(table.domains[name].values, object) for name in table.attributes)
    columns = ((table.encoded.host_column(a), known) for a, known in enumerate(values))
    holders = _holders(table.attributes, columns, table.n_rows)
    return BasketItems.of(table.attributes, *holders, table.n_rows, row_weights(table))


def is_matrix_of_truths(data: Any) -> bool:
    if isinstance(data, pd.DataFrame):
        return not data.empty and all(dtype == np.dtype(bool) for dtype in data.dtypes)
    return type(data) is np.ndarray and data.ndim == 2 and data.dtype == bool and data.size > 0


def from_truths(matrix: Any) -> BasketItems:
    items = _checked(list(pd.DataFrame(matrix, copy=False).columns))
    return BasketItems(items, PackedRows.of(np.asarray(matrix)), weights_alone(len(matrix), None))


def from_sparse(data: Any) -> tuple[Sequence[Any], HostArray, HostArray, int]:
    matrix = data.tocsc(copy=True)
    matrix.sum_duplicates()
    holders, edges, (n_rows, n_items) = matrix.indices, matrix.indptr, matrix.shape
    if not (is_item := matrix.data > 0).all():
        holders, edges = holders[is_item], np.flatnonzero(is_item).searchsorted(edges)
    return range(n_items), holders, edges, n_rows


def is_one_hot(data: Any) -> bool:
    if isinstance(data, np.ndarray):
        return data.ndim == 2 and data.dtype.kind in "biuf"
    return hasattr(data, "columns") or hasattr(data, "column_names")


def from_dense(frame: Any) -> tuple[Sequence[Any], HostArray, HostArray, int]:
    if isinstance(frame, np.ndarray | pd.DataFrame):
        frame = pd.DataFrame(frame, copy=False)
        names, columns = list(frame.columns), (column for _, column in frame.items())
    else:
        names = list(getattr(frame, "column_names", None) or frame.columns)
        columns = (frame[name] for name in names)
    coded = map(_coded, _checked(names), map(np.asarray, columns))
    return names, *_holders(names, coded, len(frame)), len(frame)


def _checked(names: list[Any]) -> list[Any]:
    """The names of one-hot columns, if each is an item."""
    if {"support", "itemsets"} <= {*names}:
        raise InputError("A frame of itemsets has no baskets. Pass the itemsets themselves.")
    for name, times in Counter(names).most_common(1):
        if times > 1:
            raise InputError(f"{times} columns are named {name!r}. Give each item one column.")
    return names


def _coded(name: Any, cells: HostArray) -> tuple[HostArray, HostArray]:
    """Each cell's position among the different values, or -1 if it is missing, and those values."""
    if cells.dtype == bool:
        return cells.view(np.uint8), np.array([False, True])
    try:
        codes, values = pd.factorize(cells)
    except TypeError:  # a column of lists
        raise InputError(f"Column {name!r} holds lists. Pass that column alone.") from None
    return codes, values


def _holders(
    names: Sequence[Any], columns: Iterable[tuple[HostArray, HostArray]], n_rows: int
) -> tuple[HostArray, HostArray]:
    """The holders and edges of ``ItemRows``, from the codes and values of each item's column."""
    holders, has_quantities, has_ended, is_padded = [], False, np.zeros(n_rows, bool), True
    for name, (codes, values) in zip(names, columns, strict=True):
        quantities = np.array([*(_quantity(name, value) for value in values.tolist()), np.nan])
        _refuse_labels(name, quantities, n_rows)
        holders.append(np.flatnonzero((quantities > 0).take(codes)).astype(ROW))
        has_quantities |= bool((quantities > 1).any())
        if is_padded:
            is_missing = np.isnan(quantities).take(codes)
            has_ended, is_padded = is_missing, bool(is_missing[has_ended].all())
    is_full = all(len(rows) == n_rows for rows in holders)
    if has_quantities and (is_full or (is_padded and has_ended.sum() >= MIN_ROWS)):
        sign = "No cell is 0" if is_full else "Cells are missing only at the ends of rows"
        raise InputError(f"{sign}, so the columns hold no quantities of items.\n{CURE}")
    return end_to_end(holders)


def _refuse_labels(name: Any, quantities: HostArray, n_rows: int) -> None:
    """Raise for a column that numbers the baskets, and would be an item that they all have."""
    all_differ = np.count_nonzero(quantities >= 0) == n_rows >= MIN_ROWS
    if all_differ or ((quantities > 1).any() and BASKET_NAME.fullmatch(str(name))):
        raise InputError(
            f"Column {name!r} seems to number the rows, and to hold no quantities of an item.\n"
            f"Leave that column out (--ignore). {CURE}"
        )


def _quantity(name: Any, value: Any) -> float:
    if value is None:
        return np.nan
    try:
        return TRUTHS[text] if (text := str(value).casefold()) in TRUTHS else float(text)
    except ValueError:
        raise InputError(
            f"One-hot baskets hold only truth values or quantities, but column {name!r} has "
            f"{excerpt(str(value))}.\nLeave that column out (--ignore). {CURE}"
        ) from None
