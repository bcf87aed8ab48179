"""Tells the text formats apart by their first lines, and reads each."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

from roughgpu.columns import arrow
from roughgpu.columns.parse_numbers import suggests_groups
from roughgpu.columns.source import UNDECLARED, Source
from roughgpu.errors import InputError
from roughgpu.formatting import format_names
from roughgpu.readers.baskets.signs import text_notes
from roughgpu.readers.options import FileOptions
from roughgpu.readers.streams import LARGEST_CHUNK, File
from roughgpu.readers.text import arff, c45, delimited, rseslib
from roughgpu.readers.text.arff_rows import arff_source
from roughgpu.readers.text.delimited import Delimited, likely_separator
from roughgpu.readers.text.header import DamagedError, Header, Record, UnfinishedError
from roughgpu.readers.text.known_header import header_by_names, header_of
from roughgpu.readers.text.lines import Lines
from roughgpu.readers.text.rows import read_rows
from roughgpu.readers.text.sniff_header import MAX_TITLES, SAMPLE_RECORDS, UCI_ENDING
from roughgpu.readers.text.source import rows_source, shown_decimal

SAMPLE_CELLS = 500_000
MIN_RECORDS = 5
UNSETTLED_MARKS = {(",", ","): b".", (" ", "."): b","}
"""By a file's separator and decimal mark, the other mark, if it may yet be a decimal one.

