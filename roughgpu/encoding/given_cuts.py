"""Checks the cuts that a user gives."""

import itertools
import math
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from roughgpu.columns import datetimes
from roughgpu.columns.source import Numbers, missing_values
from roughgpu.errors import InputError
from roughgpu.utils import limits


def checked_cuts(name: str, points: Sequence[Any], column: Numbers) -> list[Any]:
    """The cuts as numbers, or as NumPy's dates or durations for such a column. Text will do."""
    kind = column.values.dtype.kind
    try:
        cuts = [datetimes.as_scalar(cut, kind) if kind in "mM" else _number(cut) for cut in points]
    except (ArithmeticError, TypeError, ValueError):
        wanted = {"M": "dates, as 2024-01-31", "m": "times, as 10:30"}.get(kind, "numbers")
        raise InputError(
            f"The cuts of {name!r} must be {wanted}, not {list(points)[:5]}."
        ) from None
    positions = map(datetimes.nanoseconds, cuts) if kind in "mM" else cuts
    if not all(low < high for low, high in itertools.pairwise(positions)):
        raise InputError(f"The cuts of {name!r} must rise, with none repeated. Sort them.")
    limits.check(f"bins in {name!r}", len(cuts) + 1, limits.MAX_BINS, "Give fewer cuts.")
    return cuts


def fitted_to_cuts(column: Numbers, points: Sequence[Any]) -> Numbers:
    """A column with no known cell has no type of its own, so it takes that of its cuts."""
    kind = "M" if points and isinstance(points[0], date) else "m"
    missing = missing_values(column)
    if (
        not (points and isinstance(points[0], date | timedelta))
        or missing is None
        or not missing.all()
    ):
        return column
    return column._replace(values=np.zeros(len(column.values), f"{kind}8[us]"), missing=missing)


def _number(cut: Any) -> float:
    exact = Decimal(str(cut.item() if hasattr(cut, "item") else cut))
    if math.isnan(exact) or (math.isinf(exact) and exact.is_finite()):
        raise ValueError
    is_whole = not isinstance(cut, float) and exact.is_finite() and exact == int(exact)
    return int(exact) if is_whole else float(exact)
