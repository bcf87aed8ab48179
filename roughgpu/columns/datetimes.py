"""Dates and durations between Python's types and NumPy's, in which they are sorted and cut."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import numpy as np

from roughgpu.columns.source import Categories, Numbers
from roughgpu_kernels.table import HostArray


def is_temporal(column: Numbers) -> bool:
    return column.values.dtype.kind in "mM"


def if_moments(column: Categories, min_values: int) -> Numbers | Categories:
    """A column of objects as dates or durations, if all are one of those, and enough."""
    known = [value for value in column.values if value is not None]
    for kind, types in ("M", date), ("m", time | timedelta):
        if len(known) >= min_values and all(isinstance(value, types) for value in known):
            scalars = [None if value is None else as_scalar(value, kind) for value in column.values]
            is_zoned = any(getattr(value, "tzinfo", None) for value in known)
            return Numbers(np.array(scalars, f"{kind}8"), column.indices, utc=is_zoned)
    return column


def as_scalar(moment: Any, kind: str) -> Any:
    """A date (kind M) or a duration or time of day (m), or its text, as NumPy has it.

    It is in UTC if it has a zone. Raises ``ValueError`` or ``TypeError`` if it is neither.
    """
    if isinstance(moment, str) and kind == "M":
        moment = date.fromisoformat(moment) if len(moment) <= 10 else datetime.fromisoformat(moment)
    if isinstance(moment, time):
        moment = datetime.combine(date.min, moment, None) - datetime.min
    if isinstance(moment, str) and not moment.lstrip("+-").isdigit():
        import pandas as pd

        moment = pd.Timedelta(f"{moment}:00" if moment.count(":") == 1 else moment)
    if getattr(moment, "tzinfo", None):
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    if hasattr(moment, "to_numpy"):  # pandas has nanoseconds
        moment = moment.to_numpy()
    if not isinstance(moment, date | timedelta | np.datetime64 | np.timedelta64):
        raise TypeError(f"{moment!r} has no unit")
    scalar = np.array(moment, f"{kind}8")[()]
    if np.isnat(scalar):
        raise ValueError("NaT is no moment")
    return scalar


def nanoseconds(scalar: Any) -> int:
    """The nanoseconds since 1970, or in a duration. NumPy's conversion would overflow."""
    unit, step = np.datetime_data(scalar.dtype)
    if unit in "YM":
        return nanoseconds(scalar.astype(f"{scalar.dtype.kind}8[D]"))
    tick = np.array(step, f"m8[{unit}]") // np.timedelta64(1, "ns")
    return int(scalar.view(np.int64)) * int(tick)


def as_objects(values: HostArray, utc: bool) -> list[Any]:
    if np.datetime_data(values.dtype)[0] == "ns":  # finer than Python's types
        import pandas as pd

        objects = pd.Index(values).tolist()
    else:
        objects = values.tolist()
    return [o.replace(tzinfo=UTC) if utc and isinstance(o, datetime) else o for o in objects]
