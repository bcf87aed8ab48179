"""Kernels that walk blocks, given as the chains of ``grouping.chain_part``.

Parts share no row, so threads that write by row do not collide.
"""

from typing import Any, NamedTuple

import numpy as np

from roughgpu_kernels.common.entropy import ONE
from roughgpu_kernels.cpu.grouping import Chains
from roughgpu_kernels.host.counting_jit import log2
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.table import COUNT, NO_ROW, ROW, HostArray

POSITIVE, ERRORS, ALONE, GROUPS, ENTROPY, IMPURITY = range(6)


class BlockTally(NamedTuple):
    """The fields of ``PairCounts`` while they are added up."""

    pairs: HostArray
    outvoted: HostArray
    totals: HostArray
    """(6,) int64, indexed by ``POSITIVE`` and the constants beside it."""

    @classmethod
    def empty(cls, n_classes: int) -> "BlockTally":
        return cls(*(np.zeros(shape, COUNT) for shape in ((n_classes, n_classes), n_classes, 6)))


@kernel
def mark_firsts(chains: Chains, firsts: HostArray) -> None:
    """Give each row the first row of its block, in (n_rows,) int32 ``firsts``."""
    rows, heads, following = chains
    for head in heads:
        i = head
        while i != NO_ROW:
            firsts[rows[i]] = rows[head]
            i = following[i]


@kernel
def mark_partners(chains: Chains, classes: HostArray, partners: HostArray) -> None:
    """Give each row of a mixed block its partner, in (n_rows,) int32 ``partners``."""
    rows, heads, following = chains
    for head in heads:
        dissenter = following[np.uint32(head)]
        if dissenter == NO_ROW:
            continue
        first_class = classes[rows[head]]
        while dissenter != NO_ROW and classes[np.uint32(rows[np.uint32(dissenter)])] == first_class:
            dissenter = following[np.uint32(dissenter)]
        if dissenter == NO_ROW:
            continue
        i = head
        while i != NO_ROW:
            row = np.uint32(rows[np.uint32(i)])
            partners[row] = rows[dissenter] if classes[row] == first_class else rows[head]
            i = following[np.uint32(i)]


@kernel
def find_witnesses(
    codes: HostArray,
    others: HostArray,
    partners: HostArray,
    window_rows: int,
    windows: tuple[int, int],
    by_window: HostArray,
) -> None:
    """Find, in a range of windows, the rows that ``pairing.pair_up`` asks for.

    others : (n_others,) uint32, the attributes on which a row may differ from its partner
    partners : (n_rows,) int32, from ``mark_partners``; ``NO_ROW`` in pure blocks
    by_window : (n_windows, 2, 3) int32, ``NO_ROW`` at first
    """
    for window in range(*windows):
        n_sides = 0
        for row in range(window * window_rows, min((window + 1) * window_rows, len(partners))):
            partner = partners[np.uint64(row)]
            if partner == NO_ROW:
                continue
            # The first row and the first dissenter are each other's partners.
            first = min(partner, partners[np.uint32(partner)])
            side = int(partner == first)
            if by_window[window, side, 0] != NO_ROW:
                continue
            for a in others:
                if codes[a, np.uint64(row)] != codes[a, np.uint32(partner)]:
                    place = by_window[window, side]
                    place[0], place[1], place[2] = row, partner, first
                    n_sides += 1
                    break
            if n_sides == 2:
                break


@kernel
def weigh_groups(
    chains: Chains, classes: HostArray, n_classes: int, weights: HostArray, totals: HostArray
) -> None:
    """Add each row's weight to the first row of its group, in (n_rows,) uint32 ``totals``."""
    rows, heads, following = chains
    last_block, first_row = np.full(n_classes, NO_ROW, ROW), np.empty(n_classes, np.uint32)
    for head in heads:
        i = head
        while i != NO_ROW:
            row = np.uint32(rows[np.uint32(i)])
            q = classes[row]
            if last_block[q] != head:
                last_block[q], first_row[q] = head, row
            totals[first_row[q]] += weights[row] if len(weights) else 1
            i = following[np.uint32(i)]


@inlined
def _n_log_n(n: Any) -> int:
    return n * log2(n)


