"""Labels that stand in for the decision classes, one for each block of all attributes.

A pure block's label is its class. Higher labels stand for the *signatures* of mixed blocks, in the
order of their first rows. A signature is what a criterion preserves of a block's classes:

- under ``positive`` nothing, so that all mixed blocks have one label;
- under ``decision`` the set of its classes, which is its generalized decision;
- under ``entropy`` its class distribution, as counts in lowest terms.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from roughgpu_kernels.common.keys import MAX_SPAN
from roughgpu_kernels.table import COUNT, KEY, NO_ROW, EncodedTable, HostArray

LABELS_A_VIEW = 1 << 16
"""Classes have 16 bits, so more labels are compared as two digits, each in a view of its own."""
COUNTERS_A_ROW = 4
"""With up to this many possible groups for each row, counting them is quicker than sorting."""

FindTwin: TypeAlias = Callable[[int], int | None]
"""``Labels.twin``, wherever the rows are."""


class Digit(NamedTuple):
    """One digit of the labels, which is ``label // unit % size``."""

    unit: int
    size: int

    def of(self, labels: HostArray) -> HostArray:
        return labels // self.unit % self.size


def digits(n_labels: int) -> list[Digit]:
    """The one or two digits of so many labels, in base ``LABELS_A_VIEW``."""
    if n_labels <= LABELS_A_VIEW:
        return [Digit(1, n_labels)]
    return [Digit(1, LABELS_A_VIEW), Digit(LABELS_A_VIEW, -(-n_labels // LABELS_A_VIEW))]


class Labels(NamedTuple):
    """The labels of a table on the host."""

    by_row: HostArray
    """(n_rows,) uint32: the label of each row's block."""
    blocks: HostArray
    """(n_rows,) int32: the first row of each row's block."""
    classes: HostArray
    """(n_rows,) uint16: the decision class of each row."""
    terms: HostArray
    """(n_terms,) int64: the signatures of the mixed blocks, end to end."""
    bounds: HostArray
    """(n_higher_labels, 2) int64: where the signature of each higher label starts and stops."""

    def signatures(self) -> list[bytes]:
        """What each higher label stands for, in any table with these classes."""
        return [self.terms[start:stop].tobytes() for start, stop in self.bounds.tolist()]

    def twin(self, row: int) -> int | None:
        """The first row of another class that equals a present row on every attribute, if any."""
        twins = (self.blocks == self.blocks[row]) & (self.classes != self.classes[row])
        return int(twins.argmax()) if twins.any() else None


def label_blocks(table: EncodedTable, blocks: HostArray, preserve: str) -> Labels:
    """The labels of a criterion. ``blocks`` has the first row of each row's block."""
    classes, n_classes = table.host_classes(), table.n_classes
    is_present, is_mixed = blocks != NO_ROW, np.zeros(len(blocks), bool)
    is_mixed[blocks[is_present & (classes != classes.take(blocks))]] = True
    rows = np.flatnonzero(is_mixed.take(blocks) & is_present)
    labels = classes.astype(np.uint32)
    if preserve == "positive" or not len(rows):
        labels[rows] = n_classes
        bounds = np.zeros((min(len(rows), 1), 2), COUNT)
        return Labels(labels, blocks, classes, np.empty(0, COUNT), bounds)

    block_of_row = is_mixed.cumsum(dtype=KEY).take(blocks.take(rows)) - 1
    weights = None if table.weights is None else table.host_weights().take(rows)
    groups, counts = _weighed(block_of_row * n_classes + classes.take(rows), weights)
    block_of_group, terms = np.divmod(groups, n_classes)
    lengths = np.bincount(block_of_group)
    starts = lengths.cumsum() - lengths
    if preserve == "entropy":
        terms += counts // np.gcd.reduceat(counts, starts).take(block_of_group) * n_classes
    firsts = _first_equal_runs(terms, starts, lengths)
    is_first = firsts == np.arange(len(firsts))
    labels[rows] = (n_classes - 1 + is_first.cumsum()).take(firsts).take(block_of_row)
    bounds = np.column_stack([starts[is_first], (starts + lengths)[is_first]])
    return Labels(labels, blocks, classes, terms, bounds)


def _weighed(keys: HostArray, weights: HostArray | None) -> tuple[HostArray, HostArray]:
    """The distinct keys in rising order, and the total weight of each."""
    if keys.max() < COUNTERS_A_ROW * len(keys):
        totals = np.bincount(keys, weights)
        distinct = np.flatnonzero(totals > 0)
        return distinct, totals.take(distinct).astype(COUNT)
    distinct, positions = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(positions, weights).astype(COUNT)


def _first_equal_runs(values: HostArray, starts: HostArray, lengths: HostArray) -> HostArray:
    """For each run of values, the number of the first run that equals it."""
    if int(values.max()) * len(starts) > MAX_SPAN // 2:
        values = np.unique(values, return_inverse=True)[1]
    base, firsts = int(values.max()) + 1, np.empty(len(starts), np.intp)
    for length in np.flatnonzero(np.bincount(lengths)):
        runs = np.flatnonzero(lengths == length)
        keys, span, places = np.zeros(len(runs), KEY), 1, starts.take(runs)
        for offset in range(length):
            if span * base > MAX_SPAN:
                keys, span = np.unique(keys, return_inverse=True)[1], len(runs)
            keys, span = keys * base + values.take(places + offset), span * base
        _, first, positions = np.unique(keys, return_index=True, return_inverse=True)
        firsts[runs] = runs.take(first).take(positions)
    return firsts
