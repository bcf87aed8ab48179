"""Baskets from lists of items, and from whatever else the search for itemsets is given."""

import functools
import itertools
import operator
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from roughgpu.association.baskets import one_hot
from roughgpu.association.baskets.item_rows import BasketItems, by_item
from roughgpu.encoding.column_encoder import sorted_values
from roughgpu.errors import InputError
from roughgpu.formatting import excerpt
from roughgpu_kernels.table import ROW, HostArray

BATCH = 1 << 13


def baskets_of(data: Any, weights: Any) -> BasketItems:
    if weights is None and one_hot.is_matrix_of_truths(data):
        return one_hot.from_truths(data)
    if hasattr(data, "tocsc") and data.ndim == 2:
        return BasketItems.of(*one_hot.from_sparse(data), weights)
    if one_hot.is_one_hot(data):
        return BasketItems.of(*one_hot.from_dense(data), weights)
    return BasketItems.of(*_from_lists(data), weights)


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
    rows = np.arange(len(baskets), dtype=ROW).repeat(lengths)
    return names, *by_item(numbers, codes, rows, len(baskets), len(names)), len(baskets)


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


def _lists(data: Any) -> Iterator[Any]:
    if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
        raise InputError(
            f"Itemsets come from a DecisionTable, a list of baskets or a one-hot frame, not from a "
            f"{type(data).__name__}. To read a file, use read_table or read_baskets."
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
