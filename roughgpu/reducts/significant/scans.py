"""Looks for attributes that show nothing alone and much together, as those of an XOR do."""

import bisect
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from roughgpu.reducts.significant.evidence import Tester
from roughgpu.utils import progress
from roughgpu_kernels.common.agreement import batches
from roughgpu_kernels.table import EncodedTable, HostArray

BUDGETS = {2: 1 << 33, 3: 1 << 31, 4: 1 << 28, 5: 1 << 25, 6: 1 << 25}
"""By the size of a set, the most that the sets of a scan may cost together."""
ALWAYS_PAIRED = 128
"""The pairs of this many attributes are scanned, however long the table."""
MAX_BLOCKS = 1024
MIN_BLOCK_ROWS = 4
"""A set is tested only if, without any one member, its blocks are so few and so large."""
BATCH_SETS = 1 << 18
BATCH_CELLS = 1 << 31


def typical_size(sizes: Sequence[int]) -> int:
    """The upper median of the numbers of values, constant attributes aside."""
    rising = sorted(sizes)
    varying = rising[bisect.bisect_right(rising, 1) :] or [1]
    return varying[len(varying) // 2]


def max_blocks(total_weight: int) -> int:
    return min(MAX_BLOCKS, total_weight // MIN_BLOCK_ROWS)


def set_cost(size: int, n_rows: int, sizes: Sequence[int], n_classes: int) -> int:
    """The work for a typical set of so many attributes: its rows, its counters, and a fixed part.

    Narrow attributes are counted several at once. A core does about 2³² of this in a second.
    """
    n_values = typical_size(sizes)
    return (
        n_rows * min((n_values - 1).bit_length(), 4) // 4 + 16 * n_values**size * n_classes + 1024
    )


def planned_cost(table: EncodedTable) -> int:
    """About the most that the scans of a table cost."""
    total, everything = 0, list(range(len(table.sizes)))
    for size in BUDGETS if everything else ():
        cost = set_cost(size, table.n_rows, table.sizes, table.n_classes)
        total += cost * scan.n_sets if (scan := Scan.planned(size, [], everything, cost)) else 0
    return total


class Hit(NamedTuple):
    """A significant set. Its last member was tested within the blocks of the others."""

    evidence: float
    members: list[int]


class Scan(NamedTuple):
    """The sets of one size among ``pool``, whose last attribute is from ``pool[n_known:]``."""

    size: int
    pool: HostArray
    n_known: int

    @classmethod
    def planned(cls, size: int, known: list[int], silent: list[int], cost: int) -> "Scan | None":
        """A scan of all sets, or of pairs among the first ``silent`` attributes, or ``None``."""
        scan = cls(size, np.array(known + silent), len(known))
        max_sets = BUDGETS[size] // cost
        if scan.n_sets <= max_sets or (size == 2 and len(scan.pool) <= ALWAYS_PAIRED):
            return scan
        n_paired = max(math.isqrt(2 * max_sets), ALWAYS_PAIRED)
        return cls(size, np.array(silent[:n_paired]), 0) if size == 2 else None

    @property
    def n_sets(self) -> int:
        return math.comb(len(self.pool), self.size) - math.comb(self.n_known, self.size)

    def hits(self, tester: Tester, level: float) -> list[Hit]:
        """The sets that are significant at a level, the best first."""
        if not self.n_sets:
            return []
        threshold = math.log(self.n_sets / level)
        hits: list[Hit] = []
        for done, tests in self._batches(min(BATCH_SETS, BATCH_CELLS // tester.counts.n_rows)):
            progress.report(f"Scanning sets of {self.size} attributes", done, self.n_sets)
            sizes = tester.sizes[tests]
            n_blocks = sizes.prod(axis=1, dtype=float) / sizes.min(axis=1)
            tests = tests[n_blocks <= max_blocks(tester.n_rows)]
            evidence = tester.in_blocks(tests)
            passes = evidence > threshold
            hits += map(Hit, evidence[passes].tolist(), tests[passes].tolist())
        return sorted(hits, key=lambda hit: (-hit.evidence, hit.members))

    def _batches(self, max_sets: int) -> Iterator[tuple[int, HostArray]]:
        """Arrays of tests, each with the number of those before it."""
        places = itertools.combinations(range(len(self.pool) - 1), self.size - 1)
        givens, done = np.array(list(places), int).reshape(-1, self.size - 1), 0
        lengths = len(self.pool) - np.maximum(givens[:, -1] + 1, self.n_known)
        for batch in batches(lengths, max_sets):
            ends = lengths[batch].cumsum()
            tested = len(self.pool) + np.arange(ends[-1]) - ends.repeat(lengths[batch])
            yield (
                done,
                self.pool[np.column_stack([givens[batch].repeat(lengths[batch], 0), tested])],
            )
            done += int(ends[-1])
