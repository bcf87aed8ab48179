"""Chooses the cuts of a column of numbers, and finds the bin of each of its values."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from roughgpu.columns.indices import SLICE, take
from roughgpu.columns.source import Numbers, on_host
from roughgpu.columns.subnormals import comparable
from roughgpu.encoding.bins import discretize
from roughgpu.encoding.bins.discretize import Binning
from roughgpu.encoding.bins.hidden_classes import Search
from roughgpu.encoding.bins.mdl import mdl_values
from roughgpu.encoding.bins.quantiles import quantile_starts
from roughgpu_kernels.runtime.threads import chunks
from roughgpu_kernels.table import (
    Array,
    HostArray,
    array_module,
    code_type,
    to_device_of,
    to_host,
)

FEW_EDGES, FEW_EDGES_IN_CACHE = 32, 128
"""Up to here, comparing all cells with each edge is quicker than a binary search for each.

The second is for long columns on the host, which are compared a slice at a time.
"""


def first_cuts(
    binning: Binning, column: Numbers, weights: Array | None, distinct: Array, counts: Array
) -> tuple[Any, ...]:
    """The cuts of a method, given the column's sorted distinct values and their counts."""
    if binning.method == "given":
        return tuple(binning.cuts)
    if binning.method == "width":
        return discretize.width_cuts(to_host(distinct), binning.bins)
    if binning.method in ("auto", "quantile"):
        return discretize.cuts_before(distinct, quantile_starts(counts, binning.bins))
    if binning.method == "discernibility":
        return discretize.cuts_before(distinct, np.array(binning.starts, np.intp))

    cells = on_host(column)
    assert isinstance(cells, Numbers)
    weights = None if weights is None else to_host(weights)
    values = mdl_values(cells, to_host(binning.classes), weights, binning.is_compiled)
    return discretize.cuts_before(distinct, to_host(distinct).searchsorted(values))


def binned(values: Array, cuts: Sequence[Any], any_missing: bool) -> tuple[HostArray, Array]:
    """The least value that reaches each cut, and the bin of each value."""
    values, edges = comparable(values, discretize.thresholds(cuts, values.dtype))
    return edges, edges_reached(values, edges, code_type(len(cuts) + 1 + any_missing))


def further_cuts(
    binning: Binning,
    column: Numbers,
    distinct: Array,
    counts: Array,
    edges: HostArray,
    codes: Array,
    missing: Array | None,
) -> tuple[Any, ...]:
    """The cuts that ``auto`` adds to the quantiles, which gave the ``edges`` and the ``codes``."""
    if (rare := binning.rare()) is None:
        return ()

    def cells(array: Array, rows: Array) -> Array:
        rows = rows if column.indices is None else take(column.indices, rows)
        return take(array, rows) if isinstance(array, np.ndarray) else array[rows]

    def bins_of(rows: Array) -> Array:
        if missing is None or not missing.any().item():
            return cells(codes, rows)
        bins = cells(codes, rows).astype(np.int32)
        bins[cells(missing, rows)] = len(edges) + 1
        return bins

    quantiles = to_host(distinct.searchsorted(to_device_of(distinct, edges)))
    search = Search(distinct, counts, quantiles, rare)
    starts = search.further_starts(bins_of, partial(cells, column.values), binning.bins)
    return discretize.cuts_before(distinct, np.array(starts)) if starts else ()


def edges_reached(values: Array, edges: Array, dtype: np.dtype[Any]) -> Array:
    """For each value, how many of the sorted edges are at or below it."""
    xp = array_module(values)
    max_edges = FEW_EDGES_IN_CACHE if xp is np and len(values) >= SLICE else FEW_EDGES
    if not 0 < len(edges) <= max_edges < len(values):
        return xp.searchsorted(to_device_of(values, edges), values, side="right").astype(dtype)
    codes, edges = xp.zeros(len(values), dtype), to_host(edges)
    for start, stop in chunks(len(values), SLICE // 2 if xp is np else len(values)):
        cells, reached = values[start:stop], codes[start:stop]
        for edge in edges:
            reached += (cells >= edge).view(np.uint8)
    return codes
