"""Judges whether a record of typed cells is a row like those near it, or labels their columns."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from roughgpu.formats.header import Record
from roughgpu.reading.roles import DECISION_NAMES
from roughgpu.reading.source import MISSING_NUMBERS
from roughgpu.reading.text import MISSING

FIGURE = re.compile(r"[-+$€£]?[.,]?\d[\d.,:/ +-]*([eE][-+]?\d+|T[\d:.+Z-]+|%)?")
"""A number or a date, in any spelling."""
RULE = re.compile(r"[-=:+ ]*[-=]{2}[-=:+ ]*")
GAPS = {*MISSING, *MISSING_NUMBERS, "-", "--", "–", ".", "*", "n.a.", "n.d."}
JUDGED_ROWS, JUDGED_COLUMNS = 500, 200
SOME_ROWS, MANY_ROWS = 8, 20
STRONG = 3


class _Column(NamedTuple):
    """A cell, and the known cells that it is compared with."""

    cell: str
    others: Counter[str]

    @property
    def is_numeric(self) -> bool:
        total = self.others.total()
        n_words = sum(n for text, n in self.others.items() if not FIGURE.fullmatch(text))
        return total > 0 and n_words <= max(total / 10, 2 * (total >= SOME_ROWS))

    @property
    def is_word(self) -> bool:
        return self.cell not in GAPS and not FIGURE.fullmatch(self.cell)

    def is_out_of_range(self, strictly: bool) -> bool:
        number, others = _number(self.cell), [n for n in map(_number, self.others) if n is not None]
        if number is None or not others:
            return False
        margin = 0 if strictly else max(others) - min(others) + 1
        return not min(others) - margin <= number <= max(others) + margin


def vote(cells: list[str], records: Sequence[Record]) -> int:
    """Above 0 if the cells look like names for the rows below them, and below 0 if like a row."""
    columns = _columns(cells, records)
    numbers = [number for column in columns if (number := _number(column.cell)) is not None]
    steps = {high - low for low, high in itertools.pairwise(numbers)}
    is_even = len(steps) == 1 and numbers[0].is_integer()
    is_rising = len(numbers) > 2 and min(steps) > 0
    n_recurring = sum(c.cell == "?" or (c.is_word and c.cell in c.others) for c in columns)
    is_series = is_rising and (is_even or len(numbers) > 5) and not n_recurring
    if is_series and steps == {1} and (numbers[0] == 0 or len(numbers) > 4):
        return STRONG  # positions or years
    for_figures = sum(
        1 if (is_series or len(records) >= MANY_ROWS) and c.is_out_of_range(is_series) else -1
        for c in columns
        if FIGURE.fullmatch(c.cell) and (c.is_numeric or c.cell in c.others)
    )
    # Beside both figures and words that fit, a word above figures is more likely a stray.
    weight = 1 if n_recurring and for_figures < 0 else STRONG
    for_words = -n_recurring
    for c in columns:
        if c.is_word and c.cell not in c.others:
            is_expected = len(c.others) > max(4, 0.8 * c.others.total())  # most words are new
            is_name = c.is_numeric or c.cell.casefold() in DECISION_NAMES
            for_words += weight if is_name else not (is_expected or for_figures < 0)
    return for_words if for_words >= STRONG else for_words + for_figures


def are_new_names(cells: list[str], records: Sequence[Record]) -> bool:
    """Whether the cells could well be names: none recurs, where figures or repeats stand below."""
    columns = _columns(cells, records)
    if any(c.cell in GAPS or (c.is_word and c.cell in c.others) for c in columns):
        return False
    if any(c.is_word and c.is_numeric for c in columns):
        return vote(cells, records) >= STRONG
    has_repeats = any(c.others.total() > max(len(c.others), 2) for c in columns)
    return has_repeats and all(c.is_word for c in columns)


def is_rule(cells: list[str]) -> bool:
    return all(map(RULE.fullmatch, filter(None, cells)))


def is_no_row(cells: list[str], records: Sequence[Record]) -> bool:
    """Whether the cells surely label the columns, as names, units or questions do.

    A row that is taken for labels is lost, so one stray word is never enough.
    """
    if is_rule(cells):
        return True
    if any(record.cells == cells for record in records):
        return False
    columns = _columns(cells, records)
    if any(FIGURE.fullmatch(c.cell) or (c.is_word and c.cell in c.others) for c in columns):
        return False
    above_figures = {c.cell for c in columns if c.is_word and c.is_numeric}
    among_words = [c for c in columns if c.is_word and not c.is_numeric]
    n_new = sum(c.others.total() >= max(SOME_ROWS, 2 * len(c.others)) for c in among_words)
    if not above_figures:
        return n_new >= 2 and len(records) >= MANY_ROWS
    is_units = not among_words and not all(c.is_numeric for c in columns if c.others)
    names_class = any(c.cell.casefold() in DECISION_NAMES for c in columns)
    return len(above_figures) > 1 or n_new > 0 or is_units or names_class


def _columns(cells: list[str], records: Sequence[Record]) -> list[_Column]:
    rows = [record.cells for record in records[:JUDGED_ROWS] if len(record.cells) >= len(cells)]
    # A few copies, and none at once, may be the headers of files that were joined.
    has_words = not all(map(FIGURE.fullmatch, cells))
    if has_words and rows[:1] != [cells] and rows.count(cells) <= max(1, len(rows) // 10):
        rows = [row for row in rows if row != cells]
    half, every = JUDGED_COLUMNS // 2, range(len(cells))
    columns = []
    for j in sorted({*every[:half], *every[-half:]}) if rows else ():
        others = Counter(row[j] for row in rows)
        for gap in GAPS.intersection(others):
            del others[gap]
        columns.append(_Column(cells[j], others))
    return columns


def _number(cell: str) -> float | None:
    return float(cell) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", cell) else None
