"""Local reducts and their rules by their definitions. Shares no code with roughgpu.

A weight is given by repeating a row. A rule is its pairs of attribute and value, and its class.
"""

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


def johnson(X, y, row):
    """Add the attribute that leaves the fewest rivals, and then drop those to spare, in order."""
    added = []
    while rivals(X, y, row, added):
        added.append(min(range(len(X[0])), key=lambda a: len(rivals(X, y, row, [*added, a]))))
    for a in list(added):
        if not rivals(X, y, row, {*added} - {a}):
            added.remove(a)
    return tuple(sorted(added))


def rules(X, y, exhaustive):
    """Each rule with the rows that it matches and gets right, the most right first."""
    counts = {}
    for row in range(len(X)):
        for reduct in local_reducts(X, y, row) if exhaustive else [johnson(X, y, row)]:
            matched = [y[i] for i in range(len(X)) if all(X[i][a] == X[row][a] for a in reduct)]
            premise = tuple((a, X[row][a]) for a in reduct)
            counts[y[row], premise] = len(matched), matched.count(y[row])
    return sorted(counts.items(), key=lambda rule: (-rule[1][1], rule[0]))
