"""The one place that launches kernels. CuPy checks nothing about a launch, so this does."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import cupy as cp
import numpy as np

from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.common.keys import HASH_FACTOR, MAX_SPAN
from roughgpu_kernels.cuda import source
from roughgpu_kernels.cuda.memory import to_device
from roughgpu_kernels.table import COUNT, Array

WARP = 32
MAX_GRID = (2**31 - 1, 65_535)
MAX_THREADS = 1024
MAX_SHARED_BYTES = 48 * 1024  # what every device gives a block without being asked for more


@dataclass(frozen=True)
class Tuning:
    """Sizes that change the speed and never the answer."""

    threads: int = 256
    blocks_per_multiprocessor: int = 8
    max_blocks: int = MAX_GRID[0]
    """With a few, threads go round their loops on a small table, whatever the device."""
    shared_bytes: int = 24 * 1024
    histogram_bins: int = memory_bounds.COUNTERS
    """The most counters that take the place of hashing, or share a launch. They should fit L2."""
    counters_a_row: int = 8
    """The most counters of one candidate. They must fit in ``memory_bounds.BYTES_PER_ROW``."""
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
    """Plans grids that fill one device."""

    def __init__(self, device: int, tuning: Tuning) -> None:
        self.tuning, runtime = tuning, cp.cuda.runtime
        multiprocessors = runtime.deviceGetAttribute(runtime.cudaDevAttrMultiProcessorCount, device)
        one_wave = multiprocessors * tuning.blocks_per_multiprocessor
        self._max_blocks = min(one_wave, tuning.max_blocks)

    def run(self, kernel: str, n_items: int, *arguments: Array) -> None:
        """Launch a kernel whose threads stride over ``n_items``."""
        launch(kernel, (self.grid(n_items), 1), self.tuning.threads, *arguments)

    def grid(self, n_items: int) -> int:
        return min(-(-n_items // self.tuning.threads), self._max_blocks)

    def slices(self, n_jobs: int, n_items: int) -> tuple[int, int]:
        """A grid with a job for each x, whose threads stride over its items along y."""
        one_wave = max(self._max_blocks // max(n_jobs, 1), 1)
        return n_jobs, min(self.grid(n_items), one_wave, MAX_GRID[1])

    def shared_size(self, n_counters: int, itemsize: int) -> int:
        """How many counters to make room for in shared memory: a copy per lane, if that fits."""
        return min(WARP * n_counters, self.tuning.shared_bytes // itemsize)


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
    if (
        any(size > limit for size, limit in zip(grid, MAX_GRID, strict=True))
        or threads not in range(WARP, MAX_THREADS + 1, WARP)
        or shared_bytes > MAX_SHARED_BYTES
    ):
        raise ValueError(f"{kernel}: cannot launch {grid} × {threads} with {shared_bytes} bytes")
    code_type = str(getattr(arguments[0], "dtype", ""))
    types = {**source.C_TYPES, source.TEMPLATE_TYPE: code_type}
    checked = tuple(
        _check(kernel, parameter, np.dtype(types[parameter.c_type]), argument)
        for parameter, argument in zip(source.signatures()[kernel], arguments, strict=True)
    )
    function = _function(source.instance(kernel, code_type), cp.cuda.Device().id)
    function(grid, (threads,), checked, shared_mem=shared_bytes)


def upload(numbers: Sequence[int] | Array, dtype: type[np.generic] = np.uint32) -> Array:
    """Numbers on the device. Those that are there already must have the type."""
    if isinstance(numbers, cp.ndarray):
        return numbers
    return to_device(np.asarray(numbers).astype(dtype, copy=False))


def upload_together(*lists: Sequence[int]) -> list[Array]:
    """Several short lists of 64-bit numbers, in one copy."""
    whole, ends = upload([*itertools.chain(*lists)], COUNT), itertools.accumulate(map(len, lists))
    return [whole[start:stop] for start, stop in itertools.pairwise([0, *ends])]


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
def _function(instance: str, device: int) -> Any:
    return _module().get_function(instance)


@cache
def _module() -> Any:
    return cp.RawModule(
        code=source.source(), options=source.OPTIONS, name_expressions=source.instances()
    )
