"""``Counts`` over shards, each of which is asked on its worker's own backend.

Counts by value add up. Counts over blocks do not, since a block spans shards. For those, each shard
is collapsed, and its groups are shuffled so that every block lies in one *bucket*.
"""

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple
from functools import cached_property, partial, reduce
from typing import Any, final

import numpy as np

from roughgpu.distributed import shards
from roughgpu.distributed.table import ShardedTable
from roughgpu.distributed.tasks import Executor, Remote, compute, persist
from roughgpu.utils import limits
from roughgpu_kernels.common import agreement, memory_bounds
from roughgpu_kernels.common.labels import FindTwin, Labels, digits
from roughgpu_kernels.common.measures import PairCounts
from roughgpu_kernels.common.pairing import Witnesses
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.interface import Backend, Counts
from roughgpu_kernels.table import COUNT, ROW, Attributes, HostArray

BUCKET_ROWS = 1 << 24
"""The most groups that a bucket should have."""
SHARED_ROWS = 1 << 18
"""Below this many groups, one bucket is quicker than one for each worker."""
TASK_BINS = 1 << 21
"""The most counters of tests of agreement that a shard sends at once."""
FEW_BINS = 1 << 16
"""This many counters for a test are quicker than a shuffle, however few rows a shard has."""


@final
class ShardedCounts(Counts):
    table: ShardedTable

    def __init__(self, table: ShardedTable, executor: Executor) -> None:
        super().__init__(table)
        self._executor = executor
        self._last_counted: dict[frozenset[int], PairCounts] = {}
        """What the last search for witnesses has counted on its way, which saves a shuffle."""

    @cached_property
    def class_sizes(self) -> list[int]:
        return _added_up(self._answers(self.table.shards, operator.attrgetter("class_sizes")))

    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        question = operator.methodcaller("class_counts", attributes)
        return _added_up(self._answers(self.table.shards, question))

    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        if len(subsets) == 1 and frozenset(subsets[0]) in self._last_counted:
            return list(self._last_counted.values())
        counts: list[PairCounts] = []
        ask = partial(self._executor.each, shards.ask, question=_all_pairs)
        for batch in self._batches(subsets):
            buckets = [self._buckets(subset, subset, False) for subset in subsets[batch]]
            counts += map(_total, compute([*map(ask, buckets)]))
        return counts

    def leaf_counts(self, tree: Tree, attributes: Attributes, by_class: bool = True) -> HostArray:
        n_keys = tree.n_leaves * (self.n_classes if by_class else 1)
        n_entries = n_keys * sum(self.sizes[a] for a in attributes)
        room = memory_bounds.leaf_counts(n_entries, len(tree.nodes))
        question = operator.methodcaller("leaf_counts", tree, attributes, by_class)
        counts: HostArray = reduce(operator.add, self._answers(self.table.shards, question, room))
        return counts

    def agreement(self, tests: HostArray, scale: float) -> HostArray:
        """Tests with few keys add up the shards' histograms, and the others the buckets' sums."""
        sums = np.empty((len(tests), 3), COUNT)
        n_bins = agreement.n_keys(tests, np.array(self.sizes)) * self.n_classes
        are_few = n_bins <= min(max(self.n_rows // len(self.table.shards), FEW_BINS), TASK_BINS)
        sums[are_few] = self._agreement_of_histograms(tests[are_few], n_bins[are_few], scale)
        sums[~are_few] = self._agreement_of_buckets(tests[~are_few], scale)
        return sums

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        """Look ever further: within shards, among the first rows of their groups, and at all rows.

        The table's first rows are taken from its first shard, which is enough to fail a poor guess.
        """
        parts = self.table.shards[:1]
        if n_rows >= self.n_rows:  # which does not count the dropped rows in the shards
            parts, n_rows = self.table.shards, limits.MAX_ROWS

        def search(parts: Sequence[Remote], count: bool = False) -> tuple[Witnesses, Any]:
            """The witnesses within some parts and, if ``count``, the counts of those with none."""
            scope = attributes, n_rows, -(-n_windows // len(parts))
            answers = self._answers(parts, partial(shards.witnesses, *scope, count))
            by_part, counts = zip(*answers, strict=True)
            rows = np.concatenate([part.rows for part in by_part]).astype(ROW)
            return Witnesses(rows, np.hstack([part.differences for part in by_part])), counts

        witnesses, _ = search(parts)
        if len(witnesses.rows) or len(parts) == 1 or len(attributes) == len(self.all_attributes):
            return witnesses
        witnesses, by_bucket = search(self._buckets(attributes, attributes, True), count=True)
        if len(witnesses.rows):
            return witnesses
        counts = _total(by_bucket)
        self._last_counted = {frozenset(attributes): counts}
        if not counts.conflicts:
            return witnesses
        return search(self._buckets(self.all_attributes, attributes, True))[0]

    def collapse(self, attributes: Attributes) -> "ShardedCounts":
        """The shards of the result are buckets, so its rows are in no order."""
        buckets = self._buckets(attributes, attributes, True)
        parts = self._executor.each(
            shards.hash_partition, buckets, merged=attributes, key=(), is_whole=True, count=1
        )
        return self._over([part[0] for part in parts], self.n_classes)

    def labelled(self, preserve: str) -> tuple[list["ShardedCounts"], FindTwin]:
        """Each bucket labels its blocks, and the client gives equal signatures one number."""
        executor, buckets = self._executor, self.collapse(self.all_attributes).table.shards
        labels = persist(executor.each(shards.label, buckets, preserve=preserve))
        signatures = compute(executor.each(Labels.signatures, labels))
        distinct = dict.fromkeys(itertools.chain(*signatures))
        numbers = {signature: n for n, signature in enumerate(distinct, self.n_classes)}
        lookups = [np.array([*range(self.n_classes), *map(numbers.get, s)]) for s in signatures]
        pairs, views = list(zip(buckets, labels, strict=True)), []
        for digit in digits(self.n_classes + len(numbers)):
            relabel = partial(shards.relabel, count=digit.size)
            parts = [
                executor.call(partial(relabel, classes=digit.of(lookup)), *pair)
                for lookup, pair in zip(lookups, pairs, strict=True)
            ]
            views.append(self._over(parts, digit.size))

        def twin(row: int) -> int | None:
            twins = compute([executor.call(partial(shards.twin, number=row), *p) for p in pairs])
            return next((twin for twin in twins if twin is not None), None)

        return views, twin

    def _agreement_of_histograms(
        self, tests: HostArray, n_bins: HostArray, scale: float
    ) -> HostArray:
        executor, sums = self._executor, np.empty((len(tests), 3), COUNT)
        finish = partial(shards.agreement_of_histograms, self.sizes, self.n_classes, scale)

        def summed(batch: slice) -> Remote:
            plan = {"tests": tests[batch], "n_bins": int(n_bins[batch].sum())}
            by_shard = executor.each(shards.histograms, self.table.shards, **plan)
            return executor.call(partial(finish, tests[batch]), *by_shard)

        batches = agreement.batches(n_bins, TASK_BINS)
        while wave := list(itertools.islice(batches, executor.size)):
            sums[wave[0].start : wave[-1].stop] = np.vstack(compute([*map(summed, wave)]))
        return sums

    def _agreement_of_buckets(self, tests: HostArray, scale: float) -> HostArray:
        """A run of tests shares a shuffle, unless a mean block could then overfill a bucket."""
        shuffles, sums = list[slice](), np.empty((len(tests), 3), COUNT)
        for given, run in agreement.runs(tests):
            if self.n_rows <= BUCKET_ROWS * math.prod(self.sizes[a] for a in given):
                shuffles.append(run)
            else:
                shuffles += [slice(i, i + 1) for i in range(run.start, run.stop)]
        columns = [np.unique(tests[run]).tolist() for run in shuffles]

        def by_bucket(run: slice, merged: Attributes) -> list[Remote]:
            buckets = self._buckets(merged, tests[run.start, :-1].tolist(), False)
            options = {"tests": np.searchsorted(merged, tests[run]), "scale": scale}
            return self._executor.each(shards.agreement_within, buckets, **options)

        for batch in self._batches(columns):
            answers = compute([*map(by_bucket, shuffles[batch], columns[batch])])
            for run, parts in zip(shuffles[batch], answers, strict=True):
                sums[run] = sum(part for part in parts if part is not None)
        return sums

    def _over(self, parts: Sequence[Remote], n_classes: int) -> "ShardedCounts":
        table = ShardedTable.of(self._executor, parts, self.sizes, n_classes)
        return ShardedCounts(table, self._executor)

    def _answers(
        self, parts: Sequence[Remote], question: Callable[[Backend], Any], room: int = 0
    ) -> list[Any]:
        answers = compute(self._executor.each(shards.ask, parts, question=question, room=room))
        return [answer for answer in answers if answer is not None]

    def _buckets(self, merged: Attributes, key: Attributes, is_whole: bool) -> list[Remote]:
        """The groups of ``merged``, shuffled as ``shards.hash_partition`` says."""
        n_groups, executor = self._max_groups(merged), self._executor
        n_rounds = -(-n_groups // (executor.size * BUCKET_ROWS))
        count = 1 if n_groups < SHARED_ROWS else executor.size * n_rounds
        layout = {"merged": list(merged), "key": list(key), "is_whole": is_whole, "count": count}
        pieces = executor.each(shards.hash_partition, self.table.shards, **layout)
        return [executor.call(shards.joined, *(piece[b] for piece in pieces)) for b in range(count)]

    def _max_groups(self, attributes: Attributes) -> int:
        """A bound on the groups that the shards send."""
        span = math.prod(self.sizes[a] for a in attributes) * self.n_classes
        return min(span * len(self.table.shards), self.n_rows)

    def _batches(self, subsets: Sequence[Attributes]) -> Iterator[slice]:
        """Runs of subsets, each of which makes about one full bucket for each worker."""
        n_groups = np.array([*map(self._max_groups, subsets)], COUNT)
        return agreement.batches(n_groups, self._executor.size * BUCKET_ROWS)


def _added_up(by_part: Iterable[Sequence[Any]]) -> list[Any]:
    """The sums over the parts, field by field."""
    return [reduce(operator.add, terms) for terms in zip(*by_part, strict=True)]


def _total(by_bucket: Iterable[PairCounts | None]) -> PairCounts:
    return PairCounts(*_added_up(map(astuple, filter(None, by_bucket))))


def _all_pairs(backend: Backend) -> PairCounts:
    return backend.counts(backend.all_attributes)
