"""Kernels that split the *mixed* blocks, those of several classes, by further attributes.

Pure blocks stay pure, so they are dropped, and the work shrinks as a search goes on.
"""

import numpy as np

from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.table import ROW, HostArray

FAILS, SUFFICES, UNKNOWN = range(3)
INDEX = np.uint32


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

    ``counts`` is 0 for each value, before and after. Returns the end of the list.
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
            i, own = start + INDEX(1), classes[rows[start]]
            while i < stop and classes[rows[i]] == own:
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
def check_subsets(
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
    """
    work, counts = np.empty((3, len(rows) + 1), INDEX), np.zeros(n_values, INDEX)
    blocks, levels = np.empty((capacity + 2, 2), INDEX), np.zeros(len(codes) + 2, np.int64)
    blocks[0, 0], blocks[0, 1], levels[1] = 0, len(rows), 1
    path, depth = np.empty(len(codes), INDEX), 0
    for s in range(len(verdicts)):
        own, shared = attributes[starts[s] : starts[s + 1]], 0
        while shared < min(depth, len(own)) and path[shared] == own[shared]:
            shared += 1
        depth = shared
        first, last = levels[depth], levels[depth + 1]
        while depth < len(own) and first < last and last + len(rows) // 2 < capacity:
            path[depth] = own[depth]
            first, last = (
                last,
                _split(codes[own[depth]], classes, rows, blocks, first, last, work, counts),
            )
            depth += 1
            levels[depth + 1] = last
        if depth == len(own) or first == last:
            verdicts[s] = SUFFICES if _are_copies(codes, rows, blocks[first:last]) else FAILS


@kernel
def list_mixed(
    rows: HostArray,
    heads: HostArray,
    following: HostArray,
    classes: HostArray,
    mixed: HostArray,
    lengths: HostArray,
) -> tuple[int, int]:
    """List the rows of a part's mixed blocks, block by block. Returns how many rows and blocks."""
    n_rows = n_blocks = 0
    for head in heads:
        i, length, is_mixed = head, 0, False
        if following[INDEX(head)] < ROW(0):
            continue
        own = classes[INDEX(rows[INDEX(head)])]
        while i >= ROW(0):
            row = INDEX(rows[INDEX(i)])
            mixed[n_rows + length] = row
            is_mixed |= classes[row] != own
            i, length = following[INDEX(i)], length + 1
        lengths[n_blocks] = length
        n_rows, n_blocks = n_rows + length * is_mixed, n_blocks + is_mixed
    return n_rows, n_blocks


@kernel
def split_mixed(
    column: HostArray,
    n_values: int,
    classes: HostArray,
    rows: HostArray,
    lengths: HostArray,
    new_rows: HostArray,
    new_lengths: HostArray,
) -> tuple[int, int]:
    """Split mixed blocks by a column, and list the mixed ones. Returns their rows and number.

    column : (n_padded,) unsigned, codes below ``n_values``
    classes : (n_padded,) uint16
    rows, lengths : (n_listed,) and (n_blocks,) uint32, as ``list_mixed`` gives them
    new_rows, new_lengths : (n_listed,) uint32, filled from the front in the same form
    """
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
