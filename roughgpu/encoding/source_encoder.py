"""Takes the columns of a source through interpretation and encoding."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.columns.domain import ColumnReading, Domain
from roughgpu.columns.inference import Interpreter, Reading
from roughgpu.columns.options import Options
from roughgpu.columns.source import Column, Numbers, Source
from roughgpu.encoding.column_encoder import Encoded, encode
from roughgpu.encoding.discretize import Binning
from roughgpu.encoding.given_cuts import checked_cuts, fitted_to_cuts
from roughgpu.errors import InputError
from roughgpu.utils import progress
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import Array, array_module, code_type, padded, to_device_of, to_host

SHARED_ROWS = 50_000
"""From here, it pays to encode columns on several threads."""
COLUMNS_A_THREAD = 6
SHARED_CELLS = 5_000_000
"""The most cells to encode at once, unless one column has more. Each takes some 60 bytes."""


class _Outcome(NamedTuple):
    encoded: Encoded | None
    reading: ColumnReading
    notes: Sequence[str]


class Encoder:
    """Encodes columns under one set of options and weights, and records how it read each."""

    def __init__(self, source: Source, options: Options, weights: Array | None) -> None:
        self.source, self.options = source, options
        self.xp = np if source.matrix is None else array_module(source.matrix)
        if weights is not None:
            weights = to_host(weights) if self.xp is np else to_device_of(source.matrix, weights)
        self.weights = weights
        self.readings: dict[int, ColumnReading] = {}
        self.notes: list[str] = []
        self._interpreter = Interpreter(source, options)
        self._config = get_config()
        cells = source.n_rows * len(source.names)
        self._compiled = self.xp is np and dispatch.prefers_cpu(cells, self._config)

    def decision(self, position: int) -> Encoded:
        options, binning = self.options, Binning("none")
        if self.source.names[position] in options.numeric:
            binning = Binning(
                "width" if options.discretize == "width" else "quantile", options.bins
            )
        reading = self._read(position, self._shortcut(self.source.column(position)), False)
        encoded = self._recorded(position, self._encode(position, reading, binning, "decision"))
        assert encoded is not None
        return encoded

    def attributes(
        self, positions: Sequence[int], classes: Array | None
    ) -> tuple[Array, dict[str, Domain]]:
        """The matrix of codes, which starts as bytes and widens if a column needs it to.

        It has a line for each domain. An identifier has neither.
        """
        source, options = self.source, self.options
        binning = Binning(options.discretize, options.bins, classes=classes)
        codes = self.xp.zeros((len(positions), padded(source.n_rows)), np.uint8)
        domains: dict[str, Domain] = {}

        column, n_threads = self._columns(positions, codes), self._threads()

        def outcome(line: int) -> _Outcome | InputError:
            j = positions[line]
            try:  # with no name for the raw column, its text is let go of once it is read
                return self._encode(j, self._read(j, column(line), True), binning, "attribute")
            except InputError as error:  # so that the first bad column is reported, on any thread
                return error

        step = 1 if n_threads == 1 else COLUMNS_A_THREAD * n_threads
        for start in range(0, len(positions), step):
            progress.report("Encoding columns", start, len(positions))
            group = positions[start : start + step]
            outcomes = parallel_map(outcome, range(start, start + len(group)), n_threads)
            for position, encoded in zip(group, map(self._recorded, group, outcomes), strict=True):
                if encoded is None:
                    continue
                dtype = code_type(len(encoded.domain.values))
                if dtype.itemsize > codes.dtype.itemsize:
                    codes = _widened(codes, len(domains), dtype)
                # No copy if they are in place.
                codes[len(domains), : source.n_rows] = to_device_of(codes, encoded.codes)
                domains[source.names[position]] = encoded.domain
        return (codes if len(domains) == len(positions) else codes[: len(domains)]), domains

    def weights_for(self, array: Array) -> Array | None:
        return None if self.weights is None else to_device_of(array, self.weights)

    def _threads(self) -> int:
        """How many columns to encode at once."""
        n_rows = self.source.n_rows
        if self.source.matrix is not None or n_rows < SHARED_ROWS:
            return 1
        return max(min(dispatch.cpu_threads(self._config), SHARED_CELLS // n_rows), 1)

    def _columns(self, positions: Sequence[int], codes: Array) -> Callable[[int], Column]:
        """Gives a line's column. A matrix's small whole numbers have their indices in ``codes``."""
        source, lock = self.source, threading.Lock()

        def one_at_a_time(line: int) -> Column:
            with lock:
                return self._shortcut(source.column(positions[line]))

        if source.matrix is None:
            return one_at_a_time
        narrowed = self._narrowed(source.matrix, positions, codes)
        return lambda line: (
            source.column(positions[line])
            if narrowed[line] is None
            else Numbers(narrowed[line], codes[line, : source.n_rows])
        )

    def _shortcut(self, column: Column) -> Column:
        if not isinstance(column, Numbers) or column.values.dtype.kind not in "biuf":
            return column
        if column.indices is None and column.missing is None:
            indices = np.empty((1, self.source.n_rows), np.uint8)
            (values,) = self._narrowed(column.values.reshape(-1, 1), [0], indices)
            return column if values is None else Numbers(values, indices[0])
        return column

    def _narrowed(self, matrix: Array, positions: Sequence[int], codes: Array) -> list[Any]:
        if not (self._compiled and isinstance(matrix, np.ndarray)):
            return [None] * len(positions)
        from roughgpu_kernels.host.encode_integers import narrow

        return narrow(matrix, positions, codes, dispatch.cpu_threads(self._config))

    def _weights_beside(self, column: Column) -> Array | None:
        if self.weights is None or isinstance(column, Numbers):
            return self.weights_for(column.values)
        return to_host(self.weights)

    def _read(self, position: int, column: Column, is_attribute: bool) -> Reading:
        identify = is_attribute and self.options.identifiers == "drop"
        return self._interpreter.interpret(column, position, self._weights_beside(column), identify)

    def _encode(self, position: int, reading: Reading, binning: Binning, role: str) -> _Outcome:
        name, options = self.source.names[position], self.options
        read, nominal, found, notes = reading
        if read is None:
            return _Outcome(None, ColumnReading(name, "identifier", found.why), notes)
        if name in options.cuts:
            assert isinstance(read, Numbers)
            read = fitted_to_cuts(read, options.cuts[name])
            binning = Binning("given", cuts=checked_cuts(name, options.cuts[name], read))
        fill = role == "attribute" and options.on_missing == "fill"
        is_cut = not nominal and binning.method != "none"
        domain, codes = encode(read, self._weights_beside(read), binning if is_cut else None, fill)
        domain = replace(domain, style=found.style, unit=found.unit) if found.style else domain
        encoded = Encoded(replace(domain, numeric=False) if nominal else domain, codes)
        return _Outcome(encoded, ColumnReading(name, role, found.why), notes)

    def _recorded(self, position: int, outcome: _Outcome | InputError) -> Encoded | None:
        if isinstance(outcome, InputError):
            raise outcome
        self.readings[position] = outcome.reading
        self.notes += outcome.notes
        return outcome.encoded


def _widened(codes: Array, n_lines: int, dtype: np.dtype[Any]) -> Array:
    wide = array_module(codes).zeros(codes.shape, dtype)
    wide[:n_lines] = codes[:n_lines]
    return wide
