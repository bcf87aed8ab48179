"""The kernels that visit every pair of rows in a tile. Only this module uses Numba CUDA.

CuPy owns the memory, and both libraries work on the current device's default stream. Each kernel
takes first the ``codes``, ``classes`` and ``weights`` of an ``EncodedTable``. Empty weights stand
for ones.
"""

import gc
import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cupy as cp
import numpy as np

from roughgpu_kernels.common import bitsets, pair_bounds
from roughgpu_kernels.common.distances import N_SUMS, ValueDistances
from roughgpu_kernels.common.neighbours import NeighbourDiffs, tie_weights
from roughgpu_kernels.cuda.faults import numba_faults
from roughgpu_kernels.cuda.memory import to_device
from roughgpu_kernels.table import COUNT, WEIGHT, Array, EncodedTable, HostArray

THREADS = 128
PAIRS_A_THREAD = 16
MAX_BLOCKS = 1 << 20

_launching = threading.Lock()
"""A launch changes NumPy's names and the filters of warnings, which all threads share."""


@contextmanager
def compiling() -> Iterator[None]:
    """numba-cuda refers to ``np.row_stack``, which NumPy 2.5 has removed."""
    is_lacking = not hasattr(np, "row_stack")
    if is_lacking:
        vars(np)["row_stack"] = np.vstack
    try:
        yield
    finally:
        if is_lacking:
            del vars(np)["row_stack"]


with compiling():
    from numba import cuda


def list_differences(
    codes: Array,
    classes: Array,
    weights: Array,
    tile: tuple[int, int, int, int],
    known: Array,
    starts: Array,
    sets: Array,
    n_sets: Array,
) -> None:
    """Append to ``sets`` the set on which each pair differs, unless it holds a known one.

    Threads stride over the pairs, so that a warp reads one earlier row and a run of later ones.

    tile : the start and the number of the earlier rows, and of the later ones
    known, starts : the known sets, as ``bitsets.listed`` gives them
    sets : (n_pairs, n_words) uint64, filled from the front in an unspecified order
    n_sets : (1,) int32, zero at first
    """
    left_start, n_left, right_start, n_right = tile
    for pair in range(cuda.grid(1), n_left * n_right, cuda.gridsize(1)):
        i, j = left_start + pair // n_right, right_start + pair % n_right
        if j <= i or classes[i] == classes[j]:
            continue
        if len(weights) and (weights[i] == 0 or weights[j] == 0):
            continue
        is_news, c = True, 0
        while is_news and c < len(starts) - 1:
            k = starts[c]
            while k < starts[c + 1] and codes[known[k], i] != codes[known[k], j]:
                k += 1
            is_news, c = k < starts[c + 1], c + 1
        if is_news:
            place = cuda.atomic.add(n_sets, 0, 1)
            for w in range(sets.shape[1]):
                word = np.uint64(0)
                for a in range(64 * w, min(64 * w + 64, codes.shape[0])):
                    if codes[a, i] != codes[a, j]:
                        word |= np.uint64(1) << np.uint64(a - 64 * w)
                sets[place, w] = word


def count_distances(
    codes: Array,
    classes: Array,
    weights: Array,
    shape: tuple[int, int],
    rows: Array,
    queries: Array,
    histogram: Array,
) -> None:
    """Count the other rows by their class and their distance from each query row.

    Threads stride over the pairs, so that a warp reads one row of the table and a run of
    queries, and adds to different counters.

    shape : (n_queries, n_rows)
    rows, queries : the (n_queries,) uint32 query rows, and their (n_attributes, n_padded) codes
    histogram : (n_queries, n_classes, n_attributes + 1) int64, zero at first
    """
    n_left, n_right = shape
    for pair in range(cuda.grid(1), n_left * n_right, cuda.gridsize(1)):
        i, j = pair % n_left, pair // n_left
        distance = 0
        for a in range(codes.shape[0]):
            if queries[a, i] != codes[a, j]:
                distance += 1
        weight = np.int64(weights[j] if len(weights) else 1) - np.int64(rows[i] == j)
        cuda.atomic.add(histogram, (i, classes[j], distance), weight)


def weigh_neighbours(
    codes: Array,
    classes: Array,
    weights: Array,
    shape: tuple[int, int],
    queries: Array,
    by_distance: Array,
    numerators: Array,
) -> None:
    """Add each neighbour's weight to the attributes on which it differs from the query.

    Threads and the other arguments are as in ``count_distances``.

    by_distance : (n_queries, n_classes, n_attributes + 1) int64, from ``tie_weights``
    numerators : (n_queries, n_classes, n_attributes) int64, zero at first
    """
    n_left, n_right = shape
    for pair in range(cuda.grid(1), n_left * n_right, cuda.gridsize(1)):
        i, j = pair % n_left, pair // n_left
        distance = 0
        for a in range(codes.shape[0]):
            if queries[a, i] != codes[a, j]:
                distance += 1
        amount = by_distance[i, classes[j], distance] * np.int64(weights[j] if len(weights) else 1)
        for a in range(codes.shape[0] if amount else 0):
            if queries[a, i] != codes[a, j]:
                cuda.atomic.add(numerators, (i, classes[j], a), amount)


