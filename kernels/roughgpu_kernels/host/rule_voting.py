"""Finds the rules that a row matches, with a bit for each rule."""

import numpy as np

from roughgpu_kernels.runtime.intrinsics import popcount
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.table import HostArray

ZERO, UNIT = np.uint64(0), np.uint64(1)
AGREED, VOTED, PARTIAL, UNMATCHED = range(4)


@inlined
def _nearest(
    lines: HostArray, fits: HostArray, tests: HostArray, misses: HostArray, rules: HostArray
) -> None:
    """Mark the rules that fail fewest conditions, of those that meet one.

    Each rule's failures are counted in binary, down a column of ``misses``.
    """
    misses[:], rules[:] = ZERO, ZERO
    for a in range(len(lines)):
        for x in range(len(rules)):
            rules[x] |= tests[a, x] & fits[lines[a], x]
            carry, digit = tests[a, x] & ~fits[lines[a], x], 0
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
    lines: HostArray,
    fits: HostArray,
    tests: HostArray,
    classes: HostArray,
    weights: HostArray,
    n_digits: int,
    scores: HostArray,
    ways: HostArray,
) -> None:
    """Add up each row's votes by class, and say how they came about.

    With a bit for each rule, ``fits[lines[row, a]]`` has those that the row's attribute a does not
    fail, and ``tests[a]`` those that ask about it. No rule has 2**n_digits conditions.
    """
    rules, misses = (
        np.empty(fits.shape[1], np.uint64),
        np.empty((n_digits, fits.shape[1]), np.uint64),
    )
    for row in range(len(lines)):
        rules[:] = ~ZERO
        rules[-1] = (UNIT << np.uint64(len(classes) & 63)) - UNIT
        for a in range(lines.shape[1]):
            line = np.uint64(lines[row, a])
            for x in range(len(rules)):
                rules[x] &= fits[line, x]
        is_matched = ZERO
        for x in range(len(rules)):
            is_matched |= rules[x]
        if not is_matched:
            _nearest(lines[row], fits, tests, misses, rules)
        n_classes = 0
        for x in range(len(rules)):
            word = rules[x]
            while word:
                rule = 64 * x + np.int64(popcount((word - UNIT) & ~word))
                n_classes += scores[row, classes[rule]] == 0
                scores[row, classes[rule]] += weights[rule] if is_matched else 1
                word &= word - UNIT
        if is_matched:
            ways[row] = AGREED if n_classes == 1 else VOTED
        else:
            ways[row] = PARTIAL if n_classes else UNMATCHED
