"""Takes the columns of a source through interpretation and encoding."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.backends.gpu import arrays, health
from roughgpu.columns.domain import ColumnReading, Domain
from roughgpu.columns.inference import Interpreter, Reading
from roughgpu.columns.options import Options
from roughgpu.columns.source import Column, Numbers, Source
from roughgpu.columns.subnormals import without_subnormals
from roughgpu.encoding import on_device
from roughgpu.encoding.column_encoder import Encoded, encode, encode_in_bins
from roughgpu.encoding.decision import check_decision, decision_notes
from roughgpu.encoding.discretize import Binning
from roughgpu.encoding.measurement import Measurement, as_measurement
from roughgpu.encoding.subsets import without_unused_codes
from roughgpu.errors import BackendError, InputError
from roughgpu.utils import progress
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import (
    Array,
    HostArray,
    array_module,
    code_type,
    is_on_device,
    padded,
    to_device_of,
    to_host,
)

MIN_PARALLEL_ROWS = 50_000
"""From this many rows, it pays to encode columns on several threads."""
COLUMNS_PER_THREAD = 6
MAX_PARALLEL_CELLS = 5_000_000
"""The most cells to encode at once, unless one column has more. Each takes about 60 bytes."""


class _EncodedColumn(NamedTuple):
    encoded: Encoded | None
    """``None`` for an identifier."""
    reading: ColumnReading
    notes: Sequence[str]


class SourceEncoder:
    """Encodes columns under one set of options and weights, and records how it read each."""

    def __init__(self, source: Source, options: Options, weights: Array | None) -> None:
        self.source, self.options = source, options
        self.xp = np if source.device is None else arrays.module()
        self.weights = None if weights is None else self._beside_rows(weights)
        self.readings: dict[int, ColumnReading] = {}
        self.notes: list[str] = []
        self._config = get_config()
        n_cells = source.n_rows * len(source.names)
        self._compiled = self.xp is np and dispatch.prefers_cpu(n_cells, self._config)

    def read(self, position: int) -> Reading:
        """A column as numbers or categories, not yet encoded."""
        column = self._indexed(self.source.column(position))
        return _on_one_side(self._interpret(position, column, False))

    def decision(self, position: int) -> Encoded:
        """The decision column, in which classes may still be missing."""
        return self._decision(position, False)[0]

    def checked_decision(self, position: int, guessed: bool) -> Encoded:
        """The decision column, in which each row has a class and each class has a row."""
        decision, measurement = self._decision(position, guessed)
        name, weights = self.source.names[position], self._weights_on(decision.codes)
        if decision.domain.cuts is not None:
            decision = without_unused_codes(decision, weights, keep_bins=False)
        check_decision(name, decision, weights, self.source.place, guessed)
        self.notes = [*decision_notes(name, decision.domain, measurement), *self.notes]
        return decision

    def _decision(self, position: int, guessed: bool) -> tuple[Encoded, Measurement | None]:
        """The decision, and the measurement that it was found to be if it was binned unasked."""
        options, name = self.options, self.source.names[position]
        column = self.source.column(position)
        if isinstance(column, Numbers) and is_on_device(column.values):
            column = on_device.indexed(column)
        reading = self._interpret(position, self._indexed(column), False)
        bins, measurement = options.bins if name in options.numeric else None, None
        is_settled = reading.nominal or name in options.asked_kinds
        if isinstance(reading.column, Numbers) and not is_settled:
            weights = self._weights_beside(reading.column)
            if weights is not None and not options.weights_are_counts:
                weights = weights > 0
            if measurement := as_measurement(reading.column, weights, guessed):
                bins = options.decision_bins or measurement.bins
        method = "width" if options.discretize == "width" else "quantile"
        binning = Binning("none") if bins is None else Binning(method, bins)
        weights = self._weights_beside(reading.column)
        encoded = self._record(
            position, self._encode(position, reading, weights, binning, "decision")
        )
        assert encoded is not None
        return encoded, measurement

    def attributes(
        self, positions: Sequence[int], classes: Array | None = None, identify: bool = False
    ) -> tuple[Array, dict[str, Domain]]:
        """The codes as (n_attributes, padded(n_rows)) unsigned integers, and the domains.

        With ``identify``, identifiers are left out of both. Without ``classes``, quantiles take
        the place of the bins that depend on them.
        """
        source, classes = self.source, None if classes is None else self._beside_rows(classes)
        codes = self.xp.zeros((len(positions), padded(source.n_rows)), np.uint8)
        domains: dict[str, Domain] = {}
        if source.device is None:
            column, done = self._columns(positions, codes), {}
        else:
            fetched = [source.column(position) for position in positions]
            done = self._together(positions, fetched, codes, classes, identify)
            column = fetched.__getitem__
            classes = classes if len(done) < len(positions) else None  # so no rare row is listed
        binning = Binning.of(self.options, classes, self.weights)
        is_by_column = source.matrix is None and source.device is None
        n_threads = encoding_threads(source.n_rows) if is_by_column else 1

        def encode_attribute(a: int) -> _EncodedColumn | InputError:
            if a in done:
                return done[a]
            try:  # with no name for the raw column, its text is freed once it is read
                reading = _on_one_side(self._interpret(positions[a], column(a), identify))
                weights = self._weights_beside(reading.column)
                return self._encode(positions[a], reading, weights, binning, "attribute")
            except InputError as error:  # so that the first bad column is reported, on any thread
                return error

        step = 1 if n_threads == 1 else COLUMNS_PER_THREAD * n_threads
        for start in range(0, len(positions), step):
            progress.report("Encoding columns", start, len(positions))
            batch = positions[start : start + step]
            columns = parallel_map(encode_attribute, range(start, start + len(batch)), n_threads)
            for position, encoded in zip(batch, map(self._record, batch, columns), strict=True):
                if encoded is None:
                    continue
                dtype = code_type(len(encoded.domain.values))
                if dtype.itemsize > codes.dtype.itemsize:
                    codes = _widened(codes, len(domains), dtype)
                _copy(to_device_of(codes, encoded.codes), codes[len(domains), : source.n_rows])
                domains[source.names[position]] = encoded.domain
        return (codes if len(domains) == len(positions) else codes[: len(domains)]), domains

    def _together(
        self,
        positions: Sequence[int],
        fetched: Sequence[Column],
        codes: Array,
        classes: Array | None,
        identify: bool,
    ) -> dict[int, _EncodedColumn]:
        """Those attributes that the device can encode all at once, by their row of the codes."""
        source, options, readings = self.source, self.options, dict[int, ColumnReading]()
        columns = {
            a: (source.names[positions[a]], column)
            for a, column in enumerate(fetched)
            if isinstance(column, Numbers) and is_on_device(column.values)
        }

        def encode_stand_in(
            a: int, column: Numbers, weights: HostArray, binning: Binning
        ) -> Encoded:
            reading = Interpreter(source, positions[a], options).interpret(column)
            encoded, readings[a], _ = self._encode(
                positions[a], reading, weights, binning, "attribute"
            )
            assert encoded is not None
            return encoded

        domains = on_device.encode_together(
            columns, codes, encode_stand_in, options, self.weights, classes, identify
        )
        return {
            a: _EncodedColumn(Encoded(domain, codes[a, : source.n_rows]), readings[a], ())
            for a, domain in domains.items()
        }

    def _columns(self, positions: Sequence[int], codes: Array) -> Callable[[int], Column]:
        """A getter of each attribute's column. A matrix's small integers are indexed in place."""
        source, lock = self.source, threading.Lock()

        if source.matrix is not None:
            narrowed = self._narrowed(source.matrix, positions, codes)

        def column(a: int) -> Column:
            if source.matrix is None:
                with lock:  # readers give one column at a time
                    return self._indexed(source.column(positions[a]))
            if narrowed[a] is None:
                return source.column(positions[a])
            return Numbers(narrowed[a], codes[a, : source.n_rows])

        return column

    def _indexed(self, column: Column) -> Column:
        """A column of small integers as its distinct values and an index per row, if quick."""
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

    def _beside_rows(self, array: Array) -> Array:
        return to_device_of(self.xp.empty(0), array)

    def _weights_on(self, array: Array) -> Array | None:
        return None if self.weights is None else to_device_of(array, self.weights)

    def _weights_beside(self, column: Column | None) -> Array | None:
        if self.weights is None or column is None:
            return None
        rows = column.values if column.indices is None else column.indices
        return self._weights_on(rows) if is_on_device(rows) else to_host(self.weights)

    def _interpret(self, position: int, column: Column, identify: bool) -> Reading:
        weights = self._weights_beside(column := without_subnormals(column))
        return Interpreter(self.source, position, self.options, weights).interpret(column, identify)

    def _encode(
        self, position: int, reading: Reading, weights: Array | None, binning: Binning, role: str
    ) -> _EncodedColumn:
        name, options = self.source.names[position], self.options
        column, nominal, finding, notes = reading
        if column is None:
            return _EncodedColumn(None, ColumnReading(name, "identifier", finding.why), notes)
        fill = role == "attribute" and options.on_missing == "fill"
        if name in options.cuts:
            domain, codes = encode_in_bins(name, column, weights, options.cuts[name], fill)
        else:
            domain, codes = encode(column, weights, None if nominal else binning, fill)
        if finding.style:
            domain = replace(domain, style=finding.style, unit=finding.unit)
        encoded = Encoded(replace(domain, numeric=False) if nominal else domain, codes)
        return _EncodedColumn(encoded, ColumnReading(name, role, finding.why), notes)

    def _record(self, position: int, column: _EncodedColumn | InputError) -> Encoded | None:
        if isinstance(column, InputError):
            raise column
        self.readings[position] = column.reading
        self.notes += column.notes
        return column.encoded


def encoding_threads(n_rows: int) -> int:
    """How many columns to encode at once."""
    if n_rows < MIN_PARALLEL_ROWS:
        return 1
    return max(min(dispatch.cpu_threads(get_config()), MAX_PARALLEL_CELLS // n_rows), 1)


@contextmanager
def encoding_on(device: int | None) -> Iterator[None]:
    """A context for encoding on the host or on a GPU, whose faults become plain errors."""
    if device is None:
        yield
        return
    try:
        with health.using(device):
            yield
    except MemoryError:
        raise BackendError(
            "The GPU has too little memory left to encode the table. Free some, or pass X.get()."
        ) from None


def _on_one_side(reading: Reading) -> Reading:
    """Numbers that were parsed from a device's text are on the host, so their indices follow."""
    column = reading.column
    if isinstance(column, Numbers) and column.indices is not None:
        return reading._replace(column=column._replace(indices=to_host(column.indices)))
    return reading


def _copy(column: Array, target: Array) -> None:
    """Copy codes, unless they are in place already. NumPy sees that for itself."""
    if not (is_on_device(target) and column.data.ptr == target.data.ptr):
        target[:] = column


def _widened(codes: Array, n_attributes: int, dtype: np.dtype[Any]) -> Array:
    wide = array_module(codes).zeros(codes.shape, dtype)
    wide[:n_attributes] = codes[:n_attributes]
    return wide
