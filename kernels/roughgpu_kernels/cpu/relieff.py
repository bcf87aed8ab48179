"""Finds each row's nearest neighbours in every class, for ReliefF."""

from collections.abc import Iterable
from itertools import starmap
from typing import TypeAlias

import numpy as np

from roughgpu_kernels.common.neighbours import NeighbourDiffs, Neighbours
from roughgpu_kernels.runtime.intrinsics import UNIT, at_most, lowest_bit
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.runtime.threads import chunks, run_workers
from roughgpu_kernels.table import COUNT, EncodedTable, HostArray, code_type

TILE = 2048  # rows whose codes stay in the cache while each query row is compared with them
ROWS_TOGETHER = 16  # query rows that share one read of the table

ByClass: TypeAlias = tuple[HostArray, HostArray, HostArray]
"""The present rows, sorted by class: their (n_attributes, n_present) codes, their (n_present,)
uint32 weights, and the (n_classes + 1,) int64 edges of the classes."""


def relieff_neighbours(table: EncodedTable, k: int, threads: int) -> Neighbours:
    """Works on a copy of the table in which the rows of each class lie together."""
    order = table.present_rows(0, table.n_rows, np.uint32)
    order = order[np.argsort(table.classes[order], kind="stable")]
    codes, places = table.codes.take(order, axis=1), np.empty(table.n_rows, np.int64)
    places[order] = np.arange(len(order))
    weights = table.host_weights()[order]
    edges = table.classes[order].searchsorted(np.arange(table.n_classes + 1))
    room, distance = (ROWS_TOGETHER, np.diff(edges).max() + 64), code_type(len(codes) + 1)

    def compare(rows: HostArray) -> NeighbourDiffs:
        numerators = np.zeros((len(rows), table.n_classes, len(codes)), COUNT)
        denominators = np.zeros((len(rows), table.n_classes), COUNT)

        def work(taken: Iterable[tuple[int, int]]) -> None:
            distances = np.empty(room, distance)
            for batch in starmap(slice, taken):
                diffs = NeighbourDiffs(numerators[batch], denominators[batch])
                _weigh_neighbours((codes, weights, edges), places[rows[batch]], k, distances, diffs)

        run_workers(work, chunks(len(rows), ROWS_TOGETHER), threads)
        return NeighbourDiffs(numerators, denominators)

    return compare


@inlined
def _measure(
    codes: HostArray, start: int, stop: int, query: HostArray, distances: HostArray
) -> None:
    """Fill ``distances`` with those from the (n_attributes,) query to a run of rows."""
    distances[:] = 0
    for a in range(0, len(query) - 3, 4):
        p, q = codes[a, start:stop], codes[a + 1, start:stop]
        r, s = codes[a + 2, start:stop], codes[a + 3, start:stop]
        w, x, y, z = query[a], query[a + 1], query[a + 2], query[a + 3]
        for j in range(len(distances)):
            distances[j] += (p[j] != w) + (q[j] != x) + (r[j] != y) + (s[j] != z)
    for a in range(len(query) - len(query) % 4, len(query)):
        p, w = codes[a, start:stop], query[a]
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
    """List rows in ``near``, among them all within the reach that holds k rows.

    Returns how many are listed, the reach, and the weight of the rows within it.

    distances, weights : those of one class's rows, among which the query is at ``itself``
    counts : (n_attributes + 1,) int64, filled with the weight at each distance
    """
    counts[:] = 0
    n_near, reach, within = 0, len(counts) - 1, 0
    for first in range(0, len(weights), 64):
        marks = at_most(distances, first, distances.dtype.type(reach))
        while marks:
            j = first + np.int64(lowest_bit(marks))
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
def _weigh_neighbours(
    table: ByClass, rows: HostArray, k: int, distances: HostArray, diffs: NeighbourDiffs
) -> None:
    """Fill in ``NeighbourDiffs`` for a few query rows.

    rows : (n_queries,) int64, positions among the sorted rows
    distances : (n_queries or more, largest class + 64) unsigned, scratch space
    diffs : zero at first
    """
    (codes, weights, edges), (numerators, denominators) = table, diffs
    n_attributes = len(codes)
    queries = np.empty((len(rows), n_attributes), codes.dtype)
    for i in range(len(rows)):
        for a in range(n_attributes):
            queries[i, a] = codes[a, rows[i]]
    counts, near = np.empty(n_attributes + 1, np.int64), np.empty(distances.shape[1], np.uint32)
    for c in range(len(edges) - 1):
        low, high = edges[c], edges[c + 1]
        for start in range(low, high, TILE):
            stop = min(start + TILE, high)
            for i in range(len(rows)):
                _measure(codes, start, stop, queries[i], distances[i, start - low : stop - low])
        for i in range(len(rows)):
            to_rows, itself = distances[i], rows[i] - low
            n_near, reach, within = _list_near(to_rows, weights[low:high], itself, k, counts, near)
            places, tied = min(k, within), counts[reach]
            denominators[i, c] = places * tied
            for j in near[:n_near]:
                if to_rows[j] <= reach:
                    portion = tied if to_rows[j] < reach else places - (within - tied)
                    amount = portion * np.int64(weights[low + j])
                    for a in range(n_attributes):
                        numerators[i, c, a] += amount * (codes[a, low + j] != queries[i, a])
