"""Takes in an array that a user holds on a GPU."""

from typing import Any

from roughgpu.backends.config import get_config
from roughgpu.backends.gpu import health
from roughgpu_kernels.table import Array


def adopted(data: Any) -> Array:
    """A CuPy array over the same memory, or a copy on the host if that GPU cannot be used."""
    health.refuse(health.machine_problem())
    import cupy

    _, device = data.__dlpack_device__()
    with cupy.cuda.Device(device):
        array = data if isinstance(data, cupy.ndarray) else cupy.from_dlpack(data)
    if not (problem := health.problem(device)):
        return array
    backend = get_config().backend
    if backend == "cuda":
        health.refuse(problem)
    if backend == "auto":
        health.warn_once(problem)
    with health.using(device):
        return array.get(order="A")
