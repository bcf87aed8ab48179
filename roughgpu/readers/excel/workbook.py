"""Reads a sheet of a workbook. Its cells count as text, since any may hold anything."""

import itertools
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from typing import Any

import python_calamine as calamine

from roughgpu.columns.parse_numbers import suggests_groups
from roughgpu.columns.source import Source
from roughgpu.errors import InputError, unknown_name_error
from roughgpu.formatting import format_names
from roughgpu.readers.excel.formulas import UNCALCULATED, Formulas, by_row, guarded, uncalculated
from roughgpu.readers.excel.parts import XmlParts
from roughgpu.readers.excel.size_check import check_size
from roughgpu.readers.options import FileOptions
from roughgpu.readers.streams import File
from roughgpu.readers.text.header import Record
from roughgpu.readers.text.known_header import header_of
from roughgpu.readers.text.rows import Rows
from roughgpu.readers.text.sniff_header import SAMPLE_RECORDS
from roughgpu.readers.text.source import rows_source, shown_decimal

ENCRYPTED = re.compile(
    "EncryptedPackage".encode("utf-16-le")  # the stream that holds a locked .xlsx
    + rb"|\x09\x08\x10\x00\x00\x06\x05\x00.{12}(\x86\0\0\0)?/\0",  # FilePass opens a locked .xls
    re.DOTALL,
)


def excel_source(file: File, options: FileOptions, stack: ExitStack) -> Source:
    data = file.seekable()
    try:
        with file.reading():
            parts = XmlParts(zipfile.ZipFile(data)) if zipfile.is_zipfile(data) else None
            if parts:
                check_size(parts, file.label)
            data.seek(0)
            workbook = calamine.CalamineWorkbook.from_filelike(data)
            sheet, notes = _sheet(workbook, options.sheet, file.label)
            formulas = uncalculated(parts, sheet.name) if parts else []
    except calamine.CalamineError as error:
        data.seek(0)
        if ENCRYPTED.search(data.read()):  # which calamine tells only if it is given a path
            raise InputError(
                f"{file.label} is protected by a password. Open it, and save a copy without one."
            ) from None
        raise InputError(f"Cannot read {file.label} as a workbook: {error}.") from None

    label = f"Sheet {sheet.name!r} of {file.label}"
    source = _sheet_source(sheet, by_row(formulas, sheet, label), label, file.name, options, stack)
    return replace(guarded(source, label) if formulas else source, notes=[*notes, *source.notes])


def _sheet_source(
    sheet: Any, formulas: Formulas, label: str, name: str, options: FileOptions, stack: ExitStack
) -> Source:
    """The table in a sheet.

    Columns that hold true fractions say nothing of the decimal mark of numbers that other columns
    hold as text. ``fractional`` has those columns once the records are read.
    """
    fractional: set[int] = set()
    records, opening = itertools.tee(_records(sheet, formulas, fractional))
    sample = list(itertools.islice((r for r in opening if any(r.cells)), SAMPLE_RECORDS))
    del opening  # which would keep every later record in memory
    header = header_of(sample, label, name, options, None)
    rows = Rows(header, stack, "row")
    rows.add_records(record for record in records if record.line >= header.first_line)
    texts = [
        Record(record.line, [cell for j, cell in enumerate(record.cells) if j not in fractional])
        for record in (sample if options.guess else ())
    ]
    mark = options.decimal or shown_decimal(texts)

    def decimal(position: int, values: Any) -> str | None:
        if position in fractional:
            return "."
        return options.decimal or (None if mark and suggests_groups(values, mark) else mark)

    return rows_source(rows, label, decimal)


def _sheet(workbook: Any, wanted: str | None, label: str) -> tuple[Any, list[str]]:
    """The sheet that was asked for, or else the first that holds a table, if none is longer."""
    every = [s for s in workbook.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    if wanted is not None:
        if str(wanted) not in (names := [sheet.name for sheet in every]):
            raise unknown_name_error("sheet", wanted, names)
        return workbook.get_sheet_by_name(str(wanted), load_merged_cells=True), []

    first, narrow, heights = None, None, {}
    for name in (s.name for s in every if s.visible == calamine.SheetVisibleEnum.Visible):
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        if sheet.height > 1 and sheet.width > 1:
            first, heights[name] = first or sheet, sheet.height
        elif sheet.height > 1:
            narrow = narrow or sheet
    if (first := first or narrow) is None:  # a sheet of one column is the last resort
        raise InputError(f"No sheet of {label} holds a table. Choose one with sheet= (--sheet).")
    if first.height < max(heights.values(), default=0):
        raise InputError(
            f"Any of the sheets {format_names(list(heights))} of {label} could hold the table. "
            "Choose with sheet= (--sheet)."
        )
    note = f"Read the sheet {first.name!r}. Choose another with sheet= (--sheet)."
    return first, [note] if len(every) > 1 else []


def _records(sheet: Any, formulas: Formulas, fractional: set[int]) -> Iterator[Record]:
    """The rows. A cell that is merged down a column holds for all its rows.

    Adds to ``fractional`` the columns that hold a true number with a fraction.
    """
    if sheet.start is None:
        return
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if left == right and 0 <= left - sheet.start[1] < sheet.width:
            merged.setdefault(top, []).append((left - sheet.start[1], bottom))
    spans: list[tuple[int, int, str]] = []
    for row, values in enumerate(sheet.iter_rows(preserve_errors=True)):
        for j in formulas.get(row, ()):
            values[j] = UNCALCULATED
        if values.count("") == len(values):
            yield Record(row + 1, values)
            continue
        cells = list(map(_text, values))
        fractional.update(j for j, v in enumerate(values) if isinstance(v, float) and v % 1)
        spans = [span for span in spans if span[1] >= row]
        for j, _, text in spans:
            cells[j] = text
        spans += [(j, bottom, cells[j]) for j, bottom in merged.get(row, ())]
        yield Record(row + 1, cells)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, timedelta) and value.days > 0:  # in hours, as the sheet shows it
        hours, _, rest = str(value - timedelta(value.days)).partition(":")
        return f"{24 * value.days + int(hours)}:{rest}"
    if isinstance(value, bool):
        return str(value).upper()
    return value.value if isinstance(value, calamine.CellError) else str(value).strip()
