"""Time and peak memory of each primitive and method, by backend, rows and kind of table.

The planted table has even values and few blocks that matter, the noisy one leaves every row
alone in its block, and the skewed one has a few huge blocks.
"""

import numpy as np

import roughgpu as rg
from roughgpu import backends
from roughgpu_kernels import bitsets
from roughgpu_kernels.distances import Gaps
from roughgpu_kernels.item_bits import Branches
from roughgpu_kernels.row_sets import RowSets

from . import tables

ALL = list(range(50))
CAUSES = list(range(0, 48, 6))
HASHED = list(range(20))  # too many keys for a histogram, and few enough for one stage


class _Benchmark:
    """Gives each ``run_*`` method of a subclass a ``time_*`` and a ``peakmem_*`` benchmark."""

    params = (["numpy", "cpu", "cuda"], [10_000, 1_000_000, 10_000_000], list(tables.GENERATORS))
    param_names = ("backend", "rows", "data")
    timeout = 600

    def __init_subclass__(cls):
        for name, run in list(vars(cls).items()):
            if name.startswith("run_"):
                for kind in ("time", "peakmem"):
                    setattr(cls, name.replace("run", kind, 1), _named(run, kind))

    def setup(self, backend, rows, data):
        arrays = tables.prepare(backend, rows, data)
        self.use(backend, arrays, tables.build(backend, *arrays))

    def use(self, backend, arrays, table):
        self.name, self.arrays, self.table = backend, arrays, table
        self.backend = backends.load(backend, self.table.encoded, rg.get_config())


def _named(run, kind):
    def benchmark(self, *params):
        run(self)

    benchmark.__name__ = run.__name__.replace("run", kind, 1)
    return benchmark


class Primitives(_Benchmark):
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

    def run_suffice(self):
        self.backend.suffice(bitsets.members_of([[*CAUSES, a] for a in range(1, 6)], len(ALL)))

    def run_differences(self):
        rows = range(min(self.table.n_rows // 10, 2048))
        self.backend.differences(rows, rows, bitsets.packed(np.eye(8, len(ALL), dtype=bool)))

    def run_intersections(self):
        words = np.full((bitsets.n_words(self.table.n_rows // 10), 250), 0x5555, bitsets.WORD)
        count = self.backend.intersections(RowSets.of(words, np.ones(64 * len(words))))
        count(np.ascontiguousarray(words.T[:8]))

    def run_supports(self):
        lines = np.arange(len(ALL))
        count = self.backend.supports(self.backend.item_bits(lines, np.zeros_like(lines)))
        count(Branches(lines[:, None], lines + 1, np.full_like(lines, len(ALL)), lines))

    def run_neighbours(self):
        self.backend.neighbours(10)(np.arange(min(self.table.n_rows // 100, 32)))

    def run_distance_sums(self):
        sizes = self.table.encoded.sizes
        lines = np.full((min(self.table.n_rows // 100, 4), sum(sizes)), 0.01)
        layout = np.array(ALL), np.cumsum([0, *sizes[:-1]]), len(CAUSES)
        self.backend.distance_sums(Gaps(0, lines, *layout, (0.5, 0.5)))

    def run_collapse(self):
        self.backend.collapse(CAUSES)


class Methods(_Benchmark):
    def run_from_arrays(self):
        tables.build(self.name, *self.arrays)

    def run_resemblance(self):
        rg.reduce(self.table, backend=self.name)

    def run_resemblance_with_tolerance(self):
        rg.reduce(self.table, tolerance=0.01, backend=self.name)

    def run_entropy(self):
        rg.reduce(self.table, "entropy", backend=self.name)

    def run_core(self):
        rg.core(self.table, backend=self.name)

    def run_rrcb(self):
        rg.reduce(self.table, "rrcb", lam=1, backend=self.name)

    def run_clustering_attribute(self):
        rg.clustering_attribute(self.table, ["mar", "mmr", "tr", "mda"], backend=self.name)

    def run_association_rules(self):
        rg.association_rules(self.table, 0.1, 0.4, antecedent="y", backend=self.name)

    def run_info_gain(self):
        rg.rank_attributes(self.table, "info_gain", backend=self.name)
