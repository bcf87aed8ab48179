"""Cutting measurements into bins, with and without the search for hidden classes."""

import numpy as np

import roughgpu as rg


class Bins:
    """Ten ordered classes, so that all are rare, which a quarter of the columns determine."""

    params = (["auto", "quantile"], [(600_000, 40), (100, 20_000)])
    param_names = ("discretize", "shape")

    def setup(self, discretize, shape):
        self.X = np.random.default_rng(0).normal(size=shape)
        self.y = self.X[:, ::4].sum(axis=1).argsort().argsort() * 10 // len(self.X)

    def time_from_arrays(self, discretize, shape):
        rg.DecisionTable.from_arrays(self.X, self.y, discretize=discretize)

    def peakmem_from_arrays(self, discretize, shape):
        rg.DecisionTable.from_arrays(self.X, self.y, discretize=discretize)
