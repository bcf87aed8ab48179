"""Times the current device and the host on the same work, in about a second."""

import timeit
from collections.abc import Callable
from functools import cache, partial
from typing import TypeAlias

import numpy as np

from roughgpu.backends.gpu.rates import Pace, Rates
from roughgpu_kernels.cpu.backend import CpuBackend
from roughgpu_kernels.cuda.backend import CudaBackend
from roughgpu_kernels.cuda.memory import to_device
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.runtime.cores import usable_cores
from roughgpu_kernels.table import CLASS, EncodedTable

ROWS = 1 << 10, 1 << 13, 1 << 16, 1 << 19, 1 << 22
"""Each work is timed on longer and longer tables. The last is past the caches of a GPU."""
ENOUGH_SECONDS = 0.02
N_ATTRIBUTES, N_VALUES, MAX_QUERIES = 32, 4, 1024

Timed: TypeAlias = tuple[Callable[[], object], int]
"""Some work, and how many units it has."""


def measure(start: float, numba_start: float) -> Rates:
    """The rates of a device that has taken so many seconds to start."""
    return Rates(
        start,
        numba_start,
        round_trip=_seconds(partial(CudaBackend(_table(ROWS[0])).counts, [0])),
        byte=_seconds_per_unit(_uploading),
        device=_pace(CudaBackend),
        one_core=_pace(partial(CpuBackend, threads=1)),
        all_cores=_pace(partial(CpuBackend, threads=usable_cores())),
    )


def _pace(load: Callable[[EncodedTable], Backend]) -> Pace:
    def seconds(work: Callable[[Backend], Timed]) -> float:
        return _seconds_per_unit(lambda table: work(load(table)))

    return Pace(seconds(_counting), seconds(_hashing), seconds(_comparing))


def _uploading(table: EncodedTable) -> Timed:
    return lambda: to_device(table.codes)[-1, -1].item(), table.codes.nbytes


def _counting(backend: Backend) -> Timed:
    return partial(backend.class_counts, backend.all_attributes), backend.n_rows * N_ATTRIBUTES


def _hashing(backend: Backend) -> Timed:
    return partial(backend.counts, range(N_ATTRIBUTES // 2)), backend.n_rows


def _comparing(backend: Backend) -> Timed:
    queries = np.arange(min(backend.n_rows // 64, MAX_QUERIES))
    compare = backend.relieff_neighbours(10)
    return partial(compare, queries), len(queries) * backend.n_rows * N_ATTRIBUTES


def _seconds_per_unit(prepare: Callable[[EncodedTable], Timed]) -> float:
    for n_rows in ROWS:
        work, n_units = prepare(_table(n_rows))
        if (seconds := _seconds(work)) > ENOUGH_SECONDS:
            break
    return seconds / n_units


def _seconds(work: Callable[[], object]) -> float:
    """The best of three runs, since the first may compile."""
    return min(timeit.repeat(work, number=1, repeat=3))


@cache
def _table(n_rows: int) -> EncodedTable:
    rng = np.random.default_rng(0)
    codes = rng.integers(N_VALUES, size=(N_ATTRIBUTES, n_rows), dtype=np.uint8)
    classes = rng.integers(2, size=n_rows, dtype=CLASS)
    return EncodedTable(n_rows, codes, (N_VALUES,) * N_ATTRIBUTES, classes, 2)
