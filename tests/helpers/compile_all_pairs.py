"""Compiles the Numba CUDA kernels for each type of code, and prints the PTX. Needs no driver.

It is a script because it makes NumPy as it is from 2.5 on, before numba-cuda is imported.
"""

from itertools import product

import numba
import numpy as np

if __name__ == "__main__":
    vars(np).pop("row_stack", None)
    from roughgpu_kernels.cuda import all_pairs

    u16, u32, u64, i32, i64 = numba.uint16, numba.uint32, numba.uint64, numba.int32, numba.int64
    tile, shape, counts = numba.types.UniTuple(i64, 4), numba.types.UniTuple(i64, 2), i64[:, :, ::1]
    three, centres = numba.types.UniTuple(i64, 3), numba.types.UniTuple(numba.float64, 2)
    floats = numba.float64[:, ::1]
    for code, capability in product([numba.uint8, u16, u32], [(7, 5), (9, 0)]):
        codes = code[:, ::1]
        for kernel, *rest in [
            (all_pairs.list_differences, tile, u32[::1], i64[::1], u64[:, ::1], i32[::1]),
            (all_pairs.count_distances, shape, u32[::1], codes, counts),
            (all_pairs.weigh_neighbours, shape, codes, counts, counts),
            (all_pairs.sum_powers, three, centres, floats, i64[::1], i64[::1], floats),
        ]:
            with all_pairs.compiling():
                signature = codes, u16[::1], u32[::1], *rest
                print(all_pairs.cuda.compile_ptx(kernel, signature, cc=capability)[0])
