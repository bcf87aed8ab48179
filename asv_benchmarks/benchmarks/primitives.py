"""Time and peak memory of each primitive. Those on pairs of rows get a few rows against all."""

from functools import cached_property, partial

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.common.distances import ValueDistances
from roughgpu_kernels.common.item_bits import CandidateItemsets
from roughgpu_kernels.host.row_sets import RowSets

from .base import _Benchmark

ALL = list(range(50))
CAUSES = list(range(0, 48, 6))
HASHED = list(range(20))  # too many keys for a histogram, and few enough for one stage


class Primitives(_Benchmark):
    params = (*_Benchmark.params[:2], ["planted", "skewed"])

    def run_class_counts(self):
        self.backend.class_counts(ALL)

    def run_partition(self):
        self.backend.partition(HASHED)

    def run_pair_counts_few_keys(self):
        self.backend.pair_counts([CAUSES])

    def run_pair_counts_many_keys(self):
        self.backend.pair_counts([HASHED])

    def run_pair_counts_all_attributes(self):
        self.backend.pair_counts([ALL])

    def run_witnesses(self):
        self.backend.witnesses(CAUSES, self.table.n_rows, 256)

    def run_extensions(self):
        self.backend.extensions(CAUSES[:7], HASHED[1:6])

    def run_extensions_many_blocks(self):
        self.backend.extensions(
            HASHED[:11], HASHED[11:16]
        )  # more counters than a GPU's cache holds

    def run_suffice(self):
        self.backend.suffice(bitsets.members_of([[*CAUSES, a] for a in range(1, 6)], len(ALL)))

    def run_differences(self):
        rows = range(min(self.table.n_rows // 10, 2048))
        self.backend.differences(rows, rows, bitsets.packed(np.eye(8, len(ALL), dtype=bool)))

    def run_intersections(self):
        self.intersect()

    @cached_property
    def intersect(self):
        words = np.full((bitsets.n_words(self.table.n_rows // 10), 250), 0x5555, bitsets.WORD)
        count = self.backend.intersections(RowSets.of(words, np.ones(64 * len(words))))
        return partial(count, np.ascontiguousarray(words.T[:8]))

    def run_supports(self):
        lines = np.arange(len(ALL))
        count = self.backend.supports(self.backend.item_bits(lines, np.zeros_like(lines)))
        count(CandidateItemsets(lines[:, None], lines + 1, np.full_like(lines, len(ALL)), lines))

    def run_neighbours(self):
        self.backend.neighbours(10)(np.arange(min(self.table.n_rows // 100, 32)))

    def run_distance_sums(self):
        sizes = self.table.encoded.sizes
        lines = np.full((min(self.table.n_rows // 100, 4), sum(sizes)), 0.01)
        layout = np.array(ALL), np.cumsum([0, *sizes[:-1]]), len(CAUSES)
        self.backend.distance_sums(ValueDistances(0, lines, *layout, (0.5, 0.5)))

    def run_collapse(self):
        self.backend.collapse(CAUSES)
