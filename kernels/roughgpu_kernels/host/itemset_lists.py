"""Opens a frame of the depth-first search for itemsets from a frame whose rows are lists.

One pass over the listed rows counts their items, and another hands each row to its frequent items.
This is the *occurrence deliver* of Uno, Kiyomi and Arimura's LCM, whose work goes with the entries.
An *occurrence* is a word with a row in its high half, and one of that row's items in its low half.
"""

import numpy as np

from roughgpu_kernels.host import itemset_stack as s
from roughgpu_kernels.host.itemset_stack import SparseRows, Stack
from roughgpu_kernels.runtime.intrinsics import UNIT, popcount
from roughgpu_kernels.runtime.jit import lean_kernel
from roughgpu_kernels.table import HostArray

COUNTS, PLACES, FREQUENT = range(3)
"""The rows of ``Stack.tally``. A count has the weight in its high half, and the rows in its low."""
HALF, LOW = np.uint64(32), np.uint64(0xFFFFFFFF)
MIN_TAIL = 4
"""With a shorter tail, too little work is left to pay for making bitsets."""
WORDS_AN_ENTRY = 24
"""So many words are intersected in the time in which an entry of a row is counted and handed on."""


@lean_kernel
def list_items(holders: HostArray, edges: HostArray, ends: HostArray, items: HostArray) -> None:
    """Turn the rows of each item into the items of each row.

    holders, items : (n_entries,) uint32
    edges : (n_items + 1,) int64, where each item starts in ``holders``
    ends : (n_rows,) int64, where each row ends in ``items``, and afterwards where it starts
    """
    for item in range(len(edges) - 2, -1, -1):
        for i in range(edges[item], edges[item + 1]):
            row = holders[np.uint64(i)]
            ends[row] -= 1
            items[np.uint64(ends[row])] = item


