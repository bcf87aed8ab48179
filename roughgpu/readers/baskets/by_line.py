"""Reads baskets that have a line or a row each."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from roughgpu.columns.source import Source
from roughgpu.errors import InputError, unknown_name_error
from roughgpu.formatting import excerpt, format_names
from roughgpu.readers.baskets import signs
from roughgpu.readers.baskets.entries import Entries, categories, first_rows, joined
from roughgpu.readers.baskets.item_columns import find_item_columns
from roughgpu.readers.baskets.layout import (
    Layout,
    filled,
    find_layout,
    item_separator,
    label_columns,
    padding_marks,
)
from roughgpu.readers.baskets.words import read_words
from roughgpu.readers.options import FileOptions
from roughgpu.readers.streams import File
from roughgpu.readers.text import arff, delimited, detect
from roughgpu.readers.text.header import DamagedError, Record
from roughgpu.readers.text.lines import Lines
from roughgpu.readers.text.sniff_header import SAMPLE_RECORDS, left_out
from roughgpu_kernels.table import ROW

ONE_HOT = (
    "has a column for each item, and so lists no baskets. Give the frame straight to "
    "frequent_itemsets or association_rules (--one-hot in place of --baskets)."
)


def text_entries(file: File, options: FileOptions, ignore: Sequence[str]) -> Entries:
    lines = Lines(file, options.encoding, options.guess)
    opening = detect.opening_lines(lines)
    if arff.is_arff(opening):
        raise InputError(f"{file.label} is an ARFF table. If it is one-hot, use --one-hot.")
    if opening and re.match(r"""\s*\[\s*[\["']""", opening[0]):
        raise InputError(
            f"{file.label} holds lists as JSON or Python writes them. Load and pass those."
        )
    if hint := delimited.hinted_separator(opening):
        opening[0] = "\n"
    separator = options.separator or hint or item_separator(opening[:SAMPLE_RECORDS])
    try:
        sample = detect.sample_records(delimited.Delimited(separator), opening)
        layout = _layout(sample, options, file.label)
        unused, notes = _unused(layout, ignore, "line")
        entries = read_words(lines, layout.rows[0].line, separator, unused)
    except DamagedError as error:
        raise InputError(
            f"Line {error.line:,} of {file.label} {error.reason}. Correct it."
        ) from None
    if separator == " " and not options.separator and _has_spaced_words(layout.rows):
        notes.append("Spaces separate the items. If they do not, use separator= (--separator).")
    return _without_padding(entries, layout, options).with_notes([*lines.notes, *notes])


def row_entries(source: Source, options: FileOptions, ignore: Sequence[str], label: str) -> Entries:
    """The baskets in the rows of a frame, or of a sheet that was read without a header."""
    sample = signs.as_records(first_rows(source, SAMPLE_RECORDS))
    if source.named:
        header = Record(0, list(source.names))
        labels = label_columns(header.cells, sample) if options.guess else None
        layout, start = Layout((), header, sample, labels or ()), 0
        if options.guess:
            _refuse_other_forms([header, *sample], labels is not None, label)
    else:
        layout = _layout(sample, options, label)
        start = layout.rows[0].line - 1
    unused, notes = _unused(layout, ignore, "row")
    values: list[Any] = []
    codes, baskets = [], []
    for position in sorted({*range(len(source.names))} - unused):
        cells, indices, *_ = categories(source.column(position))
        rows = np.flatnonzero(np.array([cell is not None for cell in cells]).take(indices[start:]))
        codes.append(indices[start:].take(rows).astype(ROW) + len(values))
        baskets.append(rows.astype(ROW))
        values += cells
    if source.named and values and not (name := source.names[0]).isdigit() and name in values:
        notes.append("The names of the columns are items too, but do not count as a basket.")
    # A saved table has the marks of its text file, but numbers and dates for cells.
    is_text = bool(source.missing) and all(isinstance(value, str | None) for value in values)
    entries = Entries(values, joined(codes), joined(baskets), source.n_rows - start, is_text)
    return _without_padding(entries, layout, options).with_notes([*source.notes, *notes])


def _layout(sample: Sequence[Record], options: FileOptions, label: str) -> Layout:
    if len(sample) <= bool(options.header):
        raise InputError(f"{label} has no baskets. Give it a line of items for each.")
    if not options.guess:
        return Layout((), sample[0], sample[1:]) if options.header else Layout((), None, sample)
    layout = find_layout(sample, options.header)
    if options.header is not False:
        _refuse_other_forms(sample, find_layout(sample, None).header is not None, label)
    return layout


def _refuse_other_forms(sample: Sequence[Record], names_items: bool, label: str) -> None:
    """Raise if the sample shows that its cells are not all items."""
    if columns := find_item_columns(sample):
        raise InputError(
            f"{label} has an item in each line. {columns.advice()}\n"
            "If each line is a basket after all, pass guess=False (--no-guess)."
        )
    if not names_items and signs.is_matrix(sample[0].cells, [row.cells for row in sample[1:]]):
        raise InputError(f"{label} {ONE_HOT}")


def _unused(layout: Layout, ignore: Sequence[str], unit: str) -> tuple[set[int], list[str]]:
    """The places in a line that hold no items, and notes on all that is left out."""
    names = layout.header.cells if layout.header else []
    notes = left_out(layout.titles, unit, "a title")
    if layout.header and layout.header.line:
        notes.append(
            f"{unit.title()} {layout.header.line:,} was taken for a header. "
            "If it is a basket, pass header=False (--no-header)."
        )
    elif not layout.header and _stands_out(layout.rows):
        notes.append(
            f"{unit.title()} {layout.rows[0].line:,} has no item of the next ones, but counts as a "
            "basket. If it is a header or a title, pass header=True (--header)."
        )
    if labels := [names[j] for j in layout.labels]:
        notes.append(f"Left out the columns that hold no items: {format_names(labels)}.")
    return {*layout.labels, *(position_of(name, names) for name in ignore)}, notes


def position_of(column: str, names: Sequence[str]) -> int:
    """The position of a column that is given by its name, as first or last, or as a position."""
    if column in names:
        return names.index(column)
    if column == "first" or (column == "last" and names):
        return 0 if column == "first" else len(names) - 1
    if column.isdecimal() and len(column) < 10 and (not names or int(column) < len(names)):
        return int(column)
    if not names:
        raise InputError(f"No column is named {excerpt(column)}. Give first, or a position from 0.")
    raise unknown_name_error("column", column, names)


def _without_padding(entries: Entries, layout: Layout, options: FileOptions) -> Entries:
    marks = padding_marks([row.cells for row in layout.rows]) if options.guess else []
    notes = [f"Left out {format_names(marks)}, with which lines are padded."] * bool(marks)
    if options.guess and entries.is_text:
        marks.append("```")  # which ends a block that was copied from a page
    values = [None if value in marks else value for value in entries.values]
    return entries._replace(values=values).with_notes(notes)


def _stands_out(rows: Sequence[Record]) -> bool:
    """Whether the first is the only one of several rows that shares no item with another."""
    counts = Counter(cell for row in rows for cell in {*row.cells})
    are_alone = [all(counts[cell] == 1 for cell in filled(row.cells)) for row in rows]
    return len(rows) > 4 and are_alone[0] and not any(are_alone[1:])


def _has_spaced_words(rows: Sequence[Record]) -> bool:
    return any(not cell.isdigit() for row in rows for cell in row.cells[1:])
