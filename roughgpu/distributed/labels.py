"""The labels of a criterion over shards in which all equal rows lie together."""

import itertools
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from roughgpu.distributed import shards
from roughgpu.distributed.tasks import compute, persist
from roughgpu_kernels.common import labels
from roughgpu_kernels.common.labels import Labels
from roughgpu_kernels.table import CLASS, EncodedTable, HostArray, pad

if TYPE_CHECKING:
    from roughgpu.distributed.backend import ShardedBackend


class ShardedLabels:
    """Each shard labels its own blocks, and the client gives equal mixes of classes one number."""

    def __init__(self, backend: "ShardedBackend", preserve: str) -> None:
        self._crew, self._shards = backend.crew, backend.table.shards
        n_classes = backend.table.n_classes
        self._labels = persist(self._crew.each(_labelled, self._shards, preserve=preserve))
        mixes = compute(self._crew.each(_mixes, self._labels))
        numbers = {
            mix: n for n, mix in enumerate(dict.fromkeys(itertools.chain(*mixes)), n_classes)
        }
        agreed = [np.array([*range(n_classes), *map(numbers.get, own)]) for own in mixes]
        self.views: list[Any] = []
        for digits in labels.digits(np.arange(n_classes + len(numbers))):
            count = int(digits.max()) + 1
            parts = [
                self._crew.call(partial(_with_classes, classes=digits[lookup], count=count), *own)
                for lookup, *own in zip(agreed, self._shards, self._labels, strict=True)
            ]
            self.views.append(backend.over(parts, count))

    def twin(self, row: int) -> int | None:
        pairs = zip(self._shards, self._labels, strict=True)
        found = compute([self._crew.call(partial(_twin, number=row), *pair) for pair in pairs])
        return next((own for own in found if own is not None), None)


def _labelled(shard: EncodedTable, preserve: str) -> Labels:
    blocks: Any = shards.ask(shard, lambda backend: backend.partition(range(len(shard.sizes))))
    return Labels.of(shard, blocks, preserve)


def _mixes(own: Labels) -> list[bytes]:
    return own.mixes()


def _with_classes(shard: EncodedTable, own: Labels, classes: HostArray, count: int) -> EncodedTable:
    return replace(shard, classes=pad(classes[own.by_row], CLASS), n_classes=count)


def _twin(shard: EncodedTable, own: Labels, number: int) -> int | None:
    if (i := shards.position(shard, number)) is None or (twin := own.twin(i)) is None:
        return None
    assert shard.numbers is not None
    return int(shard.numbers[twin])
