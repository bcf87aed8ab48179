"""The ``numpy`` backend: the primitives, stated plainly."""

from collections.abc import Sequence
from functools import partial
from typing import final

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.common.distances import N_SUMS, ValueDistances
from roughgpu_kernels.common.entropy import n_log_n
from roughgpu_kernels.common.item_bits import CandidateItemsets, ItemBits, Layout, Supports
from roughgpu_kernels.common.keys import MAX_SPAN, stages
from roughgpu_kernels.common.neighbours import NeighbourDiffs, Neighbours, shares
from roughgpu_kernels.common.pairing import Witnesses, pair_up, window_rows
from roughgpu_kernels.interface import (
    Backend,
    PairCounts,
    RowOverrides,
)
from roughgpu_kernels.table import (
    COUNT,
    KEY,
    NO_ROW,
    ROW,
    Attributes,
    EncodedTable,
    HostArray,
    to_host,
)


@final
class NumpyBackend(Backend):
    def __init__(self, table: EncodedTable) -> None:
        super().__init__(table.moved(to_host))

    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        table = self.table
        rows = self.table.present_rows(0, table.n_rows)
        classes, weights = table.classes[rows], self._weights(rows)
        counts = []
        for a in attributes:
            cells = table.codes[a][rows].astype(KEY) * table.n_classes + classes
            total = _sum_by(cells, weights, table.sizes[a] * table.n_classes)
            counts.append(total.reshape(-1, table.n_classes))
        return counts

    def first_rows(self, attributes: Attributes) -> HostArray:
        rows = self.table.present_rows(0, self.table.n_rows)
        firsts = np.full(self.table.n_rows, NO_ROW, ROW)
        firsts[rows] = rows[self._blocks(attributes, rows)]
        return firsts

    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        return [self._pair_counts(subset) for subset in subsets]

    def discernibility_sets(self, ours: range, theirs: range, known: HostArray) -> HostArray:
        table, others = self.table, self.table.present_rows(theirs.start, theirs.stop)
        found = [known[:0]]
        for row in table.present_rows(ours.start, ours.stop):
            later = others[(others > row) & (table.classes[others] != table.classes[row])]
            found.append(bitsets.packed((table.codes[:, later] != table.codes[:, [row]]).T))
        sets = bitsets.distinct(np.concatenate(found))
        for clause in known:
            sets = sets[(clause & ~sets).any(axis=1)]
        return sets[sets.any(axis=1)]

    def item_bits(self, lines: HostArray, codes: HostArray) -> ItemBits:
        table = self.table
        rows, shifts = Layout.of(table.n_rows, table.weights)
        words = np.empty((len(lines), len(shifts)), bitsets.WORD)
        for own, line, code in zip(words, lines.tolist(), codes.tolist(), strict=True):
            has = table.host_column(line) == code
            own[:] = bitsets.packed((has if rows is None else has[rows] & (rows != NO_ROW))[None])
        return ItemBits(words, shifts)

    def supports(self, bits: ItemBits) -> Supports:
        words, weights = bits.words, 1 << bits.shifts.astype(COUNT)
        step = (1 << 17) // (len(weights) + 1) + 1

        def count(branches: CandidateItemsets) -> HostArray:
            owners, places = branches.listed()
            counts = np.empty(len(owners), COUNT)
            for start in range(0, len(owners), step):
                some = slice(start, start + step)
                both = words[branches.items[places[some]]]
                for items in branches.prefixes[owners[some]].T:
                    both &= words[items]
                counts[some] = np.bitwise_count(both) @ weights
            return counts

        return count

    def relieff_neighbours(self, k: int) -> Neighbours:
        table, others = self.table, self.table.present_rows(0, self.table.n_rows)
        codes, classes = table.codes[:, others], table.classes[others].astype(KEY)
        weights = table.host_weights()[others].astype(COUNT)
        n_attributes, n_classes = len(table.sizes), table.n_classes

        def compare(rows: HostArray) -> NeighbourDiffs:
            numerators = np.zeros((len(rows), n_classes, n_attributes), COUNT)
            denominators = np.zeros((len(rows), n_classes), COUNT)
            for i, row in enumerate(rows):
                differs, copies = codes != table.codes[:, [row]], weights - (others == row)
                cells = classes * (n_attributes + 1) + differs.sum(axis=0)
                histogram = _sum_by(cells, copies, n_classes * (n_attributes + 1))
                by_cell, denominators[i] = shares(histogram.reshape(n_classes, -1), k)
                amounts = by_cell.take(cells) * copies
                near = np.flatnonzero(amounts)
                np.add.at(numerators[i], classes[near], (differs[:, near] * amounts[near]).T)
            return NeighbourDiffs(numerators, denominators)

        return compare

    def vdm_moments(self, gaps: ValueDistances) -> HostArray:
        table, sums = self.table, np.zeros(N_SUMS)
        weights = table.host_weights().astype(float)
        for row, line in enumerate(gaps.lines, gaps.first_row):
            later = slice(row + 1, table.n_rows)
            parts = line.take(table.codes[gaps.attributes, later] + gaps.starts[:, None])
            x, y = (
                1 / (1 + np.exp(-np.sqrt(own.sum(axis=0)))) - centre
                for own, centre in zip((parts, parts[: gaps.n_chosen]), gaps.centres, strict=True)
            )
            powers = x, x * x, x * x * x, x * x * x * x, y, y * y, y * y * y, y * y * y * y, x * y
            sums += weights[row] * (np.array(powers) * weights[later]).sum(axis=1)
        return sums

    def view(self, rows: RowOverrides) -> "NumpyBackend":
        return NumpyBackend(rows.applied(self.table, np.asarray))

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        rows = self.table.present_rows(0, n_rows)
        classes, first = self.table.classes[rows], self._blocks(attributes, rows)
        dissents = classes != classes[first]
        first_dissenter = np.full(len(rows), len(rows), ROW)
        np.minimum.at(first_dissenter, first[dissents], np.flatnonzero(dissents).astype(ROW))
        partners = np.where(dissents, first, first_dissenter[first])
        paired = partners < len(rows)
        own, partners, first = rows[paired], rows[partners[paired]], rows[first[paired]]

        differs = np.zeros(len(own), bool)
        for codes in self.table.codes:
            differs |= codes.take(own) != codes.take(partners)
        places = 2 * (own // window_rows(n_rows, n_windows)) + dissents[paired]
        chosen = np.full(2 * n_windows, len(own), ROW)
        np.minimum.at(chosen, places[differs], np.flatnonzero(differs).astype(ROW))
        found = [np.append(array, ROW(NO_ROW))[chosen] for array in (own, partners, first)]
        return pair_up(
            np.column_stack(found).reshape(-1, 2, 3), partial(self.table.codes.take, axis=1)
        )

    def collapse(self, attributes: Attributes) -> "NumpyBackend":
        rows, _, weights = self._cells(attributes)
        return NumpyBackend(self.table.taken(rows, weights))

    def _pair_counts(self, attributes: Attributes) -> PairCounts:
        rows, blocks, counts = self._cells(attributes)
        order = np.argsort(blocks, kind="stable")
        blocks, counts, classes = blocks[order], counts[order], self.table.classes[rows[order]]
        del rows, order

        largest = np.zeros(self.table.n_rows, ROW)
        np.maximum.at(largest, blocks, counts)
        pure = (np.bincount(blocks) == 1)[blocks]
        sizes = np.bincount(blocks[~pure], counts[~pure])
        k = self.table.n_classes
        return PairCounts(
            pairs=_pairs_within_blocks(blocks, classes, counts, k),
            outvoted=_sum_by(classes, counts * (counts < largest[blocks]), k),
            positive=int(counts[pure].sum()),
            errors=int(counts.sum() - largest.sum()),
            alone=int(np.count_nonzero(pure & (counts == 1))),
            n_groups=len(counts),
            entropy=int(n_log_n(sizes[sizes > 0]).sum() - n_log_n(counts[~pure]).sum()),
        )

    def _cells(self, attributes: Attributes) -> tuple[HostArray, HostArray, HostArray]:
        """Each cell's first row, block and weight, in the order of the first rows."""
        rows = self.table.present_rows(0, self.table.n_rows)
        blocks = self._blocks(attributes, rows)
        cells = _first_equal(blocks.astype(KEY) * self.table.n_classes + self.table.classes[rows])
        weights = _sum_by(cells, self._weights(rows), len(rows)).astype(ROW)
        firsts = weights > 0
        return rows[firsts], blocks[firsts], weights[firsts]

    def _blocks(self, attributes: Attributes, rows: HostArray) -> HostArray:
        """For each of ``rows``, the position among them of the first one in its block."""
        blocks = np.zeros(len(rows), ROW)
        for stage in stages(self.table, attributes, MAX_SPAN):
            keys = blocks.astype(KEY)
            for a in stage.attributes:
                keys *= self.table.sizes[a]
                keys += self.table.codes[a].take(rows)
            blocks = _first_equal(keys)
        return blocks

    def _weights(self, rows: HostArray) -> HostArray | None:
        return None if self.table.weights is None else self.table.weights[rows]


def _first_equal(keys: HostArray) -> HostArray:
    """For each key, the position of the first key equal to it."""
    order = np.argsort(keys).astype(ROW)
    keys = keys[order]
    opens = np.ones(len(keys), bool)
    opens[1:] = keys[1:] != keys[:-1]
    del keys
    firsts = np.empty(len(order), ROW)
    firsts[order] = np.minimum.reduceat(order, np.flatnonzero(opens))[opens.cumsum(dtype=ROW) - 1]
    return firsts


def _sum_by(groups: HostArray, weights: HostArray | None, n_groups: int) -> HostArray:
    # bincount adds weights as doubles, which is exact for totals below 2**53.
    return np.bincount(groups, weights, n_groups).astype(COUNT, copy=False)


def _pairs_within_blocks(
    blocks: HostArray, classes: HostArray, counts: HostArray, n_classes: int
) -> HostArray:
    """Multiply each cell with itself and the later cells of its block; ``blocks`` is sorted."""
    pairs = np.zeros((n_classes, n_classes), COUNT)
    ours = theirs = np.arange(len(blocks), dtype=ROW)
    while len(ours):
        p, q = classes[ours], classes[theirs]
        products = counts[ours].astype(COUNT) * counts[theirs]
        np.add.at(pairs, (np.minimum(p, q), np.maximum(p, q)), products)
        theirs = theirs + 1
        more = (theirs < len(blocks)) & (blocks.take(theirs, mode="clip") == blocks[ours])
        ours, theirs = ours[more], theirs[more]
    return pairs
