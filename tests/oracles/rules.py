"""Regions, rules and voting by their definitions, on sets of row numbers.

Shares no code with roughgpu. A condition is an attribute, and its least and greatest value.
"""

import math
from collections import Counter
from fractions import Fraction

from tests.oracles.basics import blocks


def regions(X, concept, attributes, precision=1):
    """The positive, boundary and negative region."""
    found = set(), set(), set()
    for block in map(set, blocks(X, attributes)):
        inside = Fraction(len(block & concept), len(block))
        found[0 if inside >= precision else 1 if inside > 1 - precision else 2].update(block)
    return found


def matched(X, conditions):
    return {
        i for i, row in enumerate(X) if all(low <= row[a] <= high for a, low, high in conditions)
    }


def candidates(X, attributes, ordered):
    """``ordered`` has the rising values of each ordered attribute, or the numbers of its bins."""
    for a in attributes:
        yield from ((a, value, value) for value in sorted({row[a] for row in X}))
        values = ordered.get(a, [])
        yield from ((a, values[0], high) for high in values[1:-1])
        yield from ((a, low, values[-1]) for low in values[1:-1])


QUALITIES = {
    "coverage": lambda right, wrong: right,
    "precision": lambda right, wrong: Fraction(right, right + wrong),
    "laplace": lambda right, wrong: Fraction(right + 1, right + wrong + 2),
}


def grown(X, options, uncovered, targets, grower, is_precise, fine):
    rule = []
    while not is_precise(matched(X, rule)):
        wrong = matched(X, rule) - targets

        def merit(condition, wrong=wrong):
            rows = matched(X, [*rule, condition])
            right, n_wrong = len(rows & uncovered), len(rows - targets)
            a, low, high = condition
            if a in fine and low < high and 8 * (len(wrong) - n_wrong) < len(wrong):
                return (False,)
            if grower == "lem2":
                return condition not in rule, right, -len(matched(X, [condition]))
            is_useful = right > 0 and n_wrong < len(wrong)
            return is_useful, is_useful and QUALITIES[grower](right, n_wrong), right, -n_wrong

        rule.append(max(options, key=merit))
    before = None
    while rule != before:
        before = rule
        for condition in before:
            if is_precise(matched(X, rest := [other for other in rule if other != condition])):
                rule = rest
    return rule


def rules(X, y, attributes, grower, kind, ordered, precision=1, fine=()):
    """Each rule as its class and the rows that it matches. ``fine`` attributes have no bins."""
    found, options = [], list(candidates(X, attributes, ordered))
    for label in set(y):
        concept = {i for i, q in enumerate(y) if q == label}
        positive, boundary, _ = regions(X, concept, attributes, precision)
        targets = positive | boundary if kind == "possible" else positive
        right, covers = targets if kind == "possible" else concept, []

        def is_precise(rows, right=right, covers=covers, targets=targets):
            parts = rows, rows.difference(*covers)
            is_narrow = 2 * len(rows - targets) <= len(X) - len(targets)
            return is_narrow and all(len(part & right) >= precision * len(part) for part in parts)

        while uncovered := targets.difference(*covers):
            covers.append(
                matched(X, grown(X, options, uncovered, targets, grower, is_precise, fine))
            )
        for rows in list(covers) if grower == "lem2" else sorted(covers, key=len):
            if rows & targets <= set().union(*(other for other in covers if other is not rows)):
                covers.remove(rows)
        found += [(label, sorted(rows)) for rows in covers]
    return sorted(found)


def prediction(rules, row, y):
    """The class and the way. A rule is its conditions, class, and correct and matched rows."""
    sizes, votes = Counter(y), Counter()
    failed = [sum(not low <= row[a] <= high for a, low, high in rule[0]) for rule in rules]
    near = [n for n, rule in zip(failed, rules, strict=True) if n == 0 or n < len(rule[0])]
    for n, (conditions, label, correct, n_matched) in zip(failed, rules, strict=True):
        if n == 0:
            votes[label] += math.ceil(correct * Fraction(correct, n_matched))
        elif n < len(conditions) and n == min(near):
            votes[label] += 1
    way = "rules" if len(votes) == 1 else "vote"
    way = "largest class" if not near else "partial match" if min(near) else way
    return max(sorted(sizes), key=lambda label: (votes[label], sizes[label])), way
