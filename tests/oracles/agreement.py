"""The test of agreement within blocks, and the leaves of a tree, written down as they read.

Shares no code with roughgpu. A block is a list of rows, each as a value, a class and a weight.
"""

import math
from collections import Counter
from fractions import Fraction
from itertools import product
from typing import NamedTuple


class Terms(NamedTuple):
    excess: Fraction
    variance: Fraction
    tail: float
    """The variance times the scale of the tail, which takes square roots."""


def is_tested(block):
    return sum(weight for *_, weight in block) >= 4 and len({q for _, q, _ in block}) > 1


def mates(labels, weights):
    """For each row, how many others have its label."""
    sizes = Counter()
    for label, weight in zip(labels, weights, strict=True):
        sizes[label] += weight
    return [sizes[label] - 1 for label in labels]


def u_centred(labels, weights):
    """The matrix of "has the same label". Its diagonal is for two copies of a weighted row."""
    n, margins = sum(weights), mates(labels, weights)
    total = sum(margin * weight for margin, weight in zip(margins, weights, strict=True))
    mean = Fraction(total, (n - 1) * (n - 2))
    return {
        (i, j): (labels[i] == labels[j]) - Fraction(margins[i] + margins[j], n - 2) + mean
        for i, j in product(range(len(labels)), repeat=2)
    }


def terms(block):
    merged = Counter()
    for value, q, weight in block:
        merged[value, q] += weight
    (values, classes), weights = zip(*merged, strict=True), list(merged.values())
    n, by_value, by_class = sum(weights), u_centred(values, weights), u_centred(classes, weights)

    def inner(left, right):
        """The sum over the ordered pairs of different rows, over n (n − 3)."""
        products = (
            weights[i] * (weights[j] - (i == j)) * left[i, j] * right[i, j] for i, j in left
        )
        return sum(products) / (n * (n - 3))

    def leading(labels, matrix):
        margins = list(zip(mates(labels, weights), weights, strict=True))
        first, second = (sum(m**power * weight for m, weight in margins) for power in (1, 2))
        return min(Fraction(second, max(first, 1) * n), math.sqrt(inner(matrix, matrix)))

    variance = 2 * inner(by_value, by_value) * inner(by_class, by_class) * Fraction(n - 3, n)
    scale = 2 * (leading(values, by_value) * leading(classes, by_class) + Fraction(1, n))
    return Terms(inner(by_value, by_class) * (n - 3), variance, float(variance * scale))


def leaves(rows, roots, sizes, levels):
    """The leaf of each row. A level has an attribute and a range of codes for each leaf so far."""
    keys = list(product(*(range(sizes[a]) for a in roots)))
    places = [keys.index(tuple(row[a] for a in roots)) for row in rows]
    for splits in levels:
        children = [
            (parent, is_inside)
            for parent, (_, low, high) in enumerate(splits)
            for is_inside in ([False, True] if low <= high else [False])
        ]
        for i, row in enumerate(rows):
            a, low, high = splits[places[i]]
            places[i] = children.index((places[i], low <= row[a] <= high))
    return places
