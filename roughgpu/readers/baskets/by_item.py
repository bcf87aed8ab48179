"""Reads baskets from a table that has a row for each item of each basket."""

import functools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from roughgpu.columns import arrow
from roughgpu.columns.indices import take
from roughgpu.columns.source import (
    MISSING_NUMBERS,
    Categories,
    Column,
    Source,
    Text,
    missing_values,
    on_host,
)
from roughgpu.errors import InputError
from roughgpu.formatting import excerpt, pluralize
from roughgpu.readers.baskets.by_line import position_of
from roughgpu.readers.baskets.entries import Entries, categories, distinct_numbers
from roughgpu.readers.baskets.marks import SEEMS_BASKETS
from roughgpu_kernels.table import ROW, HostArray

QUANTITY_NAME = re.compile(r"(?i)quantity|qty")
NEGLIGIBLE = 1e-9
"""Quantities like 0.1 + 0.2 - 0.3 cancel only so nearly."""


def item_entries(
    source: Source, basket: Sequence[str], item: str, quantity: str | None, ignore: Sequence[str]
) -> Entries:
    """The columns in ``basket`` together tell the baskets apart."""
    names = source.names
    keys, items = [position_of(name, names) for name in basket], position_of(item, names)
    if items in keys:
        raise InputError(f"Column {names[items]!r} cannot be both basket and item. Name two.")
    baskets, is_unknown = _basket_numbers(source, keys)
    values, codes, *_ = categories(column := source.column(items))
    notes = [note for note in source.notes if not note.startswith(SEEMS_BASKETS)]
    is_entry = ~is_unknown
    if n_unknown := int(is_unknown.sum()):
        first = source.place(int(is_unknown.argmax()))
        notes.append(f"Left out {pluralize(n_unknown, 'row')} without a basket, from {first} on.")
    n_baskets = int(baskets.max()) + 1
    if (position := _quantity_column(names, quantity, ignore, {*keys, items})) is not None:
        is_kept = _are_kept(baskets, codes, _quantities(source, position))
        if n_returned := int((is_entry & ~is_kept).sum()):
            notes.append(
                f"Left out {pluralize(n_returned, 'row')} of items whose {names[position]!r} in "
                "their basket adds up to 0 or less. To keep them, ignore that column (--ignore)."
            )
        is_entry &= is_kept
    if not is_entry.all():
        codes, baskets = codes[is_entry], baskets[is_entry]
    return Entries(values, codes, baskets, n_baskets, isinstance(column, Text), notes)


def _basket_numbers(source: Source, keys: Sequence[int]) -> tuple[HostArray, HostArray]:
    """Each row's basket, numbered as they appear, and whether a cell that tells it is missing."""
    by_key, is_unknown = [], np.zeros(source.n_rows, bool)
    for position in keys:
        column = on_host(source.column(position))
        missing = missing_values(column)
        if isinstance(column, Text):
            missing = column.missing | arrow.among(column.values, MISSING_NUMBERS)
        if missing is not None and missing.any():
            is_unknown |= take(missing, column.indices)
        by_key.append(_labels(column))
    numbers = functools.reduce(lambda one, other: _numbered(_paired(one, other)), by_key)
    if is_unknown.any():  # those rows count as the first that has a basket, and so add none
        numbers = _numbered(np.where(is_unknown, numbers[is_unknown.argmin()], numbers))
    return numbers, is_unknown


def _paired(one: HostArray, other: HostArray) -> HostArray:
    return one.astype(np.int64) << 32 | other


def _labels(column: Column) -> HostArray:
    if isinstance(column, Categories):
        positions: dict[Any, int] = {}
        firsts = [positions.setdefault(value, i) for i, value in enumerate(column.values)]
        return _numbered(take(np.array(firsts), column.indices))
    return _numbered(column.values if column.indices is None else column.indices)


def _numbered(cells: Any) -> HostArray:
    """Numbers for the cells in the order in which they appear. A run is looked up only once."""
    is_new = np.ones(len(cells), bool)
    if isinstance(cells, np.ndarray):
        is_new[1:] = cells[1:] != cells[:-1]
        numbers = distinct_numbers(cells[is_new])[1]
    else:
        is_new[1:] = arrow.to_numpy(pc.not_equal(cells[1:], cells[:-1]))
        numbers = arrow.distinct(arrow.where(cells, is_new))[1]
    return numbers.astype(ROW).repeat(np.diff(np.flatnonzero(is_new), append=len(cells)))


def _quantity_column(
    names: Sequence[str], quantity: str | None, ignore: Sequence[str], in_use: set[int]
) -> int | None:
    taken = in_use | {position_of(name, names) for name in ignore}
    if quantity is not None:
        return position_of(quantity, names)
    named = (j for j, name in enumerate(names) if QUANTITY_NAME.fullmatch(name))
    return next((j for j in named if j not in taken), None)


def _quantities(source: Source, position: int) -> HostArray:
    """Each row's quantity, which is 1 where it is missing."""
    values, indices, *_ = categories(source.column(position))
    numbers = np.ones(len(values))
    for i, value in enumerate(values):
        if value is None or value in MISSING_NUMBERS:
            continue
        try:
            numbers[i] = float(value.replace(",", ".") if isinstance(value, str) else value)
        except (TypeError, ValueError):
            place = source.place(int((indices == i).argmax()))
            raise InputError(
                f"Column {source.names[position]!r} has {excerpt(str(value))} in {place}, which is "
                "no quantity. Correct it, or ignore the column (--ignore)."
            ) from None
    return take(numbers, indices)


def _are_kept(baskets: HostArray, codes: HostArray, quantities: HostArray) -> HostArray:
    """For each row, whether the quantities of its item in its basket add up to more than 0."""
    is_kept = quantities > 0
    has_return = np.zeros(int(baskets.max()) + 1, bool)
    has_return[baskets[~is_kept]] = True
    rows = np.flatnonzero(has_return.take(baskets))
    pairs = np.unique(_paired(baskets[rows], codes[rows]), return_inverse=True)[1]
    is_kept[rows] = (np.bincount(pairs, quantities[rows]) > NEGLIGIBLE)[pairs]
    return is_kept
