"""Lists the entries of a tile of the discernibility matrix, visiting 64 pairs to a word."""

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.common.bitsets import Lists
from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import EncodedTable, HostArray

ZERO, UNIT = np.uint64(0), np.uint64(1)


def discernibility_sets(
    table: EncodedTable, earlier: range, later: range, known: HostArray, threads: int
) -> HostArray:
    left_rows = table.present_rows(earlier.start, earlier.stop, np.uint32)
    right_rows = table.present_rows(later.start, later.stop, np.uint32)
    if not (len(left_rows) and len(right_rows)):
        return known[:0]
    # The class is one more column. Each value that an earlier row has in a column gets a slot.
    left = np.vstack([table.codes[:, left_rows], table.classes[left_rows]])
    right = np.vstack([table.codes[:, right_rows], table.classes[right_rows]])
    keys, slots = np.unique(left.T + (np.arange(len(left)) << 32), return_inverse=True)
    slots = np.ascontiguousarray(slots.reshape(len(left_rows), -1))
    unequal = np.zeros((len(keys), bitsets.n_words(len(right_rows))), bitsets.WORD)
    _mark_unequal(np.ascontiguousarray(right), keys >> 32, keys & 0xFFFFFFFF, unequal)
    firsts = np.searchsorted(right_rows, left_rows)
    clauses = bitsets.listed(bitsets.unpacked(known, len(table.sizes)))

    def compare(run: tuple[int, int]) -> HostArray:
        rows = slice(*run)
        listed = np.empty(((run[1] - run[0]) * len(right_rows), known.shape[1]), bitsets.WORD)
        n = _list_differences(slots[rows], unequal, firsts[rows], clauses, listed)
        return listed[:n].copy()

    runs = chunks(len(left_rows), len(left_rows) // (4 * threads) + 1)
    sets = bitsets.distinct(np.concatenate(parallel_map(compare, runs, threads)))
    return sets[sets.any(axis=1)]


@kernel
def _mark_unequal(later: HostArray, columns: HostArray, values: HostArray, bits: HostArray) -> None:
    """Set a bit for each slot and each later row whose value is not the slot's.

    later : (n_attributes + 1, n_later) unsigned, the later rows' codes and then their classes
    columns, values : (n_slots,) int64, the column and the value of each slot
    bits : (n_slots, n_row_words) uint64, zero at first
    """
    for slot in range(len(values)):
        column = later[columns[slot]]
        for j in range(len(column)):
            bits[slot, j >> 6] |= np.uint64(column[j] != values[slot]) << np.uint64(j & 63)


@kernel
def _list_differences(
    slots: HostArray, unequal: HostArray, firsts: HostArray, clauses: Lists, sets: HostArray
) -> int:
    """List the sets on which rows differ, except supersets of a known one. Returns how many.

    slots : (n_earlier, n_attributes + 1) int64, the slot of each earlier row's values and class
    unequal : (n_slots, n_row_words) uint64, from ``_mark_unequal``
    firsts : (n_earlier,) int64, the first of the later rows that each earlier row meets
    clauses : the known sets
    sets : (n_earlier * n_later, n_words) uint64, filled from the front
    """
    known, starts = clauses
    n_attributes, n_sets = slots.shape[1] - 1, 0
    pending, absorbed = np.empty((2, unequal.shape[1]), np.uint64)
    for i in range(len(slots)):
        row_slots = slots[i]
        for x in range(len(pending)):
            earlier = min(max(firsts[i] - 64 * x, 0), 64)
            other_class = unequal[row_slots[-1], x]
            pending[x] = ZERO if earlier == 64 else other_class & ~ZERO << np.uint64(earlier)
        for c in range(len(starts) - 1):
            for x in range(len(pending)):
                absorbed[x] = pending[x]
            for k in range(starts[c], starts[c + 1]):
                slot = np.uint64(row_slots[known[k]])
                for x in range(len(pending)):
                    absorbed[x] &= unequal[slot, x]
            for x in range(len(pending)):
                pending[x] ^= absorbed[x]
        for x in range(len(pending)):
            for bit in range(64 if pending[x] else 0):
                if pending[x] >> np.uint64(bit) & UNIT:
                    for w in range(sets.shape[1]):
                        word = ZERO
                        for a in range(64 * w, min(64 * w + 64, n_attributes)):
                            differs = unequal[row_slots[a], x] >> np.uint64(bit) & UNIT
                            word |= differs << np.uint64(a & 63)
                        sets[n_sets, w] = word
                    n_sets += 1
    return n_sets
