"""Runs functions on the workers. What they return stays there, unless it is computed."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import dask

from roughgpu.backends.config import Config, config_context
from roughgpu.backends.gpu.sharing import as_worker
from roughgpu.distributed.dask_cluster import Allocation

Remote: TypeAlias = Any
"""A ``dask.delayed`` value."""


class Executor(NamedTuple):
    """The workers of the current Dask client or, without one, this process."""

    config: Config
    size: int
    allocation: Allocation

    @classmethod
    def current(cls, config: Config) -> "Executor":
        from distributed import get_client

        with suppress(ValueError):
            client = get_client()
            return cls(config, max(sum(client.nthreads().values()), 1), Allocation.of(client))
        return cls(config, 1, Allocation(1, {}))

    def call(self, function: Callable[..., Any], *arguments: Remote) -> Remote:
        """Bind other arguments with ``partial``, so that Dask does not look into them."""
        work = _Work(function, self.config, self.allocation)
        return dask.delayed(work, name=None, pure=False, traverse=False)(*arguments)

    def each(
        self, function: Callable[..., Any], values: Iterable[Remote], **options: Any
    ) -> list[Remote]:
        return [self.call(partial(function, **options), value) for value in values]


class _Work:
    def __init__(
        self, function: Callable[..., Any], config: Config, allocation: Allocation
    ) -> None:
        self._function, self._config, self._allocation = function, config, allocation
        self.__name__ = getattr(function, "func", function).__name__.strip("_<>")

    def __call__(self, *arguments: Any) -> Any:
        config = self._allocation.config(self._config)
        with config_context(**config._asdict()), as_worker(self._allocation.rank()):
            return self._function(*arguments)


def compute(values: Sequence[Remote]) -> list[Any]:
    return list(dask.compute(*values, optimize_graph=False))


def persist(values: Sequence[Remote]) -> list[Remote]:
    """The values, worked out and held for as long as they are referred to."""
    return list(dask.persist(*values, optimize_graph=False))
