"""Chooses a backend and runs a job on it. Under ``auto``, a GPU that fails gives way to ``cpu``."""

from collections.abc import Callable
from typing import TypeVar

from roughgpu.backends import choice
from roughgpu.backends.config import Config
from roughgpu.backends.costs import Work
from roughgpu.backends.gpu import health, residence, sharing
from roughgpu.backends.sparse.table import SparseTable
from roughgpu.errors import BackendError
from roughgpu.utils import progress
from roughgpu_kernels.cuda.faults import DeviceMemoryError
from roughgpu_kernels.interface import Backend, LocalCounts
from roughgpu_kernels.reference import NumpyBackend
from roughgpu_kernels.table import EncodedTable, to_host

R = TypeVar("R")

ONE_PASS = Work()


def run(
    job: Callable[[Backend], R], table: EncodedTable, config: Config, work: Work = ONE_PASS
) -> tuple[R, str]:
    """Do a job on the backend that the settings ask for. Returns its result and that backend.

    A job that fails on a GPU may be begun again on ``cpu``, so it must give the same result the
    second time.
    """
    table = table.dense()
    name = choice.take(work, table, config) if config.backend == "auto" else config.backend
    if name == "cuda":
        try:
            return _run_on_cuda(job, table, work.room), name
        except BackendError:
            if config.backend == "cuda":
                raise
        if problem := health.machine_problem() or health.problem(_device_for(table)):
            health.warn_once(problem)
        name = "cpu"
    if table.on_device:
        with health.using(table.codes.device.id):  # a crash there takes the table with it
            table = table.moved(to_host)
    return job(load(name, table, config)), name


def run_local(
    job: Callable[[LocalCounts], R], table: EncodedTable, config: Config, work: Work
) -> tuple[R, str]:
    """As ``run``, for a job that a sparse table does as it is. Its backend is named "sparse".

    A job that compares pairs of rows still gets the dense table.
    """
    if work.pairs or not isinstance(table, SparseTable):
        return run(job, table, config, work)
    require("cpu")
    from roughgpu.backends.sparse.counts import SparseCounts

    return job(SparseCounts(table, choice.cpu_threads(config))), "sparse"


def load(name: str, table: EncodedTable, config: Config) -> Backend:
    """The named backend, holding the table."""
    table = table.dense()
    if name == "numpy":
        return NumpyBackend(table)
    if name == "cuda":
        return _run_on_cuda(lambda backend: backend, table, 0)
    progress.report("Starting the cpu backend")
    require(name)
    from roughgpu_kernels.cpu.backend import CpuBackend

    return CpuBackend(table, choice.cpu_threads(config))


def require(name: str) -> None:
    if problem := why_unavailable(name):
        raise BackendError(f"The {name} backend cannot run: {problem}")


def why_unavailable(name: str) -> str | None:
    """What keeps a backend from running here, with the cure; ``None`` if it can run."""
    if name == "cuda":
        problem = health.problem()
        return problem.reason if problem else None
    return choice.why_not_cpu() if name == "cpu" else None


def _device_for(table: EncodedTable) -> int:
    holder = residence.device_holding(table)
    return sharing.assigned_device() if holder is None else holder


def _run_on_cuda(job: Callable[[Backend], R], table: EncodedTable, room: int) -> R:
    progress.report("Starting the cuda backend")
    health.refuse(health.machine_problem())
    health.refuse(health.problem(device := _device_for(table)))
    try:
        return _on_device(job, table, room, device)
    except DeviceMemoryError:
        pass  # until this block ends, the error holds the arrays of the job
    residence.unload(table, device)
    raise BackendError(
        "The GPU ran out of memory during the work, though it had enough at the start. Another "
        "program may be using it. Use the cpu backend, or free GPU memory."
    )


def _on_device(job: Callable[[Backend], R], table: EncodedTable, room: int, device: int) -> R:
    with health.using(device), residence.loaded(table, room) as backend:
        return job(backend)
