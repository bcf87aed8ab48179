"""Takes the columns of a source through interpretation and encoding, one at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from roughgpu import backends, progress
from roughgpu.config import get_config
from roughgpu.reading.bins import Binning
from roughgpu.reading.cuts import checked_cuts
from roughgpu.reading.domain import ColumnReading, Domain
from roughgpu.reading.encoding import Encoded, encode
from roughgpu.reading.kinds import Interpreter
from roughgpu.reading.options import Options
from roughgpu.reading.source import Column, Numbers, Source
from roughgpu_kernels.encoded import Array, array_module, code_type, padded, to_host


class Encoder:
    """Encodes columns under one set of options and weights, and records how it read each."""

    def __init__(self, source: Source, options: Options, weights: Array | None) -> None:
        self.source, self.options = source, options
        self.xp = np if source.matrix is None else array_module(source.matrix)
        if weights is not None:
            weights = to_host(weights) if self.xp is np else self.xp.asarray(weights)
        self.weights = weights
        self.readings: dict[int, ColumnReading] = {}
        self.notes: list[str] = []
        self._interpreter = Interpreter(source, options)
        self._config = get_config()
        cells = source.n_rows * len(source.names)
        self._compiled = self.xp is np and backends.prefers_cpu(cells, self._config)

    def decision(self, position: int) -> Encoded:
        options, column = self.options, self.source.column(position)
        column = self._shortcut(column, np.empty((1, self.source.n_rows), np.uint8))
        binning = None
        if self.source.names[position] in options.numeric:
            binning = Binning(
                "width" if options.discretize == "width" else "quantile", options.bins
            )
        encoded = self._encode(position, column, "decision", binning)
        assert encoded is not None
        return encoded

    def attributes(
        self, positions: Sequence[int], classes: Array | None
    ) -> tuple[Array, dict[str, Domain]]:
        """The matrix of codes, which starts as bytes and widens if a column needs it to.

        It has a line for each domain. An identifier has neither.
        """
        n_rows, options = self.source.n_rows, self.options
        binning = Binning(options.discretize, options.bins, classes=classes)
        codes = self.xp.zeros((len(positions), padded(n_rows)), np.uint8)
        domains: dict[str, Domain] = {}
        for position, column in zip(positions, self._columns(positions, codes), strict=True):
            progress.report("Encoding columns", position, len(self.source.names))
            encoded = self._encode(
                position, column, "attribute", None if binning.method == "none" else binning
            )
            del column
            if encoded is not None:
                dtype = code_type(len(encoded.domain.values))
                if dtype.itemsize > codes.dtype.itemsize:
                    codes = _widened(codes, len(domains), dtype)
                # No copy if they are in place.
                codes[len(domains), :n_rows] = beside(codes, encoded.codes)
                domains[self.source.names[position]] = encoded.domain
        return (codes if len(domains) == len(positions) else codes[: len(domains)]), domains

    def weights_for(self, array: Array) -> Array | None:
        return None if self.weights is None else beside(array, self.weights)

    def _columns(self, positions: Sequence[int], codes: Array) -> Iterator[Column]:
        """The columns. Those of a matrix's small whole numbers have their indices in ``codes``."""
        source = self.source
        if source.matrix is None:
            del codes
            scratch = np.empty((1, source.n_rows), np.uint8)
            yield from (self._shortcut(source.column(j), scratch) for j in positions)
            return
        for line, values in enumerate(self._narrowed(source.matrix, positions, codes)):
            indices = codes[line, : source.n_rows]
            yield source.column(positions[line]) if values is None else Numbers(values, indices)

    def _shortcut(self, column: Column, scratch: Array) -> Column:
        is_plain = isinstance(column, Numbers) and column.indices is None and column.missing is None
        if is_plain and isinstance(column, Numbers) and column.values.dtype.kind in "biuf":
            (values,) = self._narrowed(column.values.reshape(-1, 1), [0], scratch)
            if values is not None:
                return Numbers(values, scratch[0, : self.source.n_rows])
        return column

    def _narrowed(self, matrix: Array, positions: Sequence[int], codes: Array) -> list[Any]:
        if not (self._compiled and isinstance(matrix, np.ndarray)):
            return [None] * len(positions)
        from roughgpu_kernels.cpu.narrowing import narrow

        return narrow(matrix, positions, codes, backends.cpu_threads(self._config))

    def _encode(
        self, position: int, column: Column, role: str, binning: Binning | None
    ) -> Encoded | None:
        name, options = self.source.names[position], self.options
        weights = self.weights_for(column.values) if isinstance(column, Numbers) else None
        if self.weights is not None and weights is None:
            weights = to_host(self.weights)
        is_attribute = role == "attribute"
        identify = is_attribute and options.identifiers == "drop"
        read, nominal, why, notes = self._interpreter.interpret(column, position, weights, identify)
        self.readings[position] = ColumnReading(name, "identifier" if read is None else role, why)
        self.notes += notes
        if read is None:
            return None
        if name in options.cuts:
            assert isinstance(read, Numbers)
            binning = Binning("given", cuts=checked_cuts(name, options.cuts[name], read))
        fill = is_attribute and options.on_missing == "fill"
        domain, codes = encode(read, weights, None if nominal else binning, fill)
        return Encoded(replace(domain, numeric=False) if nominal else domain, codes)


def beside(other: Array, array: Array) -> Array:
    """An array, moved if need be to the side that the other one is on."""
    xp = array_module(other)
    return to_host(array) if xp is np else xp.asarray(array)


def _widened(codes: Array, n_lines: int, dtype: np.dtype[Any]) -> Array:
    wide = array_module(codes).zeros(codes.shape, dtype)
    wide[:n_lines] = codes[:n_lines]
    return wide
