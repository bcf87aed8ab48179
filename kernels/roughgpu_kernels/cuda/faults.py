"""The ways in which CuPy and Numba fail, as three kinds that a caller can act on. Needs no CuPy."""

from collections.abc import Iterator
from contextlib import contextmanager

OUT_OF_MEMORY = 2
"""The status of that error, in the driver and in the runtime."""


class DeviceMemoryError(MemoryError):
    """The device has too little memory left. It may have enough later."""


class CudaError(RuntimeError):
    """CUDA refused a call, or a kernel did not compile or crashed."""


class NumbaCudaError(CudaError):
    """Numba CUDA could not be imported, or could not compile or launch a kernel."""


@contextmanager
def cupy_faults() -> Iterator[None]:
    """Turns CuPy's errors into the kinds above. Any other error is ours, and passes."""
    from cupy import cuda

    try:
        yield
    except cuda.memory.OutOfMemoryError as error:
        raise DeviceMemoryError(str(error)) from None
    except (cuda.runtime.CUDARuntimeError, cuda.driver.CUDADriverError) as error:
        kind = DeviceMemoryError if error.status == OUT_OF_MEMORY else CudaError
        raise kind(first_line(error)) from error
    except (cuda.compiler.CompileException, cuda.nvrtc.NVRTCError) as error:
        raise CudaError(first_line(error)) from error


@contextmanager
def numba_faults() -> Iterator[None]:
    """For calls into Numba CUDA alone. Each library beneath it has errors of its own types."""
    try:
        yield
    except Exception as error:
        kind = DeviceMemoryError if getattr(error, "code", 0) == OUT_OF_MEMORY else NumbaCudaError
        raise kind(first_line(error)) from error


def first_line(error: BaseException) -> str:
    """The first line of a message that says something, without its full stop."""
    lines = (line.strip().rstrip(".") for line in str(error).splitlines())
    return next((line for line in lines if any(map(str.isalpha, line))), type(error).__name__)
