"""Leaves out the footnotes and the totals below the rows of a delimited file or a sheet."""

import re
from decimal import Decimal

import numpy as np
import pyarrow.compute as pc

from roughgpu.columns import parse_numbers
from roughgpu.columns.indices import take
from roughgpu.readers.text.column_store import ColumnChunk
from roughgpu.readers.text.row_evidence import FIGURE, GAPS
from roughgpu.readers.text.rows import Rows

TOTAL = re.compile(r"(?i)(grand )?(total[es]?|sum|summe|suma|gesamt|razem):?")
MEAN = re.compile(r"(?i)(average|avg|mean):?")
REMARK = re.compile(r"(?s).*: .*|\W.* .*|(\S+ +){3}.*")
"""Words with a colon among them or a sign before them, or four words."""
ROUNDING = 5e-3
"""The relative tolerance between the sum of rounded numbers and their stated total."""


def drop_footers(rows: Rows) -> tuple[list[str], list[str]]:
    """Drop any footnotes, and then one row of totals.

    Returns the notes on what was dropped, and the doubt about a kept row that says Total.
    """
    notes = []

    def drop(what: str) -> None:
        notes.append(f"{rows.place(rows.n_rows - 1).title()} was left out as {what}.")
        rows.drop_last_row()

    while rows.n_rows > 2 and _is_footnote(rows):
        drop("a footnote")
    (position, label), *figures = _last_cells(rows)
    is_summary = (TOTAL.fullmatch(label) or MEAN.fullmatch(label)) and rows.n_rows > 2
    if not is_summary or _recurs(rows, position, label):
        return notes, []
    figures = [(j, cell) for j, cell in figures if cell not in GAPS]
    # A middling row can equal the means by chance, but only a summary leaves cells empty.
    is_possible = TOTAL.fullmatch(label) or len(figures) + 1 < sum(map(bool, rows.header.names))
    if (
        is_possible
        and all(FIGURE.fullmatch(cell.strip(" €")) for _, cell in figures)
        and any(re.search("[1-9]", cell) and not _recurs(rows, j, cell) for j, cell in figures)
        and all(_sums_up(rows.column(j), bool(MEAN.fullmatch(label))) for j, _ in figures)
    ):
        drop("a row of totals")
        return notes, []
    place = rows.place(rows.n_rows - 1).title()
    return notes, [f"{place} says {label!r}, but counts as a row. If it is a summary, delete it."]


def _last_cells(rows: Rows) -> list[tuple[int, str]]:
    """The cells of the last row that are not empty, with their positions."""
    return [(j, cell) for j, cell in enumerate(rows.last_row()) if cell]


def _is_footnote(rows: Rows) -> bool:
    """Whether the last row is a lone remark after a gap."""
    last = rows.n_rows - 1
    if len(rows.header.names) < 3 or rows.line(last) == rows.line(last - 1) + 1:
        return False
    (position, text), *others = _last_cells(rows)
    return not others and bool(REMARK.fullmatch(text)) and not _recurs(rows, position, text)


def _recurs(rows: Rows, position: int, text: str) -> bool:
    equal = rows.column(position).equals(text)
    return equal is not None and bool(equal[:-1].any())


def _sums_up(column: ColumnChunk, is_mean: bool) -> bool:
    """Whether the last cell is the sum or the mean of the others, under either decimal mark."""
    texts = pc.utf8_trim(pc.replace_substring_regex(column.values, "[$€£%]", ""), " ")
    for mark in ".,":
        parsed, by_value = parse_numbers.parse(texts, mark), np.full(len(texts), np.nan)
        by_value[parsed.read] = parsed.values
        by_row = take(by_value, column.indices)
        above, last = by_row[:-1][np.isfinite(by_row[:-1])], float(by_row[-1])
        if not (len(above) and np.isfinite(last)):
            continue
        last_digit = 10.0 ** min(int(Decimal(repr(last)).normalize().as_tuple().exponent), 0)
        tolerance = 1e-12 if is_mean or not (above % 1).any() else ROUNDING
        if np.isclose(above.mean() if is_mean else above.sum(), last, tolerance, last_digit / 2):
            return True
    return False
