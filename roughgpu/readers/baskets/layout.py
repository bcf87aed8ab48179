"""Tells from the first lines what separates the items, and which lines are no baskets."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from roughgpu.columns.source import MISSING, MISSING_NUMBERS
from roughgpu.readers.text.header import Record

SEPARATORS = "\t|;,"
"""Of two that are in as many lines, the earlier is less likely to be part of an item."""
MAX_TITLES = 20
NUMBER = re.compile(r"[-+]?\d+(\.\d*)?")
NUMBERED = re.compile(r"(.*?)[ _.#-]*(\d{1,6})")
COMMENT = re.compile(r"([#%]+|//)( |$)")
ITEM_NAME = re.compile(
    r"(?i)(item|product|prod|article|sku|stock|good)(\(?s\)?)?"
    r"[ _.-]*(id|no|number|code|name|description|list)?"
)
BASKET_NAME = re.compile(
    r"(?i)(order|basket|transaction|trans|txn|invoice|receipt|ticket|cart|bill|session|customer"
    r"|member|user|tid|id)[ _.-]*(id|no|nr|num|number|key|#)?"
)


class Layout(NamedTuple):
    """What stands above and beside baskets that have a line each."""

    titles: Sequence[Record]
    header: Record | None
    rows: Sequence[Record]
    """The records of the sample that are baskets."""
    n_labels: int = 0
    """How many cells at the start of each line the header shows to be no items."""


def item_separator(lines: Sequence[str]) -> str:
    """The separator of lines that may each have another number of cells."""
    bare = [re.sub(r'"[^"]*"', "q", line).strip() for line in lines if not COMMENT.match(line)]
    counts = {mark: sum(mark in line for line in bare) for mark in SEPARATORS}
    commonest = max(SEPARATORS, key=counts.__getitem__)
    spaced = [line.split() for line in bare if " " in line and commonest not in line]
    n_numeric = sum(all(map(NUMBER.fullmatch, cells)) for cells in spaced)
    is_stray = counts[commonest] <= (len(spaced) > 2)  # a title may have a comma
    is_tabbed = commonest == "\t" and n_numeric > 0
    return " " if is_stray or is_tabbed or n_numeric > counts[commonest] else commonest


def find_layout(sample: Sequence[Record], has_header: bool | None) -> Layout:
    """The layout of baskets that open with these records, none of them blank."""
    counts = Counter(cell for record in sample for cell in {*record.cells})
    n_worded, n_titles = _n_above_numbers(sample), 0
    for i, record in enumerate(sample[: min(MAX_TITLES + n_worded, len(sample) - 1)]):
        cells, below = filled(record.cells), sample[i + 1 :]
        is_new = i < n_worded or all(counts[cell] == 1 for cell in cells)
        if has_header is not False and (n := n_label_columns(record.cells, below)) is not None:
            return Layout(sample[:i], record, below, n)
        is_comment = bool(COMMENT.match(" ".join(cells)))
        if not (is_new or is_comment):
            break
        is_last_chance = has_header and i + 1 == n_worded
        if is_comment or (i < n_worded and not is_last_chance) or _is_title(record, below):
            n_titles = i + 1
        elif len(cells) > 2:
            break
    titles, rows = sample[:n_titles], sample[n_titles:]
    return Layout(titles, rows[0], rows[1:]) if has_header else Layout(titles, None, rows)


def n_label_columns(names: Sequence[str], rows: Sequence[Record]) -> int | None:
    """If the cells name columns of items, as item1, item2 do, how many columns precede those."""
    for n in range(min(3, len(names))):
        are_labels = all(not name or _is_known(name) for name in names[:n])
        if are_labels and _are_item_names(_without_padding(names[n:]), rows):
            return n
    return None


def padding_marks(rows: Sequence[Sequence[str]]) -> list[str]:
    """The words like NA that fill all the rows up to one length."""
    marks = MISSING_NUMBERS.intersection(itertools.chain.from_iterable(rows))
    if not marks or len({*map(len, rows)}) > 1:
        return []
    pairs = itertools.chain.from_iterable(map(itertools.pairwise, rows))
    inside = {cell for cell, following in pairs if following and following not in marks}
    return sorted(marks - inside)


def filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell not in MISSING]


def _is_known(name: str) -> bool:
    return bool(BASKET_NAME.fullmatch(name) or ITEM_NAME.fullmatch(name) or name == "Unnamed: 0")


def _without_padding(cells: Sequence[str]) -> list[str]:
    return list(itertools.dropwhile(lambda cell: not cell, reversed(cells)))[::-1]


def _are_item_names(names: Sequence[str], rows: Sequence[Record]) -> bool:
    """Whether the names say "item", or count the columns in a way that the cells do not."""
    cells = (cell for row in rows for cell in row.cells)
    if names and all(map(ITEM_NAME.fullmatch, names)):
        return {*names}.isdisjoint(cells)
    parts = list(itertools.takewhile(bool, map(NUMBERED.fullmatch, names)))
    stems, numbers = {part[1] for part in parts if part}, [int(part[2]) for part in parts if part]
    counting = [list(range(first, first + len(names))) for first in (0, 1)]
    if len(names) < 2 or len(stems) != 1 or numbers not in counting:
        return False
    if not any((part := NUMBERED.fullmatch(cell)) and part[1] in stems for cell in cells):
        return True
    # pandas numbers its columns from 0, above items that may be numbers too.
    is_padded = any(not row.cells[-1] for row in rows) and len({len(r.cells) for r in rows}) == 1
    return list(names) == [*map(str, counting[0])] and len(names) > 2 and is_padded


def _n_above_numbers(sample: Sequence[Record]) -> int:
    """How many records with words stand above a longer run of records of numbers alone."""

    def is_numeric(record: Record) -> bool:
        return all(c in MISSING_NUMBERS or NUMBER.fullmatch(c) for c in filled(record.cells))

    n_numeric = sum(1 for _ in itertools.takewhile(is_numeric, reversed(sample)))
    above = sample[: len(sample) - n_numeric]
    return len(above) if n_numeric > len(above) and not any(map(is_numeric, above)) else 0


def _is_title(record: Record, below: Sequence[Record]) -> bool:
    """Whether words that no basket has stand above a blank line, or are too many for an item."""
    cells = filled(record.cells)
    is_set_apart = below[0].line > record.next_line and (
        len(below) == 1 or below[1].line == below[0].next_line
    )
    if is_set_apart:
        return any(" " in cell for cell in cells) or (len(cells) > 1 and cells[0].istitle())
    most_spaces = max(cell.count(" ") for row in below for cell in row.cells)
    return len(cells) == 1 and cells[0].count(" ") > most_spaces + 1
