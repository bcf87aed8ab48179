"""Tells the text formats apart by their first lines, and reads each."""

from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from typing import Any

from roughgpu.errors import InputError
from roughgpu.formats import arff, c45, rseslib
from roughgpu.formats.arff_rows import arff_source
from roughgpu.formats.delimited import Delimited, likely_separator
from roughgpu.formats.header import DamagedError, Header, Record, UnfinishedError
from roughgpu.formats.layout import MAX_TITLES, SAMPLE_RECORDS, UCI_ENDING, find_header
from roughgpu.formats.lines import Lines
from roughgpu.formats.opening import LARGEST_CHUNK, File
from roughgpu.formats.options import FileOptions
from roughgpu.formats.rows import read_rows
from roughgpu.formats.typed import shown_decimal, typed_source
from roughgpu.reading import arrow
from roughgpu.reading.source import Source

SAMPLE_CELLS = 500_000
LEAST_RECORDS = 5


def text_source(file: File, options: FileOptions, stack: ExitStack) -> Source:
    lines = Lines(file, options.encoding)
    try:
        source = _source(lines, options, stack)
    except DamagedError as error:
        raise InputError(
            f"Line {error.line:,} of {file.label} {error.reason}. Correct it."
        ) from None
    return replace(source, notes=[*lines.notes, *source.notes])


def _source(lines: Lines, options: FileOptions, stack: ExitStack) -> Source:
    opening = _opening(lines)
    statement = next((s for line in opening if (s := line.strip()) and s[0] not in "%#"), "")
    if arff.OPENING.match(statement + " "):
        return arff_source(lines, stack)
    if statement.startswith(rseslib.OPENING):
        header, dialect = rseslib.read_header(lines)
        return typed_source(read_rows(lines, header, dialect, stack), lines.label, lambda *_: ".")
    header, dialect, sample = _delimited_header(lines, opening, options)
    shown = cache(partial(shown_decimal, sample))

    def decimal(_: int, values: Any) -> str | None:
        if options.decimal or dialect.separator != ",":
            return options.decimal or shown()
        return (shown() or ".") if arrow.has_byte(values, b",") else "."

    return typed_source(read_rows(lines, header, dialect, stack), lines.label, decimal)


def _opening(lines: Lines) -> list[str]:
    """Enough of the first lines to hold any title and some rows."""
    opening, n_bytes = [], 0
    for block in lines.blocks():
        opening += lines.decoded(block)
        n_bytes += len(block.data)
        if sum(not line.isspace() for line in opening) > MAX_TITLES or n_bytes > 2 * LARGEST_CHUNK:
            break
    return opening


def _delimited_header(
    lines: Lines, opening: list[str], options: FileOptions
) -> tuple[Header, Delimited, list[Record]]:
    dialect = Delimited(options.separator or likely_separator(opening))
    sample = _sample(dialect, opening)
    has_names = False if options.names is not None and options.header is None else options.header
    find = partial(find_header, sample, lines.label, lines.file.name, separator=dialect.separator)
    header = find(has_names)
    if options.names is not None or not header.named:
        header = c45.described(header, sample, lines.file, options.names)
    elif has_names is None and UCI_ENDING.search(lines.file.name):
        described = c45.described(find(False), sample, lines.file, None)
        header = described if described.named else header
    if dialect.separator != "|" and header.full_stops:
        dialect = replace(dialect, comment="|")
    return header, dialect, sample


def _sample(dialect: Delimited, opening: list[str]) -> list[Record]:
    sample: list[Record] = []
    n_cells = 0
    try:
        for record in dialect.records(opening, 1):
            if any(record.cells):
                sample.append(record)
                n_cells += len(record.cells)
            if len(sample) >= (LEAST_RECORDS if n_cells > SAMPLE_CELLS else SAMPLE_RECORDS):
                break
    except UnfinishedError:  # it may end beyond the opening
        if len(sample) < 2:
            raise
    return sample
