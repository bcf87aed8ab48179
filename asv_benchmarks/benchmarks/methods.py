"""Time and peak memory of each method."""

from functools import cached_property

import roughgpu as rg

from . import tables
from .base import _Benchmark


class Methods(_Benchmark):
    """Those whose work is some passes over the rows."""

    def run_from_arrays(self):
        rg.DecisionTable.from_arrays(*self.arrays)

    def run_auto(self):
        rg.reduce(self.table)

    def run_significant(self):
        rg.reduce(self.table, "significant")

    def run_resemblance(self):
        rg.reduce(self.table, "resemblance")

    def run_resemblance_with_tolerance(self):
        rg.reduce(self.table, "resemblance", tolerance=0.01)

    def run_rrcb(self):
        rg.reduce(self.table, "rrcb", lam=1)

    def run_entropy(self):
        rg.reduce(self.table, "entropy")

    def run_positive(self):
        rg.reduce(self.table, "positive")

    def run_granularity(self):
        rg.reduce(self.table, "granularity")

    def run_core(self):
        rg.core(self.table)

    def run_regions(self):
        rg.regions(self.table, 0, attributes=tables.CAUSES)

    def run_clustering_attribute(self):
        rg.clustering_attribute(self.table, ["mar", "mmr", "tr", "mda"])

    def run_cluster(self):
        rg.cluster(self.table, 4)

    def run_frequent_itemsets(self):
        rg.frequent_itemsets(self.table, 0.1)

    def run_association_rules(self):
        rg.association_rules(self.table, 0.1, 0.4, antecedent="y")

    def run_association_ranks(self):
        rg.rank_attributes(self.table, "association")

    def run_info_gain(self):
        rg.rank_attributes(self.table, "info_gain")

    def run_cmim(self):
        rg.rank_attributes(self.table, "cmim")

    def run_pruned_rules(self):
        rg.induce_rules(self.table, "pruned", held_out=False)

    def run_ten_pruned_rules_of_the_causes(self):
        rg.induce_rules(self.table, "pruned", attributes=tables.CAUSES, max_rules=10)

    def run_bireducts(self):
        rg.bireducts(self.table, 10)

    def run_bireduct_classifier(self):
        rg.BireductClassifier(10).fit(*self.arrays).predict(self.arrays[0])

    def run_selector(self):
        rg.ReductSelector("resemblance").fit(*self.arrays)


class _Narrow(_Benchmark):
    """On the 8 causes and 8 other columns, since all 50 have millions of reducts."""

    params = (_Benchmark.params[0], [2_000], ["noisy"])

    def use(self, backend, arrays):
        X, y = arrays
        return super().use(backend, (X[:, :48:3], y))


class Searches(_Narrow):
    """Those whose work depends on how much there is to find."""

    def run_all_reducts(self):
        rg.all_reducts(self.table)

    def run_shortest_reduct(self):
        rg.shortest_reduct(self.table)

    def run_dynamic_reducts(self):
        rg.dynamic_reducts(self.table, per_level=1)

    def run_covering(self):
        rg.induce_rules(self.table, "covering")

    def run_lem2(self):
        rg.induce_rules(self.table, "lem2")

    def run_local_rules(self):
        rg.induce_rules(self.table, "local")

    def run_predict(self):
        self.rules.predict(self.arrays[0])

    def run_evaluate(self):
        rg.evaluate(self.table, classifiers="naive_bayes", fidelity=False)

    @cached_property
    def rules(self):
        table = tables.build("cpu", *(array[:2000] for array in self.arrays))
        return rg.induce_rules(table, "covering")


class AllPairs(_Narrow):
    def run_discernibility(self):
        rg.reduce(self.table, "discernibility")

    def run_discernibility_function(self):
        rg.discernibility_function(self.table)

    def run_relieff(self):
        rg.rank_attributes(self.table, "relieff")

    def run_fidelity(self):
        rg.fidelity(self.table, self.table.attributes[::2])
