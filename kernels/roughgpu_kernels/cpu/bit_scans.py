"""Tests many narrow attributes within the same few blocks, by counting bits instead of rows.

A scan of the pairs in a wide table of flags takes a word for 64 rows in this way.
"""

import numpy as np

from roughgpu_kernels.common import agreement, bitsets
from roughgpu_kernels.cpu.passes import Passes
from roughgpu_kernels.runtime.intrinsics import popcount
from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import COUNT, HostArray

MAX_COUNTED = 16
"""Bits are quicker if a test needs at most so many counts, those of the first value aside."""
MIN_ROWS = 4096
MIN_SHARING = 32
"""On average, so many tests must share each set of blocks, and each tested attribute."""


def suit_bits(passes: Passes, tests: HostArray) -> HostArray:
    """Whether each test is best counted by ``by_bits``."""
    table, none = passes.table, np.zeros(len(tests), bool)
    if table.weights is not None or table.n_rows < MIN_ROWS or len(tests) < MIN_SHARING**2:
        return none
    sizes = passes.sizes[tests]
    n_keys = sizes[:, :-1].prod(axis=1, dtype=float) * table.n_classes
    is_narrow = n_keys * np.maximum(sizes[:, -1] - 1, 1) <= MAX_COUNTED
    narrow = tests[is_narrow]
    n_runs = 1 + int(np.count_nonzero((narrow[1:, :-1] != narrow[:-1, :-1]).any(axis=1)))
    tested = np.flatnonzero(np.bincount(narrow[:, -1]))
    n_bytes = 8 * bitsets.n_words(table.n_rows) * int((passes.sizes[tested] - 1).sum())
    is_shared = len(narrow) >= MIN_SHARING * max(n_runs, len(tested))
    return is_narrow if is_shared and passes.has_room_for(n_bytes) else none


def by_bits(passes: Passes, tests: HostArray, scale: float) -> HostArray:
    """The (n_tests, 3) sums of ``agreement``."""
    table, attributes = passes.table, np.unique(tests[:, -1])
    codes, firsts = table.codes[:, : table.n_rows], np.zeros(len(passes.sizes), COUNT)
    n_sets = passes.sizes[attributes] - 1
    firsts[attributes] = n_sets.cumsum() - n_sets
    bits = np.empty((n_sets.sum(), bitsets.n_words(table.n_rows)), bitsets.WORD)
    for a in attributes.tolist():
        bits[firsts[a] :][: table.sizes[a] - 1] = _sets(codes[a], 1, table.sizes[a])

    def test(run: tuple[list[int], slice]) -> HostArray:
        given, tested = run[0], tests[run[1], -1]
        keys, n_keys = table.classes[: table.n_rows], table.n_classes
        for a in given:
            keys, n_keys = keys * table.sizes[a] + codes[a], n_keys * table.sizes[a]
        masks, sizes = _sets(keys, 0, n_keys), passes.sizes[tested]
        counts = np.empty((sizes.sum(), n_keys), COUNT)
        _count(bits, firsts[tested], sizes, masks, bitsets.sizes(masks), counts)
        return agreement.of_counts(counts.reshape(len(counts), table.n_classes, -1), sizes, scale)

    return np.concatenate(parallel_map(test, list(agreement.runs(tests)), passes.threads))


def _sets(column: HostArray, first: int, stop: int) -> HostArray:
    """The rows of each code in a range, as (n_codes, n_words) uint64."""
    return bitsets.packed(column == np.arange(first, stop, dtype=column.dtype)[:, None])


@kernel
def _count(
    bits: HostArray,
    firsts: HostArray,
    sizes: HostArray,
    masks: HostArray,
    totals: HostArray,
    counts: HostArray,
) -> None:
    """Write the rows by value and key to (n_values, n_keys) int64 ``counts``.

    bits : (n_sets, n_words) uint64, the rows of every value but each attribute's first
    firsts, sizes : (n_tested,) int64, where an attribute's sets start, and its number of values
    masks, totals : the (n_keys, n_words) uint64 rows of each key, and their (n_keys,) int64 number
    """
    place = 0
    for t in range(len(sizes)):
        for key in range(len(masks)):
            counts[place, key] = totals[key]
            for value in range(1, sizes[t]):
                count, row = np.uint64(0), np.uint64(firsts[t] + value - 1)
                for w in range(masks.shape[1]):
                    count += popcount(bits[row, w] & masks[key, w])
                counts[place + value, key] = COUNT(count)
                counts[place, key] -= COUNT(count)
        place += sizes[t]
