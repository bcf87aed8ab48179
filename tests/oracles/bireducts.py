"""Decision bireducts and their vote, by the definitions, on lists of rows with none merged."""

import math
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np

ONE, MODULUS = 2**30, 2**31 - 1


def blocks(X, attributes, rows):
    by_values = defaultdict(list)
    for row in rows:
        by_values[tuple(X[row][a] for a in attributes)].append(row)
    return list(by_values.values())


def discerns(X, y, attributes, rows):
    return all(len({y[row] for row in block}) == 1 for block in blocks(X, attributes, rows))


def is_bireduct(X, y, attributes, rows):
    return (
        discerns(X, y, attributes, rows)
        and not any(discerns(X, y, {*attributes} - {a}, rows) for a in attributes)
        and not any(discerns(X, y, attributes, [*rows, r]) for r in {*range(len(y))} - {*rows})
    )


def impurity(y, block):
    """The rows of a block times its Gini index, rounded as the library does."""
    squares = sum(n * n for n in Counter(y[row] for row in block).values())
    return len(block) * ONE - int(squares / len(block) * ONE)


def gain_and_score(X, y, mixed, a):
    gain = variance = 0
    for block in mixed:
        parts, chance = blocks(X, [a], block), impurity(y, block) / (len(block) - 1)
        gain += impurity(y, block) - sum(impurity(y, part) for part in parts)
        gain -= (len(parts) - 1) * int(chance)
        n_classes = len({y[row] for row in block})
        variance += (len(parts) - 1) * int(1 + 2 * chance * chance / ONE / (n_classes - 1))
    return (gain, gain / math.sqrt(float(variance) * ONE)) if variance else None


def grow(X, y, seed, n_candidates, epsilon, max_cells):
    """The gain of each chosen attribute, in the order of choice."""
    everything, unused = range(len(y)), list(range(len(X[0])))
    gains, random, threshold = {}, seed, 3 * seed / MODULUS
    while True:
        mixed = [block for block in blocks(X, gains, everything) if not discerns(X, y, [], block)]
        if sum(impurity(y, block) for block in mixed) <= epsilon * impurity(y, everything):
            return gains
        n_groups, tried = sum(len({y[row] for row in block}) for block in mixed), []
        for i in range(len(unused)):
            random = random * 48_271 % MODULUS
            j = i + random % (len(unused) - i)
            unused[i], unused[j] = unused[j], unused[i]
            fits = len({row[unused[i]] for row in X}) * n_groups <= max_cells
            if fits and (figures := gain_and_score(X, y, mixed, unused[i])):
                tried.append((figures[1], -i, figures[0]))
            if len(tried) >= n_candidates and max(tried)[0] >= threshold:
                break
        if tried and max(tried)[0] >= threshold:
            _, place, gain = max(tried)
            unused[0], unused[-place] = unused[-place], unused[0]
            gains[unused.pop(0)] = gain / impurity(y, everything)
        elif tried and not gains:
            threshold = -math.inf
        else:
            return gains


def bireduct(X, y, seed, n_candidates, epsilon, max_cells):
    """The gains of its attributes, and its rows."""
    gains, rows, totals = grow(X, y, seed, n_candidates, epsilon, max_cells), [], Counter(y)
    for block in blocks(X, gains, range(len(y))):
        counts = Counter(y[row] for row in block)
        label = max(sorted(counts), key=lambda c: Fraction(counts[c], totals[c]))
        rows += [row for row in block if y[row] == label]
    for a in reversed(list(gains)):
        if discerns(X, y, gains.keys() - {a}, rows):
            del gains[a]
    return gains, sorted(rows)


def ensemble(X, y, n, rng, n_candidates=2, epsilon=0.1, max_cells=2**19):
    seeds = np.random.default_rng(rng).integers(1, MODULUS, n).tolist()
    return [bireduct(X, y, seed, n_candidates, epsilon, max_cells) for seed in seeds]


def vote(X, y, attributes, new_row):
    """The class fractions of ever smaller blocks, each with its parent's as half a row more."""
    block, classes = range(len(y)), sorted(set(y))
    fractions = [y.count(c) / len(y) for c in classes]
    for a in attributes:
        if discerns(X, y, [], block) or not (block := [r for r in block if X[r][a] == new_row[a]]):
            break
        counts = Counter(y[row] for row in block)
        pairs = zip(classes, fractions, strict=True)
        fractions = [(counts[c] + fraction / 2) / (len(block) + 0.5) for c, fraction in pairs]
    return np.array(fractions)


def probabilities(X, y, lists, new_row):
    votes = [
        vote(X, y, attributes, new_row) + vote(X, y, [], new_row) / 1000 for attributes in lists
    ]
    means = np.exp(np.log(votes).mean(axis=0))
    return means / means.sum()
