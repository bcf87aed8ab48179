"""Makes a source of the rows of a delimited file or a sheet."""

import itertools
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pyarrow.compute as pc

from roughgpu.errors import InputError
from roughgpu.formats.header import Record
from roughgpu.formats.likeness import FIGURE
from roughgpu.formats.rows import Rows
from roughgpu.reading import arrow, numerals
from roughgpu.reading.indices import looked_up
from roughgpu.reading.source import Declaration, Source, Text
from roughgpu.wording import counted, excerpt

TOTAL = re.compile(r"(?i)(grand )?(total[es]?|sum|summe|suma|gesamt|razem|average|avg|mean):?")

DecimalMark: TypeAlias = Callable[[int, Any], str | None]
"""Gives ``Text.decimal`` for the position and the values of a column."""


def shown_decimal(sample: Sequence[Record]) -> str | None:
    """The decimal mark of the numbers in some records, if they show one."""
    marks = numerals.decimal_marks({cell for record in sample for cell in record.cells[:200]})
    return marks.pop() if len(marks) == 1 else None


def typed_source(rows: Rows, label: str, decimal: DecimalMark) -> Source:
    header, notes = rows.header, [*rows.header.notes]
    if not rows.n_rows:
        raise InputError(f"{label} has a header but no rows. Give it at least one.")
    if rows.n_repeats:
        notes.append(f"Left out {counted(rows.n_repeats, 'repeat')} of the header among the rows.")
    if rows.n_comments:
        notes.append(f"Left out {counted(rows.n_comments, 'comment')} among the rows.")
    while header.is_typed and (what := _footer(rows, decimal)):
        notes.append(f"{rows.place(rows.n_rows - 1).title()} was left out as {what}.")
        rows.drop_last_row()

    positions = _in_use(rows)
    names = [header.names[j] if header.named else f"x{k}" for k, j in enumerate(positions)]
    declared = {k: header.declared[j] for k, j in enumerate(positions) if j in header.declared}
    spare_names = (name for n in itertools.count() if (name := f"Unnamed: {n}") not in names)
    for k in itertools.takewhile(lambda k: not names[k], range(len(names) - 1)):
        names[k], declared[k] = next(spare_names), Declaration(role="row labels")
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
        values, indices = rows.column(positions[position])
        if position == len(positions) - 1 and (header.full_stops or not header.named):
            stops = arrow.matches(values, r"[^.]\.$")
            if stops.all() or (header.full_stops and stops.any()):
                values = arrow.trimmed(pc.replace_substring_regex(values, r"([^.])\.$", r"\1"))
        return Text(
            values,
            indices,
            arrow.among(values, header.missing),
            decimal(positions[position], values),
        )

    return Source(
        names,
        rows.n_rows,
        column,
        declared,
        header.named,
        place=rows.place,
        missing=header.missing,
        notes=notes,
    )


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


def _footer(rows: Rows, decimal: DecimalMark) -> str | None:
    """What the last row is, if it is no row: a lone remark after a gap, or sums or means."""
    if rows.n_rows < 3:
        return None
    cells = ((j, rows.last_cell(j)) for j in range(len(rows.header.names)))
    filled = ((j, cell) for j, cell in cells if cell)
    _, first = next(filled)
    if not TOTAL.fullmatch(first):
        is_apart = rows.line(rows.n_rows - 1) > rows.line(rows.n_rows - 2) + 1
        is_remark = is_apart and " " in first and len(rows.header.names) > 2
        return "a footnote" if is_remark and next(filled, None) is None else None
    others = dict(filled)
    if not all(map(FIGURE.fullmatch, others.values())):
        return None
    for j in others:
        values, indices = rows.column(j)
        with suppress(numerals.UnknownMarkError, OverflowError):
            read, numbers, *_ = numerals.parse(values, decimal(j, values))
            by_value = np.full(len(read), np.nan)
            by_value[read] = numbers
            by_row = looked_up(by_value, indices)
            above, last = by_row[:-1][np.isfinite(by_row[:-1])], by_row[-1]
            if last and len(above) and np.isclose([above.sum(), above.mean()], last, 5e-3).any():
                return "a row of totals"
    return None