@inlined
def _tally_block(present: HostArray, n_present: int, counts: HostArray, tally: BlockTally) -> None:
    """Add a block with ``counts[q]`` rows of each present class q, and clear the counts."""
    pairs, outvoted, totals = tally
    size = largest = unlike = 0
    for i in range(n_present):
        size += counts[present[i]]
        largest = max(largest, counts[present[i]])
    for i in range(n_present):
        p = present[i]
        for j in range(i, n_present):
            q = present[j]
            pairs[min(p, q), max(p, q)] += counts[p] * counts[q]
        outvoted[p] += counts[p] if counts[p] < largest else 0
        totals[ENTROPY] -= _n_log_n(counts[p])
        unlike += counts[p] * (size - counts[p])
        counts[p] = 0
    totals[ENTROPY] += _n_log_n(size)
    totals[POSITIVE] += size if n_present == 1 else 0
    totals[IMPURITY] += int(unlike / (size - 1) * ONE) if unlike else 0
    totals[ERRORS] += size - largest
    totals[ALONE] += size == 1
    totals[GROUPS] += n_present


@kernel
def tally_chains(chains: Chains, classes: HostArray, weights: HostArray, tally: BlockTally) -> None:
    """Add the blocks of a part to the tally."""
    (rows, heads, following), (pairs, outvoted, totals) = chains, tally
    # Gathered first, so that the cache misses overlap instead of holding up the chains.
    part_classes, part_weights = np.empty(len(rows), classes.dtype), np.ones(len(rows), np.uint32)
    for i in range(len(rows)):
        part_classes[i] = classes[np.uint32(rows[i])]
        if len(weights):
            part_weights[i] = weights[np.uint32(rows[i])]

    counts, present = np.zeros(len(outvoted), COUNT), np.empty(len(outvoted) + 1, np.uint32)
    positive = alone = groups = COUNT(0)
    for head in heads:
        if following[np.uint32(head)] == NO_ROW:
            q, size = part_classes[np.uint32(head)], COUNT(part_weights[np.uint32(head)])
            pairs[q, q] += size * size
            positive, alone, groups = positive + size, alone + (size == 1), groups + 1
            continue
        n_present, i = 0, head
        while i != NO_ROW:
            q = part_classes[np.uint32(i)]
            present[np.uint64(n_present)] = q
            n_present += counts[q] == 0
            counts[q] += part_weights[np.uint32(i)]
            i = following[np.uint32(i)]
        _tally_block(present, n_present, counts, tally)
    totals[POSITIVE] += positive
    totals[ALONE] += alone
    totals[GROUPS] += groups


@kernel
def tally_histogram(histogram: HostArray, tally: BlockTally) -> None:
    """Add the blocks of an (n_classes, n_keys) uint32 histogram to the tally."""
    n_classes = len(histogram)
    counts, present = np.zeros(n_classes, COUNT), np.empty(n_classes + 1, np.uint32)
    for block in range(histogram.shape[1]):
        n_present = 0
        for q in range(n_classes):
            counts[q] = histogram[q, block]
            present[np.uint64(n_present)] = q
            n_present += counts[q] != 0
        if n_present:
            _tally_block(present, n_present, counts, tally)


@kernel
def measure_split(
    column: HostArray, n_values: int, n_classes: int, mixed: tuple[HostArray, ...]
) -> tuple[int, int, int]:
    """The ``Disorder`` of some blocks once a column with ``n_values`` codes has split them.

    mixed : the (n_listed,) uint32 rows block by block, their uint16 classes, their uint32
        weights or an empty array, and the (n_blocks,) uint32 lengths of the blocks
    """
    rows, classes, weights, lengths = mixed
    counts, sizes = np.zeros(n_values * n_classes, np.uint32), np.zeros(n_values, COUNT)
    seen = np.empty((2, min(lengths.max(), len(counts)) + 1), np.uint32)
    groups, values = seen[0], seen[1]
    gathered = np.empty(len(rows), column.dtype)
    for i in range(len(rows)):  # first, so that the cache misses overlap
        gathered[i] = column[rows[i]]
    boundary = squares = entropy = start = 0
    for length in lengths:
        n_groups = 0
        for i in range(np.uint64(start), np.uint64(start + length)):
            value = gathered[i]
            group = np.uint64(value) * np.uint64(n_classes) + np.uint64(classes[i])
            groups[np.uint64(n_groups)], values[np.uint64(n_groups)] = group, value
            n_groups += counts[group] == 0
            counts[group] += weights[i] if len(weights) else 1
        for j in range(n_groups):
            sizes[values[j]] += counts[groups[j]]
        for j in range(n_groups):
            count, size = COUNT(counts[groups[j]]), sizes[values[j]]
            boundary += count * (count < size)
            squares += count * (size - count)
            entropy -= _n_log_n(count)
        for j in range(n_groups):
            entropy += _n_log_n(sizes[values[j]])
            counts[groups[j]] = sizes[values[j]] = 0
        start += length
    return boundary, squares // 2, entropy
