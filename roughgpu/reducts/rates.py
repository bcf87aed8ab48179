"""The resemblance rates intra and inter, as exact fractions."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from roughgpu.utils import progress
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import Attributes, HostArray

MAX_BINS = 1 << 22
"""The most class counts to hold at a time."""
MAX_PRODUCTS = 1 << 24
"""Beyond this, a pass over the rows is a quicker way to an attribute's pairs than its counts."""


class AttributeRates(NamedTuple):
    intra: Fraction
    inter: Fraction


class ResemblanceRates:
    """Turns pair counts into rates, for two or more classes of given sizes.

    Both rates are means of counts over class sizes. Classes of equal size are added up first, and
    the rest is done in integers over a common denominator.
    """

    def __init__(self, class_sizes: HostArray) -> None:
        present = np.flatnonzero(class_sizes)
        self._by_size = present[np.argsort(class_sizes[present])]
        self._class_sizes = class_sizes[self._by_size]
        sizes, self._starts = np.unique(self._class_sizes, return_index=True)

        self._inter_factors, common = _over_common_denominator(sizes.tolist())
        self._inter_denominator = common**2 * math.comb(len(present), 2)
        self._intra_factors, common = _over_common_denominator((sizes * (sizes - 1)).tolist())
        self._intra_denominator = common * max(int(np.count_nonzero(class_sizes >= 2)), 1)

    def inter(self, pairs: HostArray) -> Fraction:
        """The mean, over two classes, of the fraction of their pairs of rows in one block."""
        between = np.triu(pairs, 1)
        if not between.any():
            return Fraction(0)
        for _ in range(2):
            between = np.add.reduceat(between[self._by_size], self._starts).T
        total = self._inter_factors @ between.astype(object) @ self._inter_factors
        return Fraction(total, self._inter_denominator)

    def intra(self, pairs: HostArray) -> Fraction:
        """The mean, over classes, of the fraction of a class's pairs of rows in one block."""
        ordered_pairs = pairs.diagonal()[self._by_size] - self._class_sizes
        total = self._intra_factors @ np.add.reduceat(ordered_pairs, self._starts).astype(object)
        return Fraction(total, self._intra_denominator)


def attribute_rates(
    backend: Counts, rates: ResemblanceRates, attributes: Attributes
) -> dict[int, AttributeRates]:
    """The rates of each attribute on its own. Constant attributes are left out."""
    by_attribute = {}
    for a, pairs in _attribute_pairs(backend, attributes):
        progress.report("Rating attributes", a, len(backend.sizes))
        inter = rates.inter(pairs)
        if inter < 1:  # every pair of rows of different classes agrees only if all rows do
            by_attribute[a] = AttributeRates(rates.intra(pairs), inter)
    return by_attribute


def _attribute_pairs(backend: Counts, attributes: Attributes) -> Iterator[tuple[int, HostArray]]:
    """Each attribute with its pair counts: from class counts, a batch at a time, where it can."""
    k, batch, n_bins = backend.n_classes, list[int](), 0

    def counted_batch() -> Iterator[tuple[int, HostArray]]:
        for a, counts in zip(batch, backend.class_counts(batch), strict=True):
            yield a, counts.T @ counts

    for a in attributes:
        size = backend.sizes[a]
        if size * k > MAX_BINS or size * k * k > MAX_PRODUCTS:
            yield a, backend.counts([a]).pairs
            continue
        if n_bins + size * k > MAX_BINS:
            yield from counted_batch()
            batch, n_bins = [], 0
        batch.append(a)
        n_bins += size * k
    yield from counted_batch()


def _over_common_denominator(denominators: list[int]) -> tuple[HostArray, int]:
    """The numerator of each reciprocal, and the denominator. A denominator of 0 gives 0."""
    common = math.lcm(*filter(None, denominators))
    return np.array([d and common // d for d in denominators], object), common
