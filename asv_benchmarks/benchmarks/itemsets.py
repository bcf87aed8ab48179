"""Itemsets of each kind, in a dense table and in sparse baskets."""

import numpy as np

import roughgpu as rg

KINDS = ["all", "closed", "maximal"]


def shop_baskets(n_baskets, n_items=16_000, mean_length=10, skew=0.9, seed=0):
    """Lists of item numbers, with Zipf's frequencies. Half also have a bundle of a few items."""
    rng = np.random.default_rng(seed)
    chances = 1 / np.arange(1, n_items + 1) ** skew
    chances = rng.permutation(chances / chances.sum())
    lengths = np.minimum(rng.geometric(1 / (mean_length - 2), n_baskets), 6 * mean_length)
    drawn = np.split(rng.choice(n_items, lengths.sum(), p=chances), lengths.cumsum()[:-1])
    bundles = [rng.integers(0, n_items, rng.integers(2, 7)).tolist() for _ in range(1000)]
    bundles += [[]] * len(bundles)
    added = rng.integers(0, len(bundles), n_baskets)
    return [list({*items.tolist(), *bundles[i]}) for items, i in zip(drawn, added, strict=True)]


def dense_table(n_rows, n_columns=30, seed=0):
    """Noisy copies of 20 rows, so that long itemsets are frequent."""
    rng = np.random.default_rng(seed)
    cells = rng.integers(0, 3, (20, n_columns))[rng.integers(0, 20, n_rows)]
    cells = np.where(rng.random(cells.shape) < 0.05, rng.integers(0, 3, cells.shape), cells)
    return rg.DecisionTable.from_arrays(cells[:, 1:], cells[:, 0])


class Itemsets:
    params = (["dense", "sparse"], KINDS)
    param_names = ("shape", "kind")

    def setup(self, shape, kind):
        is_dense = shape == "dense"
        self.rows = dense_table(10_000) if is_dense else shop_baskets(100_000)
        self.min_count = 700 if is_dense else 20
        self.time_itemsets(shape, kind)

    def time_itemsets(self, shape, kind):
        rg.frequent_itemsets(self.rows, min_count=self.min_count, kind=kind, backend="cpu")

    def peakmem_itemsets(self, shape, kind):
        self.time_itemsets(shape, kind)
