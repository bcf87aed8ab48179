"""Judges whether a record of text cells is a row like those near it, or labels their columns."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from roughgpu.columns.source import DECISION_NAMES, MISSING, MISSING_NUMBERS
from roughgpu.readers.text.header import Record

FIGURE = re.compile(r"[-+$€£]?[.,]?\d[\d.,:/ +-]*([eE][-+]?\d+|T[\d:.+Z-]+|%)?")
"""A number or a date, in any spelling."""
RULE = re.compile(r"[-=:+ ]*[-=–][-=:+ ]*")
UNIT = re.compile(
    r"[(\[]?(in )?([%‰°$€£]|°[CF]|[kMGcdmµμun]?(m|g|s|l|L|mol|Hz|Pa|Wh?|J|V|bar|cal)|mmHg|I?U|USD"
    r"|EUR|GBP|h|hrs?|min|sec|yrs?|ft|lbs?|oz|mph|[bpr]pm|(?i:(year|month|week|day|hour|minute"
    r"|second|gram|meter|metre|degree|point|unit|score|count|number)s?|percent|numeric|int|integer"
    r"|float))\^?[23²³]?(/.+)?[)\]]?"
)
"""The common units, and the names of the types of numbers."""
LABEL = re.compile(r"(?=.* ).+\?|\(.+\)|\[.+\]")
"""A question, or anything in brackets."""
GAPS = {*MISSING, *MISSING_NUMBERS, "-", "--", "–", ".", "*", "n.a.", "n.d."}
JUDGED_ROWS, JUDGED_COLUMNS = 500, 200
ENOUGH_ROWS, MANY_ROWS = 8, 20
STRONG = 3


@dataclass
class _ComparedCell:
    """A cell, and the known cells that it is compared with."""

    cell: str
    others: Counter[str]

    @cached_property
    def is_numeric(self) -> bool:
        total = self.others.total()
        n_words = sum(n for text, n in self.others.items() if not FIGURE.fullmatch(text))
        return total > 0 and n_words <= max(total / 10, 2 * (total >= ENOUGH_ROWS))

    @property
    def is_word(self) -> bool:
        return self.cell not in GAPS and not FIGURE.fullmatch(self.cell)

    @property
    def recurs(self) -> bool:
        return self.is_word and self.cell in self.others

    def is_out_of_range(self, strictly: bool) -> bool:
        number, others = _number(self.cell), [n for n in map(_number, self.others) if n is not None]
        if number is None or not others:
            return False
        margin = 0 if strictly else max(others) - min(others) + 1
        return not min(others) - margin <= number <= max(others) + margin


class Contrast(NamedTuple):
    """How a record that has no figure, and no word of the rows below it, stands out from them."""

    above_figures: set[str]
    """The record's words that stand in columns of numbers."""
    n_new: int
    """How many of the record's words are in columns of a few recurring words."""
    labels: set[str]
    """The record's questions and bracketed words, in columns that have no others."""
    names_class: bool
    words: set[str]

    @property
    def is_names(self) -> bool:
        """Whether it is certain that the record names the columns."""
        return len(self.above_figures) > 1 or self.names_class

    @property
    def is_units(self) -> bool:
        """Whether it is certain that the record, below the names, labels the columns further."""
        units = {word for word in self.above_figures if UNIT.fullmatch(word)}
        questions = {word for word in self.labels if word.endswith("?")}
        # A lone letter may be a size, as L, and a word in brackets a value, as (other).
        return (
            len(units) > 1
            or any(len(unit) > 1 or not unit.isalpha() or self.words == units for unit in units)
            or len(questions) > 1
            or bool(questions & self.above_figures)
            or (len(self.labels) > 1 and self.labels == self.words)
        )


def contrast(cells: list[str], records: Sequence[Record]) -> Contrast:
    """How cells differ from the records: not at all if they hold a figure or a recurring word."""
    columns = [] if any(map(FIGURE.fullmatch, cells)) else _columns(cells, records)
    if any(c.recurs for c in columns):
        columns = []
    words = [c for c in columns if c.is_word]
    above_figures = {c.cell for c in words if c.is_numeric}
    # Among words alone, Target or label may be a rare value, unless it is in the last column.
    class_columns = words if above_figures else columns[-1:]
    names_class = any(c.cell.casefold() in DECISION_NAMES for c in class_columns)
    nominal = [c.others for c in words if not c.is_numeric]
    n_new = sum(others.total() >= max(ENOUGH_ROWS, 2 * len(others)) for others in nominal)
    labelled = [c for c in words if LABEL.fullmatch(c.cell)]
    labels = {c.cell for c in labelled if not any(map(LABEL.fullmatch, c.others))}
    return Contrast(above_figures, n_new, labels, names_class, {c.cell for c in words})


def vote(cells: list[str], records: Sequence[Record]) -> int:
    """Above 0 if the cells look like names for the rows below them, and below 0 if like a row."""
    columns = _columns(cells, records)
    numbers = [number for column in columns if (number := _number(column.cell)) is not None]
    steps = {high - low for low, high in itertools.pairwise(numbers)}
    is_even = len(steps) == 1 and numbers[0].is_integer()
    is_rising = len(numbers) > 2 and min(steps) > 0
    n_recurring = sum(c.cell == "?" or c.recurs for c in columns)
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
    if any(c.cell in GAPS or c.recurs for c in columns):
        return False
    if any(c.is_word and c.is_numeric for c in columns):
        return vote(cells, records) >= STRONG
    has_repeats = any(c.others.total() > max(len(c.others), 2) for c in columns)
    return has_repeats and all(c.is_word for c in columns)


def is_rule(cells: list[str], records: Sequence[Record] = ()) -> bool:
    """Whether the cells hold only dashes, which are no values of the rows."""
    filled = [(j, cell) for j, cell in enumerate(cells) if cell]
    return all(RULE.fullmatch(cell) for _, cell in filled) and not any(
        record.cells[j : j + 1] == [cell] for j, cell in filled for record in records
    )


def is_unlike(cells: list[str], records: Sequence[Record]) -> bool:
    """Whether the cells look like labels. A row of rare words does too, so this proves nothing."""
    if any(record.cells == cells for record in records):
        return False
    evidence = contrast(cells, records)
    if not evidence.above_figures:
        return evidence.n_new > 1 and len(records) >= MANY_ROWS
    return evidence.is_names or evidence.is_units or evidence.n_new > 0


def has_recurring_word(cells: list[str], records: Sequence[Record]) -> bool:
    return any(column.recurs for column in _columns(cells, records))


def _columns(cells: list[str], records: Sequence[Record]) -> list[_ComparedCell]:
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
        columns.append(_ComparedCell(cells[j], others))
    return columns


def _number(cell: str) -> float | None:
    return float(cell) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", cell) else None
