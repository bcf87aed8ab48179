"""The further cuts of the default bins, and the bins of a decision, as docs/tables.md has them."""

import math
import statistics
from collections import Counter
from fractions import Fraction
from itertools import pairwise


def further_cuts(x, y, cuts, bins):
    """The cuts to add to the quantile ``cuts`` of the cells ``x``. A missing cell is ``None``."""
    rare = [c for c in set(y) if 4 * y.count(c) < len(y)]
    known = [(value, c) for value, c in zip(x, y, strict=True) if value is not None]
    values = sorted({value for value, _ in known})
    is_even = evenly_spaced(values, cuts)
    added, runs = set(), list(pairwise([-math.inf, *cuts, math.inf]))
    while runs:
        proposals = []
        for low, high in runs:
            rows = [(value, c) for value, c in known if low <= value < high]
            for c in rare:
                if best := hidden(c, rows, known, rows if added else known, len(set(y)), is_even):
                    chance, first, last = best
                    sides = [(a + b) / 2 for a, b in pairwise(values) if b == first or a == last]
                    proposals.append((chance, [cut for cut in sides if low < cut < high]))
        before = set(added)
        for _, sides in sorted(proposals):
            if len(added | set(sides)) <= 2 * bins:
                added |= set(sides)
        edges, new = sorted([-math.inf, *cuts, *added, math.inf]), added - before
        runs = [run for run in pairwise(edges) if new & set(run)]
    return sorted(added)


def evenly_spaced(values, cuts):
    gaps = [b - a for a, b in pairwise(values) if any(a < cut <= b for cut in cuts)]
    most = max(sum(gap <= other < gap * 1.001 for other in gaps) for gap in gaps)
    return most >= 4 and 2 * most >= len(gaps)


def hidden(c, rows, known, population, n_classes, is_even):
    """The log of the chance, and the ends of the window, if the bin ``rows`` hides class ``c``."""
    inside = sorted(value for value, label in rows if label == c)
    others = [value for value, label in rows if label != c]
    if not 0 < len(inside) < len(others):
        return None
    ends = sorted({inside[step * (len(inside) - 1) // 32] for step in range(33)})

    def count(cells, window):
        return sum(window[0] <= value <= window[1] for value in cells)

    def score(window):
        of_others = Fraction(count(others, window), len(others))
        return Fraction(count(inside, window), len(inside)) - 3 * of_others

    window = max(((a, b) for b in ends for a in ends if a <= b), key=score)
    held = count(inside, window)
    if score(window) < Fraction(1, 4) or 5 * held < [k for _, k in known].count(c):
        return None
    d = max(count(ends, window), held // 10 if is_even else 0)
    size = [label for _, label in population].count(c)
    p = (held + count(others, window)) / len(population)
    log_ways = sum(math.log((d * size / held - i) / (i + 1)) for i in range(d))
    chance = math.log(n_classes * min(size, 32) * d) + log_ways + (d - 1) * math.log(p)
    return (chance, *window) if chance <= math.log(1e-6) else None


def decision_bins(y):
    """How many bins a decision with these numbers gets, or ``None`` if they are classes."""
    counts = Counter(y)
    if len(counts) <= 20:
        return None
    if len(counts) <= 2048 and len(counts) < len(y) and all(value % 1 == 0 for value in y):
        if min(y) in (0, 1, 2) and max(y) <= 2 * len(counts):
            return None
        if 1 not in counts.values() or statistics.median_high(counts.values()) >= 10:
            return None
    return max(bins for bins in range(2, 11) if bins == 2 or 25 * 2**bins <= len(y))
