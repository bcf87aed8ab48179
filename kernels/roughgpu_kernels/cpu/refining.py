"""Kernels that split the *mixed* blocks, those of several classes, by further attributes.

Pure blocks stay pure, so they are dropped, and the work shrinks as a search goes on.
"""

from typing import TypeAlias

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.cpu.grouping import Chains
from roughgpu_kernels.cpu.passes import Passes
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import ROW, Attributes, EncodedTable, HostArray

FAILS, SUFFICES, UNKNOWN = range(3)
INDEX = np.uint32
MixedBlocks: TypeAlias = tuple[HostArray, HostArray]
"""The rows of some mixed blocks, block by block, and the length of each block; both uint32."""
SHARED_WORK = 1 << 17
"""Below this many rows times subsets, a second thread costs more than it saves."""


def check_subsets(
    table: EncodedTable, members: HostArray, capacity: int, threads: int
) -> HostArray:
    """``FAILS``, ``SUFFICES`` or ``UNKNOWN`` for each row of ``members``, as (n_subsets,) uint8."""
    rows = table.present_rows(0, table.n_rows, np.uint32)
    verdicts = np.full(len(members), UNKNOWN, np.uint8)
    classes = table.classes[rows]
    if (classes == classes[:1]).all():
        return np.full_like(verdicts, SUFFICES)
    # With the commonest attributes first, and the lists sorted, neighbours share the most.
    by_use = np.argsort(-members.sum(axis=0), kind="stable").astype(np.uint32)
    members = members[:, by_use]
    order = np.lexsort(np.packbits(members, axis=1).T[::-1])
    ranks, starts = bitsets.listed(members[order])
    n_values = max(table.sizes)
    lists, capacity = by_use[ranks], min(capacity, len(rows) * (len(by_use) + 2))

    def check(run: tuple[int, int]) -> None:
        batch = starts[run[0] : run[1] + 1], capacity, verdicts[run[0] : run[1]]
        _check_lists(table.codes, table.classes, rows.copy(), n_values, lists, *batch)

    n_runs = threads if len(rows) * len(members) >= SHARED_WORK else 1
    parallel_map(check, chunks(len(members), -(-len(members) // n_runs)), threads)
    return verdicts[np.argsort(order)]


@inlined
def _split(
    column: HostArray,
    classes: HostArray,
    rows: HostArray,
    blocks: HostArray,
    first: int,
    last: int,
    work: HostArray,
    counts: HostArray,
) -> int:
    """Sort the rows of some blocks by value, and list the mixed parts after the last block.

    Returns the end of the list.

    rows : (n_listed,) uint32, reordered within blocks
    blocks : (capacity, 2) uint32, ranges of ``rows``; those from ``first`` up to ``last`` are
        split
    work : (3, n_listed + 1) uint32, scratch space
    counts : (n_values,) uint32, zero before and after
    """
    moved, values, seen, top = work[0], work[1], work[2], last
    for block in range(first, last):
        start, stop, n_seen = blocks[block, 0], blocks[block, 1], 0
        if stop - start == 2:
            blocks[top, 0], blocks[top, 1] = start, stop
            top += column[rows[start]] == column[rows[start + 1]]
            continue
        for i in range(start, stop):
            value = column[rows[i]]
            moved[i], values[i], seen[INDEX(n_seen)] = rows[i], value, value
            n_seen += counts[value] == 0
            counts[value] += 1
        if n_seen == 1:
            blocks[top, 0], blocks[top, 1], counts[seen[0]] = start, stop, 0
            top += 1
            continue
        place = start
        for value in seen[:n_seen]:
            counts[value], place = place, place + counts[value]
        for i in range(start, stop):
            rows[counts[values[i]]] = moved[i]
            counts[values[i]] += 1
        for value in seen[:n_seen]:
            stop, counts[value] = counts[value], 0
            i, first_class = start + INDEX(1), classes[rows[start]]
            while i < stop and classes[rows[i]] == first_class:
                i += INDEX(1)
            blocks[top, 0], blocks[top, 1] = start, stop
            top, start = top + (i < stop), stop
    return top


@inlined
def _are_copies(codes: HostArray, rows: HostArray, blocks: HostArray) -> bool:
    """Whether the rows of each block are equal on every attribute."""
    for block in range(len(blocks)):
        head = rows[blocks[block, 0]]
        for a in range(len(codes)):
            for i in range(blocks[block, 0] + INDEX(1), blocks[block, 1]):
                if codes[a, rows[i]] != codes[a, head]:
                    return False
    return True


@kernel
def _check_lists(
    codes: HostArray,
    classes: HostArray,
    rows: HostArray,
    n_values: int,
    attributes: HostArray,
    starts: HostArray,
    capacity: int,
    verdicts: HostArray,
) -> None:
    """Whether each of some lists of attributes adds no conflict among some rows of two classes.

    A list starts from the blocks of what it has in common with the one before. Splitting only
    reorders the rows within a block, so the blocks of all levels are ranges of the one array.
    A list whose blocks exceed the capacity stays ``UNKNOWN``.

    rows : (n_present,) uint32, reordered in place
    n_values : a bound on all codes
    attributes, starts : the lists, as ``bitsets.listed`` gives them
    verdicts : (n_lists,) uint8, ``UNKNOWN`` at first
    """
    work, counts = np.empty((3, len(rows) + 1), INDEX), np.zeros(n_values, INDEX)
    blocks, levels = np.empty((capacity + 2, 2), INDEX), np.zeros(len(codes) + 2, np.int64)
    blocks[0, 0], blocks[0, 1], levels[1] = 0, len(rows), 1
    path, depth = np.empty(len(codes), INDEX), 0
    for s in range(len(verdicts)):
        subset, shared = attributes[starts[s] : starts[s + 1]], 0
        while shared < min(depth, len(subset)) and path[shared] == subset[shared]:
            shared += 1
        depth = shared
        first, last = levels[depth], levels[depth + 1]
        while depth < len(subset) and first < last and last + len(rows) // 2 < capacity:
            path[depth] = subset[depth]
            column = codes[subset[depth]]
            first, last = last, _split(column, classes, rows, blocks, first, last, work, counts)
            depth += 1
            levels[depth + 1] = last
        if depth == len(subset) or first == last:
            verdicts[s] = SUFFICES if _are_copies(codes, rows, blocks[first:last]) else FAILS


def mixed_blocks(passes: Passes, attributes: Attributes) -> list[MixedBlocks]:
    """The mixed blocks of some attributes, with one entry for each part of the rows."""

    def of_part(chains: Chains) -> MixedBlocks:
        rows, lengths = np.empty((2, len(chains[0])), np.uint32)
        n_rows, n_blocks = list_mixed(chains, passes.table.classes, rows, lengths)
        return rows[:n_rows], lengths[:n_blocks]

    return passes.each_part(passes.parts(attributes, passes.table.n_rows), of_part)


@kernel
def list_mixed(
    chains: Chains, classes: HostArray, mixed: HostArray, lengths: HostArray
) -> tuple[int, int]:
    """List the rows of a part's mixed blocks, block by block. Returns how many rows and blocks.

    mixed, lengths : (n_part_rows,) uint32, filled from the front
    """
    rows, heads, following = chains
    n_rows = n_blocks = 0
    for head in heads:
        i, length, is_mixed = head, 0, False
        if following[INDEX(head)] < ROW(0):
            continue
        first_class = classes[INDEX(rows[INDEX(head)])]
        while i >= ROW(0):
            row = INDEX(rows[INDEX(i)])
            mixed[n_rows + length] = row
            is_mixed |= classes[row] != first_class
            i, length = following[INDEX(i)], length + 1
        lengths[n_blocks] = length
        n_rows, n_blocks = n_rows + length * is_mixed, n_blocks + is_mixed
    return n_rows, n_blocks


@kernel
def split_mixed(
    column: HostArray, n_values: int, classes: HostArray, old: MixedBlocks, new: MixedBlocks
) -> tuple[int, int]:
    """Split mixed blocks by a column, and list the mixed ones. Returns how many rows and blocks.

    Both arrays of ``new`` are as long as the rows of ``old``, and are filled from the front.
    """
    (rows, lengths), (new_rows, new_lengths) = old, new
    blocks, n_blocks = np.empty((len(lengths) + len(rows) // 2 + 1, 2), INDEX), len(lengths)
    start = 0
    for block in range(n_blocks):
        blocks[block, 0], blocks[block, 1] = start, start + lengths[block]
        start += lengths[block]
    work, counts = np.empty((3, len(rows) + 1), INDEX), np.zeros(n_values, INDEX)
    ordered, n_rows = rows.copy(), 0
    end = _split(column, classes, ordered, blocks, 0, n_blocks, work, counts)
    for block in range(n_blocks, end):
        new_lengths[block - n_blocks] = blocks[block, 1] - blocks[block, 0]
        for i in range(blocks[block, 0], blocks[block, 1]):
            new_rows[n_rows], n_rows = ordered[i], n_rows + 1
    return n_rows, end - n_blocks
