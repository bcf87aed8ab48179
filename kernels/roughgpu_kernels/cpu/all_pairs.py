"""Kernels that visit every pair of rows in a tile, 64 pairs to a word."""

import numpy as np

from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.table import HostArray

ZERO, UNIT = np.uint64(0), np.uint64(1)


@kernel
def mark_unequal(theirs: HostArray, lines: HostArray, values: HostArray, bits: HostArray) -> None:
    """For each value of a line, a bit for each of their rows that has another."""
    for slot in range(len(values)):
        column = theirs[lines[slot]]
        for j in range(len(column)):
            bits[slot, j >> 6] |= np.uint64(column[j] != values[slot]) << np.uint64(j & 63)


@kernel
def list_differences(
    slots: HostArray,
    unequal: HostArray,
    firsts: HostArray,
    known: HostArray,
    starts: HostArray,
    found: HostArray,
) -> int:
    """List the sets on which rows differ, but for those that hold a known one. Returns how many.

    ``unequal[slots[i, a]]`` has their rows that differ from our row i on attribute a, and last on
    the class. Row i meets theirs from ``firsts[i]`` on. Known set c is ``known[starts[c]:…]``.
    """
    n_attributes, n_found = slots.shape[1] - 1, 0
    pending, absorbed = np.empty((2, unequal.shape[1]), np.uint64)
    for i in range(len(slots)):
        own = slots[i]
        for x in range(len(pending)):
            earlier = min(max(firsts[i] - 64 * x, 0), 64)
            pending[x] = (
                ZERO if earlier == 64 else unequal[own[-1], x] & ~ZERO << np.uint64(earlier)
            )
        for c in range(len(starts) - 1):
            for x in range(len(pending)):
                absorbed[x] = pending[x]
            for k in range(starts[c], starts[c + 1]):
                slot = np.uint64(own[known[k]])
                for x in range(len(pending)):
                    absorbed[x] &= unequal[slot, x]
            for x in range(len(pending)):
                pending[x] ^= absorbed[x]
        for x in range(len(pending)):
            for bit in range(64 if pending[x] else 0):
                if pending[x] >> np.uint64(bit) & UNIT:
                    for w in range(found.shape[1]):
                        word = ZERO
                        for a in range(64 * w, min(64 * w + 64, n_attributes)):
                            word |= (unequal[own[a], x] >> np.uint64(bit) & UNIT) << np.uint64(
                                a & 63
                            )
                        found[n_found, w] = word
                    n_found += 1
    return n_found
