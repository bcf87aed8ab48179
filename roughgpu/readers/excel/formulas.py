"""Finds the formulas that no spreadsheet has calculated, which calamine gives as empty or as 0."""

import re
from dataclasses import replace
from typing import Any

from roughgpu.columns import arrow
from roughgpu.columns.indices import first_row
from roughgpu.columns.source import Column, Source, Text
from roughgpu.errors import InputError
from roughgpu.readers.excel.parts import PREFIX, XmlParts, column_number

UNCALCULATED = "=(uncalculated formula)"
"""Stands in a cell until its column is read, so that a column that is ignored does no harm."""
CELL = re.compile(
    rb"<%bc\b([^>]*)>\s*<%bf\b(?:[^>]*/>|[^>]*>[^<]*</%bf>)\s*(?:<%b(v|is)\b[^>]*>([^<]*))?"
    % ((PREFIX,) * 4)
)
"""A cell with a formula: its attributes, the tag of its result, and that result."""
NO_RESULT = [
    re.compile(rb"%b\s*+<(?:%bv(?:\s*+/>|></)|/%bc>)" % (end, PREFIX, PREFIX))
    for end in (b"f>", b"/>")
]
"""What follows a formula without a result. Looking for that is far quicker than for ``CELL``."""
PLACE = re.compile(rb"""\br=["']([A-Z]+)(\d{1,9})""")
IS_TEXT = re.compile(rb"""\bt=["'](str|inlineStr)""")
IS_STALE = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")


Formulas = dict[int, list[int]]
"""For each row, the positions of its uncalculated formulas."""


def uncalculated(parts: XmlParts, name: str) -> list[tuple[int, int]]:
    """The row and column of each uncalculated formula, from 0; or -1, -1 if the file has none.

    openpyxl stores no result. XlsxWriter stores 0 for all, and asks for them to be calculated.
    """
    if (sheet := parts.sheet(name)) is None:
        return []
    lacking, zeros = [], []
    may_be_zeros = any(IS_STALE.search(parts.archive.read(b)) for b in parts.of_kind(b"workbook"))
    for chunk in parts.chunks(sheet):
        if b"f>" not in chunk:
            continue
        has_gaps = any(pattern.search(chunk) for pattern in NO_RESULT)
        for cell in CELL.finditer(chunk):
            if not (has_gaps or may_be_zeros):
                break
            attributes, tag, result = cell.groups(b"")
            if result == b"0" and may_be_zeros:
                zeros.append(attributes)
            elif result.strip() or (tag and IS_TEXT.search(attributes)):
                may_be_zeros = False
            else:
                lacking.append(attributes)
    places = map(PLACE.search, lacking + zeros if may_be_zeros else lacking)
    return [(int(at[2]) - 1, column_number(at[1]) - 1) if at else (-1, -1) for at in places]


def by_row(formulas: list[tuple[int, int]], sheet: Any, label: str) -> Formulas:
    """The positions of the formulas in each of the rows that calamine gives."""
    (top, left), (bottom, right) = sheet.start or (0, 0), sheet.end or (-1, -1)
    positions: Formulas = {}
    for row, column in formulas:
        if not (top <= row <= bottom and left <= column <= right):
            raise _error(label, f"in row {row + 1:,}" if row >= 0 else "in its cells")
        positions.setdefault(row, []).append(column - left)
    return positions


def guarded(source: Source, label: str) -> Source:
    """The source, which refuses to give a column that holds ``UNCALCULATED``."""
    if UNCALCULATED in source.names:
        raise _error(label, "among its column names")

    def column(j: int) -> Column:
        text = source.column(j)
        assert isinstance(text, Text)  # as is every column of a sheet
        if (is_formula := arrow.among(text.values, {UNCALCULATED})).any():
            place = source.place(first_row(is_formula, text.indices))
            raise _error(label, f"in column {source.names[j]!r}, first in {place}")
        return text

    return replace(source, column=column)


def _error(label: str, where: str) -> InputError:
    return InputError(
        f"{label} has formulas without stored results {where}. Open it in a spreadsheet program, "
        "recalculate it and save it."
    )
