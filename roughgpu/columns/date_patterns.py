"""Reads dates by a pattern of Java's ``SimpleDateFormat``, as ARFF declares them.

``strptime`` differs from it in short years, milliseconds, names of zones and more.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from roughgpu.columns import centuries, time_zones
from roughgpu.columns.parse_numbers import Parsed

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
MONTH_NUMBERS = {spelling: n for n, name in enumerate(MONTHS, 1) for spelling in (name, name[:3])}
PART = re.compile(r"'(?:[^']|'')*'|([a-zA-Z])\1*|.", re.DOTALL)
SYNONYMS = str.maketrans("LZX", "Mzz")
NUMBERS = {"y": 1970, "M": 1, "d": 1, "D": 1, "u": 4, "h": 12, "k": 24, **dict.fromkeys("HKmsS", 0)}
"""The fields that are numbers, and what each is at the start of 1970."""
WORDS = {
    "M": ("[a-z]+", "Jan"),
    "E": ("(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*", "Thu"),
    "G": ("AD", "AD"),
    "a": ("[ap]m", "AM"),
    "z": (r"(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?|[a-z]+", "UTC"),
}
"""The other fields, with their spellings and what each is then."""
HOURS = {"H": range(24), "k": range(1, 25), "K": range(12), "h": range(1, 13)}


def unknown_field(pattern: str) -> str | None:
    """The first field that cannot be read, as one of weeks."""
    known = NUMBERS.keys() | WORDS.keys()
    return next((p for p in _parts(pattern) if _letter(p) and _letter(p) not in known), None)


def epoch(pattern: str) -> str:
    """The start of 1970, written in a pattern."""

    def written(part: str) -> str:
        if _is_number(part):
            return "70" if part == "yy" else str(NUMBERS[_letter(part)]).zfill(len(part))
        return WORDS[_letter(part)][1] if _letter(part) else _literal(part)

    return "".join(map(written, _parts(pattern)))


def parse(texts: Any, pattern: str, first_year: int | None) -> Parsed:
    """The dates among Arrow strings that fit a pattern, in UTC if they have a zone.

    Two-digit years lie in the hundred from ``first_year``, or else in Weka's.
    """
    parts = _parts(pattern)
    if "y" in parts or "yy" in parts:
        first_year = first_year or centuries.this_year() - centuries.WEKA_YEARS_BACK
    else:
        first_year = None
    letters = [*filter(None, map(_letter, parts))]
    spelling = re.compile("".join(map(_spelling, parts, [*parts[1:], " "])), re.I | re.A)

    def moment(text: str) -> datetime | None:
        if match := spelling.fullmatch(text):
            with suppress(ValueError, OverflowError, KeyError):
                return _moment(dict(zip(letters, match.groups(), strict=True)), first_year)
        return None

    has_time = any(letter in (*HOURS, *"msSaz") for letter in letters)
    values = np.array(list(map(moment, texts.to_pylist())), "M8[us]" if has_time else "M8[D]")
    read, style = ~np.isnat(values), centuries.style("auto", first_year) if first_year else None
    return Parsed(read, values[read], "dates", utc="z" in letters, style=style)


def _moment(fields: Mapping[str, str], first_year: int | None) -> datetime:
    year, month, fraction = fields.get("y", "1970"), fields.get("M", "1"), fields.get("S", "0")
    if len(year) < 3 and (first_year is None or len(year) < 2):
        raise ValueError("the year has no century")
    moment = datetime(
        centuries.full_year(int(year), first_year) if first_year and len(year) < 3 else int(year),
        int(month) if month.isdigit() else MONTH_NUMBERS[month.lower()],
        int(fields.get("d", 1)),
        _hour(fields),
        int(fields.get("m", 0)),
        int(fields.get("s", 0)),
        int(fraction.zfill(3).ljust(6, "0")[:6]),  # Java counts milliseconds, so .5 is 5 of them
    )
    if "D" in fields:
        day = moment.replace(month=1, day=1) + timedelta(int(fields["D"]) - 1)
        if day.year != moment.year or ("M" in fields and day.month != moment.month):
            raise ValueError("the day of the year does not fit")
        moment = day
    if "z" not in fields:
        return moment
    if (offset := time_zones.minutes_east(fields["z"])) is None:
        raise ValueError("the zone is not known")
    return moment - timedelta(minutes=offset)


def _hour(fields: Mapping[str, str]) -> int:
    is_late = fields.get("a", "").lower() == "pm"
    for letter, hours in HOURS.items():
        if letter in fields:
            hour = int(fields[letter])
            if hour not in hours:
                raise ValueError("there is no such hour")
            return hour % 12 + 12 if is_late else hour % (12 if "a" in fields else len(hours))
    return 12 * is_late


def _spelling(part: str, following: str) -> str:
    """A number that another follows at once has as many digits as letters."""
    if _is_number(part):
        n_digits = 4 if part == "y" else len(part)
        return rf"(\d{{{n_digits}}})" if _is_number(following) else r" *+(\d{1,9})"
    if letter := _letter(part):
        return f"({WORDS[letter][0]})"
    return r"\s+".join(map(re.escape, _literal(part).split(" ")))


def _parts(pattern: str) -> list[str]:
    return [match[0] for match in PART.finditer(pattern)]


def _letter(part: str) -> str:
    """The letter of a field, or the empty string for text that stands for itself."""
    return part[0].translate(SYNONYMS) if part.isascii() and part.isalpha() else ""


def _is_number(part: str) -> bool:
    return _letter(part) in NUMBERS and (_letter(part) != "M" or len(part) < 3)


def _literal(part: str) -> str:
    return (part[1:-1].replace("''", "'") or "'") if part[0] == "'" else part
