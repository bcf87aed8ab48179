"""Correct kernels pass, and each planted bug is caught for the right reason."""

from pathlib import Path

import numpy as np
import pytest

from tests import emulator
from tests.emulator import KernelError, cupy

pytestmark = pytest.mark.skipif(not emulator.is_available(), reason="needs g++ on Linux")

SAMPLE = Path(__file__).with_name("sample.cu").read_text()
BINS = 37


def load(old="", new=""):
    """The sample kernels, with one piece of their source replaced."""
    assert not old or SAMPLE.count(old) == 1
    return cupy.RawModule(
        code=SAMPLE.replace(old, new),
        options=("--std=c++17",),
        name_expressions=["row_sums<unsigned char>", "row_sums<unsigned int>"],
    )


def random_integers(high, shape, dtype):
    return np.random.default_rng(0).integers(0, high, shape, dtype)


def histogram(module, codes, chosen, grid=None, block=(128,), shared_mem=4 * BINS, **replaced):
    counts = cupy.zeros((len(chosen), BINS), np.uint64)
    arguments = {
        "source": codes,
        "rows": cupy.asarray(chosen, np.int32),
        "n": np.int64(codes.shape[1]),
        "bins": np.int32(BINS),
        "counts": counts,
    } | replaced
    kernel = module.get_function("histogram")
    kernel(grid or (3, len(chosen)), block, tuple(arguments.values()), shared_mem=shared_mem)
    return counts.get()


def check_histogram(module, **launch):
    codes = random_integers(BINS, (3, 1000), np.uint8)
    counts = histogram(module, cupy.asarray(codes), [0, 1, 2], **launch)
    assert counts.tolist() == [np.bincount(row, minlength=BINS).tolist() for row in codes]


def check_huge_histogram(module):
    codes = emulator.sparse_zeros((2_200_000, 2000), np.uint8)
    codes[-1].set(5)
    assert histogram(module, codes, [len(codes) - 1])[0, 5] == 2000


def check_group(module, capacity=2048, block=128, with_sizes=True):
    keys = random_integers(300, 1000, np.uint64)
    table = cupy.full(capacity, 2**64 - 1, np.uint64)
    sizes = cupy.zeros(capacity, np.uint32) if with_sizes else None
    slots = cupy.empty(len(keys), np.int32)
    mask = np.uint64(capacity - 1)
    arguments = (cupy.asarray(keys), np.int64(len(keys)), table, mask, sizes, slots)
    module.get_function("group")((8,), (block,), arguments)
    slots = slots.get()
    assert table.get()[slots].tolist() == keys.tolist()
    if with_sizes:
        assert sizes.get()[slots].tolist() == np.bincount(keys.astype(int))[keys].tolist()
    return slots.tolist()


def check_group_without_sizes(module):
    check_group(module, with_sizes=False)


def check_sums(module, name="unsigned char", dtype=np.uint8):
    values = random_integers(256, (5, 16 * 300), dtype)
    sums = cupy.empty(5, np.int64)
    kernel = module.get_function(f"row_sums<{name}>")
    kernel((5,), (128,), (cupy.asarray(values), np.int64(300), sums))
    assert sums.get().tolist() == values.sum(axis=1).tolist()


def check_wide_sums(module):
    check_sums(module, "unsigned int", np.uint32)


def check_built_ins(module):
    out = cupy.empty((64, 6), np.int32)
    module.get_function("built_ins")((1,), (64,), (out,))
    assert out.get().tolist() == [
        [i ^ 1, 16, i - (i % 32 > 0), i + (i % 32 < 31), i, 7] for i in range(64)
    ]


@pytest.mark.parametrize(
    "check",
    [
        check_histogram,
        check_huge_histogram,
        check_group,
        check_group_without_sizes,
        check_sums,
        check_wide_sums,
        check_built_ins,
    ],
)
def test_correct_kernels_pass(check):
    check(load())


COUNTED = "__syncthreads();  // counted"
HALF_BARRIER = "if (threadIdx.x < 64) __syncthreads();"
GUARD = "if (i >= n) return;"
ROW_START = "(i64)rows[blockIdx.y] * n"
SIZE_UPDATE = "atomicAdd(&sizes[slot], (u32)__popc(peers))"

