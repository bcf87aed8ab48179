"""Sums of fractions, compared as floats where that is safe, and otherwise exactly."""

from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np

from roughgpu_kernels.table import HostArray

CLOSE = 1e-7
"""More than the relative error of a float sum of as many positive terms as the limits allow."""


class Sums:
    """For each of some groups, the sum of its terms, which are not negative."""

    def __init__(
        self, groups: HostArray, numerators: HostArray, denominators: HostArray, n_groups: int
    ) -> None:
        nonzero = numerators > 0
        self._terms = groups[nonzero], numerators[nonzero], denominators[nonzero]
        self.values = np.bincount(self._terms[0], np.divide(*self._terms[1:]), n_groups) * 1.0
        self.falling = np.sort(self.values)[::-1]

    def best(self) -> int:
        """The first group with the largest sum."""
        rivals = np.flatnonzero(self._may_reach(self.falling[0]))
        if len(rivals) < 2:
            return int(self.values.argmax())
        exact = self._exact(self.falling[0])
        return max(rivals.tolist(), key=exact.__getitem__)

    def exceeds(self, other: "Sums", length: int) -> bool:
        """Whether the largest few sums are more than the other's, in order from the largest."""
        left, right = self.falling[:length], other.falling[:length]
        apart = np.flatnonzero(abs(left - right) > CLOSE * np.maximum(left, right))
        n_close = int(apart[0]) if len(apart) else len(left)
        if n_close and (exact := self._largest(n_close)) != (rival := other._largest(n_close)):
            return exact > rival
        return n_close < len(left) and bool(left[n_close] > right[n_close])

    def _largest(self, count: int) -> list[Fraction]:
        """The largest sums, without those that are 0."""
        return sorted(self._exact(self.falling[count - 1]).values(), reverse=True)[:count]

    def _may_reach(self, value: float) -> HostArray:
        return self.values > value * (1 - CLOSE)

    def _exact(self, threshold: float) -> dict[int, Fraction]:
        wanted = self._may_reach(threshold)[self._terms[0]]
        numerators: Counter[tuple[int, int]] = Counter()
        terms = (array[wanted].tolist() for array in self._terms)
        for group, part, whole in zip(*terms, strict=True):
            numerators[group, whole] += part
        sums: dict[int, Fraction] = defaultdict(Fraction)
        for (group, whole), part in numerators.items():
            sums[group] += Fraction(part, whole)
        return sums
