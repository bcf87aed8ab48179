"""Finds the header where the layout is not guessed: by ``guess=False``, or by the names in it.

Either way, every record below the header that is as wide as the table is a row.
"""

from collections.abc import Sequence
from dataclasses import replace

from roughgpu.errors import InputError
from roughgpu.readers.options import ExpectedColumns, FileOptions
from roughgpu.readers.text import orange, sniff_header
from roughgpu.readers.text.header import Header, Record
from roughgpu.readers.text.row_evidence import contrast, has_recurring_word, is_rule


def header_of(
    sample: Sequence[Record], label: str, name: str, options: FileOptions, separator: str | None
) -> Header:
    """The header under any options. The other arguments are those of ``find_header``."""
    has_names, expected = options.header, options.expected
    if not sample:
        raise InputError(f"{label} is empty. Give it a line of column names, then rows.")
    if not options.guess:
        return _literal(sample, name, has_names is not False, separator)
    if expected is None:
        return sniff_header.find_header(sample, label, name, has_names, separator)

    if has_names is not False and (header := header_by_names(sample, name, expected, separator)):
        return header
    unit = sniff_header.unit_of(separator)
    bare = sniff_header.without_names(sample, unit, has_wide_titles=False)
    if has_names is None and expected.width:  # other names are an error, so they must be certain
        first, *rows = (record for record in sample if record.line >= bare.first_line)
        has_a_name = not {*expected.names}.isdisjoint(map(str.lower, first.cells))
        has_names = has_a_name or contrast(first.cells, rows).is_names
    header = sniff_header.find_header(sample, label, name, has_names, separator)
    return replace(
        header if header.named else bare,
        has_footers=False,
        has_repeats=False,
        has_blank_rows=True,
        min_columns=expected.width or 0,
    )


def header_by_names(
    sample: Sequence[Record], name: str, expected: ExpectedColumns, separator: str | None
) -> Header | None:
    """The first record that holds the expected names, unless it is a title above the second."""
    wanted, unit = set(expected.names), sniff_header.unit_of(separator)
    holding = (
        i
        for i, record in enumerate(sample[: sniff_header.MAX_TITLES])
        if wanted.issubset(record.cells)
        or wanted.issubset(orange.prefixes(record.cells).get("names", ()))
    )
    if (i := next(holding, None)) is None:
        return None
    if not _names_every_column(sample, i) and (j := next(holding, None)):
        is_row = has_recurring_word(sample[j].cells, sample[j + 1 :])
        i = j if not is_row and _names_every_column(sample, j) and j + 1 < len(sample) else i
    header = _orange(sample, i, name, unit) or _plain(sample, i, separator)
    return replace(
        header,
        has_blank_rows=True,
        notes=[*sniff_header.left_out(sample[:i], unit, "a title"), *header.notes],
        **({} if wanted.issubset(header.names) else orange.prefixes(header.names)),
    )


def _literal(sample: Sequence[Record], name: str, has_names: bool, separator: str | None) -> Header:
    first, unit = sample[0], sniff_header.unit_of(separator)
    if not has_names:
        first_line = first.line if separator is None else 1
        header = Header([""] * len(first.cells), first_line, f"{unit} {first.line:,}", named=False)
        header = replace(header, min_columns=len(first.cells))
    elif name.lower().endswith(".tab") and (declared := _orange(sample, 0, name, unit)):
        header = declared
    else:
        header = Header(first.cells, first.next_line, f"the header on {unit} {first.line:,}")
    return replace(header, has_blank_rows=True, is_literal=True)


def _plain(sample: Sequence[Record], i: int, separator: str | None) -> Header:
    """The header whose names are in a record. A rule below it, as Markdown has, is no row."""
    first, rows, unit = sample[i], sample[i + 1 :], sniff_header.unit_of(separator)
    rules = [
        row
        for row in rows[:1]
        if is_rule(row.cells, rows[1:])
        and (len(row.cells) < len(first.cells) or (separator == "|" and _is_long(row.cells)))
    ]
    rows = rows[len(rules) :]
    width = sniff_header.table_width(rows or [first])
    return Header(
        sniff_header.fitted(first.cells, [row.cells for row in rows], width, separator),
        sample[i + len(rules)].next_line,
        f"the header on {unit} {first.line:,}",
        notes=sniff_header.left_out(rules, unit, "a rule"),
    )


def _is_long(rule: list[str]) -> bool:
    """Whether a rule has too many dashes to be the signs or the gaps of a row."""
    return max(map(len, rule)) > 2


def _orange(sample: Sequence[Record], i: int, name: str, unit: str) -> Header | None:
    """Orange's header, if one starts at a record. Its row of flags may be blank."""
    header = orange.three_rows(sample[i : i + 4], name, unit) if len(sample[i].cells) > 1 else None
    if header and all(record.line != sample[i].line + 2 for record in sample[i : i + 4]):
        return replace(header, first_line=max(header.first_line, sample[i].line + 3))
    return header


def _names_every_column(sample: Sequence[Record], i: int) -> bool:
    """Whether a record has a cell above each that the next one fills, except a row label."""
    names, row = sample[i].cells, sample[min(i + 1, len(sample) - 1)].cells
    return all(any(names[j : j + 1]) for j, cell in enumerate(row) if j and cell)
