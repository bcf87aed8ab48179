"""Compiled counting that the ``cpu`` backend shares with pruned rules and with mdl cuts."""

from typing import Any, TypeAlias

import numpy as np

from roughgpu_kernels.common.entropy import FRACTION_BITS, TABLE_BITS, logarithms
from roughgpu_kernels.runtime.intrinsics import UNIT, lowest_bit, popcount
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.table import COUNT, HostArray

Columns: TypeAlias = tuple[HostArray, HostArray, HostArray, HostArray]
"""A table's codes, its (n_attributes,) int64 sizes, its classes, and its weights or no entries."""

LOGARITHMS = logarithms()
TILE_WORDS = 256


@inlined
def log2(n: Any) -> int:
    """``entropy.log2`` of one count."""
    if n < 1 << TABLE_BITS:
        return LOGARITHMS[np.uint64(n)]
    shift = 1
    while n >> shift >= 1 << TABLE_BITS:
        shift += 1
    leading = n >> shift
    between = (LOGARITHMS[leading + 1] - LOGARITHMS[leading]) * (n - (leading << shift)) >> shift
    return LOGARITHMS[leading] + between + (shift << FRACTION_BITS)


@subroutine
def sum_of(numbers: HostArray) -> int:
    """Compiles much sooner than Numba's ``sum``."""
    total = 0
    for number in numbers:
        total += int(COUNT(number))
    return total


@subroutine
def rows_of(mask: HostArray, start: int, stop: int) -> HostArray:
    """The rows in a range of the words of an (n_words,) uint64 mask, as uint32."""
    n_rows = 0
    for word in mask[start:stop]:
        n_rows += int(np.int64(popcount(word)))
    rows, n_rows = np.empty(n_rows, np.uint32), 0
    for place in range(start, stop):
        word = mask[place]
        while word:
            rows[np.uint64(n_rows)] = np.uint64(64 * place) + lowest_bit(word)
            word, n_rows = word & (word - UNIT), n_rows + 1
    return rows


@subroutine
def count_rows(columns: Columns, rows: HostArray, counts: HostArray) -> None:
    """Add (n_listed,) uint32 rows to (n_values,) uint32 ``counts``, attribute after attribute.

    Four attributes are counted together, so that an increment seldom waits for the one before it.
    """
    codes, sizes, _, weights = columns
    amounts = np.empty(len(rows), np.uint32)
    for i in range(len(rows)):
        amounts[i] = weights[rows[i]] if len(weights) else 1
    start, n_together = np.uint64(0), len(sizes) - len(sizes) % 4
    for a in range(0, n_together, 4):
        second = start + np.uint64(sizes[a])
        third = second + np.uint64(sizes[a + 1])
        fourth = third + np.uint64(sizes[a + 2])
        for i in range(len(rows)):
            row, amount = rows[i], amounts[i]
            counts[start + codes[a, row]] += amount
            counts[second + codes[a + 1, row]] += amount
            counts[third + codes[a + 2, row]] += amount
            counts[fourth + codes[a + 3, row]] += amount
        start = fourth + np.uint64(sizes[a + 3])
    for a in range(n_together, len(sizes)):
        for i in range(len(rows)):
            counts[start + codes[a, rows[i]]] += amounts[i]
        start += np.uint64(sizes[a])


@kernel
def count_masked(
    columns: Columns, mask: HostArray, words: tuple[int, int], counts: HostArray
) -> None:
    """``count_rows`` of the rows in a range of a mask's words."""
    count_rows(columns, rows_of(mask, words[0], words[1]), counts)


@kernel
def weigh(masks: HostArray, planes: HostArray, totals: HostArray) -> None:
    """Add the weights of (n_masks, n_words) uint64 masks to (n_masks,) int64 ``totals``.

    planes : (n_planes, n_words) uint64, for each power of two the rows whose weight has it
    """
    for first in range(0, masks.shape[1], TILE_WORDS):
        for m in range(len(masks)):
            words = masks[m, first : first + TILE_WORDS]
            for power in range(len(planes)):
                plane, count = planes[power, first:], np.uint64(0)
                for i in range(len(words)):
                    count += popcount(words[i] & plane[i])
                totals[m] += COUNT(count) << power
