"""Nearest neighbours by Hamming distance, for the primitive behind ReliefF.

A row of weight w is w rows, so it has w - 1 neighbours at distance 0. The rows that tie at the
last distance share the places that are left, which makes the result independent of their order.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from roughgpu_kernels.table import COUNT, Array, HostArray

BITS = 30
"""Scores are summed as two whole numbers of this many bits, so the order of rows has no say."""


class NeighbourDiffs(NamedTuple):
    """How often the nearest rows of each class differ from a row, as fractions.

    The arrays are where the table lies.
    """

    numerators: Array
    """(n_queries, n_classes, n_attributes) int64."""
    denominators: Array
    """(n_queries, n_classes) int64: the places filled, times the rows that tie for the last."""

    def score_sums(self, factors: HostArray, weights: HostArray) -> HostArray:
        """The high and the low bits of the queries' weighted scores, as (2, n_attributes) int64.

        A query's score adds up its fractions in the order of the classes, each times its factor.
        ``factors`` is (n_queries, n_classes) float64, and ``weights`` is (n_queries,) int64.
        """
        terms = self.numerators / self.denominators.clip(1)[..., None] * factors[..., None]
        scores = reduce(np.add, terms.swapaxes(0, 1)) * 2**BITS
        high = np.floor(scores)
        return weights @ np.array([high, np.rint((scores - high) * 2**BITS)]).astype(COUNT)


Neighbours: TypeAlias = Callable[[HostArray], NeighbourDiffs]
"""Compares some present rows, given as (n_queries,) integers, with their neighbours."""


def tie_weights(histogram: HostArray, k: int) -> tuple[HostArray, HostArray]:
    """What each row at a distance adds to the numerators, and the denominators.

    ``histogram`` is (..., n_attributes + 1) int64, and has the other rows by distance. The first
    result has its shape, and the second lacks its last axis.
    """
    closer = histogram.cumsum(axis=-1) - histogram
    places = (k - closer).clip(0, histogram)
    is_last = (places > 0) & (places.cumsum(axis=-1) == places.sum(axis=-1, keepdims=True))
    tied = (histogram * is_last).sum(axis=-1, keepdims=True)
    return np.where(is_last, places, tied * (places > 0)), tied[..., 0] * places.sum(axis=-1)
