"""Kernels that walk blocks, given as the chains of ``grouping.chain_part``.

Parts share no row, so threads that write by row do not collide.
"""

from typing import Any

import numpy as np

from roughgpu_kernels.common.entropy import FRACTION_BITS, TABLE_BITS, logarithms
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.table import COUNT, NO_ROW, ROW, HostArray

POSITIVE, ERRORS, ALONE, CELLS, ENTROPY = range(5)
LOGARITHMS = logarithms()


@kernel
def mark_firsts(rows: HostArray, heads: HostArray, following: HostArray, firsts: HostArray) -> None:
    """Give each row the first row of its block."""
    for head in heads:
        i = head
        while i != NO_ROW:
            firsts[rows[i]] = rows[head]
            i = following[i]


@kernel
def mark_partners(
    rows: HostArray, heads: HostArray, following: HostArray, classes: HostArray, partners: HostArray
) -> None:
    """Give each row the first row of its block that has another class, if there is one."""
    for head in heads:
        dissenter = following[np.uint32(head)]
        if dissenter == NO_ROW:
            continue
        own = classes[rows[head]]
        while dissenter != NO_ROW and classes[np.uint32(rows[np.uint32(dissenter)])] == own:
            dissenter = following[np.uint32(dissenter)]
        if dissenter == NO_ROW:
            continue
        i = head
        while i != NO_ROW:
            row = np.uint32(rows[np.uint32(i)])
            partners[row] = rows[dissenter] if classes[row] == own else rows[head]
            i = following[np.uint32(i)]


@kernel
def find_witnesses(
    codes: HostArray,
    others: HostArray,
    partners: HostArray,
    window_rows: int,
    start: int,
    stop: int,
    found: HostArray,
) -> None:
    """Fill in some windows of ``found``, which starts at ``NO_ROW``, for ``pairing.pair_up``."""
    for window in range(start, stop):
        n_found = 0
        for row in range(window * window_rows, min((window + 1) * window_rows, len(partners))):
            partner = partners[np.uint64(row)]
            if partner == NO_ROW:
                continue
            # The first row and the first dissenter are each other's partners.
            first = min(partner, partners[np.uint32(partner)])
            side = int(partner == first)
            if found[window, side, 0] != NO_ROW:
                continue
            for a in others:
                if codes[a, np.uint64(row)] != codes[a, np.uint32(partner)]:
                    place = found[window, side]
                    place[0], place[1], place[2] = row, partner, first
                    n_found += 1
                    break
            if n_found == 2:
                break


@kernel
def weigh_cells(
    rows: HostArray,
    heads: HostArray,
    following: HostArray,
    classes: HostArray,
    n_classes: int,
    weights: HostArray,
    cell_weights: HostArray,
) -> None:
    """Add each row's weight to the first row of its cell. Empty ``weights`` stand for ones."""
    last_block, first_row = np.full(n_classes, NO_ROW, ROW), np.empty(n_classes, np.uint32)
    for head in heads:
        i = head
        while i != NO_ROW:
            row = np.uint32(rows[np.uint32(i)])
            q = classes[row]
            if last_block[q] != head:
                last_block[q], first_row[q] = head, row
            cell_weights[first_row[q]] += weights[row] if len(weights) else 1
            i = following[np.uint32(i)]


@inlined
def _n_log_n(n: Any) -> int:
    """As in ``entropy``."""
    if n < 1 << TABLE_BITS:
        return n * LOGARITHMS[np.uint64(n)]
    shift = 1
    while n >> shift >= 1 << TABLE_BITS:
        shift += 1
    leading = n >> shift
    between = (LOGARITHMS[leading + 1] - LOGARITHMS[leading]) * (n - (leading << shift)) >> shift
    return n * (LOGARITHMS[leading] + between + (shift << FRACTION_BITS))


@inlined
def _tally_block(
    present: HostArray,
    n_present: int,
    counts: HostArray,
    pairs: HostArray,
    outvoted: HostArray,
    totals: HostArray,
) -> None:
    """Add a block with ``counts[q]`` rows of each present class q, and clear the counts."""
    size = largest = 0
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
        counts[p] = 0
    totals[ENTROPY] += _n_log_n(size)
    totals[POSITIVE] += size if n_present == 1 else 0
    totals[ERRORS] += size - largest
    totals[ALONE] += size == 1
    totals[CELLS] += n_present


