"""Finds closed and maximal itemsets by a search that visits only closed ones.

An itemset is *closed* if no item can be added without losing a row, and *maximal* if none can be
added and leave it frequent. As in Uno, Kiyomi and Arimura's LCM, each closed one is reached once:
from a shorter one, by adding a later item whose rows bring no earlier item with them.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roughgpu.association.search import (
    Level,
    check_closed,
    extended,
    frequent_joins,
    joined,
    singles,
)
from roughgpu.utils import progress
from roughgpu.utils.deadline import Deadline
from roughgpu_kernels.common.item_bits import CandidateItemsets, Supports
from roughgpu_kernels.table import ROW, HostArray


class _Nodes(NamedTuple):
    """Closed itemsets at one depth of the search, and the items that leave each frequent."""

    paths: HostArray
    """By node, the items that were chosen. The rest of its itemset came with them."""
    counts: HostArray
    lengths: HostArray
    members: HostArray
    """The items of every node, end to end."""
    owners: HostArray
    items: HostArray
    """Each node with each item that it lacks and may take, in order."""
    item_counts: HostArray


def closed(
    count: Supports,
    counts: HostArray,
    n_rows: int,
    min_count: int,
    max_length: int,
    deadline: Deadline,
    maximal: bool,
) -> list[Level]:
    """The closed or maximal itemsets that were found by the deadline, by length and in order."""
    by_length = defaultdict[int, list[Level]](list)
    with deadline.stopping():
        deadline.check()
        for nodes in _nodes(count, counts, n_rows, min_count, max_length, maximal):
            for level in _wanted(nodes, max_length, maximal):
                by_length[level.sets.shape[1]].append(level)
            deadline.check(is_empty_handed=not by_length)
    parts = (by_length[length] for length in sorted(by_length) if by_length[length])
    return [Level(*map(joined, zip(*levels, strict=True))).in_order() for levels in parts]


def _nodes(
    count: Supports, counts: HostArray, n_rows: int, min_count: int, max_length: int, maximal: bool
) -> Iterator[_Nodes]:
    items, everywhere = singles(counts).sets[:, 0], counts == n_rows
    root = _Nodes(
        np.empty((1, 0), items.dtype),
        np.array([n_rows], ROW),
        np.array([everywhere.sum()]),
        items[everywhere],
        np.zeros((~everywhere).sum(), ROW),
        items[~everywhere],
        counts[~everywhere],
    )
    n_closed = n_items = 0
    pending = [iter([root] if min_count <= n_rows else [])]
    while pending:
        if (nodes := next(pending[-1], None)) is None:
            pending.pop()
            continue
        n_closed += len(nodes.counts)
        n_items += len(nodes.members) + len(nodes.items)
        check_closed(n_closed, n_items)
        progress.report(f"Finding closed itemsets, {n_closed:,} so far")
        yield nodes
        openings = _openings(count, nodes, min_count, max_length, maximal)
        pending.append(_children(count, nodes, openings, min_count))


def _wanted(nodes: _Nodes, max_length: int, maximal: bool) -> Iterator[Level]:
    wanted = (nodes.lengths > 0) & (nodes.lengths <= max_length)
    if maximal:
        wanted[nodes.owners] = False
    starts = nodes.lengths.cumsum() - nodes.lengths
    for length in np.unique(nodes.lengths[wanted]).tolist():
        chosen = np.flatnonzero(wanted & (nodes.lengths == length))
        sets = nodes.members[starts[chosen, None] + np.arange(length)]
        yield Level(np.sort(sets, axis=1), nodes.counts[chosen])


def _openings(
    count: Supports, nodes: _Nodes, min_count: int, max_length: int, maximal: bool
) -> HostArray:
    """The positions of the items that lead to a child."""
    is_open = nodes.lengths[nodes.owners] < max_length
    if nodes.paths.shape[1]:
        is_open &= nodes.items > nodes.paths[nodes.owners, -1]
    chosen = np.flatnonzero(is_open)
    if not maximal:
        return chosen
    # If a node is frequent with all of them, nothing less is maximal, and the first leads there.
    owners, firsts, widths = np.unique(nodes.owners[chosen], return_index=True, return_counts=True)
    for width in np.unique(widths[widths > 2]).tolist():
        of_width = widths == width
        places = chosen[firsts[of_width, None] + np.arange(width)]
        whole = np.hstack([nodes.paths[owners[of_width]], nodes.items[places]])
        is_open[places[count(CandidateItemsets.of(whole)) >= min_count, 1:]] = False
    return np.flatnonzero(is_open)


def _children(
    count: Supports, nodes: _Nodes, chosen: HostArray, min_count: int
) -> Iterator[_Nodes]:
    """Batch by batch, so that a search in depth holds few at a time."""
    if not len(chosen):
        return
    parents, added, counts = nodes.owners[chosen], nodes.items[chosen], nodes.item_counts[chosen]
    edges = nodes.owners.searchsorted(np.arange(len(nodes.counts) + 1))
    paths = extended(nodes.paths, parents, added)
    ends = nodes.lengths.cumsum()
    # Each child is joined with all its parent's items. Its added item is one, so none drops out.
    itemsets = CandidateItemsets(paths, edges[parents], edges[parents + 1], nodes.items)
    for child, places, item_counts in frequent_joins(count, itemsets, min_count):
        items, comes_along = nodes.items[places], item_counts == counts[child]
        in_batch = child - child[0]
        is_new = np.ones(in_batch[-1] + 1, bool)
        is_new[in_batch[comes_along & (items < added[child])]] = False
        new, owners = child[0] + np.flatnonzero(is_new), (is_new.cumsum() - 1)[in_batch]
        inside, outside = is_new[in_batch] & comes_along, is_new[in_batch] & ~comes_along

        stops, lengths = ends[parents[new]], nodes.lengths[parents[new]]
        spans = CandidateItemsets(paths[new], stops - lengths, stops, nodes.members)
        heirs, inherited = spans.listed()
        holders = np.concatenate([heirs, owners[inside]])
        members = np.concatenate([nodes.members[inherited], items[inside]])
        yield _Nodes(
            spans.prefixes,
            counts[new].astype(ROW),
            np.bincount(holders, minlength=len(new)),
            members[np.argsort(holders, kind="stable")],
            owners[outside],
            items[outside],
            item_counts[outside],
        )
