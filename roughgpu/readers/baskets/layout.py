"""Tells from the first lines what separates the items, and which lines are no baskets."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from roughgpu.columns.source import MISSING, MISSING_NUMBERS
from roughgpu.readers.text.header import Record

SEPARATORS = "\t|;,"
"""Of two that are in as many lines, the earlier is less likely to be part of an item."""
MAX_TITLES = 20
NUMBER = re.compile(r"[-+]?\d+(\.\d*)?")
CODE = re.compile(r"\d+(\.0)?")
NUMBERED = re.compile(r"(.*?)[ _.#-]*(\d{1,6})")
COMMENT = re.compile(r"([#%]+|//)( |$)|```")
QUOTED_LIST = re.compile(r'"[^"]*,[^"]*"\s*')
ITEM_NAME = re.compile(
    r"(?i)(item|product|prod|article|sku|stock|good)(\(?s\)?)?"
    r"[ _.-]*(id|no|number|code|name|description|list)?"
)
ORDERS = "order|basket|transaction|trans|txn|invoice|receipt|ticket|cart|bill|session|tid"
KEY_ENDING = r"[ _.-]*(id|no|nr|num|number|key|#)?"
ORDER_NAME = re.compile(f"(?i)({ORDERS}){KEY_ENDING}")
BASKET_NAME = re.compile(f"(?i)({ORDERS}|customer|member|user|id){KEY_ENDING}")


class Layout(NamedTuple):
    """What stands above and beside baskets that have a line each."""

    titles: Sequence[Record]
    header: Record | None
    rows: Sequence[Record]
    """The records of the sample that are baskets."""
    labels: Sequence[int] = ()
    """The places in a line that the header shows to hold no items."""


def item_separator(lines: Sequence[str]) -> str:
    """The separator of lines that may each have another number of cells."""
    bare = [re.sub(r'"[^"]*"', "q", line).strip() for line in lines if not COMMENT.match(line)]
    counts = {mark: sum(mark in line for line in bare) for mark in SEPARATORS}
    commonest = max(SEPARATORS, key=counts.__getitem__)
    if not counts[commonest] and any(map(QUOTED_LIST.fullmatch, lines)):
        return ","  # one column, in which only the baskets of several items needed quotes
    spaced = [line.split() for line in bare if " " in line and commonest not in line]
    n_numeric = sum(all(map(NUMBER.fullmatch, cells)) for cells in spaced)
    may_be_in_title = commonest != "\t" and len(spaced) > 2 and commonest in bare[0]
    is_stray = counts[commonest] <= may_be_in_title
    is_tabbed = commonest == "\t" and n_numeric > 0
    return " " if is_stray or is_tabbed or n_numeric > counts[commonest] else commonest


def find_layout(sample: Sequence[Record], has_header: bool | None) -> Layout:
    """The layout of baskets that open with these records, none of them blank."""
    counts = Counter(cell for record in sample for cell in {*record.cells})
    n_worded, n_titles = _n_above_numbers(sample), 0
    for i, record in enumerate(sample[: min(MAX_TITLES + n_worded, len(sample) - 1)]):
        cells, below = filled(record.cells), sample[i + 1 :]
        is_new = i < n_worded or all(counts[cell] == 1 for cell in cells)
        if has_header is not False and (labels := label_columns(record.cells, below)) is not None:
            return Layout(sample[:i], record, below, labels)
        is_comment = bool(COMMENT.match(" ".join(cells)))
        if not (is_new or is_comment):
            break
        # If there is a header, it is the last line of words above the numbers.
        if is_comment or i < n_worded - bool(has_header) or _is_title(record, below):
            n_titles = i + 1
        elif len(cells) > 2:
            break
    titles, rows = sample[:n_titles], sample[n_titles:]
    return Layout(titles, rows[0], rows[1:]) if has_header else Layout(titles, None, rows)


def label_columns(names: Sequence[str], rows: Sequence[Record]) -> list[int] | None:
    """If the cells name columns of items, as item1, item2 do, the places of the other columns."""
    if not (of_items := _numbered_names(names, rows)):
        of_items = set(filter(ITEM_NAME.fullmatch, names))
    others = [name for name in names if name and name not in of_items]
    n_unknown = sum(not BASKET_NAME.fullmatch(name) for name in others)
    words = {name for name in names if name and not name.isdigit()}
    if len(of_items) == 1 and are_lists(cells_at(rows, names.index(min(of_items)))):
        n_unknown = 0
    if n_unknown >= len(of_items) or any(not words.isdisjoint(row.cells) for row in rows):
        return None
    last = max(j for j, name in enumerate(names) if name)
    return [j for j, name in enumerate(names[: last + 1]) if name not in of_items]


def cell_separator(cells: Sequence[str]) -> str:
    """The separator inside cells, or a space if there is none."""
    return item_separator([cell.replace('"', "") for cell in cells])


def split_cell(text: str, separator: str) -> list[str]:
    """The items in a cell like ``tea, milk``, or like ``['tea', 'milk']``."""
    if text[:1] + text[-1:] in ("[]", "{}"):
        words = (word.strip() for word in text[1:-1].split(separator))
        return [word.strip("'\"") for word in words]
    return [word.strip() for word in text.split(separator)]


def are_lists(cells: Sequence[str]) -> bool:
    """Whether cells list the same items in many ways, as names with a comma in them do not."""
    if (separator := cell_separator(cells)) == " ":
        return False
    lists = [split_cell(cell, separator) for cell in {*cells}]
    return (
        len({*map(len, lists)}) > 1
        and 2 * sum(len(items) > 1 for items in lists) >= len(lists)
        and items_wander(lists)
    )


def items_wander(baskets: Sequence[Sequence[str]]) -> bool:
    """Whether most of the items that recur do so at another place in their basket."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for basket in baskets:
        for place, item in enumerate(basket):
            places[item].append(place)
    recurring = [len({*columns}) > 1 for columns in places.values() if len(columns) > 1]
    return 2 * sum(recurring) >= len(recurring) > 1


def cells_at(rows: Sequence[Record], position: int) -> list[str]:
    return [row.cells[position] for row in rows if position < len(row.cells)]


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


def _numbered_names(names: Sequence[str], rows: Sequence[Record]) -> set[str]:
    """The names that count from 0 or 1 after one stem, in a way that the cells below do not."""
    parts = [part for name in names if (part := NUMBERED.fullmatch(name))]
    stem = max((part[1] for part in parts[-3:]), key=[part[1] for part in parts].count, default="")
    parts = [part for part in parts if part[1] == stem]
    numbers = sorted(int(part[2]) for part in parts)
    if len(parts) < 2 or numbers not in ([*range(n, n + len(parts))] for n in (0, 1)):
        return set()
    cells = (cell for row in rows for cell in row.cells)
    are_items = any((part := NUMBERED.fullmatch(cell)) and part[1] == stem for cell in cells)
    # pandas numbers its columns from 0, above items that may be numbers too.
    is_padded = any(not row.cells[-1] for row in rows) and len({len(r.cells) for r in rows}) == 1
    is_by_pandas = is_padded and list(names[-len(parts) :]) == [*map(str, range(len(parts)))]
    return {part[0] for part in parts} if is_by_pandas or not are_items else set()


def _n_above_numbers(sample: Sequence[Record]) -> int:
    """How many records of words stand above a longer run of records that are mostly numbers."""

    def is_numeric(record: Record) -> bool:
        cells = [cell for cell in filled(record.cells) if cell not in MISSING_NUMBERS]
        return not cells or 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > len(cells)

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
