"""The cuts of discernibility, and the fills by class and by the closest rows, pair by pair.

A column is a list of cells, in which ``None`` is missing. A row of weight 3 is listed three times.
"""

import statistics
from itertools import combinations, pairwise


def discerning_cuts(columns, others, classes):
    """The cuts of each of ``columns``, beside the ``others``, which are not cut."""
    pairs = [
        (i, j)
        for i, j in combinations(range(len(classes)), 2)
        if classes[i] != classes[j]
        and all(column[i] == column[j] for column in others)
        and all((column[i] is None) == (column[j] is None) for column in columns)
    ]
    discerned = {
        (a, (low + high) / 2): {
            (i, j) for i, j in pairs if x[i] is not None and (x[i] <= low) != (x[j] <= low)
        }
        for a, x in enumerate(columns)
        for low, high in pairwise(sorted(set(x) - {None}))
    }
    cuts, left = [[] for _ in columns], set(pairs)
    while discerned:
        a, cut = max(discerned, key=lambda candidate: len(discerned[candidate] & left))
        if not discerned[a, cut] & left:
            break
        cuts[a].append(cut)
        left -= discerned[a, cut]
    return [tuple(sorted(points)) for points in cuts]


def typical(cells, is_binned):
    known = [cell for cell in cells if cell is not None]
    if not known:
        return None
    return statistics.median_low(known) if is_binned else min(statistics.multimode(known))


def by_class(column, classes, is_binned):
    def fill(label):
        cells = [cell for cell, other in zip(column, classes, strict=True) if other == label]
        has_known = any(cell is not None for cell in cells)
        return typical(cells if has_known else column, is_binned)

    return [fill(c) if cell is None else cell for cell, c in zip(column, classes, strict=True)]


def by_closest(columns, scales):
    """``scales`` has the values or bins of each ordered column in order, and else ``None``."""

    def apart(x, y, scale):
        if x is None or y is None:
            return 255
        if scale is None:
            return 255 * (x != y)
        first, second = (255 * scale.index(cell) // max(len(scale) - 1, 1) for cell in (x, y))
        return abs(first - second)

    def distance(i, j):
        return sum(apart(x[i], x[j], scale) for x, scale in zip(columns, scales, strict=True))

    def fill(column, i):
        distances = {j: distance(i, j) for j, cell in enumerate(column) if cell is not None}
        least = min(distances.values(), default=0)
        return typical([column[j] for j in distances if distances[j] == least], False)

    return [[fill(x, i) if cell is None else cell for i, cell in enumerate(x)] for x in columns]
