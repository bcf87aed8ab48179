"""The names of CuPy's that the primitives use, for a machine with one small device."""

from types import SimpleNamespace

from .array import Device, asarray, cumsum, empty, full, ndarray, zeros
from .kernel import RawModule

__all__ = ["RawModule", "asarray", "cuda", "cumsum", "empty", "full", "ndarray", "zeros"]

MULTIPROCESSORS = 2

cuda = SimpleNamespace(
    Device=Device,
    runtime=SimpleNamespace(
        cudaDevAttrMultiProcessorCount="multiprocessors",
        deviceGetAttribute=lambda name, device: {"multiprocessors": MULTIPROCESSORS}[name],
        deviceSynchronize=lambda: None,
    ),
)
