"""Soft-set scores and clustering as their definitions read. Shares no code with the library."""

from fractions import Fraction


def soft_sets(X, rows):
    """For each attribute that varies, the rows of each value."""
    sets = {}
    for a in range(len(X[0])):
        values = sorted({X[i][a] for i in rows})
        if len(values) > 1:
            sets[a] = [{i for i in rows if X[i][a] == value} for value in values]
    return sets


def lower(x, ys):
    return sum(len(y) for y in ys if y <= x)


def accuracy(x, ys):
    return Fraction(lower(x, ys), sum(len(y) for y in ys if y & x))


def relative(x, others):
    supports = [Fraction(len(x & y), len(y)) for ys in others for y in ys]
    return supports.count(1), sum(support for support in supports if support < 1)


def score(method, xs, others):
    means = [sum(accuracy(x, ys) for x in xs) / len(xs) for ys in others]
    if method == "mar":
        return max(relative(x, others) for x in xs)
    if method == "mmr":
        return tuple(sorted(1 - mean for mean in means))
    if method == "tr":
        return Fraction(sum(means), len(means) or 1)
    n_rows = sum(map(len, xs))
    return tuple(sorted(Fraction(sum(lower(x, ys) for x in xs), n_rows) for ys in others))[::-1]


def choose(method, sets):
    scores = {a: score(method, sets[a], [sets[b] for b in sets if b != a]) for a in sets}
    return (min if method == "mmr" else max)(scores, key=scores.get), scores


def clusters(X, method, count):
    """Sets of rows, the largest first."""
    found = [set(range(len(X)))]
    while len(found) < count:
        largest = max((rows for rows in found if soft_sets(X, rows)), key=len)
        sets = soft_sets(X, largest)
        a, _ = choose(method, sets)
        others = [sets[b] for b in sets if b != a]
        if method == "mar":
            part = max(sets[a], key=lambda x: relative(x, others))
        else:
            part = min(sets[a], key=lambda x: sum(1 - accuracy(x, ys) for ys in others))
        largest -= part
        found.append(part)
    return sorted(found, key=len, reverse=True)
