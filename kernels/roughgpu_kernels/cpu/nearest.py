"""The kernel that finds each row's nearest neighbours in every class."""

import numpy as np

from roughgpu_kernels.runtime.intrinsics import at_most, popcount
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.table import HostArray

TILE = 2048  # rows whose codes stay in the cache while each of our rows is compared with them
UNIT = np.uint64(1)


@inlined
def _measure(codes: HostArray, start: int, stop: int, own: HostArray, distances: HostArray) -> None:
    """The distances from one row to a run of rows, four attributes at a time."""
    distances[:] = 0
    for a in range(0, len(own) - 3, 4):
        p, q = codes[a, start:stop], codes[a + 1, start:stop]
        r, s = codes[a + 2, start:stop], codes[a + 3, start:stop]
        w, x, y, z = own[a], own[a + 1], own[a + 2], own[a + 3]
        for j in range(len(distances)):
            distances[j] += (p[j] != w) + (q[j] != x) + (r[j] != y) + (s[j] != z)
    for a in range(len(own) - len(own) % 4, len(own)):
        p, w = codes[a, start:stop], own[a]
        for j in range(len(distances)):
            distances[j] += p[j] != w


@inlined
def _list_near(
    distances: HostArray,
    weights: HostArray,
    itself: int,
    k: int,
    counts: HostArray,
    near: HostArray,
) -> tuple[int, int, int]:
    """List some rows, among them all within the reach that holds k rows, and count by distance.

    Returns how many are listed, the reach, and the weight of the rows within it.
    """
    counts[:] = 0
    n_near, reach, within = 0, len(counts) - 1, 0
    for first in range(0, len(weights), 64):
        marks = at_most(distances, first, distances.dtype.type(reach))
        while marks:
            j = first + np.int64(popcount((marks - UNIT) & ~marks))
            marks &= marks - UNIT
            if j < len(weights) and distances[j] <= reach:
                weight = int(weights[j]) - (j == itself)
                near[n_near], n_near, within = j, n_near + 1, within + weight
                counts[distances[j]] += weight
                while within - counts[reach] >= k:
                    within, reach = within - counts[reach], reach - 1
    while reach and not counts[reach]:
        reach -= 1
    return n_near, reach, within


@kernel
def weigh_neighbours(
    codes: HostArray,
    weights: HostArray,
    edges: HostArray,
    rows: HostArray,
    k: int,
    distances: HostArray,
    numerators: HostArray,
    denominators: HostArray,
) -> None:
    """Fill in ``neighbours.Unlike`` for a few rows. Class c has the rows from ``edges[c]``.

    ``distances`` is room for each of them and the largest class and 64 more, in the narrowest type.
    """
    n_attributes = len(codes)
    ours = np.empty((len(rows), n_attributes), codes.dtype)
    for i in range(len(rows)):
        for a in range(n_attributes):
            ours[i, a] = codes[a, rows[i]]
    counts, near = np.empty(n_attributes + 1, np.int64), np.empty(distances.shape[1], np.uint32)
    for c in range(len(edges) - 1):
        low, high = edges[c], edges[c + 1]
        for start in range(low, high, TILE):
            stop = min(start + TILE, high)
            for i in range(len(rows)):
                _measure(codes, start, stop, ours[i], distances[i, start - low : stop - low])
        for i in range(len(rows)):
            own, itself = distances[i], rows[i] - low
            n_near, reach, within = _list_near(own, weights[low:high], itself, k, counts, near)
            places, tied = min(k, within), counts[reach]
            denominators[i, c] = places * tied
            for j in near[:n_near]:
                if own[j] <= reach:
                    share = tied if own[j] < reach else places - (within - tied)
                    amount = share * np.int64(weights[low + j])
                    for a in range(n_attributes):
                        numerators[i, c, a] += amount * (codes[a, low + j] != ours[i, a])
