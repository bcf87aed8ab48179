"""The resemblance rates intra and inter, as exact fractions."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from roughgpu.utils import progress
from roughgpu_kernels.common.agreement import batches
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import COUNT, Attributes, HostArray

MAX_BINS = 1 << 22
"""The most class counts that one attribute may have, to be rated from them."""
BATCH_BINS = 1 << 20
MAX_PRODUCTS = 1 << 24
"""Beyond this, a pass over the rows is a quicker way to an attribute's rates than its counts."""
FEW = 40
"""With up to this many class sizes or values, it does not pay to spare Python's integers work."""


class AttributeRates(NamedTuple):
    intra: Fraction
    inter: Fraction


Numerators: TypeAlias = tuple[int, int]
"""Those of intra and inter, over the denominators that all attributes of a table share."""


class RatedAttributes(Mapping[int, AttributeRates]):
    """The rates of attributes. A fraction is made only when asked for, since there may be many."""

    def __init__(self, numerators: dict[int, Numerators], denominators: tuple[int, int]) -> None:
        self._numerators, self._denominators = numerators, denominators

    def __getitem__(self, attribute: int) -> AttributeRates:
        return AttributeRates(*map(Fraction, self._numerators[attribute], self._denominators))

    def __iter__(self) -> Iterator[int]:
        return iter(self._numerators)

    def __len__(self) -> int:
        return len(self._numerators)

    def by_kappa(self) -> list[int]:
        """The attributes in the exact order of κ. Of equals, the later is first."""
        intra_one, inter_one = self._denominators
        # Fractions with denominators up to d are at least 1/d² apart, if they differ.
        scale = inter_one * inter_one
        ranks = {  # κ − 1 is (intra − 1) / (1 − inter)
            attribute: (intra - intra_one) * scale // (inter_one - inter)
            for attribute, (intra, inter) in reversed(self._numerators.items())
        }
        return sorted(ranks, key=ranks.__getitem__)

    def rounded(self, attribute: int) -> tuple[float, float, float]:
        """Intra, inter and κ as floats."""
        (intra, inter), (intra_one, inter_one) = self._numerators[attribute], self._denominators
        excess, room = intra * inter_one - intra_one * inter, inter_one - inter
        return intra / intra_one, inter / inter_one, excess / (intra_one * room)


