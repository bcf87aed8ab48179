"""Encodes a column from the weights of ranges of its values, with the rules of the whole column.

A range stands in as its least value, which carries its weight, and its greatest. If it lies at a
cut or at an end, it is *open*: it must be split and counted again, until those are single values.
The cuts are then the whole column's, since no rule for them looks at the values between.
"""

from typing import NamedTuple

import numpy as np

from roughgpu.columns.source import Numbers
from roughgpu.encoding.bins.hidden_classes import Search, rare_rows
from roughgpu_kernels.table import COUNT, HostArray


class ClassCells(NamedTuple):
    """The weight of pairs of a range and a class. The place after the last is for missing cells."""

    places: HostArray
    classes: HostArray
    weights: HostArray


def stand_in(
    lows: HostArray, highs: HostArray, weights: HostArray, missing: int
) -> tuple[Numbers, HostArray]:
    """A column and its weights: the least values, the greatest ones, and last a missing cell."""
    is_wide, n = highs > lows, len(lows)
    values = np.concatenate([lows, highs, lows[:1] if n else np.zeros(1, lows.dtype)])
    counts = np.concatenate([weights - is_wide, is_wide, [missing]], dtype=COUNT)
    return Numbers(values, None, np.arange(2 * n + 1) == 2 * n), counts


def lie_at_edges(codes: HostArray) -> HostArray:
    """Which ranges the cuts depend on, given the codes of the stand-in column."""
    n = len(codes) // 2
    of_lows, of_highs = codes[:n], codes[n:-1]
    is_edge = (of_lows != of_highs) | np.append(of_highs[:-1] != of_lows[1:], True)
    is_edge[[0, min(1, n - 1), n - 2]] = True  # beside the ends, which may be infinite
    return is_edge


def search_further(
    lows: HostArray,
    weights: HostArray,
    bins: HostArray,
    cells: ClassCells,
    n_bins: int,
    are_counts: bool = True,
) -> tuple[list[int], HostArray]:
    """The ranges that start further bins for rare classes, and which ranges that depends on.

    ``bins`` has the quantile bin of each range, and ``n_bins`` is the number that was asked for.
    """
    is_visited = np.zeros(len(lows), bool)
    if (rare := rare_rows(cells.classes, cells.weights, are_counts)) is None:
        return [], is_visited
    values = lows.view(np.int64) if lows.dtype.kind in "mM" else lows
    search = Search(values, weights, np.flatnonzero(np.diff(bins)) + 1, rare)
    places, bins = cells.places, np.append(bins, int(bins[-1]) + 1)
    starts = search.further_starts(bins[places].take, lambda rows: values[places[rows]], n_bins)
    is_visited[search.visited] = True
    return starts, is_visited
