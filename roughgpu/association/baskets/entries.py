"""Turns what a reader found into baskets: which values are one item, and which baskets have it."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from roughgpu.association.baskets.item_rows import by_item
from roughgpu.association.baskets.results import Baskets
from roughgpu.columns.letter_case import settle_case
from roughgpu.columns.options import Options
from roughgpu.columns.source import MISSING, MISSING_NUMBERS, Categories
from roughgpu.encoding.column_encoder import sorted_values
from roughgpu.errors import InputError
from roughgpu.formatting import pluralize
from roughgpu.readers.baskets.entries import Entries

INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,17})(\.0)?")
"""pandas writes the integers of a column that has gaps as 1.0."""


def from_entries(entries: Entries, options: Options) -> Baskets:
    values, notes = _items_of_values(entries, options)
    items = sorted_values({*values} - {None})
    ranks = {item: rank for rank, item in enumerate(items)}
    numbers = np.array([ranks.get(value, len(items)) for value in values], np.intp)
    holders, edges = by_item(numbers, entries.codes, entries.baskets, entries.n_baskets, len(items))
    in_use = np.flatnonzero(np.diff(edges))
    items, edges = [items[i] for i in in_use.tolist()], np.append(edges[in_use], len(holders))

    is_filled = np.zeros(entries.n_baskets, bool)
    is_filled[holders] = True
    if not (n_baskets := int(np.count_nonzero(is_filled))):
        raise InputError("\n".join(["No basket has an item. Give at least one.", *entries.notes]))
    if n_empty := entries.n_baskets - n_baskets:
        holders = (is_filled.cumsum() - 1).astype(holders.dtype).take(holders)
        notes.append(f"Left out {pluralize(n_empty, 'empty basket')}, which supports do not count.")
    return Baskets(items, holders, edges, n_baskets, [*entries.notes, *notes])


def _items_of_values(entries: Entries, options: Options) -> tuple[Sequence[Any], list[str]]:
    """The item that each value stands for, or ``None``, and any notes on spellings."""
    marks = {*MISSING, *options.missing, *map(str, options.missing)}
    values = [None if value in marks else value for value in entries.values]
    if not entries.is_text:
        return [int(v) if isinstance(v, float) and v.is_integer() else v for v in values], []
    numbers = [None if word in MISSING_NUMBERS else word for word in values]
    if any(numbers) and all(INTEGER.fullmatch(word) for word in numbers if word):
        return [word and int(word.removesuffix(".0")) for word in numbers], []
    words = Categories(
        [word and unicodedata.normalize("NFC", word) for word in values], entries.codes
    )
    words, notes = settle_case(words, "items", options.letter_case, options.missing, None)
    return words.values, [note.replace("In 'items'", "Among the items", 1) for note in notes]
