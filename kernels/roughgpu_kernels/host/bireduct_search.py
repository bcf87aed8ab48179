"""Finds decision bireducts, each by growing a list of attributes from random candidates.

An attribute's *gain* is the Gini impurity that it removes from the mixed blocks, less what it would
remove by chance. Its *score* is that gain in standard deviations of chance. Each bireduct has a
*threshold*, which is the score that its attributes must reach.
"""

import math
from typing import NamedTuple

import numpy as np

from roughgpu_kernels.host import bireduct_blocks as b
from roughgpu_kernels.host.bireduct_blocks import (
    ONE,
    Blocks,
    Tally,
    agreeing,
    begin,
    link,
    split,
    tally,
)
from roughgpu_kernels.host.bireduct_rows import choose_rows, prune
from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.table import HostArray

MAX_LENGTH = 62
MAX_KEY = 1 << MAX_LENGTH
"""The most combinations of values that a bireduct's attributes may have."""
MAX_THRESHOLD = 3.0
"""Low thresholds make an ensemble varied, and high ones find the few causes among many columns."""
NO_TALLY = 0, 0, 0
MODULUS, MULTIPLIER = 2**31 - 1, 48_271
"""Park and Miller's random numbers."""


class Plan(NamedTuple):
    """What all the bireducts of an ensemble are drawn from."""

    codes: HostArray
    sizes: HostArray
    """(n_attributes,) int64."""
    totals: HostArray
    """(n_classes,) int64: the weight of each class."""
    unit: float
    """The weight of one observed row."""
    n_candidates: int
    """Each step takes the best of so many attributes, or of more until one has the threshold."""
    epsilon: float
    """A list is complete once only this fraction of the impurity is left."""
    max_cells: int
    first_sums: HostArray
    """(n_attributes, 3) int64, zero at first: where a thread keeps each first step's ``_sums``."""


@subroutine
def _chances(parts: HostArray, unit: float, chances: HostArray) -> tuple[int, int, int, int]:
    """The impurity of the parts that have just become blocks, and their ``_sums``.

    ``chances`` gets, by block, the mean and the variance of what one more random part removes.
    """
    impurity, agreement, means, variances = 0, 0, 0, 0
    for part in range(len(parts)):
        block, total = parts[part, b.SUCCESSOR], parts[part, b.TOTAL]
        if block >= 0:
            alike = agreeing(parts[part, b.SQUARES], total)
            mean = (total * ONE - alike) / max(total - unit, total / 2)
            chances[block, 0] = mean
            chances[block, 1] = 1 + 2 * mean * mean / ONE / (parts[part, b.N_CLASSES] - 1)
            impurity, agreement = impurity + total * ONE - alike, agreement + alike
            means, variances = means + chances[block, 0], variances + chances[block, 1]
    return impurity, agreement, means, variances


@subroutine
def _sums(parts: HostArray, chances: HostArray) -> tuple[int, int, int]:
    """Over the parts of a tally: their weight less their impurity, and their blocks' chances."""
    agreement, means, variances = 0, 0, 0
    for part in range(len(parts)):
        block = np.uint64(parts[part, b.PARENT])
        agreement += agreeing(parts[part, b.SQUARES], parts[part, b.TOTAL])
        means, variances = means + chances[block, 0], variances + chances[block, 1]
    return agreement, means, variances


