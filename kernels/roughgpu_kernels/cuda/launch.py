"""The one place that launches kernels. CuPy checks nothing about a launch, so this does."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import cupy as cp
import numpy as np

from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.common.keys import HASH_FACTOR, MAX_SPAN
from roughgpu_kernels.cuda import source
from roughgpu_kernels.cuda.memory import to_device
from roughgpu_kernels.table import COUNT, Array, HostArray

WARP = 32
MAX_GRID = (2**31 - 1, 65_535)
MAX_THREADS = 1024
DEFAULT_SHARED_BYTES = 48 * 1024  # what every device gives a block without being asked for more
ADDITIONS_A_COUNTER = 16
"""With so many, a block's counters are worth clearing and flushing, however large they are."""


@dataclass(frozen=True)
class Tuning:
    """Sizes that change the speed and never the answer."""

    threads: int = 256
    max_blocks: int = MAX_GRID[0]
    """With a few, threads go round their loops on a small table, whatever the device."""
    shared_bytes: int = 24 * 1024
    """What a block takes as a rule, so that several fit on a multiprocessor."""
    max_shared_bytes: int = 1 << 20
    """What it may take to stay out of global memory, if the device has that much."""
    histogram_bins: int = memory_bounds.COUNTERS
    """The most counters that take the place of hashing, or share a launch. They should fit L2."""
    counters_a_row: int = 8
    """The most counters of one candidate. They must fit in ``memory_bounds.BYTES_PER_ROW``."""
    tile_counters_a_row: int = 128
    """Likewise in shared memory, for each row in a mixed block. Hashing is quicker than more."""
    share_rows: int = 1 << 14
    """The fewest of those rows that a thread block takes. To share them out takes a launch more."""
    sifted_rows: int = 1 << 14
    """From so many rows on, those that need hashing are listed first, which takes a wait."""
    subset_parts: int = 32
    """The most thread blocks that check one subset, each of which reads all rows."""
    block_counters: int = 1 << 16
    """The most counters of a block in a test of agreement, since one thread reads them all."""
    launch_words: int = 1 << 33
    """The most words of itemsets, or rows of tests of agreement, that one launch reads. Ctrl-C
    and a display wait for a launch."""
    launch_pairs: int = 1 << 29
    """Likewise, the most pairs of groups that one launch tallies."""
    max_span: int = MAX_SPAN
    hash_factor: int = HASH_FACTOR


