"""Which of the distinct values of new rows meet a condition.

Each value gets a place on a line on which code ``c`` of the table stands at ``2 * c + 1``. An
unseen value of an ordered attribute stands at the even place between its neighbours, and any other
unseen value at ``NOWHERE``. Every condition then takes one span of places, or all but one place.
"""

from bisect import bisect_left
from datetime import date, timedelta
from numbers import Number
from typing import Any

import numpy as np

from roughgpu.columns.domain import Domain, is_ordered
from roughgpu.encoding.lookup import UNSEEN, comparable
from roughgpu.encoding.new_rows import NewRows
from roughgpu.rules.conditions import Condition
from roughgpu_kernels.table import HostArray

NOWHERE = 2 * UNSEEN + 1
KINDS = (Number, date, timedelta)
"""Values of one of these kinds can be compared."""


def takes_ranges(domain: Domain) -> bool:
    """Whether a ``"range"`` condition may test the attribute."""
    return domain.cuts is None and domain.n_known > 0 and is_ordered(domain)


def places(rows: NewRows, name: str, domain: Domain) -> HostArray:
    """The place of each distinct new value of an attribute, as (n_values,) int64."""
    codes = rows.columns[name][0]
    result = 2 * codes.astype(np.int64) + 1
    unseen = np.flatnonzero(codes == UNSEEN).tolist()
    if unseen and name in rows.values and takes_ranges(domain):
        known = [comparable(value, domain) for value in domain.values[: domain.n_known]]
        values = rows.values[name]
        result[unseen] = [_place(comparable(values[i], domain), known) for i in unseen]
    return result


def _place(value: Any, known: list[Any]) -> int:
    is_alike = any(isinstance(value, kind) and isinstance(known[0], kind) for kind in KINDS)
    # Text like 01 may spell a known number, and yet be another value.
    if not is_alike or value != value or value in known:
        return NOWHERE
    return 2 * bisect_left(known, value)


def span(condition: Condition, domain: Domain) -> tuple[int, int]:
    """The first and the last place that a condition takes or, for ``"!="``, excludes."""
    _, low, high, operator = condition
    is_range = operator == "range"
    is_open_below, is_open_above = is_range and low == 0, is_range and high == domain.n_known - 1
    return 2 * low + 1 - is_open_below, 2 * high + 1 + is_open_above


def meets(condition: Condition, domain: Domain, value_places: HostArray) -> HostArray:
    """Whether the value at each of some places meets a condition."""
    first, last = span(condition, domain)
    is_within = (value_places >= first) & (value_places <= last)
    return ~is_within if condition.operator == "!=" else is_within
