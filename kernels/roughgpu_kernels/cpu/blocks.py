"""Kernels that walk blocks, as ``grouping.group_part`` finds them.

Parts share no row, so threads that write by row do not collide.
"""

from typing import Any, NamedTuple

import numpy as np

from roughgpu_kernels.common.entropy import ONE
from roughgpu_kernels.cpu.grouping import Part
from roughgpu_kernels.host.counting_jit import log2
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.runtime.subroutines import subroutine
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


@subroutine
def _linked(firsts: HostArray) -> HostArray:
    """For each position in a part, the next in its block, as uint32. The last of a block has 0."""
    following = np.zeros(len(firsts), np.uint32)
    for back in range(len(firsts)):
        i = np.uint64(len(firsts) - 1 - back)
        later = following[firsts[i]]
        following[firsts[i]] = i
        following[i] = later
    return following


@kernel
def mark_firsts(part: Part, by_row: HostArray) -> int:
    """Give each row that does not open its block the row that does. Returns how many there are.

    by_row : (n_rows,) int32
    """
    (rows, firsts), n_later = part, 0
    later = np.empty(len(rows), np.uint32)
    for i in range(len(rows)):
        later[np.uint64(n_later)] = i
        n_later += firsts[i] != i
    for j in range(n_later):
        by_row[rows[later[j]]] = rows[firsts[later[j]]]
    return n_later


@kernel
def mark_partners(part: Part, classes: HostArray, partners: HostArray) -> int:
    """Give each row of a mixed block its partner. Returns the number of rows that dissent.

    partners : (n_rows,) int32
    """
    (rows, firsts), n_later, n_dissenting, n_mixed = part, 0, 0, 0
    listed = np.empty(len(rows), np.uint32)
    for i in range(len(rows)):
        listed[np.uint64(n_later)] = i
        n_later += firsts[i] != i
    dissenting = np.empty(n_later, np.uint32)
    for j in range(n_later):
        i = listed[j]
        dissenting[np.uint64(n_dissenting)] = i
        n_dissenting += classes[rows[i]] != classes[rows[firsts[i]]]
    if not n_dissenting:
        return 0

    first_dissenters = np.zeros(len(rows), np.uint32)  # no dissenter is at position 0
    for back in range(n_dissenting):
        i = dissenting[np.uint64(n_dissenting - 1 - back)]
        first_dissenters[firsts[i]] = i
    for i in range(len(rows)):
        listed[np.uint64(n_mixed)] = i
        n_mixed += first_dissenters[firsts[i]] != 0
    for j in range(n_mixed):
        partners[rows[listed[j]]] = rows[first_dissenters[firsts[listed[j]]]]
    for j in range(n_dissenting):
        partners[rows[dissenting[j]]] = rows[firsts[dissenting[j]]]
    return n_dissenting


@kernel
def find_witnesses(
    codes: HostArray,
    others: HostArray,
    partners: HostArray,
    places: HostArray,
    window_rows: int,
    windows: tuple[int, int],
    by_window: HostArray,
) -> None:
    """Find, in a range of windows, the rows that ``pairing.pairs_of`` asks for.

    others : (n_others,) uint32, the attributes on which a row may differ from its partner
    partners : (n_rows,) int32, from ``mark_partners``; ``NO_ROW`` in pure blocks
    places : (n_unmerged,) int32 ``Merged.places``, or empty if the table is not merged. The windows
        are of unmerged rows, as are the rows that are found, but not their partners or first rows.
    by_window : (n_windows, 2, 3) int32, ``NO_ROW`` at first
    """
    n_rows = len(places) or len(partners)
    for window in range(*windows):
        n_sides, row = 0, NO_ROW
        for unmerged in range(window * window_rows, min((window + 1) * window_rows, n_rows)):
            before, row = row, places[np.uint64(unmerged)] if len(places) else unmerged
            partner = partners[np.uint64(row)]
            if partner == NO_ROW or row == before:
                continue
            # The first row and the first dissenter are each other's partners.
            first = min(partner, partners[np.uint32(partner)])
            side = int(partner == first)
            if by_window[window, side, 0] != NO_ROW:
                continue
            for a in others:
                if codes[a, np.uint64(row)] != codes[a, np.uint32(partner)]:
                    place = by_window[window, side]
                    place[0], place[1], place[2] = unmerged, partner, first
                    n_sides += 1
                    break
            if n_sides == 2:
                break