# For each check: the expected complaint, the correct source, and what replaces it.
KERNEL_BUGS = {
    check_histogram: [
        ("uninitialised shared|race on shared", "__syncthreads();  // zeroed", ""),
        ("race on shared", COUNTED, ""),
        ("uninitialised shared", "local[bin] = 0;", ""),
        ("race on shared", "atomicAdd(&local[row[i]], 1u)", "local[row[i]]++"),
        ("divergent __syncthreads", COUNTED, HALF_BARRIER),
        ("different __syncthreads", COUNTED, f"{HALF_BARRIER}\nelse __syncthreads();"),
        ("write to a const", COUNTED, "*(u8*)row = 0;"),
    ],
    check_huge_histogram: [
        ("signed overflow", ROW_START, "rows[blockIdx.y] * (int)n"),
    ],
    check_group: [
        ("race on global", SIZE_UPDATE, "sizes[slot] += __popc(peers)"),
        ("race on global", "seen = atomicCAS(&table[slot], EMPTY, key)", "table[slot] = key"),
        ("race on global", "*(volatile u64*)&table[slot]", "table[slot]"),
        ("out-of-bounds read", GUARD, f"if (i == n) volatile u64 unused = keys[i]; {GUARD}"),
        ("out-of-bounds write", GUARD, f"if (i == n) slots[i] = 0; {GUARD}"),
        ("divergent warp", "__match_any_sync(live", "__match_any_sync(FULL"),
        ("source lane is not in", "slot, leader)", "slot, 0)"),
        ("shift out of range", ">> 33", ">> n"),
    ],
    check_group_without_sizes: [
        ("null pointer", "if (sizes) ", ""),
    ],
    check_sums: [
        ("uninitialised shared|race on shared", "__syncthreads();  // summed", ""),
        ("out-of-bounds index", "partial[32]", "partial[3]"),
        ("too much shared memory", "partial[32]", "partial[13000]"),
        ("misaligned pointer at sums.cu", "Run<T>*)values", "Run<T>*)(values + 4)"),
        ("race on global memory at sums.cu:38,", "sums[blockIdx.x]", "sums[0]"),
    ],
    check_wide_sums: [
        ("out-of-bounds read", "i < runs", "i <= runs"),
    ],
    check_built_ins: [
        ("(uninitialised|race on) shared memory at sums.cu", "__syncwarp();", ""),
    ],
}


@pytest.mark.parametrize(
    ("check", "complaint", "old", "new"),
    [
        pytest.param(check, *bug, id=f"{check.__name__}: {bug[0]}")
        for check, bugs in KERNEL_BUGS.items()
        for bug in bugs
    ],
)
def test_kernel_bug_is_caught(check, complaint, old, new):
    with pytest.raises(KernelError, match=complaint):
        check(load(old, new))


def test_a_sparse_array_exposes_an_index_that_wraps():
    module = load(ROW_START, "(u32)rows[blockIdx.y] * (u32)n")
    check_histogram(module)
    with pytest.raises(AssertionError):
        check_huge_histogram(module)


@pytest.mark.parametrize(
    ("check", "launch", "complaint"),
    [
        (check_histogram, {"shared_mem": 4 * BINS - 4}, "out-of-bounds write"),
        (check_histogram, {"shared_mem": 65536}, "too much shared memory"),
        (check_histogram, {"grid": (0, 3)}, "invalid grid"),
        (check_histogram, {"grid": (1, 65536)}, "invalid grid"),
        (check_histogram, {"block": (64, 32)}, "invalid block"),
        (check_group, {"block": 256}, "__launch_bounds__"),
        (check_group, {"capacity": 64}, "endless loop"),
    ],
)
def test_bad_launch_is_caught_and_does_no_lasting_harm(check, launch, complaint):
    module = load()
    with pytest.raises(KernelError, match=complaint):
        check(module, **launch)
    check(module)


@pytest.mark.parametrize(
    ("name", "make", "complaint"),
    [
        ("bins", lambda: BINS, "NumPy int32 scalar"),
        ("bins", lambda: None, "NumPy int32 scalar"),
        ("n", lambda: np.int32(1000), "NumPy int64 scalar"),
        ("rows", lambda: cupy.zeros(3, np.int64), "device array of int32"),
        ("rows", lambda: np.zeros(3, np.int32), "device array of int32"),
        ("rows", lambda: cupy.zeros(6, np.int32)[::2], "C-contiguous"),
        ("surplus", lambda: np.int32(0), "takes 5 arguments"),
    ],
)
def test_bad_argument_is_caught(name, make, complaint):
    with pytest.raises(TypeError, match=complaint):
        check_histogram(load(), **{name: make()})


def test_compile_errors_name_the_original_line():
    with pytest.raises(emulator.CompileError, match=r"sums\.cu:3:"):
        load("T at[16];", "Unknown at[16];").get_function("group")


def test_schedules_vary_but_can_be_repeated():
    module = load()
    crowded = 512  # so that the order of the threads decides who gets a slot
    first = check_group(module, crowded)
    assert check_group(module, crowded) != first
    emulator.schedules.seed(0)
    assert check_group(module, crowded) == first
