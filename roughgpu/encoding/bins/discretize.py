"""Where to cut a numeric column, on the host or a device: by its values, or as a user says."""

import itertools
import math
import threading
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from roughgpu.backends.choice import prefers_cpu
from roughgpu.backends.config import get_config
from roughgpu.columns import datetimes
from roughgpu.columns.options import Options
from roughgpu.columns.source import Numbers, missing_values
from roughgpu.encoding.bins import mdl
from roughgpu.encoding.bins.hidden_classes import RareRows, rare_rows
from roughgpu.encoding.bins.quantiles import quantile_starts as quantile_starts
from roughgpu.errors import InputError
from roughgpu.utils import limits
from roughgpu_kernels.table import Array, HostArray, to_device_of, to_host

ROUNDING_ULPS = 4
HUGE = 2.0**52
"""From here, a float has no fraction."""


class Binning(NamedTuple):
    """How a numeric column is to be cut."""

    method: str
    """``auto``, ``quantile``, ``width``, ``mdl``, ``discernibility``, ``given`` or ``none``."""
    bins: int = 0
    cuts: Sequence[Any] = ()
    """The cuts, if they are ``given``."""
    classes: Array | None = None
    """The class of each row, for ``mdl``."""
    rare: Callable[[], RareRows | None] = lambda: None
    """Gives the rows of the rare classes, for ``auto``. They are listed when first asked for."""
    is_compiled: bool = False
    """Whether ``mdl`` has enough work to start with its compiled search."""
    starts: Sequence[int] = ()
    """For ``discernibility``, the positions among the sorted distinct values where a bin starts."""

    @classmethod
    def of(
        cls, options: Options, classes: Array | None, weights: Array | None, n_attributes: int = 1
    ) -> "Binning":
        """The binning of a table's attributes. Without classes, mdl and auto are quantile.

        So is discernibility, until ``joint.py`` has seen all columns. The classes and the weights
        are on the same side.
        """
        method, bins = options.discretize, options.bins
        if method == "discernibility" or (classes is None and method in ("auto", "mdl")):
            return cls("quantile", bins)
        if classes is None:
            return cls(method, bins)
        if method == "mdl":
            is_compiled = prefers_cpu(mdl.PASSES * len(classes) * n_attributes, get_config())
            return cls(method, classes=classes, is_compiled=is_compiled)
        if method != "auto":
            return cls(method, bins)
        lock = threading.Lock()
        listed = cache(partial(rare_rows, classes, weights, options.weights_are_counts))

        def rare() -> RareRows | None:
            with lock:
                return listed()

        return cls(method, bins, rare=rare)


def cuts_before(distinct: Array, starts: HostArray) -> tuple[Any, ...]:
    """The cuts that start a bin at each of the given positions among sorted distinct values."""
    starts = to_device_of(distinct, starts)
    return cuts_between(to_host(distinct[starts - 1]), to_host(distinct[starts]))


def cuts_between(below: HostArray, above: HostArray) -> tuple[Any, ...]:
    """For each pair, a cut with ``below < cut <= above``: their mean, if a float can hold it."""
    return tuple(map(_midway, below.tolist(), above.tolist()))


def width_cuts(distinct: HostArray, bins: int) -> tuple[Any, ...]:
    """Even cuts between the least and the greatest finite value.

    A float that rounding has left just below a cut takes the cut's place, so that the bins are
    the same in any unit.
    """
    distinct = distinct[np.abs(distinct) != np.inf] if distinct.dtype.kind in "fO" else distinct
    low, high = Fraction(str(distinct[0])), Fraction(str(distinct[-1]))
    points = [low + (high - low) * k / bins for k in range(1, bins)]
    if distinct.dtype.kind != "f":
        is_exact = max(-low, high) < HUGE
        return tuple(dict.fromkeys(float(p) if is_exact else math.ceil(p) for p in points))
    cuts = np.array(points, np.float64)
    slack = ROUNDING_ULPS * float(np.finfo(distinct.dtype).eps) * float(max(-low, high))
    slack = min(slack, float(high / bins - low / bins) / 1000)
    nearest = distinct[np.searchsorted(distinct, cuts - slack).clip(1, len(distinct) - 1)]
    return tuple(np.unique(np.minimum(cuts, nearest)).tolist())


def thresholds(cuts: Sequence[Any], dtype: np.dtype[Any]) -> HostArray:
    """For each cut that a value of this type can reach, the least one that does."""
    if dtype.kind == "O":
        return np.array(cuts, object)
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            nearest = np.array(cuts, dtype)
            above = np.nextafter(nearest, dtype.type(np.inf))
        too_low = [value < cut for value, cut in zip(nearest.tolist(), cuts, strict=True)]
        return np.where(too_low, above, nearest)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.array([math.ceil(max(cut, low)) for cut in cuts if cut <= high], dtype)


def _midway(below: float, above: float) -> float:
    if below <= -HUGE or above >= HUGE:
        return (below + above + 1) // 2 if type(below) is type(above) is int else above + 0
    mean = below / 2 + above / 2
    return (mean if below < mean <= above else above) + 0  # no -0, which the rows' order would sway


def checked_cuts(name: str, points: Sequence[Any], column: Numbers) -> list[Any]:
    """The cuts as numbers, or as NumPy's dates or durations for such a column. Text will do."""
    kind = column.values.dtype.kind
    try:
        cuts = [datetimes.as_scalar(cut, kind) if kind in "mM" else _number(cut) for cut in points]
    except (ArithmeticError, TypeError, ValueError):
        wanted = {"M": "dates, as 2024-01-31", "m": "times, as 10:30"}.get(kind, "numbers")
        raise InputError(
            f"The cells of {name!r} do not fit its cuts {[str(cut) for cut in points][:5]}. For "
            f"these cells, the cuts must be {wanted}."
        ) from None
    positions = map(datetimes.nanoseconds, cuts) if kind in "mM" else cuts
    if not all(low < high for low, high in itertools.pairwise(positions)):
        raise InputError(f"The cuts of {name!r} must rise, with none repeated. Sort them.")
    limits.check(f"bins in {name!r}", len(cuts) + 1, limits.MAX_BINS, "Give fewer cuts.")
    return cuts


def fitted_to_cuts(column: Numbers, points: Sequence[Any]) -> Numbers:
    """A column with no known cell has no type of its own, so it takes that of its cuts."""
    has_dates, missing = points and isinstance(points[0], date | timedelta), missing_values(column)
    if not has_dates or missing is None or not missing.all():
        return column
    dtype = "M8[us]" if isinstance(points[0], date) else "m8[us]"
    return column._replace(values=np.zeros(len(column.values), dtype), missing=missing)


def _number(cut: Any) -> float:
    exact = Decimal(str(cut.item() if hasattr(cut, "item") else cut))
    if math.isnan(exact) or (math.isinf(exact) and exact.is_finite()):
        raise ValueError
    is_whole = not isinstance(cut, float) and exact.is_finite() and exact == int(exact)
    return int(exact) if is_whole else float(exact)
