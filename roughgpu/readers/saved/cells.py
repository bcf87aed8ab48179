"""The raw cells of a binned or filled column, as one stored column and a description of it."""

from typing import Any

import numpy as np

from roughgpu.columns.indices import take
from roughgpu.columns.inference import Reading
from roughgpu.columns.source import Categories, Finding, Numbers
from roughgpu.columns.stored_domains import as_type, check
from roughgpu.columns.stored_values import restored, stored
from roughgpu.readers.array_columns import in_use
from roughgpu.readers.saved.checksums import checksum
from roughgpu.readers.saved.container import StoredColumn
from roughgpu_kernels.table import HostArray


def stored_cells(name: str, reading: Reading) -> tuple[StoredColumn, dict[str, Any]]:
    """Numbers and dates are stored as such, and all else as positions in a list of values.

    The list has only the values of these rows, so nothing shows of rows that were left out.
    """
    column, validity = reading.column, None
    assert column is not None
    facts: dict[str, Any] = {"nominal": reading.nominal}
    if isinstance(column, Categories):
        listed, values = in_use(column.values, column.indices)[:2]
        facts["values"] = list(map(stored, listed))
    else:
        facts |= {"dtype": column.values.dtype.newbyteorder("=").name, "utc": column.utc}
        values, indices = column.values.astype(facts["dtype"], copy=False), column.indices
        if values.dtype == object:
            distinct, values = np.unique(take(values, indices), return_inverse=True)
            facts["values"], indices = list(map(stored, distinct)), None
        values = take(_narrowed(values), indices)
        if column.missing is not None and (gaps := take(column.missing, column.indices)).any():
            validity = np.packbits(~gaps, bitorder="little")
    result = StoredColumn(name, np.ascontiguousarray(values), validity)
    return result, facts | {"type": values.dtype.name, "checksums": _checksums(result)}


def check_cells(column: StoredColumn, facts: Any) -> None:
    check(_checksums(column) == facts["checksums"], "its raw cells have changed")


def restored_cells(column: StoredColumn, facts: Any) -> Reading:
    values = column.values
    cells: Numbers | Categories
    listed = [*map(restored, facts.get("values", ()))]
    check("values" not in facts or 0 <= values.min() <= values.max() < len(listed), "a bad cell")
    if "dtype" not in facts:
        cells = Categories(listed, values)
    else:
        values = np.array(listed, object)[values] if listed else values
        values = values.astype(facts["dtype"], copy=False)
        missing = None
        if column.validity is not None:
            missing = np.unpackbits(column.validity, count=len(values), bitorder="little") == 0
        cells = Numbers(values, None, missing, as_type(bool, facts["utc"]))
    return Reading(cells, as_type(bool, facts["nominal"]), Finding("its type"))


def _narrowed(values: HostArray) -> HostArray:
    """Dates as counts of their unit, and whole numbers in the narrowest type."""
    if values.dtype.kind == "f":
        return values
    values = values.view(np.int64) if values.dtype.kind in "mM" else values
    low, high = int(values.min()), int(values.max())
    return values.astype(np.min_scalar_type(high if low >= 0 else min(low, -high - 1)), copy=False)


def _checksums(column: StoredColumn) -> list[int]:
    return [checksum(array) for array in (column.values, column.validity) if array is not None]
