"""Plans the tests of agreement. Each takes the first of three ways that has room for it.

1. A histogram over the keys of its attributes. Any such tests share their launches.
2. A histogram over the mixed blocks, which are numbered once for a run of tests.
3. Hashing the rows by block, value and class, one test at a time.
"""

import cupy as cp
import numpy as np

from roughgpu_kernels.common import agreement
from roughgpu_kernels.cuda.counting import Counting, Subsets
from roughgpu_kernels.cuda.grouping import Grouping
from roughgpu_kernels.cuda.launch import launch, upload
from roughgpu_kernels.table import COUNT, Array, Attributes, HostArray

N_BLOCK_SUMS = 10
"""The 64-bit words of a ``BlockSums``."""


class AgreementTests:
    """The table's device must be the current one. Results are (n_tests, 3) int64 on the host."""

    def __init__(self, grouping: Grouping, counting: Counting, scale: float) -> None:
        self._grouping, self._counting, self._scale = grouping, counting, scale
        self._table, self._launcher = grouping.table, grouping.launcher
        self._tuning, self._sizes = self._launcher.tuning, np.array(self._table.sizes, COUNT)

    def sums(self, tests: HostArray) -> HostArray:
        tuning, sums = self._tuning, np.zeros((len(tests), 3), COUNT)
        n_blocks = agreement.n_keys(tests[:, :-1], self._sizes)
        max_bins = min(tuning.histogram_bins, max(self._table.n_rows, tuning.block_counters))
        by_keys = self._fit(tests[:, -1], n_blocks, max_bins)
        sums[by_keys] = self._of_histograms(tests[by_keys], n_blocks[by_keys])
        others = np.flatnonzero(~by_keys)
        for given, run in agreement.runs(tests[others]):
            sums[others[run]] = self._within_mixed_blocks(given, tests[others[run], -1])
        return sums

    def _within_mixed_blocks(self, given: Attributes, tested: HostArray) -> HostArray:
        sums = np.zeros((len(tested), 3), COUNT)
        numbers, n_blocks = self._grouping.mixed_blocks(given)
        if n_blocks:
            max_bins = max(self._tuning.histogram_bins, self._counting.max_counters)
            fit = self._fit(tested, n_blocks, max_bins)
            sums[fit] = self._of_histograms(tested[fit, None], n_blocks, numbers)
            if not fit.all():
                sums[~fit] = self._of_rows(given, tested[~fit].tolist(), numbers, n_blocks)
        return sums

    def _fit(self, tested: HostArray, n_blocks: HostArray | int, max_bins: int) -> HostArray:
        """Whether each attribute's counters are few enough, both in a block and in all."""
        widths = self._sizes[tested] * self._table.n_classes
        fit: HostArray = (widths <= self._tuning.block_counters) & (n_blocks <= max_bins // widths)
        return fit

    def _of_histograms(
        self, tests: HostArray, n_blocks: HostArray | int, numbers: Array = None
    ) -> HostArray:
        """The blocks are the keys of a test's attributes but the last, or else ``numbers``."""
        (n_tests, length), tuning = tests.shape, self._tuning
        widths = self._sizes[tests[:, -1]] * self._table.n_classes
        n_bins, sums = n_blocks * widths, np.empty((n_tests, 3), COUNT)
        # A test's plan and totals count as counters too, and so does the time to read its rows.
        least = tuning.histogram_bins * self._table.n_rows // tuning.launch_words
        costs = np.maximum(n_bins + 2 * (length + 5), least)
        for batch in agreement.batches(costs, tuning.histogram_bins):
            most_blocks = int((n_bins[batch] // widths[batch]).max())
            sums[batch] = self._of_batch(tests[batch], n_bins[batch], most_blocks, numbers)
        return sums

    def _of_batch(
        self, tests: HostArray, n_bins: HostArray, most_blocks: int, numbers: Array
    ) -> HostArray:
        starts = np.arange(0, tests.size + 1, tests.shape[1])
        plan = upload(np.concatenate([tests.ravel(), starts, [0], n_bins.cumsum()]), COUNT)
        middle = tests.size + len(starts)
        subsets = Subsets(plan[: tests.size], plan[tests.size : middle], plan[middle:])
        counts = self._counting.count_bins(subsets, int(n_bins.sum()), int(n_bins.max()), numbers)
        totals = cp.zeros((len(tests), 3), np.uint64)
        launch(
            "test_histograms",
            self._launcher.slices(len(tests), most_blocks),
            self._tuning.threads,
            *(counts, self._grouping.sizes, *subsets, self._table.n_classes, self._scale, totals),
        )
        return _fetched(totals)

    def _of_rows(
        self, given: Attributes, tested: Attributes, numbers: Array, n_blocks: int
    ) -> HostArray:
        grouping, n_rows = self._grouping, self._table.n_rows
        blocks = grouping.blocks(given, n_rows)
        with_class = grouping.weighed(grouping.groups(blocks))
        shared = self._launcher.shared_size(n_blocks * N_BLOCK_SUMS, 8)

        def test(attribute: int) -> HostArray:
            refined = grouping.refined(blocks, attribute)
            with_both = grouping.weighed(grouping.groups(refined))
            mates = grouping.weighed(refined), with_class, with_both
            sums, totals = cp.zeros((n_blocks, N_BLOCK_SUMS), np.uint64), cp.zeros(3, np.uint64)
            launch(
                "sum_mates",
                (self._launcher.grid(n_rows), 1),
                self._tuning.threads,
                *(numbers, *mates, self._table.weights, n_rows, n_blocks, shared, sums),
                shared_bytes=8 * shared,
            )
            self._launcher.run("test_blocks", n_blocks, sums, n_blocks, self._scale, totals)
            return _fetched(totals)

        return np.array([test(attribute) for attribute in tested])


def _fetched(totals: Array) -> HostArray:
    signed: HostArray = totals.get().view(COUNT)
    return signed
