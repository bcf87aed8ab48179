"""Tables of few rows that have very many reducts."""

import numpy as np

import roughgpu as rg


class ManyReducts:
    params, param_names = [18, 22, 25], ["attributes"]

    def setup(self, n_attributes):
        rng = np.random.default_rng(0)
        X, y = rng.integers(0, 6, (2000, n_attributes)), rng.integers(0, 10, 2000)
        self.table = rg.DecisionTable.from_arrays(X, y, discretize="none")
        self.time_all_reducts(n_attributes)  # compiles

    def time_all_reducts(self, _):
        rg.all_reducts(self.table, backend="cpu")

    def time_discernibility_function(self, _):
        rg.discernibility_function(self.table, backend="cpu")
