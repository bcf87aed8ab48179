"""What a worker does with a shard: an ``EncodedTable`` whose rows have their ``numbers``.

A shard without rows that count is ``None``, and no primitive is asked about it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.backends.costs import Work
from roughgpu_kernels.common import agreement, memory_bounds
from roughgpu_kernels.common.keys import HASH_FACTOR
from roughgpu_kernels.common.labels import Labels, label_blocks
from roughgpu_kernels.common.measures import PairCounts
from roughgpu_kernels.common.pairing import Witnesses
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import (
    CLASS,
    COUNT,
    WEIGHT,
    Attributes,
    EncodedTable,
    HostArray,
    pad,
    padded,
    to_host,
)

R = TypeVar("R")
PASSES = 30
"""A shard is asked many times, which counts when ``auto`` chooses its backend."""


def ask(shard: EncodedTable | None, question: Callable[[Backend], R], room: int = 0) -> R | None:
    """Put a question to the worker's own backend."""
    if shard is None:
        return None
    return dispatch.run(question, shard, get_config(), Work(PASSES, room=room))[0]


def witnesses(
    attributes: Attributes, n_rows: int, n_windows: int, count: bool, backend: Backend
) -> tuple[Witnesses, PairCounts | None]:
    """The witnesses within a shard, with the numbers that their rows have in the whole table.

    If there are none and ``count`` is set, it also gives the counts over the shard's blocks.
    """
    rows, differences = backend.witnesses(attributes, min(n_rows, backend.n_rows), n_windows)
    numbers = np.sort(to_host(backend.table.numbers)[rows]).astype(rows.dtype)
    counts = backend.counts(attributes) if count and not len(rows) else None
    return Witnesses(numbers, differences), counts


def histograms(shard: EncodedTable | None, tests: HostArray, n_bins: int) -> HostArray | None:
    """For each test of agreement, the rows by value, class and block: (n_bins,) uint32 in all."""

    def count(backend: Backend) -> HostArray:
        by_run = [
            backend.leaf_counts(Tree.of_blocks(given, backend.sizes), tests[run, -1].tolist())
            for given, run in agreement.runs(tests)
        ]
        return np.concatenate(by_run, axis=None, dtype=WEIGHT, casting="unsafe")

    return ask(shard, count, memory_bounds.leaf_counts(n_bins, 0))


def agreement_of_histograms(
    sizes: Sequence[int],
    n_classes: int,
    scale: float,
    tests: HostArray,
    *by_shard: HostArray | None,
) -> HostArray:
    """The (n_tests, 3) sums of some tests, from the ``histograms`` of every shard."""
    counts: Any = sum(part for part in by_shard if part is not None)
    sums, start, all_sizes = np.empty((len(tests), 3), COUNT), 0, np.array(sizes)
    for given, run in agreement.runs(tests):
        tested_sizes = all_sizes[tests[run, -1]]
        shape = tested_sizes.sum(), n_classes, all_sizes[given].prod()
        of_run = counts[start : (start := start + math.prod(shape))].astype(COUNT)
        sums[run] = agreement.of_counts(of_run.reshape(shape), tested_sizes, scale)
    return sums


def agreement_within(
    bucket: EncodedTable | None, tests: HostArray, scale: float
) -> HostArray | None:
    """The (n_tests, 3) sums of some tests over the blocks in one bucket."""
    room = 0 if bucket is None else memory_bounds.agreement(bucket)
    return ask(bucket, lambda backend: backend.agreement(tests, scale), room)