@subroutine
def _best(
    plan: Plan,
    blocks: Blocks,
    chances: HostArray,
    level: tuple[int, int, int, int, int],
    unused: HostArray,
    threshold: float,
    random: HostArray,
) -> tuple[float, Tally]:
    """Try attributes in a random order, and move the best to the front of ``unused``.

    ``level`` is the mixed rows, the most values allowed, and the blocks' own ``_sums``. The result
    is the best one's gain with its tally, which has no cells if none has the threshold.
    """
    n_rows, max_size, base_agreement, base_means, base_variances = level
    best, best_score, best_gain, best_tally, n_tried = -1, -math.inf, 0.0, NO_TALLY, 0
    is_first, known = len(unused) == len(plan.sizes), plan.first_sums
    for i in range(len(unused)):
        random[0] = random[0] * MULTIPLIER % MODULUS
        j = i + random[0] % (len(unused) - i)
        unused[i], unused[j] = unused[j], unused[i]
        a = unused[i]
        if not 1 < plan.sizes[a] <= max_size:
            continue
        if is_first and known[a, 0]:
            tallied, agreement, means, variances = NO_TALLY, known[a, 0], known[a, 1], known[a, 2]
        else:
            tallied = tally(blocks, n_rows, plan.codes[a], plan.sizes[a], 1 - best_tally[0])
            agreement, means, variances = _sums(blocks.parts[tallied[0], : tallied[2]], chances)
        if is_first:
            known[a, 0], known[a, 1], known[a, 2] = agreement, means, variances
        if variances == base_variances:  # it cuts no block
            continue
        gain = (agreement - base_agreement) - plan.unit * (means - base_means)
        score = gain / (plan.unit * math.sqrt(float(variances - base_variances) * ONE))
        if score > best_score:
            best, best_score, best_gain, best_tally = i, score, gain, tallied
        n_tried += 1
        if n_tried >= plan.n_candidates and best_score >= threshold:
            break
    if best < 0 or best_score < threshold:
        return 0.0, NO_TALLY
    unused[0], unused[best] = unused[best], unused[0]
    if not best_tally[1]:
        best_tally = tally(blocks, n_rows, plan.codes[unused[0]], plan.sizes[unused[0]], 0)
    link(blocks, plan.sizes[unused[0]], best_tally)
    return best_gain, best_tally


@subroutine
def _grow(
    plan: Plan, blocks: Blocks, chances: HostArray, seed: int, chosen: HostArray, gains: HostArray
) -> tuple[int, int, int]:
    """Fill ``chosen`` and ``gains``. Gives their length, and the rows and groups left mixed."""
    unused, random = np.arange(len(plan.sizes)), np.full(1, seed)
    threshold, length, n_keys, initial = MAX_THRESHOLD * seed / MODULUS, 0, 1, 0
    tallied = begin(blocks, plan.totals)
    n_rows, column, size = len(blocks.blank), blocks.blank, 1
    while True:
        n_rows, n_groups, _ = split(blocks, n_rows, column, size, tallied)
        parts = blocks.parts[tallied[0], : tallied[2]]
        impurity, agreement, means, variances = _chances(parts, plan.unit, chances)
        initial = initial if length else impurity
        if impurity <= plan.epsilon * initial:
            return length, n_rows, n_groups
        max_size = min(plan.max_cells // n_groups, MAX_KEY // n_keys)
        level, rest = (n_rows, max_size, agreement, means, variances), unused[length:]
        gain, tallied = _best(plan, blocks, chances, level, rest, threshold, random)
        if not tallied[1] and not length:  # the attributes may still tell the class together
            threshold = -math.inf
            gain, tallied = _best(plan, blocks, chances, level, rest, threshold, random)
        if not tallied[1]:
            return length, n_rows, n_groups
        chosen[length], gains[length] = rest[0], gain / initial
        column, size = plan.codes[rest[0]], plan.sizes[rest[0]]
        length, n_keys = length + 1, n_keys * size


@kernel
def search(
    plan: Plan,
    blocks: Blocks,
    seeds: HostArray,
    chosen: HostArray,
    gains: HostArray,
    weights: HostArray,
    is_held: HostArray,
) -> None:
    """Find a bireduct for each seed.

    seeds : (n,) int64, from 1 and below ``MODULUS``
    chosen : (n, MAX_LENGTH) int64, -1 at first, which gets the attributes in order, with gaps
    gains : (n, MAX_LENGTH) float64, which gets their gains as fractions of the table's impurity
    weights : (n,) int64, which gets the weight of each bireduct's rows
    is_held : (n, n_rows) bool, which gets the rows of each bireduct
    """
    chances = np.empty((len(blocks.groups), 2), np.int64)
    for i in range(len(seeds)):
        length, n_rows, n_groups = _grow(plan, blocks, chances, seeds[i], chosen[i], gains[i])
        weights[i] = choose_rows(blocks, n_rows, n_groups, plan.totals, is_held[i])
        prune(plan.codes, plan.sizes, blocks.classes, is_held[i], chosen[i, :length])
