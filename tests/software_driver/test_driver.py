"""The driver computes as a GPU does, and catches the faults that it is there to catch."""

import subprocess
import sys

import numpy as np
import pytest

from tests.software_driver.translate import translate

PLANTED_RACE = """
import sys
from roughgpu_kernels.cuda import source
text = source.source().replace("if (sum) atomicAdd(&global[i], sum);", sys.argv[1])
assert sys.argv[1] in text
source.source = lambda: text

from roughgpu_kernels.comparing import Shape
from roughgpu_kernels.cuda.backend import CudaBackend
CudaBackend(Shape("long", 20_000, (2, 3), 2).encoded(0)).class_counts([0, 1, 0])
"""
WRITING_AT = """
import sys, cupy
cupy.cuda.set_allocator(None)
kernel = cupy.RawKernel('extern "C" __global__ void f(int* a, long i) { a[i] = 0; }', "f")
kernel((1,), (1,), (cupy.empty(100, "int32"), int(sys.argv[1])))
"""


def on_the_driver(*options, program, argument):
    launcher = sys.executable, "-m", "tests.software_driver", *options
    command = [*launcher, sys.executable, "-c", program, argument]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("addition", "races"),
    [("if (sum) atomicAdd(&global[i], sum);", False), ("global[i] += sum;", True)],
)
def test_a_race_between_blocks_is_caught(driver, addition, races):
    result = on_the_driver("--sanitize", program=PLANTED_RACE, argument=addition)
    assert ("ThreadSanitizer: data race" in result.stderr, bool(result.returncode)) == (
        races,
        races,
    )
    assert ("count_bins" in result.stderr) == races


def test_a_write_past_an_array_faults(driver):
    statuses = [on_the_driver(program=WRITING_AT, argument=i).returncode for i in ("99", "100")]
    assert statuses == [0, -11]


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint64", "float16", "float32", "float64"])
def test_cupys_kernels_compute_as_numpy_does(driver, cupy, dtype):
    def compute(xp):
        values = xp.asarray(np.arange(-700, 700).astype(dtype))
        positive = values[values > 3]
        return [
            values * values - values,
            positive.astype(np.int64) // 3,
            positive.max(),
            xp.unique(values),
        ]

    with np.errstate(over="ignore"):
        for found, expected in zip(compute(cupy), compute(np), strict=True):
            np.testing.assert_array_equal(found.get(), expected, strict=True)


def test_subnormals_are_flushed_as_on_a_gpu(driver, cupy):
    assert (cupy.asarray([1e-40, 1e-30], np.float32) > 0).tolist() == [False, True]


def test_a_kernel_cannot_read_another_device(driver, cupy):
    kernel = cupy.RawKernel('extern "C" __global__ void f(int* a) { *a = 1; }', "f")
    if cupy.cuda.runtime.getDeviceCount() < 2:
        pytest.skip("needs two devices")
    with cupy.cuda.Device(1):
        array = cupy.empty(1, np.int32)
    with pytest.raises(cupy.cuda.driver.CUDADriverError, match="illegal memory access"):
        kernel((1,), (1,), (np.uint64(array.data.ptr),))


@pytest.mark.parametrize("instruction", ["wgmma.fence.sync.aligned", "add.cc.u32 %r1, %r1, 1"])
def test_an_instruction_that_is_not_known_is_an_error(instruction):
    with pytest.raises(NotImplementedError, match=instruction.split()[0]):
        translate(f".visible .entry f() {{ .reg .b32 %r<2>; {instruction}; ret; }}")
