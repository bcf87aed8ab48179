"""Finds the domain that a table's column and some new cells have together."""

import bisect
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time
from functools import partial
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from roughgpu.columns.domain import Domain, intervals
from roughgpu.columns.indices import occurrences, take
from roughgpu.columns.letter_case import folded, settle_case
from roughgpu.columns.source import FEW_VALUES, Categories
from roughgpu.encoding.column_encoder import Encoded, sorted_values
from roughgpu.encoding.lookup import UNSEEN, coder, comparable
from roughgpu.errors import InputError
from roughgpu.formatting import excerpt
from roughgpu_kernels.table import HostArray, code_type


class Matching(NamedTuple):
    """How new values are matched with a table's."""

    is_text: bool
    """Whether either came from a text file."""
    letter_case: str


class Merged(NamedTuple):
    """A column of a table and of new rows."""

    domain: Domain
    renumbering: HostArray
    """For each code of the table, its code in ``domain``."""
    unfilled: HostArray
    """The codes of the new rows. A missing cell has ``domain.n_known``, even if it is filled."""


def merged(
    name: str, old: Domain, new: Encoded, weights: HostArray | None, matching: Matching
) -> Merged:
    """Merge the new rows' domain into the table's, which stays as it is if it has every value."""
    codes = {(type(value), value): code for code, value in enumerate(old.values)}
    if None not in (same := [codes.get((type(value), value)) for value in new.domain.values]):
        dtype = code_type(len(codes) + 1)
        return Merged(old, np.arange(len(codes), dtype=dtype), np.array(same, dtype)[new.codes])
    return _widened(name, old, new, weights, matching)


def _widened(
    name: str, old: Domain, new: Encoded, weights: HostArray | None, matching: Matching
) -> Merged:
    """Merge domains that differ. A new value is left out if no row of positive weight holds it."""
    counts = occurrences(new.codes, len(new.domain.values), weights)
    written = [v if count else None for v, count in zip(new.domain.values, counts, strict=True)]
    known: Sequence[Any] = old.values[: old.n_known]
    if old.cuts is None:
        meant = _matched(name, old, written, counts, matching)
        known, meant, old = _of_one_kind(name, old, meant, matching)
        values = sorted_values({*known, *meant} - {None})
    else:
        bins = intervals(old.cuts)
        meant = [None if v is None else bins[code] for code, v in enumerate(written)]
        used = {*known, *meant}
        values = [interval for interval in bins if interval in used]
    ranks = {value: rank for rank, value in enumerate([*values, None])}
    has_gaps = any(count and value is None for value, count in zip(meant, counts, strict=True))
    has_missing = old.has_missing or (has_gaps and old.fill is None)
    domain = replace(old, values=(*values, None) if has_missing else (*values,))
    if not old.n_known and values:
        domain = replace(new.domain, values=domain.values)
    if matching.is_text and not old.numeric:
        domain = _with_spellings(domain, written, meant)
    dtype = code_type(len(ranks))
    old_ranks = [ranks[value] for value in (*known, *old.values[len(known) :])]
    new_ranks = [ranks[value] if count else 0 for value, count in zip(meant, counts, strict=True)]
    return Merged(domain, np.array(old_ranks, dtype), take(np.array(new_ranks, dtype), new.codes))


def in_coarser_bins(name: str, column: Encoded, wanted: Domain) -> Encoded:
    """A binned column in the bins of ``wanted``, whose cuts must be among the column's."""
    domain, codes = column
    if wanted.cuts is None or not {*wanted.cuts} <= {*(domain.cuts or ())}:
        raise InputError(
            f"The table of the new rows has other cuts in {name!r}, and its raw cells are gone. "
            "Append the raw rows, or make that table with cuts=table.cuts."
        )
    cuts, known = wanted.cuts, domain.values[: domain.n_known]
    ranks = [0 if low is None else bisect.bisect_right(cuts, low) for low, _ in known]
    values = (*intervals(cuts), *domain.values[len(known) :])
    lookup = np.array([*ranks, len(cuts) + 1], code_type(len(cuts) + 2))
    return Encoded(replace(wanted, values=values), take(lookup, codes))


