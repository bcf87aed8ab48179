"""The primitives on a CPU: plans the passes, and hands their pieces to threads.

Few possible keys are counted in a histogram. Otherwise rows are sorted into parts by the hash of
their keys, so that each block lies in one part and each part's hash table fits the cache.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from roughgpu_kernels.cpu import batches, blocks, counting, grouping, growing, refining
from roughgpu_kernels.cpu.threads import chunks, each, share
from roughgpu_kernels.distances import Gaps
from roughgpu_kernels.encoded import (
    COUNT,
    KEY,
    NO_ROW,
    ROW,
    WEIGHT,
    EncodedTable,
    HostArray,
    to_host,
)
from roughgpu_kernels.growing import Conditions, Grow, Quality
from roughgpu_kernels.item_bits import ItemBits, Supports
from roughgpu_kernels.keys import HASH_FACTOR, MAX_SPAN, stages
from roughgpu_kernels.neighbours import Neighbours
from roughgpu_kernels.pairing import pair_up, window_rows
from roughgpu_kernels.protocol import (
    Attributes,
    Disorder,
    LabelledViews,
    PairCounts,
    Rows,
    Witnesses,
    extensions_by_pair_counts,
)
from roughgpu_kernels.reference import take_rows
from roughgpu_kernels.row_sets import Intersections, RowSets

Chains: TypeAlias = tuple[HostArray, HostArray, HostArray]


@dataclass(frozen=True)
class Tuning:
    """Sizes that change the speed and never the answer."""

    chunk_rows: int = 1 << 17
    part_rows: int = 1 << 15
    max_parts: int = 1 << 11
    histogram_cells: int = 1 << 20
    """The largest histogram that is quicker than hashing."""
    joint_cells: int = 1 << 13
    """The largest histogram in which several attributes are counted at once."""
    private_bytes: int = 1 << 26
    """What all threads together may hold in counts of their own."""
    cached_cells: int = 1 << 17
    """The largest histogram that is quicker than gathering the rows of each block."""
    refined_rows: int = 1 << 22
    refined_blocks: int = 1 << 23
    """The most rows, and blocks on all levels, with which subsets are checked on shared blocks."""
    memo_bytes: int = 1 << 26
    task_words: int = 1 << 20
    run_words: int = 1 << 10
    max_span: int = MAX_SPAN
    hash_factor: int = HASH_FACTOR


TUNING = Tuning()


class Parts(NamedTuple):
    """Rows sorted into parts, chunk by chunk, as ``grouping.scatter`` leaves them."""

    keys: HostArray
    rows: HostArray
    edges: HostArray
    factor: np.uint64

    @property
    def numbers(self) -> range:
        return range(self.edges.shape[1] - 1)

    def chains(self, part: int) -> Chains:
        starts, stops = self.edges[:, part].copy(), self.edges[:, part + 1].copy()
        rows, heads, following = np.empty((3, int((stops - starts).sum())), ROW)
        n_blocks = grouping.chain_part(
            self.keys, self.rows, starts, stops, self.factor, rows, heads, following
        )
        return rows, heads[:n_blocks], following


class Tally(NamedTuple):
    """Pair counts in the making."""

    pairs: HostArray
    outvoted: HostArray
    totals: HostArray

    @classmethod
    def empty(cls, n_classes: int) -> "Tally":
        return cls(*(np.zeros(shape, COUNT) for shape in ((n_classes, n_classes), n_classes, 5)))


class CpuBackend:
    def __init__(self, table: EncodedTable, threads: int, tuning: Tuning = TUNING) -> None:
        self.table = table.moved(to_host)
        self._threads = threads
        self._tuning = tuning
        self._sizes = np.array(table.sizes, KEY)
        # Empty and read-only, like real weights, so that one compiled kernel serves both cases.
        weights = self.table.weights
        self._weights: HostArray = np.frombuffer(b"", WEIGHT) if weights is None else weights

    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        """Counts several attributes in one joint histogram, since increments are what costs."""
        table = self.table
        most = min(self._tuning.joint_cells, table.n_rows // 8) // table.n_classes
        groups: list[list[int]] = []
        for a in attributes:
            if not groups or self._span(groups[-1]) * table.sizes[a] > most:
                groups.append([])
            groups[-1].append(a)

        def count(group: list[int], threads: int) -> list[HostArray]:
            joint, margins = self._histogram(group, table.n_rows, threads), []
            for a in group:
                joint = joint.reshape(table.n_classes, table.sizes[a], -1)
                margins.append(joint.sum(axis=2, dtype=COUNT).T)
                joint = joint.sum(axis=1, dtype=joint.dtype)
            return margins

        if table.n_rows < self._tuning.chunk_rows * self._threads:
            margins = each(lambda group: count(group, 1), groups, self._threads)
        else:
            margins = [count(group, self._threads) for group in groups]
        return [margin for group in margins for margin in group]

    def partition(self, attributes: Attributes) -> HostArray:
        return self._firsts(self._parts(attributes, self.table.n_rows))[0]

    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        return [self._pair_counts(subset) for subset in subsets]

    def extensions(self, attributes: Attributes, candidates: Attributes) -> list[Disorder]:
        table, tuning = self.table, self._tuning
        widest = max((table.sizes[a] for a in candidates), default=0) * table.n_classes
        is_cached = self._span(attributes) * widest <= min(tuning.cached_cells, table.n_rows // 4)
        if widest > 4 * tuning.histogram_cells or (is_cached and table.n_rows > tuning.chunk_rows):
            return extensions_by_pair_counts(self, attributes, candidates)

        rows, lengths = self._mixed_blocks(attributes)
        if not len(rows):
            return [Disorder(0, 0, 0)] * len(candidates)
        weights = np.ones(len(rows), WEIGHT) if table.weights is None else table.weights[rows]
        mixed = rows, table.classes[rows], table.n_classes, weights, lengths
        return each(
            lambda a: Disorder(*blocks.measure_split(table.codes[a], table.sizes[a], *mixed)),
            candidates,
            self._threads if len(rows) * len(candidates) >= batches.SHARED_WORK else 1,
        )

    def suffice(self, members: HostArray) -> HostArray:
        table, tuning = self.table, self._tuning
        verdicts = np.full(len(members), refining.UNKNOWN)
        # For one subset of a long table, a pass on all threads is quicker.
        most_rows = tuning.refined_rows if len(members) > 2 else tuning.part_rows
        if members.size and table.n_rows <= most_rows:
            verdicts = batches.check_subsets(table, members, tuning.refined_blocks, self._threads)
        for s in np.flatnonzero(verdicts == refining.UNKNOWN):
            found = self.witnesses(np.flatnonzero(members[s]).tolist(), table.n_rows, 1)
            verdicts[s] = refining.FAILS if len(found.rows) else refining.SUFFICES
        return verdicts == refining.SUFFICES

    def differences(self, ours: range, theirs: range, known: HostArray) -> HostArray:
        return batches.differences(self.table, ours, theirs, known, self._threads)

    def intersections(self, sets: RowSets) -> Intersections:
        return partial(growing.intersections, sets, self._threads, self._tuning.task_words)

    def grower(self, conditions: Conditions, quality: Quality | None) -> Grow:
        return growing.Grower(conditions, quality, self._tuning.memo_bytes)

    def item_bits(self, lines: HostArray, codes: HostArray) -> ItemBits:
        return counting.item_bits(self.table, lines, codes, self._threads, self._tuning.run_words)

    def supports(self, bits: ItemBits) -> Supports:
        sizes = self._tuning.run_words, self._tuning.task_words
        return partial(counting.supports, bits, self._threads, *sizes)

    def neighbours(self, k: int) -> Neighbours:
        return batches.neighbours(self.table, k, self._threads)

    def distance_sums(self, gaps: Gaps) -> HostArray:
        return batches.distance_sums(self.table, self._weights, gaps, self._threads)

    def view(self, rows: Rows) -> "CpuBackend":
        return CpuBackend(rows.applied(self.table, np.asarray), self._threads, self._tuning)

    def labelled(self, preserve: str) -> LabelledViews:
        return LabelledViews(self, preserve)

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        codes = self.table.codes
        found = np.full((n_windows, 2, 3), NO_ROW, ROW)
        partners = self._partners(attributes, n_rows)
        if partners is not None:
            others = np.delete(np.arange(len(codes), dtype=np.uint32), list(attributes))
            length = window_rows(n_rows, n_windows)
            each(
                lambda run: blocks.find_witnesses(codes, others, partners, length, *run, found),
                chunks(n_windows, -(-n_windows // len(self._chunks(n_rows)))),
                self._threads,
            )
        return pair_up(found, partial(codes.take, axis=1))

    def collapse(self, attributes: Attributes) -> "CpuBackend":
        table = self.table
        weights = np.zeros(table.n_rows, WEIGHT)
        self._each_part(
            self._parts(attributes, table.n_rows),
            lambda chains: blocks.weigh_cells(
                *chains, table.classes, table.n_classes, self._weights, weights
            ),
        )
        rows = np.flatnonzero(weights > 0)
        return CpuBackend(take_rows(table, rows, weights[rows]), self._threads, self._tuning)

    def _mixed_blocks(self, attributes: Attributes) -> tuple[HostArray, HostArray]:
        """The rows of the blocks that have several classes, block by block, and their lengths."""
        parts = self._parts(attributes, self.table.n_rows)

        def listed(part: int) -> tuple[HostArray, HostArray]:
            chains = parts.chains(part)
            rows, lengths = np.empty((2, len(chains[0])), np.uint32)
            n_rows, n_blocks = refining.list_mixed(*chains, self.table.classes, rows, lengths)
            return rows[:n_rows], lengths[:n_blocks]

        rows, lengths = zip(*each(listed, parts.numbers, self._threads), strict=True)
        return np.concatenate(rows), np.concatenate(lengths)

    def _partners(self, attributes: Attributes, n_rows: int) -> HostArray | None:
        """Each row's partner; ``None`` if a histogram shows that no block has two classes."""
        if self._suits_histogram(attributes, n_rows):
            histogram = self._histogram(attributes, n_rows, self._threads)
            if np.count_nonzero(histogram) == np.count_nonzero(histogram.any(axis=0)):
                return None
        classes, partners = self.table.classes, np.full(n_rows, NO_ROW, ROW)
        parts = self._parts(attributes, n_rows)
        self._each_part(parts, lambda chains: blocks.mark_partners(*chains, classes, partners))
        return partners

    def _pair_counts(self, attributes: Attributes) -> PairCounts:
        table = self.table
        if self._suits_histogram(attributes, table.n_rows):
            tally = Tally.empty(table.n_classes)
            blocks.tally_histogram(self._histogram(attributes, table.n_rows, self._threads), *tally)
        else:
            tally = self._tally_parts(self._parts(attributes, table.n_rows))
        return PairCounts(tally.pairs, tally.outvoted, *tally.totals.tolist())

    def _tally_parts(self, parts: Parts) -> Tally:
        table = self.table

        def work(taken: Iterable[int]) -> Tally:
            tally = Tally.empty(table.n_classes)
            for part in taken:
                blocks.tally_chains(*parts.chains(part), table.classes, self._weights, *tally)
            return tally

        threads = self._affordable(self._threads, 8 * table.n_classes**2)
        return Tally(*map(_add_up, zip(*share(work, parts.numbers, threads), strict=True)))

    def _suits_histogram(self, attributes: Attributes, n_rows: int) -> bool:
        cells = self._span(attributes) * self.table.n_classes
        return cells <= min(self._tuning.histogram_cells, 4 * n_rows)

    def _histogram(self, attributes: Attributes, n_rows: int, threads: int) -> HostArray:
        """The first rows of the table, by class and key."""
        table = self.table
        shape = table.n_classes, self._span(attributes)
        digits = table.codes, *self._digits(attributes, np.uint32)

        def work(taken: Iterable[tuple[int, int]]) -> HostArray:
            counts = np.zeros(shape, np.uint32)
            for chunk in taken:
                grouping.count_cells(*digits, table.classes, self._weights, *chunk, counts)
            return counts

        threads = self._affordable(threads, 4 * math.prod(shape))
        return _add_up(share(work, self._chunks(n_rows), threads))

    def _parts(self, attributes: Attributes, n_rows: int) -> Parts:
        """The first rows of the table, in parts, under keys that are equal within blocks only."""
        first, *later = stages(self.table, attributes, self._tuning.max_span)
        parts = self._scatter(first.attributes, np.empty(0, ROW), n_rows)
        for stage in later:
            firsts, all_alone = self._firsts(parts)
            if all_alone:
                break
            del parts
            parts = self._scatter(stage.attributes, firsts, n_rows)
        return parts

    def _scatter(self, attributes: Attributes, leading_digits: HostArray, n_rows: int) -> Parts:
        runs = self._chunks(n_rows)
        n_parts = min(-(-n_rows // self._tuning.part_rows), self._tuning.max_parts)
        keys, rows = np.empty(n_rows, KEY), np.empty(n_rows, ROW)
        edges = np.empty((len(runs), n_parts + 1), ROW)
        factor = np.uint64(self._tuning.hash_factor)
        source = self.table.codes, *self._digits(attributes, KEY), leading_digits, self._weights
        each(
            lambda i: grouping.scatter(*source, *runs[i], factor, keys, rows, edges[i]),
            range(len(runs)),
            self._threads,
        )
        return Parts(keys, rows, edges, factor)

    def _firsts(self, parts: Parts) -> tuple[HostArray, bool]:
        """The first row of each row's block, and whether every block is a single row."""
        firsts = np.full(len(parts.rows), NO_ROW, ROW)

        def mark(part: int) -> bool:
            rows, heads, following = parts.chains(part)
            blocks.mark_firsts(rows, heads, following, firsts)
            return len(heads) == len(rows)

        return firsts, all(each(mark, parts.numbers, self._threads))

    def _each_part(self, parts: Parts, work: Callable[[Chains], None]) -> None:
        each(lambda part: work(parts.chains(part)), parts.numbers, self._threads)

    def _chunks(self, n_rows: int) -> list[tuple[int, int]]:
        """Runs of rows: one per thread at least, unless that makes them shorter than a part."""
        fair_share = max(-(-n_rows // self._threads), self._tuning.part_rows)
        return chunks(n_rows, min(fair_share, self._tuning.chunk_rows))

    def _digits(self, attributes: Attributes, key: type[np.generic]) -> tuple[HostArray, HostArray]:
        positions = np.array(attributes, np.uint32)
        return positions, self._sizes[positions].astype(key)

    def _span(self, attributes: Attributes) -> int:
        return math.prod(self.table.sizes[a] for a in attributes)

    def _affordable(self, threads: int, bytes_each: int) -> int:
        return max(1, min(threads, self._tuning.private_bytes // bytes_each))


def _add_up(arrays: Sequence[HostArray]) -> HostArray:
    total = arrays[0]
    for array in arrays[1:]:
        total += array
    return total
