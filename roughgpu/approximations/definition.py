"""Pawlak's approximations of a concept, from each block's rows inside and outside it."""

import numpy as np

from roughgpu_kernels.table import HostArray

REGIONS = ("positive", "boundary", "negative")


def approximations(inside: HostArray, outside: HostArray) -> tuple[HostArray, HostArray]:
    """Whether each block is in the lower approximation, and whether it is in the upper one."""
    return outside == 0, inside > 0


def region_numbers(inside: HostArray, outside: HostArray) -> HostArray:
    """The position in ``REGIONS`` of each block's region."""
    in_lower, in_upper = approximations(inside, outside)
    return (~in_lower).astype(np.uint8) + ~in_upper
