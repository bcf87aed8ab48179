"""Which new rows break a reduct, by comparing each with every row."""

from collections import Counter
from fractions import Fraction


def _label(X, y, weights, row, criterion):
    votes = Counter()
    for other in range(len(X)):
        if X[other] == X[row] and weights[other]:
            votes[y[other]] += weights[other]
    return {
        "discernibility": y[row],
        "positive": y[row] if len(votes) == 1 else "boundary",
        "decision": set(votes),
        "entropy": {label: Fraction(n, votes.total()) for label, n in votes.items()},
    }[criterion]


def _block(X, weights, row, attributes):
    agree = (i for i in range(len(X)) if all(X[i][a] == X[row][a] for a in attributes))
    return [i for i in agree if weights[i]] if weights[row] else []


def conflicting(X, y, weights, n_old, attributes, criterion):
    """For each new row, the first that the attributes should tell it from and do not."""
    labels = [_label(X, y, weights, row, criterion) for row in range(len(X))]
    pairs = {}
    for row in range(n_old, len(X)):
        for other in _block(X, weights, row, attributes):
            if X[other] != X[row] and labels[other] != labels[row]:
                pairs.setdefault(row, other)
    return pairs


def outvoted(X, y, weights, n_old, attributes):
    """For each new row, the first of a class that has more of the earlier rows of its block."""
    pairs = {}
    for row in range(n_old, len(X)):
        earlier = [i for i in _block(X, weights, row, attributes) if i < n_old]
        votes = Counter(y[i] for i in earlier for _ in range(weights[i]))
        if votes[y[row]] < max(votes.values(), default=0):
            pairs[row] = max(earlier, key=lambda i: votes[y[i]])
    return pairs
