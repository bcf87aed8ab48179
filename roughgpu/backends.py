"""Chooses a backend, and keeps a table on the device once it is there."""

import sys
from collections.abc import Callable
from functools import cache
from typing import TypeVar
from weakref import WeakKeyDictionary

from roughgpu import progress
from roughgpu.config import Config
from roughgpu.errors import BackendError
from roughgpu.wording import size
from roughgpu_kernels.encoded import EncodedTable, RemoteTable
from roughgpu_kernels.protocol import Backend
from roughgpu_kernels.reference import NumpyBackend

R = TypeVar("R")

# ``auto`` goes by work: the cells of the table, times the passes that the method makes.
CPU_WORK = 20_000_000
"""What ``numpy`` gets through while Numba loads its compiled kernels, by ``make targets``."""
CUDA_WORK = 2_000_000_000
"""What ``cpu`` gets through while CUDA starts and the table is copied. An estimate."""

INSTALL_CUDA = 'pip install ".[cuda13]" in a clone of roughgpu, or ".[cuda12]" for a CUDA 12 driver'

_on_device: WeakKeyDictionary[EncodedTable, Backend] = WeakKeyDictionary()


def run(
    job: Callable[[Backend], R],
    table: EncodedTable,
    config: Config,
    passes: int = 1,
    is_serial: bool = False,
) -> tuple[R, str]:
    """Do a job on the backend that the settings ask for. Returns its result and that backend.

    A serial job has very many short steps, for each of which the host would wait for a GPU.
    """
    if isinstance(table, RemoteTable):
        return job(table.backend(config)), "dask"
    name = config.backend
    if name == "auto":
        name = _fastest(table, passes, is_serial)
    if name == "cuda":
        try:
            return _run_on_cuda(job, table), name
        except BackendError:
            if config.backend == "cuda":
                raise
            name = "cpu"
    return job(load(name, table, config)), name


def load(name: str, table: EncodedTable, config: Config) -> Backend:
    """The named backend, holding the table."""
    if name == "numpy":
        return NumpyBackend(table)
    progress.report(f"Starting the {name} backend")
    require(name)
    if name == "cpu":
        from roughgpu_kernels.cpu.backend import CpuBackend

        return CpuBackend(table, cpu_threads(config))

    from roughgpu_kernels.cuda import device
    from roughgpu_kernels.cuda.backend import CudaBackend

    if table not in _on_device:
        if device.needed_bytes(table) > device.free_bytes(table):
            raise _too_large(table)
        _on_device[table] = CudaBackend(table)
    return _on_device[table]


def prefers_cpu(work: int, config: Config) -> bool:
    """Whether to use compiled kernels for work on the host, their start-up counted."""
    if config.backend in ("numpy", "cpu"):
        return config.backend == "cpu"
    started = "roughgpu_kernels.cpu.jit" in sys.modules
    return (started or work >= CPU_WORK) and not why_unavailable("cpu")


def cpu_threads(config: Config) -> int:
    from roughgpu_kernels.cpu.threads import default_threads

    return config.threads or default_threads()


def require(name: str) -> None:
    if problem := why_unavailable(name):
        raise BackendError(f"The {name} backend cannot run: {problem}")


@cache
def why_unavailable(name: str) -> str | None:
    """What keeps a backend from running here, with the cure; ``None`` if it can run."""
    try:
        if name == "cpu":
            import numba  # noqa: F401
        elif name == "cuda":
            from roughgpu_kernels.cuda import device

            device.probe()
    except Exception as error:  # a missing driver, library or compiler each has its own type
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        if name == "cpu":
            return f"{cause}.\nRepair it with pip install --upgrade numba."
        return f"{cause}.\nIt needs an NVIDIA GPU with its driver, and {INSTALL_CUDA}."
    return None


def _fastest(table: EncodedTable, passes: int, is_serial: bool) -> str:
    work = table.n_rows * max(len(table.sizes), 1) * passes
    if not is_serial and (table.on_device or table in _on_device or work >= CUDA_WORK):
        return "cuda"
    return "cpu" if prefers_cpu(work, Config()) else "numpy"


def _run_on_cuda(job: Callable[[Backend], R], table: EncodedTable) -> R:
    try:
        return job(load("cuda", table, Config()))
    except MemoryError:
        _on_device.pop(table, None)
    raise _too_large(table)  # out here, the arrays of the failed job have been freed


def _too_large(table: EncodedTable) -> BackendError:
    from roughgpu_kernels.cuda import device

    return BackendError(
        f"The table needs {size(device.needed_bytes(table))} on the GPU, which has "
        f"{size(device.free_bytes(table))} free. Use the cpu backend, or free GPU memory."
    )
