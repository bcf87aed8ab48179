"""The time of ``reduce`` as the classes grow many."""

import numpy as np

import roughgpu as rg


class ManyClasses:
    """Random classes. With weights, nearly every class has a size of its own."""

    param_names = ("method", "table", "classes")
    params = (
        ("resemblance", "entropy", "rrcb", "significant"),
        ("10,000 x 200", "4,000 x 20, weighted"),
        (100, 1000),
    )

    def setup(self, method, table, classes):
        rng, is_weighted = np.random.default_rng(0), table.endswith("weighted")
        X = rng.integers(0, 4, (4000, 20) if is_weighted else (10_000, 200))
        weights = rng.integers(1, 1000, len(X)) if is_weighted else None
        y = rng.integers(0, classes, len(X))
        self.table = rg.DecisionTable.from_arrays(X, y, weights=weights)
        self.time_reduce(method, table, classes)  # which compiles

    def time_reduce(self, method, table, classes):
        rg.reduce(self.table, method, backend="cpu")
