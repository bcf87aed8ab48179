"""The state of each part that the ``cuda`` backend stands on. No part is taken on trust."""

import ctypes
import importlib
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import NamedTuple

from roughgpu.backends.gpu import check
from roughgpu.errors import BackendError, BackendWarning, GpuError
from roughgpu.formatting import pluralize
from roughgpu_kernels.cuda.faults import (
    CudaError,
    DeviceMemoryError,
    NumbaCudaError,
    cupy_faults,
    first_line,
)

DRIVER, CUPY, GPU, KERNELS, NUMBA, CHECK = PARTS = (
    "driver",
    "CuPy",
    "GPU",
    "CUDA C++",
    "Numba CUDA",
    "check",
)
"""Each needs those before it."""

INSTALL = 'pip install ".[cuda13]" in a clone of roughgpu, or ".[cuda12]" for a CUDA 12 driver'
NEEDS = f"It needs an NVIDIA GPU with its driver, and {INSTALL}."
REPAIR = f"Repair it with {INSTALL}."
RECHECK = "Update the driver or roughgpu. roughgpu selftest checks the GPU again."


class Part(NamedTuple):
    name: str
    state: str
    """What was found, as a version or an error."""
    cure: str | None = None
    """``None`` if the part works."""

    @property
    def reason(self) -> str:
        return f"{self.state}.\n{self.cure}"


NO_DRIVER = Part(DRIVER, "there is no NVIDIA driver", NEEDS)
NO_GPU = Part(GPU, "no GPU is visible", NEEDS)
FORKED = Part(GPU, "this process was forked after CUDA had started", "Start it with spawn.")
FULL = Part(GPU, "the GPU has too little free memory to start on", "Free some, and try again.")

_problems: dict[int, Part | None] = {}
"""For each device that this process has tried, the part that does not work."""
_told: set[str] = set()


def problem(device: int | None = None) -> Part | None:
    """The first part that keeps us from using a device, by default the current one.

    Numba CUDA is slow to import, so once a check has passed, only its next use tries it again.
    """
    if found := machine_problem():
        return found
    device = _or_current(device)
    if device not in _problems:
        found = _first_problem(_device_parts(device, (KERNELS, CHECK)))
        if found == FULL:  # which may pass
            return found
        _problems[device] = found
    return _problems[device]


def machine_problem() -> Part | None:
    """The same, of the parts that all devices share. It starts no context on any."""
    parts, process = _machine_parts()
    return _first_problem(parts) or (None if process == os.getpid() else FORKED)


def survey(names: Sequence[str] = (KERNELS, NUMBA, CHECK)) -> list[Part]:
    """The machine's parts and some of the current device's, up to the first that does not work."""
    parts, _ = _machine_parts()
    if found := machine_problem():
        return [*parts[: PARTS.index(found.name)], found]
    return [*parts, *_device_parts(_or_current(None), names)]


def problem_before_check() -> Part | None:
    return _first_problem(survey((KERNELS, NUMBA)))


def recheck() -> list[str]:
    """Check the current device's kernels again, whatever is remembered. Gives what differs."""
    refuse(problem_before_check())
    _problems.pop(device := _or_current(None), None)
    with using(device):
        return check.failures(afresh=True)


def distrust(failures: list[str]) -> None:
    """Remember that the current device gave wrong answers, in this process and for later ones."""
    check.remember(failures)
    _problems.pop(_or_current(None), None)


def refuse(found: Part | None) -> None:
    if found:
        raise BackendError(f"The cuda backend cannot run: {found.reason}")


def warn_once(found: Part) -> None:
    """Say why ``auto`` passes over a GPU. A machine without one has nothing to be told."""
    if found not in (NO_DRIVER, NO_GPU) and found.state not in _told:
        _told.add(found.state)
        warnings.warn(f"Using cpu and not the GPU: {found.reason}", BackendWarning, stacklevel=2)


@contextmanager
def using(device: int) -> Iterator[None]:
    """Work on a device. After a fault of CUDA's, this process does not trust the device again."""
    from roughgpu_kernels.cuda.device import selected

    try:
        with cupy_faults(), selected(device):
            yield
    except CudaError as error:
        found = _problems[device] = _failed(error)
        raise GpuError(f"The cuda backend cannot run: {found.reason}") from error


@cache
def _machine_parts() -> tuple[list[Part], int]:
    """With the process that looked, since a fork leaves CUDA unusable in the child."""
    return _until_failure(_driver, _cupy, _gpus), os.getpid()


def _driver() -> Part:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return NO_DRIVER
    return Part(DRIVER, "installed")


def _cupy() -> Part:
    try:
        return Part(CUPY, importlib.import_module("cupy").__version__)
    except Exception as error:  # a missing package or library each has its own type
        return Part(CUPY, f"CuPy cannot be imported: {first_line(error)}", NEEDS)


def _gpus() -> Part:
    from roughgpu_kernels.cuda import device

    try:
        with cupy_faults():
            count, version = device.count(), device.driver_version()
    except (CudaError, DeviceMemoryError) as error:
        return Part(GPU, f"CUDA cannot start: {error}", NEEDS)
    return Part(GPU, f"{pluralize(count, 'device')}, {version}") if count else NO_GPU


def _device_parts(number: int, names: Sequence[str]) -> list[Part]:
    from roughgpu_kernels.cuda import device
    from roughgpu_kernels.cuda.backend import all_pairs

    def kernels() -> Part:
        device.probe()
        return Part(KERNELS, f"compiles with {device.compiler_version()}")

    def numba() -> Part:
        all_pairs().probe()
        return Part(NUMBA, "compiles")

    def agreement() -> Part:
        if failures := check.failures():
            more = f", and {len(failures) - 1:,} more" if failures[1:] else ""
            return Part(
                CHECK, f"its kernels fail their check against numpy: {failures[0]}{more}", RECHECK
            )
        return Part(CHECK, "the kernels agree with numpy")

    def tried(step: Callable[[], Part]) -> Part:
        try:
            with cupy_faults(), device.selected(number):
                return step()
        except DeviceMemoryError:
            return FULL
        except Exception as error:  # CuPy tells of a missing compiler or header in several ways
            return _failed(error)

    steps = {KERNELS: kernels, NUMBA: numba, CHECK: agreement}
    return _until_failure(*(partial(tried, steps[name]) for name in names))


def _failed(error: Exception) -> Part:
    if isinstance(error, NumbaCudaError):
        return Part(NUMBA, f"Numba CUDA does not work: {error}", REPAIR)
    return Part(KERNELS, f"CuPy cannot compile or run a kernel: {first_line(error)}", REPAIR)


def _until_failure(*steps: Callable[[], Part]) -> list[Part]:
    parts = []
    for step in steps:
        parts.append(step())
        if parts[-1].cure:
            break
    return parts


def _first_problem(parts: list[Part]) -> Part | None:
    return parts[-1] if parts[-1].cure else None


def _or_current(device: int | None) -> int:
    from roughgpu_kernels.cuda.device import current

    return current() if device is None else device
