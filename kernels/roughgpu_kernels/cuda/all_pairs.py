"""Launches the Numba CUDA kernels, which visit pairs of rows. It is imported only when used.

CuPy owns the memory. An ``Array`` is on the current device.
"""

import gc
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cupy as cp
import numpy as np

from roughgpu_kernels.common import bitsets, pair_bounds
from roughgpu_kernels.common.distances import N_SUMS, ValueDistances
from roughgpu_kernels.common.neighbours import BITS, NeighbourDiffs
from roughgpu_kernels.cuda.faults import numba_faults
from roughgpu_kernels.cuda.memory import to_device
from roughgpu_kernels.table import COUNT, WEIGHT, Array, EncodedTable, HostArray

THREADS = 128
WARPS = 1 << 14
"""About how many warps share a walk over the rows: several waves of the largest device."""
MIN_RUN = 8
"""The fewest strips that a warp takes."""
FIRST_STRIPS = 512
"""The most strips that are counted before anything is known of how far the neighbours reach."""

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


def do_nothing() -> None:
    """A kernel whose launch shows that Numba can compile, link and load one."""


with compiling():
    from numba import cuda

    from roughgpu_kernels.cuda import pair_kernels, sum_kernels
    from roughgpu_kernels.cuda.numba_cache import cached
    from roughgpu_kernels.cuda.pair_kernels import GROWTH, PANEL, SIDE, WARP

    _do_nothing = cuda.jit(do_nothing)
    _pack_planes = cached(pair_kernels.pack_planes)
    _list_differences = cached(pair_kernels.list_differences)
    _count_distances = cached(pair_kernels.count_distances)
    _find_reach = cached(pair_kernels.find_reach)
    _weigh_neighbours = cached(pair_kernels.weigh_neighbours)
    _sum_scores = cached(sum_kernels.sum_scores)
    _sum_powers = cached(sum_kernels.sum_powers)


