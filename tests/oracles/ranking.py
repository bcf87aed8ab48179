"""The rankers as their definitions read, on lists. Shares no code with the library."""

import math
from collections import Counter
from fractions import Fraction


def unlike(X, y, weights, row, q, k):
    """By attribute, the share of a row's k nearest in class q that differ from it."""
    by_distance = {}
    for j, other in enumerate(X):
        if y[j] == q and (copies := weights[j] - int(j == row)):
            differs = [left != right for left, right in zip(X[row], other, strict=True)]
            by_distance.setdefault(sum(differs), []).append((copies, differs))
    totals, filled = [Fraction(0)] * len(X[row]), 0
    for _, tied in sorted(by_distance.items()):
        n_tied = sum(copies for copies, _ in tied)
        places = min(k - filled, n_tied)
        for copies, differs in tied if places else ():
            part = Fraction(places * copies, n_tied)
            totals = [total + part * d for total, d in zip(totals, differs, strict=True)]
        filled += places
    return [total / max(filled, 1) for total in totals]


def relieff(X, y, k=10):
    sizes, scores = Counter(y), [0] * len(X[0])
    for i in range(len(X)):
        for q, size in sizes.items():
            factor = -1 if q == y[i] else Fraction(size, len(X) - sizes[y[i]])
            for a, share in enumerate(unlike(X, y, [1] * len(X), i, q, k)):
                scores[a] += factor * share / len(X)
    return scores


def _entropy(values):
    return -sum(n / len(values) * math.log2(n / len(values)) for n in Counter(values).values())


def _impurity(values):
    return 1 - sum(Fraction(n, len(values)) ** 2 for n in Counter(values).values())


def _gain(measure, column, y):
    parts = [[q for x, q in zip(column, y, strict=True) if x == value] for value in set(column)]
    return measure(y) - sum(Fraction(len(part), len(y)) * measure(part) for part in parts)


def info_gain(X, y):
    return [_gain(_entropy, column, y) for column in zip(*X, strict=True)]


def gain_ratio(X, y):
    return [_gain(_entropy, c, y) / (_entropy(c) or 1) for c in zip(*X, strict=True)]


def gini(X, y):
    return [_gain(_impurity, column, y) for column in zip(*X, strict=True)]


def association(X, y, min_support=0, min_confidence=0):
    """By attribute, the leverage and confidence of its best rule, or None."""
    best = []
    for column in zip(*X, strict=True):
        rules = []
        for (q, value), both in Counter(zip(y, column, strict=True)).items():
            support, confidence = Fraction(both, len(y)), Fraction(both, y.count(q))
            if value is not None and support >= min_support and confidence >= min_confidence:
                chance = Fraction(y.count(q) * column.count(value), len(y) ** 2)
                rules.append((support - chance, confidence))
        best.append(max(rules, default=None))
    return best


def _gain_given(column, given, y):
    """The mutual information of a column and the class, within the values of another column."""
    rows_by_value = [[i for i, x in enumerate(given) if x == value] for value in set(given)]
    return sum(
        len(rows) / len(y) * _gain(_entropy, [column[i] for i in rows], [y[i] for i in rows])
        for rows in rows_by_value
    )


def cmim(X, y):
    """The attributes in the order of choice, each with its score."""
    columns, gains, chosen = list(zip(*X, strict=True)), info_gain(X, y), {}
    scores = dict(enumerate(gains))
    while scores:
        best = max(scores, key=lambda a: (round(scores[a], 11), round(gains[a], 11), -a))
        chosen[best] = scores.pop(best)
        scores = {a: min(s, _gain_given(columns[a], columns[best], y)) for a, s in scores.items()}
    return chosen


def best_first(keys, X, y):
    """The attributes by falling key, then by falling information gain, and then by column."""
    gains = info_gain(X, y)
    return sorted(range(len(keys)), key=lambda a: (keys[a], round(gains[a], 11), -a), reverse=True)
