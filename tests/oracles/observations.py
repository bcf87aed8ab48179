"""The rows that stand for fractional weights, by their definition."""

from fractions import Fraction
from math import floor

HALF = Fraction(1, 2)


def observed(rows, classes, weights):
    """The class, weight and codes of each chosen row, in order."""
    size = floor(Fraction(sum(weights) ** 2, sum(w * w for w in weights)) + HALF)
    c = Fraction(sum(weights), size)
    while sum(min(1, w / c) for w in weights) != size:
        c = Fraction(sum(w for w in weights if w < c), size - sum(w >= c for w in weights))
    chosen, running = [], HALF
    for label, weight, row in sorted(zip(classes, weights, rows, strict=True)):
        before, running = running, running + min(1, weight / c)
        if floor(running) > floor(before):
            chosen.append((label, weight, row))
    return chosen
