"""The definitions, written down as they read: lists, pairs of rows and fractions.

Shares no code with roughgpu. ``X`` is a list of rows and ``y`` a list of classes; a weight is
given by repeating a row.
"""

import itertools
import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, count


def blocks(X, attributes):
    found = {}
    for i, row in enumerate(X):
        found.setdefault(tuple(row[a] for a in attributes), []).append(i)
    return list(found.values())


def conflicts(X, y, attributes):
    return sum(y[i] != y[j] for block in blocks(X, attributes) for i, j in combinations(block, 2))


def positive(X, y, attributes):
    return sum(len(block) for block in blocks(X, attributes) if len({y[i] for i in block}) == 1)


def errors(X, y, attributes):
    return sum(len(b) - max(Counter(y[i] for i in b).values()) for b in blocks(X, attributes))


def alone(X, attributes):
    return sum(len(block) == 1 for block in blocks(X, attributes))


def impurity(votes):
    """The rows of a block that expect another class of another row, from its rows by class."""
    n = sum(votes.values())
    return sum(rows * Fraction(n - rows, n - 1) for rows in votes.values() if rows < n)


def mean(values):
    values = list(values)
    return Fraction(sum(values), len(values)) if values else Fraction(0)


def by_class(X, y):
    return [[row for row, label in zip(X, y, strict=True) if label == q] for q in set(y)]


def intra(X, y, attributes):
    return mean(
        mean(
            mean(r[a] == s[a] for r, s in combinations(rows, 2))
            for rows in by_class(X, y)
            if len(rows) >= 2
        )
        for a in attributes
    )


def inter(X, y, attributes):
    return mean(
        mean(all(r[a] == s[a] for a in attributes) for r in left for s in right)
        for left, right in combinations(by_class(X, y), 2)
    )


def varying(X, y):
    return [a for a in range(len(X[0])) if len({row[a] for row in X}) > 1 and len(set(y)) > 1]


def kappa(X, y, a):
    return (intra(X, y, [a]) - inter(X, y, [a])) / (1 - inter(X, y, [a]))


def resemblance(X, y, tolerance=0, keep=()):
    everything = range(len(X[0]))
    order = sorted(varying(X, y), key=lambda a: (kappa(X, y, a), -a))
    kept = {*order, *keep}
    for a in order:
        if a not in keep and conflicts(X, y, kept - {a}) == conflicts(X, y, everything):
            kept.remove(a)
    allowed = errors(X, y, everything) + Fraction(str(tolerance)) * len(X)
    for a in order:
        if tolerance and a in kept and a not in keep and errors(X, y, kept - {a}) <= allowed:
            kept.remove(a)
    return sorted(kept)


def score(X, y, attributes, lam, case):
    within, between = intra(X, y, attributes), inter(X, y, attributes)
    return {
        1: within - lam * between,
        2: lam * (1 - between) - (1 - within),
        3: within + lam * (1 - between),
        4: (1 - within) + lam * between,
    }[case]


def rrcb(X, y, lam, case=1):
    """The attributes that are kept, and those deleted in their order."""

    def merit(attributes):
        return score(X, y, attributes, lam, case) * (-1 if case == 4 else 1)

    kept, deleted = varying(X, y), []
    while len(kept) > 1:
        best, a = max((merit([b for b in kept if b != a]), a) for a in kept)
        if best <= merit(kept):
            break
        kept.remove(a)
        deleted.append(a)
    return kept, deleted


def automatic_lam(X, y):
    least = errors(X, y, range(len(X[0])))
    slack = min(Fraction(len(X), 100), Fraction(errors(X, y, []) - least, 10))
    for lam in (Fraction(4) ** power for power in count(-1)):
        if errors(X, y, rrcb(X, y, lam)[0]) <= least + slack:
            return lam
    raise AssertionError


def cuts(known, bins):
    values = sorted(set(known))
    heavy = [
        value for value in values if Fraction(known.count(value), len(known)) >= Fraction(1, bins)
    ]
    others = [value for value in known if value not in heavy]
    shares = max(bins - len(heavy), 1)
    lasts = {*heavy, *(values[values.index(value) - 1] for value in heavy)}
    for k in range(1, shares if others else 0):
        lasts.add(
            min(
                v
                for v in others
                if sum(w <= v for w in others) >= Fraction(k, shares) * len(others)
            )
        )
    return [(v + values[i + 1]) / 2 for i, v in enumerate(values[:-1]) if v in lasts]


def mdl_cuts(pairs):
    """Fayyad and Irani's cuts for pairs of a value and a class."""

    def entropy(part):
        counts = Counter(label for _, label in part).values()
        return -sum(n / len(part) * math.log2(n / len(part)) for n in counts)

    def n_classes(part):
        return len({label for _, label in part})

    values = sorted({value for value, _ in pairs})
    splits = []
    for low, high in itertools.pairwise(values):
        left, right = [p for p in pairs if p[0] <= low], [p for p in pairs if p[0] > low]
        mean = (len(left) * entropy(left) + len(right) * entropy(right)) / len(pairs)
        splits.append((round(mean, 9), (low + high) / 2, left, right))
    if not splits:
        return []
    mean, cut, left, right = min(splits)
    delta = math.log2(3 ** n_classes(pairs) - 2) - n_classes(pairs) * entropy(pairs)
    delta += n_classes(left) * entropy(left) + n_classes(right) * entropy(right)
    if entropy(pairs) - mean <= (math.log2(len(pairs) - 1) + delta) / len(pairs):
        return []
    return [*mdl_cuts(left), cut, *mdl_cuts(right)]


def width_bins(values, bins):
    """The bin of each whole number, among even ones."""
    low, high = min(values), max(values)
    return [min((value - low) * bins // (high - low), bins - 1) for value in values]
