"""The primitives on items and masks, on every backend and tuning, against plain Python."""

from itertools import product

import numpy as np
import pytest

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.common.item_bits import CandidateItemsets, ItemBits
from tests.helpers import tunings
from tests.helpers.samples import CASES, Sample


def test_item_bits_and_supports(backend, sample):
    rows = [[*row, q] for row, q in zip(sample.X, sample.y, strict=True)]
    items = list({item: 0 for row in rows[::-1] for item in list(enumerate(row))[-4:]})[:9]
    columns, codes = np.array(items).T
    count = backend.supports(backend.item_bits(columns, codes))
    rng = np.random.default_rng(0)
    for depth in range(4):
        prefixes = rng.integers(0, len(items), (8, depth), np.uint16)
        prefixes[1::2, :-1] = prefixes[::2, :-1]
        starts, stops = np.sort(rng.integers(0, len(items) + 1, (2, 8)), axis=0)
        last = rng.permutation(len(items)).astype(np.uint16)
        expected = [
            sum(
                weight
                for row, weight in zip(rows, sample.weights, strict=True)
                if all(row[columns[i]] == codes[i] for i in (*prefix, item))
            )
            for prefix, start, stop in zip(prefixes, starts, stops, strict=True)
            for item in last[start:stop]
        ]
        assert count(CandidateItemsets(prefixes, starts, stops, last)).tolist() == expected
    assert count(CandidateItemsets.of(prefixes[:0])).tolist() == []


@pytest.mark.parametrize("name", tunings.NAMES)
def test_supports_of_sparse_and_dense_items_over_many_words(name, request):
    rng = np.random.default_rng(0)
    has = rng.random((5, 64 * 700)) < [[0], [0.0001], [0.001], [0.5], [0.9]]
    shifts = np.sort(rng.integers(0, 9, 700, np.uint8).clip(4))
    backend = tunings.maker(name, request)(Sample(CASES["one row"]).table)
    itemsets = np.array([(a, b, c) for a in range(5) for b in (3, 4) for c in (a, 4)], np.uint16)
    counts = backend.supports(ItemBits(bitsets.packed(has), shifts))(CandidateItemsets.of(itemsets))
    weights = 2 ** shifts.astype(int).repeat(64)
    assert counts.tolist() == [weights[has[itemset].all(axis=0)].sum() for itemset in itemsets]


def test_mask_counts(backend, sample):
    fractions = [[0], [0.03], [0.5], [1]]
    members = np.random.default_rng(0).random((len(fractions), len(sample.X))) < fractions
    masks, starts = bitsets.packed(members), np.cumsum([0, *sample.table.sizes])
    expected = np.zeros((len(masks), starts[-1]), np.int64)
    for (m, i), a in product(np.argwhere(members).tolist(), sample.everything):
        expected[m, starts[a] + sample.X[i][a]] += sample.weights[i]
    np.testing.assert_array_equal(backend.mask_counts(masks), expected, strict=True)
    np.testing.assert_array_equal(backend.mask_counts(masks[:0]), expected[:0], strict=True)
