"""Sums the powers of VDM distances between rows, as ``common.distances`` defines them."""

import math

import numpy as np

from roughgpu_kernels.common.distances import N_SUMS, ValueDistances
from roughgpu_kernels.cpu.passes import Passes
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import HostArray

TILE = 2048
ROWS_TOGETHER = 8  # rows of the run that share one read of the table


def vdm_moments(passes: Passes, distances: ValueDistances) -> HostArray:
    def add(run: tuple[int, int]) -> HostArray:
        sums, gaps = np.zeros(N_SUMS), distances.gaps[slice(*run)]
        part = distances._replace(first_row=distances.first_row + run[0], gaps=gaps)
        _sum_powers(passes.table.codes, passes.weights, passes.table.n_rows, part, sums)
        return sums

    runs = chunks(len(distances.gaps), ROWS_TOGETHER)
    return np.add.reduce(parallel_map(add, runs, passes.threads))


@inlined
def _add_gaps(gaps: HostArray, column: HostArray, totals: HostArray) -> None:
    for j in range(len(totals)):
        totals[j] += gaps[column[j]]


@kernel
def _sum_powers(
    codes: HostArray, weights: HostArray, n_rows: int, distances: ValueDistances, sums: HostArray
) -> None:
    """Add the pairs of each row of a run with the later rows to the (N_SUMS,) float64 sums."""
    first_row, gaps, attributes, starts, n_chosen, centres = distances
    chosen, others = np.empty(TILE), np.empty(TILE)
    for low in range(first_row + 1, n_rows, TILE):
        high = min(low + TILE, n_rows)
        for i in range(min(len(gaps), high - 1 - first_row)):
            start = max(low, first_row + i + 1)
            chosen[:], others[:] = 0, 0
            for k in range(len(attributes)):
                totals = (chosen if k < n_chosen else others)[: high - start]
                _add_gaps(gaps[i, starts[k] :], codes[attributes[k], start:high], totals)
            x1 = x2 = x3 = x4 = y1 = y2 = y3 = y4 = xy = 0.0
            for j in range(high - start):
                x = 1 / (1 + math.exp(-math.sqrt(chosen[j] + others[j]))) - centres[0]
                y = 1 / (1 + math.exp(-math.sqrt(chosen[j]))) - centres[1]
                weight = float(weights[start + j]) if len(weights) else 1.0
                u, v = weight * x, weight * y
                x1, x2, x3, x4 = x1 + u, x2 + u * x, x3 + u * x * x, x4 + u * x * x * x
                y1, y2, y3, y4 = y1 + v, y2 + v * y, y3 + v * y * y, y4 + v * y * y * y
                xy += u * y
            weight = float(weights[first_row + i]) if len(weights) else 1.0
            for k, total in enumerate((x1, x2, x3, x4, y1, y2, y3, y4, xy)):
                sums[k] += weight * total
