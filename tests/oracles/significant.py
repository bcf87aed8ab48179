"""Significant reducts, as docs/significant.md defines them.

Shares no code with roughgpu. ``X`` is a matrix of codes with a row for each row, and a weight is
given by repeating a row. Evidence is in powers of e.
"""

import math
import statistics
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np

BUDGETS = {2: 2**33, 3: 2**31, 4: 2**28, 5: 2**25, 6: 2**25}


def G(t, w, scale):
    if t <= 1e-9 or w <= 1e-12:
        return 0.0
    exponent = t / scale - w / scale**2 * math.log1p(t * scale / w)
    return exponent + math.log(1 + math.sqrt(1 + 2 * math.pi * t**2 / w))


def u_centred(same):
    n, matrix = len(same), same - np.eye(len(same))
    margins = matrix.sum(axis=1)
    matrix += margins.sum() / ((n - 1) * (n - 2)) - np.add.outer(margins, margins) / (n - 2)
    return matrix * (1 - np.eye(n))


def spread(labels):
    """The U-centred matrix of "same label", its alpha, and its lambda."""
    same, n = np.equal.outer(labels, labels), len(labels)
    matrix, v = u_centred(same), same.sum(axis=1) - 1
    alpha = (matrix**2).sum() / (n * (n - 3))
    return matrix, alpha, min(math.sqrt(alpha), (v**2).sum() / (n * max(v.sum(), 1)))


def agreement(x, y, sets):
    t = w = w_scale = 0
    for rows in sets:
        if (n := len(rows)) >= 4 and len(set(y[rows])) > 1:
            (by_value, alpha, lam), (by_class, beta, mu) = spread(x[rows]), spread(y[rows])
            variance = 2 * alpha * beta * (n - 3) / n
            t += (by_value * by_class).sum() / n
            w += variance
            w_scale += 2 * variance * (lam * mu + 1 / n)
    return G(t, w, w_scale / w) if w else 0.0


def indicators(labels):
    return np.equal.outer(labels, np.unique(labels)).astype(float)


def centred(matrix, leaves):
    result = np.zeros(matrix.shape)
    for rows in leaves:
        result[rows] = matrix[rows] - matrix[rows].mean(axis=0)
    return result


def moments(x, y, leaves):
    """D, S and M of each class."""
    x, classes = centred(x, leaves), centred(indicators(y), leaves)
    S, M = np.zeros((2, classes.shape[1]))
    for rows in leaves:
        if (n := len(rows)) > 1:
            S += (x[rows] ** 2).sum() * (classes[rows] ** 2).sum(axis=0) / (n - 1)
        if n > 2:
            M += (x[rows] ** 3).sum() * (classes[rows] ** 3).sum(axis=0) * n / ((n - 1) * (n - 2))
    return x @ classes, S, M


def correlation(y, leaves):
    """The rho of the definition."""
    classes = centred(indicators(y), leaves)
    classes = classes[:, classes.any(axis=0)]
    return (np.corrcoef(classes.T) ** 2).sum() / classes.shape[1] if classes.size else 1.0


def contrast(D, S, M, h, rho):
    chi2 = nu = 0
    for deviation, variance, third in zip(D, S, M, strict=True):
        if variance > 1e-9:
            j = max(np.sign(deviation) * third / variance, 0.001)
            r = j * max(abs(deviation) - h / 2, 0) / variance
            chi2 += 2 * variance / j**2 * ((1 + r) * math.log1p(r) - r)
            nu += variance / (variance + h / 5)
    nu = max(rho, nu)
    return G(chi2 - nu, 2 * rho * nu, 2 * rho)


def gini(labels):
    return len(labels) - Fraction(sum(c**2 for c in Counter(labels.tolist()).values()), len(labels))


def entropy(labels):
    return -sum(c * math.log(c / len(labels)) for c in Counter(labels.tolist()).values())


def best_first(evidence):
    """The keys by falling evidence, the earliest of equals first."""
    return sorted(evidence, key=lambda key: (-round(evidence[key], 7), key))


