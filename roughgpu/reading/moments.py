"""Dates and durations between Python's types and NumPy's, in which they are sorted and cut."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import Any

import numpy as np

from roughgpu.reading.bins import FEW_VALUES
from roughgpu.reading.source import Categories, Numbers
from roughgpu_kernels.encoded import HostArray


def is_temporal(column: Numbers) -> bool:
    return column.values.dtype.kind in "mM"


def if_many_dates(column: Categories) -> Numbers | Categories:
    """A column of objects as dates, if all are dates and they are many enough for bins."""
    known = [value for value in column.values if value is not None]
    if len(known) <= FEW_VALUES or not all(isinstance(value, date) for value in known):
        return column
    is_utc = any(getattr(value, "tzinfo", None) for value in known)
    return Numbers(as_array(column.values), column.indices, utc=is_utc)


def as_array(moments: Iterable[Any], kind: str = "M") -> HostArray:
    """Dates or ISO 8601 text as NumPy's dates, in UTC if they have a zone; or durations."""

    def plain(moment: Any) -> Any:
        if isinstance(moment, str) and kind == "M":
            moment = (
                date.fromisoformat(moment) if len(moment) <= 10 else datetime.fromisoformat(moment)
            )
        if isinstance(moment, int | float | str):
            raise ValueError(f"{moment!r} has no unit")
        if getattr(moment, "tzinfo", None):
            moment = moment.astimezone(UTC).replace(tzinfo=None)
        return moment.to_numpy() if hasattr(moment, "to_numpy") else moment  # pandas has ns

    return np.array(list(map(plain, moments)), f"{kind}8")


def as_objects(values: HostArray, utc: bool) -> list[Any]:
    if np.datetime_data(values.dtype)[0] == "ns":  # finer than Python's types
        import pandas as pd

        objects = pd.Index(values).tolist()
    else:
        objects = values.tolist()
    return [o.replace(tzinfo=UTC) if utc and isinstance(o, datetime) else o for o in objects]
