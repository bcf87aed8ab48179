"""Kernels on the bitsets of items: they mark each item's rows, and count those of itemsets."""

import numpy as np

from roughgpu_kernels.runtime.intrinsics import equal, popcount
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.table import HostArray

ZERO = np.uint64(0)
TILE = 256  # words of each prefix that stay in the first-level cache
SPARSE = 12  # below one word in this many, visiting only those that have bits beats vectors


@kernel
def mark_items(
    column: HostArray, items: HostArray, codes: HostArray, start: int, stop: int, words: HostArray
) -> None:
    """Set some words of each item to the rows with its code. ``column`` has just their rows."""
    for first in range(start, stop, TILE):
        for i in range(len(items)):
            own, code = words[items[i]], codes[i]
            for w in range(first, min(first + TILE, stop)):
                own[np.uint64(w)] = equal(column, 64 * (w - start), code)


@inlined
def _weigh(ours: HostArray, theirs: HostArray, shifts: HostArray) -> np.uint64:
    total = ZERO
    if shifts[0] == shifts[-1]:  # they rise, so all are equal
        for w in range(len(ours)):
            total += popcount(ours[w] & theirs[w])
        return total << np.uint64(shifts[0])
    for w in range(len(ours)):
        total += popcount(ours[w] & theirs[w]) << np.uint64(shifts[w])
    return total


@kernel
def count_branches(
    words: HostArray,
    shifts: HostArray,
    start: int,
    stop: int,
    prefixes: HostArray,
    starts: HostArray,
    stops: HostArray,
    items: HostArray,
    counts: HostArray,
) -> None:
    """Add some words to the counts of ``item_bits.Supports``.

    Line d of the stack is the rows of a prefix's first d items, which the next prefix may share.
    Where its first item is sparse, the stack has only the words that are listed in ``places``.
    """
    depth = prefixes.shape[1]
    stack, places = np.empty((depth + 1, TILE), np.uint64), np.empty(TILE, np.uint64)
    stack[0] = ~ZERO
    for low in range(start, stop, TILE):
        high = min(low + TILE, stop)
        n, is_sparse, previous, position = high - low, False, -1, 0
        for p in range(len(prefixes)):
            if starts[p] == stops[p]:
                continue
            shared = 0
            while previous >= 0 and shared < depth:
                if prefixes[p, shared] != prefixes[previous, shared]:
                    break
                shared += 1
            previous = p
            if depth and not shared:
                n = 0
                for w in range(low, high):
                    places[n] = w
                    n += words[prefixes[p, 0], np.uint64(w)] != 0
                is_sparse = n * SPARSE < high - low
                n = n if is_sparse else high - low
            for d in range(shared, depth):
                item = prefixes[p, d]
                if is_sparse:
                    for w in range(n):
                        stack[d + 1, w] = stack[d, w] & words[item, places[w]]
                else:
                    above, below, theirs = stack[d], stack[d + 1], words[item, low:high]
                    for w in range(n):
                        below[w] = above[w] & theirs[w]
            ours = stack[depth, :n]
            for i in range(starts[p], stops[p] if n else 0):
                total = ZERO
                if is_sparse:
                    for w in range(n):
                        both = ours[w] & words[items[i], places[w]]
                        total += popcount(both) << np.uint64(shifts[places[w]])
                else:
                    total = _weigh(ours, words[items[i], low:high], shifts[low:high])
                counts[position + i - starts[p]] += np.int64(total)
            position += stops[p] - starts[p]
