"""ReliefF: how much more an attribute differs from near rows of other classes than of the same."""

import numpy as np

from roughgpu.utils.progress import Forecast
from roughgpu_kernels.common import memory_bounds, pair_bounds
from roughgpu_kernels.common.neighbours import BITS
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import COUNT, EncodedTable, HostArray, device_of, to_device_of, to_host

BATCH_ENTRIES = 1 << 20
"""The most rows, times classes and attributes, whose neighbours are held at once."""
HOST_PAIRS, DEVICE_PAIRS = 1 << 26, 1 << 35
"""The pairs of a batch. Progress is reported, and Ctrl-C is heard, between batches."""
OFFERED_ROWS = 1000


def relieff(backend: Backend, k: int, drawn: HostArray | None) -> HostArray:
    """The score of each attribute, from all rows or from those at some positions by weight.

    Rows that were drawn have their neighbours in the whole table.
    """
    backend = backend.collapse(backend.all_attributes)
    rows, classes, weights = _queries(backend.table, drawn)
    sizes, neighbours = np.array(backend.class_sizes, float), backend.relieff_neighbours(k)

    offered = min(OFFERED_ROWS, len(rows) // 10 + 1)
    advice = f"For an estimate from a seeded sample, pass sample={offered} (--sample {offered})."
    sums = np.zeros((2, len(backend.sizes)), COUNT)
    forecast = Forecast("ReliefF", len(rows), advice)
    n_pairs = DEVICE_PAIRS if backend.table.on_device else HOST_PAIRS
    step = min(_max_queries(backend), max(n_pairs // backend.n_rows, 32))
    for start in range(0, len(rows), step):
        forecast.report(start)
        batch = slice(start, start + step)
        # Other classes count by their fractions of the other rows, and a row's own class against.
        factors = sizes / np.maximum(sizes.sum() - sizes[classes[batch], None], 1)
        factors[np.arange(len(factors)), classes[batch]] = -1
        sums += neighbours(rows[batch]).score_sums(factors, weights[batch])
    # What is beyond twelve places is rounding, which should break no tie.
    return ((sums[0] + sums[1] / 2**BITS) / 2**BITS / weights.sum()).round(12) + 0.0


def relieff_room(table: EncodedTable) -> int:
    batch = pair_bounds.relieff_neighbours(table, _max_queries(table))
    return memory_bounds.copy(table, table.n_rows) + batch


def _queries(table: EncodedTable, drawn: HostArray | None) -> tuple[HostArray, ...]:
    """The rows of a collapsed table that are scored, their classes, and how often each counts."""
    if drawn is None:
        return np.arange(table.n_rows), table.host_classes(), table.host_weights().astype(COUNT)
    assert table.weights is not None
    with device_of(table.weights):
        ends = table.weights.cumsum(dtype=COUNT)
        places = ends.searchsorted(to_device_of(ends, drawn), "right")
        rows, firsts, weights = np.unique(to_host(places), return_index=True, return_counts=True)
        return rows, to_host(table.classes[places])[firsts], weights


def _max_queries(table: EncodedTable | Backend) -> int:
    """The most rows whose neighbours are held at once."""
    return min(max(BATCH_ENTRIES // (table.n_classes * (len(table.sizes) + 1)), 1), table.n_rows)