class Twin:
    def __init__(self, X, y, ordered, level=0.05, keep=()):
        self.X, self.y, self.level, self.keep = X, y, level, sorted(keep)
        self.n, self.K = len(y), len(set(y))
        self.sizes = [int(column.max()) + 1 for column in X.T]
        self.ordered = [o and size > 2 for o, size in zip(ordered, self.sizes, strict=True)]
        self.varying = [a for a, size in enumerate(self.sizes) if size > 1 and self.K > 1]
        self.leaves, self.evidence = cache(self.leaves), cache(self.evidence)
        self.strict = math.log(6 * max(sum(size > 1 for size in self.sizes), 1) / level)
        self.lenient = min(self.strict, 0.003 * self.n)
        self.e = {a: self.evidence(a, (), self.strict) for a in self.varying}
        ranked = sorted(self.e.values(), reverse=True)
        self.relevant = set()
        if ranked and ranked[0] > self.strict:
            k = max(k for k, e in enumerate(ranked, 1) if e > self.strict - math.log(k))
            cut = max(self.strict - math.log(k), self.lenient)
            self.relevant = {a for a in self.varying if self.e[a] > cut}
        self.redundant, self.sets, self.scanned = set(self.relevant), {}, {}
        self.kept = tuple(sorted(keep))

    def blocks(self, B):
        blocks = {}
        for i, row in enumerate(self.X[:, list(B)].tolist()):
            blocks.setdefault(tuple(row), []).append(i)
        return [np.array(rows) for rows in blocks.values()]

    def alone(self, B):
        return sum(len(rows) == 1 for rows in self.blocks(B)) / self.n

    def sides(self, a):
        x = self.X[:, a]
        if self.ordered[a]:
            return [x <= value for value in range(self.sizes[a] - 1)]
        return [x == value for value in range(self.sizes[a] if self.sizes[a] > 2 else 1)]

    def split(self, rows, B):
        choices = [
            (rows[side[rows]], rows[~side[rows]])
            for a in sorted(B[:10])
            for side in self.sides(a)
            if 20 <= side[rows].sum() <= len(rows) - 20
        ]
        if not choices or len(set(self.y[rows])) < 2:
            return [rows]
        return min(choices, key=lambda parts: sum(gini(self.y[part]) for part in parts))

    def leaves(self, B, partners=()):
        leaves = self.blocks(partners)
        for _ in range(math.floor(math.log2(64 / math.prod(self.sizes[a] for a in partners)))):
            leaves = [part for rows in leaves for part in self.split(rows, B)]
        return leaves

    def contrasts(self, a, B, leaves, threshold):
        sides, rho = self.sides(a), correlation(self.y, leaves)
        tests = [(side.astype(float), 1, math.log(len(sides))) for side in sides]
        if self.ordered[a]:
            tests.append((self.X[:, a] / (self.sizes[a] - 1), 1 / (self.sizes[a] - 1), 0))
        Z = self.design(B, leaves)
        plain, adjusted = [0], [0]
        for x, h, penalty in tests:
            D, S, M = moments(x, self.y, leaves)
            plain.append(contrast(D, S, M, h, rho) - penalty)
            x = centred(x, leaves)
            residual = x - Z @ np.linalg.solve(Z.T @ Z + np.eye(Z.shape[1]), Z.T @ x)
            left = max(x @ residual / (x @ x), 0.02) if x @ x > 1e-9 else 1
            D = residual @ indicators(self.y)
            adjusted.append(contrast(D, S * left, M * left, h, rho) - penalty)
        return min(max(plain), max(adjusted)) if max(plain) > threshold else max(plain)

    def design(self, B, leaves):
        columns = [np.empty((self.n, 0)), *(indicators(self.X[:, b]) for b in B)]
        return centred(np.hstack(columns), leaves)

    def evidence(self, a, B, threshold, partners=()):
        leaves = self.leaves(B, partners)
        within = {b: agreement(self.X[:, b], self.y, leaves) for b in (a, *B)}
        return max(
            agreement(self.X[:, a], self.y, self.blocks(B + partners)),
            within[a] - max((within[b] for b in B), default=0),
            self.contrasts(a, B, leaves, threshold),
        )

    def threshold(self, a, B):
        if not B:
            return self.strict
        left = sum(entropy(self.y[rows]) for rows in self.leaves(B)) / (entropy(self.y) or 1)
        return max(
            self.lenient if a in self.relevant else self.strict, 0.02 * self.e.get(a, 0) * left
        )

    def measured(self, a, B):
        threshold = self.threshold(a, B)
        return self.evidence(a, B, threshold), threshold

    def passes(self, a, B, threshold, partners=()):
        return self.evidence(a, B, threshold, partners) > threshold

    def passing(self, candidates, B):
        """The candidates that pass, the best first."""
        evidence = {a: self.measured(a, B)[0] for a in candidates if a not in B}
        return [a for a in best_first(evidence) if evidence[a] > self.threshold(a, B)]

    def add(self):
        while passing := self.passing(self.varying, self.kept):
            self.redundant.update(passing)
            self.kept += (passing[0],)

    def scan(self, size):
        """The best significant sets with their evidence, or None if the scans end here."""
        B, order, most = self.kept, best_first(self.e), min(1024, self.n / 4)
        is_decided = all(len(set(self.y[rows])) == 1 for rows in self.blocks(B))
        if set(order) <= set(B) or (is_decided and self.alone(B) <= 0.5):
            return None
        pool = [a for a in order if a in B]
        pool += [a for a in order if a not in B and a not in self.relevant]
        if size > max(len(pool), 2):
            return None
        v = statistics.median_high(self.sizes[a] for a in order)
        g = len(np.unique(np.column_stack([self.X, self.y]), axis=0))
        cost = 1024 + 16 * self.K * v**size + g * min(math.ceil(math.log2(v)), 4) // 4
        sets = [members for members in combinations(pool, size) if members[-1] not in B]
        if v ** (size - 1) > most or (size > 2 and len(sets) * cost > BUDGETS[size]):
            return None
        assert len(pool) <= 128, "a pool of pairs is never cut here"
        self.scanned[size] = len(pool)
        threshold = math.log(3 * 2 ** (size - 1) * max(len(sets), 1) / self.level)
        evidence = {
            members: agreement(self.X[:, members[-1]], self.y, self.blocks(members[:-1]))
            for members in sets
            if math.prod(sorted(self.sizes[a] for a in members)[1:]) <= most
        }
        return [(s, evidence[s]) for s in best_first(evidence)[:256] if evidence[s] > threshold]

    def add_sets(self):
        tried = set()
        for size in BUDGETS:
            if (significant := self.scan(size)) is None:
                return
            for members, evidence in significant:
                self.redundant.add(members[-1])
                new = tuple(sorted(set(members) - set(self.kept)))
                if new and new not in tried:
                    tried.add(new)
                    others = {a: tuple(b for b in members if b != a) for a in new}
                    if all(self.passes(a, self.kept, evidence / 4, others[a]) for a in new):
                        self.sets |= {a: (others[a], evidence) for a in new}
                        self.redundant.update(new)
                        self.kept += new
                        self.add()

    def stays(self, a, rest):
        if a not in self.relevant and self.alone(rest) > 0.5:
            return True
        if a not in self.sets:
            return self.passes(a, rest, self.threshold(a, rest))
        partners, evidence = self.sets[a]
        partners = tuple(b for b in partners if b in rest)
        return self.passes(a, rest, max(self.lenient, 0.02 * evidence), partners)

    def delete(self):
        for a in reversed(self.kept[len(self.keep) :]):
            if not self.stays(a, rest := tuple(b for b in self.kept if b != a)):
                self.kept = rest

    def order(self):
        B = tuple(self.keep)
        while waiting := [a for a in self.kept if a not in B]:
            partners, _ = self.sets.get(waiting[0], ((), 0))
            B += tuple(
                self.passing(waiting, B)[:1] or [a for a in waiting if a in (waiting[0], *partners)]
            )
        return B

    def explained(self, B):
        """The larger fraction of the impurity that one of the two models removes."""
        leaves, whole = self.leaves(B), gini(self.y) / max(self.n - 1, 1)
        if not whole:
            return 0.0
        Z, classes = self.design(B, leaves), centred(indicators(self.y), leaves)
        hat = Z @ np.linalg.solve(Z.T @ Z + np.eye(Z.shape[1]), Z.T)
        freedom = max(self.n - len(leaves) - hat.trace(), 1)
        by_regression = (classes * (classes - hat @ classes)).sum() / freedom
        by_blocks = sum(
            gini(self.y[rows]) * len(rows) / (len(rows) - 1) if len(rows) > 1 else whole
            for rows in self.blocks(B)
        )
        return 1 - min(by_regression, by_blocks / self.n, whole) / whole


def significant(X, y, ordered, level=0.05, keep=()):
    """The kept attributes, why each other is left out, and the size of each scan's pool.

    A kept attribute comes with its evidence and threshold in powers of ten, gain and partners.
    """
    twin = Twin(X, y, ordered, level, keep)
    twin.add()
    twin.add_sets()
    twin.delete()
    order, rows, gain = twin.order(), [], 0
    for place, a in enumerate(order):
        (evidence, threshold), partners = twin.measured(a, order[:place]), ()
        if evidence <= threshold and a in twin.sets:
            partners, evidence = twin.sets[a]
        gain = max(gain, twin.explained(order[: place + 1]))
        partners = [b for b in partners if b in order]
        rows.append((a, evidence / math.log(10), threshold / math.log(10), gain, partners))
    left_out = [a for a in range(X.shape[1]) if a not in order]
    reasons = {a: "redundant" if a in twin.redundant else "no effect" for a in left_out}
    return rows, reasons, twin.scanned
