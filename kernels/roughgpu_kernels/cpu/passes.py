"""Plans the passes that group rows, and hands their pieces to threads.

Few possible keys are counted in a histogram. Otherwise rows are sorted into parts by the hash of
their keys, so that each block lies in one part and each part's hash table fits the cache.
"""

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import TypeVar

import numpy as np

from roughgpu_kernels.common.keys import HASH_FACTOR, MAX_SPAN, stages
from roughgpu_kernels.cpu import blocks, grouping
from roughgpu_kernels.cpu.grouping import Digits, HashParts, Part
from roughgpu_kernels.runtime.threads import chunks, parallel_map, run_workers
from roughgpu_kernels.table import KEY, NO_ROW, ROW, WEIGHT, Attributes, EncodedTable, HostArray

R = TypeVar("R")


@dataclass(frozen=True)
class Tuning:
    """Sizes that change the speed and never the answer."""

    chunk_rows: int = 1 << 17
    part_rows: int = 1 << 15
    max_parts: int = 1 << 11
    histogram_bins: int = 1 << 20
    """The largest histogram that is quicker than hashing."""
    joint_bins: int = 1 << 13
    """The largest histogram in which several attributes are counted at once."""
    short_rows: int = 1 << 13
    many_columns: int = 1 << 9
    """With fewer rows, so many attributes are counted without a call for each few of them."""
    private_bytes: int = 1 << 26
    """What all threads together may hold in counts of their own."""
    refined_rows: int = 1 << 22
    refined_blocks: int = 1 << 23
    """The most rows, and blocks on all levels, with which subsets are checked on shared blocks."""
    merged_rows: int = 1 << 17
    merged_fraction: float = 0.33
    """From so many rows, repeats are merged if that seems to leave at most this fraction."""
    one_hot_start: int = 1 << 20
    """About the nanoseconds that one-hot rows must save to be made."""
    word_time: int = 25
    """About the nanoseconds that each word of one-hot rows takes for a group."""
    spare_bytes: int = 1 << 26
    spare_bytes_a_row: int = 32
    """Their sum is the most that a second form of the table may take, such as its one-hot rows.
    That is half of the 64 bytes a row that the manual promises, and the passes take the rest."""
    task_words: int = 1 << 20
    run_words: int = 1 << 10
    max_span: int = MAX_SPAN
    hash_factor: int = HASH_FACTOR


class Passes:
    def __init__(self, table: EncodedTable, threads: int, tuning: Tuning) -> None:
        self.table, self.threads, self.tuning = table, threads, tuning
        self.sizes = np.array(table.sizes, KEY)
        # Empty and read-only, like real weights, so that one compiled kernel serves both cases.
        self.weights = np.frombuffer(b"", WEIGHT) if table.weights is None else table.weights
        self.columns = table.codes, self.sizes, table.classes, self.weights

    def suits_histogram(self, attributes: Attributes, n_rows: int) -> bool:
        n_bins = self.span(attributes) * self.table.n_classes
        return n_bins <= min(self.tuning.histogram_bins, 4 * n_rows)

    def histogram(self, attributes: Attributes, n_rows: int, threads: int) -> HostArray:
        """The first ``n_rows`` rows by class and key, as (n_classes, n_keys) uint32."""
        table = self.table
        shape = table.n_classes, self.span(attributes)
        digits = self.digits(attributes, np.uint32)

        def work(taken: Iterable[tuple[int, int]]) -> HostArray:
            counts = np.zeros(shape, np.uint32)
            for chunk in taken:
                grouping.count_bins(digits, table.classes, self.weights, chunk, counts)
            return counts

        threads = self.affordable(threads, 4 * math.prod(shape))
        return add_up(run_workers(work, self.chunks(n_rows), threads))

    def weigh_by_histogram(self, attributes: Attributes, totals: HostArray) -> None:
        """Give the first row of each group its weight, in (n_rows,) uint32 ``totals``."""
        table, digits = self.table, self.digits(attributes, np.uint32)
        counts = self.histogram(attributes, table.n_rows, self.threads)
        n_unmet = np.count_nonzero(counts)
        for chunk in self.chunks(table.n_rows):
            n_unmet -= grouping.claim_bins(
                digits, table.classes, self.weights, chunk, counts, totals
            )
            if not n_unmet:
                return

    def parts(self, attributes: Attributes, n_rows: int) -> HashParts:
        """The first rows of the table, in parts, under keys that are equal within blocks only."""
        first, *later = stages(self.table, attributes, self.tuning.max_span)
        parts = self._scatter(first.attributes, np.empty(0, ROW), n_rows)
        for stage in later:
            firsts, all_alone = self.firsts(parts)
            if all_alone:
                return parts._replace(all_alone=True)
            del parts
            parts = self._scatter(stage.attributes, firsts, n_rows)
        return parts

    def _scatter(self, attributes: Attributes, leading_digits: HostArray, n_rows: int) -> HashParts:
        runs, factor = self.chunks(n_rows), np.uint64(self.tuning.hash_factor)
        n_parts = min(-(-n_rows // self.tuning.part_rows), self.tuning.max_parts)
        edges = np.empty((len(runs), n_parts + 1), ROW)
        parts = HashParts(np.empty(n_rows, KEY), np.empty(n_rows, ROW), edges, factor)
        digits = self.digits(attributes, KEY)
        scatter = partial(grouping.scatter, digits, leading_digits, self.weights)
        parallel_map(lambda i: scatter(runs[i], parts, edges[i]), range(len(runs)), self.threads)
        return parts

    def firsts(self, parts: HashParts) -> tuple[HostArray, bool]:
        """The first row of each row's block, and whether every block is a single row."""
        firsts = np.arange(len(parts.rows), dtype=ROW)
        if len(self.weights):
            firsts[self.weights[: len(firsts)] == 0] = NO_ROW
        return firsts, not any(self.each_part(parts, lambda part: blocks.mark_firsts(part, firsts)))

    def each_part(self, parts: HashParts, work: Callable[[Part], R]) -> list[R]:
        """Apply a function to every part, on all threads."""
        return parallel_map(lambda number: work(parts.part(number)), parts.numbers, self.threads)

    def chunks(self, n_rows: int) -> list[tuple[int, int]]:
        """Runs of rows: one per thread at least, unless that makes them shorter than a part."""
        per_thread = max(-(-n_rows // self.threads), self.tuning.part_rows)
        return chunks(n_rows, min(per_thread, self.tuning.chunk_rows))

    def digits(self, attributes: Attributes, key: type[np.generic]) -> Digits:
        positions = np.array(attributes, np.uint32)
        return self.table.codes, positions, self.sizes[positions].astype(key)

    def span(self, attributes: Attributes) -> int:
        """The number of possible keys of some attributes, or at least 2⁶⁴ if it is greater."""
        sizes = self.table.sizes
        if len(attributes) <= 64:
            return math.prod([sizes[a] for a in attributes])
        return math.prod(itertools.islice((sizes[a] for a in attributes if sizes[a] > 1), 64))

    def has_room_for(self, n_bytes: float) -> bool:
        """Whether a second form of the table, which only saves time, may take so many bytes."""
        tuning = self.tuning
        return n_bytes <= tuning.spare_bytes + tuning.spare_bytes_a_row * self.table.n_rows

    def affordable(self, threads: int, bytes_each: int) -> int:
        """How many threads may each hold so many bytes of private counts."""
        return max(1, min(threads, self.tuning.private_bytes // bytes_each))


def add_up(arrays: Sequence[HostArray]) -> HostArray:
    """The sum of some arrays of one shape, made in the first."""
    return reduce(operator.iadd, arrays)
