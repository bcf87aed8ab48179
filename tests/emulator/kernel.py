"""`RawModule` and its kernels. CuPy checks nothing about a launch; this checks everything."""

import ctypes
import functools
import math
import operator
import random
import struct
from types import SimpleNamespace

import numpy as np

from .array import ndarray
from .compiler import build_library, with_source_lines
from .translate import translate

MAX_GRID = (2**31 - 1, 65535, 65535)
MAX_BLOCK = (1024, 1024, 64)
MAX_THREADS = 1024
DEFAULT_SHARED_LIMIT = 48 * 1024
OPT_IN_SHARED_LIMIT = 227 * 1024  # of compute capability 9.0

# These mirror `Launch` in native/internal.h and `Argument` in native/runtime.h.
LAUNCH = struct.Struct("=6I4Q")
POINTER_ARGUMENT = struct.Struct("=3Q")
SCALAR_ARGUMENT = struct.Struct("=8s16x")
SCALAR = 0

schedules = random.Random(0)  # gives each launch the seed for its order of blocks and threads


class KernelError(Exception):
    """A bug in a kernel or a launch. Not a `RuntimeError`, so no fallback to the CPU hides it."""


class RawModule:
    def __init__(self, *, code, options=(), name_expressions=None):
        if not isinstance(options, tuple):
            raise TypeError("options must be a tuple")
        self._source, self._names = translate(code, name_expressions or ())
        self._kernels = {}
        self._defines = tuple(option for option in options if option.startswith("-D"))

    @functools.cached_property
    def _library(self):
        # PyDLL keeps the GIL during a call, which is what makes the runtime safe for threads.
        library = ctypes.PyDLL(str(build_library(self._source, self._defines)))
        library.emu_launch.argtypes = (ctypes.c_void_p, ctypes.c_char_p)
        library.emu_launch.restype = ctypes.c_char_p
        return library

    def get_function(self, name):
        if name not in self._names:
            raise KernelError(f'{name} is neither extern "C" nor among the name expressions')
        if name not in self._kernels:  # its attributes belong to the module, as in CUDA
            self._kernels[name] = RawKernel(self._library, name, self._names.index(name))
        return self._kernels[name]


class RawKernel:
    max_threads_per_block = MAX_THREADS

    def __init__(self, library, name, number):
        self.name, self.kernel = name, SimpleNamespace(ptr=self)
        self.max_dynamic_shared_size_bytes = DEFAULT_SHARED_LIMIT
        self._library = library
        self._entry = library[f"emu_thread_{number}"]
        description = ctypes.create_string_buffer(4096)
        library[f"emu_describe_{number}"](description)
        codes = description.value.decode().split()
        self._parameters = [(int(code[0]), np.dtype(code[1:])) for code in codes]

    def __call__(self, grid, block, args, *, shared_mem=0):
        grid = self._dimensions("grid", grid, MAX_GRID)
        block = self._dimensions("block", block, MAX_BLOCK)
        if math.prod(block) > MAX_THREADS:
            raise KernelError(f"{self.name}: invalid block {block}")
        if not 0 <= shared_mem <= min(self.max_dynamic_shared_size_bytes, OPT_IN_SHARED_LIMIT):
            raise KernelError(f"{self.name}: too much shared memory ({shared_mem} bytes)")
        if len(args) != len(self._parameters):
            raise TypeError(f"{self.name} takes {len(self._parameters)} arguments, not {len(args)}")

        opted_in = self.max_dynamic_shared_size_bytes > DEFAULT_SHARED_LIMIT
        shared_limit = OPT_IN_SHARED_LIMIT if opted_in else DEFAULT_SHARED_LIMIT
        seed = schedules.getrandbits(31)
        header = LAUNCH.pack(*grid, *block, shared_mem, shared_limit, seed, len(args))
        arguments = b"".join([self._pack(position, value) for position, value in enumerate(args)])

        error = self._library.emu_launch(self._entry, header + arguments)
        if error:
            message = with_source_lines(error.decode(), self._library._name)
            raise KernelError(f"{self.name}: {message}")

    def _dimensions(self, what, sizes, limits):
        if not isinstance(sizes, tuple):
            raise TypeError(f"{self.name}: the {what} must be a tuple")
        padded = (*map(operator.index, sizes), 1, 1)[:3]
        if not 1 <= len(sizes) <= 3 or min(padded) < 1 or any(map(operator.gt, padded, limits)):
            raise KernelError(f"{self.name}: invalid {what} {sizes}")
        return padded

    def _pack(self, position, value):
        kind, dtype = self._parameters[position]
        if kind == SCALAR:
            if isinstance(value, np.generic) and value.dtype == dtype:
                return SCALAR_ARGUMENT.pack(value.tobytes())
            wanted = f"a NumPy {dtype} scalar"
        elif value is None:
            return POINTER_ARGUMENT.pack(0, 0, kind)
        elif not isinstance(value, ndarray) or value.dtype != dtype:
            wanted = f"a device array of {dtype}"
        elif not value._data.flags.c_contiguous:
            wanted = "C-contiguous"
        else:
            address = value._data.ctypes.data if value.size else 0  # CuPy allocates nothing
            return POINTER_ARGUMENT.pack(address, value.nbytes, kind)
        raise TypeError(f"{self.name}: argument {position} must be {wanted}, not {value!r}")
