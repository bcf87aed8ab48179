"""The primitives over all pairs of rows, on every backend and tuning, against plain Python."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.common.distances import ValueDistances
from roughgpu_kernels.reference import NumpyBackend
from roughgpu_kernels.table import to_host
from tests.helpers import tunings
from tests.oracles import ranking as naive_ranks

on_all_pairs = pytest.mark.parametrize("backend", tunings.ON_ALL_PAIRS, indirect=True)


@on_all_pairs
def test_discernibility_sets(backend, sample):
    X, y, n_attributes = sample.X, sample.y, len(sample.everything)
    earlier, later = range(len(X))[3:23], range(len(X))[:70]
    sets = {
        frozenset(a for a in sample.everything if X[i][a] != X[j][a])
        for i, j in product(earlier, later)
        if i < j and y[i] != y[j] and sample.weights[i] * sample.weights[j]
    }
    for known in ([], [{0, 1}, {2}] if n_attributes > 2 else []):
        packed = backend.discernibility_sets(
            earlier, later, bitsets.packed(bitsets.members_of(known, n_attributes))
        )
        listed = [
            frozenset(np.flatnonzero(mask)) for mask in bitsets.unpacked(packed, n_attributes)
        ]
        expected = {entry for entry in sets if entry and not any(part <= entry for part in known)}
        assert (len(listed), set(listed)) == (len(expected), expected)


@on_all_pairs
def test_relieff_neighbours(backend, sample):
    present = np.flatnonzero(sample.weights)
    rows, k = present[:: len(present) // 2 + 1], len(sample.X) % 11 + 1
    numerators, denominators = map(to_host, backend.relieff_neighbours(k)(rows))
    for i, q in product(range(len(rows)), range(sample.table.n_classes)):
        expected = naive_ranks.unlike(sample.X, sample.y, sample.weights, rows[i], q, k)
        whole = max(int(denominators[i, q]), 1)
        assert [Fraction(int(part), whole) for part in numerators[i, q]] == expected
    if not isinstance(backend, NumpyBackend):  # which defines how far fractions are left unreduced
        defined = NumpyBackend(sample.table).relieff_neighbours(k)(rows)
        np.testing.assert_array_equal(denominators, defined.denominators, strict=True)


@on_all_pairs
def test_no_pairs_of_rows(backend, sample):
    """They would make an empty grid, which a GPU refuses."""
    table, everything = sample.table, np.array(sample.everything, int)
    assert backend.relieff_neighbours(3)(everything[:0]).denominators.shape == (0, table.n_classes)
    assert not len(backend.discernibility_sets(range(0), range(1), bitsets.empty(len(everything))))
    gaps, starts = np.zeros((0, sum(table.sizes))), np.cumsum([0, *table.sizes])[:-1]
    assert not backend.vdm_moments(ValueDistances(0, gaps, everything, starts, 0, (0.0, 0.0))).any()


@on_all_pairs
def test_vdm_moments(backend, sample):
    X, sizes, first = sample.X, sample.table.sizes, len(sample.X) // 3
    by_row = np.random.default_rng(0).random((min(2, len(X) - first), sum(sizes)))
    order, starts = np.array(sample.everything[::-1], int), np.cumsum([0, *sizes])
    expected = np.zeros(9)
    for i, to_values in enumerate(by_row, first):
        for j in range(i + 1, len(X)):
            gaps = [to_values[starts[a] + X[j][a]] for a in order]
            x, y = (1 / (1 + math.exp(-math.sqrt(sum(series)))) for series in (gaps, gaps[:2]))
            x, y = x - 0.25, y - 0.125
            powers = [x, x**2, x**3, x**4, y, y**2, y**3, y**4, x * y]
            expected += sample.weights[i] * sample.weights[j] * np.array(powers)
    sums = backend.vdm_moments(
        ValueDistances(first, by_row, order, starts[order], 2, (0.25, 0.125))
    )
    np.testing.assert_allclose(sums, expected, rtol=1e-11)
