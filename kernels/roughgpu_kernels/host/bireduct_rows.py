"""Makes a bireduct of a list of attributes: chooses the rows, and drops what they do not need."""

import numpy as np

from roughgpu_kernels.host import bireduct_blocks as b
from roughgpu_kernels.host.bireduct_blocks import Blocks
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.table import HostArray

SCATTER = np.uint64(0x9E3779B97F4A7C15)
"""The multiplier of Fibonacci hashing."""


@subroutine
def choose_rows(
    blocks: Blocks, n_rows: int, n_groups: int, totals: HostArray, is_held: HostArray
) -> int:
    """Mark the rows of the class of which each block has the largest fraction, or the first such.

    A majority would not do: a rare class may never be one, and no attribute would then be needed.
    The result is the weight of the marked rows.
    """
    groups, best = blocks.groups, np.full(n_groups, -1)
    for group in range(n_groups):
        block, c = groups[group, b.BLOCK], groups[group, b.CLASS]
        rival = best[block] if best[block] >= 0 else group
        lead = groups[group, b.WEIGHT] * totals[groups[rival, b.CLASS]]
        lead -= groups[rival, b.WEIGHT] * totals[c]
        wins = (lead > 0) | (lead == 0) & (c < groups[rival, b.CLASS])
        best[block] = group if wins else rival
    for row in range(len(is_held)):
        is_held[row] = True
    for i in range(n_rows):
        group = blocks.row_groups[i]
        is_held[blocks.rows[i]] = best[groups[group, b.BLOCK]] == group
    weight = 0
    for c in range(len(totals)):
        weight += totals[c]
    for group in range(n_groups):
        weight -= groups[group, b.WEIGHT] * (best[groups[group, b.BLOCK]] != group)
    return weight


@subroutine
def _conflict(
    keys: HostArray, column: HostArray, stride: int, classes: HostArray, is_held: HostArray
) -> bool:
    """Whether two held rows of different classes have the same key, but for one attribute."""
    n_bits = 2
    while 1 << n_bits < 2 * len(keys):
        n_bits += 1
    slots = np.zeros(1 << n_bits, np.uint32)  # one more than a row, by the hash of its key
    for row in range(len(keys)):
        if not is_held[row]:
            continue
        key = keys[row] - column[row] * stride
        slot = np.int64(np.uint64(key) * SCATTER >> np.uint64(64 - n_bits))
        while slots[slot] and keys[slots[slot] - 1] - column[slots[slot] - 1] * stride != key:
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            slots[slot] = row + 1
        elif classes[slots[slot] - 1] != classes[row]:
            return True
    return False


@subroutine
def prune(
    codes: HostArray, sizes: HostArray, classes: HostArray, is_held: HostArray, chosen: HostArray
) -> None:
    """From the last to the first, put -1 for each attribute that the held rows do not need.

    Blocks that merge then have the same class, so there is still no row to add.
    """
    keys, stride = np.zeros(len(is_held), np.int64), 1
    for a in chosen:
        for row in range(len(keys)):
            keys[row] += codes[a, row] * stride
        stride *= sizes[a]
    for i in range(len(chosen) - 1, -1, -1):
        column = codes[chosen[i]]
        stride //= sizes[chosen[i]]
        if not _conflict(keys, column, stride, classes, is_held):
            chosen[i] = -1
            for row in range(len(keys)):
                keys[row] -= column[row] * stride
