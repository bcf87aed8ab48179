"""Plans the primitives that ask about many subsets, or many pairs of rows, at once."""

from collections.abc import Iterable
from itertools import starmap

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.common.distances import N_SUMS, ValueDistances
from roughgpu_kernels.common.neighbours import NeighbourDiffs, Neighbours
from roughgpu_kernels.cpu import all_pairs, moments, nearest, refining
from roughgpu_kernels.runtime.threads import chunks, parallel_map, run_workers
from roughgpu_kernels.table import COUNT, EncodedTable, HostArray, code_type

SHARED_WORK = 1 << 17
"""Below this many rows times subsets, a second thread costs more than it saves."""
ROWS_TOGETHER = 16
"""The rows that share one read of the table, where they meet all the others."""


def check_subsets(
    table: EncodedTable, members: HostArray, capacity: int, threads: int
) -> HostArray:
    """A verdict of ``refining`` for each subset."""
    rows = table.present_rows(0, table.n_rows, np.uint32)
    verdicts = np.full(len(members), refining.UNKNOWN, np.uint8)
    classes = table.classes[rows]
    if (classes == classes[:1]).all():
        return np.full_like(verdicts, refining.SUFFICES)
    # With the commonest attributes first, and the lists sorted, neighbours share the most.
    by_use = np.argsort(-members.sum(axis=0), kind="stable").astype(np.uint32)
    members = members[:, by_use]
    order = np.lexsort(np.packbits(members, axis=1).T[::-1])
    ranks, starts = bitsets.listed(members[order])
    n_values = max(table.sizes)
    lists, capacity = by_use[ranks], min(capacity, len(rows) * (len(by_use) + 2))

    def check(run: tuple[int, int]) -> None:
        own = starts[run[0] : run[1] + 1], capacity, verdicts[run[0] : run[1]]
        refining.check_subsets(table.codes, table.classes, rows.copy(), n_values, lists, *own)

    n_runs = threads if len(rows) * len(members) >= SHARED_WORK else 1
    parallel_map(check, chunks(len(members), -(-len(members) // n_runs)), threads)
    return verdicts[np.argsort(order)]


def discernibility_sets(
    table: EncodedTable, ours: range, theirs: range, known: HostArray, threads: int
) -> HostArray:
    own_rows, other_rows = (
        table.present_rows(run.start, run.stop, np.uint32) for run in (ours, theirs)
    )
    if not (len(own_rows) and len(other_rows)):
        return known[:0]
    # The class is one more line. Each value that our rows have on a line gets a slot.
    own, other = (np.vstack([table.codes[:, r], table.classes[r]]) for r in (own_rows, other_rows))
    keys, slots = np.unique(own.T + (np.arange(len(own)) << 32), return_inverse=True)
    slots = np.ascontiguousarray(slots.reshape(len(own_rows), -1))
    unequal = np.zeros((len(keys), bitsets.n_words(len(other_rows))), bitsets.WORD)
    all_pairs.mark_unequal(np.ascontiguousarray(other), keys >> 32, keys & 0xFFFFFFFF, unequal)
    firsts = np.searchsorted(other_rows, own_rows)
    attributes, starts = bitsets.listed(bitsets.unpacked(known, len(table.sizes)))

    def compare(run: tuple[int, int]) -> HostArray:
        rows = slice(*run)
        found = np.empty(((run[1] - run[0]) * len(other_rows), known.shape[1]), bitsets.WORD)
        n = all_pairs.list_differences(
            slots[rows], unequal, firsts[rows], attributes, starts, found
        )
        return found[:n].copy()

    runs = chunks(len(own_rows), len(own_rows) // (4 * threads) + 1)
    sets = bitsets.distinct(np.concatenate(parallel_map(compare, runs, threads)))
    return sets[sets.any(axis=1)]


def relieff_neighbours(table: EncodedTable, k: int, threads: int) -> Neighbours:
    """Works on a copy of the table in which the rows of each class lie together."""
    order = table.present_rows(0, table.n_rows, np.uint32)
    order = order[np.argsort(table.classes[order], kind="stable")]
    codes, places = table.codes.take(order, axis=1), np.empty(table.n_rows, np.int64)
    places[order] = np.arange(len(order))
    weights = table.host_weights()[order]
    edges = table.classes[order].searchsorted(np.arange(table.n_classes + 1))
    room, distance = (ROWS_TOGETHER, np.diff(edges).max() + 64), code_type(len(codes) + 1)

    def compare(rows: HostArray) -> NeighbourDiffs:
        numerators = np.zeros((len(rows), table.n_classes, len(codes)), COUNT)
        denominators = np.zeros((len(rows), table.n_classes), COUNT)

        def work(taken: Iterable[tuple[int, int]]) -> None:
            distances = np.empty(room, distance)
            for some in starmap(slice, taken):
                found = distances, numerators[some], denominators[some]
                nearest.weigh_neighbours(codes, weights, edges, places[rows[some]], k, *found)

        run_workers(work, chunks(len(rows), ROWS_TOGETHER), threads)
        return NeighbourDiffs(numerators, denominators)

    return compare


def vdm_moments(
    table: EncodedTable, weights: HostArray, gaps: ValueDistances, threads: int
) -> HostArray:
    def add(run: tuple[int, int]) -> HostArray:
        sums = np.zeros(N_SUMS)
        own = gaps._replace(first_row=gaps.first_row + run[0], lines=gaps.lines[slice(*run)])
        moments.sum_powers(table.codes, weights, table.n_rows, *own, sums)
        return sums

    return np.add.reduce(parallel_map(add, chunks(len(gaps.lines), ROWS_TOGETHER // 2), threads))