class ResemblanceRates:
    """Turns pair counts into rates, for two or more classes of given sizes.

    Both rates are means of counts over class sizes. Classes of equal size are added up first, and
    the rest is done in integers over a common denominator.
    """

    def __init__(self, class_sizes: HostArray) -> None:
        present = np.flatnonzero(class_sizes)
        self._by_size = present[np.argsort(class_sizes[present])]
        self._size_ranks = np.zeros(len(class_sizes), np.intp)
        sizes, self._starts, self._size_ranks[self._by_size], n_classes = np.unique(
            class_sizes[self._by_size], return_index=True, return_inverse=True, return_counts=True
        )
        self.n_sizes, self._rows_by_size = len(sizes), sizes * n_classes

        self._inter_factors, common = _over_common_denominator(sizes.tolist())
        self._squared_factors = common**2 // (sizes * sizes).astype(object)
        inter_denominator = common**2 * max(math.comb(len(present), 2), 1)
        self._intra_factors, common = _over_common_denominator((sizes * (sizes - 1)).tolist())
        intra_denominator = common * max(int(np.count_nonzero(class_sizes >= 2)), 1)
        self.denominators = intra_denominator, inter_denominator

    def inter(self, pairs: HostArray) -> Fraction:
        """The mean, over two classes, of the fraction of their pairs of rows in one block."""
        return Fraction(self._inter(pairs), self.denominators[1])

    def _inter(self, pairs: HostArray) -> int:
        p, q = np.divmod(np.flatnonzero(pairs != 0), len(pairs))
        p, q = p[p < q], q[p < q]
        by_sizes = np.zeros((self.n_sizes, self.n_sizes), COUNT)
        np.add.at(by_sizes, (self._size_ranks[p], self._size_ranks[q]), pairs[p, q])
        return self._over_sizes(by_sizes)

    def of_pairs(self, pairs: HostArray) -> Numerators:
        (intra,) = self._intra(self._by_class_size(pairs.diagonal()[None]))
        return intra, self._inter(pairs)

    def of_class_counts(self, batch: list[HostArray]) -> Iterator[Numerators]:
        """The rates of some attributes, from the (n_values, n_classes) counts of each.

        No matrix of classes by classes is needed: twice the sum over two classes of a product of
        their fractions is the square of the sum of all fractions, less the sum of their squares.
        """
        counts, lengths = np.concatenate(batch), np.array([*map(len, batch)])
        starts = lengths.cumsum() - lengths
        squares = self._by_class_size(np.add.reduceat(counts * counts, starts))
        sums, is_long = self._by_class_size(counts), lengths > max(self.n_sizes, FEW)
        by_value, in_short = np.zeros(len(sums), object), ~is_long.repeat(lengths)
        by_value[in_short] = _exact_product(sums[in_short], self._inter_factors) ** 2
        totals = np.add.reduceat(by_value, starts)
        for i in np.flatnonzero(is_long):  # many values are first added up in machine integers
            of_attribute = sums[starts[i] : starts[i] + lengths[i]]
            totals[i] = self._over_sizes(of_attribute.T @ of_attribute)
        totals -= _exact_product(squares, self._squared_factors)
        return zip(self._intra(squares), (totals // 2).tolist(), strict=True)

    def _intra(self, squares: HostArray) -> list[int]:
        """The mean, over classes, of the fraction of a class's pairs of rows in one block.

        ``squares`` is (n_partitions, n_sizes): the sums of the squares of the sizes of groups.
        """
        return list(_exact_product(squares - self._rows_by_size, self._intra_factors))

    def _by_class_size(self, by_class: HostArray) -> HostArray:
        """Counts whose last axis is of classes, added up over the classes of each size."""
        return np.add.reduceat(by_class.take(self._by_size, axis=-1), self._starts, axis=-1)

    def _over_sizes(self, matrix: HostArray) -> int:
        """The numerator of the sum of each entry over the two class sizes that it is for."""
        factors = self._inter_factors
        if self.n_sizes <= FEW:
            return int(factors @ matrix.astype(object) @ factors)
        total = 0
        for i in np.flatnonzero(matrix.any(axis=1)).tolist():
            (columns,) = matrix[i].nonzero()
            total += factors[i] * (matrix[i, columns].astype(object) @ factors[columns])
        return total


def attribute_rates(
    backend: Counts, rates: ResemblanceRates, attributes: Attributes
) -> RatedAttributes:
    """The rates of each attribute on its own. Constant ones are left out."""
    numerators: dict[int, Numerators] = {}
    counted, large = _by_way_of_rating(backend, rates, attributes)
    n_bins = np.array([backend.sizes[a] for a in counted], COUNT) * backend.n_classes
    for run in batches(n_bins, min(BATCH_BINS, MAX_BINS)):
        batch = counted[run]
        progress.report("Rating attributes", batch[0], len(backend.sizes))
        rated = rates.of_class_counts(backend.class_counts(batch))
        numerators.update(zip(batch, rated, strict=True))
    for a in large:
        progress.report("Rating attributes", a, len(backend.sizes))
        numerators[a] = rates.of_pairs(backend.counts([a]).pairs)
    # Every pair of rows of different classes agrees only if all rows do.
    constant = rates.denominators[1]
    varying = {a: numerators[a] for a in sorted(numerators) if numerators[a][1] != constant}
    return RatedAttributes(varying, rates.denominators)


def _by_way_of_rating(
    backend: Counts, rates: ResemblanceRates, attributes: Attributes
) -> tuple[list[int], list[int]]:
    """The attributes to rate from their class counts, and those with too many values for that."""
    sizes, k, n_sizes = backend.sizes, backend.n_classes, rates.n_sizes
    large_sizes = {
        size
        for size in set(sizes)
        if size * k > MAX_BINS or size * n_sizes * min(size, n_sizes) > MAX_PRODUCTS
    }
    counted = [a for a in attributes if sizes[a] not in large_sizes]
    return counted, [a for a in attributes if sizes[a] in large_sizes]


def _exact_product(counts: HostArray, factors: HostArray) -> HostArray:
    """``counts @ factors`` as Python's integers. Neither has a negative entry.

    For many rows, the factors are cut into limbs whose products machine integers can add up.
    """
    if len(counts) > FEW:
        width = 63 - (int(counts.max()) * len(factors)).bit_length()
        if width > 0 and len(shifts := range(0, max(factors).bit_length(), width)) < len(factors):
            limbs = [[factor >> shift & (1 << width) - 1 for shift in shifts] for factor in factors]
            counts = counts @ np.array(limbs, COUNT)
            factors = np.array([1 << shift for shift in shifts], object)
    return np.asarray(counts.astype(object) @ factors)


def _over_common_denominator(denominators: list[int]) -> tuple[HostArray, int]:
    """The numerator of each reciprocal, and the denominator. A denominator of 0 gives 0."""
    common = math.lcm(*filter(None, denominators))
    return np.array([d and common // d for d in denominators], object), common
