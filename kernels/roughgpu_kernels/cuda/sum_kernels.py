"""The Numba CUDA kernels that add up floats. ``all_pairs.py`` launches them.

Numba's cache does not see edits to another file, so these kernels use nothing from one.
"""

import math
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numba import cuda
from numba.cuda import libdevice

Array: TypeAlias = Any

ROWS_TOGETHER = 16
"""Rows of a run that share one read of a later row's codes."""
LINE = 16
"""A row's gaps are cut into cache lines of this many values. The next row's then lie at a constant
offset, and a warp's reads for an attribute of few values fall in one or two lines."""
QUERIES_TOGETHER = 16
"""Queries whose scores a thread adds up before it uses an atomic."""
u32, u64 = np.uint32, np.uint64

Function = TypeVar("Function")


def inlined(function: Function) -> Function:
    return cuda.jit(function, device=True, forceinline=True)


def sum_scores(
    numerators: Array, denominators: Array, factors: Array, weights: Array, unit: float, sums: Array
) -> None:
    """Add ``NeighbourDiffs.score_sums`` to ``sums``, to the last bit. ``unit`` is 2 ** BITS.

    A thread takes one attribute of a few queries, and a warp takes a run of attributes.
    """
    n_queries, n_classes, n_attributes = numerators.shape
    run, a = divmod(cuda.grid(1), n_attributes)
    highs = lows = 0
    for i in range(run * QUERIES_TOGETHER, min((run + 1) * QUERIES_TOGETHER, n_queries)):
        score = 0.0
        for c in range(n_classes):
            fraction = numerators[i, c, a] / max(denominators[i, c], 1)
            score += libdevice.dmul_rn(fraction, factors[i, c])  # which is never fused with the sum
        high = libdevice.floor(score * unit)
        highs += weights[i] * np.int64(high)
        lows += weights[i] * np.int64(libdevice.rint((score * unit - high) * unit))
    cuda.atomic.add(sums, (0, a), highs)
    cuda.atomic.add(sums, (1, a), lows)


@inlined
def _add_gaps(codes: Array, gaps: Array, n_run: int, layout: Array, totals: Array) -> None:
    """Add the gaps from a few rows of the run to a later row, for a part of the layout."""
    k = u64(0)
    while k < u64(len(layout)):
        line, place = divmod(u32(layout[k, 1] + codes[layout[k, 0]]), u32(LINE))
        first = u64(line) * u64(n_run * LINE) + u64(place)
        for i in range(ROWS_TOGETHER):
            totals[i] += gaps[first + u64(i * LINE)]
        k += u64(1)


@inlined
def _squashed(total: float) -> float:
    return libdevice.drcp_rn(1 + math.exp(-math.sqrt(total)))


def sum_powers(
    codes: Array,
    weights: Array,
    shape: tuple[int, int, int, int],
    centres: tuple[float, float],
    gaps: Array,
    layout: Array,
    sums: Array,
) -> None:
    """Sum the powers of VDM distances over each thread's pairs.

    Threads stride over the later rows of each few rows of the run, so a warp reads a run of codes.

    weights : those of the table, or empty for ones
    shape : the first row of the run, its length, the rows of the table, and ``n_chosen``
    centres : as in ``ValueDistances``
    gaps : (n_lines, n_run, LINE) float64 made flat, and then ROWS_TOGETHER lines of padding
    layout : (n_attributes, 2) uint32, the ``attributes`` and ``starts`` of ``ValueDistances``
    sums : (N_SUMS, n_threads) float64
    """
    first_row, n_run, n_rows, n_chosen = shape
    chosen = cuda.local.array(ROWS_TOGETHER, np.float64)
    others = cuda.local.array(ROWS_TOGETHER, np.float64)
    x1 = x2 = x3 = x4 = y1 = y2 = y3 = y4 = xy = 0.0
    thread, n_later = cuda.grid(1), n_rows - first_row
    for job in range(thread, -(-n_run // ROWS_TOGETHER) * n_later, cuda.gridsize(1)):
        part, later = divmod(job, n_later)
        j, start = first_row + later, part * ROWS_TOGETHER
        for i in range(ROWS_TOGETHER):
            chosen[i] = others[i] = 0.0
        _add_gaps(codes[:, u64(j)], gaps[start * LINE :], n_run, layout[:n_chosen], chosen)
        _add_gaps(codes[:, u64(j)], gaps[start * LINE :], n_run, layout[n_chosen:], others)
        for i in range(min(ROWS_TOGETHER, n_run - start, later - start)):
            x = _squashed(chosen[i] + others[i]) - centres[0]
            y = _squashed(chosen[i]) - centres[1]
            row = u64(first_row + start + i)
            weight = np.float64(weights[row]) * weights[u64(j)] if len(weights) else 1.0
            u, v = weight * x, weight * y
            x1, x2, x3, x4 = x1 + u, x2 + u * x, x3 + u * x * x, x4 + u * x * x * x
            y1, y2, y3, y4 = y1 + v, y2 + v * y, y3 + v * y * y, y4 + v * y * y * y
            xy += u * y
    for k, total in enumerate((x1, x2, x3, x4, y1, y2, y3, y4, xy)):
        sums[k, thread] = total
