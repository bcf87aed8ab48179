"""Finds the value or bin of a number in SQL, whether its column is typed or holds text."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from roughgpu.columns.domain import Domain
from roughgpu.columns.inference import numeric_marks
from roughgpu.encoding.lookup import UNSEEN
from roughgpu.errors import InputError
from roughgpu.rules.sql.syntax import (
    DIGITS,
    Branch,
    Cell,
    among,
    ceil_double,
    double,
    just_below,
    string,
)

SYMBOLS = "$€£¥₹%° \u00a0"
RESPELLINGS = {"-$": "-", "−": "-", **dict.fromkeys(" \u00a0\u202f'\u2019", ",")}
INFINITIES = {
    sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")
}
WORDS = INFINITIES | {"true": 1, "false": 0}
MAX_EXACT = 2**53
"""From here, a float does not tell neighbouring integers apart."""


def branches(
    cell: Cell,
    text: str,
    domain: Domain,
    marks: Sequence[str],
    code_of: Callable[[Any], int],
    is_ranged: bool,
) -> Iterator[Branch]:
    """The branches for a cell whose ``text`` is no mark of a missing one."""
    cuts = domain.cuts
    values = [v for v in (domain.values if cuts is None else cuts) if is_number(v)]
    _check_apart(cell.name, values)
    missing = list(numeric_marks(marks))
    # Only the column itself has the last bits of a float. PostgreSQL casts no truth value to one.
    is_whole = cuts is None and all(type(v) is int and abs(v) < 10**15 for v in values)
    spelled = cell.step(_with_point(cell, text, domain.style))
    plain = cell.step(_ungrouped(spelled))
    number = cell.step(_number(cell, plain, from_text=is_whole))

    if cuts is None:
        codes = {word: code_of(v) for word, v in WORDS.items()}
        yield from among(plain, {word: code for word, code in codes.items() if code != UNSEEN})
    else:
        yield from among(plain, {word: bisect_right(cuts, v) for word, v in INFINITIES.items()})
    digits = ""
    if any(_is_long(value) for value in [*values, *missing]):
        digits = cell.step(_digits(plain))
    for mark in missing:
        for same in [mark] if isinstance(mark, int) else dict.fromkeys([mark, _single(mark)]):
            if isinstance(same, int) or math.isfinite(same):
                yield Branch(_equals(number, digits, same), code_of(None))

    if cuts is None:
        yield from _values(number, digits, values, code_of)
        # A decimal mark of the other kind, or a unit, may hide one of the values.
        is_doubtful = f"{spelled} LIKE '%,%' AND {spelled} <> LTRIM({spelled}, '-' || {DIGITS})"
        yield Branch(f"{number} IS NULL AND {is_doubtful}", cell.refusal)
        if is_ranged:
            for word, value in WORDS.items():
                yield Branch(f"{plain} = '{word}'", just_below(bisect_left(values, value)))
            unsigned = f"LTRIM({spelled}, '+-(')"
            has_digits = f"{unsigned} <> LTRIM({unsigned}, {DIGITS})"
            yield Branch(f"{number} IS NULL AND {has_digits}", cell.refusal)
            yield Branch(f"{number} IS NULL", UNSEEN)
            for code, value in enumerate(values):
                yield Branch(_is_below(number, digits, value), just_below(code))
            yield Branch("TRUE", just_below(len(values)))
    else:
        yield Branch(f"{number} IS NULL", cell.refusal)
        yield from (Branch(_is_below(number, digits, cut), code) for code, cut in enumerate(cuts))
        yield Branch("TRUE", len(cuts))


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Fraction) and not isinstance(value, bool)


def without_unit(cell: Cell, text: str, unit: str) -> str:
    """The text without its column's unit, and with a minus sign for an accountant's brackets."""
    forms = filter(None, [f"{unit} ", unit, unit.strip(SYMBOLS)])  # the last for $5M
    bare = cell.step(cell.replaced(text, dict.fromkeys(forms, "")))
    return cell.step(
        f"CASE WHEN {bare} LIKE '(%)' THEN '-' || TRIM({bare}, '()' || {string(SYMBOLS)}) "
        f"ELSE {bare} END"
    )


def _with_point(cell: Cell, text: str, style: str | None) -> str:
    """The text without a currency, with a decimal point, and with commas between any groups."""
    if style == ",":
        # A typed 1.125 is not 1125. DuckDB and PostgreSQL give '01' the column's type, and SQLite
        # sorts every number before any text.
        column = cell.column
        is_text = (
            f"CAST(COALESCE(NULLIF({column}, {column}), '01') AS TEXT) = '01' "
            f"AND COALESCE({column}, {column}) >= ' +0'"
        )
        swapped = cell.replaced(text, {".": "'", ",": "."})
        text = cell.step(f"CASE WHEN {is_text} THEN {swapped} ELSE {text} END")
    return cell.replaced(f"LOWER(TRIM({text}, {string(SYMBOLS)}))", RESPELLINGS)


def _ungrouped(text: str) -> str:
    """NULL if the commas are not between groups of digits, as in 1,5 or 0,125."""
    return (
        f"CASE WHEN {text} NOT LIKE '%,%' THEN {text} WHEN {text} || '.' LIKE '%_,___.%' "
        f"AND {text} NOT LIKE '%.%,%' AND LTRIM({text}, '+-') NOT LIKE '0%' "
        f"THEN REPLACE({text}, ',', '') END"
    )


def _number(cell: Cell, text: str, from_text: bool) -> str:
    """NULL unless the text is a plain number, since SQLite would cast any other to 0."""
    exponent = f"LTRIM(LTRIM(LTRIM(LTRIM({text}, '+-'), {DIGITS}), '.'), {DIGITS})"
    is_plain = (
        f"RTRIM({exponent}, {DIGITS}) IN ('', 'e', 'e+', 'e-') "
        f"AND SUBSTR(LTRIM({text}, '+-.'), 1, 1) NOT IN ('', 'e') "
        f"AND RTRIM({text}, 'e+-') = {text} AND {text} NOT LIKE '%..%' "
        f"AND SUBSTR({text}, 2, 1) NOT IN ('+', '-')"
    )
    number = f"CAST({text} AS DOUBLE PRECISION)"
    if not from_text:
        cast = f"CAST({cell.column} AS DOUBLE PRECISION)"
        number = f"CASE WHEN {text} = {cell.raw} THEN {cast} ELSE {number} END"
    return f"CASE WHEN {is_plain} THEN {number} END"


def _digits(text: str) -> str:
    """The digits of a whole number without an exponent, and else the empty text."""
    bare = f"LTRIM({without_end_zeros(text)}, '+-0')"
    return f"CASE WHEN LTRIM({bare}, {DIGITS}) = '' THEN {bare} ELSE '' END"


def without_end_zeros(text: str) -> str:
    """2.50 as 2.5, and 2.0 as 2."""
    return f"CASE WHEN {text} LIKE '%.%' THEN RTRIM(RTRIM({text}, '0'), '.') ELSE {text} END"


def _values(
    number: str, digits: str, values: Iterable[Any], code_of: Callable[[Any], int]
) -> Iterator[Branch]:
    """Each value, and then the numbers that ``code_of`` takes for it in single precision."""
    near: dict[str, int] = {}
    for value in values:
        if abs(value) == math.inf:
            continue
        yield Branch(_equals(number, digits, value), code_of(value))
        if abs(value) < 2**23:
            single = np.float32(value)
            low, high = (
                (float(single) + float(np.nextafter(single, np.float32(end)))) / 2
                for end in (-np.inf, np.inf)
            )
            if float(single) != value:
                near[f"{number} = {double(single.item())}"] = code_of(single.item())
            else:
                test = f"{number} > {double(low)} AND {number} < {double(high)}"
                near[test] = code_of(math.nextafter(high, low))
    yield from (Branch(test, code) for test, code in near.items() if code != UNSEEN)


def _equals(number: str, digits: str, value: Any) -> str:
    if not _is_long(value):
        return f"{number} = {double(value)}"
    test = f"{digits} = '{abs(int(value))}' AND {number} {'>' if value > 0 else '<'} 0"
    if ceil_double(value) == value:
        return f"{test} OR {digits} = '' AND {number} = {double(value)}"
    return test


def _is_below(number: str, digits: str, cut: Any) -> str:
    bound = ceil_double(cut)
    test = str(bound > 0).upper() if math.isinf(bound) else f"{number} < {double(bound)}"
    if not _is_long(cut):
        return test
    written = str(abs(math.ceil(cut)))
    cell_key, cut_key = f"(LENGTH({digits}), {digits})", f"({len(written)}, '{written}')"
    exact = f"OR {cell_key} < {cut_key}" if cut > 0 else f"AND {cell_key} > {cut_key}"
    return f"CASE WHEN {digits} = '' THEN {test} ELSE {number} < 0 {exact} END"


def _is_long(value: Any) -> bool:
    """Whether it must be compared digit by digit with a cell that is an integer."""
    return MAX_EXACT <= abs(value) < math.inf


def _single(number: float) -> float:
    with np.errstate(over="ignore"):
        return np.float32(number).item()


def _check_apart(name: str, values: Sequence[Any]) -> None:
    fractions = [value for value in values if not _is_long(value)]
    if len({*map(float, fractions)}) < len(fractions):
        raise InputError(
            f"Column {name!r} has fractions that are equal as 64-bit floats, which is all that "
            "SQLite has. Round them, or make the column text."
        )
