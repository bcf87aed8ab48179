"""Cutting measurements into bins, and making the tables of very many columns."""

import numpy as np
import pandas as pd

import roughgpu as rg


def measurements(shape):
    """Ten ordered classes, so that all are rare, which a quarter of the columns determine."""
    X = np.random.default_rng(0).normal(size=shape)
    return X, X[:, ::4].sum(axis=1).argsort().argsort() * 10 // len(X)


def alternating(n_rows):
    """One column whose classes alternate in runs of 40, so that each mdl cut peels off one run."""
    rows = np.arange(n_rows)
    return rows[:, None] / 2, rows // 40 % 2


def markers(shape, dtype="uint8"):
    """Three values a column, or else fractions, and a class that two of the columns determine."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, shape, dtype) if dtype == "uint8" else rng.random(shape, dtype)
    return X, (X[:, 0] > 0.5) ^ (X[:, 7] > 0.5)


class Bins:
    params = (["auto", "quantile", "mdl"], [(600_000, 40), (100, 20_000)])
    param_names = ("discretize", "shape")

    def setup(self, discretize, shape):
        self.X, self.y = measurements(shape)

    def time_from_arrays(self, discretize, shape):
        rg.DecisionTable.from_arrays(self.X, self.y, discretize=discretize)

    def peakmem_from_arrays(self, discretize, shape):
        rg.DecisionTable.from_arrays(self.X, self.y, discretize=discretize)


class AlternatingClasses:
    params = (20_000, 200_000)
    param_names = ("rows",)

    def setup(self, rows):
        self.X, self.y = alternating(rows)

    def time_mdl(self, rows):
        rg.DecisionTable.from_arrays(self.X, self.y, discretize="mdl")


class Wide:
    """As many cells in two shapes."""

    params = (["uint8", "float32"], [(1500, 20_000), (600_000, 50)])
    param_names = ("dtype", "shape")

    def setup(self, dtype, shape):
        self.X, self.y = markers(shape, dtype)
        self.frame = pd.DataFrame(self.X).assign(label=self.y)

    def time_from_arrays(self, dtype, shape):
        rg.DecisionTable.from_arrays(self.X, self.y)

    def time_from_frame(self, dtype, shape):
        rg.DecisionTable.from_frame(self.frame)

    def time_build_and_reduce(self, dtype, shape):
        rg.reduce(rg.DecisionTable.from_arrays(self.X, self.y), "resemblance")