class DeviceDiffs(NeighbourDiffs):
    """They stay on the device, and only the sums of their scores come back."""

    def score_sums(self, factors: HostArray, weights: HostArray) -> HostArray:
        n_queries, _, n_attributes = self.numerators.shape
        n_threads = -(-n_queries // sum_kernels.QUERIES_TOGETHER) * n_attributes
        with self.numerators.device:
            sums = cp.zeros((2, n_attributes), COUNT)
            arguments = *self, to_device(factors), to_device(weights), 2.0**BITS, sums
            launch(_sum_scores, n_threads, *arguments)
            return sums.get()


def probe() -> None:
    launch(_do_nothing, 1, waits=True)


def bit_planes(table: EncodedTable, rows: Array | None = None) -> Array:
    """The planes of some uint32 rows, or of all."""
    n_rows, rows = (table.n_rows, cp.empty(0, np.uint32)) if rows is None else (len(rows), rows)
    planes = cp.empty(pair_bounds.planes_shape(table, n_rows), np.uint64)
    launch(_pack_planes, planes.size, table.codes, rows, n_rows, planes)
    return planes


def discernibility_sets(
    table: EncodedTable, planes: Array, earlier: range, later: range, known: HostArray
) -> HostArray:
    n_pairs = len(earlier) * len(later)
    if not (n_pairs and table.sizes):
        return known[:0]
    listed, n_listed = cp.empty((n_pairs, known.shape[1]), np.uint64), cp.zeros(1, np.int32)
    n_panels = earlier[-1] // PANEL - earlier[0] // PANEL + 1
    n_strips = later[-1] // SIDE - later[0] // SIDE + 1
    tile = earlier.start, earlier.stop, later.start, later.stop
    arguments = _rows(table, planes), tile, *map(to_device, _by_word(known)), listed, n_listed
    launch(_list_differences, n_panels * n_strips * WARP, *arguments)
    sets = bitsets.distinct(listed[: n_listed.get()[0].item()].get())
    return sets[sets.any(axis=1)]


def relieff_neighbours(table: EncodedTable, planes: Array, rows: Array, k: int) -> DeviceDiffs:
    """Two passes over the pairs: one finds how far the neighbours reach, and one weighs them.

    The first takes ever denser samples of the rows. Each counts only the rows within the reach
    that the samples before it leave, so few pairs need an atomic. The host waits once.
    """
    queries, n_attributes, n_classes = bit_planes(table, rows), len(table.sizes), table.n_classes
    pairs, n_padded = (_rows(table, planes), queries), len(queries) * PANEL
    histogram = cp.zeros((n_classes, n_attributes + 1, n_padded), np.int32)
    reach = cp.empty((n_classes, n_padded), np.int32)
    portions = cp.empty((n_classes, 2, n_padded), np.int32)
    numerators = cp.zeros((len(rows), n_classes, n_attributes), COUNT)
    denominators = cp.empty((len(rows), n_classes), COUNT)
    find_reach = _find_reach, reach.size, histogram, k, reach, portions, denominators

    n_strips, steps = -(-table.n_rows // SIDE), [1]
    while n_strips > FIRST_STRIPS * steps[0]:
        steps.insert(0, GROWTH * steps[0])
    launch(*find_reach)
    for step in steps:
        n_threads, run = _shared_out(len(queries), n_taken := -(-n_strips // step))
        walk = step, n_taken, run, int(step < steps[0])
        launch(_count_distances, n_threads, *pairs, walk, reach, rows, histogram)
        launch(*find_reach)
    n_threads, run = _shared_out(len(queries), n_strips)
    launch(_weigh_neighbours, n_threads, *pairs, run, reach, portions, numerators, waits=True)
    return DeviceDiffs(numerators, denominators)


def vdm_moments(table: EncodedTable, distances: ValueDistances) -> HostArray:
    n_parts = -(-len(distances.gaps) // sum_kernels.ROWS_TOGETHER)
    n_jobs = n_parts * (table.n_rows - distances.first_row)
    n_threads = min(-(-n_jobs // (2 * THREADS)) * THREADS, pair_bounds.SUMMING_THREADS)
    sums = cp.zeros((N_SUMS, n_threads), np.float64)
    shape = distances.first_row, len(distances.gaps), table.n_rows, distances.n_chosen
    layout = np.column_stack([distances.attributes, distances.starts]).astype(np.uint32)
    arrays = map(to_device, (_in_lines(distances.gaps), layout))
    arguments = shape, tuple(map(float, distances.centres)), *arrays
    launch(_sum_powers, n_threads, table.codes, _weights(table), *arguments, sums)
    return sums.get().sum(axis=1)


def _weights(table: EncodedTable) -> Array:
    return cp.empty(0, WEIGHT) if table.weights is None else table.weights


def _rows(table: EncodedTable, planes: Array) -> pair_kernels.Rows:
    return planes, table.classes, _weights(table), table.n_rows


def _by_word(sets: HostArray) -> tuple[HostArray, HostArray]:
    """Sets in the order of their word, then those of several words, and where each kind starts."""
    n_words, is_used = sets.shape[1], sets != 0
    words = np.where(is_used.sum(axis=1) > 1, n_words, is_used.argmax(axis=1))
    order = words.argsort(kind="stable")
    return sets[order], words[order].searchsorted(np.arange(n_words + 1))


def _in_lines(gaps: HostArray) -> HostArray:
    """The gaps of ``ValueDistances`` as ``sum_powers`` reads them."""
    (n_run, n_values), line = gaps.shape, sum_kernels.LINE
    n_lines = -(-n_values // line)
    lines = np.pad(gaps, [(0, 0), (0, n_lines * line - n_values)]).reshape(n_run, n_lines, line)
    return np.append(lines.swapaxes(0, 1), np.zeros(sum_kernels.ROWS_TOGETHER * line))


def _shared_out(n_panels: int, n_strips: int) -> tuple[int, int]:
    """The threads that compare some panels with some strips, and the strips that a warp takes."""
    run = max(n_panels * n_strips // WARPS, MIN_RUN)
    return n_panels * -(-n_strips // run) * WARP, run


def launch(kernel: Any, n_threads: int, *arguments: Any, waits: bool = False) -> None:
    """Start a kernel on the current device, in whole blocks, unless there are no threads."""
    if not n_threads:
        return
    n_compiled = len(kernel.overloads)
    # Numba has a current device of its own, and warns of the small grids of small tables.
    with numba_faults(), cuda.gpus[cp.cuda.Device().id]:
        with _launching, compiling(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*Grid size")
            kernel[-(-n_threads // THREADS), THREADS](*arguments)
        # Numba uses the default stream, which another stream of CuPy's need not wait for.
        if waits or cp.cuda.get_current_stream().ptr:
            cuda.synchronize()
    if len(kernel.overloads) > n_compiled:
        gc.collect()  # compiling leaves our frames in cycles, and with them the table
