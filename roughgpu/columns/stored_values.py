"""A user's values in JSON, such that each comes back with its type."""

import math
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

from roughgpu.columns.domain import Interval
from roughgpu.errors import InputError


def _datetime(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    if moment.isoformat() == text:
        return moment
    import pandas as pd  # for nanoseconds

    return pd.Timestamp(text)


def _duration(nanoseconds: str) -> timedelta:
    if int(nanoseconds) % 1000 == 0:
        return timedelta(microseconds=int(nanoseconds) // 1000)
    import pandas as pd

    return pd.Timedelta(int(nanoseconds), "ns")


def _nanoseconds(value: timedelta) -> str:
    microseconds = (value.days * 86_400 + value.seconds) * 10**6 + value.microseconds
    return str(1000 * microseconds + getattr(value, "nanoseconds", 0))


TYPES: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, repr, float),
    "decimal": (Decimal, str, Decimal),
    "fraction": (Fraction, str, Fraction),
    "datetime": (datetime, lambda value: value.isoformat(), _datetime),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "nanoseconds": (timedelta, _nanoseconds, _duration),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "uuid": (UUID, str, UUID),
}
"""By its tag, each type that JSON lacks, with the way to text and back."""


def stored(value: Any) -> Any:
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, Interval):
        return {"interval": list(map(stored, value))}
    if type(value).__name__ == "Period":  # of pandas, which is slow to import
        return {"period": [value.ordinal, value.freqstr]}
    for tag, (kind, write, _) in TYPES.items():
        if isinstance(value, kind):
            return {tag: write(value)}
    raise InputError(f"The {type(value).__name__} {value!r} cannot be saved. Make its column text.")


def restored(value: Any) -> Any:
    """Raises one of Python's own errors if ``stored`` could not have given the value."""
    if isinstance(value, str | int | float | None):
        return value
    ((tag, content),) = value.items()
    if tag == "period":
        import pandas as pd

        return pd.Period(ordinal=content[0], freq=content[1])
    return Interval(*map(restored, content)) if tag == "interval" else TYPES[tag][2](content)
