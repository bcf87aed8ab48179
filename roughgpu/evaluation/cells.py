"""The raw cells of a fold's rows, for the classifiers that choose their own thresholds."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from roughgpu.columns.domain import Domain
from roughgpu.columns.indices import take
from roughgpu.columns.inference import Reading
from roughgpu.columns.source import Numbers, missing_values
from roughgpu.encoding.column_encoder import Encoded, encode, encode_in_bins
from roughgpu.encoding.lookup import coder
from roughgpu.tables.origin import Origin, take_cells
from roughgpu_kernels.table import Array, HostArray

LARGEST = 1e300
"""Numbers are held within this, so that the difference of any two is finite."""


class Cells(NamedTuple):
    """Raw columns by name, and how their values are matched with a domain's."""

    columns: Mapping[str, Reading]
    is_text: bool = False
    folds_case: bool = False

    def take(self, rows: HostArray) -> "Cells":
        columns = {name: take_cells(column, rows) for name, column in self.columns.items()}
        return self._replace(columns=columns)

    def as_origin(self, origin: Origin | None) -> Origin | None:
        """The origin of a table that has just these rows. Without cells, it reads nothing."""
        if origin is None or not self.columns:
            return origin and origin._replace(read=None)
        return origin._replace(read=lambda names, _: [self.columns[name] for name in names])

    def matched(self, name: str, domain: Domain) -> tuple[Encoded, HostArray]:
        """A column in a domain's bins, and that domain's code for each of its values, or -1."""
        column = in_bins_of(domain, name, self.columns[name], None)
        code_of = coder(domain, self.is_text, self.folds_case)
        return column, np.array([*map(code_of, column.domain.values)])

    def numbers(self, name: str) -> HostArray:
        """A column of numbers or dates as (n_rows,) floats, with NaN for a missing cell."""
        column = self.columns[name].column
        assert isinstance(column, Numbers)
        values = column.values
        if values.dtype.kind in "mM":
            values = values.astype(f"{values.dtype.kind}8[us]").view(np.int64)
        elif values.dtype == object:  # integers may be too large for a float
            values = values.clip(-LARGEST, LARGEST)
        numbers = values.astype(np.float64).clip(-LARGEST, LARGEST)
        if (missing := missing_values(column)) is not None:
            numbers[missing] = np.nan
        return take(numbers, column.indices)


def in_bins_of(fitted: Domain, name: str, raw: Reading, weights: Array | None) -> Encoded:
    """All rows of a raw column, in any bins that a domain has, and with no cell filled."""
    assert raw.column is not None
    if fitted.cuts is None:
        return encode(raw.column, weights, None)
    return encode_in_bins(name, raw.column, weights, fitted.cuts)