Between commas, cells like "1,2" may be lists. Between spaces, a point is only the custom.
"""
SAMPLE_LINES, SAMPLE_CHARACTERS = 1000, 1 << 16
AS_CSV = "Open it in a spreadsheet program, and save it as .xlsx or CSV."
UNSUPPORTED = {
    r"(?is)<(!doctype html|html)[\s>]|(<[a-z!]|mime-version:).*<table[\s>]": ("HTML", AS_CSV),
    r"<\?xml\s": ("XML", AS_CSV),
    r'\[?\s*\{\s*"[^"\n]+"\s*:': (
        "JSON",
        "Read it with pandas and use from_frame, or save it as CSV.",
    ),
    r"(%.*+\s++)*+TABLE[ \t].*+\s++(%.*+\s++)*+ATTRIBUTES[ \t]+\d": (
        "in the RSES format",
        "Replace its header by a line of column names, and pass missing='MISSING' (--missing).",
    ),
}
"""The formats that would be misread as delimited text, each with its name and a cure."""


class _TextLayout(NamedTuple):
    header: Header
    dialect: Delimited
    sample: list[Record]


def text_source(file: File, options: FileOptions, stack: ExitStack) -> Source:
    lines = Lines(file, options.encoding, options.guess)
    opening = opening_lines(lines)
    may_guess = options.guess and not (options.expected or options.names or arff.is_arff(opening))
    as_baskets = text_notes(opening, options.separator) if may_guess else []
    doubts = [*as_baskets]
    try:
        source = _source(lines, opening, options, stack, doubts)
    except DamagedError as error:
        message = f"Line {error.line:,} of {file.label} {error.reason}. Correct it."
        raise InputError("\n".join([message, *doubts])) from None
    except InputError as error:
        error.args = ("\n".join([str(error), *as_baskets]),)
        raise
    notes = [*lines.notes, *doubts, *source.notes]
    return replace(source, notes=notes, doubts=[*doubts, *source.doubts])


def _source(
    lines: Lines, opening: list[str], options: FileOptions, stack: ExitStack, unused: list[str]
) -> Source:
    """The table in a text file. Why any ``.names`` file does not fit is added to ``unused``."""
    statement = next((s for line in opening if (s := line.strip()) and s[0] not in "%#"), "")
    if arff.is_arff(opening):
        return arff_source(lines, stack)
    if statement.startswith(rseslib.OPENING):
        header, dialect = rseslib.read_header(lines)
        return rows_source(read_rows(lines, header, dialect, stack), lines.label, lambda *_: ".")

    if hint := delimited.hinted_separator(opening):
        opening[0], options = "\n", replace(options, separator=options.separator or hint)
    header, dialect, sample = _layout(lines, opening, options, unused)
    if hint:
        header = replace(header, first_line=max(header.first_line, 2))
    if header.has_blank_rows and len(header.names) == 1 and not dialect.is_c45:
        dialect = replace(dialect, has_empty_lines=True)
    file_mark = cache(partial(shown_decimal, sample if options.guess else [], dialect.separator))

    def decimal(position: int, values: Any) -> str | None:
        if options.decimal:
            return options.decimal
        if header.declared.get(position, UNDECLARED).kind == "numeric" and dialect.separator != ";":
            return "."  # as in every format that declares its types
        if not (mark := file_mark()):
            return None
        if values is None:
            return mark
        other = UNSETTLED_MARKS.get((dialect.separator, mark))
        is_unsettled = other is not None and arrow.has_byte(values, other)
        return None if is_unsettled or suggests_groups(values, mark) else mark

    return rows_source(read_rows(lines, header, dialect, stack), lines.label, decimal)


def opening_lines(lines: Lines) -> list[str]:
    """Enough of the first lines to hold any title and some rows."""
    opening, n_bytes = [], 0
    for block in lines.blocks():
        opening += lines.decoded(block)
        n_bytes += len(block.data)
        if sum(not line.isspace() for line in opening) > MAX_TITLES or n_bytes > 2 * LARGEST_CHUNK:
            break
    _refuse_unsupported(opening, lines.label)
    return opening


def _layout(
    lines: Lines, opening: list[str], options: FileOptions, unused: list[str]
) -> _TextLayout:
    """A ``.names`` file is tried first if the table is likely to have no header, and else last."""
    is_bare = options.header is False or (
        options.header is None and bool(UCI_ENDING.search(lines.file.name))
    )
    if is_bare or options.names is not None:
        return _described(lines, opening, options, unused) or _plain(lines, opening, options)
    plain = _plain(lines, opening, options)
    return plain if plain.header.named else _described(lines, opening, options, unused) or plain


def _plain(lines: Lines, opening: list[str], options: FileOptions) -> _TextLayout:
    """The layout that the file itself shows."""
    if options.guess and options.expected and options.header is not False:
        for separator in _separators(opening, options.separator, options.expected.names):
            sample = sample_records(dialect := Delimited(separator), opening)
            if header := header_by_names(sample, lines.file.name, options.expected, separator):
                return _TextLayout(header, dialect, sample)
    if options.guess and options.separator in (None, ",") and c45.has_commented_rows(opening):
        return _laid_out(Delimited(",", is_c45=True), lines, opening, options)
    return _laid_out(Delimited(_separator(lines, opening, options)), lines, opening, options)


def _described(
    lines: Lines, opening: list[str], options: FileOptions, unused: list[str]
) -> _TextLayout | None:
    """The layout by the given ``.names`` file, or else by one beside the table that fits it."""
    if options.names is not None:
        paths = [os.path.expanduser(options.names)]
    elif not (options.guess and (paths := c45.beside(lines.file))):
        return None
    rows = list(map(delimited.without_c45_comment, opening))
    has_commas = any("," in line for line in rows)  # if not, the bars may be separators
    separator = _separator(lines, rows if has_commas else opening, options)
    dialect = Delimited(separator, is_c45=separator != "|")
    bare = replace(options, header=bool(options.header))
    for path in paths:
        try:
            layout = _laid_out(dialect, lines, opening, bare)
            return layout._replace(header=c45.described(layout.header, layout.sample, path))
        except DamagedError as error:
            why = f"as C4.5 reads the table, line {error.line:,} {error.reason}"
        except c45.NotC45Error as error:
            why = str(error)
        if options.names is not None:
            raise InputError(f"{path} cannot be used: {why}. Leave out names= (--names).")
        unused.append(f"{path} was not used: {why}.")
    return None


def _laid_out(
    dialect: Delimited, lines: Lines, opening: list[str], options: FileOptions
) -> _TextLayout:
    sample = sample_records(dialect, opening)
    header = header_of(sample, lines.label, lines.file.name, options, dialect.separator)
    return _TextLayout(header, dialect, sample)


def _separator(lines: Lines, opening: list[str], options: FileOptions) -> str:
    if options.separator or options.guess:
        return options.separator or likely_separator(opening)
    separators = delimited.first_line_separators(opening) or [","]
    if len(separators) > 1:
        raise InputError(
            f"Any of {format_names(separators)} in the first line of {lines.label} could be the "
            "separator. Name it with separator= (--separator)."
        )
    return separators[0]


def _separators(opening: list[str], separator: str | None, names: tuple[str, ...]) -> Iterator[str]:
    """The separators to try when looking for a header with these names."""
    if separator:
        yield separator
    elif len(names) == 1 and delimited.is_one_column(opening, names[0]):
        yield delimited.NO_SEPARATOR
    else:
        yield from dict.fromkeys([likely_separator(opening), *delimited.SEPARATORS, " "])


def sample_records(dialect: Delimited, opening: list[str]) -> list[Record]:
    sample: list[Record] = []
    n_cells = 0
    try:
        for record in dialect.records(opening, 1):
            if any(record.cells):
                sample.append(record)
                n_cells += len(record.cells)
            if len(sample) >= (MIN_RECORDS if n_cells > SAMPLE_CELLS else SAMPLE_RECORDS):
                break
    except UnfinishedError:  # it may end beyond the opening
        if len(sample) < 2:
            raise
    return sample


def _refuse_unsupported(opening: Sequence[str], label: str) -> None:
    """Raise if a file that opens with these lines is in an unsupported format."""
    text = "".join(opening[:SAMPLE_LINES])[:SAMPLE_CHARACTERS].lstrip()
    for pattern, (what, cure) in UNSUPPORTED.items():
        if re.match(pattern, text):
            raise InputError(f"{label} is {what}, which roughgpu does not read. {cure}")
