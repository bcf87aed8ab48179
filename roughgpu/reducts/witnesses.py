"""Deletes attributes by guess and check, with far fewer passes than attributes.

To visit attributes in order and delete each one that the rest can do without takes a pass over
the table for each. This does the visit on a set of witness pairs alone, checks the outcome on the
table, adds the pairs that it fails to tell apart, and repeats. When no pair is left, the outcome
is that of the plain visit: each attribute that stayed has a witness that nothing else present at
its turn tells apart, and each that went left a superset of a set that passed the check.
"""

import itertools
import operator
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from roughgpu.reducts.criteria import Criterion, Pair
from roughgpu.utils import progress
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.common.pairing import Witnesses
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import ROW, HostArray

FIRST_ROWS = 4096
GROWTH = 8
"""Guesses are checked on growing prefixes of the table, where the poor ones fail cheaply."""
WINDOWS = memory_bounds.WITNESS_WINDOWS
"""From how many windows of rows a round draws its witnesses."""
PATIENCE = 16
FOCUS = 32
"""After PATIENCE failures, as on one-hot columns, only the next FOCUS deletions are checked."""
MAX_BITS = 1 << 27
"""Past this many witnesses times attributes, those that no attribute rests on are forgotten."""


class WitnessSearch:
    """Searches of one table, which share the witnesses that they find."""

    def __init__(self, criterion: Criterion[Counts]) -> None:
        self._criterion = criterion
        self._pairs = np.empty((0, 2), ROW)
        self._told_apart = [0] * criterion.n_attributes
        """Per attribute, a bit for each pair that differs on it."""

    def needed(self, order: Sequence[int], fixed: Collection[int] = ()) -> dict[int, Pair]:
        """Visit ``order``, and delete each attribute that the criterion can do without.

        ``order`` and ``fixed`` together must preserve the criterion. Returns those
        of ``order`` that stay, each with two rows that no other remaining attribute tells apart.
        """
        backend, views = self._criterion.backend, self._criterion.views
        if (needed := backend.needed(order, fixed, views)) is not None:
            return needed
        guess = self._visit(order, fixed)
        for n_rows in prefix_sizes(self._criterion.backend.n_rows):
            confirmed, reach, failures = 0, len(order), 0
            while confirmed < len(order) - len(guess):
                deleted = [a for a in order if a not in guess][: confirmed + reach]
                witnesses = self._check({*order, *fixed}.difference(deleted), n_rows)
                if len(witnesses.rows):
                    self._learn(witnesses, in_use=guess.values())
                    guess = self._visit(order, fixed)
                    failures += 1
                    reach = reach if failures < PATIENCE else FOCUS
                else:
                    confirmed, reach = len(deleted), 2 * reach
        return {a: tuple(self._pairs[pair].tolist()) for a, pair in guess.items()}

    def sole_attributes(self) -> set[int]:
        """The attributes that alone tell the rows of some witness apart."""
        once = twice = 0
        for bits in self._told_apart:
            once, twice = once | bits, twice | once & bits
        return {a for a, bits in enumerate(self._told_apart) if bits & ~twice}

    def copy(self) -> "WitnessSearch":
        other = WitnessSearch(self._criterion)
        other._pairs, other._told_apart = self._pairs, list(self._told_apart)
        return other

    def _visit(self, order: Sequence[int], fixed: Collection[int]) -> dict[int, int]:
        """Visit as if the witnesses were all the pairs. Gives what stays, with its witness."""
        bits = [self._told_apart[a] for a in order]
        by_later = [*itertools.accumulate(reversed(bits), operator.or_, initial=0)][-2::-1]
        open_pairs = (1 << len(self._pairs)) - 1
        for a in fixed:
            open_pairs &= ~self._told_apart[a]
        kept = {}
        for a, told_apart, later in zip(order, bits, by_later, strict=True):
            if only_here := open_pairs & ~later:
                kept[a] = only_here.bit_length() - 1
                open_pairs &= ~told_apart
        return kept

    def _check(self, attributes: Collection[int], n_rows: int) -> Witnesses:
        progress.report(f"Checking {len(attributes):,} attributes on {n_rows:,} rows")
        windows = n_windows(len(self._told_apart))
        return self._criterion.witnesses(sorted(attributes), n_rows, windows)

    def _learn(self, witnesses: Witnesses, in_use: Iterable[int]) -> None:
        # While the witnesses of the last guess are kept, the next guess differs from it first in
        # keeping an attribute that it deleted. So no guess comes round twice.
        if len(self._pairs) * len(self._told_apart) > MAX_BITS:
            self._keep_only(np.array(sorted(in_use), ROW))
        packed = np.packbits(witnesses.differences, axis=1, bitorder="little")
        octets = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel().tolist()
        n_known, from_bytes = len(self._pairs), int.from_bytes
        self._told_apart = [
            known | from_bytes(new, "little") << n_known
            for known, new in zip(self._told_apart, octets, strict=True)
        ]
        self._pairs = np.concatenate([self._pairs, witnesses.rows])

    def _keep_only(self, pairs: HostArray) -> None:
        for a, bits in enumerate(self._told_apart):
            octets = np.frombuffer(bits.to_bytes(len(self._pairs) // 8 + 1, "little"), np.uint8)
            chosen = octets[pairs // 8] >> (pairs % 8) & 1
            self._told_apart[a] = int.from_bytes(np.packbits(chosen, bitorder="little"), "little")
        self._pairs = self._pairs[pairs]


def n_windows(n_attributes: int) -> int:
    return min(WINDOWS, 1 + MAX_BITS // (32 * max(n_attributes, 1)))


def prefix_sizes(n_rows: int, first: int | None = None) -> Iterator[int]:
    """Growing numbers of first rows, the last of which is the whole table."""
    size = first or FIRST_ROWS
    while 2 * size < n_rows:
        yield size
        size *= GROWTH
    yield n_rows
