"""The primitives of reductions over shards, each of which is asked on its worker's own backend.

Class counts add up. What concerns blocks does not, since a block spans shards. For that, each
shard merges its cells, and the cells are shuffled so that every block lies in one *bucket*.
"""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple
from functools import partial, reduce
from typing import Any, cast

import numpy as np

from roughgpu.distributed import shards
from roughgpu.distributed.labels import ShardedLabels
from roughgpu.distributed.table import ShardedTable
from roughgpu.distributed.tasks import Executor, Remote, compute
from roughgpu.utils import limits
from roughgpu_kernels.interface import (
    Attributes,
    Backend,
    Disorder,
    PairCounts,
    Witnesses,
    extensions_by_pair_counts,
    suffice_by_witnesses,
)
from roughgpu_kernels.table import ROW, HostArray

BUCKET_ROWS = 1 << 24
"""The most cells that a bucket should have."""
SHARED_ROWS = 1 << 18
"""Below this many cells, one bucket is quicker than one for each worker."""


class ShardedBackend:
    def __init__(self, table: ShardedTable, crew: Executor) -> None:
        self.table, self.crew = table, crew
        self._everything = range(len(table.sizes))

    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        found = self._answers(self.table.shards, operator.methodcaller("class_counts", attributes))
        return [reduce(operator.add, own) for own in zip(*found, strict=True)]

    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        counts = []
        for batch in self._batches(subsets):
            asked = [
                self.crew.each(
                    shards.ask, self._buckets(subset, subset, False), question=_all_pairs
                )
                for subset in batch
            ]
            for parts in compute(asked):
                fields = (astuple(part) for part in parts if part is not None)
                counts.append(
                    PairCounts(*(reduce(operator.add, own) for own in zip(*fields, strict=True)))
                )
        return counts

    def extensions(self, attributes: Attributes, candidates: Attributes) -> list[Disorder]:
        return extensions_by_pair_counts(cast(Backend, self), attributes, candidates)

    def suffice(self, members: HostArray) -> HostArray:
        return suffice_by_witnesses(cast(Backend, self), members)

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        """Looks ever further: within shards, among the first rows of their cells, and at all rows.

        A head of the table is that of its first shard, which is enough to fail a poor guess.
        """
        parts = self.table.shards[:1]
        if n_rows >= self.table.n_rows:  # which does not count the dropped rows in the shards
            parts, n_rows = self.table.shards, limits.MAX_ROWS
        found, _ = self._witnesses(parts, attributes, n_rows, n_windows)
        if len(found.rows) or len(parts) == 1 or len(attributes) == len(self._everything):
            return found
        firsts = self._buckets(attributes, attributes, True)
        found, is_mixed = self._witnesses(firsts, attributes, n_rows, n_windows, count=True)
        if len(found.rows) or not is_mixed:
            return found
        every_row = self._buckets(self._everything, attributes, True)
        return self._witnesses(every_row, attributes, n_rows, n_windows)[0]

    def collapse(self, attributes: Attributes) -> "ShardedBackend":
        """Its shards are buckets, so its rows are in no order."""
        buckets = self._buckets(attributes, attributes, True)
        parts = self.crew.each(
            shards.hash_partition, buckets, merged=attributes, key=(), is_whole=True, count=1
        )
        return self.over([part[0] for part in parts], self.table.n_classes)

    def labelled(self, preserve: str) -> ShardedLabels:
        return ShardedLabels(self.collapse(self._everything), preserve)

    def over(self, parts: Sequence[Remote], n_classes: int) -> "ShardedBackend":
        return ShardedBackend(
            ShardedTable.of(self.crew, parts, self.table.sizes, n_classes), self.crew
        )

    def _answers(self, parts: Sequence[Remote], question: Callable[[Backend], Any]) -> list[Any]:
        found = compute(self.crew.each(shards.ask, parts, question=question))
        return [own for own in found if own is not None]

    def _witnesses(
        self,
        parts: Sequence[Remote],
        attributes: Attributes,
        n_rows: int,
        n_windows: int,
        count: bool = False,
    ) -> tuple[Witnesses, bool]:
        """Those within some parts and, if asked to count, whether any block has several classes."""
        windows = -(-n_windows // len(parts))
        question = partial(
            _look, attributes=attributes, n_rows=n_rows, n_windows=windows, count=count
        )
        found, mixed = zip(*self._answers(parts, question), strict=True)
        rows = np.concatenate([own.rows for own in found]).astype(ROW)
        return Witnesses(rows, np.hstack([own.differences for own in found])), any(mixed)

    def _buckets(self, merged: Attributes, key: Attributes, is_whole: bool) -> list[Remote]:
        n_cells, crew = self._most_cells(merged), self.crew
        count = 1 if n_cells < SHARED_ROWS else crew.size * -(-n_cells // (crew.size * BUCKET_ROWS))
        layout = {"merged": list(merged), "key": list(key), "is_whole": is_whole, "count": count}
        hands = crew.each(shards.hash_partition, self.table.shards, **layout)
        return [crew.call(shards.joined, *(own[b] for own in hands)) for b in range(count)]

    def _most_cells(self, attributes: Attributes) -> int:
        """A bound on the cells that the shards send."""
        table = self.table
        span = math.prod(table.sizes[a] for a in attributes) * table.n_classes
        return min(span * len(table.shards), table.n_rows)

    def _batches(self, subsets: Sequence[Attributes]) -> Iterator[list[Attributes]]:
        """As many at once as make about one bucket for each worker."""
        batch, n_cells = list[Attributes](), 0
        for subset in subsets:
            if batch and n_cells + self._most_cells(subset) > self.crew.size * BUCKET_ROWS:
                yield batch
                batch, n_cells = [], 0
            batch.append(subset)
            n_cells += self._most_cells(subset)
        yield batch


def _all_pairs(backend: Backend) -> PairCounts:
    return backend.pair_counts([range(len(backend.table.sizes))])[0]


def _look(
    backend: Backend, attributes: Attributes, n_rows: int, n_windows: int, count: bool
) -> tuple[Witnesses, bool]:
    found = shards.witnesses(backend, attributes, n_rows, n_windows)
    if len(found.rows) or not count:
        return found, False
    return found, backend.pair_counts([attributes])[0].conflicts > 0
