"""Finds the titles and the column names in the first records of a text file or a sheet."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from roughgpu.errors import InputError
from roughgpu.formats import orange
from roughgpu.formats.delimited import COMMENT
from roughgpu.formats.header import Header, Record
from roughgpu.reading.roles import DECISION_NAMES
from roughgpu.reading.text import MISSING, MISSING_NUMBERS

SAMPLE_RECORDS = 1000
MAX_TITLES = 200
VOTING_COLUMNS = 200
ENOUGH_ROWS = 20
STRONG = 3
UCI_ENDING = re.compile(r"(?i)\.(data|test|train|tst|trn|tra|tes)(_\w+)?$")
"""Files that end so have no names, as a rule."""
FIGURE = re.compile(r"[-+$€£]?[.,]?\d[\d.,:/ +-]*([eE][-+]?\d+|T[\d:.+Z-]+|%)?")
"""A number or a date, in any spelling."""


def find_header(
    sample: Sequence[Record], label: str, name: str, has_names: bool | None, separator: str | None
) -> Header:
    """The header of a table that opens with these records, none of them blank.

    ``separator`` is ``None`` for a sheet.
    """
    unit = "row" if separator is None else "line"
    if not sample:
        raise InputError(f"{label} is empty. Give it a line of column names, then rows.")
    lengths = Counter(len(record.cells) for record in reversed(sample[-SAMPLE_RECORDS // 2 :]))
    width = max(lengths, key=lambda n: (n > 1 and lengths[n] > 1, lengths[n]))
    if max(lengths.values()) < 2:  # the rows do not agree, so the first line has its way
        width = next((len(r.cells) for r in sample if len(r.cells) > 1), width)
    start = _start(sample, width)
    if start + 1 == len(sample) and has_names is not False:
        start = 0
    for i in range(min(start + 2, MAX_TITLES)) if has_names is not False else ():
        if declared := orange.three_rows(sample[i : i + 3], name, unit):
            return replace(declared, notes=_title_notes(sample[:i], unit))
    first, rows, notes = sample[start], sample[start + 1 :], _title_notes(sample[:start], unit)

    names = _fitted(first.cells, [row.cells for row in rows], width, separator)
    if has_names is None:
        has_names = _vote(names, rows) >= (STRONG if UCI_ENDING.search(name) else 0)
    if not has_names:
        where = f"{unit} {first.line:,}"
        return Header([""] * len(first.cells), first.line, where, named=False, notes=notes)

    if rows and _is_units(rows[0].cells, rows[1:]):
        notes.append(f"{_span(unit, [rows[0].line])} left out as units.")
        rows = rows[1:]
    if not rows:
        raise InputError(f"{label} has a header but no rows. Give it at least one.")
    where = f"the header on {unit} {first.line:,}"
    header = Header(names, rows[0].line, where, is_typed=True, notes=notes)
    return replace(header, **orange.prefixes(names))


def _start(sample: Sequence[Record], width: int) -> int:
    """The position of the first record that is no title."""
    rows = [record.cells for record in sample if len(record.cells) == width]
    used = [j for j, column in enumerate(zip(*rows, strict=True)) if any(column)]

    def is_comment(cells: list[str]) -> bool:
        return bool(COMMENT.match(cells[0])) and len(cells) not in (
            width,
            width + (cells[0] == "#"),
        )

    def is_full(cells: list[str]) -> bool:
        """Whether each column in use has a cell, except perhaps that of row labels."""
        return not is_comment(cells) and all(j < len(cells) and cells[j] for j in used[1:])

    def is_heading(cells: list[str]) -> bool:
        filled = list(filter(None, cells))
        is_lone = len(filled) == 1 and not FIGURE.fullmatch(filled[0]) and not is_full(cells)
        return is_lone or is_comment(cells)

    opening = [record.cells for record in sample[:MAX_TITLES]]
    start = next((i for i, cells in enumerate(opening) if not is_heading(cells)), 0)
    # Lines of several cells, as group names or details, are titles only above unmistakable names.
    below = [i for i in range(start + 1, len(opening)) if len(opening[i]) == width]
    below = [i for i in below if is_full(opening[i]) and opening[i] != opening[start]]
    after_gap = [i for i in below if sample[i].line > sample[i - 1].line + 1][:1]
    is_odd = not is_full(opening[start]) or any(opening[start][width:])
    for i in (below[:1] if is_odd else []) + after_gap:
        if _are_surely_names(opening[i], sample[i + 1 :], by_words=is_odd):
            return i
    return start


def _are_surely_names(cells: list[str], records: Sequence[Record], by_words: bool) -> bool:
    """``by_words`` accepts many rows in which no cell recurs, without a word above numbers."""
    least = 1 if by_words and len(records) >= ENOUGH_ROWS else STRONG
    recurs = any(
        cell == other and not FIGURE.fullmatch(cell)
        for record in records
        for cell, other in zip(cells, record.cells, strict=False)
        if cell and record.cells != cells
    )
    has_figures = any(map(FIGURE.fullmatch, cells))
    return not recurs and (by_words or not has_figures) and _vote(cells, records) >= least


def _vote(cells: list[str], records: Sequence[Record]) -> int:
    """Above 0 if the cells look like names for the rows below them, and below 0 if like a row."""
    rows = [r.cells for r in records if len(r.cells) >= len(cells) and r.cells != cells]
    if not rows:
        return 0
    half = VOTING_COLUMNS // 2
    voting = sorted({*range(len(cells))[:half], *range(len(cells))[-half:]})
    numbers = [number for j in voting if (number := _number(cells[j])) is not None]
    steps = {high - low for low, high in itertools.pairwise(numbers)}
    is_even = len(steps) == 1 and numbers[0].is_integer()
    is_series = len(numbers) > 2 and min(steps) > 0 and (is_even or len(numbers) > 5)
    if is_series and steps == {1} and (numbers[0] == 0 or len(numbers) > 4):
        return STRONG  # positions or years

    for_words = for_numbers = 0
    for j in voting:
        cell, column = cells[j], Counter(row[j] for row in rows)
        for gap in [*filter(_is_gap, column)]:
            del column[gap]
        n_figures = sum(count for text, count in column.items() if FIGURE.fullmatch(text))
        is_numeric = n_figures > 0.9 * column.total()
        if FIGURE.fullmatch(cell) and (is_numeric or cell in column):
            is_telling = is_series or len(rows) >= ENOUGH_ROWS
            for_numbers += 1 if is_telling and _is_out_of_range(cell, column, is_series) else -1
        elif cell in column or cell == "?":
            for_words -= 1
        elif not _is_gap(cell):
            is_expected = len(column) > max(4, 0.8 * column.total())  # most rows have a new word
            is_name = is_numeric or cell.casefold() in DECISION_NAMES
            for_words += STRONG if is_name else not is_expected
    return for_words if for_words >= STRONG else for_words + for_numbers


def _is_out_of_range(cell: str, column: Counter[str], strictly: bool) -> bool:
    number, others = _number(cell), [n for n in map(_number, column) if n is not None]
    if number is None or not others:
        return False
    margin = 0 if strictly else max(others) - min(others) + 1
    return not min(others) - margin <= number <= max(others) + margin


def _is_units(cells: list[str], records: Sequence[Record]) -> bool:
    """Whether the cells are words above each column of numbers, and nothing above the others."""
    rows = [record.cells for record in records if len(record.cells) == len(cells)]
    if len(rows) < 2 or any(FIGURE.fullmatch(cell) for cell in cells) or all(map(_is_gap, cells)):
        return False
    filled = [j for j, cell in enumerate(cells) if cell]
    return all(_is_gap(row[j]) or FIGURE.fullmatch(row[j]) for row in rows for j in filled) and all(
        any(row[j] for row in rows) for j in filled
    )


def _fitted(
    names: list[str], rows: list[list[str]], width: int, separator: str | None
) -> list[str]:
    """The names, with one for each cell where rows differ from them in a customary way."""
    if len(names) == width + 1 and names[0] == "#":  # as NumPy writes them
        return names[1:]
    if len(names) > width and not any(names[width:]):
        return names[:width]
    if len(names) < width and all(len(row) == width for row in rows):
        if not any(any(row[len(names) :]) for row in rows):
            return [*names, *[""] * (width - len(names))]
        # R gives its row labels no name. After a comma, the extra cell may be a fraction.
        has_labels = len({row[0] for row in rows}) == len(rows) > 1
        if len(names) == width - 1 and has_labels and separator != ",":
            return ["", *names]
    return names


def _number(cell: str) -> float | None:
    return float(cell) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", cell) else None


def _is_gap(cell: str) -> bool:
    return cell in MISSING or cell in MISSING_NUMBERS


def _title_notes(titles: Sequence[Record], unit: str) -> list[str]:
    return [f"{_span(unit, [r.line for r in titles])} left out as a title."] if titles else []


def _span(unit: str, lines: list[int]) -> str:
    if len(lines) == 1:
        return f"{unit.title()} {lines[0]:,} was"
    return f"{unit.title()}s {lines[0]:,} to {lines[-1]:,} were"
