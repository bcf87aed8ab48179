"""Lists reducts by guess and check, so that no discernibility matrix is ever stored.

The minimal hitting sets of the clauses known so far are checked on the table, and each that fails
brings witnesses, and so new clauses. A set that passes is a reduct: the table shows that it is
enough, and the clauses that none of it is spare. Once a whole pass over the hitting sets brings no
new clause, they are all the reducts.
"""

import math
import time
from collections.abc import Iterable, Iterator

import numpy as np

from roughgpu.errors import InputError
from roughgpu.formatting import pluralize
from roughgpu.reducts.clauses import Clauses
from roughgpu.reducts.criteria import Criterion
from roughgpu.reducts.witnesses import WitnessSearch, n_windows, prefix_sizes
from roughgpu.utils import limits, progress
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host import hitting_sets
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import HostArray

FIRST_BATCH, LARGEST_BATCH = 8, 4096
BATCH_ENTRIES = 1 << 28
"""A batch checks no more rows than this in all, so that time limits and Ctrl-C are heeded."""
WORK_A_CALL = 1 << 25
PATIENCE = 4
"""How many batches in a row may give no reduct."""


class OutOfTimeError(Exception):
    pass


class Enumeration:
    """Searches under one criterion, which share the clauses that they find."""

    def __init__(self, criterion: Criterion[Counts], deadline: float = math.inf) -> None:
        self.criterion, self.deadline = criterion, deadline
        self.clauses = Clauses(criterion.n_attributes)
        self.witnesses: list[tuple[HostArray, HostArray]] = []
        """The pairs of rows that were found, and their clauses."""
        affordable = BATCH_ENTRIES // max(criterion.backend.n_rows, 16 * criterion.n_attributes)
        self._largest_batch = max(min(affordable, LARGEST_BATCH), 1)

    def reducts(
        self, max_length: int | None = None, root: tuple[list[int], list[int]] | None = None
    ) -> Iterator[HostArray]:
        """Each reduct once, in batches that may be empty.

        ``root`` has attributes that each must hold, and the others that it may. That is complete
        only if no set shorter than ``max_length`` hits the known clauses.
        """
        n_attributes = self.criterion.n_attributes
        node = bitsets.packed(bitsets.members_of(root or ([], range(n_attributes)), n_attributes))
        longest = n_attributes if max_length is None else max_length
        seen: set[bytes] = set()
        batch, is_complete = min(FIRST_BATCH, self._largest_batch), False
        while not is_complete:
            stack, is_complete = _Stack(node), True
            while stack.depth:
                if time.monotonic() > self.deadline:
                    raise OutOfTimeError
                nodes = stack.advance(self.clauses, longest, batch)
                keys = bitsets.keys(nodes[:, hitting_sets.CHOSEN])
                nodes = nodes[[key not in seen for key in keys]]
                sets = nodes[:, hitting_sets.CHOSEN].copy()
                passed = self.criterion.suffice(bitsets.unpacked(sets, n_attributes))
                seen.update(bitsets.keys(sets[passed]))
                if not passed.all():
                    self._learn(sets[~passed])
                    stack.push(nodes[~passed])
                    is_complete = False
                if 2 * passed.sum() >= len(passed):
                    batch = min(2 * batch, self._largest_batch)
                yield sets[passed]

    def with_random_restarts(self, max_length: int | None) -> Iterator[HostArray]:
        """As ``reducts``, but while its batches are empty, reducts come from random orders.

        Where reducts are long and many, thousands of hitting sets fail before one passes.
        """
        n_attributes, witnesses = self.criterion.n_attributes, WitnessSearch(self.criterion)
        rng, seen, n_empty_batches = np.random.default_rng(0), set[bytes](), 0
        for sets in self.reducts(max_length):
            n_empty_batches = 0 if len(sets) else n_empty_batches + 1
            if n_empty_batches > PATIENCE:
                reduct = witnesses.needed(rng.permutation(n_attributes).tolist())
                if max_length is None or len(reduct) <= max_length:
                    sets = bitsets.packed(bitsets.members_of([reduct], n_attributes))
                if not len(sets) or bitsets.keys(sets)[0] in seen:
                    n_empty_batches = 0
            sets = sets[[key not in seen for key in bitsets.keys(sets)]]
            seen.update(bitsets.keys(sets))
            yield sets

    def _learn(self, failed: HostArray) -> None:
        """Find, for each of some sets that fail, a clause that it misses."""
        criterion, n_attributes = self.criterion, self.criterion.n_attributes
        learnt = []
        while len(failed) and time.monotonic() <= self.deadline:
            attributes = np.flatnonzero(bitsets.unpacked(failed[:1], n_attributes)).tolist()
            for n_rows in prefix_sizes(criterion.backend.n_rows, first=1 << 16):
                rows, differences = criterion.witnesses(attributes, n_rows, n_windows(n_attributes))
                if len(rows):
                    break
            sets = bitsets.packed(differences.T)
            self.witnesses.append((rows, sets))
            learnt.append(sets)
            failed = failed[~self.clauses.supersets(~failed, bitsets.by_size(sets))]
        self.clauses.add(np.concatenate([failed[:0], *learnt]))


class _Stack:
    """The nodes that a pass has yet to search."""

    def __init__(self, root: HostArray) -> None:
        self._nodes, self.depth = np.empty((64, *root.shape), root.dtype), 1
        self._nodes[0] = root

    def push(self, nodes: HostArray) -> None:
        self._make_room(len(nodes))
        self._nodes[self.depth :][: len(nodes)] = nodes
        self.depth += len(nodes)

    def advance(self, clauses: Clauses, max_length: int, max_solutions: int) -> HostArray:
        """Search on for a while. Returns the nodes of some minimal hitting sets."""
        self._make_room(64)
        solutions = np.empty((max_solutions, *self._nodes.shape[1:]), self._nodes.dtype)
        n_nodes = WORK_A_CALL // (clauses.sets.size + 256 * clauses.sets.shape[1]) + 1
        family = clauses.sets, clauses.incidence
        self.depth, n_solutions = hitting_sets.search(
            *family, self._nodes, self.depth, max_length, n_nodes, solutions
        )
        return solutions[:n_solutions]

    def _make_room(self, n_nodes: int) -> None:
        if self.depth + n_nodes > len(self._nodes):
            capacity = 2 * (self.depth + n_nodes)
            self._nodes = np.resize(self._nodes, (capacity, *self._nodes.shape[1:]))


def collected(
    batches: Iterable[HostArray], n_attributes: int, too_many: str, limit: int | None = None
) -> HostArray:
    """All sets of some batches; or more than ``limit``, if there are."""
    pieces, count = [bitsets.empty(n_attributes)], 0
    for sets in batches:
        pieces += [sets] if len(sets) else []
        count += len(sets)
        progress.report(f"Found {pluralize(count, 'reduct')}")
        if limit is None:
            check_count(count, n_attributes, too_many)
        elif count > limit:
            break
    return np.concatenate(pieces)


def check_count(n_reducts: int, n_attributes: int, too_many: str) -> None:
    """Refuse too many reducts. ``too_many`` is the message, with a place for the limit."""
    max_reducts = min(limits.MAX_REDUCTS, limits.MAX_REDUCT_WORDS // bitsets.n_words(n_attributes))
    if n_reducts > max_reducts:
        raise InputError(too_many.format(f"{max_reducts:,}"))
