"""Local reducts and their rules by their definitions. Shares no code with roughgpu.

A weight is given by repeating a row. A rule is its pairs of attribute and value, and its class.
"""

from fractions import Fraction
from itertools import combinations


def rivals(X, y, row, attributes):
    """The rows of other classes that differ from a row, but not on some attributes."""
    return [
        other
        for other, label in zip(X, y, strict=True)
        if label != y[row] and other != X[row] and all(other[a] == X[row][a] for a in attributes)
    ]


def local_reducts(X, y, row):
    """The shortest first, and then in column order."""
    columns = range(len(X[0]))
    subsets = (s for size in range(len(columns) + 1) for s in combinations(columns, size))
    return [
        subset
        for subset in subsets
        if not rivals(X, y, row, subset) and all(rivals(X, y, row, {*subset} - {a}) for a in subset)
    ]


def laplace(X, y, row, attributes):
    matched = [y[i] for i in range(len(X)) if all(X[i][a] == X[row][a] for a in attributes)]
    return Fraction(matched.count(y[row]) + 1, len(matched) + 2)


def short_reduct(X, y, row):
    """Add the best attribute that rules out a rival, and then drop those to spare, in order."""
    added = []
    while left := rivals(X, y, row, added):
        useful = [a for a in range(len(X[0])) if any(other[a] != X[row][a] for other in left)]
        added.append(max(useful, key=lambda a: laplace(X, y, row, [*added, a])))
    for a in list(added):
        if not rivals(X, y, row, {*added} - {a}):
            added.remove(a)
    return tuple(sorted(added))


def rules(X, y, exhaustive):
    """Each rule with the rows that it matches and gets right, the most right first."""
    counts = {}
    for row in range(len(X)):
        for reduct in local_reducts(X, y, row) if exhaustive else [short_reduct(X, y, row)]:
            matched = [y[i] for i in range(len(X)) if all(X[i][a] == X[row][a] for a in reduct)]
            premise = tuple((a, X[row][a]) for a in reduct)
            counts[y[row], premise] = len(matched), matched.count(y[row])
    return sorted(counts.items(), key=lambda rule: (-rule[1][1], rule[0]))
