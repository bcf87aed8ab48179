"""ReliefF: how much more an attribute differs from near rows of other classes than of the same."""

import warnings
from time import perf_counter
from typing import Any

import numpy as np

from roughgpu import progress
from roughgpu.errors import SlowWarning
from roughgpu.wording import duration
from roughgpu_kernels.encoded import COUNT, HostArray, to_host
from roughgpu_kernels.protocol import Backend

BATCH_CELLS = 1 << 20
"""The most rows, times classes and attributes, whose neighbours are held at once."""
BATCH_PAIRS = 1 << 26
SLOW_SECONDS = 20
OFFERED_ROWS = 1000
BITS = 30
"""Scores are summed as two whole numbers of this many bits, so the order of rows has no say."""


def relieff(backend: Backend, k: int, sample: int | None, rng: Any) -> HostArray:
    """The score of each attribute. A sample's rows have their neighbours in the whole table."""
    backend = backend.collapse(range(len(backend.table.sizes)))
    table = backend.table
    classes, weights = (
        to_host(own)[: table.n_rows].astype(COUNT) for own in (table.classes, table.weights)
    )
    sizes = np.bincount(classes, weights, table.n_classes)
    if sample is not None and sample < weights.sum():
        drawn = rng.choice(weights.sum(), sample, replace=False, shuffle=False)
        weights = np.bincount(weights.cumsum().searchsorted(drawn, "right"))
    rows, neighbours = np.flatnonzero(weights), backend.neighbours(k)

    sums, clock = np.zeros((2, len(table.sizes)), COUNT), _Clock(len(rows))
    step = BATCH_CELLS // (table.n_classes * (len(table.sizes) + 1))
    step = max(min(step, max(BATCH_PAIRS // table.n_rows, 32)), 1)
    for start in range(0, len(rows), step):
        clock.tick(start)
        own = rows[start : start + step]
        numerators, denominators = neighbours(own)
        # Other classes count by their shares of the other rows, and a row's own class against.
        factors = sizes / np.maximum(sizes.sum() - sizes[classes[own], None], 1)
        factors[np.arange(len(own)), classes[own]] = -1
        terms = numerators / denominators.clip(1)[..., None] * factors[..., None]
        high, low = np.divmod(terms.sum(axis=1) * 2**BITS, 1)
        sums += weights[own] @ np.array([high, np.rint(low * 2**BITS)]).astype(COUNT)
    # What is beyond twelve places is rounding, which should break no tie.
    return ((sums[0] + sums[1] / 2**BITS) / 2**BITS / weights.sum()).round(12) + 0.0


class _Clock:
    """Reports progress, and says early if the work will be long."""

    def __init__(self, n_rows: int) -> None:
        self._n_rows, self._has_warned = n_rows, False
        self._first: tuple[int, float] | None = None

    def tick(self, done: int) -> None:
        progress.report("Finding nearest neighbours", done, self._n_rows)
        if self._has_warned or not done:
            return
        if self._first is None:  # the first batch may have waited for the compiler
            self._first = done, perf_counter()
            return
        taken = perf_counter() - self._first[1]
        left = taken / (done - self._first[0]) * (self._n_rows - done)
        if left > SLOW_SECONDS and taken > SLOW_SECONDS / 40:
            self._has_warned = True
            offered = min(OFFERED_ROWS, self._n_rows // 10 + 1)
            warnings.warn(
                f"ReliefF will take about {duration(left)} more, to find the neighbours of "
                f"{self._n_rows:,} different rows. For an estimate from a seeded sample, pass "
                f"sample={offered} (--sample {offered}).",
                SlowWarning,
                stacklevel=6,
            )
