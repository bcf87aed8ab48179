"""Raw arrays on a GPU: taking in a user's, uploading one, and the kernels that encode them."""

from collections.abc import Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from roughgpu.backends.config import get_config
from roughgpu.backends.gpu import health
from roughgpu_kernels.common.order_keys import from_keys, to_keys
from roughgpu_kernels.table import COUNT, WEIGHT, Array, HostArray, is_on_device, to_device_of

if TYPE_CHECKING:
    from roughgpu_kernels.cuda.ranges import RawColumns


DLPACK_CUDA = (2, 13)  # device and managed memory


def is_gpu_array(data: Any) -> bool:
    """Whether something is an array or a tensor on a GPU, of any library."""
    if not hasattr(data, "__dlpack_device__"):
        return hasattr(data, "__cuda_array_interface__")
    try:
        return data.__dlpack_device__()[0] in DLPACK_CUDA
    except TypeError:  # Arrow's answer for strings and nulls
        return False


def adopted(data: Any) -> Array:
    """A CuPy array over the same memory, or a copy on the host if that GPU cannot be used."""
    device, cupy = current_device(), module()
    if has_dlpack := hasattr(data, "__dlpack_device__"):
        _, device = data.__dlpack_device__()
    elif address := data.__cuda_array_interface__["data"][0]:
        device = cupy.cuda.runtime.pointerGetAttributes(address).device
    with cupy.cuda.Device(device):
        array = (
            cupy.from_dlpack(data) if has_dlpack and not is_on_device(data) else cupy.asarray(data)
        )
    if is_usable(device):
        return array
    with health.using(device):
        return array.get(order="A")


def is_usable(device: int) -> bool:
    """Whether a table can be made on a device. If not, ``cuda`` raises and ``auto`` warns."""
    if not (problem := health.problem(device)):
        return True
    backend = get_config().backend
    if backend == "cuda":
        health.refuse(problem)
    if backend == "auto":
        health.warn_once(problem)
    return False


def current_device() -> int:
    health.refuse(health.machine_problem())
    return module().cuda.runtime.getDevice()


def has_room(n_bytes: int) -> bool:
    """Whether so much can be allocated on the current device."""
    from roughgpu_kernels.cuda import memory

    return memory.free_bytes(n_bytes) >= n_bytes


def uploaded(array: HostArray) -> Array:
    """A copy on the current device. A matrix that lies column by column does so there too."""
    from roughgpu_kernels.cuda.memory import to_device

    return to_device(array.T).T if array.flags.f_contiguous else to_device(array)


def device_number(array: Array) -> int | None:
    return array.device.id if is_on_device(array) else None


def module() -> ModuleType:
    import cupy

    return cupy


def raw_columns(columns: Sequence[tuple[Array, Array | None]]) -> "RawColumns":
    """The kernels that encode columns, each given as its values and any mask of missing cells."""
    from roughgpu_kernels.cuda.ranges import RawColumns

    return RawColumns(columns)


def occurrences(indices: Array, n_values: int, weights: Array | None) -> HostArray:
    """How many rows have each index, by weight, as (n_values,) int64."""
    counts = np.zeros(n_values, COUNT)
    if len(indices):
        if weights is not None:
            weights = module().ascontiguousarray(to_device_of(indices, weights), WEIGHT)
        first, last = to_keys(np.array([[0], [n_values - 1]]).astype(indices.dtype))
        columns = raw_columns([(indices, None)])
        (counted,) = columns.count({0: (first, last)}, n_values.bit_length(), weights)
        counts[from_keys(counted.lows, indices.dtype)] = counted.weights[:, 0]
    return counts
