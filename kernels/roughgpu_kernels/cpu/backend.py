"""The primitives on a CPU."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import final

import numpy as np

from roughgpu_kernels.common.distances import ValueDistances
from roughgpu_kernels.common.item_bits import ItemBits, Supports
from roughgpu_kernels.common.labels import FindTwin
from roughgpu_kernels.common.measures import PairCounts
from roughgpu_kernels.common.neighbours import Neighbours
from roughgpu_kernels.common.pairing import Witnesses, pairs_of, unequal, window_rows
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.cpu import (
    blocks,
    discernibility,
    itemsets,
    refining,
    relieff,
    short_columns,
    splitting,
    vdm,
)
from roughgpu_kernels.cpu.agreement import agreement_sums
from roughgpu_kernels.cpu.blocks import BlockTally
from roughgpu_kernels.cpu.leaves import leaf_counts
from roughgpu_kernels.cpu.masks import mask_counts
from roughgpu_kernels.cpu.passes import Passes, Tuning, add_up
from roughgpu_kernels.cpu.repeats import Merged, merge_repeats
from roughgpu_kernels.interface import Backend, Partition, RowOverrides
from roughgpu_kernels.runtime.threads import chunks, parallel_map, run_workers
from roughgpu_kernels.table import (
    COUNT,
    NO_ROW,
    ROW,
    WEIGHT,
    Attributes,
    EncodedTable,
    HostArray,
    to_host,
)

TUNING = Tuning()
HASHING_COLUMNS = 32
"""Grouping rows by hash takes about as long as reading so many more of their columns."""


@final
class CpuBackend(Backend):
    def __init__(self, table: EncodedTable, threads: int, tuning: Tuning = TUNING) -> None:
        super().__init__(table.moved(to_host))
        self._threads, self._tuning = threads, tuning
        self._passes = Passes(self.table, threads, tuning)
        self._merged: Merged | None = None
        self._cells_to_merge = table.n_rows * len(table.sizes)
        """How much more must be read before merging repeats is worth a try."""

    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        """Counts several attributes in one joint histogram, since increments are what costs."""
        if merged := self._merged:
            return self._on(merged.table).class_counts(attributes)
        table = self.table
        if table.n_rows < self._tuning.short_rows and len(attributes) >= self._tuning.many_columns:
            return short_columns.class_counts(self._passes, attributes)
        max_keys = min(self._tuning.joint_bins, table.n_rows // 8) // table.n_classes
        joints: list[list[int]] = []
        for a in attributes:
            if not joints or self._passes.span(joints[-1]) * table.sizes[a] > max_keys:
                joints.append([])
            joints[-1].append(a)

        def count(joined: list[int], threads: int) -> list[HostArray]:
            joint, margins = self._passes.histogram(joined, table.n_rows, threads), []
            for a in joined:
                joint = joint.reshape(table.n_classes, table.sizes[a], -1)
                margins.append(joint.sum(axis=2, dtype=COUNT).T)
                joint = joint.sum(axis=1, dtype=joint.dtype)
            return margins

        if table.n_rows < self._tuning.chunk_rows * self._threads:
            margins = parallel_map(lambda joined: count(joined, 1), joints, self._threads)
        else:
            margins = [count(joined, self._threads) for joined in joints]
        return [margin for joined in margins for margin in joined]

    @cached_property
    def class_sizes(self) -> list[int]:
        return list(self._passes.histogram([], self.n_rows, self._threads)[:, 0].tolist())

    def expect_many_passes(self) -> None:
        self._merged_for(self._cells_to_merge)

    def first_rows(self, attributes: Attributes) -> HostArray:
        return self._passes.firsts(self._passes.parts(attributes, self.table.n_rows))[0]

    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        if merged := self._merged_for(sum(self._cells(s, self.n_rows) for s in subsets)):
            return self._on(merged.table).pair_counts(subsets)
        return [self._pair_counts(subset) for subset in subsets]

    def leaf_counts(self, tree: Tree, attributes: Attributes, by_class: bool = True) -> HostArray:
        return leaf_counts(self._passes, tree, attributes, by_class)

    def agreement(self, tests: HostArray, scale: float) -> HostArray:
        return agreement_sums(self._passes, tests, scale)

    def partition(self, attributes: Attributes) -> Partition:
        return splitting.CpuPartition(self, tuple(attributes), self._passes)

    def suffice(self, members: HostArray) -> HostArray:
        if merged := self._merged:
            return self._on(merged.table).suffice(members)
        table, tuning = self.table, self._tuning
        verdicts = np.full(len(members), refining.UNKNOWN)
        # For one subset of a long table, a pass on all threads is quicker.
        max_rows = tuning.refined_rows if len(members) > 2 else tuning.part_rows
        if members.size and table.n_rows <= max_rows:
            verdicts = refining.check_subsets(self._passes, members)
        suffices, is_unknown = verdicts == refining.SUFFICES, verdicts == refining.UNKNOWN
        suffices[is_unknown] = super().suffice(members[is_unknown])
        return suffices

    def discernibility_sets(self, earlier: range, later: range, known: HostArray) -> HostArray:
        return discernibility.discernibility_sets(self.table, earlier, later, known, self._threads)

    def item_bits(self, columns: HostArray, codes: HostArray) -> ItemBits:
        return itemsets.item_bits(self._passes, columns, codes)

    def supports(self, bits: ItemBits) -> Supports:
        return partial(itemsets.supports, self._passes, bits)

    def mask_counts(self, masks: HostArray) -> HostArray:
        return mask_counts(self._passes, masks)

    def relieff_neighbours(self, k: int) -> Neighbours:
        return relieff.relieff_neighbours(self.table, k, self._threads)

    def vdm_moments(self, distances: ValueDistances) -> HostArray:
        return vdm.vdm_moments(self._passes, distances)

    def view(self, rows: RowOverrides) -> "CpuBackend":
        return self._on(rows.applied(self.table, np.asarray))

    def labelled(self, preserve: str) -> tuple[list["CpuBackend"], FindTwin]:
        if not (merged := self._merged_for(self._cells(self.all_attributes, self.n_rows))):
            return super().labelled(preserve)
        short_views, find_short_twin = self._on(merged.table).labelled(preserve)
        views = []
        for short in short_views:
            labels = short.table.classes.take(merged.places)
            views.append(self.view(RowOverrides(labels, n_classes=short.n_classes)))
            views[-1]._merged = merged._replace(table=short.table)

        def find_twin(row: int) -> int | None:
            twin = find_short_twin(int(merged.places[row]))
            return None if twin is None else int(merged.rows[twin])

        return views, find_twin

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        is_other = np.ones(len(self.sizes), bool)
        is_other[list(attributes)] = False
        others = is_other.nonzero()[0].astype(np.uint32)
        if merged := self._merged_for(self._cells(attributes, n_rows)):
            short, n_short = self._on(merged.table), int(merged.rows.searchsorted(ROW(n_rows)))
            places = merged.places[:n_rows]
            by_window = short._by_window(attributes, others, n_short, n_windows, places)
            by_window[..., 1:] = merged.rows[by_window[..., 1:]]
        else:
            by_window = self._by_window(attributes, others, n_rows, n_windows, np.empty(0, ROW))
        pairs = np.ascontiguousarray(pairs_of(by_window))
        differences = np.zeros((len(self.sizes), len(pairs)), bool)
        blocks.mark_differences(self.table.codes, others, pairs, differences)
        return unequal(pairs, differences)

    def collapse(self, attributes: Attributes) -> "CpuBackend":
        if merged := self._merged_for(self._cells(attributes, self.n_rows)):
            return self._on(merged.table).collapse(attributes)
        totals = np.zeros(self.n_rows, WEIGHT)
        if self._passes.suits_histogram(attributes, self.n_rows):
            self._passes.weigh_by_histogram(attributes, totals)
        else:
            arguments = self.table.classes, self.n_classes, self._passes.weights, totals
            parts = self._passes.parts(attributes, self.n_rows)
            self._passes.each_part(parts, lambda part: blocks.weigh_groups(part, *arguments))
        rows = np.flatnonzero(totals > 0)
        threads = self._threads if len(rows) > self._tuning.part_rows else 1
        collapsed = self.table.taken(rows, totals[rows], partial(parallel_map, threads=threads))
        return self._on(collapsed)

    def _on(self, table: EncodedTable) -> "CpuBackend":
        return CpuBackend(table, self._threads, self._tuning)

    def _cells(self, attributes: Attributes, n_rows: int) -> int:
        """The cost of grouping some rows, as a number of codes read."""
        is_hashed = not self._passes.suits_histogram(attributes, n_rows)
        return n_rows * (len(attributes) + HASHING_COLUMNS * is_hashed)

    def _merged_for(self, n_cells: int) -> Merged | None:
        """The table with its repeats merged, once passes would have cost as much as merging does.

        ``n_cells`` is the cost of the pass that is about to be made.
        """
        was_early, self._cells_to_merge = self._cells_to_merge > 0, self._cells_to_merge - n_cells
        is_due = was_early and self._cells_to_merge <= 0
        if is_due and not self._merged and self.n_rows >= self._tuning.merged_rows:
            self._merged = merge_repeats(self._passes)
        return self._merged

    def _by_window(
        self,
        attributes: Attributes,
        others: HostArray,
        n_rows: int,
        n_windows: int,
        places: HostArray,
    ) -> HostArray:
        """The rows that ``blocks.find_witnesses`` finds, among the first ``n_rows``."""
        by_window = np.full((n_windows, 2, 3), NO_ROW, ROW)
        if len(others) and (partners := self._partners(attributes, n_rows)) is not None:
            length = window_rows(len(places) or n_rows, n_windows)
            search = partial(blocks.find_witnesses, self.table.codes, others, partners, places)
            parallel_map(
                lambda run: search(length, run, by_window),
                chunks(n_windows, -(-n_windows // len(self._passes.chunks(n_rows)))),
                self._threads,
            )
        return by_window

    def _partners(self, attributes: Attributes, n_rows: int) -> HostArray | None:
        """Each row's partner; ``None`` if no block has two classes."""
        if self._passes.suits_histogram(attributes, n_rows):
            histogram = self._passes.histogram(attributes, n_rows, self._threads)
            if np.count_nonzero(histogram) == np.count_nonzero(histogram.any(axis=0)):
                return None
        parts = self._passes.parts(attributes, n_rows)
        if parts.all_alone:
            return None
        partners = np.full(n_rows, NO_ROW, ROW)
        mark = partial(blocks.mark_partners, classes=self.table.classes, partners=partners)
        return partners if any(self._passes.each_part(parts, mark)) else None

    def _pair_counts(self, attributes: Attributes) -> PairCounts:
        passes, classes = self._passes, self.table.classes
        if passes.suits_histogram(attributes, self.n_rows):
            total = BlockTally.empty(self.n_classes)
            blocks.tally_histogram(passes.histogram(attributes, self.n_rows, self._threads), total)
        else:
            parts = passes.parts(attributes, self.n_rows)

            def work(taken: Iterable[int]) -> BlockTally:
                tally = BlockTally.empty(self.n_classes)
                for number in taken:
                    blocks.tally_part(parts.part(number), classes, passes.weights, tally)
                return tally

            threads = passes.affordable(self._threads, 8 * self.n_classes**2)
            tallies = run_workers(work, parts.numbers, threads)
            total = BlockTally(*map(add_up, zip(*tallies, strict=True)))
        return PairCounts(total.pairs, total.outvoted, *total.totals.tolist())
