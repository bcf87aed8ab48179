"""Plans the counts: histograms of many subsets in one launch, and pair counts from their groups."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cupy as cp
import numpy as np

from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.common.agreement import batches
from roughgpu_kernels.common.measures import Disorder, PairCounts
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.cuda.grouping import Grouping, MixedBlocks
from roughgpu_kernels.cuda.launch import fetched_sums, no_rows, upload, upload_together
from roughgpu_kernels.table import COUNT, RUN, Array, Attributes, HostArray, padded

N_TOTALS = 7
"""The last six fields of ``PairCounts``, and the rows."""
BATCH_SUBSETS = 1024
"""The most subsets in one launch, which bounds the memory of their lists."""


class Subsets(NamedTuple):
    """Some subsets of the attributes, as the int64 device arrays that ``count_bins`` reads."""

    attributes: Array
    starts: Array
    offsets: Array


class _Groups(NamedTuple):
    """What ``tally_groups`` reads. The counters of histograms need just the first two."""

    weights: Array
    offsets: Array
    blocks: Array = None
    classes: Array = None
    heads: Array = None
    following: Array = None


class Counting:
    """The table's device must be the current one."""

    def __init__(self, grouping: Grouping, logarithms: Array) -> None:
        self._grouping, self._table, self._launcher = grouping, grouping.table, grouping.launcher
        self._tuning, self.logarithms = self._launcher.tuning, logarithms
        self.max_counters = min(self._tuning.counters_a_row * self._table.n_rows, 2**31)
        k = self._table.n_classes
        self._width = k * k + k + N_TOTALS
        self._on_arrival: list[HostArray] = []

    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        if self._on_arrival:
            return [self._on_arrival[a].copy() for a in attributes]
        subsets, matrices = [[a] for a in attributes], []
        for batch in _batches([*map(self._n_bins, subsets)], self._tuning.histogram_bins):
            matrices += self._matrices(attributes[batch], self._histograms(subsets[batch])[0])
        return matrices

    def count_on_arrival(self, pieces: Iterable[tuple[int, int]]) -> None:
        """Count each column by class while the next is uploaded. Most methods ask for that first.

        ``pieces`` is ``transfer.in_pieces`` of the table's codes.
        """
        table, n_counted, histograms = self._table, 0, []
        fit = sum(table.sizes) * table.n_classes <= self._tuning.histogram_bins
        for _, n_bytes in pieces:
            if fit and (whole := range(n_counted, n_bytes // table.codes[0].nbytes)):
                histograms.append((whole, self._histograms([[a] for a in whole])[0]))
                n_counted = whole.stop
        self._on_arrival = [matrix for run in histograms for matrix in self._matrices(*run)]

    def mask_counts(self, masks: Array) -> HostArray:
        table, starts = self._table, [0, *itertools.accumulate(self._table.sizes)]
        counts = cp.zeros((len(masks), starts[-1]), np.uint32)
        if counts.size:
            shared = self._launcher.shared_size(max(table.sizes), 4)
            self._launcher.run_jobs(
                "count_masked",
                len(masks) * len(table.sizes),
                -(-table.n_rows // RUN),
                *(*self._grouping.codes, len(table.sizes), upload(starts, COUNT)),
                *(upload(masks, np.uint64), masks.shape[1], table.weights, shared, counts),
                shared_bytes=4 * shared,
            )
        return counts.get().astype(COUNT)

    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        return [counts for counts, _ in self._tallied(subsets, None)]

    def measure_splits(self, mixed: MixedBlocks, candidates: Attributes) -> list[Disorder]:
        """The disorder that each candidate leaves in some mixed blocks."""
        step = memory_bounds.COUNTERS // self._width + 1
        return [
            counts.disorder(n_rows)
            for start in range(0, len(candidates), step)
            for counts, n_rows in self._tallied([[a] for a in candidates[start:][:step]], mixed)
        ]

    def leaf_counts(self, tree: Tree, attributes: Attributes, by_class: bool) -> HostArray:
        table, grouping = self._table, self._grouping
        classes, n_classes = (table.classes, table.n_classes) if by_class else (None, 1)
        n_keys = n_classes * tree.n_leaves
        sizes = [n_keys * table.sizes[a] for a in attributes]
        roots, *plan = upload_together(tree.roots, attributes, [0, *itertools.accumulate(sizes)])
        nodes = upload(tree.nodes) if tree.depth else None
        keys, counts = cp.empty(padded(table.n_rows), np.uint32), cp.zeros(sum(sizes), np.uint32)
        self._launcher.run(
            "route_rows",
            len(keys),
            *(*grouping.codes, table.n_rows, grouping.sizes, roots, len(roots)),
            *(nodes, len(tree.nodes), tree.depth, tree.n_leaves, classes, table.weights, keys),
        )
        shared = self._launcher.shared_size(max(sizes), 4, len(sizes) * table.n_rows)
        self._launcher.run_jobs(
            "count_leaves",
            len(sizes),
            len(keys) // RUN,
            *(*grouping.codes, *plan, keys, n_keys, table.weights, shared, counts),
            shared_bytes=4 * shared,
        )
        on_host: HostArray = counts.get().astype(COUNT)
        return on_host.reshape(-1, n_classes, tree.n_leaves)

    def count_bins(self, subsets: Subsets, n_bins: int, most_bins: int, leading: Array) -> Array:
        """The (n_bins,) uint32 histograms of some subsets, none of which has over ``most_bins``."""
        table, counts = self._table, cp.zeros(n_bins, np.uint32)
        n_subsets = len(subsets.starts) - 1
        shared = self._launcher.shared_size(most_bins, 4, n_subsets * table.n_rows)
        self._launcher.run_jobs(
            "count_bins",
            n_subsets,
            -(-table.n_rows // RUN),
            *(*self._grouping.codes, table.n_rows, self._grouping.sizes, *subsets, leading),
            *(table.classes, table.n_classes, table.weights, shared, counts),
            shared_bytes=4 * shared,
        )
        return counts

    def _tallied(
        self, subsets: Sequence[Attributes], within: MixedBlocks | None
    ) -> Iterator[tuple[PairCounts, int]]:
        """The pair counts of each subset, with the weight of the rows counted."""
        tallies = cp.zeros((len(subsets), self._width), np.uint64)
        leading, span = (within.numbers, within.n_blocks) if within else (None, 1)
        sizes = [span * self._n_bins(subset) for subset in subsets]
        for batch in _batches(sizes, min(self._tuning.histogram_bins, self.max_counters)):
            if sizes[batch.start] <= self.max_counters:
                self._tally(
                    _Groups(*self._histograms(subsets[batch], leading, span)), tallies[batch]
                )
            else:
                self._tally_blocks(subsets[batch.start], within, tallies[batch])
        return self._unpacked(fetched_sums(tallies))

    def _tally_blocks(
        self, attributes: Attributes, within: MixedBlocks | None, tally: Array
    ) -> None:
        n_rows = self._table.n_rows
        blocks = self._grouping.blocks(attributes, n_rows, within, mixed_only=bool(within))
        weights = self._grouping.group_weights(blocks)
        heads, following = no_rows(n_rows), cp.empty(n_rows, np.uint32)
        self._launcher.run("link_groups", n_rows, blocks, weights, n_rows, heads, following)
        offsets = upload([0, n_rows], COUNT)
        self._tally(_Groups(weights, offsets, blocks, self._table.classes, heads, following), tally)

    def _tally(self, items: _Groups, tallies: Array) -> None:
        """Each item meets up to one group of every class, so many classes make many launches."""
        n_items, n_classes = len(items.weights), self._table.n_classes
        shared = self._launcher.shared_size(self._width, 8)
        step = max(self._tuning.launch_pairs // n_classes, 1)
        jobs = len(tallies), min(-(-n_items // len(tallies)), step)
        for first in range(0, n_items, step):
            if first:
                cp.cuda.runtime.deviceSynchronize()  # or Ctrl-C would wait for the whole queue
            arguments = *items, first, first + step, n_classes, self.logarithms, shared, tallies
            self._launcher.run_jobs("tally_groups", *jobs, *arguments, shared_bytes=8 * shared)

    def _histograms(
        self, subsets: Sequence[Attributes], leading: Array = None, span: int = 1
    ) -> tuple[Array, Array]:
        """The uint32 rows by key and class for each subset, end to end, and their int64 offsets.

        ``leading`` is a further (n_rows,) uint32 digit of the keys, which is below ``span``.
        """
        sizes = [span * self._n_bins(subset) for subset in subsets]
        starts = [0, *itertools.accumulate(map(len, subsets))]
        offsets = [0, *itertools.accumulate(sizes)]
        plan = Subsets(*upload_together([*itertools.chain(*subsets)], starts, offsets))
        return self.count_bins(plan, offsets[-1], max(sizes, default=0), leading), plan.offsets

    def _unpacked(self, tallies: HostArray) -> Iterator[tuple[PairCounts, int]]:
        k = self._table.n_classes
        for tally in tallies:
            pairs, outvoted, (*totals, n_rows) = np.split(tally, [k * k, k * k + k])
            yield PairCounts(pairs.reshape(k, k), outvoted, *map(int, totals)), int(n_rows)

    def _matrices(self, attributes: Attributes, histograms: Array) -> list[HostArray]:
        ends = np.cumsum([self._table.sizes[a] for a in attributes])
        counts = histograms.get().astype(COUNT).reshape(-1, self._table.n_classes)
        return np.split(counts, ends[:-1])

    def _n_bins(self, attributes: Attributes) -> int:
        return math.prod(self._table.sizes[a] for a in attributes) * self._table.n_classes


def _batches(sizes: Sequence[int], max_total: int) -> Iterator[slice]:
    """As ``batches``, for sizes that may pass 64 bits, and with at most ``BATCH_SUBSETS`` each."""
    least = max_total // BATCH_SUBSETS
    return batches(np.array([min(max(size, least), max_total + 1) for size in sizes]), max_total)
