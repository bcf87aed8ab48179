"""The ``numpy`` backend: the primitives, stated plainly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from roughgpu_kernels.common import agreement, bitsets
from roughgpu_kernels.common.distances import N_SUMS, ValueDistances
from roughgpu_kernels.common.entropy import ONE, n_log_n
from roughgpu_kernels.common.item_bits import BitLayout, CandidateItemsets, ItemBits, Supports
from roughgpu_kernels.common.keys import MAX_SPAN, stages
from roughgpu_kernels.common.measures import Disorder, PairCounts
from roughgpu_kernels.common.neighbours import NeighbourDiffs, Neighbours, tie_weights
from roughgpu_kernels.common.pairing import Witnesses, pairs_of, unequal, window_rows
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.interface import Backend, Partition, RowOverrides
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

BATCH_ENTRIES = 1 << 18
"""About how many cells or counters are worked on at once."""


@dataclass(frozen=True, eq=False)
class NumpyPartition(Partition):
    """Measures splits without counting pairs by class, which is slow for many classes."""

    backend: "NumpyBackend"

    def measure_splits(self, candidates: Attributes) -> list[Disorder]:
        return [self.backend.disorder([*self.attributes, a]) for a in candidates]


@final
class NumpyBackend(Backend):
    def __init__(self, table: EncodedTable) -> None:
        super().__init__(table.moved(to_host))

    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        table, rows = self.table, self.table.present_rows(0, self.n_rows)
        weights = None if table.weights is None else table.weights[rows]
        classes, counts = table.classes[rows], []
        for a in attributes:
            bins = table.codes[a][rows].astype(KEY) * table.n_classes + classes
            total = _sum_by(bins, weights, table.sizes[a] * table.n_classes)
            counts.append(total.reshape(-1, table.n_classes))
        return counts

    @cached_property
    def class_sizes(self) -> list[int]:
        weights = None if self.table.weights is None else self.host_weights()
        return list(_sum_by(self.host_classes(), weights, self.n_classes).tolist())

    def first_rows(self, attributes: Attributes) -> HostArray:
        rows = self.table.present_rows(0, self.n_rows)
        firsts = np.full(self.table.n_rows, NO_ROW, ROW)
        firsts[rows] = rows[self._blocks(attributes, rows)]
        return firsts

    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        return [self._pair_counts(subset) for subset in subsets]

    def partition(self, attributes: Attributes) -> Partition:
        return NumpyPartition(self, tuple(attributes))

    def disorder(self, attributes: Attributes) -> Disorder:
        """What the blocks of some attributes leave undecided."""
        _, blocks, counts = self._groups(attributes)
        sizes = _sum_by(blocks, counts, 0)
        others = sizes[blocks] - counts
        entropy = n_log_n(sizes[sizes > 1]).sum() - n_log_n(counts[counts > 1]).sum()
        return Disorder(int(counts[others > 0].sum()), int(counts @ others) // 2, int(entropy))

    def leaf_counts(self, tree: Tree, attributes: Attributes, by_class: bool = True) -> HostArray:
        table, rows = self.table, self.table.present_rows(0, self.n_rows)
        keys = np.zeros(len(rows), KEY)
        for a in tree.roots:
            keys = keys * table.sizes[a] + table.codes[a].take(rows)
        for _ in range(tree.depth):
            attribute, low, high, child = tree.nodes.T.take(keys, axis=1)
            codes = table.codes[attribute, rows]
            keys[:] = child + ((low <= codes) & (codes <= high))
        keys -= len(tree.nodes)
        n_classes = table.n_classes if by_class else 1
        if by_class:
            keys += table.classes[rows].astype(KEY) * tree.n_leaves

        counts, n_keys, step = [], n_classes * tree.n_leaves, BATCH_ENTRIES // (len(rows) + 1) + 1
        for start in range(0, len(attributes), step):
            batch = list(attributes[start : start + step])
            starts = np.cumsum([0, *(table.sizes[a] for a in batch)])
            bins = (table.codes[batch].take(rows, axis=1) + starts[:-1, None]) * n_keys + keys
            weights = None if table.weights is None else np.tile(table.weights[rows], len(batch))
            counts.append(_sum_by(bins.ravel(), weights, starts[-1] * n_keys))
        return np.concatenate(counts).reshape(-1, n_classes, tree.n_leaves)

    def agreement(self, tests: HostArray, scale: float) -> HostArray:
        table, sums = self.table, np.empty((len(tests), 3), COUNT)
        all_sizes = np.array(table.sizes)
        for given, run in agreement.runs(tests):
            tested, n_keys = tests[run, -1], math.prod(table.sizes[a] for a in given)
            sizes, n_groups = all_sizes[tested], n_keys * table.n_classes
            if n_groups * int(sizes.max()) <= min(8 * self.n_rows, 16 * BATCH_ENTRIES):
                for batch in agreement.batches(sizes * n_groups, BATCH_ENTRIES):
                    tree = Tree.of_blocks(given, table.sizes)
                    counts = self.leaf_counts(tree, tested[batch].tolist())
                    sums[run][batch] = agreement.of_counts(counts, sizes[batch], scale)
                continue
            rows = table.present_rows(0, self.n_rows)
            blocks, classes = self._blocks(given, rows), table.classes[rows]
            in_mixed = np.isin(blocks, blocks[classes != classes[blocks]])
            rows, blocks = rows[in_mixed], np.unique(blocks[in_mixed], return_inverse=True)[1]
            rest = classes[in_mixed], table.host_weights()[rows], scale
            sums[run] = [agreement.of_rows(blocks, table.codes[a][rows], *rest) for a in tested]
        return sums

    def discernibility_sets(self, earlier: range, later: range, known: HostArray) -> HostArray:
        table, others = self.table, self.table.present_rows(later.start, later.stop)
        pieces = [known[:0]]
        for row in table.present_rows(earlier.start, earlier.stop):
            partners = others[(others > row) & (table.classes[others] != table.classes[row])]
            pieces.append(bitsets.packed((table.codes[:, partners] != table.codes[:, [row]]).T))
        sets = bitsets.distinct(np.concatenate(pieces))
        for clause in known:
            sets = sets[(clause & ~sets).any(axis=1)]
        return sets[sets.any(axis=1)]

    def item_bits(self, columns: HostArray, codes: HostArray) -> ItemBits:
        table = self.table
        rows, shifts = BitLayout.of(table.n_rows, table.weights)
        words = np.empty((len(columns), len(shifts)), bitsets.WORD)
        for item_words, column, code in zip(words, columns.tolist(), codes.tolist(), strict=True):
            has = table.host_column(column) == code
            bits = has if rows is None else has[rows] & (rows != NO_ROW)
            item_words[:] = bitsets.packed(bits[None])
        return ItemBits(words, shifts)

    def supports(self, bits: ItemBits) -> Supports:
        words, weights = bits.words, 1 << bits.shifts.astype(COUNT)
        step = (1 << 17) // (len(weights) + 1) + 1

        def count(itemsets: CandidateItemsets) -> HostArray:
            owners, places = itemsets.listed()
            counts = np.empty(len(owners), COUNT)
            for start in range(0, len(owners), step):
                batch = slice(start, start + step)
                both = words[itemsets.items[places[batch]]]
                for items in itemsets.prefixes[owners[batch]].T:
                    both &= words[items]
                counts[batch] = np.bitwise_count(both) @ weights
            return counts

        return count

    def mask_counts(self, masks: HostArray) -> HostArray:
        table, starts = self.table, np.cumsum([0, *self.sizes])
        counts = np.zeros((len(masks), starts[-1]), COUNT)
        for total, rows in zip(counts, map(bitsets.positions, masks), strict=True):
            step = BATCH_ENTRIES // max(len(self.sizes), 1) + 1
            for run in (rows[start : start + step] for start in range(0, len(rows), step)):
                bins = table.codes.take(run, axis=1) + starts[:-1, None]
                weights = None if table.weights is None else np.tile(table.weights[run], len(bins))
                total += _sum_by(bins.ravel(), weights, len(total))
        return counts

    def relieff_neighbours(self, k: int) -> Neighbours:
        table, others = self.table, self.table.present_rows(0, self.n_rows)
        codes, classes = table.codes[:, others], table.classes[others].astype(KEY)
        weights = table.host_weights()[others].astype(COUNT)
        n_attributes, n_classes = len(table.sizes), table.n_classes

        def compare(rows: HostArray) -> NeighbourDiffs:
            numerators = np.zeros((len(rows), n_classes, n_attributes), COUNT)
            denominators = np.zeros((len(rows), n_classes), COUNT)
            for i, row in enumerate(rows):
                differs, copies = codes != table.codes[:, [row]], weights - (others == row)
                bins = classes * (n_attributes + 1) + differs.sum(axis=0)
                histogram = _sum_by(bins, copies, n_classes * (n_attributes + 1))
                by_bin, denominators[i] = tie_weights(histogram.reshape(n_classes, -1), k)
                amounts = by_bin.take(bins) * copies
                near = np.flatnonzero(amounts)
                np.add.at(numerators[i], classes[near], (differs[:, near] * amounts[near]).T)
            return NeighbourDiffs(numerators, denominators)

        return compare

    def vdm_moments(self, distances: ValueDistances) -> HostArray:
        table, sums = self.table, np.zeros(N_SUMS)
        weights = table.host_weights().astype(float)
        for row, gaps in enumerate(distances.gaps, distances.first_row):
            later = slice(row + 1, table.n_rows)
            parts = gaps.take(table.codes[distances.attributes, later] + distances.starts[:, None])
            totals = np.array([parts.sum(axis=0), parts[: distances.n_chosen].sum(axis=0)])
            x, y = 1 / (1 + np.exp(-np.sqrt(totals))) - np.array(distances.centres)[:, None]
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
        members, partners, first = rows[paired], rows[partners[paired]], rows[first[paired]]

        differs = np.zeros(len(members), bool)
        for codes in self.table.codes:
            differs |= codes.take(members) != codes.take(partners)
        places = 2 * (members // window_rows(n_rows, n_windows)) + dissents[paired]
        chosen = np.full(2 * n_windows, len(members), ROW)
        np.minimum.at(chosen, places[differs], np.flatnonzero(differs).astype(ROW))
        by_window = [np.append(array, ROW(NO_ROW))[chosen] for array in (members, partners, first)]
        pairs = pairs_of(np.column_stack(by_window).reshape(-1, 2, 3))
        left, right = (self.table.codes.take(side, axis=1) for side in pairs.T)
        return unequal(pairs, left != right)

    def collapse(self, attributes: Attributes) -> "NumpyBackend":
        rows, _, weights = self._groups(attributes)
        return NumpyBackend(self.table.taken(rows, weights))

    def _pair_counts(self, attributes: Attributes) -> PairCounts:
        rows, blocks, counts = self._groups(attributes)
        order = np.argsort(blocks, kind="stable")
        blocks, counts, classes = blocks[order], counts[order], self.table.classes[rows[order]]
        del rows, order

        largest = np.zeros(self.table.n_rows, ROW)
        np.maximum.at(largest, blocks, counts)
        pure = (np.bincount(blocks) == 1)[blocks]
        sizes = np.bincount(blocks[~pure], counts[~pure])
        unlike = np.zeros(len(sizes), COUNT)
        np.add.at(
            unlike,
            blocks[~pure],
            counts[~pure] * (sizes.astype(COUNT)[blocks[~pure]] - counts[~pure]),
        )
        k = self.table.n_classes
        return PairCounts(
            pairs=_pairs_within_blocks(blocks, classes, counts, k),
            outvoted=_sum_by(classes, counts * (counts < largest[blocks]), k),
            positive=int(counts[pure].sum()),
            errors=int(counts.sum() - largest.sum()),
            alone=int(np.count_nonzero(pure & (counts == 1))),
            n_groups=len(counts),
            entropy=int(n_log_n(sizes[sizes > 0]).sum() - n_log_n(counts[~pure]).sum()),
            impurity=int((unlike[sizes > 0] / (sizes[sizes > 0] - 1) * ONE).astype(COUNT).sum()),
        )

    def _groups(self, attributes: Attributes) -> tuple[HostArray, HostArray, HostArray]:
        """Each group's first row, block and weight, as (n_groups,) int32, in the order of rows."""
        rows = self.table.present_rows(0, self.n_rows)
        blocks = self._blocks(attributes, rows)
        groups = _first_equal(blocks.astype(KEY) * self.table.n_classes + self.table.classes[rows])
        row_weights = None if self.table.weights is None else self.table.weights[rows]
        weights = _sum_by(groups, row_weights, len(rows)).astype(ROW)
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
    """Multiply each group with itself and the later groups of its block; ``blocks`` is sorted."""
    pairs = np.zeros((n_classes, n_classes), COUNT)
    left = right = np.arange(len(blocks), dtype=ROW)
    while len(left):
        p, q = classes[left], classes[right]
        products = counts[left].astype(COUNT) * counts[right]
        np.add.at(pairs, (np.minimum(p, q), np.maximum(p, q)), products)
        right = right + 1
        more = (right < len(blocks)) & (blocks.take(right, mode="clip") == blocks[left])
        left, right = left[more], right[more]
    return pairs
