"""Lists reducts by guess and check, so that no discernibility matrix is ever stored.

The minimal hitting sets of the clauses known so far are checked on the table, and each that fails
brings witnesses, and so new clauses. A set that passes is a reduct: the table shows that it is
enough, and the clauses that none of it is spare. Once a whole pass over the hitting sets brings no
new clause, they are all the reducts.

Where the reducts are many and the rows few, it is cheaper to compare every two rows. That gives
all minimal clauses, whose hitting sets need no check.
"""

from collections.abc import Generator, Iterator
from typing import TypeAlias

import numpy as np

from roughgpu.backends import choice
from roughgpu.backends.config import get_config
from roughgpu.reducts.clauses import Clauses
from roughgpu.reducts.criteria import Criterion
from roughgpu.reducts.enumeration.comparison import CHECK_PRICE, WITNESSES_PRICE, Comparison
from roughgpu.reducts.enumeration.stack import Stack
from roughgpu.reducts.witnesses import WitnessSearch, n_windows, prefix_sizes
from roughgpu.utils.deadline import Deadline
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host.hitting_sets import CHOSEN
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import HostArray

FIRST_BATCH, LARGEST_BATCH, UNCHECKED_BATCH = 8, 4096, 1 << 15
BATCH_ENTRIES = 1 << 28
"""A batch checks no more rows than this in all, so that time limits and Ctrl-C are heeded."""
PATIENCE = 4
"""How many batches in a row may give no reduct."""

Root: TypeAlias = tuple[list[int], list[int]]


class Enumeration:
    """Searches under one criterion, which share the clauses that they find.

    One that ``is_plain`` keeps to guess and check, the general kernel and one thread. The order in
    which it finds reducts then depends on the table alone.
    """

    def __init__(
        self, criterion: Criterion[Backend], deadline: Deadline, is_plain: bool = False
    ) -> None:
        self.criterion, self.deadline = criterion, deadline
        self._threads = choice.cpu_threads(get_config())
        self.clauses = Clauses(criterion.n_attributes, self._threads, deadline.check)
        self.witnesses: list[tuple[HostArray, HostArray]] = []
        """The pairs of rows that were found, and their clauses."""
        self._n_rows, self._seen = criterion.backend.n_rows, set[bytes]()
        affordable = BATCH_ENTRIES // max(self._n_rows, 16 * criterion.n_attributes)
        self._largest_batch = max(min(affordable, LARGEST_BATCH), 1)
        self._is_narrow, self._has_all_clauses = self.clauses.is_narrow and not is_plain, False
        no_clauses = Clauses(criterion.n_attributes, self._threads, deadline.check)
        self._comparison = Comparison(criterion, no_clauses, is_wanted=self._is_narrow)

    def reducts(
        self, max_length: int | None = None, root: Root | None = None
    ) -> Iterator[HostArray]:
        """Each reduct once, in batches that may be empty.

        ``root`` has attributes that each must hold, and the others that it may. That is complete
        only if no set shorter than ``max_length`` hits the known clauses.
        """
        n_attributes = self.criterion.n_attributes
        node = bitsets.packed(bitsets.members_of(root or ([], range(n_attributes)), n_attributes))
        longest = n_attributes if max_length is None else max_length
        self._seen, self._comparison.is_length_bounded = set(), max_length is not None
        if not (yield from self._checked(node[None], longest)):
            yield from self._unchecked(node[None], longest)

    def with_random_restarts(self, max_length: int | None, delay: float = 0) -> Iterator[HostArray]:
        """As ``reducts``, but while its batches are empty, reducts come from random orders.

        Where reducts are long and many, thousands of hitting sets fail before one passes. The
        batches must have been empty for ``delay`` seconds.
        """
        n_attributes, witnesses = self.criterion.n_attributes, WitnessSearch(self.criterion)
        rng, guessed, n_empty_batches, due = np.random.default_rng(0), set[bytes](), 0, delay
        for sets in self.reducts(max_length):
            n_empty_batches = 0 if len(sets) else n_empty_batches + 1
            due = self.deadline.seconds_spent + delay if len(sets) else due
            is_due = self.deadline.seconds_spent >= due and not self._has_all_clauses
            if n_empty_batches > PATIENCE and is_due:
                with self.deadline.checking_reports():
                    reduct = witnesses.needed(rng.permutation(n_attributes).tolist())
                guess = bitsets.packed(bitsets.members_of([reduct], n_attributes))
                (key,) = bitsets.keys(guess)
                is_short = max_length is None or len(reduct) <= max_length
                if is_short and key not in guessed and key not in self._seen:
                    guessed.add(key)
                    sets = guess
                else:
                    n_empty_batches, due = 0, self.deadline.seconds_spent + delay
            elif guessed:
                sets = sets[[key not in guessed for key in bitsets.keys(sets)]]
            yield sets

    def _checked(self, root: HostArray, max_length: int) -> Generator[HostArray, None, bool]:
        """Guess and check, until all clauses are known. Returns whether it came to the end."""
        batch, is_complete = min(FIRST_BATCH, self._largest_batch), False
        while not is_complete:
            stack, is_complete = Stack(root, self._is_narrow), True
            while stack.depth:
                self.deadline.check()
                if self._comparison.advance():
                    self.clauses, self._has_all_clauses = self._comparison.clauses, True
                    return False
                nodes = stack.advance(self.clauses, max_length, batch)
                nodes = nodes[[key not in self._seen for key in bitsets.keys(nodes[:, CHOSEN])]]
                sets = nodes[:, CHOSEN].copy()
                passed = self.criterion.suffice(bitsets.unpacked(sets, self.criterion.n_attributes))
                self._comparison.earn(CHECK_PRICE, len(sets))
                self._seen.update(bitsets.keys(sets[passed]))
                yield sets[passed]
                if not passed.all():
                    self._learn(sets[~passed])
                    stack.push(nodes[~passed])
                    is_complete = False
                if 2 * passed.sum() >= len(passed):
                    batch = min(2 * batch, self._largest_batch)
        return True

    def _unchecked(self, root: HostArray, max_length: int) -> Iterator[HostArray]:
        """The hitting sets of all clauses, which are of one word, except those seen before."""
        stack = Stack(root, is_narrow=True)
        seen = np.sort(np.frombuffer(b"".join(self._seen), bitsets.WORD))
        while stack.depth:
            self.deadline.check()
            nodes = stack.advance_on_threads(
                self.clauses, max_length, UNCHECKED_BATCH, self._threads
            )
            words = np.sort(nodes[:, CHOSEN, 0])
            places = words.searchsorted(seen), words.searchsorted(seen, "right")
            yield np.delete(words, places[0][places[0] < places[1]])[:, None]

    def _learn(self, failed: HostArray) -> None:
        """Find, for each of some sets that fail, a clause that it misses."""
        criterion, n_attributes = self.criterion, self.criterion.n_attributes
        learnt = []
        while len(failed):
            self.deadline.check()
            attributes = np.flatnonzero(bitsets.unpacked(failed[:1], n_attributes)).tolist()
            for n_rows in prefix_sizes(self._n_rows, first=1 << 16):
                rows, differences = criterion.witnesses(attributes, n_rows, n_windows(n_attributes))
                if len(rows):
                    break
            self._comparison.earn(WITNESSES_PRICE)
            sets = bitsets.packed(differences.T)
            self.witnesses.append((rows, sets))
            learnt.append(sets)
            failed = failed[~self.clauses.supersets(~failed, bitsets.by_size(sets))]
        self.clauses.add(np.concatenate(learnt))
