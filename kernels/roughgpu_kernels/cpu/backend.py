"""The primitives on a CPU."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple, final

import numpy as np

from roughgpu_kernels.common.distances import ValueDistances
from roughgpu_kernels.common.item_bits import ItemBits, Supports
from roughgpu_kernels.common.neighbours import Neighbours
from roughgpu_kernels.common.pairing import Witnesses, pair_up, window_rows
from roughgpu_kernels.cpu import batches, blocks, items, refining, splitting
from roughgpu_kernels.cpu.passes import Parts, Passes, Tuning, add_up
from roughgpu_kernels.interface import (
    Backend,
    PairCounts,
    Partition,
    RowOverrides,
)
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


class Tally(NamedTuple):
    """Pair counts in the making."""

    pairs: HostArray
    outvoted: HostArray
    totals: HostArray

    @classmethod
    def empty(cls, n_classes: int) -> "Tally":
        return cls(*(np.zeros(shape, COUNT) for shape in ((n_classes, n_classes), n_classes, 5)))


@final
class CpuBackend(Backend):
    def __init__(self, table: EncodedTable, threads: int, tuning: Tuning = TUNING) -> None:
        super().__init__(table.moved(to_host))
        self._threads, self._tuning = threads, tuning
        self._passes = Passes(self.table, threads, tuning)
        self._weights = self._passes.weights

    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        """Counts several attributes in one joint histogram, since increments are what costs."""
        table = self.table
        most = min(self._tuning.joint_cells, table.n_rows // 8) // table.n_classes
        groups: list[list[int]] = []
        for a in attributes:
            if not groups or self._passes.span(groups[-1]) * table.sizes[a] > most:
                groups.append([])
            groups[-1].append(a)

        def count(group: list[int], threads: int) -> list[HostArray]:
            joint, margins = self._passes.histogram(group, table.n_rows, threads), []
            for a in group:
                joint = joint.reshape(table.n_classes, table.sizes[a], -1)
                margins.append(joint.sum(axis=2, dtype=COUNT).T)
                joint = joint.sum(axis=1, dtype=joint.dtype)
            return margins

        if table.n_rows < self._tuning.chunk_rows * self._threads:
            margins = parallel_map(lambda group: count(group, 1), groups, self._threads)
        else:
            margins = [count(group, self._threads) for group in groups]
        return [margin for group in margins for margin in group]

    def first_rows(self, attributes: Attributes) -> HostArray:
        return self._passes.firsts(self._passes.parts(attributes, self.table.n_rows))[0]

    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        return [self._pair_counts(subset) for subset in subsets]

    def partition(self, attributes: Attributes) -> Partition:
        return splitting.CpuPartition(self, tuple(attributes), self._passes)

    def suffice(self, members: HostArray) -> HostArray:
        table, tuning = self.table, self._tuning
        verdicts = np.full(len(members), refining.UNKNOWN)
        # For one subset of a long table, a pass on all threads is quicker.
        most_rows = tuning.refined_rows if len(members) > 2 else tuning.part_rows
        if members.size and table.n_rows <= most_rows:
            verdicts = batches.check_subsets(table, members, tuning.refined_blocks, self._threads)
        found, is_unknown = verdicts == refining.SUFFICES, verdicts == refining.UNKNOWN
        found[is_unknown] = super().suffice(members[is_unknown])
        return found

    def discernibility_sets(self, ours: range, theirs: range, known: HostArray) -> HostArray:
        return batches.discernibility_sets(self.table, ours, theirs, known, self._threads)

    def item_bits(self, lines: HostArray, codes: HostArray) -> ItemBits:
        return items.item_bits(self.table, lines, codes, self._threads, self._tuning.run_words)

    def supports(self, bits: ItemBits) -> Supports:
        sizes = self._tuning.run_words, self._tuning.task_words
        return partial(items.supports, bits, self._threads, *sizes)

    def relieff_neighbours(self, k: int) -> Neighbours:
        return batches.relieff_neighbours(self.table, k, self._threads)

    def vdm_moments(self, gaps: ValueDistances) -> HostArray:
        return batches.vdm_moments(self.table, self._weights, gaps, self._threads)

    def view(self, rows: RowOverrides) -> "CpuBackend":
        return CpuBackend(rows.applied(self.table, np.asarray), self._threads, self._tuning)

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        codes = self.table.codes
        found = np.full((n_windows, 2, 3), NO_ROW, ROW)
        partners = self._partners(attributes, n_rows)
        if partners is not None:
            others = np.delete(np.arange(len(codes), dtype=np.uint32), list(attributes))
            length = window_rows(n_rows, n_windows)
            parallel_map(
                lambda run: blocks.find_witnesses(codes, others, partners, length, *run, found),
                chunks(n_windows, -(-n_windows // len(self._passes.chunks(n_rows)))),
                self._threads,
            )
        return pair_up(found, partial(codes.take, axis=1))

    def collapse(self, attributes: Attributes) -> "CpuBackend":
        table = self.table
        weights = np.zeros(table.n_rows, WEIGHT)
        self._passes.each_part(
            self._passes.parts(attributes, table.n_rows),
            lambda chains: blocks.weigh_cells(
                *chains, table.classes, table.n_classes, self._weights, weights
            ),
        )
        rows = np.flatnonzero(weights > 0)
        threads = self._threads if len(rows) > self._tuning.part_rows else 1
        cells = table.taken(rows, weights[rows], partial(parallel_map, threads=threads))
        return CpuBackend(cells, self._threads, self._tuning)

    def _partners(self, attributes: Attributes, n_rows: int) -> HostArray | None:
        """Each row's partner; ``None`` if a histogram shows that no block has two classes."""
        if self._passes.suits_histogram(attributes, n_rows):
            histogram = self._passes.histogram(attributes, n_rows, self._threads)
            if np.count_nonzero(histogram) == np.count_nonzero(histogram.any(axis=0)):
                return None
        classes, partners = self.table.classes, np.full(n_rows, NO_ROW, ROW)
        parts = self._passes.parts(attributes, n_rows)
        self._passes.each_part(
            parts, lambda chains: blocks.mark_partners(*chains, classes, partners)
        )
        return partners

    def _pair_counts(self, attributes: Attributes) -> PairCounts:
        table = self.table
        if self._passes.suits_histogram(attributes, table.n_rows):
            tally = Tally.empty(table.n_classes)
            histogram = self._passes.histogram(attributes, table.n_rows, self._threads)
            blocks.tally_histogram(histogram, *tally)
        else:
            tally = self._tally_parts(self._passes.parts(attributes, table.n_rows))
        return PairCounts(tally.pairs, tally.outvoted, *tally.totals.tolist())

    def _tally_parts(self, parts: Parts) -> Tally:
        table = self.table

        def work(taken: Iterable[int]) -> Tally:
            tally = Tally.empty(table.n_classes)
            for part in taken:
                blocks.tally_chains(*parts.chains(part), table.classes, self._weights, *tally)
            return tally

        threads = self._passes.affordable(self._threads, 8 * table.n_classes**2)
        return Tally(*map(add_up, zip(*run_workers(work, parts.numbers, threads), strict=True)))
