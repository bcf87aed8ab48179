"""Deals rows to stratified folds: each row whole, or its copies one by one.

Both ways take the rows that count, shuffled and then sorted by class.
"""

import heapq
from collections.abc import Iterator

import numpy as np

from roughgpu_kernels.table import HostArray, code_type

JITTER = 0.25
"""Weights within this fraction of each other are dealt in random order, so the seed matters."""


def whole_rows(
    rows: HostArray, classes: HostArray, weights: HostArray, n_folds: int, seed: int | None
) -> HostArray:
    """The fold that tests each row of the table. Folds have about equal weights of each class."""
    folds = np.zeros(len(weights), code_type(n_folds))
    if np.ptp(weights[rows]) == 0:
        folds[rows] = np.arange(len(rows)) % n_folds
    else:
        jitter = np.random.default_rng(seed).uniform(1, 1 + JITTER, len(weights))
        totals = [0] * n_folds
        for of_class in _split(rows, classes):
            heaviest_first = of_class[np.argsort(-weights[of_class] * jitter[of_class])]
            folds[heaviest_first] = list(_lightest_folds(weights[heaviest_first], totals))
    return folds


def copies(
    rows: HostArray, classes: HostArray, weights: HostArray, n_folds: int, seed: int | None
) -> Iterator[HostArray]:
    """For each fold in turn, how many copies of each row it tests, as (n_rows,) int64.

    The copies that a row's weight stands for are dealt out as separate rows would be.
    """
    left, rng = weights.copy(), np.random.default_rng(seed)
    for number in range(n_folds - 1):
        test, dealt = np.zeros_like(left), 0
        for of_class in _split(rows, classes):
            first, dealt = dealt, dealt + int(weights[of_class].sum())
            # What this fold would get if the copies of all classes were dealt in turn.
            quota = len(range(number, dealt, n_folds)) - len(range(number, first, n_folds))
            test[of_class] = _drawn(left[of_class], quota, rng)
        left -= test
        yield test
    yield left


def _split(rows: HostArray, classes: HostArray) -> list[HostArray]:
    return np.split(rows, np.cumsum(np.bincount(classes[rows]))[:-1])


def _lightest_folds(weights: HostArray, totals: list[int]) -> Iterator[int]:
    """For each row of one class, the fold with the least of that class so far.

    Ties go to the fold with the least of all classes, which ``totals`` keeps count of.
    """
    loads = sorted((0, total, number) for number, total in enumerate(totals))
    for weight in weights.tolist():
        load, total, number = loads[0]
        heapq.heapreplace(loads, (load + weight, total, number))
        totals[number] += weight
        yield number


def _drawn(counts: HostArray, size: int, rng: np.random.Generator) -> HostArray:
    """How many of each kind are among ``size`` copies that are drawn at random."""
    if (total := counts.sum()) < 10**9:  # NumPy's limit, past which stratifying changes nothing
        return rng.multivariate_hypergeometric(counts, size)
    return rng.binomial(counts, size / total)
