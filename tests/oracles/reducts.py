"""Reducts and the classical searches by their definitions: every subset and every pair.

Shares no code with roughgpu. As in ``naive``, a weight is given by repeating a row.
"""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations

from tests.oracles.basics import blocks, conflicts, errors, positive, varying


def _by_row(X, y, attributes, summary):
    return {i: summary([y[j] for j in block]) for block in blocks(X, attributes) for i in block}


def _distribution(classes):
    return {q: Fraction(n, len(classes)) for q, n in Counter(classes).items()}


CRITERIA = {
    "discernibility": conflicts,
    "positive": positive,
    "decision": lambda X, y, attributes: _by_row(X, y, attributes, set),
    "entropy": lambda X, y, attributes: _by_row(X, y, attributes, _distribution),
}


def preserves(X, y, attributes, criterion):
    measure = CRITERIA[criterion]
    return measure(X, y, attributes) == measure(X, y, range(len(X[0])))


def reducts(X, y, criterion):
    """The shortest first, and then in column order."""
    found = []
    for size in range(len(X[0]) + 1):
        for subset in combinations(range(len(X[0])), size):
            if not any(set(r) <= set(subset) for r in found) and preserves(X, y, subset, criterion):
                found.append(subset)
    return found


def core(X, y, criterion):
    return sorted(set.intersection(*map(set, reducts(X, y, criterion))))


def clauses(X, y):
    sets = {
        frozenset(a for a, (u, v) in enumerate(zip(X[i], X[j], strict=True)) if u != v)
        for i, j in combinations(range(len(X)), 2)
        if y[i] != y[j] and X[i] != X[j]
    }
    minimal = [
        tuple(sorted(clause)) for clause in sets if not any(other < clause for other in sets)
    ]
    return sorted(minimal, key=lambda clause: (len(clause), clause))


def two_to_the_entropy(X, y, attributes):
    """2 to the power of the rows times the entropy, which is a fraction, and so exact."""
    return math.prod(
        Fraction(len(block), n) ** n
        for block in blocks(X, attributes)
        for n in Counter(y[i] for i in block).values()
    )


MEASURES = {
    "positive": ("positive", lambda *arguments: -positive(*arguments)),
    "entropy": ("entropy", two_to_the_entropy),
    "granularity": ("discernibility", conflicts),
}


def greedy(X, y, method, tolerance=0, keep=()):
    everything = range(len(X[0]))
    if method == "discernibility":
        criterion, added = method, sorted(keep)
        while unmet := [clause for clause in clauses(X, y) if not set(clause) & set(added)]:
            added.append(max(everything, key=lambda a: (sum(a in c for c in unmet), -a)))
    else:
        criterion, measure = MEASURES[method]
        added = sorted({*core(X, y, criterion), *keep})
        while not preserves(X, y, added, criterion):
            options = [[*added, a] for a in varying(X, y) if a not in added]
            added = min(options, key=lambda s: (measure(X, y, s), conflicts(X, y, s), s[-1]))

    kept, order = set(added), [a for a in reversed(added) if a not in keep]
    for a in order:
        if preserves(X, y, kept - {a}, criterion):
            kept.remove(a)
    allowed = errors(X, y, everything) + Fraction(str(tolerance)) * len(X)
    for a in order:
        if tolerance and a in kept and errors(X, y, kept - {a}) <= allowed:
            kept.remove(a)
    return sorted(kept)


def stabilities(X, y, samples, criterion):
    """For each reduct of any sample, and each attribute in any's core, its share of the samples."""
    tables = [([X[i] for i in rows], [y[i] for i in rows], criterion) for rows in samples]
    return [
        {key: Fraction(n, len(samples)) for key, n in Counter(found).items()}
        for found in (
            [reduct for table in tables for reduct in reducts(*table)],
            [a for table in tables for a in core(*table)],
        )
    ]
