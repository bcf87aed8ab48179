"""Makes a source of the rows of a delimited file or a sheet."""

import itertools
import math
import re
from collections.abc import Sequence
from contextlib import suppress

import pyarrow.compute as pc

from roughgpu.errors import InputError
from roughgpu.formats.header import Record
from roughgpu.formats.layout import FIGURE
from roughgpu.formats.rows import Rows
from roughgpu.reading import arrow, numerals
from roughgpu.reading.indices import looked_up
from roughgpu.reading.source import Declaration, Source, Text
from roughgpu.wording import counted

ROW_LABELS = "Unnamed: 0"
TOTAL = re.compile(r"(?i)(grand )?(totals?|totale|sum|summe|gesamt):?")


def shown_decimal(sample: Sequence[Record]) -> str | None:
    """The decimal mark of the numbers in some records, if they show one."""
    marks = numerals.decimal_marks({cell for record in sample for cell in record.cells[:200]})
    return marks.pop() if len(marks) == 1 else None


def typed_source(rows: Rows, label: str, decimal: str | None) -> Source:
    header, notes = rows.header, [*rows.header.notes]
    if not rows.n_rows:
        raise InputError(f"{label} has a header but no rows. Give it at least one.")
    if rows.n_repeats:
        notes.append(f"Left out {counted(rows.n_repeats, 'repeat')} of the header among the rows.")
    if header.is_typed and _ends_in_totals(rows, decimal):
        notes.append(f"{rows.place(rows.n_rows - 1).title()} was left out as a row of totals.")
        rows.drop_last_row()

    positions = _in_use(rows)
    names = [header.names[j] if header.named else f"x{k}" for k, j in enumerate(positions)]
    declared = {k: header.declared[j] for k, j in enumerate(positions) if j in header.declared}
    if not names[0]:
        names[0], declared[0] = ROW_LABELS, Declaration(role="row labels")
    if "" in names:
        raise InputError(
            f"Column {positions[names.index('')]} of {label}, counting from 0, has no name in "
            f"{header.width_from}. Name it, or pass header=False (--no-header) if that is a row."
        )

    def column(position: int) -> Text:
        values, indices = rows.column(positions[position])
        if position == len(positions) - 1 and (header.full_stops or not header.named):
            stops = arrow.matches(values, r"[^.]\.$")
            if stops.all() or (header.full_stops and stops.any()):
                values = arrow.trimmed(pc.replace_substring_regex(values, r"([^.])\.$", r"\1"))
        return Text(values, indices, arrow.among(values, header.missing), decimal)

    return Source(names, rows.n_rows, column, declared, header.named, place=rows.place, notes=notes)


def _in_use(rows: Rows) -> list[int]:
    """The columns, without those that have neither a name nor a value."""

    def is_spare(j: int) -> bool:
        return not rows.header.names[j] and bool(arrow.among(rows.column(j).values, {""}).all())

    every = range(len(rows.header.names))
    if rows.header.named:
        return [j for j in every if not is_spare(j)]
    # Inside a table without names, an empty column still has its position.
    last = next(itertools.filterfalse(is_spare, reversed(every)))
    return list(range(next(itertools.filterfalse(is_spare, every)), last + 1))


def _ends_in_totals(rows: Rows, decimal: str | None) -> bool:
    """Whether the last row says Total, and has the sum of a column."""
    cells = ((j, rows.last_cell(j)) for j in range(len(rows.header.names)))
    filled = ((j, cell) for j, cell in cells if cell)
    if rows.n_rows < 3 or not TOTAL.fullmatch(next(filled)[1]):
        return False
    others = dict(filled)
    if not all(map(FIGURE.fullmatch, others.values())):
        return False
    for j in others:
        values, indices = rows.column(j)
        with suppress(numerals.UnknownMarkError, OverflowError):
            read, numbers, _, _ = numerals.parse(values, decimal)
            by_value = read.astype(float)
            by_value[read] = numbers
            *above, total = looked_up(by_value, indices).tolist()
            if total and math.isclose(sum(above), total, rel_tol=1e-4):
                return True
    return False
