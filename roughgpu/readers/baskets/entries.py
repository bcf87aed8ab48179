"""What the readers of baskets hand over, and how they see the columns of a source."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from roughgpu.columns import arrow
from roughgpu.columns.indices import take
from roughgpu.columns.source import Categories, Column, Source, Text, missing_values, on_host
from roughgpu_kernels.table import ROW, HostArray


class Entries(NamedTuple):
    """Each entry puts one value in one basket. A basket may get a value twice, or none at all."""

    values: Sequence[Any]
    """Some may be equal, and some may not occur. ``None`` is no item."""
    codes: HostArray
    """(n_entries,): the position of each entry's value."""
    baskets: HostArray
    """(n_entries,): the number of each entry's basket."""
    n_baskets: int
    is_text: bool
    """Whether the values were written as text, and so may be numbers or other spellings."""
    notes: Sequence[str] = ()

    def with_notes(self, notes: Iterable[str]) -> "Entries":
        return self._replace(notes=[*notes, *self.notes])


def joined(arrays: Iterable[HostArray]) -> HostArray:
    return np.concatenate([np.empty(0, ROW), *arrays], dtype=ROW)


def categories(column: Column) -> Categories:
    """A column as Python's values, with ``None`` for the missing ones."""
    if isinstance(column := on_host(column), Categories):
        return column
    if isinstance(column, Text):
        texts, positions = arrow.distinct(column.values)
        is_missing = np.zeros(len(texts), bool)
        is_missing[positions[column.missing]] = True
        words = np.fromiter(texts.to_pylist(), object)
        words[is_missing] = None
        return Categories(words.tolist(), take(positions, column.indices))
    numbers, positions = distinct_numbers(column.values)
    values = numbers.tolist()
    if (missing := missing_values(column)) is not None and missing.any():
        values, positions = [*values, None], np.where(missing, np.intp(len(values)), positions)
    return Categories(values, take(positions, column.indices))


def distinct_numbers(numbers: HostArray) -> tuple[HostArray, HostArray]:
    """The different numbers in the order in which they appear, and the position of each."""
    bits = arrow.from_numpy(numbers.view(f"u{numbers.itemsize}"))
    different, positions = arrow.distinct(bits)
    return arrow.to_numpy(different).view(numbers.dtype), positions


def first_rows(source: Source, n_rows: int) -> list[list[str]]:
    """The first rows of a source as text, with an empty one for each missing cell."""
    columns = []
    for position in range(len(source.names)):
        values, indices, *_ = categories(source.column(position))
        cells = (values[index] for index in indices[:n_rows].tolist())
        columns.append(["" if cell is None else str(cell) for cell in cells])
    return [list(row) for row in zip(*columns, strict=True)]
