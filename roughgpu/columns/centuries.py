"""Gives two-digit years their century.

A column's years lie in a window of a hundred, which is known by its first year. Rules keep that in
the ``style`` of the column's domain, as ``dmy 1938``, so that new rows are read alike on any day.
"""

import re
from collections.abc import Iterable
from datetime import date

from roughgpu.columns.domain import Domain

YEARS_AHEAD = 10
WEKA_YEARS_BACK = 80
CLOSE_YEARS = 5
POSIX_FIRST_YEAR = 1969
STYLE = re.compile(r"(dmy|mdy|ymd|auto)(?: ([12]\d{3}))?")


def this_year() -> int:
    return date.today().year


def usual_first_year() -> int:
    return this_year() + YEARS_AHEAD - 99


def full_year(short_year: int, first_year: int) -> int:
    return first_year + (short_year - first_year) % 100


def first_year_for(short_years: Iterable[int]) -> int:
    """The window that ends a few years from now, or earlier if it would part a run of years.

    Births from 30 to 68 are all in the past, though 30 alone may be near. So are any years to come
    that would lie closer to the others there, as 35 beside 55 and 70.
    """
    usual = usual_first_year()
    years = sorted({full_year(year, usual) for year in short_years})
    past = [year for year in years if year <= this_year()]
    moved = [year - 100 for year in years[len(past) :]] + past
    if past and moved[-1] - moved[0] < years[-1] - years[0]:
        years = moved
    for _ in years:
        if years[0] + 100 - years[-1] > CLOSE_YEARS:
            return usual if years[0] >= usual else years[0] - CLOSE_YEARS
        years.insert(0, years.pop() - 100)
    return this_year() - 99  # they run all round the century


def style(order: str, first_year: int | None) -> str:
    return order if first_year is None else f"{order} {first_year}"


def read_like(domain: Domain) -> tuple[str, int]:
    """The order and the first year with which new dates are read as those of a domain were."""
    match = STYLE.fullmatch(domain.style or "")
    order, first_year = match.groups() if match else ("auto", None)
    if first_year:
        return order, int(first_year)
    # Dates that lie far ahead had four digits, or were stored without a window, which was POSIX's.
    far = range(usual_first_year() + 100, POSIX_FIRST_YEAR + 100)
    is_far = any(getattr(value, "year", None) in far for value in domain.cuts or domain.values)
    return order, POSIX_FIRST_YEAR if is_far else usual_first_year()
