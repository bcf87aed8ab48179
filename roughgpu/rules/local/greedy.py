"""A short local reduct for each row, grown greedily and then made minimal.

The *rivals* of a rule are the rows of other classes that it still matches. A row adds, of its
values that rule out some rival, the one with the best Laplace estimate. Johnson's heuristic, which
only counts rivals, would favour rare values, whose rules seldom match a new row.

Rows of one class that have added the same values match the same rows. So the rules grow as a tree,
and the rows of each node are counted once.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roughgpu.rules.local.premises import Premises, Representatives, by_length, count, of_members
from roughgpu.utils import progress
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.table import HostArray

BATCH_ENTRIES = 1 << 19
"""About how many words of bits, counters or cells a step works on."""


class _Nodes(NamedTuple):
    """Rules of one length that are still growing, and the rows that they are grown for."""

    premises: Premises
    n_rivals: HostArray
    rows: HostArray
    owners: HostArray
    """The node of each row, in rising order."""


class _Branch(NamedTuple):
    """Nodes that wait for their turn. The rows that they match follow from their parents'."""

    nodes: _Nodes
    parent_matches: HostArray
    """(n_parents, n_words) uint64."""
    parents: HostArray


def short_premises(table: Representatives) -> Iterator[Premises]:
    """The rules of all rows, each once, and with its items in column order."""
    minimal = (part for grown in by_length(_grown(table)) for part in _minimal(table, grown))
    for items, classes in by_length(minimal):
        rules = np.column_stack([np.sort(items, axis=1), classes])
        rules = rules[np.lexsort(rules.T[::-1])]
        rules = rules[np.append(True, (rules[1:] != rules[:-1]).any(axis=1))]
        yield Premises(rules[:, :-1], rules[:, -1])


def _grown(table: Representatives) -> Iterator[Premises]:
    """The leaves of the tree of each class, with their items in the order in which they came."""
    n_done = 0
    for number in np.unique(table.classes).tolist():
        is_rival = table.classes != number
        rows, empty = np.flatnonzero(~is_rival), Premises(np.empty((1, 0), int), np.array([number]))
        if not table.attributes:
            yield empty
            continue
        root = _Nodes(empty, table.weights[is_rival].sum(keepdims=True), rows, np.zeros_like(rows))
        others = bitsets.packed(is_rival[None])
        waiting = [_Branch(root, bitsets.packed(np.ones_like(is_rival)[None]), np.zeros(1, int))]
        while waiting:
            progress.report("Finding local reducts", n_done, len(table.classes))
            nodes, matches, parents = waiting.pop()
            if nodes.premises.items.size:
                matches = matches[parents] & table.rows_with(nodes.premises.items[:, -1])
            leaves, children, parents = _step(table, nodes, matches & ~others, matches & others)
            yield from leaves
            waiting += _branches(table, children, matches, parents)
            n_done += len(nodes.rows) - len(children.rows)


def _step(
    table: Representatives, nodes: _Nodes, correct: HostArray, rivals: HostArray
) -> tuple[list[Premises], _Nodes, HostArray]:
    """Add an item for each row. Gives the rules that are done, the others, and their parents.

    ``correct`` and ``rivals`` are (n_nodes, n_words) uint64: the rows that each node matches.
    """
    counts = table.backend.mask_counts(rivals)
    keys = _best_items(table, nodes, table.backend.mask_counts(correct), counts)
    n_left = counts.take(keys)
    is_stuck = n_left == nodes.n_rivals[nodes.owners]  # then the rivals are all equal to the row
    is_open = (n_left > 0) & ~is_stuck

    def extended(keys: HostArray) -> Premises:
        parents, added = np.divmod(keys, counts.shape[1])
        items, classes = nodes.premises.take(parents)
        return Premises(np.column_stack([items, added]), classes)

    stuck = nodes.premises.take(np.unique(nodes.owners[is_stuck]))
    done = extended(np.unique(keys[~is_open & ~is_stuck]))
    order = np.flatnonzero(is_open)[keys[is_open].argsort()]
    keys, owners = np.unique(keys[order], return_inverse=True)
    children = _Nodes(extended(keys), counts.take(keys), nodes.rows[order], owners)
    return [stuck, done], children, keys // counts.shape[1]


def _best_items(
    table: Representatives, nodes: _Nodes, n_correct: HostArray, n_rivals: HostArray
) -> HostArray:
    """For each row, the flat position of its first best item in the (n_nodes, n_items) counts.

    The odds (p + 1) / (n + 1) put the items in the order of (p + 1) / (p + n + 2).
    """
    step, chosen = BATCH_ENTRIES // len(table.attributes) + 1, []
    for start in range(0, len(nodes.rows), step):
        owners = nodes.owners[start : start + step, None]
        keys = table.items(nodes.rows[start : start + step]) + owners * n_rivals.shape[1]
        n_left = n_rivals.take(keys)
        odds = (n_correct.take(keys) + 1) / (n_left + 1) * (n_left < nodes.n_rivals[owners])
        chosen.append(keys[np.arange(len(keys)), odds.argmax(axis=1)])
    return np.concatenate(chosen)


def _branches(
    table: Representatives, nodes: _Nodes, parent_matches: HostArray, parents: HostArray
) -> Iterator[_Branch]:
    step = BATCH_ENTRIES // (parent_matches.shape[1] + int(table.starts[-1])) + 1
    for start in range(0, len(parents), step):
        run = slice(start, start + step)
        rows = slice(*nodes.owners.searchsorted([run.start, run.stop]))
        owners = nodes.owners[rows] - start
        batch = _Nodes(nodes.premises.take(run), nodes.n_rivals[run], nodes.rows[rows], owners)
        yield _Branch(batch, parent_matches, parents[run])


def _minimal(table: Representatives, grown: Premises) -> Iterator[Premises]:
    """Drop, in order, each item without which a rule has no more rivals. The last is needed."""
    length = grown.items.shape[1]
    if length < 2:
        yield grown
        return
    progress.report(f"Shortening {len(grown.classes):,} rules of {length:,} conditions")
    grown, is_kept = grown.take(np.lexsort(grown.items.T[::-1])), []
    for supports, (items, classes) in table.countable(grown):
        n_rivals = np.subtract(*count(supports, Premises(items, classes)).T)
        for place in range(length - 1):
            fewer = items.copy()
            fewer[:, place] = items[:, -1]  # an item that comes twice asks nothing more
            is_spare = np.subtract(*count(supports, Premises(fewer, classes)).T) == n_rivals
            items = np.where(is_spare[:, None], fewer, items)
        is_kept.append((items != items[:, -1:]) | (np.arange(length) == length - 1))
    yield from of_members(grown.items, np.concatenate(is_kept), grown.classes)
