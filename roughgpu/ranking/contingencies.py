"""The rows by value and class, for many attributes at a time."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.common.agreement import batches
from roughgpu_kernels.interface import LocalCounts
from roughgpu_kernels.table import COUNT, EncodedTable, HostArray

DENSE_BINS = 1 << 22
"""An attribute with more values times classes is counted by collapsing the table."""
BATCH_BINS = 1 << 19


class Contingencies:
    """The tables of some attributes, end to end.

    A *cell* is a value and a class that occur together, and its *owner* is a position in
    ``attributes``. ``owners``, ``codes``, ``classes`` and ``counts`` are (n_cells,) int64, sorted
    by the first three.
    """

    def __init__(self, attributes: HostArray, *cells: HostArray) -> None:
        self.attributes = attributes
        self.owners, self.codes, self.classes, self.counts = cells
        self.starts = self.owners.searchsorted(np.arange(len(attributes)))
        """The first cell of each attribute."""
        first = self.owners == 0
        self.by_class = np.bincount(self.classes[first], self.counts[first]).astype(COUNT)
        self.n_rows = int(self.by_class.sum())

    @cached_property
    def of_value(self) -> HostArray:
        """For each cell, the rows of its value."""
        starts = np.flatnonzero(self.opens_value)
        return np.add.reduceat(self.counts, starts)[self.opens_value.cumsum() - 1]

    @cached_property
    def opens_value(self) -> HostArray:
        """Whether each cell is the first of its value."""
        return np.append(True, (np.diff(self.owners) != 0) | (np.diff(self.codes) != 0))

    def summed(self, terms: HostArray) -> HostArray:
        """For each attribute, the sum of an integer of each cell."""
        return np.add.reduceat(terms, self.starts)

    def is_greatest(self, numbers: HostArray) -> HostArray:
        """Whether each cell has the greatest number among those of its attribute."""
        return np.asarray(numbers == np.maximum.reduceat(numbers, self.starts)[self.owners])


def contingencies(backend: LocalCounts) -> Iterator[Contingencies]:
    """The tables of all attributes, in batches that come in no particular order."""
    sizes = np.array(backend.sizes, COUNT)
    is_dense = sizes * backend.n_classes <= DENSE_BINS
    dense = np.flatnonzero(is_dense)
    for batch in batches(sizes[dense] * backend.n_classes, min(BATCH_BINS, DENSE_BINS)):
        attributes = dense[batch]
        matrix = np.concatenate(backend.class_counts(attributes.tolist()))
        (values, classes), ends = np.nonzero(matrix), sizes[attributes].cumsum()
        owners = ends.searchsorted(values, "right")
        codes = values - (ends - sizes[attributes])[owners]
        yield Contingencies(attributes, owners, codes, classes, matrix[values, classes])
    for a in np.flatnonzero(~is_dense).tolist():
        yield _by_collapsing(backend, a)


def contingencies_room(table: EncodedTable) -> int:
    n_bins = max(table.sizes, default=0) * table.n_classes
    return memory_bounds.copy(table, min(n_bins, table.n_rows)) if n_bins > DENSE_BINS else 0


def _by_collapsing(backend: LocalCounts, attribute: int) -> Contingencies:
    collapsed = backend.collapse([attribute])
    columns = collapsed.host_column(attribute), collapsed.host_classes(), collapsed.host_weights()
    order = np.lexsort([columns[1], columns[0]])
    cells = (column[order].astype(COUNT) for column in columns)
    return Contingencies(np.array([attribute]), np.zeros(len(order), COUNT), *cells)
