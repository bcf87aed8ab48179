"""The default reduct and rules on tables that are wide, sparse, or rich in classes or values."""

import numpy as np

import roughgpu as rg


def table_of(shape):
    """Three columns decide the class, but for a twentieth of the rows."""
    rng, options = np.random.default_rng(0), {}
    if shape == "wide":
        X = rng.integers(0, 3, (1_500, 20_000), np.uint8)
    elif shape == "sparse":
        X = (rng.random((20_000, 3_000), np.float32) < 0.01).view(np.uint8)
        X[:, :3] = rng.random((len(X), 3)) < 0.2
    elif shape == "classes":
        X = rng.integers(0, 6, (20_000, 12), np.uint8)
    else:
        X, options = rng.integers(0, 5_000, (20_000, 6)), {"nominal": ["x3", "x4", "x5"]}
    causes = X[:, :3].astype(int)
    y = causes @ [36, 6, 1] if shape == "classes" else (causes > causes.mean()).sum(axis=1) % 3
    y = np.where(rng.random(len(y)) < 0.05, rng.permutation(y), y)
    return rg.DecisionTable.from_arrays(X, y, **options)


class Shapes:
    params = (["wide", "sparse", "classes", "values"],)
    param_names = ("shape",)

    def setup(self, shape):
        self.table = table_of(shape)

    def time_significant(self, shape):
        rg.reduce(self.table, "significant", backend="cpu")

    def time_rules(self, shape):
        rg.induce_rules(self.table, backend="cpu")
