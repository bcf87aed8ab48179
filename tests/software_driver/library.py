"""Builds the driver and the kernels that it loads, and opens the driver's counters to tests."""

import ctypes
import functools
import hashlib
import importlib.util
import os
import subprocess
import tempfile
import traceback
from pathlib import Path

from tests.software_driver.translate import translate

NATIVE = Path(__file__).resolve().parent / "native"
ROOT = NATIVE.parents[2]
CACHE = ROOT / "build" / "software-driver"
FIBERS = ROOT / "tests" / "emulator" / "native" / "fiber.h"

DEVICES, SANITIZE = "SOFTWARE_GPU_DEVICES", "SOFTWARE_GPU_SANITIZE"
"""The environment variables by which the launcher configures each process."""

KERNEL_FLAGS = ("-xc", "-O1", "-mpopcnt", "-fno-strict-aliasing", "-ffp-contract=off")
# Lanes switch stacks, which would confuse the sanitizer's record of calls.
SANITIZER_FLAGS = ("-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0")


class State(ctypes.Structure):
    """What this process has done on the devices, as in ``native/driver.h``. Tests may write it."""

    _fields_ = (
        ("capacity", ctypes.c_int64),
        ("allocated", ctypes.c_int64 * 8),
        ("contexts", ctypes.c_int64),
        ("pinned", ctypes.c_int64),
        ("launches", ctypes.c_int64),
        ("waits", ctypes.c_int64),
        ("bytes_to_device", ctypes.c_int64),
        ("bytes_to_host", ctypes.c_int64),
        ("launch_error", ctypes.c_int64),
    )

    def restart_counts(self):
        self.launches = self.waits = self.bytes_to_device = self.bytes_to_host = 0


def is_in_use():
    return DEVICES in os.environ


def state():
    return State.in_dll(driver(), "software_gpu_state")


@functools.cache
def driver():
    """Loads the driver. Whoever opens ``libcuda.so.1`` from then on gets this one."""
    toolkit = Path(*importlib.util.find_spec("nvidia.cu13").submodule_search_locations)
    includes = [f"-I{folder}" for folder in (toolkit / "include", FIBERS.parent)]
    source = "".join(f'#include "{path.name}"\n' for path in sorted(NATIVE.glob("*.cpp")))
    flags = "-xc++", "-std=c++17", "-O2", "-Wl,-soname,libcuda.so.1", "-Wl,-Bsymbolic", *includes
    loaded = ctypes.CDLL(_compiled("g++", flags, source))
    loaded.software_gpu_set_loader(_load_module)
    return loaded


@ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)
def _load_module(ptx):
    """The handle of a shared library with the module's kernels, or null if it cannot be made."""
    flags = KERNEL_FLAGS + (SANITIZER_FLAGS if SANITIZE in os.environ else ())
    try:
        return ctypes.CDLL(_compiled("gcc", flags, translate(ptx.decode())))._handle
    except Exception:  # the caller is C
        traceback.print_exc()
        return None


def _compiled(compiler, flags, source):
    """The path of a shared library, which is built unless the cache has it."""
    native = [path.read_bytes() for path in (*sorted(NATIVE.iterdir()), FIBERS)]
    key = hashlib.sha256(repr((flags, source, native)).encode()).hexdigest()
    target = CACHE / f"{key[:32]}.so"
    if not target.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:  # others never see half a file
            draft = Path(scratch, target.name)
            tool(
                [compiler, "-shared", "-fPIC", f"-I{NATIVE}", *flags, "-", "-o", draft, "-lm"],
                source,
            )
            draft.replace(target)
    return str(target)


def tool(command, text=""):
    """What a program prints, given some text. It runs without the sanitizer."""
    variables = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    return subprocess.check_output(command, input=text, text=True, env=variables)
