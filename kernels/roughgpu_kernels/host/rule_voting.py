"""Finds the rules that a row matches, with a bit for each rule."""

import numpy as np

from roughgpu_kernels.runtime.intrinsics import UNIT, ZERO, lowest_bit
from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.table import HostArray

AGREED, VOTED, PARTIAL, UNMATCHED = range(4)


@subroutine
def _nearest(
    fit_rows: HostArray, fits: HostArray, tests: HostArray, misses: HostArray, rules: HostArray
) -> None:
    """Mark the rules that fail fewest conditions, of those that meet one.

    Each rule's failures are counted in binary, down a column of ``misses``.
    """
    misses[:], rules[:] = ZERO, ZERO
    for a in range(len(fit_rows)):
        for x in range(len(rules)):
            rules[x] |= tests[a, x] & fits[fit_rows[a], x]
            carry, digit = tests[a, x] & ~fits[fit_rows[a], x], 0
            while carry:
                misses[digit, x], carry = misses[digit, x] ^ carry, misses[digit, x] & carry
                digit += 1
    for digit in range(len(misses) - 1, -1, -1):
        fewer = ZERO
        for x in range(len(rules)):
            fewer |= rules[x] & ~misses[digit, x]
        for x in range(len(rules) if fewer else 0):
            rules[x] &= ~misses[digit, x]


@kernel
def vote(
    fit_rows: HostArray,
    fits: HostArray,
    tests: HostArray,
    classes: HostArray,
    weights: HostArray,
    n_digits: int,
    scores: HostArray,
    ways: HostArray,
) -> None:
    """Add up each row's votes by class, and say how they came about.

    fit_rows : (n_rows, n_attributes) int32, the row of ``fits`` for each entry
    fits : (n_values, n_words) uint64, a bit for each rule that a value does not fail
    tests : (n_attributes, n_words) uint64, a bit for each rule that asks about an attribute
    classes, weights : (n_rules,) int64, each rule's class and vote
    n_digits : no rule has 2**n_digits conditions
    scores : (n_rows, n_classes) int64, zero at first
    ways : (n_rows,) uint8, filled with ``AGREED``, ``VOTED``, ``PARTIAL`` or ``UNMATCHED``
    """
    rules = np.empty(fits.shape[1], np.uint64)
    misses = np.empty((n_digits, len(rules)), np.uint64)
    for row in range(len(fit_rows)):
        rules[:] = ~ZERO
        rules[-1] = (UNIT << np.uint64(len(classes) & 63)) - UNIT
        for a in range(fit_rows.shape[1]):
            fit_row = np.uint64(fit_rows[row, a])
            for x in range(len(rules)):
                rules[x] &= fits[fit_row, x]
        is_matched = ZERO
        for x in range(len(rules)):
            is_matched |= rules[x]
        if not is_matched:
            _nearest(fit_rows[row], fits, tests, misses, rules)
        n_classes = 0
        for x in range(len(rules)):
            word = rules[x]
            while word:
                rule = 64 * x + np.int64(lowest_bit(word))
                n_classes += scores[row, classes[rule]] == 0
                scores[row, classes[rule]] += weights[rule] if is_matched else 1
                word &= word - UNIT
        if is_matched:
            ways[row] = AGREED if n_classes == 1 else VOTED
        else:
            ways[row] = PARTIAL if n_classes else UNMATCHED
