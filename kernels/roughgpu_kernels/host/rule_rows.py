"""Subroutines on the sets of rows of a growing rule, which are as in ``rule_growth``."""

import numpy as np

from roughgpu_kernels.runtime.intrinsics import UNIT, lowest_bit, popcount
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.table import HostArray

ROW_COST = 2
"""Adding one row to a set costs about as much as adding so many words of rows."""
TILE_WORDS = 256


@subroutine
def add_rows(
    words: HostArray,
    weights: HostArray,
    shared: HostArray,
    members: HostArray,
    inside: HostArray,
    outside: HostArray,
    sign: int,
    counts: HostArray,
) -> None:
    """Add ``sign`` times the rows of ``inside`` that ``outside`` lacks to the (n_sets,) counts.

    The first four are the fields of ``RowSets``. Unpacking one at each call would be slower.
    """
    max_by_row = len(counts) // (ROW_COST * members.shape[1]) if len(members) else 0
    max_by_row = max_by_row if len(words) else 64
    for first in range(0, len(inside), 64):
        places = np.uint64(0)
        for i in range(np.uint64(min(len(inside) - first, 64))):
            w = np.uint64(first) + i
            places |= np.uint64(inside[w] & ~outside[w] != 0) << i
        while places:
            w, places = np.uint64(first) + lowest_bit(places), places & (places - UNIT)
            mask, weight = inside[w] & ~outside[w], sign * np.int64(shared[w])
            if len(members) and (not weight or np.int64(popcount(mask)) <= max_by_row):
                while mask:
                    bit, mask = lowest_bit(mask), mask & (mask - UNIT)
                    row, weight = np.uint64(64) * w + bit, sign * np.int64(weights[w, bit])
                    for j in range(np.uint64(members.shape[1])):
                        counts[members[row, j]] += weight
                continue
            for s in range(np.uint64(len(counts) if weight else 0)):
                counts[s] += np.int64(popcount(words[w, s] & mask)) * weight
            while mask and not shared[w]:
                bit, mask = lowest_bit(mask), mask & (mask - UNIT)
                weight = sign * np.int64(weights[w, bit])
                for s in range(np.uint64(len(counts))):
                    counts[s] += np.int64(words[w, s] >> bit & UNIT) * weight


@subroutine
def narrow(rows: HostArray, meeting: HostArray, kept: HostArray) -> tuple[int, int]:
    """Put in ``kept`` the rows that are among those ``meeting`` a condition.

    Returns how many words keep a row, and how many lose one.
    """
    n_kept = n_changed = 0
    for w in range(len(rows)):
        before, after = rows[w], rows[w] & meeting[w]
        kept[w], n_kept, n_changed = after, n_kept + (after != 0), n_changed + (after != before)
    return n_kept, n_changed


@subroutine
def keep(rows: HostArray, meeting: HostArray) -> None:
    """``narrow`` in place, for which that function would not use vectors."""
    for w in range(len(rows)):
        rows[w] &= meeting[w]


@subroutine
def overlap(first: HostArray, second: HostArray) -> bool:
    """Whether two (n_words,) sets have a row in common. It stops at the first tile with one."""
    for start in range(0, len(first), TILE_WORDS):
        common = np.uint64(0)
        for w in range(np.uint64(start), np.uint64(min(start + TILE_WORDS, len(first)))):
            common |= first[w] & second[w]
        if common:
            return True
    return False


@subroutine
def common_weight(
    weights: HostArray, shared: HostArray, first: HostArray, second: HostArray
) -> int:
    """The weight of the rows that two (n_words,) sets have in common."""
    total = np.int64(0)
    for w in range(len(first)):
        mask = first[w] & second[w]
        total += np.int64(popcount(mask)) * np.int64(shared[w])
        while not shared[w] and mask:
            total, mask = total + np.int64(weights[w, lowest_bit(mask)]), mask & (mask - UNIT)
    return int(total)


@subroutine
def n_unequal(first: HostArray, second: HostArray) -> int:
    n = 0
    for w in range(len(first)):
        n += first[w] != second[w]
    return n


@subroutine
def copy(source: HostArray, target: HostArray) -> None:
    """Several times as fast as Numba's assignment to a slice."""
    for i in range(len(source)):
        target[i] = source[i]
