"""Time and peak memory of each primitive. Those on pairs of rows get a few rows against all."""

import itertools

import numpy as np

from roughgpu_kernels.common import agreement, bitsets
from roughgpu_kernels.common.distances import ValueDistances
from roughgpu_kernels.common.item_bits import CandidateItemsets
from roughgpu_kernels.common.trees import Tree

from .base import _Benchmark

ALL = list(range(50))
CAUSES = list(range(0, 48, 6))
HASHED = list(range(20))  # too many keys for a histogram, and few enough for one stage


class Primitives(_Benchmark):
    params = (*_Benchmark.params[:2], ["planted", "skewed"])

    def run_class_counts(self):
        self.backend.class_counts(ALL)

    def run_partition(self):
        self.backend.first_rows(HASHED)

    def run_pair_counts_few_keys(self):
        self.backend.pair_counts([CAUSES])

    def run_pair_counts_many_keys(self):
        self.backend.pair_counts([HASHED])

    def run_pair_counts_all_attributes(self):
        self.backend.pair_counts([ALL])

    def run_leaf_counts(self):
        tree = Tree.of_blocks([], self.backend.sizes)
        for a in CAUSES[:6]:
            tree = tree.grown(np.tile([a, 0, 0], (tree.n_leaves, 1)))
        self.backend.leaf_counts(tree, ALL)

    def run_agreement_few_keys(self):
        self._agreement(list(itertools.combinations(ALL[:10], 3)))

    def run_agreement_many_keys(self):
        self._agreement([[*HASHED[:11], a] for a in HASHED[11:16]])

    def run_witnesses(self):
        self.backend.witnesses(CAUSES, self.table.n_rows, 256)

    def run_extensions(self):
        self.backend.partition(CAUSES[:7]).measure_splits(HASHED[1:6])

    def run_extensions_many_blocks(self):
        # This takes more counters than a GPU's cache holds.
        self.backend.partition(HASHED[:11]).measure_splits(HASHED[11:16])

    def run_suffice(self):
        self.backend.suffice(bitsets.members_of([[*CAUSES, a] for a in range(1, 6)], len(ALL)))

    def run_differences(self):
        rows = range(min(self.table.n_rows // 10, 2048))
        self.backend.discernibility_sets(
            rows, rows, bitsets.packed(np.eye(8, len(ALL), dtype=bool))
        )

    def run_supports(self):
        lines = np.arange(len(ALL))
        count = self.backend.supports(self.backend.item_bits(lines, np.zeros_like(lines)))
        count(CandidateItemsets(lines[:, None], lines + 1, np.full_like(lines, len(ALL)), lines))

    def run_mask_counts(self):
        every_other_row = np.full(self.table.n_rows // 64, 2**64 // 3, np.uint64)
        masks = np.array([every_other_row, ~every_other_row])
        self.backend.mask_counts(np.pad(masks, [(0, 0), (0, int(self.table.n_rows % 64 > 0))]))

    def run_neighbours(self):
        self.backend.relieff_neighbours(10)(np.arange(min(self.table.n_rows // 100, 32)))

    def run_distance_sums(self):
        sizes = self.table.encoded.sizes
        lines = np.full((min(self.table.n_rows // 100, 4), sum(sizes)), 0.01)
        layout = np.array(ALL), np.cumsum([0, *sizes[:-1]]), len(CAUSES)
        self.backend.vdm_moments(ValueDistances(0, lines, *layout, (0.5, 0.5)))

    def run_collapse(self):
        self.backend.collapse(CAUSES)

    def _agreement(self, tests):
        self.backend.agreement(np.array(tests), agreement.fixed_point_scale(self.table.n_rows))
