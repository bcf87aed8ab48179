"""Reads written dates and times, in whichever one spelling a column uses."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughgpu.columns import arrow, centuries, date_patterns, time_zones
from roughgpu.columns.parse_numbers import Parsed
from roughgpu.columns.source import FEW_VALUES
from roughgpu_kernels.table import HostArray

DAY = (
    r"\d{4}[-/.年] ?\d\d?[-/.月] ?\d\d?[.日]?|\d\d?[-/.] ?\d\d?[-/.] ?\d{4}\.?"
    r"|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
    r"|\d\d?(?:st|nd|rd|th|\.)?[-/ ]?[a-z]{3,9}\.?[-/, ]{0,2}\d\d(?:\d\d)?"
    r"|[a-z]{3,9}\.?[-/ ]\d\d?(?:st|nd|rd|th)?[-/, ]{1,2}\d\d(?:\d\d)?"
)
LOOSE_DAY = (
    r"\d\d?[-.]\d\d?[-.]\d\d|\d{4}[-/]\d\d|\d\d?/\d{4}"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[- ]\d\d(?:\d\d)?"
)
"""Months, and days that look like versions or ranges. They are dates only if there are many."""
TIME = (
    r"(?P<hour>\d{1,4}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>(?:z|utc|gmt)?(?:(?P<east>[+-]\d\d?):?(?P<beyond>\d\d)?)?)"
    r"(?P<name>[a-z]{2,3}t)?"  # of a zone, as EST
)
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
MOMENT, LOOSE_MOMENT = (
    rf"(?i)^{WEEKDAY}(?P<day>{day})?(?:[T ,]*{TIME})?$" for day in (DAY, f"{DAY}|{LOOSE_DAY}")
)
MONTHS = tuple(name[:3] for name in date_patterns.MONTHS)
MAX_NANOSECOND_DAYS = 100_000  # from 1970, within 63 bits
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


class UnknownOrderError(Exception):
    """This text is one date in one order of day, month and year, and another in another."""


def parse(texts: Any, order: str, first_year: int | None) -> Parsed | None:
    """The dates among the texts, or their times of day; ``None`` if the first hold neither.

    Two-digit years lie in the hundred from ``first_year``, if it is given.
    """
    firsts = [text for text in texts[: arrow.FEW].to_pylist() if text]
    n_strict, n_loose = (sum(bool(re.match(p, t)) for t in firsts) for p in (MOMENT, LOOSE_MOMENT))
    is_loose = n_loose > n_strict and len(texts.unique()) > FEW_VALUES
    if not (n_strict or is_loose):
        return None
    if iso := _iso(texts):
        return iso

    moment = LOOSE_MOMENT if is_loose else MOMENT
    read = arrow.matches(texts, moment)
    matches = pc.extract_regex(arrow.where(texts, read), moment)
    parts = dict(zip((field.name for field in matches.type), matches.flatten(), strict=True))
    times, is_time = _times(parts)
    is_utc = bool(arrow.matches(parts["zone"], ".").any())
    if (offsets := _named_offsets(parts, is_utc)) is not None:
        times, is_time, is_utc = times - offsets, is_time & ~np.isnat(offsets), True
    spellings, positions = arrow.distinct(parts["day"])
    if spellings.to_pylist() == [""]:
        values, how = times, "times of day"
    else:
        days, order, first_year = _days(spellings.to_pylist(), order, first_year)
        values, how = days[positions], f"dates, {ORDERS[order]}"
        if arrow.matches(parts["hour"], ".").any():
            is_far = (abs(days.view(np.int64)[~np.isnat(days)]) > MAX_NANOSECOND_DAYS).any()
            values = values + (times.astype("m8[us]") if is_far else times)
    valid = is_time & ~np.isnat(values)
    read[read] = valid
    style = centuries.style(order, first_year) if order in ORDERS else None
    return Parsed(read, values[valid], how, is_utc, style=style)


def _iso(texts: Any) -> Parsed | None:
    """The quick way, for a column that is all ISO 8601."""
    kinds = {pa.date32(): "D", pa.timestamp("us"): "us", pa.timestamp("us", "UTC"): "us"}
    for kind, unit in kinds.items():
        with suppress(pa.ArrowInvalid):
            values = arrow.cast(texts, kind).astype(f"M8[{unit}]")
            is_utc = getattr(kind, "tz", None) is not None
            return Parsed(np.ones(len(texts), bool), values, "dates, year first", is_utc)
    return None


def _days(
    spellings: list[str], order: str, first_year: int | None
) -> tuple[HostArray, str, int | None]:
    """The days in the order that reads most of them, that order, and the first of short years."""
    parts = [
        re.findall(r"\d+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)", "", text.lower()))
        for text in spellings
    ]
    orders = ["dmy", "mdy"]
    # A short year is seldom first, and then it varies less than the day does.
    n_firsts, n_lasts = (len({day[k] for day in parts if day}) for k in (0, -1))
    if order == "ymd" or n_firsts < n_lasts or any(len(day[0]) == 4 for day in parts if day):
        orders.append("ymd")
    first_years = {o: _first_year(parts, o, first_year) for o in orders}
    readings = {
        o: np.array([_day(three, o, first_years[o]) for three in parts], "M8[D]") for o in orders
    }
    counts = {o: np.count_nonzero(~np.isnat(days)) for o, days in readings.items()}
    best = [o for o in orders if counts[o] == max(counts.values())]
    chosen = order if order in best else best[0]
    if order not in best and 2 * counts[chosen] > len(spellings):
        for other in best[1:]:
            differs = readings[other].view(np.int64) != readings[chosen].view(np.int64)
            if differs.any():
                raise UnknownOrderError(spellings[differs.argmax()])
    return readings[chosen], chosen, first_years[chosen]


def _first_year(parts: list[list[str]], order: str, first_year: int | None) -> int | None:
    """``None`` if no year is short."""
    years = {day[0 if order == "ymd" else -1] for day in parts if day}
    short_years = [int(year) for year in years if len(year) == 2 and year.isdecimal()]
    return (first_year or centuries.first_year_for(short_years)) if short_years else None


def _day(parts: list[str], order: str, first_year: int | None) -> datetime | None:
    if len(parts) == 2 and order != "mdy":  # a month, in the order that puts its day at the end
        parts = ["1", *parts] if order == "dmy" else [*parts, "1"]
    if len(parts) != 3:
        return None
    day, month, year = (parts[order.index(letter)] for letter in "dmy")
    with suppress(ValueError):
        if len(day) <= 2 and len(year) in (2, 4):
            number = MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
            if first_year and len(year) == 2:
                return datetime(centuries.full_year(int(year), first_year), number, int(day))
            return datetime(int(year), number, int(day))
    return None


def _times(parts: dict[str, Any]) -> tuple[HostArray, HostArray]:
    """The time since midnight, in UTC if there is a zone, and whether it is a real time."""

    def number(name: str, digits: int = 0) -> HostArray:
        texts, positions = arrow.distinct(parts[name])
        numbers = [int(text.ljust(digits, "0") or 0) for text in texts.to_pylist()]
        return np.array(numbers, np.int64)[positions]

    hour, minute, second = number("hour"), number("minute"), number("second")
    is_time = (minute < 60) & (second <= 60)
    on_half = hour % 12 + 12 * arrow.matches(parts["half"], "(?i)p")
    hour = np.where(arrow.matches(parts["half"], "."), on_half, hour) - number("east")
    minute -= np.where(arrow.matches(parts["east"], "-"), -1, 1) * number("beyond")
    nanoseconds = ((hour * 60 + minute) * 60 + second) * 10**9 + number("fraction", 9)
    times = nanoseconds.astype("m8[ns]")
    return (times if (nanoseconds % 1000).any() else times.astype("m8[us]")), is_time


def _named_offsets(parts: dict[str, Any], has_offsets: bool) -> HostArray | None:
    """The offsets of named zones, unless all times are of one clock. An unknown one has NaT."""
    texts, positions = arrow.distinct(parts["name"])
    names = [name.upper() for name in texts.to_pylist()]
    clocks = {re.sub("[SD]T$", "T", name) for name in names if name}  # EST and EDT are one
    if len(clocks) + has_offsets < 2:
        return None
    minutes = [time_zones.minutes_east(name) if name else 0 for name in names]
    offsets = np.array(minutes, "m8[m]")[positions]
    offsets[arrow.matches(parts["zone"], ".")] = 0
    return offsets
