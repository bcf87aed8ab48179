"""Makes a source of the records of a sheet."""

import itertools
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from typing import Any

from roughgpu.columns.parse_numbers import suggests_groups
from roughgpu.columns.source import Source
from roughgpu.readers.options import FileOptions
from roughgpu.readers.text.header import Record
from roughgpu.readers.text.known_header import header_of
from roughgpu.readers.text.rows import Rows
from roughgpu.readers.text.sniff_header import SAMPLE_RECORDS
from roughgpu.readers.text.source import rows_source, shown_decimal


def sheet_source(
    records: Iterator[Record],
    fractional: Collection[int],
    label: str,
    name: str,
    options: FileOptions,
    stack: ExitStack,
) -> Source:
    """The table in a sheet's records, blank ones included.

    Once the records are read, ``fractional`` has the columns that hold true fractions. Those say
    nothing of the decimal mark of numbers that other columns hold as text.
    """
    records, opening = itertools.tee(records)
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
