"""The values of several attributes along one axis, as ``Counts.leaf_counts`` lays them out."""

from functools import cached_property

import numpy as np

from roughgpu_kernels.table import HostArray

MAX_STEPPED = 64
"""Up to this many values, sides are summed code by code, for all attributes at once."""


class ValueAxis:
    """Each value stands for a *side*: its rows, with those of lower values if they are ordered.

    The last side of an ordered attribute would be all rows. With three values or more, its place
    holds the attribute's *trend* instead, in which a row counts by its code, scaled to 0 to 1.
    """

    def __init__(self, attributes: HostArray, sizes: HostArray, is_ordered: HostArray) -> None:
        self.attributes, self.sizes = attributes, sizes[attributes]
        self.is_ordered = is_ordered[attributes]
        self.starts = self.sizes.cumsum() - self.sizes
        self.owners = np.arange(len(attributes)).repeat(self.sizes)
        """For each value, the place of its attribute in ``attributes``."""
        self.codes = np.arange(len(self.owners)) - self.starts[self.owners]
        self.has_trend = self.is_ordered & (self.sizes > 2)

    @cached_property
    def trends(self) -> HostArray:
        """The places of the trends."""
        return (self.starts + self.sizes - 1)[self.has_trend]

    def sides(self, by_value: HostArray) -> HostArray:
        """Sums over the values of each side, along the first axis."""
        sums = by_value.copy()
        if self.sizes[self.has_trend].max(initial=0) <= MAX_STEPPED:
            for places in self._later_values:
                sums[places] += sums[places - 1]
        else:
            for start, last in zip(self.starts[self.has_trend], self.trends, strict=True):
                by_value[start : last + 1].cumsum(axis=0, out=sums[start : last + 1])
        return sums

    def trend_sums(self, by_value: HostArray, power: int = 1) -> HostArray:
        """For each trend, the sum of (n_values, n) entries times a power of their scaled codes."""
        return np.add.reduceat(by_value * self._scores**power, self.starts)[self.has_trend]

    def contrasts(self, by_value: HostArray) -> HostArray:
        """The sides and trends of (n_values, n) doubles."""
        sums = self.sides(by_value)
        if len(self.trends):
            sums[self.trends] = self.trend_sums(by_value)
        return sums

    @cached_property
    def _later_values(self) -> list[HostArray]:
        """For each code from 1, its places in the attributes that have a trend."""
        starts, sizes = self.starts[self.has_trend], self.sizes[self.has_trend]
        return [starts[sizes > code] + code for code in range(1, sizes.max(initial=0))]

    @cached_property
    def _scores(self) -> HostArray:
        return (self.codes / np.maximum(self.sizes - 1, 1)[self.owners])[:, None]
