"""The resemblance rates of tables with many classes, against their definition."""

from collections import Counter
from fractions import Fraction
from itertools import combinations
from statistics import mean

import numpy as np
import pytest

from roughgpu.reducts.rates import RatedAttributes, ResemblanceRates, attribute_rates
from roughgpu_kernels.reference import NumpyBackend
from tests.helpers.samples import Case, Sample


def defined_rates(sample, attribute):
    sizes = +sample.votes(range(len(sample.y)))
    within, between = Counter(), Counter()
    for votes in map(sample.votes, sample.blocks([attribute])):
        within.update({q: n * (n - 1) for q, n in votes.items()})
        between.update({(p, q): votes[p] * votes[q] for p, q in combinations(sorted(votes), 2)})
    return (
        mean(Fraction(within[q], n * (n - 1)) for q, n in sizes.items() if n > 1),
        mean(
            Fraction(between[p, q], sizes[p] * sizes[q]) for p, q in combinations(sorted(sizes), 2)
        ),
    )


@pytest.mark.parametrize("max_weight", [None, 3, 1000])
def test_rates_of_classes_that_have_many_sizes_or_no_rows(max_weight):
    sample = Sample(Case(200, (2, 7, 150), 80, max_weight=max_weight))
    backend = NumpyBackend(sample.table)
    rates = ResemblanceRates(np.array(backend.class_sizes))
    expected = {a: defined_rates(sample, a) for a in sample.everything}
    assert attribute_rates(backend, rates, sample.everything) == expected
    of_pairs = {a: rates.of_pairs(backend.counts([a]).pairs) for a in sample.everything}
    assert RatedAttributes(of_pairs, rates.denominators) == expected


@pytest.mark.parametrize("max_weight", [None, 1000, 8_000_000])
@pytest.mark.parametrize("n_classes", [2, 12])
def test_rates_of_many_attributes_are_exact(n_classes, max_weight):
    sample = Sample(Case(120, (2, 3) * 25, n_classes, max_weight=max_weight))
    backend = NumpyBackend(sample.table)
    rates = ResemblanceRates(np.array(backend.class_sizes))
    expected = {a: defined_rates(sample, a) for a in sample.everything}
    assert attribute_rates(backend, rates, sample.everything) == expected
