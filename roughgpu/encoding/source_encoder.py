"""Encodes the columns of a source as suits its shape, and records how each was read."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from roughgpu.backends import choice
from roughgpu.backends.config import get_config
from roughgpu.backends.gpu import arrays, health
from roughgpu.backends.sparse.table import check_fits
from roughgpu.columns.domain import ColumnReading, Domain
from roughgpu.columns.inference import Reading
from roughgpu.columns.options import Options
from roughgpu.columns.source import Column, Numbers, Source
from roughgpu.encoding.bins.discretize import Binning
from roughgpu.encoding.code_matrix import CodeMatrix
from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.decision import check_decision, decision_notes, encode_decision
from roughgpu.encoding.device import on_device
from roughgpu.encoding.source_columns import EncodedColumn, SourceColumns
from roughgpu.encoding.subsets import without_unused_codes
from roughgpu.encoding.wide import slabs
from roughgpu.errors import BackendError, InputError
from roughgpu.readers.sparse import SparseSource
from roughgpu.utils import collector, progress
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import Array, to_device_of, to_host

MIN_PARALLEL_ROWS = 50_000
"""From this many rows, it pays to encode columns on several threads."""
COLUMNS_PER_THREAD = 6
MAX_PARALLEL_CELLS = 5_000_000
"""The most cells to encode at once, unless one column has more. Each takes about 60 bytes."""


class SourceEncoder:
    """Encodes columns under one set of options and weights, and records how it read each."""

    def __init__(self, source: Source, options: Options, weights: Array | None) -> None:
        self.source, self.options = source, options
        self.xp = np if source.device is None else arrays.module()
        self.weights = None if weights is None else self._beside_rows(weights)
        self.readings: dict[int, ColumnReading] = {}
        self.notes: list[str] = []
        self._columns = SourceColumns(source, options, self.weights)

    def read(self, position: int) -> Reading:
        """A column as numbers or categories, not yet encoded."""
        return _on_one_side(self._columns.read(position))

    def decision(self, position: int) -> Encoded:
        """The decision column, in which classes may still be missing."""
        decision = self._record(position, encode_decision(self._columns, position, False)[0])
        assert decision is not None
        return decision

    def checked_decision(self, position: int, guessed: bool) -> Encoded:
        """The decision column, in which each row has a class and each class has a row."""
        column, measurement = encode_decision(self._columns, position, guessed)
        decision = self._record(position, column)
        assert decision is not None
        name, weights = self.source.names[position], self._columns.weights_on(decision.codes)
        if decision.domain.cuts is not None:
            decision = without_unused_codes(decision, weights, keep_bins=False)
        check_decision(name, decision, weights, self.source.place, guessed)
        self.notes = [*decision_notes(name, decision.domain, measurement), *self.notes]
        return decision

    def attributes(
        self, positions: Sequence[int], classes: Array | None = None, identify: bool = False
    ) -> tuple[Array, dict[str, Domain]]:
        """The codes as (n_attributes, padded(n_rows)) unsigned integers, and the domains.

        The positions rise. With ``identify``, identifiers are left out of both. Without
        ``classes``, quantiles take the place of the bins that depend on them.
        """
        if isinstance(self.source, SparseSource):
            n_rows, cure = self.source.n_rows, "Choose fewer rows or columns first."
            check_fits(n_rows, len(positions), n_rows * len(positions), cure)
        matrix = CodeMatrix(self.xp, positions, self.source.n_rows)
        classes = None if classes is None else self._beside_rows(classes)
        if self.source.device is not None:
            self._on_device(matrix, classes, identify)
        elif slabs.pays(self._columns, len(positions)):
            with collector.making(len(positions) * self.options.bins):
                self._in_slabs(matrix, self._binning(classes), identify)
        else:
            self._on_threads(matrix, self._binning(classes), identify)
        return matrix.finished(self.source.names)

    def _on_device(self, matrix: CodeMatrix, classes: Array | None, identify: bool) -> None:
        fetched = {position: self.source.column(position) for position in matrix.positions}
        self.readings |= on_device.encode_source(self._columns, fetched, matrix, classes, identify)

        def read(position: int) -> Reading:
            return self._columns.interpret(position, fetched[position], identify)

        if left := matrix.unsettled(matrix.positions):
            binning = self._binning(classes)
            for batch in _batches(left, 1):
                self._singly(batch, read, matrix, binning)

    def _in_slabs(self, matrix: CodeMatrix, binning: Binning, identify: bool) -> None:
        encoder, names = slabs.SlabEncoder(self._columns, binning, identify), self.source.names
        for batch in _batches(matrix.positions, encoder.batch_size):
            for positions, domains, codes, why in encoder.encode(batch):
                matrix.put_many(positions, domains, codes)
                self.readings |= {j: ColumnReading(names[j], "attribute", why) for j in positions}
            for position in matrix.unsettled(batch):
                self._singly([position], encoder.read, matrix, binning)

    def _on_threads(self, matrix: CodeMatrix, binning: Binning, identify: bool) -> None:
        """The small integers of a source that is one matrix are first indexed in place."""
        source, lock = self.source, threading.Lock()
        indexed = {} if source.matrix is None else self._in_place(matrix, identify)
        positions = matrix.unsettled(matrix.positions)

        def column(position: int) -> Column:
            if source.matrix is not None:
                return indexed.get(position) or source.column(position)
            with lock:  # readers give one column at a time
                return self._columns.fetch(position, matrix.free_bytes(position))

        def read(position: int) -> Reading:  # with no name for the raw column, its text is freed
            return self._columns.interpret(position, column(position), identify)

        n_threads = 1 if len(indexed) == len(positions) else encoding_threads(source.n_rows)
        for batch in _batches(positions, 1 if n_threads == 1 else COLUMNS_PER_THREAD * n_threads):
            self._singly(batch, read, matrix, binning, n_threads)

    def _in_place(self, matrix: CodeMatrix, identify: bool) -> dict[int, Column]:
        """Index the columns of small integers, settle the ordinary ones, and give the others."""
        source, positions = self.source, matrix.positions
        values = self._columns.narrowed(source.matrix, positions, matrix.codes)
        narrowed = {j: v for j, v in zip(positions, values, strict=True) if v is not None}
        domains, why = slabs.settle_narrowed(self._columns, narrowed, identify)
        matrix.domains |= domains
        self.readings |= {j: ColumnReading(source.names[j], "attribute", why) for j in domains}
        return {j: Numbers(narrowed[j], matrix.free_bytes(j)) for j in narrowed if j not in domains}

    def _singly(
        self,
        positions: Sequence[int],
        read: Callable[[int], Reading],
        matrix: CodeMatrix,
        binning: Binning,
        n_threads: int = 1,
    ) -> None:
        """Encode each of some attributes by itself."""
        columns = self._columns

        def encode(position: int) -> EncodedColumn | InputError:
            try:
                reading = _on_one_side(read(position))
                weights = columns.weights_beside(reading.column)
                return columns.encode(position, reading, weights, binning, "attribute")
            except InputError as error:  # so that the first bad column is reported, on any thread
                return error

        outcomes = parallel_map(encode, positions, n_threads)
        for position, outcome in zip(positions, outcomes, strict=True):
            if isinstance(outcome, InputError):
                raise outcome
            if encoded := self._record(position, outcome):
                matrix.put(position, encoded)

    def _binning(self, classes: Array | None) -> Binning:
        return Binning.of(self.options, classes, self.weights, len(self.source.names))

    def _beside_rows(self, array: Array) -> Array:
        return to_device_of(self.xp.empty(0), array)

    def _record(self, position: int, column: EncodedColumn) -> Encoded | None:
        self.readings[position] = column.reading
        self.notes += column.notes
        return column.encoded


def encoding_threads(n_rows: int) -> int:
    """How many columns to encode at once."""
    if n_rows < MIN_PARALLEL_ROWS:
        return 1
    return max(min(choice.cpu_threads(get_config()), MAX_PARALLEL_CELLS // n_rows), 1)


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


def _batches(positions: Sequence[int], size: int) -> Iterator[Sequence[int]]:
    for start in range(0, len(positions), size):
        progress.report("Encoding columns", start, len(positions))
        yield positions[start : start + size]
