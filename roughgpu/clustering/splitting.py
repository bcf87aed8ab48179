"""Divisive clustering: one value at a time is split off the largest cluster that has several."""

import heapq
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roughgpu.clustering.overlaps import SoftSets
from roughgpu.clustering.scores import best_value
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.interface import Backend, RowOverrides
from roughgpu_kernels.table import COUNT, ROW, WEIGHT, EncodedTable, HostArray

THINNEST = 4
"""A cluster with less than one row in this many is collapsed into a separate table."""


class Split(NamedTuple):
    """The nth split makes cluster n, of the rows that have a value. The rest keep their number."""

    cluster: int
    attribute: int
    code: int


class _PendingCluster(NamedTuple):
    """A cluster, as some rows of a backend's table. The largest sorts first, then the oldest."""

    minus_size: int
    number: int
    backend: Backend
    rows: HostArray


def splits(backend: Backend, method: str) -> Iterator[Split]:
    """The splits in order, until the rows of every cluster are indiscernible."""
    parts, n_clusters = [_part(0, backend, np.arange(backend.n_rows, dtype=ROW))], 1
    while parts:
        _, number, backend, rows = heapq.heappop(parts)
        cluster = _only(backend, rows)
        if len(rows) * THINNEST < backend.n_rows:
            cluster = backend = cluster.collapse(backend.all_attributes)
            rows = np.arange(backend.n_rows, dtype=ROW)
        if (value := best_value(method, SoftSets(cluster).overlaps())) is not None:
            yield Split(number, *value)
            attribute, code = value
            has = backend.host_column(attribute).take(rows) == code
            heapq.heappush(parts, _part(n_clusters, backend, rows[has]))
            heapq.heappush(parts, _part(number, backend, rows[~has]))
            n_clusters += 1


def copies_room(table: EncodedTable, n_clusters: int) -> int:
    """The room for the clusters that ``splits`` collapses, each from the copy that it was in.

    ``THINNEST`` copies can have all rows between them, then its square once more, and so on.
    """
    n_copies = min(max(n_clusters - 2, 0), table.n_rows)
    n_tables = min(n_copies / THINNEST, math.log(n_copies + 1, THINNEST))
    overhead = n_copies * (memory_bounds.copy(table, 1) + 2048)
    return memory_bounds.copy(table, n_tables * table.n_rows) + overhead


def members(table: EncodedTable, made: list[Split]) -> list[HostArray]:
    """The rows of each cluster."""
    clusters = [np.arange(table.n_rows, dtype=ROW)]
    for number, attribute, code in made:
        rows = clusters[number]
        has = table.host_column(attribute).take(rows) == code
        clusters[number] = rows[~has]
        clusters.append(rows[has])
    return clusters


def _part(number: int, backend: Backend, rows: HostArray) -> _PendingCluster:
    size = int(backend.host_weights()[rows].sum(dtype=COUNT))
    return _PendingCluster(-size, number, backend, rows)


def _only(backend: Backend, rows: HostArray) -> Backend:
    if len(rows) == backend.n_rows:
        return backend
    weights = np.zeros(backend.n_rows, WEIGHT)
    weights[rows] = backend.host_weights()[rows]
    return backend.view(RowOverrides(weights=weights))