class Launcher:
    """Plans grids that fill one device once, by how many blocks of each kernel it holds."""

    def __init__(self, device: int, tuning: Tuning) -> None:
        self.tuning, self._device, runtime = tuning, device, cp.cuda.runtime
        count = runtime.deviceGetAttribute(runtime.cudaDevAttrMultiProcessorCount, device)
        self._multiprocessors: int = count
        self.max_shared_bytes = min(tuning.max_shared_bytes, _max_shared_bytes(device))

    def run(self, kernel: str, n_items: int, *arguments: Array, shared_bytes: int = 0) -> None:
        """Launch a kernel whose threads stride over ``n_items``."""
        threads, wave = self.plan(kernel, arguments[0], shared_bytes)
        grid = min(-(-n_items // threads), wave), 1
        launch(kernel, grid, threads, *arguments, shared_bytes=shared_bytes)

    def run_jobs(
        self, kernel: str, n_jobs: int, n_items: int, *arguments: Array, shared_bytes: int = 0
    ) -> None:
        """Launch a kernel with a job for each x, whose threads stride over its items along y."""
        threads, wave = self.plan(kernel, arguments[0], shared_bytes)
        slices = min(-(-n_items // threads), max(wave // max(n_jobs, 1), 1), MAX_GRID[1])
        launch(kernel, (n_jobs, slices), threads, *arguments, shared_bytes=shared_bytes)

    def plan(self, kernel: str, first_argument: Array, shared_bytes: int = 0) -> tuple[int, int]:
        """The threads of a block, and the blocks that run at once.

        Few blocks fit beside one that takes much shared memory, so it gets more threads.
        """
        instance = source.instance(kernel, _code_type(first_argument))
        wanted = self.tuning.threads * (4 if shared_bytes > self.tuning.shared_bytes else 1)
        threads, resident = _occupancy(instance, self._device, wanted, shared_bytes)
        return threads, min(self._multiprocessors * resident, self.tuning.max_blocks)

    def shared_size(self, n_counters: int, itemsize: int, n_additions: int = 0) -> int:
        """How many counters to make room for in shared memory: a copy per lane, if that fits.

        One copy may take all that a block can have, if the launch makes enough additions.
        """
        usual = min(WARP * n_counters, self.tuning.shared_bytes // itemsize)
        is_busy = n_additions >= ADDITIONS_A_COUNTER * n_counters * self._multiprocessors
        fits = n_counters * itemsize <= self.max_shared_bytes
        return max(usual, n_counters) if is_busy and fits else usual


def launch(
    kernel: str,
    grid: tuple[int, int],
    threads: int,
    *arguments: Array | float | None,
    shared_bytes: int = 0,
) -> None:
    """Run a kernel on the current device, unless the grid is empty.

    Numbers take the types in the kernel's signature, and ``None`` is a null pointer.
    """
    if 0 in grid:
        return
    device, code_type = cp.cuda.Device().id, _code_type(arguments[0])
    if (
        any(size > limit for size, limit in zip(grid, MAX_GRID, strict=True))
        or threads not in range(WARP, MAX_THREADS + 1, WARP)
        or shared_bytes > _max_shared_bytes(device)
    ):
        raise ValueError(f"{kernel}: cannot launch {grid} × {threads} with {shared_bytes} bytes")
    types = {**source.C_TYPES, source.TEMPLATE_TYPE: code_type}
    checked = tuple(
        _check(kernel, parameter, np.dtype(types[parameter.c_type]), argument)
        for parameter, argument in zip(source.signatures()[kernel], arguments, strict=True)
    )
    function = _function(source.instance(kernel, code_type), device)
    function(grid, (threads,), checked, shared_mem=shared_bytes)


def no_rows(*shape: int) -> Array:
    """A uint32 array that is ``NO_ROW`` throughout. Unlike ``cupy.full``, it needs no kernel."""
    array = cp.empty(shape, np.uint32)
    array.data.memset_async(0xFF, array.nbytes)
    return array


def upload(numbers: Sequence[int] | Array, dtype: type[np.generic] = np.uint32) -> Array:
    """Numbers on the device. Those that are there already must have the type."""
    if isinstance(numbers, cp.ndarray):
        return numbers
    return to_device(np.asarray(numbers).astype(dtype, copy=False))


def upload_together(*lists: Sequence[int]) -> list[Array]:
    """Several short lists of 64-bit numbers, in one copy."""
    whole, ends = upload([*itertools.chain(*lists)], COUNT), itertools.accumulate(map(len, lists))
    return [whole[start:stop] for start, stop in itertools.pairwise([0, *ends])]


def fetched_sums(sums: Array) -> HostArray:
    """Sums on the host, as int64. Kernels have no signed atomics, so they add to uint64."""
    signed: HostArray = sums.get().view(COUNT)
    return signed


def _code_type(argument: Any) -> str:
    return _name_of(argument.dtype) if hasattr(argument, "dtype") else ""


@cache
def _name_of(dtype: np.dtype[Any]) -> str:
    """NumPy works a name out anew each time, which is slow."""
    return dtype.name


def _check(kernel: str, parameter: source.Parameter, dtype: np.dtype[Any], argument: Any) -> Any:
    if not parameter.is_pointer:
        # A Python integer raises OverflowError rather than wrap.
        return dtype.type(argument if dtype.kind == "f" else int(argument))
    if argument is None or (
        isinstance(argument, cp.ndarray) and argument.dtype == dtype and argument.flags.c_contiguous
    ):
        return argument
    raise TypeError(f"{kernel}: {parameter.name} must be a contiguous device array of {dtype}")


@cache
def _max_shared_bytes(device: int) -> int:
    runtime = cp.cuda.runtime
    most = runtime.deviceGetAttribute(runtime.cudaDevAttrMaxSharedMemoryPerBlockOptin, device)
    return max(int(most), DEFAULT_SHARED_BYTES)


@lru_cache(maxsize=4096)
def _occupancy(instance: str, device: int, threads: int, shared_bytes: int) -> tuple[int, int]:
    """As many of the threads as a block can have, and how many such fit on a multiprocessor.

    It lets the kernel have that much shared memory too. The device must be the current one.
    """
    function = _module().get_function(instance)
    if shared_bytes > DEFAULT_SHARED_BYTES:
        function.max_dynamic_shared_size_bytes = _max_shared_bytes(device)
    threads = min(threads, function.max_threads_per_block // WARP * WARP)
    count = cp.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor
    return threads, max(count(function.kernel.ptr, threads, shared_bytes), 1)


@cache
def _function(instance: str, device: int) -> Any:
    return _module().get_function(instance)


@cache
def _module() -> Any:
    return cp.RawModule(
        code=source.source(), options=source.OPTIONS, name_expressions=source.instances()
    )