def sum_powers(
    codes: Array,
    classes: Array,
    weights: Array,
    shape: tuple[int, int, int],
    centres: tuple[float, float],
    gaps: Array,
    attributes: Array,
    starts: Array,
    sums: Array,
) -> None:
    """Sum the powers of VDM distances over each thread's pairs.

    Threads stride over the pairs, so that a warp reads one row of gaps and a run of rows.

    shape : the first row of the run, the number of rows from it on, and ``n_chosen``
    centres, gaps, attributes, starts : as in ``ValueDistances``
    sums : (N_SUMS, n_threads) float64
    """
    first_row, n_right, n_chosen = shape
    x1 = x2 = x3 = x4 = y1 = y2 = y3 = y4 = xy = 0.0
    thread = cuda.grid(1)
    for pair in range(thread, gaps.shape[0] * n_right, cuda.gridsize(1)):
        i, j = pair // n_right, first_row + pair % n_right
        if j <= first_row + i:
            continue
        chosen = everything = 0.0
        for k in range(len(attributes)):
            everything += gaps[i, starts[k] + codes[attributes[k], j]]
            if k < n_chosen:
                chosen = everything
        x = 1 / (1 + math.exp(-math.sqrt(everything))) - centres[0]
        y = 1 / (1 + math.exp(-math.sqrt(chosen))) - centres[1]
        weight = np.float64(weights[first_row + i]) * weights[j] if len(weights) else 1.0
        u, v = weight * x, weight * y
        x1, x2, x3, x4 = x1 + u, x2 + u * x, x3 + u * x * x, x4 + u * x * x * x
        y1, y2, y3, y4 = y1 + v, y2 + v * y, y3 + v * y * y, y4 + v * y * y * y
        xy += u * y
    for k, total in enumerate((x1, x2, x3, x4, y1, y2, y3, y4, xy)):
        sums[k, thread] = total


def do_nothing() -> None:
    """A kernel whose launch shows that Numba can compile, link and load one."""


with compiling():
    _do_nothing = cuda.jit(do_nothing)
    _sum_powers = cuda.jit(sum_powers)
    _list_differences = cuda.jit(list_differences)
    _count_distances = cuda.jit(count_distances)
    _weigh_neighbours = cuda.jit(weigh_neighbours)


def probe() -> None:
    launch(_do_nothing, 1, ())


def discernibility_sets(
    table: EncodedTable, earlier: range, later: range, known: HostArray
) -> HostArray:
    n_pairs = len(earlier) * len(later)
    if not (n_pairs and table.sizes):
        return known[:0]
    listed, n_listed = cp.empty((n_pairs, known.shape[1]), np.uint64), cp.zeros(1, np.int32)
    lists = map(to_device, bitsets.listed(bitsets.unpacked(known, len(table.sizes))))
    tile = earlier.start, len(earlier), later.start, len(later)
    arguments = *_arrays(table), tile, *lists, listed, n_listed
    launch(_list_differences, _blocks(n_pairs), arguments)
    sets = bitsets.distinct(listed[: n_listed.get()[0].item()].get())
    return sets[sets.any(axis=1)]


def relieff_neighbours(table: EncodedTable, rows: Array, queries: Array, k: int) -> NeighbourDiffs:
    """Two passes over the pairs: one finds how far the neighbours reach, and one weighs them."""
    n_attributes, n_blocks = len(table.sizes), _blocks(len(rows) * table.n_rows)
    pairs = *_arrays(table), (len(rows), table.n_rows)
    histogram = cp.zeros((len(rows), table.n_classes, n_attributes + 1), COUNT)
    numerators = cp.zeros((len(rows), table.n_classes, n_attributes), COUNT)
    launch(_count_distances, n_blocks, (*pairs, rows, queries, histogram))
    by_distance, denominators = tie_weights(histogram.get(), k)
    launch(_weigh_neighbours, n_blocks, (*pairs, queries, to_device(by_distance), numerators))
    return NeighbourDiffs(numerators.get(), denominators)


def vdm_moments(table: EncodedTable, distances: ValueDistances) -> HostArray:
    n_right = table.n_rows - distances.first_row
    n_blocks = min(_blocks(len(distances.gaps) * n_right), pair_bounds.SUMMING_THREADS // THREADS)
    sums = cp.zeros((N_SUMS, n_blocks * THREADS), np.float64)
    shape = distances.first_row, n_right, distances.n_chosen
    centres = tuple(map(float, distances.centres))
    arrays = map(to_device, (distances.gaps, distances.attributes, distances.starts))
    launch(_sum_powers, n_blocks, (*_arrays(table), shape, centres, *arrays, sums))
    return sums.get().sum(axis=1)


def _arrays(table: EncodedTable) -> tuple[Array, Array, Array]:
    weights = cp.zeros(0, WEIGHT) if table.weights is None else table.weights
    return table.codes, table.classes, weights


def _blocks(n_pairs: int) -> int:
    return min(-(-n_pairs // (THREADS * PAIRS_A_THREAD)), MAX_BLOCKS)


def launch(kernel: Any, n_blocks: int, arguments: tuple[Any, ...]) -> None:
    """Run a kernel on the current device and wait for it, unless the grid is empty."""
    if not n_blocks:
        return
    n_compiled = len(kernel.overloads)
    # Numba has a current device of its own, and warns of the small grids of small tables.
    with numba_faults(), cuda.gpus[cp.cuda.Device().id]:
        with _launching, compiling(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*Grid size")
            kernel[n_blocks, THREADS](*arguments)
        cuda.synchronize()
    if len(kernel.overloads) > n_compiled:
        gc.collect()  # compiling leaves our frames in cycles, and with them the table
