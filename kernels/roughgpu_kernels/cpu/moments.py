"""The kernel that sums the powers of distances between rows, as ``distances`` defines them."""

import math

import numpy as np

from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.table import HostArray

TILE = 2048


@inlined
def _add_gaps(line: HostArray, column: HostArray, totals: HostArray) -> None:
    for j in range(len(totals)):
        totals[j] += line[column[j]]


@kernel
def sum_powers(
    codes: HostArray,
    weights: HostArray,
    n_rows: int,
    first_row: int,
    lines: HostArray,
    attributes: HostArray,
    starts: HostArray,
    n_chosen: int,
    centres: tuple[float, float],
    sums: HostArray,
) -> None:
    """Add the pairs of each row of a run with the later rows. Empty weights stand for ones."""
    chosen, others = np.empty(TILE), np.empty(TILE)
    for low in range(first_row + 1, n_rows, TILE):
        high = min(low + TILE, n_rows)
        for i in range(min(len(lines), high - 1 - first_row)):
            start = max(low, first_row + i + 1)
            chosen[:], others[:] = 0, 0
            for k in range(len(attributes)):
                totals = (chosen if k < n_chosen else others)[: high - start]
                _add_gaps(lines[i, starts[k] :], codes[attributes[k], start:high], totals)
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
