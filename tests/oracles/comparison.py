"""Ranks and tests of methods over tables, by their definitions. Lower figures are better."""

import itertools
import math
from collections import Counter


def ranks(figures):
    return [sum(y < x for y in figures) + (figures.count(x) + 1) / 2 for x in figures]


def mean_ranks(rows):
    return [sum(column) / len(rows) for column in zip(*map(ranks, rows), strict=True)]


def friedman_statistic(rows):
    """Demšar's chi-square, divided by the usual correction for ties."""
    n, k = len(rows), len(rows[0])
    plain = 12 * n / (k * (k + 1)) * (sum(r * r for r in mean_ranks(rows)) - k * (k + 1) ** 2 / 4)
    ties = sum(t**3 - t for row in rows for t in Counter(row).values())
    return plain / (1 - ties / (n * (k**3 - k)))


def exact_wilcoxon(differences):
    """The fraction of all choices of signs whose signed ranks sum at least as far from 0."""
    nonzero = [d for d in differences if d]
    sizes = ranks([abs(d) for d in nonzero])
    observed = abs(sum(map(math.copysign, sizes, nonzero)))
    sums = [sum(signed) for signed in itertools.product(*((-r, r) for r in sizes))]
    return sum(abs(total) >= observed for total in sums) / len(sums)


def holm(p_values):
    rising = sorted(p_values)
    return [
        min(1, max((len(rising) - i) * q for i, q in enumerate(rising) if q <= p)) for p in p_values
    ]
