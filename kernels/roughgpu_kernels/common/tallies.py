"""Sums of weights by a number that each row has, made where the rows are."""

import numpy as np

from roughgpu_kernels.table import WEIGHT, Array, HostArray, array_module, code_type, to_host


def weigh(numbers: Array, weights: Array | None, length: int) -> Array:
    """The weight of the rows with each number, as (length,) uint32 on the side of ``numbers``.

    Negative numbers count from the end. CuPy's ``bincount`` would add floats, and wait for them.
    """
    xp = array_module(numbers)
    sums = xp.zeros(length, WEIGHT)
    xp.add.at(sums, numbers, WEIGHT(1) if weights is None else weights[: len(numbers)])
    return sums


def fetched_narrow(counts: Array) -> HostArray:
    """Some counts on the host. From a device, they come in the narrowest type that holds them."""
    if isinstance(counts, np.ndarray):
        return counts
    return to_host(counts.astype(code_type(int(counts.max()) + 1), copy=False))
