"""Which GPU a process takes, when several workers on one machine see the same ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_rank: ContextVar[int] = ContextVar("roughgpu_rank", default=0)


@contextmanager
def as_worker(rank: int) -> Iterator[None]:
    """Do the work of the worker with this place, from 0, among those that see the same GPUs."""
    token = _rank.set(rank)
    try:
        yield
    finally:
        _rank.reset(token)


def is_left_out() -> bool:
    """Whether the workers before this one have taken every GPU."""
    from roughgpu_kernels.cuda import device

    return _rank.get() >= device.count()


def assigned_device() -> int:
    """The workers take the devices in turn. The first has the current one, as any process has."""
    from roughgpu_kernels.cuda import device

    if not (rank := _rank.get()):
        return device.current()
    device.settle()
    return rank % device.count()
