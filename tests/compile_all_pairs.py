"""Compiles the Numba CUDA kernel for each type of code, and prints the PTX. Needs no driver.

A script, because the tests' own process has the simulator. NumPy is as from 2.5 on.
"""

import numba
import numpy as np

if __name__ == "__main__":
    vars(np).pop("row_stack", None)
    from roughgpu_kernels.cuda import all_pairs

    u16, u32, u64, i32, i64 = numba.uint16, numba.uint32, numba.uint64, numba.int32, numba.int64
    tile = numba.types.UniTuple(i64, 4)
    rest = u16[::1], u32[::1], tile, u32[::1], i64[::1], u64[:, ::1], i32[::1]
    for code in numba.uint8, u16, u32:
        for capability in (7, 5), (9, 0):
            with all_pairs.compiling():
                kernel, signature = all_pairs.list_differences, (code[:, ::1], *rest)
                print(all_pairs.cuda.compile_ptx(kernel, signature, cc=capability)[0])
