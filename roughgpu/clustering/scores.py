"""The four scores of a clustering attribute.

X is a value of the attribute, and Y one of another attribute b. The lower approximation of X by b
is the Ys inside X, and the upper one is those that meet it. X's *accuracy* is lower / upper, and
its *roughness* is 1 − accuracy.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from roughgpu.clustering.overlaps import Overlaps
from roughgpu.clustering.sums import Sums
from roughgpu_kernels.table import COUNT, HostArray


class AttributeScore(NamedTuple):
    """Larger is better: first by ``lead``, and then by the ``length`` largest sums in turn."""

    lead: int
    sums: Sums
    length: int
    shown: HostArray | float | tuple[int, float]

    def beats(self, other: "AttributeScore") -> bool:
        if self.lead != other.lead:
            return self.lead > other.lead
        return self.sums.exceeds(other.sums, self.length)


def mar(overlaps: Overlaps) -> AttributeScore:
    """Maximum attribute relative: the best value's supports of 1, and the sum of its others."""
    _, codes, _, x, _, shared, sizes = overlaps
    n_inside = np.bincount(x[shared == sizes], minlength=len(codes))
    maxsup = int(n_inside.max())
    is_counted = (shared < sizes) & (n_inside[x] == maxsup)
    minsup = Sums(x[is_counted], shared[is_counted], sizes[is_counted], len(codes))
    return AttributeScore(maxsup, minsup, 1, (maxsup, float(minsup.falling[0])))


def mmr(overlaps: Overlaps) -> AttributeScore:
    """Min-min roughness: the mean roughness by each other attribute, rising."""
    _, other, lower, upper = _approximations(overlaps)
    accuracy = Sums(other, lower, upper * len(overlaps.codes), overlaps.n_others)
    return AttributeScore(0, accuracy, overlaps.n_others, 1 - accuracy.falling)


def tr(overlaps: Overlaps) -> AttributeScore:
    """Total roughness: in spite of its name, the mean accuracy."""
    _, other, lower, upper = _approximations(overlaps)
    total = Sums(np.zeros_like(other), lower, upper * len(overlaps.codes), 1)
    return AttributeScore(0, total, 1, float(total.values[0] / max(overlaps.n_others, 1)))


def mda(overlaps: Overlaps) -> AttributeScore:
    """Maximum dependency of attributes: the dependency on each other attribute, falling."""
    _, other, lower, _ = _approximations(overlaps)
    n_rows = overlaps.shared.sum() // max(overlaps.n_others, 1)
    dependency = Sums(other, lower, np.full_like(lower, n_rows), overlaps.n_others)
    return AttributeScore(0, dependency, overlaps.n_others, dependency.falling)


METHODS = {"mar": mar, "mmr": mmr, "tr": tr, "mda": mda}


class BestAttribute:
    """The scores of the attributes so far by one method, and the first of the best."""

    def __init__(self, method: str) -> None:
        self.method = method
        self.scores: dict[int, Any] = {}
        self.best: tuple[Overlaps, AttributeScore] | None = None

    def update(self, overlaps: Overlaps) -> None:
        score = METHODS[self.method](overlaps)
        self.scores[overlaps.attribute] = score.shown
        if self.best is None or score.beats(self.best[1]):
            self.best = overlaps, score


def best_value(method: str, attributes: Iterable[Overlaps]) -> tuple[int, int] | None:
    """The best attribute, and the code of its value to split off; ``None`` if there is none."""
    leader = BestAttribute(method)
    for overlaps in attributes:
        leader.update(overlaps)
    if leader.best is None:
        return None
    overlaps, score = leader.best
    if method == "mar" and score.sums.falling[0]:
        value = score.sums.best()
    elif method == "mar":  # every support of the best values is 1
        inside = overlaps.x[overlaps.shared == overlaps.sizes]
        value = int(np.bincount(inside, minlength=1).argmax())
    else:
        x, _, lower, upper = _approximations(overlaps)
        value = Sums(x, lower, upper, len(overlaps.codes)).best()
    return overlaps.attribute, int(overlaps.codes[value])


def _approximations(overlaps: Overlaps) -> tuple[HostArray, HostArray, HostArray, HostArray]:
    """Each X and b with a lower approximation, and the sizes of that and of the upper."""
    _, _, n_others, x, other, shared, sizes = overlaps
    pairs = x * n_others + other
    lower, upper = (np.bincount(pairs, terms) for terms in (sizes * (shared == sizes), sizes))
    nonempty = np.flatnonzero(lower)
    x, other = np.divmod(nonempty, n_others)
    return x, other, lower[nonempty].astype(COUNT), upper[nonempty].astype(COUNT)
