"""Takes one column of a source at a time through interpretation and encoding."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughgpu.backends import choice
from roughgpu.backends.config import get_config
from roughgpu.columns.domain import ColumnReading
from roughgpu.columns.inference import Interpreter, Reading
from roughgpu.columns.options import Options
from roughgpu.columns.source import Column, Numbers, Source
from roughgpu.columns.subnormals import without_subnormals
from roughgpu.encoding.bins.discretize import Binning
from roughgpu.encoding.column_encoder import Encoded, encode, encode_in_bins
from roughgpu_kernels.table import Array, HostArray, is_on_device, to_device_of, to_host

FIRST_ROWS = 8
"""So many rows show most columns of fractions to be no small integers."""


class EncodedColumn(NamedTuple):
    encoded: Encoded | None
    """``None`` for an identifier."""
    reading: ColumnReading
    notes: Sequence[str]


class SourceColumns:
    """The columns of a source under one set of options, and weights that are beside its rows."""

    def __init__(self, source: Source, options: Options, weights: Array | None) -> None:
        self.source, self.options, self.weights = source, options, weights
        config, n_cells = get_config(), source.n_rows * len(source.names)
        self.n_threads = choice.cpu_threads(config)
        self._is_compiled = source.device is None and choice.prefers_cpu(n_cells, config)

    def read(self, position: int, identify: bool = False) -> Reading:
        return self.interpret(position, self.fetch(position), identify)

    def fetch(self, position: int, indices: HostArray | None = None) -> Column:
        """A raw column. One of small integers may leave its indices in the given bytes."""
        if self._is_compiled and self.source.narrowed:
            indices = np.empty(self.source.n_rows, np.uint8) if indices is None else indices
            if (values := self.source.narrowed(position, indices, self.n_threads)) is not None:
                return Numbers(values, indices)
        return self._indexed(self.source.column(position))

    def _indexed(self, column: Column) -> Column:
        """A column of small integers as its distinct values and an index per row, if quick."""
        if not isinstance(column, Numbers) or column.values.dtype.kind not in "biuf":
            return column
        if column.indices is None and column.missing is None:
            indices = np.empty((1, self.source.n_rows), np.uint8)
            (values,) = self.narrowed(column.values.reshape(-1, 1), [0], indices)
            return column if values is None else Numbers(values, indices[0])
        return column

    def narrowed(
        self, matrix: Array, columns: Sequence[int], indices: Array
    ) -> list[HostArray | None]:
        """The distinct values of those columns that are quick to index in rows of ``indices``."""
        if not (self._is_compiled and isinstance(matrix, np.ndarray) and _may_be_whole(matrix)):
            return [None] * len(columns)
        from roughgpu_kernels.host.encode_integers import narrow

        return narrow(matrix, columns, indices, self.n_threads)

    def weights_on(self, array: Array) -> Array | None:
        return None if self.weights is None else to_device_of(array, self.weights)

    def weights_beside(self, column: Column | None) -> Array | None:
        if self.weights is None or column is None:
            return None
        rows = column.values if column.indices is None else column.indices
        return self.weights_on(rows) if is_on_device(rows) else to_host(self.weights)

    def interpret(self, position: int, column: Column, identify: bool = False) -> Reading:
        weights = self.weights_beside(column := without_subnormals(column))
        return Interpreter(self.source, position, self.options, weights).interpret(column, identify)

    def encode(
        self, position: int, reading: Reading, weights: Array | None, binning: Binning, role: str
    ) -> EncodedColumn:
        name, options = self.source.names[position], self.options
        column, nominal, finding, notes = reading
        if column is None:
            return EncodedColumn(None, ColumnReading(name, "identifier", finding.why), notes)
        fill = role == "attribute" and options.on_missing == "fill"
        if name in options.cuts:
            domain, codes = encode_in_bins(name, column, weights, options.cuts[name], fill)
        else:
            domain, codes = encode(column, weights, None if nominal else binning, fill)
        if finding.style:
            domain = replace(domain, style=finding.style, unit=finding.unit)
        encoded = Encoded(replace(domain, numeric=False) if nominal else domain, codes)
        return EncodedColumn(encoded, ColumnReading(name, role, finding.why), notes)


def _may_be_whole(matrix: HostArray) -> bool:
    """Whether any column begins with whole numbers."""
    first = matrix[:FIRST_ROWS]
    return matrix.dtype.kind != "f" or bool((first == np.trunc(first)).all(axis=0).any())
