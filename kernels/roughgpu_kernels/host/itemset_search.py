"""The depth-first search for all, closed or maximal itemsets, on the host.

It is Zaki's Eclat. Closed itemsets are reached once each as in Uno, Kiyomi and Arimura's LCM: an
itemset takes the tail items that all its rows have, and is dropped if they have an excluded one.
All and closed itemsets of one length come in rising order.
"""

import numpy as np

from roughgpu_kernels.host import itemset_stack as s
from roughgpu_kernels.host.itemset_bits import MIN_SHRINKING, open_from_bits, pack
from roughgpu_kernels.host.itemset_lists import open_from_lists
from roughgpu_kernels.host.itemset_stack import Question, SparseRows, Stack
from roughgpu_kernels.runtime.jit import lean_kernel
from roughgpu_kernels.table import HostArray

MIN_TAIL = 5
"""With a shorter tail, too little work is left to pay for packing the bitsets."""
WORDS_A_ROW = 500
"""About how many words are intersected in the time in which a listed row is read."""


@lean_kernel
def advance(
    stack: Stack, depth: int, rows: SparseRows | None, question: Question, work: int, log: HostArray
) -> tuple[int, int, bool]:
    """Search on from a depth, until the log is full or about ``work`` words are intersected.

    log : (more than n_items, 3) int32. A record is a length, the item that ends the path there,
        and the count of that itemset, or 0 if the path only passes through it.

    It gives the new depth, which is -1 at the end, the number of records, and whether the stack
    needs more room.
    """
    frames, entries, pool, path, positions, _ = stack
    kind, min_count, max_length = question
    n_records = n_logged = reached = 0
    while depth >= 0 and work > 0 and n_records + len(path) <= len(log):
        d, below = np.uint64(depth), np.uint64(depth + 1)
        if kind == s.MAXIMAL and depth and frames[d, s.WIDTH] and reached > frames[d, s.LENGTH]:
            _skip_covered(frames, depth, entries, path, positions, reached)
        chosen, end, length = frames[d, s.NEXT], frames[d, s.END], frames[d, s.LENGTH]
        if chosen >= frames[d, s.STOP]:
            depth -= 1
            continue
        item, support = entries[np.uint64(chosen), s.ITEM], entries[np.uint64(chosen), s.SUPPORT]
        outcome = s.OPENED
        if kind == s.ALL and (chosen + 1 == end or length + 1 == max_length):
            frames[below, s.NEXT] = frames[below, s.END] = end
        elif frames[d, s.WIDTH]:
            outcome = open_from_bits(frames, depth, entries, pool, kind, min_count)
            work -= (end - frames[d, s.FIRST]) * frames[d, s.WIDTH]
        elif rows is not None:
            outcome = open_from_lists(stack, depth, rows, kind, min_count)
            work -= entries[chosen, s.N_ROWS] * WORDS_A_ROW
        if outcome == s.NO_ROOM:
            return depth, n_records, True
        frames[d, s.NEXT] += 1
        if outcome == s.NOT_CLOSED:
            continue

        n_logged = min(n_logged, length)
        path[np.uint64(length)], positions[np.uint64(item)] = item, length
        reached = length + 1
        if kind != s.ALL:
            reached = _close(frames, depth + 1, entries, path, positions, reached, support)
        tail, new_end = frames[below, s.NEXT], frames[below, s.END]
        if reached <= max_length and (kind != s.MAXIMAL or new_end == frames[below, s.FIRST]):
            for i in range(n_logged, reached):
                record = np.uint64(n_records)
                log[record, 0], log[record, 1] = i + 1, path[np.uint64(i)]
                log[record, 2] = support if i + 1 == reached else 0
                n_records += 1
            n_logged = reached
        if tail < new_end and reached < max_length:
            frames[below, s.STOP] = new_end
            frames[below, s.LENGTH], frames[below, s.TOTAL] = reached, support
            if new_end - tail >= MIN_TAIL and frames[d, s.WIDTH] >= MIN_SHRINKING * s.BLOCK:
                pack(frames, depth + 1, entries, pool, entries[chosen, s.PLACE])
            if kind == s.MAXIMAL and frames[below, s.WIDTH]:
                _rarest_first(entries, tail, new_end)
            depth += 1
    return depth, n_records, False


@lean_kernel
def _close(
    frames: HostArray,
    depth: int,
    entries: HostArray,
    path: HostArray,
    positions: HostArray,
    length: int,
    support: int,
) -> int:
    """Move the tail items that all of a frame's rows have to the path, and give its new length."""
    n = frames[depth, s.NEXT]
    for i in range(n, frames[depth, s.END]):
        if entries[i, s.SUPPORT] == support:
            path[length], positions[entries[i, s.ITEM]] = entries[i, s.ITEM], length
            length += 1
        else:
            for field in range(4):
                entries[np.uint64(n), field] = entries[np.uint64(i), field]
            n += 1
    frames[depth, s.END] = n
    return length


@lean_kernel
def _skip_covered(
    frames: HostArray,
    depth: int,
    entries: HostArray,
    path: HostArray,
    positions: HostArray,
    length: int,
) -> None:
    """Do not branch on the tail items of the last itemset visited, if that skips more than before.

    It is frequent, so a maximal itemset that is still to come has an item from outside it.
    """
    start, end, n_covered = frames[depth, s.NEXT], frames[depth, s.END], 0
    for i in range(start, end):
        position = positions[entries[i, s.ITEM]]
        n_covered += position < length and path[position] == entries[i, s.ITEM]
    if n_covered > end - frames[depth, s.STOP]:
        n = start
        for i in range(start, end):
            position = positions[entries[i, s.ITEM]]
            if position >= length or path[position] != entries[i, s.ITEM]:
                _swap(entries, i, n)
                n += 1
        frames[depth, s.STOP] = n


@lean_kernel
def _rarest_first(entries: HostArray, start: int, stop: int) -> None:
    for i in range(start + 1, stop):
        place = i
        while place > start and entries[place - 1, s.SUPPORT] > entries[place, s.SUPPORT]:
            _swap(entries, place - 1, place)
            place -= 1


@lean_kernel
def _swap(entries: HostArray, i: int, j: int) -> None:
    a, b = np.uint64(i), np.uint64(j)
    for field in range(4):
        entries[a, field], entries[b, field] = entries[b, field], entries[a, field]


@lean_kernel
def count_lengths(log: HostArray, sizes: HostArray) -> None:
    """Add the itemsets of a log to the (n_items + 1,) int64 numbers of each length."""
    for record in range(len(log)):
        sizes[np.uint64(log[record, 0])] += log[record, 2] > 0


@lean_kernel
def replay(
    log: HostArray, cursors: HostArray, path: HostArray, items: HostArray, counts: HostArray
) -> None:
    """Write out the itemsets of a log.

    cursors : (max_length + 1, 2) int64, for each length the next place in ``items`` and ``counts``
    path, items : (max_length,) for scratch, and (n_listed_items,), both unsigned
    counts : (n_itemsets,) int32
    """
    for record in range(len(log)):
        length = np.uint64(log[record, 0])
        path[length - np.uint64(1)] = log[record, 1]
        if log[record, 2]:
            place, row = np.uint64(cursors[length, 0]), np.uint64(cursors[length, 1])
            for i in range(length):
                items[place + i] = path[i]
            counts[row] = log[record, 2]
            cursors[length, 0], cursors[length, 1] = place + length, row + np.uint64(1)
