"""The names of CuPy's that the primitives use, for a machine with one small device."""

from types import SimpleNamespace

from .array import Device, asarray, cumsum, empty, full, ndarray, zeros
from .kernel import OPT_IN_SHARED_LIMIT, RawModule

__all__ = ["RawModule", "asarray", "cuda", "cumsum", "empty", "full", "ndarray", "zeros"]

ATTRIBUTES = {"multiprocessors": 2, "shared bytes": OPT_IN_SHARED_LIMIT}


def _resident_blocks(kernel, threads, shared_bytes):
    """Threads and shared memory set the limit, since registers are not counted here."""
    if shared_bytes > kernel.max_dynamic_shared_size_bytes:
        return 0
    return min(2048 // threads, OPT_IN_SHARED_LIMIT // max(shared_bytes, 1), 8)


cuda = SimpleNamespace(
    Device=Device,
    driver=SimpleNamespace(occupancyMaxActiveBlocksPerMultiprocessor=_resident_blocks),
    runtime=SimpleNamespace(
        cudaDevAttrMultiProcessorCount="multiprocessors",
        cudaDevAttrMaxSharedMemoryPerBlockOptin="shared bytes",
        deviceGetAttribute=lambda name, device: ATTRIBUTES[name],
        deviceSynchronize=lambda: None,
    ),
)
