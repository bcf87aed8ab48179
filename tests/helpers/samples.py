"""Small tables of every awkward shape, for the tests of the primitives."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from roughgpu_kernels.table import EncodedTable, pad, padded
from tests.oracles import basics as naive


class Case(NamedTuple):
    rows: int
    sizes: tuple
    classes: int
    skew: int = 1
    max_weight: int | None = None


CASES = {
    "one row": Case(1, (2, 3), 2),
    "no attributes": Case(20, (), 3),
    "one class": Case(31, (2, 1, 3), 1),
    "a warp": Case(32, (2, 3, 4), 2),
    "a warp and a row": Case(33, (2, 3, 4), 3, max_weight=3),
    "a block and a row": Case(257, (3, 2, 2, 5), 4),
    "one huge block": Case(300, (4, 4, 4, 4), 2, skew=20),
    "many classes": Case(200, (2, 3, 2), 90, max_weight=2),
    "16-bit codes": Case(150, (300, 2, 700), 3, skew=6),
    "32-bit codes": Case(100, (70_000, 3, 70_000), 2, skew=12),
    "keys past 64 bits": Case(120, (200,) * 20, 2, skew=80),
    "sets of two words": Case(40, (2,) * 70, 3, skew=8),
    "pairs past 32 bits": Case(50, (2, 2, 3), 2, max_weight=40_000_000),
    "several tiles": Case(4500, (5, 2, 7, 3), 3, skew=2, max_weight=2),
}


class Sample:
    """A table, both encoded and as lists."""

    def __init__(self, case):
        rng = np.random.default_rng(case.rows)
        X = (rng.random((case.rows, len(case.sizes))) ** case.skew * case.sizes).astype(int)
        y = rng.integers(0, case.classes, case.rows)
        weights = case.max_weight and rng.integers(0, case.max_weight + 1, case.rows)
        codes = np.zeros((X.shape[1], padded(len(X))), np.min_scalar_type(max((1, *case.sizes))))
        codes[:, : len(X)] = X.T
        self.table = EncodedTable(
            case.rows,
            codes,
            case.sizes,
            pad(y, np.uint16),
            case.classes,
            None if weights is None else pad(weights, np.uint32),
        )
        self.X, self.y = X.tolist(), y.tolist()
        self.weights = [1] * case.rows if weights is None else weights.tolist()
        self.everything = list(range(len(case.sizes)))
        self.subsets = [[], self.everything[:1], self.everything[1:], self.everything[::-1]]

    def blocks(self, attributes, n_rows=None):
        blocks = naive.blocks(self.X[:n_rows], attributes)
        return [present for block in blocks if (present := [i for i in block if self.weights[i]])]

    def votes(self, block):
        votes = Counter()
        for i in block:
            votes[self.y[i]] += self.weights[i]
        return votes
