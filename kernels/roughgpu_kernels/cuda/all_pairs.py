"""The kernels that visit every pair of rows in a tile. Only this module uses Numba CUDA.

CuPy owns the memory, and both libraries work on the current device's default stream.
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

from roughgpu_kernels.common import bitsets, memory_bounds
from roughgpu_kernels.common.distances import N_SUMS, ValueDistances
from roughgpu_kernels.common.neighbours import NeighbourDiffs, shares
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
    found: Array,
    n_found: Array,
) -> None:
    """Append to ``found`` the set on which each pair differs, unless it holds a known one.

    Threads stride over the pairs of a tile, so that a warp reads one of our rows and a run of
    theirs. Known set c is ``known[starts[c] : starts[c + 1]]``. Empty weights stand for ones.
    ``found`` has room for every pair, and the order in it is unspecified.
    """
    our_start, n_ours, their_start, n_theirs = tile
    for pair in range(cuda.grid(1), n_ours * n_theirs, cuda.gridsize(1)):
        i, j = our_start + pair // n_theirs, their_start + pair % n_theirs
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
            place = cuda.atomic.add(n_found, 0, 1)
            for w in range(found.shape[1]):
                word = np.uint64(0)
                for a in range(64 * w, min(64 * w + 64, codes.shape[0])):
                    if codes[a, i] != codes[a, j]:
                        word |= np.uint64(1) << np.uint64(a - 64 * w)
                found[place, w] = word


def count_distances(
    codes: Array,
    classes: Array,
    weights: Array,
    shape: tuple[int, int],
    rows: Array,
    ours: Array,
    histogram: Array,
) -> None:
    """Add the other rows to ``histogram[i, class, distance]``. ``ours[:, i]`` is row ``rows[i]``.

    Threads stride over the pairs, so that a warp reads one row of the table and a run of ours,
    and adds to different counters.
    """
    n_ours, n_theirs = shape
    for pair in range(cuda.grid(1), n_ours * n_theirs, cuda.gridsize(1)):
        i, j = pair % n_ours, pair // n_ours
        distance = 0
        for a in range(codes.shape[0]):
            if ours[a, i] != codes[a, j]:
                distance += 1
        weight = np.int64(weights[j] if len(weights) else 1) - np.int64(rows[i] == j)
        cuda.atomic.add(histogram, (i, classes[j], distance), weight)


def weigh_neighbours(
    codes: Array,
    classes: Array,
    weights: Array,
    shape: tuple[int, int],
    ours: Array,
    by_distance: Array,
    numerators: Array,
) -> None:
    """Add each row's share to the attributes on which it differs. Threads are as above."""
    n_ours, n_theirs = shape
    for pair in range(cuda.grid(1), n_ours * n_theirs, cuda.gridsize(1)):
        i, j = pair % n_ours, pair // n_ours
        distance = 0
        for a in range(codes.shape[0]):
            if ours[a, i] != codes[a, j]:
                distance += 1
        amount = by_distance[i, classes[j], distance] * np.int64(weights[j] if len(weights) else 1)
        for a in range(codes.shape[0] if amount else 0):
            if ours[a, i] != codes[a, j]:
                cuda.atomic.add(numerators, (i, classes[j], a), amount)


def sum_powers(
    codes: Array,
    classes: Array,
    weights: Array,
    shape: tuple[int, int, int],
    centres: tuple[float, float],
    lines: Array,
    attributes: Array,
    starts: Array,
    sums: Array,
) -> None:
    """Leave in ``sums[:, thread]`` the sums of ``distances`` over each thread's pairs.

    Threads stride over the pairs, so that a warp reads one line of gaps and a run of rows.
    """
    first_row, n_theirs, n_chosen = shape
    x1 = x2 = x3 = x4 = y1 = y2 = y3 = y4 = xy = 0.0
    thread = cuda.grid(1)
    for pair in range(thread, lines.shape[0] * n_theirs, cuda.gridsize(1)):
        i, j = pair // n_theirs, first_row + pair % n_theirs
        if j <= first_row + i:
            continue
        chosen = everything = 0.0
        for k in range(len(attributes)):
            everything += lines[i, starts[k] + codes[attributes[k], j]]
            if k < n_chosen:
                chosen = everything
        x = 1 / (1 + math.exp(-math.sqrt(everything))) - centres[0]
        y = 1 / (1 + math.exp(-math.sqrt(chosen))) - centres[1]
        weight = (
            np.float64(weights[first_row + i]) * np.float64(weights[j]) if len(weights) else 1.0
        )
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
    table: EncodedTable, ours: range, theirs: range, known: HostArray
) -> HostArray:
    n_pairs = len(ours) * len(theirs)
    if not (n_pairs and table.sizes):
        return known[:0]
    found, n_found = cp.empty((n_pairs, known.shape[1]), np.uint64), cp.zeros(1, np.int32)
    lists = map(to_device, bitsets.listed(bitsets.unpacked(known, len(table.sizes))))
    tile = ours.start, len(ours), theirs.start, len(theirs)
    arguments = *_arrays(table), tile, *lists, found, n_found
    launch(_list_differences, _blocks(n_pairs), arguments)
    sets = bitsets.distinct(found[: n_found.get()[0].item()].get())
    return sets[sets.any(axis=1)]


def relieff_neighbours(table: EncodedTable, rows: Array, ours: Array, k: int) -> NeighbourDiffs:
    """Two passes over the pairs: one finds how far the neighbours reach, and one weighs them."""
    n_attributes, n_blocks = len(table.sizes), _blocks(len(rows) * table.n_rows)
    pairs = *_arrays(table), (len(rows), table.n_rows)
    histogram = cp.zeros((len(rows), table.n_classes, n_attributes + 1), COUNT)
    numerators = cp.zeros((len(rows), table.n_classes, n_attributes), COUNT)
    launch(_count_distances, n_blocks, (*pairs, rows, ours, histogram))
    by_distance, denominators = shares(histogram.get(), k)
    launch(_weigh_neighbours, n_blocks, (*pairs, ours, to_device(by_distance), numerators))
    return NeighbourDiffs(numerators.get(), denominators)


def vdm_moments(table: EncodedTable, gaps: ValueDistances) -> HostArray:
    n_theirs = table.n_rows - gaps.first_row
    n_blocks = min(_blocks(len(gaps.lines) * n_theirs), memory_bounds.SUMMING_THREADS // THREADS)
    sums = cp.zeros((N_SUMS, n_blocks * THREADS), np.float64)
    shape, centres = (gaps.first_row, n_theirs, gaps.n_chosen), tuple(map(float, gaps.centres))
    asked = map(to_device, (gaps.lines, gaps.attributes, gaps.starts))
    launch(_sum_powers, n_blocks, (*_arrays(table), shape, centres, *asked, sums))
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
