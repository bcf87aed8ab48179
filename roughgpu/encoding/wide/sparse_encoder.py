"""Encodes the attributes of a sparse source, with the domains and codes that dense ones get."""

from collections.abc import Iterator, Sequence

import numpy as np

from roughgpu.columns.domain import ColumnReading, Domain
from roughgpu.columns.options import Options
from roughgpu.columns.source import Numbers, Source
from roughgpu.encoding.bins.discretize import Binning
from roughgpu.encoding.joint import has_joint_steps
from roughgpu.encoding.missing.dropping import GAPS, without_gaps
from roughgpu.encoding.source_columns import SourceColumns
from roughgpu.encoding.source_encoder import SourceEncoder
from roughgpu.encoding.wide.slabs import TYPES
from roughgpu.encoding.wide.sparse_slab import MAX_COLUMNS, CodedCells, SparseSlab
from roughgpu.readers.sparse import SparseSource
from roughgpu.utils import collector, progress
from roughgpu_kernels.common.agreement import batches
from roughgpu_kernels.sparse.codes import SparseCodes, bounds_of
from roughgpu_kernels.table import CLASS, COUNT, NO_ROW, ROW, WEIGHT, HostArray

SLAB_ENTRIES = 1 << 18


def stays_sparse(source: Source, options: Options) -> bool:
    """Whether the attributes of a source can be encoded without making them dense."""
    return isinstance(source, SparseSource) and not has_joint_steps(options)


def sparse_without_gaps(
    encoder: SourceEncoder, attributes: Sequence[int], decision: int | None
) -> tuple[HostArray, list[str]]:
    """As ``dropping.without_gaps``, for a source that stays sparse."""
    identify = encoder.options.identifiers == "drop"
    codes, domains = SparseEncoder(encoder, None).encode(attributes, identify)
    before = np.ones(codes.n_rows, WEIGHT) if encoder.weights is None else encoder.weights
    kept, _ = without_gaps(encoder, [], decision, GAPS)
    is_complete = (before if kept is None else kept) > 0
    for a, domain in enumerate(domains.values()):
        if domain.has_missing:
            is_complete &= codes.column(a)[: codes.n_rows] != domain.n_known
    return is_complete * before, GAPS.notes(int(np.count_nonzero(before)), int(is_complete.sum()))


class SparseEncoder:
    """Encodes ordinary columns many at a time, and any other as a short column with weights."""

    def __init__(self, encoder: SourceEncoder, classes: HostArray | None) -> None:
        """It takes the source, options and weights of ``encoder``, and adds to its readings."""
        source, options, weights = encoder.source, encoder.options, encoder.weights
        assert isinstance(source, SparseSource)
        self._source, self._entries, self._options = source, source.entries, options
        self._columns, self._classes = SourceColumns(source, options, None), classes
        self._weights = np.ones(source.n_rows, COUNT) if weights is None else weights.astype(COUNT)
        self._binning = Binning.of(options, classes, weights)
        self._labels = np.zeros(source.n_rows, CLASS) if classes is None else classes
        self._class_sizes = np.bincount(self._labels, self._weights)
        self._domains: dict[int, Domain] = {}
        self._encoder, self._readings = encoder, encoder.readings

    def encode(
        self, positions: Sequence[int], identify: bool
    ) -> tuple[SparseCodes, dict[str, Domain]]:
        """As ``SourceEncoder.attributes``."""
        names, dense = self._source.names, self._source.dense
        parts = [*self._from_dense([j for j in positions if j in dense], identify)]
        with collector.making(len(positions)):
            parts += self._in_slabs([j for j in positions if j not in dense])
            left = [j for j in positions if j not in self._domains and j not in dense]
            for done, j in enumerate(left):
                progress.report("Encoding columns one by one", done, len(left))
                parts.append(self._singly(j))
        kept = sorted(self._domains)
        return self._joined(parts, kept), {names[j]: self._domains[j] for j in kept}

    def _joined(self, parts: list[CodedCells], positions: list[int]) -> SparseCodes:
        """The codes of all the parts, each of which is freed once it has been read."""
        sizes = np.array([len(self._domains[j].values) for j in positions], COUNT)
        first_items, defaults = np.zeros((2, self._entries.shape[1]), ROW)
        first_items[positions] = bounds_of(sizes)[:-1]
        items, rows = np.empty((2, sum(len(cells.rows) for cells in parts)), ROW)
        n_listed = 0
        while parts:
            cells = parts.pop()
            is_stored = cells.rows != NO_ROW
            defaults[cells.columns[~is_stored]] = cells.codes[~is_stored]
            run = slice(n_listed, n_listed := n_listed + int(is_stored.sum()))
            items[run] = (first_items[cells.columns] + cells.codes)[is_stored]
            rows[run] = cells.rows[is_stored]
        listed = items[:n_listed], rows[:n_listed]
        return SparseCodes.of(self._source.n_rows, sizes, defaults[positions], *listed)

    def _from_dense(self, positions: list[int], identify: bool) -> Iterator[CodedCells]:
        """The columns of a frame that are not sparse. The commonest code is the default."""
        codes, domains = self._encoder.attributes(positions, self._classes, identify)
        kept = (j for j in positions if self._source.names[j] in domains)
        columns = codes[:, : self._source.n_rows]
        for j, domain, cells in zip(kept, domains.values(), columns, strict=True):
            self._domains[j], default = domain, np.bincount(cells).argmax()
            rows = np.flatnonzero(cells != default)
            yield CodedCells.of_column(j, default, rows, cells[rows])

    def _in_slabs(self, positions: Sequence[int]) -> Iterator[CodedCells]:
        names, options, why = self._source.names, self._options, "its type"
        special = {*options.asked_kinds, *options.missing_by_column}
        ordinary = np.array([j for j in positions if names[j] not in special], ROW)
        lengths = np.diff(self._entries.indptr)[ordinary] + SLAB_ENTRIES // MAX_COLUMNS + 1
        for batch in batches(lengths, SLAB_ENTRIES) if self._entries.dtype.char in TYPES else ():
            progress.report("Encoding columns", batch.start, len(ordinary))
            slab = SparseSlab(self._entries[:, ordinary[batch]], self._weights, options)
            domains, cells = slab.encode(self._binning)
            settled = dict(zip(ordinary[batch][[*domains]].tolist(), domains.values(), strict=True))
            self._domains |= settled
            self._readings |= {j: ColumnReading(names[j], "attribute", why) for j in settled}
            yield cells._replace(columns=ordinary[batch][cells.columns])

    def _singly(self, position: int) -> CodedCells:
        """Encode a column as its stored cells, and a 0 for the other rows of each class."""
        entries, n_classes = self._entries, len(self._class_sizes)
        stored = slice(*entries.indptr[position : position + 2])
        rows = entries.indices[stored]
        classes, weights = self._labels[rows], self._weights[rows]
        unstored = self._class_sizes - np.bincount(classes, weights, n_classes)
        values = np.append(np.zeros(n_classes, entries.dtype), entries.data[stored])
        classes = np.append(np.arange(n_classes), classes).astype(CLASS)
        weights = np.append(unstored, weights).astype(WEIGHT)

        binning = Binning.of(self._options, None if self._classes is None else classes, weights)
        reading = self._columns.interpret(position, Numbers(values))
        column = self._columns.encode(position, reading, weights, binning, "attribute")
        assert column.encoded is not None
        self._domains[position], self._readings[position] = column.encoded.domain, column.reading
        codes = column.encoded.codes
        return CodedCells.of_column(position, codes[0], rows, codes[n_classes:])
