"""Plans the tests of agreement. Each takes the first of four ways that suits it.

1. A histogram over the keys of its attributes. Any such tests share their launches.
2. Tiles of the mixed blocks, which are numbered once for a run of tests.
3. A histogram over those blocks.
4. Hashing their rows by block, value and class, one test at a time.
"""

import cupy as cp
import numpy as np

from roughgpu_kernels.common import agreement
from roughgpu_kernels.cuda.counting import Counting, Subsets
from roughgpu_kernels.cuda.grouping import Grouping, MixedBlocks
from roughgpu_kernels.cuda.launch import fetched_sums, upload
from roughgpu_kernels.cuda.tiles import split_in_tiles, suit_tiles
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
            mixed = self._grouping.mixed_blocks(given)
            sums[others[run]] = self.within(mixed, tests[others[run], -1])
            del mixed  # before the next are numbered
        return sums

    def within(self, mixed: MixedBlocks, tested: HostArray) -> HostArray:
        """The tests of some attributes within the same blocks."""
        sums, grouping = np.zeros((len(tested), 3), COUNT), self._grouping
        if mixed.n_blocks:
            tiled = suit_tiles(grouping, mixed, tested)
            sums[tiled] = split_in_tiles(grouping, mixed, tested[tiled], scale=self._scale)
            max_bins = max(self._tuning.histogram_bins, self._counting.max_counters)
            fit = self._fit(tested, mixed.n_blocks, max_bins) & ~tiled
            sums[fit] = self._of_histograms(tested[fit, None], mixed.n_blocks, mixed.numbers)
            if (wide := ~(tiled | fit)).any():
                sums[wide] = self._of_rows(mixed, tested[wide].tolist())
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
        self._launcher.run_jobs(
            "test_histograms",
            len(tests),
            most_blocks,
            *(counts, self._grouping.sizes, *subsets, self._table.n_classes, self._scale, totals),
        )
        return fetched_sums(totals)

    def _of_rows(self, mixed: MixedBlocks, tested: Attributes) -> HostArray:
        grouping, n_rows, n_blocks = self._grouping, self._table.n_rows, mixed.n_blocks
        with_class = grouping.weighed(grouping.groups(grouping.blocks([], n_rows, mixed)))
        shared = self._launcher.shared_size(n_blocks * N_BLOCK_SUMS, 8)

        def test(attribute: int) -> HostArray:
            refined = grouping.blocks([attribute], n_rows, mixed)
            with_both = grouping.weighed(grouping.groups(refined))
            mates = grouping.weighed(refined), with_class, with_both
            sums, totals = cp.zeros((n_blocks, N_BLOCK_SUMS), np.uint64), cp.zeros(3, np.uint64)
            self._launcher.run(
                "sum_mates",
                n_rows,
                *(mixed.numbers, *mates, self._table.weights, n_rows, n_blocks, shared, sums),
                shared_bytes=8 * shared,
            )
            self._launcher.run("test_blocks", n_blocks, sums, n_blocks, self._scale, totals)
            return fetched_sums(totals)

        return np.array([test(attribute) for attribute in tested])
