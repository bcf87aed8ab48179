"""Compiles the Numba CUDA kernels for the oldest device, and prints the PTX. Needs no driver.

It is a script because it makes NumPy as it is from 2.5 on, before numba-cuda is imported.
"""

from types import SimpleNamespace

import numba
import numpy as np
from numba import float64, int32, int64, uint8, uint16, uint32, uint64

CAPABILITY = 7, 5

if __name__ == "__main__":
    vars(np).pop("row_stack", None)
    from roughgpu_kernels.cuda import all_pairs
    from roughgpu_kernels.cuda import pair_kernels as pairs
    from roughgpu_kernels.cuda import sum_kernels as sums

    # Numba compiles the functions that a kernel calls for the current device.
    device = SimpleNamespace(compute_capability=CAPABILITY)
    all_pairs.cuda.dispatcher.get_current_device = lambda: device

    codes, rows, planes = uint8[:, ::1], uint32[::1], uint64[:, :, :, ::1]
    table = numba.types.Tuple([planes, uint16[::1], rows, int64])
    four, centres = numba.types.UniTuple(int64, 4), numba.types.UniTuple(float64, 2)
    reach, by_class, numerators = int32[:, ::1], int32[:, :, ::1], int64[:, :, ::1]
    counts, sets, floats = int64[:, ::1], uint64[:, ::1], float64[:, ::1]
    for kernel, *signature in [
        (pairs.pack_planes, codes, rows, int64, planes),
        (pairs.count_distances, table, planes, four, reach, rows, by_class),
        (pairs.find_reach, by_class, int64, reach, by_class, counts),
        (pairs.weigh_neighbours, table, planes, int64, reach, by_class, numerators),
        (pairs.list_differences, table, four, sets, int64[::1], sets, int32[::1]),
        (sums.sum_scores, numerators, counts, floats, int64[::1], float64, counts),
        (sums.sum_powers, codes, rows, four, centres, float64[::1], uint32[:, ::1], floats),
    ]:
        with all_pairs.compiling():
            print(all_pairs.cuda.compile_ptx(kernel, tuple(signature), cc=CAPABILITY)[0])
