"""Sets of rows as bits, on the host or on a device, and what they weigh.

A *mask* is a set of rows as (n_words,) uint64, as ``Backend.mask_counts`` takes it. It lies where
its table does.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import COUNT, Array, HostArray, array_module


def mask_of(members: Array) -> Array:
    """The mask of (n_rows,) truth values."""
    xp = array_module(members)
    octets = xp.zeros(8 * bitsets.n_words(len(members)), np.uint8)
    octets[: -(-len(members) // 8)] = xp.packbits(members, bitorder="little")
    return octets.view(bitsets.WORD)


def stacked(masks: list[Array]) -> Array:
    return array_module(masks[0]).array(masks)


def without_each(masks: Array) -> Array:
    """The rows in all masks but each one. The number of masks is a power of two, from 2.

    Neighbours are joined level by level, and on the way back each takes in its neighbour. So a
    device has two launches for a level, and not two for a mask.
    """
    pairs = masks.reshape(-1, 2, masks.shape[1])
    if len(pairs) == 1:
        return masks[::-1]
    outside = without_each(pairs[:, 0] & pairs[:, 1])
    return (outside[:, None] & pairs[:, ::-1]).reshape(masks.shape)


class Weigher(ABC):
    """Adds up a table's weights over masks without absent rows. Sums are int64, on the host."""

    @abstractmethod
    def totals(self, masks: Array) -> HostArray:
        """The weight of each mask. The words lie along the last axis."""

    @abstractmethod
    def by_class(self, mask: Array) -> HostArray:
        """The weight of one mask in each class."""


def weigher_of(backend: Backend, compiled: bool) -> Weigher:
    return _DeviceWeigher(backend) if backend.table.on_device else _HostWeigher(backend, compiled)


class _DeviceWeigher(Weigher):
    """Counts masks on a table whose one attribute is the class, with one launch and one wait."""

    def __init__(self, backend: Backend) -> None:
        table = backend.table
        self._backend = type(backend)(
            replace(table, codes=table.classes[None], sizes=(table.n_classes,))
        )

    def totals(self, masks: Array) -> HostArray:
        counts = self._backend.mask_counts(masks.reshape(-1, masks.shape[-1]))
        return counts.sum(axis=1).reshape(masks.shape[:-1])

    def by_class(self, mask: Array) -> HostArray:
        return self._backend.mask_counts(mask[None]).ravel()


class _HostWeigher(Weigher):
    """Counts the bits that a mask shares with the rows whose weight has each power of two."""

    def __init__(self, backend: Backend, compiled: bool) -> None:
        self._classes, self._weights = backend.host_classes(), backend.host_weights()
        self._n_classes, self._is_compiled = backend.n_classes, compiled

    @cached_property
    def _planes(self) -> HostArray:
        powers = range(int(self._weights.max()).bit_length())
        return np.array([mask_of(self._weights & (1 << power) > 0) for power in powers])

    def totals(self, masks: HostArray) -> HostArray:
        if len(self._planes) == 1:
            return np.bitwise_count(masks).sum(axis=-1, dtype=COUNT)
        totals = np.zeros(masks.shape[:-1], COUNT)
        if self._is_compiled:
            from roughgpu_kernels.host.counting_jit import weigh  # which imports Numba

            weigh(masks.reshape(-1, masks.shape[-1]), self._planes, totals.reshape(-1))
            return totals
        for power, plane in enumerate(self._planes):
            totals += np.bitwise_count(masks & plane).sum(axis=-1, dtype=COUNT) << power
        return totals

    def by_class(self, mask: HostArray) -> HostArray:
        rows = bitsets.positions(mask)
        return np.bincount(self._classes[rows], self._weights[rows], self._n_classes).astype(COUNT)
