"""What the machine's GPUs are, and whether a kernel runs on one at all."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import cupy as cp
import numpy as np

from roughgpu_kernels.cuda.launch import launch

NO_DEVICE = 100
"""The status with which the runtime answers when it sees no GPU."""

_settles = threading.Event()


class Device(NamedTuple):
    name: str
    capability: str
    memory: int
    uuid: str


def count() -> int:
    try:
        return cp.cuda.runtime.getDeviceCount()
    except cp.cuda.runtime.CUDARuntimeError as error:
        if error.status == NO_DEVICE:
            return 0
        raise


def current() -> int:
    return cp.cuda.runtime.getDevice()


def selected(number: int) -> cp.cuda.Device:
    """A context within which that device is the current one."""
    if _settles.is_set() and not cp.cuda.driver.ctxGetCurrent():
        cp.cuda.Device(number).use()
    return cp.cuda.Device(number)


def settle() -> None:
    """From now on, a thread that has not used CUDA stays on the first device that it selects.

    Going back to device 0 would start a context there, which takes hundreds of megabytes.
    """
    _settles.set()


def wait() -> None:
    """Wait until the current stream has done all that it was given."""
    cp.cuda.get_current_stream().synchronize()


def described(number: int) -> Device:
    properties = cp.cuda.runtime.getDeviceProperties(number)
    capability = f"{properties['major']}.{properties['minor']}"
    name, uuid = properties["name"].decode(), properties["uuid"].hex()
    return Device(name, capability, properties["totalGlobalMem"], uuid)


def driver_version() -> str:
    """The CUDA release that the driver is for and, where Linux tells it, the driver's own."""
    major, minor = divmod(cp.cuda.runtime.driverGetVersion() // 10, 100)
    version = f"CUDA {major}.{minor}"
    with suppress(OSError):
        version += ", driver " + Path("/sys/module/nvidia/version").read_text().strip()
    return version


def compiler_version() -> str:
    return "NVRTC {}.{}".format(*cp.cuda.nvrtc.getVersion())


def probe() -> None:
    """Compile and run one of CuPy's kernels and one of ours, or raise.

    A device can be visible while NVRTC, or a header that CuPy's kernels include, is missing.
    """
    places = cp.full(1, 1, np.uint32)
    launch("read_slots", (1, 1), 32, cp.zeros(2, np.uint32), 1, places)
    places.get()
