"""Gives new rows the codes of the table that rules came from."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, time, timedelta
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from roughgpu.columns import centuries
from roughgpu.columns.domain import Domain
from roughgpu.columns.options import by_column
from roughgpu.columns.source import Categories, Column, Declaration, Numbers, Source, Text
from roughgpu.encoding.lookup import coder
from roughgpu.errors import InputError, unknown_name_error
from roughgpu.formatting import format_names, pluralize
from roughgpu.readers import options as file_options
from roughgpu.readers.arrays import array_source
from roughgpu.readers.files import file_source
from roughgpu.rules.rule import Schema
from roughgpu.tables.decision_table import DecisionTable, table_from
from roughgpu_kernels.table import HostArray, to_host

OPTIONS = (
    *("header", "separator", "decimal", "encoding", "names", "sheet", "guess"),
    *("date_order", "missing"),
)


class NewRows(NamedTuple):
    n_rows: int
    columns: dict[str, tuple[HostArray, HostArray]]
    """By attribute, the old code of each new value, or ``UNSEEN``, and each row's value."""
    notes: tuple[str, ...]


def recoded(schema: Schema, data: Any, given: Mapping[str, Any]) -> NewRows:
    """The rows of a frame, an array or a file, whose columns are found by name."""
    for name in given:
        if name not in OPTIONS:
            raise unknown_name_error("option", name, OPTIONS)
    of_file, options = file_options.checked(given)
    domains = schema.domains
    expected = file_options.ExpectedColumns(
        schema.attributes or schema.columns[:1],  # rules that need no column still need rows
        None if _had_names(schema) else len(schema.columns),
    )
    with _source(data, replace(of_file, expected=expected)) as (source, is_named):
        source = _like_the_table(source, schema, is_named, of_file.decimal)
        if not source.n_rows:
            nothing = np.zeros(0, np.intp)
            return NewRows(0, dict.fromkeys(domains, (nothing, nothing)), ())
        marks = [(name, schema.habits.marks(name)) for name in domains]
        options = replace(
            options,
            ignore=tuple(name for name in source.names if name not in domains),
            missing_by_column=by_column([*marks, *options.missing_by_column.items()]),
            nominal=tuple(name for name, domain in domains.items() if _is_text(domain)),
            numeric=tuple(name for name, domain in domains.items() if _is_dated(domain)),
            cuts={name: d.cuts for name, d in domains.items() if d.cuts is not None},
            identifiers="keep",
            letter_case="keep",
            discretize="none",
        )
        table = table_from(source, None, options)
    is_typed = bool(source.missing or schema.habits.typed_missing)
    folds = is_typed and not schema.habits.keeps_case
    columns = {}
    for line, name in enumerate(table.attributes):
        codes = np.array(
            list(map(coder(domains[name], is_typed, folds), table.domains[name].values))
        )
        columns[name] = codes, to_host(table.encoded.codes[line])[: table.n_rows]
    return NewRows(table.n_rows, columns, tuple(source.notes))


@contextmanager
def _source(data: Any, options: file_options.FileOptions) -> Iterator[tuple[Source, bool]]:
    """The raw rows, and whether they name their columns."""
    if isinstance(data, DecisionTable):
        raise InputError("Rules take raw rows, not a DecisionTable. Give the frame, array or path.")
    if isinstance(data, str | os.PathLike):
        with file_source(data, options) as source:
            yield source, source.named
    else:
        yield array_source(data, None), hasattr(data, "columns") or hasattr(data, "schema")


def _like_the_table(source: Source, schema: Schema, is_named: bool, decimal: str | None) -> Source:
    """The source with the table's names, and its ways of reading cells."""
    names = source.names if is_named else _names_by_place(schema, len(source.names))
    present = set(names)
    if absent := [name for name in schema.attributes if name not in present]:
        hint = "" if is_named else " If a file's first line names the columns, pass --header."
        if is_named and not _had_names(schema):
            hint = " If a file's first line is a row, pass --no-header."
        folded = {name.casefold() for name in absent}
        if near := [name for name in names if name.casefold() in folded]:
            hint = f" Letter case counts: rename {format_names(near)}."
        raise InputError(
            f"The rows lack {format_names(absent)}, which the rules were made over.{hint}"
        )

    def column(j: int) -> Column:
        from roughgpu.columns import text

        raw, domain = source.column(j), schema.domains[names[j]]
        if isinstance(raw, Numbers):  # rules are matched on the host
            raw = raw._replace(values=to_host(raw.values))
        was_text = domain.numeric and domain.style  # as are a frame's numbers beside a ?
        marks = schema.habits.typed_missing or (text.MISSING if was_text else ())
        if (
            marks
            and isinstance(raw, Categories)
            and all(isinstance(v, str | None) for v in raw.values)
        ):
            raw = text.marked(text.from_categories(raw), marks)
        if not (isinstance(raw, Text) and domain.numeric):
            return raw
        raw = text.marked(raw, schema.habits.marks(names[j]))
        if domain.unit:
            raw = text.without_unit(raw, domain.unit, names[j])
        raw = raw._replace(decimal=decimal or _decimal_mark(raw, domain))
        return raw if domain.cuts is not None else text.numbers_or_words(raw, names[j])

    def declared(j: int) -> Declaration:
        """A new file's weights and roles say nothing about which of its columns the rules need."""
        order, year = centuries.read_like(schema.domains[names[j]])
        return Declaration(pattern=source.declaration(j).pattern, order=order, first_year=year)

    needed = {j: declared(j) for j, name in enumerate(names) if name in schema.domains}
    return replace(source, names=names, column=column, declared=needed, matrix=None)


def _decimal_mark(column: Text, domain: Domain) -> str | None:
    """The mark for new numbers like 1.200: their file's, or else the table's.

    The table's holds only if it gives numbers of the table's size, and the file's unless it makes
    fractions of what the table would have read as thousands.
    """
    from roughgpu.columns import arrow

    known: list[Any] = [
        n for n in domain.cuts or domain.values if isinstance(n, int | float | Fraction)
    ]
    largest = max(map(abs, known), default=0)
    are_whole = not any(2 * n % 1 for n in known)  # a cut may lie halfway between two
    has_thousands = largest >= (100 if are_whole else 1000)
    trained = domain.style if domain.style in (".", ",") else None
    mark = column.decimal or trained or "."
    makes_fractions = arrow.has_byte(column.values, mark.encode())
    if column.decimal:
        return None if makes_fractions and has_thousands and trained not in (None, mark) else mark
    return None if makes_fractions == has_thousands else mark


def _had_names(schema: Schema) -> bool:
    return not all(
        re.fullmatch(r"x\d+", name) or name == schema.decision for name in schema.columns
    )


def _names_by_place(schema: Schema, width: int) -> Sequence[str]:
    """Rows without names have the columns of a table that had none, perhaps but its decision."""
    others = [name for name in schema.columns if name != schema.decision]
    if _had_names(schema):
        return [f"x{j}" for j in range(width)]
    if width not in (len(others), len(schema.columns)):
        raise InputError(
            f"The rows have {pluralize(width, 'column')} and no names, and the rules were made "
            f"from {len(others):,} and a decision. Give the same columns."
        )
    return others if width == len(others) else schema.columns


def _is_text(domain: Domain) -> bool:
    return all(isinstance(value, str | None) for value in domain.values)


def _is_dated(domain: Domain) -> bool:
    return domain.cuts is None and isinstance(domain.values[0], date | time | timedelta)
