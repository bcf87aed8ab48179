"""Makes a source of the rows of a delimited file or a sheet."""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import pyarrow.compute as pc

from roughgpu.columns import arrow, parse_numbers
from roughgpu.columns.source import FEW_VALUES, Declaration, Source, Text
from roughgpu.errors import InputError
from roughgpu.formatting import excerpt, pluralize
from roughgpu.readers.text.footers import drop_footers
from roughgpu.readers.text.header import Header, Record
from roughgpu.readers.text.rows import Rows

MEASURED = re.compile(r"[.,]\d{3}|\d[eE]")
"""In a number that shows its decimal mark, a sign that it is no version, code or list."""

DecimalMark: TypeAlias = Callable[[int, Any], str | None]
"""Gives ``Text.decimal`` for the position and the values of a column.

Without values, it gives the mark of a column that casts no doubt on it.
"""


def shown_decimal(sample: Sequence[Record], separator: str | None = None) -> str | None:
    """The decimal mark of a file, if its separator and the numbers in a sample settle it."""
    cells = {cell for record in sample for cell in record.cells[:200]}
    takes_points = separator in (",", " ")
    if takes_points and "," not in parse_numbers.by_decimal_mark(c for c in cells if "," in c):
        return "."
    by_mark = parse_numbers.by_decimal_mark(cells)
    if len(by_mark) != 1:
        return "." if takes_points else None
    ((mark, numbers),) = by_mark.items()
    is_customary = (separator, mark) == (";", ",")
    are_many = len(numbers) > FEW_VALUES and separator != ";"  # there, 31.12 may be a date
    is_firm = is_customary or are_many or any(map(MEASURED.search, numbers))
    return mark if is_firm else None


def rows_source(rows: Rows, label: str, decimal: DecimalMark) -> Source:
    header, notes = rows.header, [*rows.header.notes]
    if not rows.n_rows:
        raise InputError(f"{label} has a header but no rows. Give it at least one.")
    if rows.n_blanks:
        notes.append(f"Left out {pluralize(rows.n_blanks, 'row')} in which every cell is empty.")
    if rows.n_repeats:
        notes.append(
            f"Left out {pluralize(rows.n_repeats, 'repeat')} of the header among the rows."
        )
    if rows.n_comments:
        notes.append(f"Left out {pluralize(rows.n_comments, 'comment')} among the rows.")
    footer_notes, doubts = drop_footers(rows) if header.has_footers else ([], [])
    notes, doubts = [*notes, *footer_notes], [*header.doubts, *doubts]

    positions = _in_use(rows)
    names = [header.names[j] if header.named else f"x{k}" for k, j in enumerate(positions)]
    declared = {k: header.declared[j] for k, j in enumerate(positions) if j in header.declared}
    spare_names = (name for n in itertools.count() if (name := f"Unnamed: {n}") not in names)
    for k in itertools.takewhile(lambda k: not names[k], range(len(names) - 1)):
        names[k] = next(spare_names)
        declared[k] = Declaration(role=None if header.is_literal else "row labels")
    if "" in names:
        raise InputError(
            f"Column {positions[names.index('')]} of {label}, counting from 0, has no name in "
            f"{header.width_from}. Name it, or pass header=False (--no-header) if that is a row."
        )
    mark = re.search("[,;]", names[0]) if len(names) == 1 else None
    if mark and arrow.matches(rows.column(positions[0]).values, mark[0]).all():
        raise InputError(
            f"{label} has one column, {excerpt(names[0])}, with whole rows in its cells. Split "
            "it into columns, as a spreadsheet's Text to Columns does, and save it again."
        )

    def column(position: int) -> Text:
        values, indices, missing, _, plain = rows.text(positions[position])
        is_last = position == len(positions) - 1
        if is_last and (bare := _without_full_stops(values, header)) is not values:
            values, missing, plain = bare, arrow.among(bare, header.missing), None
        # Plain cells cast no doubt on a decimal point.
        mark = None if plain is None else decimal(positions[position], None)
        if mark != ".":
            mark = decimal(positions[position], values)
        return Text(values, indices, missing, mark, plain)

    in_use = replace(header, names=names, declared=declared, notes=notes, doubts=doubts)
    return in_use.source(rows.n_rows, column, rows.place)


def _without_full_stops(values: Any, header: Header) -> Any:
    """The values of the last column, without the full stops that end rows."""
    if not header.full_stops and (header.named or header.is_literal):
        return values
    listed = header.declared.get(len(header.names) - 1, Declaration()).values or ()
    if any(value.endswith(".") for value in listed):
        texts = values.to_pylist()
        return arrow.strings([t if t in listed else t.removesuffix(".").strip() for t in texts])
    stops = arrow.matches(values, r"[^.]\.$")
    if stops.all() or (header.full_stops and stops.any()):
        return arrow.trimmed(pc.replace_substring_regex(values, r"([^.])\.$", r"\1"))
    return values


def _in_use(rows: Rows) -> list[int]:
    """The positions of the columns, except any that have neither a name nor a value."""

    def is_spare(j: int) -> bool:
        return not rows.header.names[j] and bool(arrow.among(rows.column(j).values, {""}).all())

    every = range(len(rows.header.names))
    if len(every) <= rows.header.min_columns:
        return list(every)
    if rows.header.named:
        return [j for j in every if not is_spare(j)]
    # Inside a table without names, an empty column still has its position.
    last = next(itertools.filterfalse(is_spare, reversed(every)))
    last = max(last, rows.header.min_columns - 1)
    first = min(next(itertools.filterfalse(is_spare, every)), last + 1 - rows.header.min_columns)
    return list(range(first, last + 1))
