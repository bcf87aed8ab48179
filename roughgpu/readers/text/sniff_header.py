"""Guesses the titles and the column names in the first records of a text file or a sheet."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from roughgpu.columns.source import DECISION_NAMES
from roughgpu.errors import InputError
from roughgpu.readers.text import orange
from roughgpu.readers.text.delimited import COMMENT
from roughgpu.readers.text.header import Header, Record
from roughgpu.readers.text.row_evidence import (
    FIGURE,
    STRONG,
    are_new_names,
    contrast,
    has_recurring_word,
    is_rule,
    is_unlike,
    vote,
)

SAMPLE_RECORDS = 1000
MAX_TITLES = 200
MAX_LABEL_ROWS = 3
MAX_GAPS_CHECKED = 10
UCI_ENDING = re.compile(r"(?i)\.(data|test|cases|train|tst|trn|tra|tes)(_\w+)?$")
"""Files that end so have no names, as a rule."""


def find_header(
    sample: Sequence[Record], label: str, name: str, has_names: bool | None, separator: str | None
) -> Header:
    """The header of a table that opens with these records, none of them blank.

    ``separator`` is ``None`` for a sheet.
    """
    unit = unit_of(separator)
    if has_names is False:
        return without_names(sample, unit)
    width = table_width(sample)
    start = _start(sample, width)
    if start + 1 == len(sample):
        start = 0
    for i in range(min(start + 2, MAX_TITLES)):
        if declared := orange.three_rows(sample[i : i + 4], name, unit):
            return replace(declared, notes=left_out(sample[:i], unit, "a title"))
    titles, first, rows = sample[:start], sample[start], sample[start + 1 :]

    names = fitted(first.cells, [row.cells for row in rows], width, separator)
    prefixed = orange.prefixes(names)
    is_certain = contrast(names, [row for row in rows if row.cells != names]).is_names
    if has_names is None and not is_certain:
        has_rows_above = any(
            len(title.cells) == width and has_recurring_word(title.cells, rows) for title in titles
        )
        if has_rows_above or vote(names, rows) < (STRONG if UCI_ENDING.search(name) else 0):
            return without_names(sample, unit)

    notes = left_out(titles, unit, "a title")
    if not (has_names or is_certain or prefixed):
        notes.append(
            f"{unit.title()} {first.line:,} was taken for the header. "
            "If it is a row, pass header=False (--no-header)."
        )
    n_labels = 0
    while n_labels < min(MAX_LABEL_ROWS, len(rows) - 1) and _is_label_row(rows, n_labels, width):
        n_labels += 1
    notes += left_out(rows[:n_labels], unit, "units or further labels")
    rows = rows[n_labels:]
    if not rows:
        raise InputError(f"{label} has a header but no rows. Give it at least one.")
    _check_one_table(first, rows, label, unit)
    header = Header(
        names,
        sample[start + n_labels].next_line,
        f"the header on {unit} {first.line:,}",
        has_footers=True,
        has_repeats=len(names) > 1 and (is_certain or _are_no_values(names, rows)),
        notes=notes,
        doubts=_first_row_doubts(rows, unit, "If it holds units or labels, delete it."),
    )
    return replace(header, **prefixed)


def unit_of(separator: str | None) -> str:
    """What messages call a record."""
    return "row" if separator is None else "line"


def without_names(sample: Sequence[Record], unit: str, has_wide_titles: bool = True) -> Header:
    """The header of a table without names. A title as wide as its rows needs a gap below it."""
    width = table_width(sample)
    start = _start(sample, width)
    if not (has_wide_titles and _is_set_apart(sample, start)):
        start = next((i for i in range(start) if len(sample[i].cells) == width), start)
    first = sample[start]
    cure = "If it is a title, delete it. If it is the header, pass header=True (--header)."
    return Header(
        [""] * len(first.cells),
        first.line if start or unit == "row" else 1,
        f"{unit} {first.line:,}",
        named=False,
        notes=left_out(sample[:start], unit, "a title"),
        doubts=_first_row_doubts(sample[start:], unit, cure),
    )


def _is_set_apart(sample: Sequence[Record], i: int) -> bool:
    """Whether a blank line precedes a record, in a file that does not have one after each."""
    if i == 0 or sample[i].line == sample[i - 1].next_line:
        return False
    return i + 1 == len(sample) or sample[i + 1].line == sample[i].next_line


def _first_row_doubts(rows: Sequence[Record], unit: str, cure: str) -> list[str]:
    """A note, if the first row is unlike the others."""
    cells, others = rows[0].cells, rows[1:]
    if not (is_unlike(cells, others) or contrast(cells, others).above_figures):
        return []
    return [f"{unit.title()} {rows[0].line:,} is unlike the rows below, but counts as one. {cure}"]


def _are_no_values(names: list[str], rows: Sequence[Record]) -> bool:
    """Whether the names have words, of which the rows hold none."""
    has_words = not all(map(FIGURE.fullmatch, filter(None, names)))
    return has_words and not has_recurring_word(names, rows)


def table_width(sample: Sequence[Record]) -> int:
    lengths = Counter(len(record.cells) for record in reversed(sample[-SAMPLE_RECORDS // 2 :]))
    width = max(lengths, key=lambda n: (n > 1 and lengths[n] > 1, lengths[n]))
    if lengths[width] < 2:  # the rows do not agree, so the first line decides
        return next((len(r.cells) for r in sample if len(r.cells) > 1), width)
    return width


def _start(sample: Sequence[Record], width: int) -> int:
    """The position of the first record that is no title."""
    rows = [record.cells for record in sample if len(record.cells) == width]
    used = [j for j, column in enumerate(zip(*rows, strict=True)) if any(column)]

    def is_comment(cells: list[str]) -> bool:
        row_widths = (width, width + 1) if cells[0] == "#" else (width,)  # NumPy's header has a #
        return bool(COMMENT.match(cells[0])) and len(cells) not in row_widths

    def is_full(cells: list[str]) -> bool:
        """Whether each column in use has a cell, except perhaps that of row labels."""
        return not is_comment(cells) and all(j < len(cells) and cells[j] for j in used[1:])

    def is_heading(cells: list[str]) -> bool:
        filled = list(filter(None, cells))
        is_lone = len(filled) == 1 and not FIGURE.fullmatch(filled[0]) and not is_full(cells)
        return is_lone or is_comment(cells)

    opening = [record.cells for record in sample[:MAX_TITLES]]
    start = next((i for i, cells in enumerate(opening) if not is_heading(cells)), 0)
    # Lines of several cells, as group names or details, are titles only above unmistakable names,
    # and only if they are no table themselves.
    first = opening[start]
    below = (i for i in range(start + 1, len(opening) - 1) if len(opening[i]) == width)
    full = (i for i in below if is_full(opening[i]) and not is_rule(opening[i]))
    full = (i for i in full if opening[i] != first and not opening[i][0].endswith(":"))
    is_detail = first[0].endswith(":")  # as Author: Ann
    is_sparse = not is_full(first) and 3 * sum(map(bool, first)) <= 2 * len(used)
    is_marked = is_detail or is_sparse or COMMENT.match(first[0]) or any(first[width:])
    for i in itertools.islice(full, 2 * MAX_LABEL_ROWS if is_detail else 1):
        cells, rest = opening[i], sample[i + 1 :]
        if is_marked and are_new_names(cells, rest):
            return i
        is_title = is_marked or not is_full(first) or _is_title(sample, start, i)
        if is_title and is_unlike(cells, rest):
            return i
    return start


def _is_title(sample: Sequence[Record], upper: int, lower: int) -> bool:
    """Of two full records, whether the lower surely has the names, and is no row or units."""
    above, below = sample[upper].cells, sample[lower].cells
    if any(cell.casefold() in DECISION_NAMES for cell in above):
        return False
    evidence = contrast(below, sample[lower + 1 :])
    if _is_set_apart(sample, lower) or len(set(above)) < len(above):
        return evidence.is_names
    is_wordier = len(" ".join(above).split()) > len(" ".join(below).split())
    return evidence.names_class or (is_wordier and len(evidence.above_figures) > 2)


def _is_label_row(rows: Sequence[Record], i: int, width: int) -> bool:
    """Whether a record below the names is surely no row."""
    cells, others = rows[i].cells, rows[i + 1 :]
    is_label = len(cells) == width and (is_rule(cells, others) or contrast(cells, others).is_units)
    return is_label and all(row.cells != cells for row in others)


def _check_one_table(header: Record, rows: Sequence[Record], label: str, unit: str) -> None:
    after_gaps = (i for i in range(2, len(rows)) if rows[i].line > rows[i - 1].line + 1)
    for i in itertools.islice(after_gaps, MAX_GAPS_CHECKED):
        cells = rows[i].cells
        if cells != header.cells and sum(map(bool, cells)) > 1 and is_unlike(cells, rows[:i]):
            raise InputError(
                f"{unit.title()} {rows[i].line:,} of {label} seems to start another table. "
                "Give each table a separate file or sheet, or pass guess=False (--no-guess)."
            )


def fitted(names: list[str], rows: list[list[str]], width: int, separator: str | None) -> list[str]:
    """The names, with one for each cell where rows differ from them in a customary way."""
    if len(names) == width + 1 and names[0] == "#":  # as NumPy writes them
        return names[1:]
    if len(names) > width and not any(names[width:]):
        return names[:width]
    if len(names) < width and all(len(row) == width for row in rows):
        if not any(any(row[len(names) :]) for row in rows):
            return [*names, *[""] * (width - len(names))]
        if len(names) == width - 1 and _are_row_labels([row[0] for row in rows], separator):
            return ["", *names]  # as R writes them
    return names


def _are_row_labels(cells: list[str], separator: str | None) -> bool:
    if separator == "," and all(cell.lstrip("-").isdigit() for cell in cells):
        # Unless they count, they may be what comes before a decimal comma.
        return len(cells) > 2 and cells in ([str(n + k) for n in range(len(cells))] for k in (0, 1))
    return len(set(cells)) == len(cells) > 1


def left_out(records: Sequence[Record], unit: str, what: str) -> list[str]:
    if len(records) < 2:
        return [f"{unit.title()} {record.line:,} was left out as {what}." for record in records]
    return [f"{unit.title()}s {records[0].line:,} to {records[-1].line:,} were left out as {what}."]
