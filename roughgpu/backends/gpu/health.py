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
from roughgpu.backends.gpu.rates import Rates
from roughgpu.errors import BackendError, BackendWarning, GpuError
from roughgpu.formatting import pluralize
from roughgpu_kernels.cuda.faults import (
    CudaError,
    DeviceMemoryError,
    NumbaCudaError,
    cupy_faults,
    first_line,
)

PARTS = "driver", "CuPy", "GPU", "CUDA C++", "Numba CUDA", "check"
"""Each part needs those before it."""
DRIVER, CUPY, GPU, KERNELS, NUMBA, CHECK = PARTS

INSTALL = 'pip install ".[cuda13]" in a clone of roughgpu, or ".[cuda12]" for a CUDA 12 driver'
NEEDS = f"It needs an NVIDIA GPU with its driver, and {INSTALL}."
REPAIR = f"Repair it with {INSTALL}."
RECHECK = "Update the driver or roughgpu. roughgpu selftest checks the GPU again."


class Component(NamedTuple):
    name: str
    state: str
    """What was found, as a version or an error."""
    cure: str | None = None
    """``None`` if the part works."""

    @property
    def reason(self) -> str:
        return f"{self.state}.\n{self.cure}"


NO_DRIVER = Component(DRIVER, "there is no NVIDIA driver", NEEDS)
NO_GPU = Component(GPU, "no GPU is visible", NEEDS)
FORKED = Component(GPU, "this process was forked after CUDA had started", "Start it with spawn.")
FULL = Component(GPU, "the GPU has too little free memory to start on", "Free some, and try again.")

_problems: dict[int, Component | None] = {}
"""For each device that this process has tried, the part that does not work."""
_told: set[str] = set()


def problem(device: int | None = None) -> Component | None:
    """The first part that keeps us from using a device, by default the current one.

    Numba CUDA is slow to import, so once a check has passed, only its next use tries it again.
    """
    if fault := machine_problem():
        return fault
    device = _or_current(device)
    if device not in _problems:
        fault = _first_problem(_device_parts(device, (KERNELS, CHECK)))
        if fault == FULL:  # which may pass
            return fault
        _problems[device] = fault
    return _problems[device]


def machine_problem() -> Component | None:
    """The first failing part of those that all devices share. It starts no context on any."""
    parts, process = _machine_parts()
    return _first_problem(parts) or (None if process == os.getpid() else FORKED)


@cache
def has_driver() -> bool:
    """Unlike the other questions, this one imports nothing and is answered at once."""
    return _driver() != NO_DRIVER


def is_started() -> bool:
    """Whether this process has run a kernel on any device."""
    return None in _problems.values()


@cache
def rates(device: int) -> Rates | None:
    """What the check has measured on a device that works."""
    with using(device):
        outcome = check.remembered()
    return outcome.rates if outcome else None


def survey(names: Sequence[str] = (KERNELS, NUMBA, CHECK)) -> list[Component]:
    """The machine's parts and some of the current device's, up to the first that does not work."""
    parts, _ = _machine_parts()
    if fault := machine_problem():
        return [*parts[: PARTS.index(fault.name)], fault]
    return [*parts, *_device_parts(_or_current(None), names)]


def problem_before_check() -> Component | None:
    return _first_problem(survey((KERNELS, NUMBA)))


def recheck() -> list[str]:
    """Check the current device's kernels again, whatever is remembered. Gives what differs."""
    refuse(problem_before_check())
    _problems.pop(device := _or_current(None), None)
    rates.cache_clear()
    with using(device):
        return check.failures(afresh=True)


def distrust(failures: list[str]) -> None:
    """Remember that the current device gave wrong answers, in this process and for later ones."""
    check.remember(check.Outcome(failures))
    _problems.pop(_or_current(None), None)


def refuse(fault: Component | None) -> None:
    if fault:
        raise BackendError(f"The cuda backend cannot run: {fault.reason}")


def warn_once(fault: Component) -> None:
    """Say why ``auto`` passes over a GPU. A machine without one has nothing to be told."""
    if fault not in (NO_DRIVER, NO_GPU) and fault.state not in _told:
        _told.add(fault.state)
        warnings.warn(f"Using cpu and not the GPU: {fault.reason}", BackendWarning, stacklevel=2)


@contextmanager
def using(device: int) -> Iterator[None]:
    """Work on a device. After a fault of CUDA's, this process does not trust the device again."""
    from roughgpu_kernels.cuda.device import selected

    try:
        with cupy_faults(), selected(device):
            yield
    except CudaError as error:
        fault = _problems[device] = _failed(error)
        raise GpuError(f"The cuda backend cannot run: {fault.reason}") from error


@cache
def _machine_parts() -> tuple[list[Component], int]:
    """The parts that all devices share, and the id of the process that examined them.

    A fork leaves CUDA unusable in the child, which the id reveals.
    """
    return _until_failure(_driver, _cupy, _gpus), os.getpid()


def _driver() -> Component:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return NO_DRIVER
    return Component(DRIVER, "installed")


def _cupy() -> Component:
    try:
        return Component(CUPY, importlib.import_module("cupy").__version__)
    except Exception as error:  # a missing package or library each has its own type
        return Component(CUPY, f"CuPy cannot be imported: {first_line(error)}", NEEDS)


def _gpus() -> Component:
    from roughgpu_kernels.cuda import device

    try:
        with cupy_faults():
            count, version = device.count(), device.driver_version()
    except (CudaError, DeviceMemoryError) as error:
        return Component(GPU, f"CUDA cannot start: {error}", NEEDS)
    return Component(GPU, f"{pluralize(count, 'device')}, {version}") if count else NO_GPU


def _device_parts(number: int, names: Sequence[str]) -> list[Component]:
    from roughgpu_kernels.cuda import device
    from roughgpu_kernels.cuda.pairs import all_pairs

    def kernels() -> Component:
        device.probe()
        return Component(KERNELS, f"compiles with {device.compiler_version()}")

    def numba() -> Component:
        all_pairs().probe()
        return Component(NUMBA, "compiles")

    def agreement() -> Component:
        if failures := check.failures():
            more = f", and {len(failures) - 1:,} more" if failures[1:] else ""
            state = f"its kernels fail their check against numpy: {failures[0]}{more}"
            return Component(CHECK, state, RECHECK)
        return Component(CHECK, "the kernels agree with numpy")

    def tried(step: Callable[[], Component]) -> Component:
        try:
            with cupy_faults(), device.selected(number):
                return step()
        except DeviceMemoryError:
            return FULL
        except Exception as error:  # CuPy tells of a missing compiler or header in several ways
            return _failed(error)

    steps = {KERNELS: kernels, NUMBA: numba, CHECK: agreement}
    return _until_failure(*(partial(tried, steps[name]) for name in names))


def _failed(error: Exception) -> Component:
    if isinstance(error, NumbaCudaError):
        return Component(NUMBA, f"Numba CUDA does not work: {error}", REPAIR)
    return Component(KERNELS, f"CuPy cannot compile or run a kernel: {first_line(error)}", REPAIR)


def _until_failure(*steps: Callable[[], Component]) -> list[Component]:
    parts = []
    for step in steps:
        parts.append(step())
        if parts[-1].cure:
            break
    return parts


def _first_problem(parts: list[Component]) -> Component | None:
    return parts[-1] if parts[-1].cure else None


def _or_current(device: int | None) -> int:
    from roughgpu_kernels.cuda.device import current

    return current() if device is None else device