@lean_kernel
def open_from_lists(stack: Stack, depth: int, rows: SparseRows, kind: int, min_count: int) -> int:
    """As ``open_from_bits``. The new frame has bitsets if its rows are dense enough."""
    frames, entries, pool, path, _, tally = stack
    chosen, first, top = frames[depth, s.NEXT], frames[depth, s.END], frames[depth, s.TOP]
    place, n_rows = entries[chosen, s.PLACE], entries[chosen, s.N_ROWS]
    if top + n_rows > len(pool) or first + len(path) > len(entries):
        return s.NO_ROOM
    if not depth:
        for i in range(n_rows):
            pool[np.uint64(top + i)] = rows.holders[np.uint64(place + i)]
        place, top = top, top + n_rows
    listed = pool[place : place + n_rows]
    n_entries, n_words = _measure(rows, listed, tally)
    scratch = len(pool) - n_entries
    if scratch < top:
        return s.NO_ROOM
    if kind == s.CLOSED and _share_earlier_item(stack, depth, rows, listed):
        return s.NOT_CLOSED
    # Excluded items are counted only where they are needed: for maximal itemsets, or as bitsets.
    lowest = 0 if kind == s.MAXIMAL else entries[chosen, s.ITEM] + 1
    while True:
        n_read = _count(rows, listed, lowest, tally, pool[scratch:])
        n_frequent, n_kept = _keep_frequent(pool[scratch : scratch + n_read], min_count, tally)
        n_handed = _list_entries(stack, depth, n_frequent)
        if n_handed <= 0:
            return s.NOT_CLOSED if n_handed else s.OPENED
        tail, end = frames[depth + 1, s.NEXT], frames[depth + 1, s.END]
        width = -(-n_words // s.BLOCK) * s.BLOCK
        by_bits = (end - tail) * (end - first) / (2 if lowest else 1) * (width + 2 * s.BLOCK)
        if kind == s.CLOSED and lowest:
            by_bits += 2 * WORDS_AN_ENTRY * n_entries  # for counting again, with the excluded items
        if end - tail < MIN_TAIL or by_bits > WORDS_AN_ENTRY * n_handed * (n_read / n_rows):
            width = 0
        if not width or not lowest or kind == s.ALL:
            break
        lowest = 0
    if top + ((end - first + 1) * width if width else n_handed) > scratch:
        return s.NO_ROOM
    frames[depth + 1, s.WIDTH], frames[depth + 1, s.SHIFTS] = width, top
    _hand_on(stack, depth + 1, pool[scratch : scratch + n_kept], rows.weights)
    return s.OPENED


@lean_kernel
def _share_earlier_item(stack: Stack, depth: int, rows: SparseRows, listed: HostArray) -> bool:
    """Whether some rows all have an item that is before the frame's next, and not on the path."""
    frames, entries, _, path, positions, tally = stack
    starts, items, _, _ = rows
    added, length, n = entries[frames[depth, s.NEXT], s.ITEM], frames[depth, s.LENGTH], 0
    for i in range(starts[listed[0]], starts[listed[0] + UNIT]):
        item = items[np.uint64(i)]
        if item >= added:
            break
        tally[FREQUENT, n] = item
        n += positions[item] >= length or path[positions[item]] != item
    for row in listed[1:]:
        if not n:
            break
        i, k, n_shared = starts[row], 0, 0
        while k < n:  # the row has the added item, so it does not end first
            item, shared = items[np.uint64(i)], tally[FREQUENT, np.uint64(k)]
            tally[FREQUENT, np.uint64(n_shared)] = shared
            i, k, n_shared = i + (item <= shared), k + (item >= shared), n_shared + (item == shared)
        n = n_shared
    return n > 0


@lean_kernel
def _measure(rows: SparseRows, listed: HostArray, tally: HostArray) -> tuple[int, int]:
    """The entries of some rows, and the most words that the rows take as bits.

    It reads an item of each too. Without a branch, many rows are on their way to the cache at once.
    """
    starts, items, _, weights = rows
    n_entries = n_bits = powers = last_items = 0
    for row in listed:
        n_entries += starts[row + UNIT] - starts[row]
        last_items += items[np.uint64(starts[row + UNIT] - 1)]
        powers, n_bits = powers | weights[row], n_bits + popcount(weights[row])
    tally[FREQUENT, 0] = last_items  # or the compiler would leave out those reads
    return n_entries, n_bits // 64 + popcount(powers)


@lean_kernel
def _count(
    rows: SparseRows, listed: HostArray, lowest: int, tally: HostArray, occurrences: HostArray
) -> int:
    """Count the items from ``lowest`` in some rows, list their occurrences, and say how many."""
    starts, items, _, weights = rows
    n = 0
    for row in listed:
        start, i, step = starts[row], starts[row + UNIT], weights[row] << 32 | 1
        while i > start and items[np.uint64(i - 1)] >= lowest:
            item = items[np.uint64(i - 1)]
            occurrences[np.uint64(n)] = row << HALF | item
            tally[COUNTS, item] += step
            i, n = i - 1, n + 1
    return n


@lean_kernel
def _keep_frequent(occurrences: HostArray, min_count: int, tally: HostArray) -> tuple[int, int]:
    """List the frequent items in order, keep just their occurrences, and give both numbers."""
    n_frequent = n_kept = 0
    for occurrence in occurrences:
        item = occurrence & LOW
        if tally[COUNTS, item] >> 32 < min_count:
            tally[COUNTS, item] = 0
            continue
        occurrences[np.uint64(n_kept)] = occurrence
        n_kept += 1
        if not tally[PLACES, item]:
            tally[PLACES, item], tally[FREQUENT, np.uint64(n_frequent)] = 1, item
            n_frequent += 1
    _sort(tally[FREQUENT, :n_frequent])
    return n_frequent, n_kept


@lean_kernel
def _sort(numbers: HostArray) -> None:
    """Shell's sort, which compiles far sooner than Numba's own."""
    gap = len(numbers)
    while gap > 1:
        gap = gap // 3 | 1 if gap > 12 else 1
        for i in range(gap, len(numbers)):
            number, place = numbers[np.uint64(i)], i
            while place >= gap and numbers[np.uint64(place - gap)] > number:
                numbers[np.uint64(place)] = numbers[np.uint64(place - gap)]
                place -= gap
            numbers[np.uint64(place)] = number


@lean_kernel
def _list_entries(stack: Stack, depth: int, n_frequent: int) -> int:
    """Move the tally to the next frame's entries.

    It gives the number of rows in the lists of its tail, or -1 if its itemset is not closed.
    """
    frames, entries, _, path, positions, tally = stack
    chosen, length = frames[depth, s.NEXT], frames[depth, s.LENGTH]
    added, support = entries[chosen, s.ITEM], entries[chosen, s.SUPPORT]
    end = tail = frames[depth + 1, s.FIRST] = frames[depth, s.END]
    n_handed, is_closed = 0, True
    for i in range(n_frequent):
        item = tally[FREQUENT, i]
        count, n_rows = tally[COUNTS, item] >> 32, tally[COUNTS, item] & 0xFFFFFFFF
        tally[COUNTS, item] = tally[PLACES, item] = 0
        if item == added or (positions[item] < length and path[positions[item]] == item):
            continue
        entries[end, s.ITEM], entries[end, s.SUPPORT], entries[end, s.N_ROWS] = item, count, n_rows
        end += 1
        if item > added:
            n_handed += n_rows
        else:
            tail, is_closed = end, is_closed and count < support
    frames[depth + 1, s.NEXT], frames[depth + 1, s.END] = tail, end
    return n_handed if is_closed else -1


@lean_kernel
def _hand_on(stack: Stack, depth: int, occurrences: HostArray, weights: HostArray) -> None:
    """Give a new frame's entries their places and rows. Only those of its tail need lists."""
    frames, entries, pool, _, _, tally = stack
    width, top, end = frames[depth, s.WIDTH], frames[depth, s.SHIFTS], frames[depth, s.END]
    first, free = frames[depth, s.FIRST if width else s.NEXT], top + width
    for i in range(first, end):
        entries[i, s.PLACE] = tally[PLACES, entries[i, s.ITEM]] = free
        free += width if width else entries[i, s.N_ROWS]
    if width:
        for i in range(top, free):
            pool[np.uint64(i)] = 0
        _hand_bits(occurrences, weights, tally, pool, top)
    else:
        for occurrence in occurrences:
            place = tally[PLACES, occurrence & LOW]
            pool[np.uint64(place)] = occurrence >> HALF
            tally[PLACES, occurrence & LOW] = place + (place > 0)
    for i in range(first, end):
        tally[PLACES, entries[i, s.ITEM]] = 0
    frames[depth, s.TOP] = free


@lean_kernel
def _hand_bits(
    occurrences: HostArray, weights: HostArray, tally: HostArray, pool: HostArray, shifts: int
) -> None:
    """Mark each occurrence in its item's bitset. A row has a bit for each 1 in its weight."""
    bit, shift, powers = -1, 0, 1
    while powers >> shift:
        previous = LOW
        for occurrence in occurrences:
            row, place = occurrence >> HALF, tally[PLACES, occurrence & LOW]
            powers |= weights[row]
            if weights[row] >> shift & 1:
                bit, previous = bit + (row != previous), row
                pool[np.uint64(shifts + (bit >> 6))] = shift
                pool[np.uint64(place + (bit >> 6) * (place > 0))] |= UNIT << np.uint64(bit & 63)
        bit, shift = bit | 63, shift + 1
