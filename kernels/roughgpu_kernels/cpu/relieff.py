"""Finds each row's nearest neighbours in every class, for ReliefF.

Rows are compared by their bit planes, as on a GPU: bit a of ``planes[w, p, i]`` is bit p of row i's
code for attribute 64 w + a. Few attributes take narrower words, so that a vector holds more rows.
"""

from collections.abc import Iterable
from itertools import starmap
from typing import TypeAlias

import numpy as np

from roughgpu_kernels.common.neighbours import NeighbourDiffs, Neighbours
from roughgpu_kernels.common.pair_bounds import planes_shape
from roughgpu_kernels.runtime.intrinsics import UNIT, ZERO, at_most, lowest_bit, popcount
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.runtime.threads import chunks, run_workers
from roughgpu_kernels.table import COUNT, EncodedTable, HostArray, code_type

TILE_BYTES = 4096  # of each plane, which stay in the cache while the query rows take their turns
ROWS_TOGETHER = 16  # query rows that share one read of the table

ByClass: TypeAlias = tuple[HostArray, HostArray, HostArray]
"""The present rows, sorted by class: their (n_words, n_planes, n_present) planes, their
(n_present,) uint32 weights, and the (n_classes + 1,) int64 edges of the classes."""


def relieff_neighbours(table: EncodedTable, k: int, threads: int) -> Neighbours:
    """Works on planes in which the rows of each class lie together."""
    order, n_attributes = table.present_rows(0, table.n_rows, np.uint32), len(table.sizes)
    order = order[np.argsort(table.classes[order], kind="stable")]
    planes, places = _bit_planes(table).take(order, axis=2), np.empty(table.n_rows, np.int64)
    places[order] = np.arange(len(order))
    weights = table.host_weights()[order]
    edges = table.classes[order].searchsorted(np.arange(table.n_classes + 1))
    room, distance = (ROWS_TOGETHER, np.diff(edges).max() + 64), code_type(n_attributes + 1)

    def compare(rows: HostArray) -> NeighbourDiffs:
        numerators = np.zeros((len(rows), table.n_classes, n_attributes), COUNT)
        denominators = np.zeros((len(rows), table.n_classes), COUNT)

        def work(taken: Iterable[tuple[int, int]]) -> None:
            distances, by_class = np.empty(room, distance), (planes, weights, edges)
            for batch in starmap(slice, taken):
                diffs = NeighbourDiffs(numerators[batch], denominators[batch])
                _weigh_neighbours(by_class, places[rows[batch]], k, distances, diffs)

        together = min(len(rows) // threads + 1, ROWS_TOGETHER)
        run_workers(work, chunks(len(rows), together), threads)
        return NeighbourDiffs(numerators, denominators)

    return compare


def _bit_planes(table: EncodedTable) -> HostArray:
    _, n_words, n_planes, _ = planes_shape(table, table.n_rows)
    word = code_type(1 << min(max(len(table.sizes), 16), 64))
    planes = np.zeros((n_words, n_planes, table.n_rows), word)
    _pack_planes(table.codes, planes)
    return planes


@kernel
def _pack_planes(codes: HostArray, planes: HostArray) -> None:
    """Fill in the (n_words, n_planes, n_rows) unsigned planes, which are zero at first."""
    for start in range(0, planes.shape[2], TILE_BYTES):
        for a in range(len(codes)):
            for p in range(planes.shape[1]):
                column, words = codes[a, start:], planes[a // 64, p, start : start + TILE_BYTES]
                for j in range(len(words)):
                    words[j] |= (np.uint64(column[j]) >> np.uint64(p) & UNIT) << np.uint64(a % 64)


@inlined
def _measure(
    planes: HostArray, start: int, row: int, scratch: HostArray, distances: HostArray
) -> None:
    """Fill ``distances`` with those from a row to a run of rows, taking four planes at a time.

    The last plane stands in for those past it. ``scratch`` has a tile of words, which gather the
    differences beyond the first four planes. It is zero before and after.
    """
    n_words, last = len(planes), planes.shape[1] - 1
    distances[:] = 0
    for w in range(n_words):
        for first in range(last // 4 * 4, -1, -4):
            a, b = planes[w, first], planes[w, min(first + 1, last)]
            c, d = planes[w, min(first + 2, last)], planes[w, min(first + 3, last)]
            p, q, r, s = a[row], b[row], c[row], d[row]
            a, b, c, d = a[start:], b[start:], c[start:], d[start:]
            if first:
                for j in range(len(distances)):
                    scratch[j] |= a[j] ^ p | b[j] ^ q | c[j] ^ r | d[j] ^ s
            else:
                for j in range(len(distances)):
                    word = scratch[j] | a[j] ^ p | b[j] ^ q | c[j] ^ r | d[j] ^ s
                    distances[j] += popcount(planes.dtype.type(word))
        if last >= 4:
            scratch[:] = 0


@inlined
def _add_differences(planes: HostArray, i: int, j: int, amount: int, sums: HostArray) -> None:
    """Add an amount to the (n_attributes,) sums of the attributes on which two rows differ."""
    for w in range(len(planes)):
        word = ZERO
        for p in range(planes.shape[1]):
            word |= np.uint64(planes[w, p, i] ^ planes[w, p, j])
        run = sums[64 * w : 64 * w + 64]
        for a in range(len(run)):
            run[a] += amount * np.int64(word >> np.uint64(a) & UNIT)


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
    (planes, weights, edges), (numerators, denominators) = table, diffs
    counts, scratch = (
        np.empty(numerators.shape[2] + 1, np.int64),
        np.zeros(TILE_BYTES // planes.itemsize, planes.dtype),
    )
    near = np.empty(distances.shape[1], np.uint32)
    for c in range(len(edges) - 1):
        low, high = edges[c], edges[c + 1]
        for start in range(low, high, len(scratch)):
            stop = min(start + len(scratch), high)
            for i in range(len(rows)):
                _measure(planes, start, rows[i], scratch, distances[i, start - low : stop - low])
        for i in range(len(rows)):
            to_rows, itself = distances[i], rows[i] - low
            n_near, reach, within = _list_near(to_rows, weights[low:high], itself, k, counts, near)
            places, tied = min(k, within), counts[reach]
            denominators[i, c] = places * tied
            for j in near[:n_near]:
                if to_rows[j] <= reach:
                    portion = tied if to_rows[j] < reach else places - (within - tied)
                    amount = portion * np.int64(weights[low + j])
                    _add_differences(planes, rows[i], low + j, amount, numerators[i, c])
