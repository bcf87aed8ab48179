"""Merges a table's repeated rows, and shares the search for bireducts among threads."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from roughgpu.utils import progress
from roughgpu_kernels.host import bireduct_search
from roughgpu_kernels.host.bireduct_blocks import Blocks
from roughgpu_kernels.host.bireduct_search import MAX_LENGTH, MODULUS, Plan
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.runtime.threads import chunks, run_workers
from roughgpu_kernels.table import COUNT, NO_ROW, ROW, EncodedTable, HostArray, to_host

MAX_CELLS = 1 << 19
"""The most that an attribute's values times the groups may be. It bounds a bireduct's blocks."""
BATCH_ROWS = 20_000
"""One call of the kernel finds as many bireducts as have this many rows between them."""


class Distinct(NamedTuple):
    """A table on the host, with the rows that are equal in all columns merged into a weight."""

    table: EncodedTable
    places: HostArray
    """(n_rows,) int32: the merged row of each original one, or ``NO_ROW`` if its weight is 0."""
    totals: HostArray
    """(n_classes,) int64: the weight of each class."""
    unit: float
    """The weight of one observed row."""


class Members(NamedTuple):
    chosen: HostArray
    """(n, MAX_LENGTH) int64: each bireduct's attributes in the order of choice, and -1 in gaps."""
    gains: HostArray
    """(n, MAX_LENGTH) float64: the gain of each, as a fraction of the table's impurity."""
    bits: HostArray
    """(n, n_bytes) uint8: each bireduct's merged rows, as ``numpy.packbits`` gives them."""
    weights: HostArray
    """(n,) int64: the weight of those rows."""


def distinct_rows(backend: Backend, weights_are_counts: bool) -> Distinct:
    """The merged rows keep the order of their first copies."""
    blocks = to_host(backend.first_rows(backend.all_attributes))
    table = backend.table.moved(to_host)
    rows = np.flatnonzero(blocks != NO_ROW)
    keys = blocks[rows].astype(COUNT) * table.n_classes + table.classes[rows]
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    numbers, places = np.empty(len(order), ROW), np.full(table.n_rows, NO_ROW, ROW)
    numbers[order] = np.arange(len(order))
    places[rows], weights = numbers[groups], table.host_weights()[rows].astype(COUNT)
    merged = table.taken(rows[firsts[order]], np.bincount(places[rows], weights))
    unit = 1.0 if weights_are_counts else int(weights @ weights) / int(weights.sum())
    totals = np.bincount(merged.host_classes(), merged.host_weights(), table.n_classes)
    return Distinct(merged, places, totals.astype(COUNT), unit)


def find(
    distinct: Distinct,
    n: int,
    rng: np.random.Generator,
    n_candidates: int,
    epsilon: float,
    threads: int,
) -> Members:
    """Each bireduct has its own seed, so it does not matter which thread finds it."""
    table, seeds = distinct.table, rng.integers(1, MODULUS, n)
    shared = table.codes, np.array(table.sizes, COUNT), distinct.totals, distinct.unit
    members = Members(
        np.full((n, MAX_LENGTH), -1, COUNT),
        np.zeros((n, MAX_LENGTH)),
        np.empty((n, -(-table.n_rows // 8)), np.uint8),
        np.empty(n, COUNT),
    )

    def work(batches: Iterable[tuple[int, int]]) -> None:
        blocks, first_sums = Blocks.of(table, MAX_CELLS), np.zeros((len(table.sizes), 3), COUNT)
        plan = Plan(*shared, n_candidates, epsilon, MAX_CELLS, first_sums)
        for start, stop in batches:
            progress.report("Finding bireducts", start, n)
            batch, is_held = slice(start, stop), np.empty((stop - start, table.n_rows), bool)
            outputs = members.chosen[batch], members.gains[batch], members.weights[batch], is_held
            bireduct_search.search(plan, blocks, seeds[batch], *outputs)
            members.bits[batch] = np.packbits(is_held, axis=1)

    length = min(max(BATCH_ROWS // table.n_rows, 1), -(-n // threads))
    run_workers(work, chunks(n, length), threads)
    return members
