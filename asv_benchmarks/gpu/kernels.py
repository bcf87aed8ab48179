"""Times each C++ kernel by itself, against the bytes that it cannot avoid moving."""

import time
from collections import defaultdict
from functools import partial
from unittest import mock

import cupy

from roughgpu_kernels.cuda import launch, source


def timed(work):
    """The seconds until the device has finished the work."""
    cupy.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    work()
    cupy.cuda.runtime.deviceSynchronize()
    return time.perf_counter() - start


def copy_rate(array):
    """The bytes a second that a copy on the device reads and writes."""
    return 2 * array.nbytes / min(timed(array.copy) for _ in range(3))


def longest_launches(works):
    """For each kernel, the seconds and least bytes of its longest launch. The slowest is first."""
    launches, compiled = defaultdict(list), launch._function

    def watched(instance, device):
        def run(grid, threads, arguments, **options):
            kernel, function = instance.partition("<")[0], compiled(instance, device)
            seconds = timed(partial(function, grid, threads, arguments, **options))
            launches[kernel].append((seconds, _least_bytes(kernel, arguments)))

        return run

    for work in works:
        work()
        with mock.patch.object(launch, "_function", watched):
            work()
    longest = {kernel: max(measured) for kernel, measured in launches.items()}
    return dict(sorted(longest.items(), key=lambda item: item[1], reverse=True))


def _least_bytes(kernel, arguments):
    """Each array once, and of the codes just the lines that are read whole."""
    names = (parameter.name for parameter in source.signatures()[kernel])
    named = dict(zip(names, arguments, strict=True))
    matrix = named.pop("codes", named.pop("source", None))
    lines = named.get("attributes", named.get("lines", ()))
    read = 0 if matrix is None else len(lines) * matrix.shape[-1] * matrix.itemsize
    return read + sum(array.nbytes for array in named.values() if getattr(array, "ndim", 0))