def _matched(
    name: str, old: Domain, written: list[Any], counts: HostArray, matching: Matching
) -> list[Any]:
    """Each new value as the table spells it, or as itself if the table never had it."""
    folds_case = matching.is_text and matching.letter_case != "keep"
    code_of = coder(replace(old, fill=None), matching.is_text, folds_case)
    is_folded = folds_case and matching.letter_case == "fold"
    words = {folded(v): v for v in old.values if isinstance(v, str)} if is_folded else {}
    meant, unseen = [], []
    for position, value in enumerate(written):
        if (code := code_of(value)) != UNSEEN and not _stay_apart(value, old.values[code], old):
            value = old.values[code]
        elif isinstance(value, str) and folded(value) in words:
            value = words[folded(value)]
        elif isinstance(value, str):
            unseen.append(position)
        meant.append(value)
    if folds_case and unseen:
        column = Categories([meant[j] for j in unseen], np.arange(len(unseen)))
        settled, _ = settle_case(column, name, matching.letter_case, (), counts[unseen])
        for position, word in zip(unseen, settled.values, strict=True):
            meant[position] = word
    return meant


def _stay_apart(new: Any, known: Any, domain: Domain) -> bool:
    """Whether two values that predict alike are distinct in a table, as 1.10 and 1.1."""
    if isinstance(new, str) and isinstance(known, str) and not domain.numeric:
        return folded(new.strip()) != folded(known.strip())
    return isinstance(new, float) and isinstance(known, float) and new != known


def _of_one_kind(
    name: str, old: Domain, meant: list[Any], matching: Matching
) -> tuple[Sequence[Any], list[Any], Domain]:
    """The known values and the new ones in the type that one column of them all would have."""
    known = old.values[: old.n_known]
    kinds = {*map(type, known)}
    if not known or {type(value) for value in meant if value is not None} <= kinds:
        return known, meant, old
    if kinds != {str}:
        meant = [comparable(v, old) if isinstance(v, str) else v for v in meant]
    every = [value for value in (*known, *meant) if value is not None]
    convert: Any = None
    if all(isinstance(value, Number) for value in every):
        is_whole = kinds == {int} and all(_is_whole(value) for value in every)
        convert = int if is_whole else float if all(abs(v) < 2**53 for v in every) else None
    elif all(isinstance(value, date) for value in every):
        convert = partial(_moment, zone=getattr(known[0], "tzinfo", None))
    elif word := next((value for value in meant if isinstance(value, str)), None):
        if old.numeric and len(known) > FEW_VALUES:
            raise InputError(
                f"Column {name!r} holds numbers, but the rows have {excerpt(word)}. Write it like "
                "the others, or name that value in missing= (--missing)."
            )
        old = replace(old, numeric=False, style=None, unit=None)
    if convert is None and matching.is_text and any(isinstance(value, str) for value in every):
        convert = _as_text
    if convert is None:
        return known, meant, old
    old = replace(old, fill=None if old.fill is None else convert(old.fill))
    return [*map(convert, known)], [None if v is None else convert(v) for v in meant], old


def _is_whole(number: Any) -> bool:
    return abs(number) != float("inf") and number == int(number)


def _as_text(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and _is_whole(value) else value)


def _moment(value: date, zone: Any) -> datetime:
    """A date as its midnight, and a time in UTC, with or without saying so."""
    if not isinstance(value, datetime):
        return datetime.combine(value, time(), zone)
    return (value.astimezone(UTC) if value.tzinfo else value).replace(tzinfo=zone)


def _with_spellings(domain: Domain, written: list[Any], meant: list[Any]) -> Domain:
    """The domain with each written word that was merged into another."""
    pairs = zip(written, meant, strict=True)
    merged_words = {(a, b) for a, b in pairs if type(a) is type(b) is str and a != b}
    spellings = dict(merged_words) | dict(domain.spellings)
    return replace(domain, spellings=tuple(sorted(spellings.items())))
