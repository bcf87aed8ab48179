"""Minimal keys by their definition, from every subset. Shares no code with roughgpu."""

from collections import Counter
from itertools import combinations


def n_blocks(X, attributes):
    return len({tuple(row[a] for a in attributes) for row in X})


def is_key(X, attributes):
    return n_blocks(X, attributes) == n_blocks(X, range(len(X[0])))


def keys(X):
    """The shortest first, and then in column order."""
    columns = range(len(X[0]))
    subsets = (s for size in range(len(columns) + 1) for s in combinations(columns, size))
    return [s for s in subsets if is_key(X, s) and not any(is_key(X, {*s} - {a}) for a in s)]


def by_deletion(X):
    """Visit first the attribute on which most pairs of rows agree, and of equals the later."""
    kept = set(range(len(X[0])))
    agreeing = {a: sum(n * n for n in Counter(row[a] for row in X).values()) for a in kept}
    for a in sorted(kept, key=lambda a: (agreeing[a], a), reverse=True):
        if is_key(X, kept - {a}):
            kept.remove(a)
    return sorted(kept)