@kernel
def tally_chains(
    rows: HostArray,
    heads: HostArray,
    following: HostArray,
    classes: HostArray,
    weights: HostArray,
    pairs: HostArray,
    outvoted: HostArray,
    totals: HostArray,
) -> None:
    """Add the blocks of a part to the pair counts. Empty ``weights`` stand for ones."""
    # Gathered first, so that the cache misses overlap instead of holding up the chains.
    own_classes, own_weights = np.empty(len(rows), classes.dtype), np.ones(len(rows), np.uint32)
    for i in range(len(rows)):
        own_classes[i] = classes[np.uint32(rows[i])]
        if len(weights):
            own_weights[i] = weights[np.uint32(rows[i])]

    counts, present = np.zeros(len(outvoted), COUNT), np.empty(len(outvoted) + 1, np.uint32)
    positive = alone = cells = COUNT(0)
    for head in heads:
        if following[np.uint32(head)] == NO_ROW:
            q, size = own_classes[np.uint32(head)], COUNT(own_weights[np.uint32(head)])
            pairs[q, q] += size * size
            positive, alone, cells = positive + size, alone + (size == 1), cells + 1
            continue
        n_present, i = 0, head
        while i != NO_ROW:
            q = own_classes[np.uint32(i)]
            present[np.uint64(n_present)] = q
            n_present += counts[q] == 0
            counts[q] += own_weights[np.uint32(i)]
            i = following[np.uint32(i)]
        _tally_block(present, n_present, counts, pairs, outvoted, totals)
    totals[POSITIVE] += positive
    totals[ALONE] += alone
    totals[CELLS] += cells


@kernel
def tally_histogram(
    histogram: HostArray, pairs: HostArray, outvoted: HostArray, totals: HostArray
) -> None:
    """Add the blocks of ``histogram[class, block]`` to the pair counts."""
    counts, present = np.zeros(len(outvoted), COUNT), np.empty(len(outvoted) + 1, np.uint32)
    for block in range(histogram.shape[1]):
        n_present = 0
        for q in range(len(outvoted)):
            counts[q] = histogram[q, block]
            present[np.uint64(n_present)] = q
            n_present += counts[q] != 0
        if n_present:
            _tally_block(present, n_present, counts, pairs, outvoted, totals)


@kernel
def measure_split(
    column: HostArray,
    n_values: int,
    rows: HostArray,
    classes: HostArray,
    n_classes: int,
    weights: HostArray,
    lengths: HostArray,
) -> tuple[int, int, int]:
    """The ``Disorder`` of some blocks once a column has split them.

    The rows come block by block, each with its class and weight. Empty ``weights`` stand for ones.
    """
    counts, sizes = np.zeros(n_values * n_classes, np.uint32), np.zeros(n_values, COUNT)
    seen = np.empty((2, min(lengths.max(), len(counts)) + 1), np.uint32)
    cells, values = seen[0], seen[1]
    gathered = np.empty(len(rows), column.dtype)
    for i in range(len(rows)):  # first, so that the cache misses overlap
        gathered[i] = column[rows[i]]
    boundary = squares = entropy = start = 0
    for length in lengths:
        n_cells = 0
        for i in range(np.uint64(start), np.uint64(start + length)):
            value = gathered[i]
            cell = np.uint64(value) * np.uint64(n_classes) + np.uint64(classes[i])
            cells[np.uint64(n_cells)], values[np.uint64(n_cells)] = cell, value
            n_cells += counts[cell] == 0
            counts[cell] += weights[i] if len(weights) else 1
        for j in range(n_cells):
            sizes[values[j]] += counts[cells[j]]
        for j in range(n_cells):
            count, size = COUNT(counts[cells[j]]), sizes[values[j]]
            boundary += count * (count < size)
            squares += count * (size - count)
            entropy -= _n_log_n(count)
        for j in range(n_cells):
            entropy += _n_log_n(sizes[values[j]])
            counts[cells[j]] = sizes[values[j]] = 0
        start += length
    return boundary, squares // 2, entropy
