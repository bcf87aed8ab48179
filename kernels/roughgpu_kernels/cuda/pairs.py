"""Plans the primitives over all pairs of rows. ``all_pairs.py`` launches their kernels."""

import importlib
from functools import cached_property
from types import ModuleType

import cupy as cp

from roughgpu_kernels.common.distances import ValueDistances
from roughgpu_kernels.common.neighbours import NeighbourDiffs, Neighbours
from roughgpu_kernels.cuda.faults import numba_faults
from roughgpu_kernels.cuda.launch import upload
from roughgpu_kernels.table import Array, EncodedTable, HostArray


def all_pairs() -> ModuleType:
    """The kernels that need Numba CUDA, which is slow to import and may be broken."""
    with numba_faults():
        return importlib.import_module("roughgpu_kernels.cuda.all_pairs")


class Pairs:
    """The table's device must be the current one."""

    def __init__(self, table: EncodedTable) -> None:
        self._table = table

    @cached_property
    def _planes(self) -> Array:
        return all_pairs().bit_planes(self._table)

    def discernibility_sets(self, earlier: range, later: range, known: HostArray) -> HostArray:
        return all_pairs().discernibility_sets(self._table, self._planes, earlier, later, known)

    def relieff_neighbours(self, k: int) -> Neighbours:
        device = cp.cuda.Device()

        def compare(rows: HostArray) -> NeighbourDiffs:
            with device:
                return all_pairs().relieff_neighbours(self._table, self._planes, upload(rows), k)

        return compare

    def vdm_moments(self, distances: ValueDistances) -> HostArray:
        return all_pairs().vdm_moments(self._table, distances)
