"""Gives each block of all attributes a label, by what a criterion asks to be kept of its classes.

A pure block's label is its class. Under ``positive`` the others share one. Under ``decision`` there
is one for each set of classes, and under ``entropy`` for each mix of shares.
"""

from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from roughgpu_kernels.table import COUNT, NO_ROW, EncodedTable, HostArray, to_host

if TYPE_CHECKING:
    from roughgpu_kernels.interface import Backend

LABELS_A_VIEW = 1 << 16
"""Classes have 16 bits, so more labels are compared as two digits, each in a view of its own."""


class Labelled(Protocol):
    views: list["Backend"]
    """The table with each digit of the labels as its classes."""

    def twin(self, row: int) -> int | None:
        """A row of another class that equals this one on every attribute, if there is one."""


class Labels(NamedTuple):
    by_row: HostArray
    blocks: HostArray
    classes: HostArray
    parts: HostArray
    """The mixes of the blocks with several classes, end to end."""
    bounds: HostArray
    """For each label past the classes, where one block's mix starts and ends."""

    @classmethod
    def of(cls, table: EncodedTable, blocks: HostArray, preserve: str) -> "Labels":
        classes, n_classes = to_host(table.classes)[: table.n_rows], table.n_classes
        is_present, is_mixed = blocks != NO_ROW, np.zeros(len(blocks), bool)
        is_mixed[blocks[is_present & (classes != classes[blocks])]] = True
        rows = np.flatnonzero(is_mixed[blocks] & is_present)
        labels = classes.astype(np.uint32)
        if preserve == "positive" or not len(rows):
            labels[rows] = n_classes
            return cls(labels, blocks, classes, np.empty(0, COUNT), np.zeros((1, 2), COUNT))

        keys = blocks[rows].astype(COUNT) * n_classes + classes[rows]
        cells, cell_of_row = np.unique(keys, return_inverse=True)
        _, starts, block_of_cell = np.unique(
            cells // n_classes, return_index=True, return_inverse=True
        )
        parts = cells % n_classes
        if preserve == "entropy":
            weights = None if table.weights is None else to_host(table.weights)[rows]
            counts = np.bincount(cell_of_row, weights).astype(COUNT)
            parts += counts // np.gcd.reduceat(counts, starts)[block_of_cell] * n_classes
        numbers = _numbered_runs(parts, starts)
        labels[rows] = n_classes + numbers[block_of_cell[cell_of_row]]
        bounds = np.empty((numbers.max() + 1, 2), COUNT)
        bounds[numbers] = np.column_stack([starts, np.append(starts[1:], len(parts))])
        return cls(labels, blocks, classes, parts, bounds)

    def mixes(self) -> list[bytes]:
        """What each label past the classes stands for, in any table with these classes."""
        return [self.parts[start:stop].tobytes() for start, stop in self.bounds.tolist()]

    def twin(self, row: int) -> int | None:
        twins = (self.blocks == self.blocks[row]) & (self.classes != self.classes[row])
        return int(twins.argmax()) if twins.any() else None


def digits(labels: HostArray) -> list[HostArray]:
    high, low = np.divmod(labels, LABELS_A_VIEW)
    return [low, high] if high.any() else [low]


def _numbered_runs(values: HostArray, starts: HostArray) -> HostArray:
    """For each run of values, a number from 0 that only equal runs share."""
    lengths = np.diff(starts, append=len(values))
    numbers, first = np.empty(len(starts), np.int64), 0
    for length in np.unique(lengths):
        runs = np.flatnonzero(lengths == length)
        ranks = np.zeros(len(runs), np.int64)
        for offset in range(length):
            _, column = np.unique(values[starts[runs] + offset], return_inverse=True)
            _, ranks = np.unique(ranks * len(runs) + column, return_inverse=True)
        numbers[runs], first = first + ranks, first + int(ranks.max()) + 1
    return numbers
