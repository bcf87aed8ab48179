"""The rankers that need only each attribute's rows by value and class."""

import math
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from roughgpu.ranking.contingencies import Contingencies
from roughgpu.tables.thresholds import reaches_fraction
from roughgpu_kernels.common.entropy import n_log_n
from roughgpu_kernels.table import COUNT, HostArray

NO_RULE = np.iinfo(COUNT).min
RULE = np.dtype(
    [
        (name, COUNT)
        for name in ("leverage", "confidence", "label", "code", "rows", "of_class", "of_value")
    ]
)
"""A class as antecedent and a value as consequent, with the rows of both and of each.

The first two fields are integers that sort as the measures do, or ``NO_RULE``.
"""


class MeasureScores(NamedTuple):
    """An entry for each attribute of a batch."""

    values: Sequence[float]
    exact: Sequence[Hashable]
    """What decides ties. For entropy, it comes from the sums in fixed point."""


def info_gain(tables: Contingencies) -> MeasureScores:
    """The entropy of the classes, less what is left within the attribute's values, in bits."""
    n = tables.n_rows
    ratios = tables.counts * n / (tables.of_value * tables.by_class[tables.classes])
    gains = (
        math.fsum(terms) / n for terms in _runs(tables.counts * np.log2(ratios), tables.starts)
    )
    entropy = n_log_n(np.array([n]))[0] - n_log_n(tables.by_class).sum()
    return MeasureScores(
        [max(gain, 0.0) for gain in gains], (entropy - class_entropy(tables)).tolist()
    )


def class_entropy(tables: Contingencies) -> HostArray:
    """The entropy of the classes within each attribute's values, times the rows, in fixed point."""
    return tables.summed(n_log_n(tables.of_value) * tables.opens_value - n_log_n(tables.counts))


def gain_ratio(tables: Contingencies) -> MeasureScores:
    """The information gain over the entropy of the attribute itself, or 0 if that is 0."""
    n, sizes, values, exact = tables.n_rows, tables.of_value * tables.opens_value, [], []
    entropies = map(math.fsum, _runs(sizes * np.log2(n / tables.of_value), tables.starts))
    all_bits = (n_log_n(np.array([n])) - tables.summed(n_log_n(sizes))).tolist()
    gains: Any = info_gain(tables)
    for gain, gain_bits, entropy, bits in zip(*gains, entropies, all_bits, strict=True):
        values.append(min(gain / (entropy / n), 1.0) if entropy else 0.0)
        common = math.gcd(gain_bits, bits)
        exact.append((gain_bits // common, bits // common) if entropy else (0, 1))
    return MeasureScores(values, exact)


def gini(tables: Contingencies) -> MeasureScores:
    """The Gini impurity of the classes, less its mean within the attribute's values.

    It is worked out in integers and rounded once, so that equal scores tie.
    """
    n, chance, scores = tables.n_rows, int((tables.by_class**2).sum()), []
    keys, places = np.unique(tables.owners << 32 | tables.of_value, return_inverse=True)
    all_squares = np.zeros(len(keys), COUNT)  # added up over an attribute's values of one size
    np.add.at(all_squares, places, tables.counts**2)
    owners, all_sizes = np.divmod(keys, 1 << 32)
    starts = owners.searchsorted(np.arange(len(tables.attributes)))
    for squares, sizes in zip(_runs(all_squares, starts), _runs(all_sizes, starts), strict=True):
        common = math.lcm(*sizes)
        purity = sum(square * (common // size) for square, size in zip(squares, sizes, strict=True))
        scores.append((purity * n - chance * common) / (common * n * n))
    return MeasureScores(scores, scores)


def best_rules(
    tables: Contingencies, n_known: HostArray, min_count: int, confidence: Fraction
) -> HostArray:
    """Each attribute's ``RULE`` of most leverage, and then confidence.

    ``n_known`` has each one's number of codes that do not stand for a missing cell.
    """
    both, of_class, of_value = tables.counts, tables.by_class[tables.classes], tables.of_value
    is_rule = (both >= min_count) & reaches_fraction(both, of_class, confidence)
    is_rule &= tables.codes < n_known[tables.owners]
    leverages = np.where(is_rule, both * tables.n_rows - of_class * of_value, NO_RULE)
    is_rule &= tables.is_greatest(leverages)
    # Unequal fractions of counts below 2³¹ differ within their first 62 bits.
    high, rest = np.divmod(both << 31, of_class)
    confidences = np.where(is_rule, high << 31 | (rest << 31) // of_class, NO_RULE)
    best = np.flatnonzero(tables.is_greatest(confidences))
    best = best[best.searchsorted(tables.starts)]
    fields = leverages, confidences, tables.classes, tables.codes, both, of_class, of_value
    return np.column_stack([field[best] for field in fields]).view(RULE)[:, 0]


def _runs(numbers: HostArray, starts: HostArray) -> Iterator[list[Any]]:
    listed = numbers.tolist()
    return (listed[start:stop] for start, stop in pairwise([*starts.tolist(), len(listed)]))
