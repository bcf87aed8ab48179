"""Writes a workbook, in which text is always text."""

import io
import math
import tempfile
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import IO, Any

import xlsxwriter

from roughgpu.errors import InputError
from roughgpu.writers.originals import Original, batches

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
"""Excel's limits, with one row taken by the names."""
MAX_DIGITS = 15
INSTEAD = "Write Parquet or CSV instead."


def write_excel(file: IO[bytes], columns: Sequence[Original]) -> list[str]:
    if columns[0].n_rows > MAX_ROWS or len(columns) > MAX_COLUMNS:
        raise InputError(f"A sheet holds {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. {INSTEAD}")
    with tempfile.TemporaryDirectory() as folder:
        settings = {"constant_memory": True, "use_zip64": True, "tmpdir": folder}
        try:
            # In memory, since XlsxWriter leaves its archive open if writing fails.
            with xlsxwriter.Workbook(packed := io.BytesIO(), settings) as workbook:
                _fill(workbook, columns)
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    file.write(packed.getbuffer())
    return []


def _fill(workbook: Any, columns: Sequence[Original]) -> None:
    sheet = workbook.add_worksheet("reduct")
    day, moment = (
        workbook.add_format({"num_format": pattern})
        for pattern in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")
    )
    sheet.set_column(0, len(columns) - 1, 19)  # a narrower one shows a date as ####

    def write(row: int, j: int, value: Any) -> None:
        if isinstance(value, bool):
            sheet.write_boolean(row, j, value)
        elif _is_excel_number(value):
            sheet.write_number(row, j, value)
        elif _is_excel_date(value):
            sheet.write_datetime(row, j, value, moment if isinstance(value, datetime) else day)
        elif len(text := str(value)) > MAX_CHARACTERS:
            raise InputError(
                f"A cell holds {MAX_CHARACTERS:,} characters, and {columns[j].name!r} has "
                f"{len(text):,} in one. {INSTEAD}"
            )
        elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for XML
            sheet.write_rich_string(row, j, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, j, text)

    cells = (row for b in batches(columns) for row in zip(*(c.to_pylist() for c in b), strict=True))
    for j, column in enumerate(columns):
        write(0, j, column.name)
    for row, values in enumerate(cells, 1):
        for j, value in enumerate(values):
            if value is not None:
                write(row, j, value)


def _is_excel_number(value: Any) -> bool:
    """Whether Excel keeps the number. It would round the digits of a long integer."""
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) <= MAX_DIGITS


def _is_excel_date(value: Any) -> bool:
    is_fine = getattr(value, "microsecond", 0) % 1000 or getattr(value, "nanosecond", 0)
    is_zoned = getattr(value, "tzinfo", None)
    return isinstance(value, date) and value.year > 1900 and not (is_fine or is_zoned)