def hash_partition(
    shard: EncodedTable | None, merged: Attributes, key: Attributes, is_whole: bool, count: int
) -> list[EncodedTable | None]:
    """The groups of some attributes in ``count`` buckets, so that each block of ``key`` is in one.

    Unless ``is_whole``, the buckets have just the columns of ``merged``.
    """
    room = (
        0 if shard is None else memory_bounds.copy(shard, memory_bounds.max_groups(shard, merged))
    )
    groups = ask(shard, lambda backend: backend.collapse(merged).table.moved(to_host), room)
    if groups is None:
        return [None] * count
    hashes = np.zeros(groups.n_rows, np.uint64)
    for a in key if count > 1 else ():
        hashes += groups.host_column(a)
        hashes *= np.uint64(HASH_FACTOR)
    if not is_whole:
        sizes = tuple(groups.sizes[a] for a in merged)
        groups = replace(groups, codes=groups.codes[list(merged)], sizes=sizes, numbers=None)
    if count == 1:
        return [groups]
    buckets = ((hashes >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)).astype(np.uint16)
    order = np.argsort(buckets, kind="stable")
    rows = np.split(order, buckets[order].searchsorted(np.arange(1, count, dtype=np.uint16)))
    weights = groups.host_weights()
    return [groups.taken(bucket, weights[bucket]) if len(bucket) else None for bucket in rows]


def joined(*buckets: EncodedTable | None) -> EncodedTable | None:
    """One shard with the rows of several."""
    parts = [bucket for bucket in buckets if bucket is not None]
    if len(parts) < 2:
        return parts[0] if parts else None
    n_rows = sum(part.n_rows for part in parts)

    def whole(arrays: Sequence[HostArray]) -> HostArray | None:
        if arrays[0] is None:
            return None
        cut = [array[..., : part.n_rows] for array, part in zip(arrays, parts, strict=True)]
        padding = np.zeros((*cut[0].shape[:-1], padded(n_rows) - n_rows), cut[0].dtype)
        return np.ascontiguousarray(np.concatenate([*cut, padding], axis=-1))

    names = "codes", "classes", "weights", "numbers"
    arrays: Any = {name: whole([getattr(part, name) for part in parts]) for name in names}
    return replace(parts[0], n_rows=n_rows, **arrays)


def label(shard: EncodedTable, preserve: str) -> Labels | None:
    blocks = ask(shard, lambda backend: to_host(backend.first_rows(backend.all_attributes)))
    return None if blocks is None else label_blocks(shard, blocks, preserve)


def relabel(shard: EncodedTable, labels: Labels, classes: HostArray, count: int) -> EncodedTable:
    """The shard with ``classes[label]`` as the class of each row, of ``count`` classes in all."""
    return replace(shard, classes=pad(classes[labels.by_row], CLASS), n_classes=count)


def twin(shard: EncodedTable, labels: Labels, number: int) -> int | None:
    """``Labels.twin``, by the numbers that rows have in the whole table."""
    if (i := position(shard, number)) is None or (j := labels.twin(i)) is None:
        return None
    return int(to_host(shard.numbers)[j])


def position(shard: EncodedTable | None, number: int) -> int | None:
    """Where the row with a number is, if the shard has it."""
    if shard is None or shard.numbers is None:
        return None
    # The rows of a shard that has not been shuffled are numbered in turn.
    offset = int(number) - int(shard.numbers[0])
    if 0 <= offset < shard.n_rows and shard.numbers[offset] == number:
        return offset
    matches = np.flatnonzero(shard.numbers[: shard.n_rows] == number)
    return int(matches[0]) if len(matches) else None


def row(shard: EncodedTable | None, number: int) -> HostArray | None:
    """The codes of the row with a number, followed by its class, if the shard has that row."""
    if shard is None or (i := position(shard, number)) is None:
        return None
    return np.append(shard.codes[:, i], shard.classes[i])


def extent(shard: EncodedTable | None) -> tuple[int, int, range]:
    """The rows and the bytes of a shard, and a range that holds the numbers of its rows."""
    if shard is None:
        return 0, 0, range(0)
    if shard.numbers is None:
        return shard.n_rows, shard.nbytes, range(0)
    numbers = shard.numbers[: shard.n_rows]
    return shard.n_rows, shard.nbytes, range(int(numbers.min()), int(numbers.max()) + 1)
