"""Reads baskets that are each in one cell: as a list, or as text with separators in it."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughgpu.readers.arrow_columns import arrow_column
from roughgpu.readers.baskets.entries import Entries, categories
from roughgpu.readers.baskets.layout import cell_separator, split_cell
from roughgpu.readers.text.sniff_header import SAMPLE_RECORDS
from roughgpu_kernels.table import ROW


def with_cells_split(entries: Entries) -> Entries:
    """The entries, split further if every basket has one and they are like ``"tea,milk"``."""
    if len(entries.codes) > entries.n_baskets or np.bincount(entries.baskets).max(initial=0) > 1:
        return entries
    texts = [value for value in entries.values if isinstance(value, str)]
    if (separator := cell_separator(texts[:SAMPLE_RECORDS])) == " ":
        return entries
    lists = [[] if value is None else split_cell(str(value), separator) for value in entries.values]
    sizes = np.fromiter(map(len, lists), np.intp, len(lists))
    lengths = sizes.take(entries.codes)
    shifts = (sizes.cumsum() - sizes).take(entries.codes) - (lengths.cumsum() - lengths)
    words: dict[str, int] = {}
    codes = np.array([words.setdefault(word, len(words)) for row in lists for word in row], ROW)
    codes = codes.take(shifts.repeat(lengths) + np.arange(lengths.sum()))
    note = f"Each basket is one cell, so its items were split at {separator!r}."
    baskets = entries.baskets.repeat(lengths)
    return Entries(list(words), codes, baskets, entries.n_baskets, True, [*entries.notes, note])


def list_columns(frame: Any) -> list[Any]:
    """As Arrow holds them, the columns of a pandas, polars or Arrow frame that may hold lists."""
    if not hasattr(frame, "iloc"):
        return list(pa.table(frame).columns)
    columns = (column for _, column in frame.items() if column.dtype.kind == "O")
    with suppress(pa.ArrowException):  # the readers of plain columns then say what is wrong
        return [
            pa.table([c], ["items"])[0] for c in columns if any(map(np.ndim, c.iloc[:9].to_numpy()))
        ]
    return []


def list_entries(columns: Iterable[Any]) -> Entries | None:
    """The baskets in the one Arrow column that holds lists, if there is just one."""
    kinds = pa.ListType | pa.LargeListType | pa.FixedSizeListType
    match [column for column in columns if isinstance(column.type, kinds)]:
        case [lists]:
            items, lengths = pc.list_flatten(lists), pc.list_value_length(lists).fill_null(0)
            baskets = np.arange(len(lists), dtype=ROW).repeat(lengths.to_numpy())
            values, codes, *_ = (
                categories(arrow_column(items, "items")) if len(items) else ([], baskets)
            )
            return Entries(values, codes, baskets, len(lists), is_text=False)
    return None
