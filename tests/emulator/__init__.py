"""Runs CUDA C++ kernels on a CPU, and checks every access that they make.

g++ compiles the kernels, and each thread of a block runs as a fiber. A launch raises `KernelError`
on a data race, an out-of-bounds or misaligned access, a read of uninitialised shared memory, a
wrong warp mask, a divergent barrier, undefined arithmetic or an exceeded launch limit, and
`TypeError` on an argument that does not match its parameter.

Blocks run one after another, so the emulator says nothing about how the atomics of different
blocks interleave, nor about memory ordering, streams or speed. It does not notice uninitialised
local variables, and it knows neither CUB nor inline PTX. CuPy's own behaviour is left to
`tests/software_driver`.

    cupy.py                       the few names of CuPy's that the primitives use
    array.py                      device arrays
    kernel.py                     `RawModule` and launches
    translate.py, compiler.py     from CUDA source to a shared library
    native/                       CUDA's built-ins, the scheduler and the checkers
"""

import functools
import importlib
import sys
from unittest import mock

from . import cupy
from .array import sparse_zeros
from .compiler import CompileError, is_available
from .kernel import KernelError, schedules

__all__ = [
    "CompileError",
    "KernelError",
    "backend_module",
    "cupy",
    "is_available",
    "schedules",
    "sparse_zeros",
]

PACKAGE = "roughgpu_kernels.cuda"


@functools.cache
def backend_module():
    """A private copy of the module of the ``cuda`` backend, whose CuPy is the emulator."""
    with mock.patch.dict(sys.modules, cupy=cupy):
        for name in [name for name in sys.modules if name.startswith(PACKAGE)]:
            del sys.modules[name]
        return importlib.import_module(f"{PACKAGE}.backend")
