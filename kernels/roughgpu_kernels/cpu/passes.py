"""Plans the passes that group rows, and hands their pieces to threads.

Few possible keys are counted in a histogram. Otherwise rows are sorted into parts by the hash of
their keys, so that each block lies in one part and each part's hash table fits the cache.
"""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from roughgpu_kernels.common.keys import HASH_FACTOR, MAX_SPAN, stages
from roughgpu_kernels.cpu import blocks, grouping
from roughgpu_kernels.runtime.threads import chunks, parallel_map, run_workers
from roughgpu_kernels.table import KEY, NO_ROW, ROW, WEIGHT, Attributes, EncodedTable, HostArray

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
    refined_rows: int = 1 << 22
    refined_blocks: int = 1 << 23
    """The most rows, and blocks on all levels, with which subsets are checked on shared blocks."""
    task_words: int = 1 << 20
    run_words: int = 1 << 10
    max_span: int = MAX_SPAN
    hash_factor: int = HASH_FACTOR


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


class Passes:
    def __init__(self, table: EncodedTable, threads: int, tuning: Tuning) -> None:
        self.table, self.threads, self.tuning = table, threads, tuning
        self._sizes = np.array(table.sizes, KEY)
        # Empty and read-only, like real weights, so that one compiled kernel serves both cases.
        self.weights = np.frombuffer(b"", WEIGHT) if table.weights is None else table.weights

    def suits_histogram(self, attributes: Attributes, n_rows: int) -> bool:
        cells = self.span(attributes) * self.table.n_classes
        return cells <= min(self.tuning.histogram_cells, 4 * n_rows)

    def histogram(self, attributes: Attributes, n_rows: int, threads: int) -> HostArray:
        """The first rows of the table, by class and key."""
        table = self.table
        shape = table.n_classes, self.span(attributes)
        digits = table.codes, *self._digits(attributes, np.uint32)

        def work(taken: Iterable[tuple[int, int]]) -> HostArray:
            counts = np.zeros(shape, np.uint32)
            for chunk in taken:
                grouping.count_cells(*digits, table.classes, self.weights, *chunk, counts)
            return counts

        threads = self.affordable(threads, 4 * math.prod(shape))
        return add_up(run_workers(work, self.chunks(n_rows), threads))

    def parts(self, attributes: Attributes, n_rows: int) -> Parts:
        """The first rows of the table, in parts, under keys that are equal within blocks only."""
        first, *later = stages(self.table, attributes, self.tuning.max_span)
        parts = self._scatter(first.attributes, np.empty(0, ROW), n_rows)
        for stage in later:
            firsts, all_alone = self.firsts(parts)
            if all_alone:
                break
            del parts
            parts = self._scatter(stage.attributes, firsts, n_rows)
        return parts

    def _scatter(self, attributes: Attributes, leading_digits: HostArray, n_rows: int) -> Parts:
        runs = self.chunks(n_rows)
        n_parts = min(-(-n_rows // self.tuning.part_rows), self.tuning.max_parts)
        keys, rows = np.empty(n_rows, KEY), np.empty(n_rows, ROW)
        edges = np.empty((len(runs), n_parts + 1), ROW)
        factor = np.uint64(self.tuning.hash_factor)
        source = self.table.codes, *self._digits(attributes, KEY), leading_digits, self.weights
        parallel_map(
            lambda i: grouping.scatter(*source, *runs[i], factor, keys, rows, edges[i]),
            range(len(runs)),
            self.threads,
        )
        return Parts(keys, rows, edges, factor)

    def firsts(self, parts: Parts) -> tuple[HostArray, bool]:
        """The first row of each row's block, and whether every block is a single row."""
        firsts = np.full(len(parts.rows), NO_ROW, ROW)

        def mark(part: int) -> bool:
            rows, heads, following = parts.chains(part)
            blocks.mark_firsts(rows, heads, following, firsts)
            return len(heads) == len(rows)

        return firsts, all(parallel_map(mark, parts.numbers, self.threads))

    def each_part(self, parts: Parts, work: Callable[[Chains], None]) -> None:
        parallel_map(lambda part: work(parts.chains(part)), parts.numbers, self.threads)

    def chunks(self, n_rows: int) -> list[tuple[int, int]]:
        """Runs of rows: one per thread at least, unless that makes them shorter than a part."""
        fair_share = max(-(-n_rows // self.threads), self.tuning.part_rows)
        return chunks(n_rows, min(fair_share, self.tuning.chunk_rows))

    def _digits(self, attributes: Attributes, key: type[np.generic]) -> tuple[HostArray, HostArray]:
        positions = np.array(attributes, np.uint32)
        return positions, self._sizes[positions].astype(key)

    def span(self, attributes: Attributes) -> int:
        return math.prod(self.table.sizes[a] for a in attributes)

    def affordable(self, threads: int, bytes_each: int) -> int:
        return max(1, min(threads, self.tuning.private_bytes // bytes_each))


def add_up(arrays: Sequence[HostArray]) -> HostArray:
    """The sum of some arrays of one shape, made in the first."""
    return reduce(operator.iadd, arrays)
