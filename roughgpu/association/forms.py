"""Baskets from lists of items, or from a one-hot frame in which only true is an item."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from roughgpu.association.baskets import Baskets
from roughgpu.encoding.column_encoder import sorted_values
from roughgpu.errors import InputError
from roughgpu.formatting import excerpt
from roughgpu.tables.decision_table import DecisionTable, weights_alone
from roughgpu.tables.row_selection import row_weights
from roughgpu_kernels.table import ROW, HostArray, code_type

TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "1"], True)
TRUTHS |= dict.fromkeys(["false", "f", "no", "n", "0"], False)


def baskets_of(data: Any, weights: Any) -> Baskets:
    if hasattr(data, "tocsc") and data.ndim == 2:
        matrix = data.tocsc(copy=True)
        matrix.sum_duplicates()
        spans = [slice(*span) for span in itertools.pairwise(matrix.indptr)]
        holders = [matrix.indices[s][_true(j, matrix.data[s])] for j, s in enumerate(spans)]
        names, n_rows = list[Any](range(len(holders))), matrix.shape[0]
    elif _is_one_hot(data):
        names, holders, n_rows = _from_one_hot(data)
    else:
        names, holders, n_rows = _from_lists(data)
    if not n_rows:
        raise InputError("There are no baskets. Give at least one.")
    return Baskets(names, holders, weights_alone(n_rows, weights))


def true_cells(table: DecisionTable) -> Baskets:
    """The baskets in a one-hot table without a decision."""
    holders = []
    for a, name in enumerate(table.attributes):
        codes = _true(name, np.array(table.domains[name].values, object))
        holders.append(np.flatnonzero(np.isin(table.encoded.host_column(a), codes)))
    return Baskets(table.attributes, holders, weights_alone(table.n_rows, row_weights(table)))


def _is_one_hot(data: Any) -> bool:
    if isinstance(data, np.ndarray):
        return data.ndim == 2 and data.dtype.kind in "biuf"
    return hasattr(data, "columns") or hasattr(data, "column_names")


def _from_one_hot(frame: Any) -> tuple[list[Any], list[HostArray], int]:
    if isinstance(frame, np.ndarray | pd.DataFrame):
        frame = pd.DataFrame(frame, copy=False)
        names, columns = list(frame.columns), (column for _, column in frame.items())
    else:
        names = list(getattr(frame, "column_names", None) or frame.columns)
        columns = (frame[name] for name in names)
    if {"support", "itemsets"} <= {*names}:
        raise InputError("A frame of itemsets has no baskets. Pass the itemsets themselves.")
    for name, times in Counter(names).most_common(1):
        if times > 1:
            raise InputError(f"{times} columns are named {name!r}. Give each item one column.")
    holders = [_true(name, np.asarray(column)) for name, column in zip(names, columns, strict=True)]
    return names, holders, len(frame)


def _true(name: Any, cells: HostArray) -> HostArray:
    """Where the cells of a one-hot column are true."""
    if cells.dtype == bool:
        return np.flatnonzero(cells).astype(ROW)
    try:
        codes, values = pd.factorize(cells)
    except TypeError:  # a column of lists
        raise InputError(f"Column {name!r} holds lists. Pass that column alone.") from None
    truths = [_truth(name, value) for value in values.tolist()]
    return np.flatnonzero(np.array([*truths, False])[codes]).astype(ROW)


def _truth(name: Any, value: Any) -> bool:
    if isinstance(value, Real | np.bool_) and value in (0, 1):
        return bool(value)
    if (text := str(value).casefold()) not in TRUTHS:
        raise InputError(
            f"One-hot baskets hold only true and false, or 1 and 0, but column {name!r} has "
            f"{excerpt(str(value))}.\nLeave that column out (--ignore). If items are values of "
            "columns, pass a DecisionTable (no --one-hot), and if rows list them, pass lists."
        )
    return TRUTHS[text]


def _from_lists(data: Any) -> tuple[list[Any], list[HostArray], int]:
    baskets = list(_lists(data))
    numbers = defaultdict[Any, int](itertools.count().__next__)  # twice as quick as pandas
    entries, lengths = itertools.chain.from_iterable(baskets), [*map(len, baskets)]
    try:
        codes = np.fromiter(map(numbers.__getitem__, entries), np.intp, sum(lengths))
    except TypeError as error:
        raise InputError(f"An item must be a word, a number or the like: {error}.") from None
    # Unlike a dictionary, pandas takes all NaNs for one. They and None become -1, which is no item.
    kinds, distinct = pd.factorize(np.fromiter(numbers, object))
    if len(distinct) and all(isinstance(item, bool | np.bool_) for item in distinct):
        raise InputError("The baskets hold only truth values. Pass one-hot rows as a frame.")
    names = sorted_values(set(distinct))
    ranks = {name: rank for rank, name in enumerate(names)}
    places = np.array([*map(ranks.get, distinct), len(names)], code_type(len(names) + 1))
    items = places.take(kinds).take(codes)
    order = np.argsort(items, kind="stable")
    items, rows = items[order], np.arange(len(baskets), dtype=ROW).repeat(lengths)[order]
    is_first = np.ones(len(items), bool)
    is_first[1:] = (items[1:] != items[:-1]) | (rows[1:] != rows[:-1])
    ends = items[is_first].searchsorted(np.arange(1, len(names) + 1, dtype=items.dtype))
    return names, np.split(rows[is_first], ends)[:-1], len(baskets)


def _lists(data: Any) -> Iterator[Any]:
    if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
        raise InputError(
            f"Itemsets come from a DecisionTable, a list of baskets or a one-hot frame, not from a "
            f"{type(data).__name__}. To read a file, use read_table."
        )
    if hasattr(data, "to_pylist"):  # Arrow's own values are wrapped
        data = data.to_pylist()
    for number, basket in enumerate(data):
        if isinstance(basket, list | tuple | set | frozenset):
            yield basket
        elif isinstance(basket, str | bytes | Mapping) or not isinstance(basket, Iterable):
            raise InputError(
                f"Basket {number} is {excerpt(str(basket))}, which is no list. Give each basket "
                "as a list of items, as ['milk', 'tea']."
            )
        else:
            yield basket.tolist() if isinstance(basket, np.ndarray) else list(basket)
