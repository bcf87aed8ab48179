"""Lists the entries of a tile of the discernibility matrix, visiting 512 pairs at a time.

The class is one more column. Each value that an earlier row has in a column gets a *slot*, and
``unequal`` has a bit for each slot and each later row that has another value there.
"""

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.common.bitsets import Lists
from roughgpu_kernels.runtime.intrinsics import UNIT, ZERO, lowest_bit
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.runtime.lines import LINE_BITS, LINE_WORDS, clear_shared, empty_lines
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import EncodedTable, HostArray


def discernibility_sets(
    table: EncodedTable, earlier: range, later: range, known: HostArray, threads: int
) -> HostArray:
    left_rows = table.present_rows(earlier.start, earlier.stop, np.uint32)
    right_rows = table.present_rows(later.start, later.stop, np.uint32)
    if not (len(left_rows) and len(right_rows)):
        return known[:0]
    left, right = (
        np.vstack([table.codes.take(rows, axis=1), table.classes[rows]], dtype=np.uint32)
        for rows in (left_rows, right_rows)
    )
    n_slots = int(np.minimum(left.max(axis=1).astype(np.int64) + 1, len(left_rows)).sum())
    n_lines = -(-len(right_rows) // LINE_BITS)
    unequal = empty_lines(n_lines * n_slots).reshape(n_lines, -1)
    unequal[:], slots = ~ZERO, np.empty(left.shape[::-1], np.int64)
    _mark_equal(left, right, np.full(int(max(left.max(), right.max())) + 1, -1), slots, unequal)
    firsts = np.searchsorted(right_rows, left_rows)
    clauses = bitsets.listed(bitsets.unpacked(known, len(table.sizes)))

    def compare(run: tuple[int, int]) -> HostArray:
        rows = slice(*run)
        listed = np.empty(((run[1] - run[0]) * len(right_rows), known.shape[1]), bitsets.WORD)
        n = _list_differences(slots[rows], unequal, firsts[rows], len(right_rows), clauses, listed)
        return listed[:n].copy()

    runs = chunks(len(left_rows), len(left_rows) // (4 * threads) + 1)
    sets = bitsets.distinct(np.concatenate(parallel_map(compare, runs, threads)))
    return sets[sets.any(axis=1)]


@kernel
def _mark_equal(
    earlier: HostArray, later: HostArray, slot_of: HostArray, slots: HostArray, unequal: HostArray
) -> None:
    """Number the slots, and clear the bit of each later row in the slots of its values.

    earlier, later : (n_columns, n_earlier) and (n_columns, n_later) uint32
    slot_of : (n_values,) int64, -1 at first
    slots : (n_earlier, n_columns) int64, filled with the slot of each earlier row's values
    unequal : (n_lines, n_slots * LINE_WORDS) uint64, all ones at first
    """
    n_slots = 0
    for column in range(len(earlier)):
        first = n_slots
        for i, value in enumerate(earlier[column]):
            if slot_of[value] < first:
                slot_of[value], n_slots = n_slots, n_slots + 1
            slots[i, column] = slot_of[value]
        for j, value in enumerate(later[column]):
            if slot_of[value] >= first:
                word = slot_of[value] * LINE_WORDS + j % LINE_BITS // 64
                unequal[j // LINE_BITS, word] ^= UNIT << np.uint64(j % 64)


@inlined
def _bits_from(first: int) -> np.uint64:
    """The bits of a word from some position on, which may lie outside it."""
    return ZERO if first > 63 else ~ZERO << np.uint64(max(first, 0))


@kernel
def _list_differences(
    slots: HostArray,
    unequal: HostArray,
    firsts: HostArray,
    n_later: int,
    clauses: Lists,
    sets: HostArray,
) -> int:
    """List the sets on which rows differ, except supersets of a known one. Returns how many.

    slots, unequal : from ``_mark_equal``
    firsts : (n_earlier,) int64, the first of the later rows that each earlier row meets
    clauses : the known sets
    sets : (n_earlier * n_later, n_words) uint64, filled from the front
    """
    known, starts = clauses
    n_attributes, n_sets = slots.shape[1] - 1, 0
    pending, places = np.empty(LINE_WORDS, np.uint64), np.empty(len(known), np.int64)
    for i in range(len(slots)):
        for k in range(len(known)):
            places[k] = slots[i, known[k]]
        for line in range(firsts[i] // LINE_BITS, len(unequal)):
            bits = unequal[line]
            for x in range(LINE_WORDS):
                row = line * LINE_BITS + 64 * x
                met = _bits_from(firsts[i] - row) & ~_bits_from(n_later - row)
                pending[x] = bits[slots[i, n_attributes] * LINE_WORDS + x] & met
            for c in range(len(starts) - 1):
                if not clear_shared(bits, places, starts[c], starts[c + 1], pending):
                    break
            for x in range(LINE_WORDS):
                while pending[x]:
                    bit = lowest_bit(pending[x])
                    for w in range(sets.shape[1]):
                        word = ZERO
                        for a in range(64 * w, min(64 * w + 64, n_attributes)):
                            place = np.uint64(slots[i, np.uint64(a)] * LINE_WORDS + x)
                            word |= (bits[place] >> bit & UNIT) << np.uint64(a & 63)
                        sets[n_sets, w] = word
                    n_sets, pending[x] = n_sets + 1, pending[x] & (pending[x] - UNIT)
    return n_sets
