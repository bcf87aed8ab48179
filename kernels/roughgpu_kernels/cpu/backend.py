"""The primitives on a CPU."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import final

import numpy as np

from roughgpu_kernels.common.distances import ValueDistances
from roughgpu_kernels.common.item_bits import ItemBits, Supports
from roughgpu_kernels.common.neighbours import Neighbours
from roughgpu_kernels.common.pairing import Witnesses, pair_up, window_rows
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.cpu import blocks, discernibility, itemsets, refining, relieff, splitting, vdm
from roughgpu_kernels.cpu.agreement import agreement_sums
from roughgpu_kernels.cpu.blocks import BlockTally
from roughgpu_kernels.cpu.leaves import leaf_counts
from roughgpu_kernels.cpu.masks import mask_counts
from roughgpu_kernels.cpu.passes import Passes, Tuning, add_up
from roughgpu_kernels.interface import Backend, PairCounts, Partition, RowOverrides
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


@final
class CpuBackend(Backend):
    def __init__(self, table: EncodedTable, threads: int, tuning: Tuning = TUNING) -> None:
        super().__init__(table.moved(to_host))
        self._threads, self._tuning = threads, tuning
        self._passes = Passes(self.table, threads, tuning)

    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        """Counts several attributes in one joint histogram, since increments are what costs."""
        table = self.table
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

    def first_rows(self, attributes: Attributes) -> HostArray:
        return self._passes.firsts(self._passes.parts(attributes, self.table.n_rows))[0]

    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        return [self._pair_counts(subset) for subset in subsets]

    def leaf_counts(self, tree: Tree, attributes: Attributes, by_class: bool = True) -> HostArray:
        return leaf_counts(self._passes, tree, attributes, by_class)

    def agreement(self, tests: HostArray, scale: float) -> HostArray:
        return agreement_sums(self._passes, tests, scale)

    def partition(self, attributes: Attributes) -> Partition:
        return splitting.CpuPartition(self, tuple(attributes), self._passes)

    def suffice(self, members: HostArray) -> HostArray:
        table, tuning = self.table, self._tuning
        verdicts = np.full(len(members), refining.UNKNOWN)
        # For one subset of a long table, a pass on all threads is quicker.
        max_rows = tuning.refined_rows if len(members) > 2 else tuning.part_rows
        if members.size and table.n_rows <= max_rows:
            verdicts = refining.check_subsets(table, members, tuning.refined_blocks, self._threads)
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
        return CpuBackend(rows.applied(self.table, np.asarray), self._threads, self._tuning)

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        codes = self.table.codes
        by_window = np.full((n_windows, 2, 3), NO_ROW, ROW)
        partners = self._partners(attributes, n_rows)
        if partners is not None:
            others = np.delete(np.arange(len(codes), dtype=np.uint32), list(attributes))
            length = window_rows(n_rows, n_windows)
            parallel_map(
                lambda run: blocks.find_witnesses(codes, others, partners, length, run, by_window),
                chunks(n_windows, -(-n_windows // len(self._passes.chunks(n_rows)))),
                self._threads,
            )
        return pair_up(by_window, partial(codes.take, axis=1))

    def collapse(self, attributes: Attributes) -> "CpuBackend":
        totals = np.zeros(self.n_rows, WEIGHT)
        if self._passes.suits_histogram(attributes, self.n_rows):
            self._passes.weigh_by_histogram(attributes, totals)
        else:
            arguments = self.table.classes, self.n_classes, self._passes.weights, totals
            parts = self._passes.parts(attributes, self.n_rows)
            self._passes.each_part(parts, lambda chains: blocks.weigh_groups(chains, *arguments))
        rows = np.flatnonzero(totals > 0)
        threads = self._threads if len(rows) > self._tuning.part_rows else 1
        collapsed = self.table.taken(rows, totals[rows], partial(parallel_map, threads=threads))
        return CpuBackend(collapsed, self._threads, self._tuning)

    def _partners(self, attributes: Attributes, n_rows: int) -> HostArray | None:
        """Each row's partner; ``None`` if a histogram shows that no block has two classes."""
        if self._passes.suits_histogram(attributes, n_rows):
            histogram = self._passes.histogram(attributes, n_rows, self._threads)
            if np.count_nonzero(histogram) == np.count_nonzero(histogram.any(axis=0)):
                return None
        classes, partners = self.table.classes, np.full(n_rows, NO_ROW, ROW)
        parts = self._passes.parts(attributes, n_rows)
        self._passes.each_part(
            parts, lambda chains: blocks.mark_partners(chains, classes, partners)
        )
        return partners

    def _pair_counts(self, attributes: Attributes) -> PairCounts:
        passes, classes = self._passes, self.table.classes
        if passes.suits_histogram(attributes, self.n_rows):
            total = BlockTally.empty(self.n_classes)
            blocks.tally_histogram(passes.histogram(attributes, self.n_rows, self._threads), total)
        else:
            parts = passes.parts(attributes, self.n_rows)

            def work(taken: Iterable[int]) -> BlockTally:
                tally = BlockTally.empty(self.n_classes)
                for part in taken:
                    blocks.tally_chains(parts.chains(part), classes, passes.weights, tally)
                return tally

            threads = passes.affordable(self._threads, 8 * self.n_classes**2)
            tallies = run_workers(work, parts.numbers, threads)
            total = BlockTally(*map(add_up, zip(*tallies, strict=True)))
        return PairCounts(total.pairs, total.outvoted, *total.totals.tolist())
