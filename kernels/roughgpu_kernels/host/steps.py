"""Chooses the next condition of a pruned rule, from the counts of its right and wrong rows.

Of P right rows and N wrong ones, let a condition keep p and n. Its score is FOIL's gain,
p·log₂((p / (p + n)) / (P / (P + N))), plus half of the same term for the wrong rows, less the bits
that name its value. That lies halfway to the information gain, and so favours purer conditions.
Scores are in the fixed point of ``common.entropy``, so that every backend has the same ties.
"""

from typing import NamedTuple, Self

import numpy as np

from roughgpu_kernels.common.entropy import log2
from roughgpu_kernels.table import COUNT, HostArray

MAX_STEPS = 32
"""The most conditions that a rule grows, before those on one attribute are joined."""


class CodeTest(NamedTuple):
    """That an attribute's code lies from ``low`` to ``high`` or, if negated, that it does not."""

    attribute: int
    low: int
    high: int
    is_negated: int


class Menu(NamedTuple):
    """The conditions on offer. All arrays are (n_attributes,) int64.

    The first ``n_ordered`` codes of an attribute offer "up to" and "above". Each other code, such
    as that of a missing cell, offers "is" and "is not".
    """

    sizes: HostArray
    n_ordered: HostArray
    prices: HostArray

    @classmethod
    def of(cls, sizes: HostArray, n_ordered: HostArray, unit: float) -> Self:
        """``unit`` is the weight that one observed row has."""
        prices = np.minimum(log2(np.maximum(sizes - 1, 1)) * float(unit), 2.0**60)
        return cls(sizes.astype(COUNT), n_ordered.astype(COUNT), prices.astype(COUNT))


def best_step(
    counts: HostArray, menu: Menu, is_allowed: HostArray
) -> tuple[CodeTest, int, int] | None:
    """The best condition that makes the rule more precise, with its right and wrong rows.

    ``counts`` is (2, n_values): ``mask_counts`` of the right and the wrong rows. Ties go to the
    earlier attribute, to "is" and "up to", and to the earlier code. A threshold falls midway
    between the codes that occur.
    """
    places = np.flatnonzero(counts.any(axis=0))
    starts, counts = menu.sizes.cumsum() - menu.sizes, counts[:, places]
    owners = starts.searchsorted(places, side="right") - 1
    codes = places - starts[owners]
    is_ordered, totals = codes < menu.n_ordered[owners], counts[:, owners == 0].sum(axis=1)[:, None]
    below = counts.cumsum(axis=1) - totals * owners  # every attribute has all the rows
    firsts = owners.searchsorted(np.arange(len(starts)))
    ordered = np.add.reduceat(counts * is_ordered, firsts, axis=1)[:, owners]
    inside = np.where(is_ordered, below, counts)
    outside = np.where(is_ordered, ordered, totals) - inside
    right, wrong = np.stack([inside, outside], axis=1)

    (n_right,), (n_wrong,) = totals
    is_useful = (right * n_wrong > wrong * n_right) & is_allowed[owners] & outside.any(axis=0)
    sides, values = np.nonzero(is_useful)
    if not len(values):
        return None
    right, wrong = right[sides, values], wrong[sides, values]
    logs = log2(np.array([right, wrong, right + wrong]))
    logs -= log2(np.array([[n_right], [n_wrong], [n_right + n_wrong]]))
    scores = right * (logs[0] - logs[2]) + (wrong * (logs[1] - logs[2]) >> 1)
    scores -= menu.prices[owners[values]]
    tied = np.flatnonzero(scores == scores.max())
    best = tied[owners[values[tied]].argmin()]

    side, value = int(sides[best]), values[best]
    attribute, code = int(owners[value]), int(codes[value])
    test = CodeTest(attribute, code, code, side)
    if is_ordered[value]:
        middle, last = (code + int(codes[value + 1]) - 1) // 2, int(menu.n_ordered[attribute]) - 1
        test = (
            CodeTest(attribute, middle + 1, last, 0) if side else CodeTest(attribute, 0, middle, 0)
        )
    return test, int(right[best]), int(wrong[best])
