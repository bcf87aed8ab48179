"""Tests each side and trend of an attribute for an effect that has one direction in all leaves.

The statistic is the observed less the expected rows of each class, summed over the leaves, with
the moments that it has when the classes are shuffled within them. This finds weak effects, which
no one leaf could show.

References: Nathan Mantel and William Haenszel, "Statistical aspects of the analysis of data from
retrospective studies of disease".
"""

from typing import NamedTuple

import numpy as np

from roughgpu.reducts.significant.tails import deviance, gamma_evidence
from roughgpu.reducts.significant.values import ValueAxis
from roughgpu_kernels.table import HostArray

ROUNDING = 1e-13
"""A variance below this is what rounding has left of 0."""


class LeafClasses:
    """The classes in the leaves of a tree, from its (n_classes, n_leaves) counts."""

    def __init__(self, counts: HostArray) -> None:
        self.rows = counts.sum(axis=0)
        self.per_row = 1 / np.maximum(self.rows, 1)
        self.fractions = fractions = (counts / np.maximum(self.rows, 1)).T  # exactly 1 if pure
        """(n_leaves, n_classes), like the two moments that follow."""
        n = self.rows[:, None] * 1.0
        self.variances = fractions * (1 - fractions) * n * n / np.maximum(n - 1, 1)
        self.skews = self.variances * (1 - 2 * fractions) * n / np.maximum(n - 2, 1)

        squares = (counts.T * (1 - fractions)).sum(axis=0)
        varies = squares > 0
        scaled = counts[varies] * np.sqrt(self.per_row / squares[varies, None])
        correlations = scaled @ scaled.T  # but for their sign
        np.fill_diagonal(correlations, 1)
        self.overlap = max(float(np.vdot(correlations, correlations)) / max(len(scaled), 1), 1)
        """How many classes tell the same as any one: 2 if there are two, and near 1 if many."""
        self.impurity = float(squares.sum())
        """The Gini impurity, times the rows."""
        self.entropy = float(-(counts.T * np.log(np.where(counts.T, fractions, 1))).sum())
        """The entropy of the class given the leaf, in nats, times the rows."""


class Contrasts(NamedTuple):
    """The statistics of each side and trend, as (n_values, n_classes) doubles."""

    surplus: HostArray
    variance: HostArray
    skew: HostArray
    spread: HostArray
    """(n_values,): the contrast's own sum of squares within the leaves."""

    @classmethod
    def of(
        cls, axis: ValueAxis, by_leaf: HostArray, surplus: HostArray, classes: LeafClasses
    ) -> "Contrasts":
        """From the rows by value and leaf, and the observed less expected by value and class."""
        mean = axis.sides(by_leaf) * classes.per_row
        variance = mean * (1 - mean)
        skew = variance * (1 - 2 * mean)
        if len(axis.trends):
            m1, m2, m3 = (axis.trend_sums(by_leaf, p) * classes.per_row for p in (1, 2, 3))
            variance[axis.trends], skew[axis.trends] = m2 - m1**2, m3 - 3 * m1 * m2 + 2 * m1 * m1**2
        variance *= variance > ROUNDING
        moments = variance @ classes.variances, skew @ classes.skews
        return cls(axis.contrasts(surplus), *moments, variance @ classes.rows)

    def evidence(self, axis: ValueAxis, classes: LeafClasses) -> HostArray:
        """For each attribute, that of its trend or of its best side, allowing for their number."""
        step = np.ones((len(self.surplus), 1))
        step[axis.trends, 0] /= axis.sizes[axis.has_trend] - 1
        variance = self.variance * (self.variance > ROUNDING)
        distance = np.maximum(np.abs(self.surplus) - step / 2, 0)  # corrected for continuity
        chi_square = deviance(distance, variance, np.sign(self.surplus) * self.skew).sum(axis=1)
        # A class that could hardly differ from its expectation adds hardly a degree of freedom.
        mean = np.maximum((variance / (variance + step / 5)).sum(axis=1), classes.overlap)
        scale = 2 * classes.overlap
        evidence = gamma_evidence(chi_square - mean, scale * mean, scale)
        n_sides = np.where(axis.sizes > 2, axis.sizes - axis.is_ordered, 1)
        allowances = np.log(n_sides)[axis.owners]
        allowances[axis.trends] = 0
        return np.maximum(np.maximum.reduceat(evidence - allowances, axis.starts), 0)
