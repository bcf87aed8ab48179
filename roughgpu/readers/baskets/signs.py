"""Recognises baskets that were opened as a table, and other forms that were opened as baskets."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from roughgpu.columns.source import MISSING_NUMBERS, Source
from roughgpu.errors import InputError
from roughgpu.readers.baskets.entries import first_rows
from roughgpu.readers.baskets.item_columns import (
    MAX_ABOVE_NAMES,
    are_about_sales,
    find_item_columns,
)
from roughgpu.readers.baskets.layout import (
    CODE,
    ITEM_NAME,
    NUMBER,
    NUMBERED,
    Layout,
    are_lists,
    cells_at,
    filled,
    find_layout,
    item_separator,
    items_wander,
    padding_marks,
)
from roughgpu.readers.baskets.marks import SEEMS_BASKETS, TRUTHS
from roughgpu.readers.text.delimited import Delimited
from roughgpu.readers.text.header import DamagedError, Record

GLANCE_ROWS, SAMPLE_ROWS, SAMPLE_CHARACTERS = 12, 300, 1 << 16
MAX_COLUMNS = 200
FRACTION = re.compile(r"-?\d*\.0*[1-9]\d*")


def text_notes(opening: Sequence[str], separator: str | None) -> list[str]:
    """A note that says how to read them, if a file that opens so plainly holds baskets."""
    lengths = itertools.accumulate(map(len, opening[:SAMPLE_ROWS]))
    lines = opening[: sum(length < SAMPLE_CHARACTERS for length in lengths)]
    dialect = Delimited(separator or item_separator(lines[: 4 * GLANCE_ROWS]))
    records = (record for record in dialect.records(lines, 1) if any(record.cells))
    try:
        sample = list(itertools.islice(records, GLANCE_ROWS))
        is_c45 = any("\\," in line for line in lines)  # whose escaped commas split no cells
        if is_c45 or _are_surely_rows(sample):
            return []
        return _basket_notes([*sample, *records], dialect.separator)
    except DamagedError:
        return []


def source_notes(source: Source) -> list[str]:
    """As ``text_notes``. Rows are fetched only if the names of the columns leave it open."""
    if len(source.names) > MAX_COLUMNS or not source.n_rows:
        return []
    stems = [part[1] if (part := NUMBERED.fullmatch(name)) else name for name in source.names]
    is_sheet = bool(source.missing)
    if is_sheet or (any(map(ITEM_NAME.fullmatch, stems)) and are_about_sales(stems)):
        header = [list(source.names)] if source.named else []
        with suppress(InputError):  # the column that cannot be read may be one to ignore
            return _basket_notes(as_records([*header, *first_rows(source, SAMPLE_ROWS)]), None)
    return []


def as_records(rows: Iterable[list[str]]) -> list[Record]:
    return [Record(line, cells) for line, cells in enumerate(rows, 1) if any(cells)]


def is_matrix(names: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether words name columns of truth values or of quantities, beside any row labels."""
    if not rows or len(names) < 2 or any(len(row) != len(names) for row in rows):
        return False
    rows = [filled(row[len(names) > 2 :]) for row in rows]
    cells = {cell.casefold().removesuffix(".0") for row in rows for cell in row}
    if all(NUMBER.fullmatch(name) for name in names) or not cells.isdisjoint(names):
        return False
    are_numbers = all(map(NUMBER.fullmatch, cells))
    return bool(cells) and (cells <= TRUTHS.keys() or (are_numbers and _have_repeats(rows)))


def _are_surely_rows(sample: Sequence[Record]) -> bool:
    """Whether nearly all repeat a value or hold a fraction, as in most tables."""
    if any(
        ITEM_NAME.fullmatch(cell)
        for record in sample[:MAX_ABOVE_NAMES]
        for cell in record.cells[:20]
    ):
        return False
    rows = [[cell for cell in filled(row.cells) if cell not in MISSING_NUMBERS] for row in sample]
    n_unlike = sum(len({*row}) < len(row) or any(map(FRACTION.fullmatch, row)) for row in rows)
    return 4 * n_unlike >= 3 * GLANCE_ROWS


def _basket_notes(sample: Sequence[Record], separator: str | None) -> list[str]:
    if len(sample) < 3:
        return []
    layout = find_layout(sample, None)
    if (columns := find_item_columns(sample)) and columns.is_plain:
        return [f"{SEEMS_BASKETS} with an item in each line. {columns.advice()}"]
    if _are_baskets(layout, separator) or _are_in_one_column(layout):
        return [f"{SEEMS_BASKETS} one in each line. Read it with read_baskets (--baskets)."]
    return []


def _are_in_one_column(layout: Layout) -> bool:
    """Whether a column lists each basket's items, with little beside it but the basket's label."""
    names = layout.header.cells if layout.header else []
    if not are_about_sales(names):
        return False
    match [*{*range(max(len(row.cells) for row in layout.rows))} - {*layout.labels}]:
        case [position]:
            return are_lists(cells_at(layout.rows, position))
    return False


def _are_baskets(layout: Layout, separator: str | None) -> bool:
    """Whether each row is a set of items at its start, whose columns mean nothing."""
    rows = [
        [cell for j, cell in enumerate(row.cells) if j not in layout.labels] for row in layout.rows
    ]
    marks = padding_marks(rows)
    baskets = [[cell for cell in filled(row) if cell not in marks] for row in rows]
    if len(rows) < 3 or _have_repeats(baskets) or not items_wander(baskets):
        return False
    if any(row[: len(basket)] != basket for row, basket in zip(rows, baskets, strict=True)):
        return False
    items = {item for basket in baskets for item in basket}
    numbers = list(filter(NUMBER.fullmatch, items))
    if not all(map(CODE.fullmatch, numbers)):
        return False
    lengths, first = Counter(map(len, baskets)), baskets[0]
    is_ragged = 5 * max(lengths.values()) <= 4 * len(baskets)
    if layout.header:
        return is_ragged or (not layout.labels and all(map(ITEM_NAME.match, layout.header.cells)))
    if layout.titles and len(filled(layout.titles[-1].cells)) >= max(lengths):
        return False  # the last title names the columns
    if len(numbers) == len(items) and not is_ragged:  # as the FIMI collection writes them
        return separator == " " and min(lengths) > 2 and all(map(_rises, baskets))
    is_header = len(first) == max(lengths) and all({*first}.isdisjoint(b) for b in baskets[1:])
    is_full = len({*map(len, rows)}) == 1
    if is_header and is_full:
        return False
    return is_ragged or (not numbers and 2 * len(items) <= sum(map(len, baskets)))


def _have_repeats(rows: Sequence[Sequence[str]]) -> bool:
    """Whether more rows hold a value twice than slips of the till would explain."""
    n_repeating = sum(len({*row}) < len(row) for row in rows)
    return 4 * n_repeating > len(rows)


def _rises(cells: Sequence[str]) -> bool:
    numbers = list(map(float, cells))
    return numbers == sorted(numbers)
