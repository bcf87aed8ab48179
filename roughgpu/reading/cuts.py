"""Checks the cuts that a user gives."""

import itertools
import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from roughgpu import limits
from roughgpu.errors import InputError
from roughgpu.reading import moments
from roughgpu.reading.source import Numbers


def checked_cuts(name: str, given: Sequence[Any], column: Numbers) -> list[Any]:
    """The cuts as numbers, or as NumPy's dates for a column of dates. They may come as text."""
    is_temporal = moments.is_temporal(column)
    try:
        if is_temporal:
            cuts = list(moments.as_array(given, column.values.dtype.kind)) if given else []
        else:
            cuts = list(map(_number, given))
    except (ArithmeticError, TypeError, ValueError):
        kind = "dates, as 2024-01-31" if is_temporal else "numbers"
        raise InputError(f"The cuts of {name!r} must be {kind}, not {list(given)[:5]}.") from None
    if not all(low < high for low, high in itertools.pairwise(cuts)):
        raise InputError(f"The cuts of {name!r} must rise, with none repeated. Sort them.")
    limits.check(f"bins in {name!r}", len(cuts) + 1, limits.MAX_BINS, "Give fewer cuts.")
    return cuts


def _number(cut: Any) -> float:
    exact = Decimal(str(cut.item() if hasattr(cut, "item") else cut))
    if math.isnan(exact) or (math.isinf(exact) and exact.is_finite()):
        raise ValueError
    is_whole = not isinstance(cut, float) and exact.is_finite() and exact == int(exact)
    return int(exact) if is_whole else float(exact)
