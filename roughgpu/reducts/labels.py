"""Labels each block of all attributes by what a criterion preserves of its decision classes.

A pure block's label is its class. Under ``positive``, all mixed blocks have one further label, so
the positive region is preserved. Under ``decision`` there is a label for each generalized decision,
which is the set of a block's classes. Under ``entropy`` there is one for each class distribution.
"""

import numpy as np

from roughgpu_kernels.common.labels import Labels
from roughgpu_kernels.table import COUNT, NO_ROW, EncodedTable, HostArray


def label_blocks(table: EncodedTable, blocks: HostArray, preserve: str) -> Labels:
    """The labels of a criterion. ``blocks`` has the first row of each row's block."""
    classes, n_classes = table.host_classes(), table.n_classes
    is_present, is_mixed = blocks != NO_ROW, np.zeros(len(blocks), bool)
    is_mixed[blocks[is_present & (classes != classes[blocks])]] = True
    rows = np.flatnonzero(is_mixed[blocks] & is_present)
    labels = classes.astype(np.uint32)
    if preserve == "positive" or not len(rows):
        labels[rows] = n_classes
        return Labels(labels, blocks, classes, np.empty(0, COUNT), np.zeros((1, 2), COUNT))

    keys = blocks[rows].astype(COUNT) * n_classes + classes[rows]
    groups, group_of_row = np.unique(keys, return_inverse=True)
    _, starts, block_of_group = np.unique(
        groups // n_classes, return_index=True, return_inverse=True
    )
    terms = groups % n_classes
    if preserve == "entropy":
        counts = np.bincount(group_of_row, table.host_weights()[rows]).astype(COUNT)
        terms += counts // np.gcd.reduceat(counts, starts)[block_of_group] * n_classes
    numbers = _numbered_runs(terms, starts)
    labels[rows] = n_classes + numbers[block_of_group[group_of_row]]
    bounds = np.empty((numbers.max() + 1, 2), COUNT)
    bounds[numbers] = np.column_stack([starts, np.append(starts[1:], len(terms))])
    return Labels(labels, blocks, classes, terms, bounds)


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
