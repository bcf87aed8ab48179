"""Kernels that split the *mixed* blocks, those of several classes, by further attributes.

Pure blocks stay pure, so they are dropped, and the work shrinks as a search goes on.
"""

import math
from typing import TypeAlias

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.cpu.grouping import Part
from roughgpu_kernels.cpu.passes import Passes
from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import Attributes, HostArray

FAILS, SUFFICES, UNKNOWN = range(3)
INDEX = np.uint32
MixedBlocks: TypeAlias = tuple[HostArray, HostArray]
"""The rows of some mixed blocks, block by block, and the length of each block; both uint32."""
SHARED_WORK = 1 << 17
"""Below this many rows times subsets, a second thread costs more than it saves."""
MIN_COMMON = 8
"""From this many attributes, one pass that hashes is quicker than splitting by each in turn."""


def check_subsets(passes: Passes, members: HostArray) -> HostArray:
    """``FAILS``, ``SUFFICES`` or ``UNKNOWN`` for each row of ``members``, as (n_subsets,) uint8."""
    table, tuning = passes.table, passes.tuning
    rows = table.present_rows(0, table.n_rows, np.uint32)
    classes = table.classes[rows]
    if (classes == classes[:1]).all():
        return np.full(len(members), SUFFICES, np.uint8)
    # With the commonest attributes first, and the lists sorted, neighbours share the most.
    by_use = np.argsort(-members.sum(axis=0), kind="stable").astype(np.uint32)
    members = members[:, by_use]
    order = np.lexsort(np.packbits(members, axis=1).T[::-1])
    members, alone = members[order], Passes(table, 1, tuning)
    n_runs = passes.threads if len(rows) * len(members) >= SHARED_WORK else 1
    runs = _runs_to_hash(members) if len(rows) >= tuning.part_rows // 4 else []

    def check(run: tuple[int, int]) -> HostArray:
        subsets = members[run[0] : run[1]]
        if runs:
            is_common = subsets.all(axis=0)
            subsets = subsets & ~is_common
            mixed = joined(mixed_blocks(alone, by_use[is_common].tolist()))
        else:
            mixed = rows.copy(), np.array([len(rows)], np.uint32)
        ranks, starts = bitsets.listed(subsets)
        verdicts = np.full(len(subsets), UNKNOWN, np.uint8)
        capacity = min(tuning.refined_blocks, len(mixed[0]) * (len(by_use) + 2))
        lists = by_use[ranks], starts, capacity, verdicts
        _check_lists(table.codes, table.classes, mixed, max(table.sizes), *lists)
        return verdicts

    tasks = runs or chunks(len(members), -(-len(members) // n_runs))
    return np.concatenate(parallel_map(check, tasks, passes.threads))[np.argsort(order)]


def _runs_to_hash(members: HostArray) -> list[tuple[int, int]]:
    """Runs of subsets, if each has many attributes in common that the whole batch has not.

    That is so for the subsets that each lack one attribute, by which the core is found.
    """
    runs = chunks(len(members), math.isqrt(len(members)) + 1)
    n_common = np.logical_and.reduceat(members, [start for start, _ in runs]).sum(axis=1)
    n_further = int(n_common.min() - members.all(axis=0).sum())
    is_most = 2 * n_common.min() > members.sum(axis=1).max()
    return runs if n_further >= MIN_COMMON and is_most else []


def joined(parts: list[MixedBlocks]) -> MixedBlocks:
    """The blocks of all parts, in new arrays."""
    rows, lengths = map(np.concatenate, zip(*parts, strict=True))
    return rows, lengths


@subroutine
def _as_ranges(lengths: HostArray, capacity: int) -> HostArray:
    """(capacity, 2) uint32, which starts with the ranges of some blocks that lie end to end."""
    blocks, start = np.empty((capacity, 2), INDEX), 0
    for block in range(len(lengths)):
        blocks[block, 0], blocks[block, 1] = start, start + lengths[block]
        start += lengths[block]
    return blocks


@subroutine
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


@subroutine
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
    mixed: MixedBlocks,
    n_values: int,
    attributes: HostArray,
    starts: HostArray,
    capacity: int,
    verdicts: HostArray,
) -> None:
    """Whether each of some lists of attributes adds no conflict within some mixed blocks.

    A list starts from the blocks of what it has in common with the one before. Splitting only
    reorders the rows within a block, so the blocks of all levels are ranges of the one array.
    A list whose blocks exceed the capacity stays ``UNKNOWN``.

    mixed : its rows are reordered in place
    n_values : a bound on all codes
    attributes, starts : the lists, as ``bitsets.listed`` gives them
    verdicts : (n_lists,) uint8, ``UNKNOWN`` at first
    """
    rows, lengths = mixed
    work, counts = np.empty((3, len(rows) + 1), INDEX), np.zeros(n_values, INDEX)
    blocks = _as_ranges(lengths, max(capacity, len(lengths)) + 2)
    levels = np.zeros(len(codes) + 2, np.int64)
    levels[1] = len(lengths)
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

    def of_part(part: Part) -> MixedBlocks:
        rows, lengths = np.empty((2, len(part[0])), np.uint32)
        n_rows, n_blocks = list_mixed(part, passes.table.classes, rows, lengths)
        return rows[:n_rows], lengths[:n_blocks]

    return passes.each_part(passes.parts(attributes, passes.table.n_rows), of_part)


@kernel
def list_mixed(
    part: Part, classes: HostArray, mixed: HostArray, lengths: HostArray
) -> tuple[int, int]:
    """List the rows of a part's mixed blocks, block by block. Returns how many rows and blocks.

    mixed, lengths : (n_part_rows,) uint32, filled from the front
    """
    rows, firsts = part
    places, is_mixed = np.zeros(len(rows), INDEX), np.zeros(len(rows), np.uint8)
    for i in range(len(rows)):
        places[firsts[i]] += 1
        is_mixed[firsts[i]] |= classes[rows[i]] != classes[rows[firsts[i]]]
    n_rows = n_blocks = 0
    for i in range(len(rows)):
        length = places[i] * is_mixed[i]
        lengths[np.uint64(n_blocks)], places[i] = length, n_rows
        n_rows, n_blocks = n_rows + length, n_blocks + is_mixed[i]
    listed, n_listed = np.empty(len(rows), INDEX), 0
    for i in range(len(rows)):
        listed[np.uint64(n_listed)] = i
        n_listed += is_mixed[firsts[i]]
    for j in range(n_listed):
        first = firsts[listed[j]]
        mixed[places[first]] = rows[listed[j]]
        places[first] += 1
    return n_rows, n_blocks


@kernel
def split_mixed(
    column: HostArray, n_values: int, classes: HostArray, old: MixedBlocks, new: MixedBlocks
) -> tuple[int, int]:
    """Split mixed blocks by a column, and list the mixed ones. Returns how many rows and blocks.

    Both arrays of ``new`` are as long as the rows of ``old``, and are filled from the front.
    """
    (rows, lengths), (new_rows, new_lengths) = old, new
    blocks, n_blocks = _as_ranges(lengths, len(lengths) + len(rows) // 2 + 1), len(lengths)
    work, counts = np.empty((3, len(rows) + 1), INDEX), np.zeros(n_values, INDEX)
    ordered, n_rows = np.empty(len(rows), INDEX), 0
    for i in range(len(rows)):
        ordered[i] = rows[i]
    end = _split(column, classes, ordered, blocks, 0, n_blocks, work, counts)
    for block in range(n_blocks, end):
        new_lengths[block - n_blocks] = blocks[block, 1] - blocks[block, 0]
        for i in range(blocks[block, 0], blocks[block, 1]):
            new_rows[n_rows], n_rows = ordered[i], n_rows + 1
    return n_rows, end - n_blocks