@kernel
def mark_differences(
    codes: HostArray, others: HostArray, pairs: HostArray, differences: HostArray
) -> None:
    """Say, for some attributes, whether each pair of rows differs on them.

    others : (n_others,) uint32, the attributes
    pairs : (n_pairs, 2) int32
    differences : (n_attributes, n_pairs) bool
    """
    for a in others:
        column, differs = codes[a], differences[a]
        for i in range(len(pairs)):
            differs[i] = column[np.uint32(pairs[i, 0])] != column[np.uint32(pairs[i, 1])]


@kernel
def weigh_groups(
    part: Part, classes: HostArray, n_classes: int, weights: HostArray, totals: HostArray
) -> None:
    """Add each row's weight to the first row of its group, in (n_rows,) uint32 ``totals``."""
    rows, firsts = part
    following = _linked(firsts)
    last_block, first_row = np.full(n_classes, NO_ROW, ROW), np.empty(n_classes, np.uint32)
    for head in range(len(rows)):
        i, goes_on = np.uint32(head), firsts[head] == head
        while goes_on:
            row = rows[i]
            q = classes[row]
            if last_block[q] != head:
                last_block[q], first_row[q] = head, row
            totals[first_row[q]] += weights[row] if len(weights) else 1
            i = following[i]
            goes_on = i != 0


@inlined
def _n_log_n(n: Any) -> int:
    return n * log2(n)


@subroutine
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
def tally_part(part: Part, classes: HostArray, weights: HostArray, tally: BlockTally) -> None:
    """Add the blocks of a part to the tally. Pure blocks take no branch."""
    (rows, firsts), (pairs, outvoted, totals) = part, tally
    kinds, amounts = np.empty(len(rows), classes.dtype), np.ones(len(rows), np.uint32)
    for i in range(len(rows)):
        kinds[i] = classes[rows[i]]
        if len(weights):
            amounts[i] = weights[rows[i]]
    sizes, is_mixed = np.zeros(len(rows), np.uint32), np.zeros(len(rows), np.uint8)
    for i in range(len(rows)):
        sizes[firsts[i]] += amounts[i]
        is_mixed[firsts[i]] |= kinds[i] != kinds[firsts[i]]
    heads, n_mixed = np.empty(len(rows), np.uint32), 0
    positive = alone = groups = COUNT(0)
    for i in range(len(rows)):
        size = COUNT(sizes[i]) * (is_mixed[i] == 0)
        pairs[kinds[i], kinds[i]] += size * size
        positive, alone, groups = positive + size, alone + (size == 1), groups + (size > 0)
        heads[np.uint64(n_mixed)] = i
        n_mixed += is_mixed[i]
    totals[POSITIVE] += positive
    totals[ALONE] += alone
    totals[GROUPS] += groups

    following = _linked(firsts[: len(rows) if n_mixed else 0])
    counts, present = np.zeros(len(outvoted), COUNT), np.empty(len(outvoted) + 1, np.uint32)
    for j in range(n_mixed):
        n_present, i = 0, heads[j]
        while i or not n_present:
            present[np.uint64(n_present)] = kinds[i]
            n_present += counts[kinds[i]] == 0
            counts[kinds[i]] += amounts[i]
            i = following[i]
        _tally_block(present, n_present, counts, tally)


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
    seen = np.empty((2, min(len(rows), len(counts)) + 1), np.uint32)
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
