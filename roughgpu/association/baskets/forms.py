"""Baskets from lists of items, or from a one-hot frame in which only true is an item."""

import functools
import itertools
import operator
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from roughgpu.association.baskets import Baskets, PackedRows, end_to_end
from roughgpu.association.items import ItemRows
from roughgpu.encoding.column_encoder import sorted_values
from roughgpu.errors import InputError
from roughgpu.formatting import excerpt
from roughgpu.tables.decision_table import DecisionTable, weights_alone
from roughgpu.tables.row_selection import row_weights
from roughgpu_kernels.table import ROW, HostArray

BATCH = 1 << 13
TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "1"], True)
TRUTHS |= dict.fromkeys(["false", "f", "no", "n", "0"], False)


def baskets_of(data: Any, weights: Any) -> Baskets:
    if weights is None and _is_matrix_of_truths(data):
        rows = PackedRows.of(np.asarray(data))
        items = _checked(list(pd.DataFrame(data, copy=False).columns))
        return Baskets(items, rows, weights_alone(len(data), None))
    if hasattr(data, "tocsc") and data.ndim == 2:
        names, holders, edges, n_rows = _from_sparse(data)
    elif _is_one_hot(data):
        names, by_item, n_rows = _from_one_hot(data)
        holders, edges = end_to_end(by_item)
    else:
        names, holders, edges, n_rows = _from_lists(data)
    if not n_rows:
        raise InputError("There are no baskets. Give at least one.")
    table = weights_alone(n_rows, weights)
    return Baskets(names, ItemRows.of(holders, edges, table), table)


def true_cells(table: DecisionTable) -> Baskets:
    """The baskets in a one-hot table without a decision."""
    holders = []
    for a, name in enumerate(table.attributes):
        codes = _true(name, np.array(table.domains[name].values, object))
        holders.append(np.flatnonzero(np.isin(table.encoded.host_column(a), codes)))
    weights = weights_alone(table.n_rows, row_weights(table))
    return Baskets(table.attributes, ItemRows.of(*end_to_end(holders), weights), weights)


def _is_matrix_of_truths(data: Any) -> bool:
    if isinstance(data, pd.DataFrame):
        return not data.empty and all(dtype == np.dtype(bool) for dtype in data.dtypes)
    return type(data) is np.ndarray and data.ndim == 2 and data.dtype == bool and data.size > 0


def _from_sparse(data: Any) -> tuple[Sequence[Any], HostArray, HostArray, int]:
    matrix = data.tocsc(copy=True)
    matrix.sum_duplicates()
    holders, edges, (n_rows, n_items) = matrix.indices, matrix.indptr, matrix.shape
    if not (matrix.data == 1).all():
        spans = enumerate(itertools.starmap(slice, itertools.pairwise(edges)))
        holders, edges = end_to_end([holders[s][_true(j, matrix.data[s])] for j, s in spans])
    return range(n_items), holders, edges, n_rows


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
    named = zip(_checked(names), columns, strict=True)
    return names, [_true(name, np.asarray(column)) for name, column in named], len(frame)


def _checked(names: list[Any]) -> list[Any]:
    """The names of one-hot columns, if each is an item."""
    if {"support", "itemsets"} <= {*names}:
        raise InputError("A frame of itemsets has no baskets. Pass the itemsets themselves.")
    for name, times in Counter(names).most_common(1):
        if times > 1:
            raise InputError(f"{times} columns are named {name!r}. Give each item one column.")
    return names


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


def _from_lists(data: Any) -> tuple[Sequence[Any], HostArray, HostArray, int]:
    is_plain = type(data) is list and {*map(type, data)} <= {list, tuple, set, frozenset}
    baskets = data if is_plain else list(_lists(data))
    lengths = np.fromiter(map(len, baskets), np.intp, len(baskets))
    entries: list[Any] = functools.reduce(operator.iadd, baskets, [])
    try:
        codes, numbers, names = _by_value(entries) or _by_dictionary(entries)
    except TypeError as error:
        raise InputError(f"An item must be a word, a number or the like: {error}.") from None
    if names and all(isinstance(item, bool | np.bool_) for item in names):
        raise InputError("The baskets hold only truth values. Pass one-hot rows as a frame.")
    return names, *_by_item(numbers, codes, lengths, len(names)), len(baskets)


def _by_value(entries: list[Any]) -> tuple[HostArray, HostArray, list[Any]] | None:
    """As ``_by_dictionary``, if the entries are small whole numbers, which are their own codes."""
    try:
        codes = np.asarray(array("I", entries))
    except (TypeError, OverflowError):
        return None
    if (n_codes := int(codes.max(initial=0)) + 1) > len(codes):
        return None
    is_new, by_code = np.ones(n_codes, bool), np.empty(n_codes, object)
    for start in range(0, len(codes), BATCH):
        places = start + np.flatnonzero(is_new.take(codes[start : start + BATCH]))[::-1]
        by_code[codes[places]] = np.fromiter(map(entries.__getitem__, places.tolist()), object)
        is_new[codes[places]] = False
    names = by_code[~is_new].tolist()
    if (types := set(map(type, names))) == {int}:
        names = np.flatnonzero(~is_new).tolist()  # the same, but near each other in memory
    elif not all(issubclass(kind, Integral) for kind in types):
        return None
    return codes, (~is_new).cumsum() - 1, names


def _by_dictionary(entries: list[Any]) -> tuple[HostArray, HostArray, list[Any]]:
    """The code of each entry, the item number of each code, and the items in order."""
    seen, codes = defaultdict[Any, int](itertools.count().__next__), array("I")
    for start in range(0, len(entries), BATCH):
        batch = entries[start : start + BATCH]
        looked_up = operator.itemgetter(*batch)(seen)  # twice as quick as map, or pandas
        codes += array("I", looked_up if len(batch) > 1 else [looked_up])
    # Unlike a dictionary, pandas takes all NaNs for one. They and None become -1, which is no item.
    kinds, distinct = pd.factorize(np.fromiter(seen, object))
    names = sorted_values(set(distinct))
    ranks = {name: rank for rank, name in enumerate(names)}
    return np.asarray(codes), np.array([*map(ranks.get, distinct), len(names)]).take(kinds), names


def _by_item(
    numbers: HostArray, codes: HostArray, lengths: HostArray, n_items: int
) -> tuple[HostArray, HostArray]:
    """The holders and edges of ``ItemRows``, from the entries of each basket in turn.

    The item of an entry is ``numbers[code]``, where ``n_items`` stands for none.
    """
    row_bits = len(lengths).bit_length()
    key = np.promote_types(np.min_scalar_type((n_items + 1) << row_bits), np.uint32)
    keys = (numbers << row_bits).astype(key).take(codes)
    keys |= np.arange(len(lengths), dtype=key).repeat(lengths)
    keys.sort()
    if (is_repeat := keys[1:] == keys[:-1]).any():
        keys = keys[np.append(True, ~is_repeat)]
    edges = keys.searchsorted(np.arange(n_items + 1, dtype=key) << row_bits)
    keys &= (1 << row_bits) - 1
    return keys[: edges[-1]], edges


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
