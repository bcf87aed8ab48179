"""Divisive clustering: one value at a time is split off the largest cluster that has several."""

import heapq
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from roughgpu.clustering.overlaps import SoftSets
from roughgpu.clustering.scores import best_value
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.common.tallies import weigh
from roughgpu_kernels.interface import Backend, RowOverrides
from roughgpu_kernels.table import (
    ROW,
    WEIGHT,
    Array,
    EncodedTable,
    HostArray,
    array_module,
    code_type,
    to_host,
)

THINNEST = 4
"""A cluster with less than one row in this many is collapsed into a separate table."""


class Split(NamedTuple):
    """The nth split makes cluster n, of the rows that have a value. The rest keep their number."""

    cluster: int
    attribute: int
    code: int


class ClassCounts(NamedTuple):
    """A cluster's rows by weight, the number of its commonest class, and the rows of that."""

    size: int
    majority: int
    in_majority: int


class Members(NamedTuple):
    labels: HostArray
    """(n_rows,) unsigned: the position in ``counts`` of each row's cluster."""
    counts: dict[int, ClassCounts]
    """By the numbers that the splits gave. The largest cluster is first, and then the oldest."""


class _PendingCluster(NamedTuple):
    """A cluster, as some rows of a backend's table. The largest sorts first, then the oldest."""

    minus_size: int
    number: int
    backend: Backend
    rows: Array
    """They lie where the backend's table does."""


def splits(backend: Backend, method: str) -> Iterator[Split]:
    """The splits in order, until the rows of every cluster are indiscernible."""
    parts, n_clusters = [_PendingCluster(0, 0, backend, _all_rows(backend.table))], 1
    while parts:
        _, number, backend, rows = heapq.heappop(parts)
        cluster = _only(backend, rows)
        if len(rows) * THINNEST < backend.n_rows:
            cluster = backend = cluster.collapse(backend.all_attributes)
            rows = _all_rows(backend.table)
        sets = SoftSets(cluster)
        if (value := best_value(method, sets.overlaps())) is not None:
            yield Split(number, *value)
            sides = sets.sizes_with_and_without(*value), _parted(backend.table, rows, *value)
            for part, size, part_rows in zip((n_clusters, number), *sides, strict=True):
                heapq.heappush(parts, _PendingCluster(-size, part, backend, part_rows))
            n_clusters += 1


def splitting_room(table: EncodedTable, n_clusters: int) -> int:
    """The room for the lists of rows, and for the clusters that ``splits`` collapses.

    Each is collapsed from the copy that it was in. ``THINNEST`` copies can have all rows between
    them, then its square once more, and so on.
    """
    n_copies = min(max(n_clusters - 2, 0), table.n_rows)
    n_tables = min(n_copies / THINNEST, math.log(n_copies + 1, THINNEST))
    overhead = n_copies * (memory_bounds.copy(table, 1) + 2048)
    lists = math.ceil(4 * (n_tables + 1) * table.n_rows) + 512 * min(n_clusters, table.n_rows)
    return memory_bounds.copy(table, n_tables * table.n_rows) + overhead + lists


def members(table: EncodedTable, made: Sequence[Split]) -> Members:
    """The clusters that some splits leave. Only their labels and counts come to the host."""
    clusters = [_all_rows(table)]
    for number, attribute, code in made:
        having, clusters[number] = _parted(table, clusters[number], attribute, code)
        clusters.append(having)
    counts = [_class_counts(table, rows) for rows in clusters]
    order = sorted(range(len(clusters)), key=lambda number: -counts[number].size)
    labels = array_module(table.codes).zeros(table.n_rows, code_type(len(clusters)))
    for label, number in enumerate(order[1:], 1):
        labels[clusters[number]] = label
    return Members(to_host(labels), {number: counts[number] for number in order})


def _class_counts(table: EncodedTable, rows: Array) -> ClassCounts:
    weights = None if table.weights is None else table.weights.take(rows)
    counts = to_host(weigh(table.classes.take(rows), weights, table.n_classes))
    return ClassCounts(int(counts.sum()), int(counts.argmax()), int(counts.max()))


def _all_rows(table: EncodedTable) -> Array:
    return array_module(table.codes).arange(table.n_rows, dtype=ROW)


def _parted(table: EncodedTable, rows: Array, attribute: int, code: int) -> tuple[Array, Array]:
    """Those of some rows that have a value, and those that lack it."""
    has = table.codes[attribute].take(rows) == code
    return rows.take(has.nonzero()[0]), rows.take((~has).nonzero()[0])


def _only(backend: Backend, rows: Array) -> Backend:
    if len(rows) == backend.n_rows:
        return backend
    table, weights = backend.table, array_module(rows).zeros(backend.n_rows, WEIGHT)
    weights[rows] = 1 if table.weights is None else table.weights.take(rows)
    return backend.view(RowOverrides(weights=weights))
