"""Finds the value or bin of a date, a time of day or a duration in SQL.

Each is worked out from its text as a count of microseconds, in UTC if it has an offset. Text that
cannot be read gives NULL at some step, and so a NULL count.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from string import ascii_lowercase
from typing import Any

from roughgpu.columns import centuries, datetimes, parse_dates
from roughgpu.columns.domain import Domain
from roughgpu.rules.sql.syntax import DIGITS, Branch, Cell, just_below, string

LETTERS = string(ascii_lowercase)
ORDINALS = {"1st": "1", "2nd": "2", "3rd": "3", "th": ""}
DAYS_TO_1970 = 719_469
"""From the last day of February of the year 0."""


def branches(
    cell: Cell,
    text: str,
    domain: Domain,
    marks: Sequence[str],
    code_of: Callable[[Any], int],
    is_ranged: bool,
) -> Iterator[Branch]:
    """The branches for a cell whose ``text`` is no mark of a missing one."""
    values = [value for value in domain.cuts or domain.values if value is not None]
    kind = "M" if isinstance(values[0], date) else "m"
    if kind == "M":
        days, clock = _date(cell, text, *centuries.read_like(domain))
        sign = "1"
    else:
        days, sign, clock = _duration(cell, text)
    time, nanoseconds = _time(cell, clock)
    count = cell.step(f"CAST({days} AS BIGINT) * 86400000000 + {sign} * {time}")

    def compared(operator: str, value: Any) -> str:
        whole, rest = divmod(datetimes.nanoseconds(datetimes.as_scalar(value, kind)), 1000)
        if operator == "<" and not rest:
            return f"{count} < {whole}"
        return f"({count}, {nanoseconds}) {operator} ({whole}, {rest})"

    yield Branch(f"{count} IS NULL", cell.refusal)
    for mark in marks:
        with suppress(ValueError, TypeError):
            yield Branch(compared("=", mark), code_of(None))
    for code, value in enumerate(values):
        yield Branch(compared("<" if domain.cuts else "=", value), code)
    if domain.cuts:
        yield Branch("TRUE", len(values))
    elif is_ranged:
        for code, value in enumerate(values):
            yield Branch(compared("<", value), just_below(code))
        yield Branch("TRUE", just_below(len(values)))


def _date(cell: Cell, text: str, style: str, first_year: int) -> tuple[str, str]:
    """The days since 1970, and the text after the date."""
    rest, fields = cell.step(cell.replaced(f"LOWER({text})", ORDINALS)), []
    for separators in "-/., 年", "-/., 月", "t., 日":
        characters = f"CASE WHEN LTRIM({rest}, {DIGITS}) = {rest} THEN {LETTERS} ELSE {DIGITS} END"
        fields.append(cell.step(_start(rest, characters)))
        rest = cell.step(f"LTRIM(LTRIM({rest}, {characters}), {string(separators)})")
    first, second, third = fields
    order = cell.step(
        f"CASE WHEN LENGTH({_start(first, DIGITS)}) = 4 THEN 'ymd' WHEN {third} = '' THEN 'my' "
        f"WHEN LTRIM({first}, {LETTERS}) = '' THEN 'mdy' "
        f"WHEN LTRIM({second}, {LETTERS}) = '' THEN '{'ymd' if style == 'ymd' else 'dmy'}' "
        f"ELSE {string(style)} END"
    )

    def field(letter: str) -> str:
        orders = (candidate for candidate in (*parse_dates.ORDERS, "my") if letter in candidate)
        cases = " ".join(
            f"WHEN '{candidate}' THEN {fields[candidate.index(letter)]}" for candidate in orders
        )
        return cell.step(f"CASE {order} {cases} END")

    day, month, year = map(field, "dmy")
    day = cell.step(f"CASE WHEN {third} = '' THEN 1 ELSE {_integer(day)} END")
    # A year is taken to begin in March, so that a leap day is its last.
    before = (
        f"WHEN SUBSTR({month}, 1, 3) IN ('{n}', '{n:02}', '{name}') "
        f"THEN {(153 * ((n + 9) % 12) + 2) // 5}"
        for n, name in enumerate(parse_dates.MONTHS, 1)
    )
    month = cell.step(f"CASE {' '.join(before)} END")
    pivot, start = first_year % 100, first_year - first_year % 100
    century = f"CASE WHEN {_integer(year)} < {pivot} THEN {start + 100} ELSE {start} END"
    century = f"CASE LENGTH({year}) WHEN 4 THEN 0 WHEN 2 THEN {century} END"
    year = cell.step(f"{_integer(year)} + {century} - CASE WHEN {month} > 305 THEN 1 ELSE 0 END")
    fours, hundreds, four_hundreds = (f"({year} - {year} % {n}) / {n}" for n in (4, 100, 400))
    days = f"365 * {year} + {fours} - {hundreds} + {four_hundreds} + {month} + {day}"
    return f"CASE WHEN {day} BETWEEN 1 AND 31 THEN {days} - {DAYS_TO_1970} END", rest


def _duration(cell: Cell, text: str) -> tuple[str, str, str]:
    """The whole days of text like ``2 days -01:30:00``, and the sign and text of the rest."""
    count = _integer(_start(f"LTRIM({text}, '-')", DIGITS))
    has_days = f"LTRIM({text}, '-' || {DIGITS}) LIKE ' day%'"
    days = cell.step(f"CASE WHEN {has_days} THEN {_sign(text)} * {count} ELSE 0 END")
    after_days = f"LTRIM(LTRIM({text}, '-' || {DIGITS}), ' days,')"
    rest = cell.step(f"CASE WHEN {has_days} THEN {after_days} ELSE LOWER({text}) END")
    return days, _sign(rest), cell.step(f"LTRIM({rest}, '+-')")


def _time(cell: Cell, text: str) -> tuple[str, str]:
    """The microseconds of text like ``9:30:15.25 pm`` or ``09:30+01``, and any nanoseconds more."""
    characters = f"':.' || {DIGITS}"
    clock = cell.step(f"CASE WHEN {text} = '' THEN '0:00' ELSE {_start(text, characters)} END")
    suffix = cell.step(f"REPLACE(REPLACE(LTRIM({text}, {characters}), ' ', ''), ':', '')")
    hour, rest = cell.step(_start(clock, DIGITS)), cell.step(f"LTRIM({clock}, {DIGITS})")
    word, zone = cell.step(_start(suffix, LETTERS)), cell.step(f"LTRIM({suffix}, {LETTERS})")
    rest = cell.step(
        f"CASE WHEN {rest} LIKE ':__' THEN {rest} || ':00.' WHEN {rest} LIKE ':__:__' "
        f"THEN {rest} || '.' WHEN {rest} LIKE ':__:__.%' THEN {rest} END || '000000000'"
    )
    zone = cell.step(
        f"CASE WHEN {zone} = '' THEN '+000000' WHEN SUBSTR({zone}, 1, 1) IN ('+', '-') "
        f"AND LENGTH({zone}) IN (3, 5, 7) THEN {zone} || '0000' END"
    )
    hour = cell.step(_integer(hour))

    def part(of: str, start: int, length: int = 2) -> str:
        return cell.step(_integer(f"SUBSTR({of}, {start}, {length})"))

    hours = (
        f"CASE WHEN {word} IN ('', 'z', 'utc', 'gmt') THEN {hour} WHEN {word} = 'am' "
        f"THEN {hour} % 12 WHEN {word} = 'pm' THEN {hour} % 12 + 12 END"
    )
    local = f"{hours} * 3600 + {part(rest, 2)} * 60 + {part(rest, 5)}"
    offset = f"{_sign(zone)} * ({part(zone, 2)} * 3600 + {part(zone, 4)} * 60 + {part(zone, 6)})"
    return f"(({local} - {offset}) * 1000000 + {part(rest, 8, 6)})", part(rest, 14, 3)


def _start(text: str, characters: str) -> str:
    """The longest start of a text that has only these characters."""
    return f"SUBSTR({text}, 1, CAST(LENGTH({text}) - LENGTH(LTRIM({text}, {characters})) AS INT))"


def _integer(text: str) -> str:
    return f"CASE WHEN LTRIM({text}, {DIGITS}) = '' THEN CAST(NULLIF({text}, '') AS BIGINT) END"


def _sign(text: str) -> str:
    return f"CASE WHEN {text} LIKE '-%' THEN -1 ELSE 1 END"
