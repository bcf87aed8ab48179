"""Each backend under settings that must not change an answer."""

from functools import partial

from roughgpu_kernels.cpu import backend as cpu
from roughgpu_kernels.cpu.passes import Tuning
from roughgpu_kernels.reference import NumpyBackend

CPU = {
    "cpu": (2, {}),
    "cpu-one-thread": (1, {"many_columns": 1}),
    "cpu-tiny-parts": (
        5,
        {
            "chunk_rows": 37,
            "part_rows": 11,
            "joint_bins": 20,
            "refined_blocks": 40,
            "task_words": 0,
            "run_words": 3,
        },
    ),
    "cpu-always-hashing": (
        3,
        {"part_rows": 50, "histogram_bins": 0, "max_span": 9, "refined_rows": 0},
    ),
    "cpu-all-collide": (2, {"part_rows": 50, "histogram_bins": 0, "hash_factor": 0}),
}
CUDA = {
    "cuda": {},
    "cuda-tiny-blocks": {
        "threads": 32,
        "max_blocks": 4,
        "shared_bytes": 96,
        "max_shared_bytes": 200,
        "share_rows": 5,
        "sifted_rows": 1,
        "block_counters": 12,
        "launch_words": 9,
        "launch_pairs": 5000,
    },
    "cuda-always-hashing": {
        "threads": 64,
        "histogram_bins": 0,
        "counters_a_row": 0,
        "tile_counters_a_row": 0,
        "sifted_rows": 40,
        "subset_parts": 0,
        "max_span": 9,
    },
    "cuda-all-collide": {
        "threads": 32,
        "histogram_bins": 0,
        "counters_a_row": 1,
        "max_shared_bytes": 400,
        "sifted_rows": 100,
        "hash_factor": 0,
    },
}
EMULATED = {name.replace("cuda", "emulated"): tuning for name, tuning in CUDA.items()}
"""The same C++ kernels on the emulator, which checks their every access. It has no Numba CUDA."""
ON_ALL_PAIRS = ["numpy", *CPU, *CUDA]
NAMES = [*ON_ALL_PAIRS, *EMULATED]


def maker(name, request):
    """A function from an encoded table to the named backend."""
    if name in CPU:
        threads, tuning = CPU[name]
        return partial(cpu.CpuBackend, threads=threads, tuning=Tuning(**tuning))
    if name in EMULATED:
        cuda = request.getfixturevalue("emulated")
        return partial(cuda.CudaBackend, tuning=cuda.Tuning(**EMULATED[name]))
    if name in CUDA:
        from roughgpu_kernels.cuda import backend as cuda

        return partial(cuda.CudaBackend, tuning=cuda.Tuning(**CUDA[name]))
    return NumpyBackend
