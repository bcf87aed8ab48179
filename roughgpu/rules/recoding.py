"""Gives new rows the codes of the table that rules came from."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

import numpy as np

from roughgpu.errors import InputError, unknown
from roughgpu.formats import options as file_options
from roughgpu.formats.files import file_source
from roughgpu.reading.arrays import array_source
from roughgpu.reading.domain import Domain
from roughgpu.reading.letter_case import folded, same_word
from roughgpu.reading.source import MISSING_NUMBERS, Source
from roughgpu.rules.rule import Schema
from roughgpu.table import DecisionTable, table_from
from roughgpu.wording import listed
from roughgpu_kernels.encoded import HostArray, to_host

UNSEEN = -1
OPTIONS = ("header", "separator", "decimal", "encoding", "names", "sheet", "date_order", "missing")


class NewRows(NamedTuple):
    n_rows: int
    columns: dict[str, tuple[HostArray, HostArray]]
    """By attribute, the old code of each new value, or ``UNSEEN``, and each row's value."""
    notes: tuple[str, ...]


def recoded(schema: Schema, data: Any, given: Mapping[str, Any]) -> NewRows:
    """The rows of a frame, an array or a file, whose columns are found by name."""
    for name in given:
        if name not in OPTIONS:
            raise unknown("option", name, OPTIONS)
    of_file, options = file_options.checked(given)
    domains = schema.domains
    with _source(data, of_file) as source:
        present = set(source.names)
        if absent := [name for name in schema.attributes if name not in present]:
            raise InputError(
                f"The rows lack {listed(absent)}, which the rules were made over. Add it."
            )
        if not source.n_rows:
            nothing = np.zeros(0, np.intp)
            return NewRows(0, dict.fromkeys(domains, (nothing, nothing)), ())
        options = replace(
            options,
            ignore=tuple(name for name in source.names if name not in domains),
            missing=(*schema.missing, *options.missing),
            nominal=tuple(name for name, domain in domains.items() if _is_text(domain)),
            numeric=tuple(name for name, domain in domains.items() if _is_dated(domain)),
            cuts={name: d.cuts for name, d in domains.items() if d.cuts is not None},
            identifiers="keep",
            letter_case="keep",
            discretize="none",
        )
        # A new file's weights and roles say nothing about which of its columns the rules need.
        declared = {j: d._replace(role=None) for j, d in source.declared.items()}
        table = table_from(replace(source, declared=declared), None, options)
    is_typed = isinstance(data, str | os.PathLike) and source.stored is None
    columns = {}
    for line, name in enumerate(table.attributes):
        codes = np.array(list(map(_coder(domains[name], is_typed), table.domains[name].values)))
        columns[name] = codes, to_host(table.encoded.codes[line])[: table.n_rows]
    return NewRows(table.n_rows, columns, tuple(source.notes))


@contextmanager
def _source(data: Any, options: file_options.FileOptions) -> Iterator[Source]:
    if isinstance(data, DecisionTable):
        raise InputError("Rules take raw rows, not a DecisionTable. Give the frame, array or path.")
    if isinstance(data, str | os.PathLike):
        with file_source(data, options) as source:
            yield source
    else:
        yield array_source(data, None)


def _is_text(domain: Domain) -> bool:
    return all(isinstance(value, str | None) for value in domain.values)


def _is_dated(domain: Domain) -> bool:
    return domain.cuts is None and isinstance(domain.values[0], date | time | timedelta)


def _coder(domain: Domain, is_typed: bool) -> Callable[[Any], int]:
    """From a new value to an old code. One value may be text in a file, and a number in a frame."""
    n_known = len(domain.values) - domain.has_missing
    missing = n_known if domain.has_missing else UNSEEN
    if domain.fill is not None:
        missing = domain.values.index(domain.fill)
    if domain.cuts is not None:
        bins = {value: code for code, value in enumerate(domain.values[:n_known])}
        return lambda value: missing if value is None else bins[value]

    exact = {_key(value): code for code, value in enumerate(domain.values[:n_known])}
    exact |= {spelling: exact[value] for spelling, value in domain.spellings}
    by_meaning: dict[Any, list[int]] = {}
    for code, value in enumerate(domain.values[:n_known]):
        by_meaning.setdefault(_meaning(value), []).append(code)

    def code_of(value: Any) -> int:
        if value is None or (domain.numeric and str(value).lower() in MISSING_NUMBERS):
            return missing
        if _key(value) in exact:
            return exact[_key(value)]
        codes = by_meaning.get(_meaning(value), [])
        if len(codes) != 1:
            return UNSEEN
        known = domain.values[codes[0]]
        are_words = isinstance(value, str) and isinstance(known, str)
        return codes[0] if not are_words or (is_typed and same_word(value, known)) else UNSEEN

    return code_of


def _key(value: Any) -> Any:
    """A day is its midnight, and a time of day the time since."""
    if isinstance(value, time):
        return datetime.combine(date.min, value, None) - datetime.min
    return datetime.combine(value, time()) if type(value) is date else value


def _meaning(value: Any) -> Any:
    """What a text and the number or truth value that it spells have in common."""
    if not isinstance(value, str | bool):
        return value
    text = str(value)
    if re.fullmatch(r"-?(0|[1-9]\d{0,99})(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    return folded(text)
