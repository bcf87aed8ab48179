"""The compiled search against the one by levels, on rows that take it down each of its ways."""

import numpy as np
import pytest

import roughgpu as rg
from tests.helpers.generate import table_of

pytest.importorskip("numba")

from roughgpu.association import depth_first, mining


def sparse_baskets(rng):
    """With bundles of items, which make some frames dense."""
    bundles = [rng.integers(0, 900, rng.integers(0, 9)) for _ in range(20)]
    baskets = [
        [*(rng.random(rng.integers(5)) ** 3 * 900).astype(int), *b[rng.random(len(b)) < 0.8]]
        for b in (bundles[i] for i in rng.integers(0, 20, 600))
    ]
    return baskets, rng.integers(2, 6)


def dense_baskets(rng):
    """With enough rows for the bitsets of rare items to be packed."""
    chances = np.append(rng.random(12) ** 2, 1)
    return rng.random((4000, 13)) < chances, rng.integers(3, 60)


def many_valued_table(rng):
    cells = rng.integers(0, 200, (500, 1)) + rng.integers(0, 2, (500, 5))
    return cells.astype(str), rng.integers(1, 4)


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("make", [sparse_baskets, dense_baskets, many_valued_table])
def test_both_searches_agree_in_order(monkeypatch, make, seed, kind):
    rng = np.random.default_rng(seed)
    rows, min_count = make(rng)
    options = {"weights": rng.choice([0, 1, 1, 1, 1, 2, 5], len(rows)) if seed % 2 else None}
    if make is many_valued_table:
        rows, options = table_of(rows, None, **options), {}
    if seed % 4 > 1:
        monkeypatch.setattr(depth_first, "STEP_RECORDS", 20)
        monkeypatch.setattr(depth_first, "SPARE_ROOM", 1)
    if seed > 3:
        monkeypatch.setattr(mining, "MIN_MERGED_WORDS", 1)
        monkeypatch.setattr(mining, "LONG_ITEMSET", 1)
    options |= {"min_count": min_count, "kind": kind, "max_length": [None, None, 3][seed % 3]}
    expected = rg.frequent_itemsets(rows, backend="numpy", **options)
    with rg.config_context(threads=seed % 3 + 1):
        assert list(rg.frequent_itemsets(rows, backend="cpu", **options)) == list(expected)


def test_sparse_baskets_need_no_bits(monkeypatch):
    monkeypatch.setattr("roughgpu.utils.limits.MAX_BITSET_BYTES", 0)
    baskets = [[i, i + 1] for i in range(500)] * 2
    assert len(rg.association_rules(baskets, min_count=2, min_confidence=0, backend="cpu")) == 1000
