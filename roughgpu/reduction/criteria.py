"""What a set of attributes must preserve, as the pairs of rows that it must tell apart.

Each criterion gives every block of all attributes a label. A set preserves the criterion exactly
when none of its own blocks mixes labels, so one set of primitives serves them all.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from roughgpu.errors import unknown
from roughgpu_kernels import bitsets
from roughgpu_kernels.encoded import NO_ROW, HostArray, to_host
from roughgpu_kernels.protocol import Attributes, Backend, PairCounts, Rows, Witnesses

Pair: TypeAlias = tuple[int, int]

PRESERVED = ("discernibility", "entropy", "decision", "positive")
LABELS_A_VIEW = 1 << 16
"""Classes have 16 bits, so more labels are compared as two digits, each in a view of its own."""


def checked(preserve: Any) -> str:
    if not isinstance(preserve, str) or preserve not in PRESERVED:
        raise unknown("criterion to preserve", preserve, PRESERVED)
    return preserve


class Criterion:
    def __init__(self, backend: Backend, preserve: str = "discernibility") -> None:
        self.table, self.backend = backend.table, backend
        self.n_attributes = len(self.table.sizes)
        self.views = [backend]
        self.labels: HostArray | None = None
        """Each row's label, where that is not its class."""
        if preserve != "discernibility" and self.totals.conflicts:
            self._blocks = backend.partition(range(self.n_attributes))
            self.labels = _labels(self._blocks, *self._classes_and_weights(), preserve)
            high, low = np.divmod(self.labels, LABELS_A_VIEW)
            digits = (low, high) if high.any() else (low,)
            self.views = [backend.view(Rows(classes=digit)) for digit in digits]

    @cached_property
    def totals(self) -> PairCounts:
        """The counts of all attributes."""
        return self.backend.pair_counts([range(self.n_attributes)])[0]

    def must_tell_apart(self, pairs: HostArray) -> HostArray:
        """Which of some pairs of unequal rows, if both are present."""
        labels = self._classes_and_weights()[0] if self.labels is None else self.labels
        return labels[pairs[:, 0]] != labels[pairs[:, 1]]

    def suffice(self, members: HostArray) -> HostArray:
        """Whether each of some subsets preserves the criterion."""
        return np.logical_and.reduce([view.suffice(members) for view in self.views])

    def holds(self, attributes: Iterable[int]) -> bool:
        return bool(self.suffice(bitsets.members_of([attributes], self.n_attributes))[0])

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        """Some pairs that the attributes should tell apart and do not, if there are any."""
        for view in self.views:
            if len((found := view.witnesses(attributes, n_rows, n_windows)).rows):
                break
        return found

    def with_unlike_classes(self, pair: Pair) -> Pair:
        """Two rows that equal a witness's on every attribute, and differ in class."""
        classes = self.table.classes
        if self.labels is None or classes[pair[0]].item() != classes[pair[1]].item():
            return pair
        classes = self._classes_and_weights()[0]
        for own, other in pair, pair[::-1]:  # their labels differ, so one has such a twin
            twins = np.flatnonzero((self._blocks == self._blocks[own]) & (classes != classes[own]))
            if len(twins):
                return min(int(twins[0]), other), max(int(twins[0]), other)
        raise AssertionError("rows of one class in pure blocks have one label")

    def _classes_and_weights(self) -> tuple[HostArray, HostArray | None]:
        table = self.table
        weights = None if table.weights is None else to_host(table.weights)[: table.n_rows]
        return to_host(table.classes)[: table.n_rows], weights


def _labels(
    blocks: HostArray, classes: HostArray, weights: HostArray | None, preserve: str
) -> HostArray:
    """A pure block's label is its class. The others share one, or one for each mix of classes."""
    n_classes, is_present = int(classes.max()) + 1, blocks != NO_ROW
    is_mixed = np.zeros(len(blocks), bool)
    is_mixed[blocks[is_present & (classes != classes[blocks])]] = True
    rows = np.flatnonzero(is_mixed[blocks] & is_present)
    labels = classes.astype(np.uint32)
    if preserve == "positive":
        labels[rows] = n_classes
        return labels

    keys = blocks[rows].astype(np.int64) * n_classes + classes[rows]
    cells, cell_of_row = np.unique(keys, return_inverse=True)
    _, starts, block_of_cell = np.unique(cells // n_classes, return_index=True, return_inverse=True)
    parts = cells % n_classes
    if preserve == "entropy":
        counts = np.bincount(cell_of_row, None if weights is None else weights[rows]).astype(
            np.int64
        )
        parts += counts // np.gcd.reduceat(counts, starts)[block_of_cell] * n_classes
    labels[rows] = n_classes + _numbered_runs(parts, starts)[block_of_cell[cell_of_row]]
    return labels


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
