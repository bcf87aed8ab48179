"""Starts a Dask cluster on this machine, or joins the user's own."""

import importlib
import logging
import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import Any

from roughgpu.config import Config
from roughgpu.errors import BackendError, InputError, require_extra

LOOPBACK = "127.0.0.1"


def asked_for(
    workers: int | None, gpus: bool, scheduler: str | None
) -> AbstractContextManager[Any] | None:
    """What gives a client once it is entered, or ``None`` if no cluster is asked for."""
    if (workers is not None) + gpus + (scheduler is not None) > 1:
        raise InputError("Give only one of --workers, --gpus and --scheduler.")
    if workers is None and scheduler is None and not gpus:
        return None
    require_extra("Work on several workers", "dask", ["distributed"])
    if gpus:
        require_extra("--gpus", "dask-cuda", ["dask_cuda"])
    return _client(workers, gpus, scheduler)


@contextmanager
def _client(workers: int | None, gpus: bool, scheduler: str | None) -> Iterator[Any]:
    import distributed
    from distributed.gc import disable_gc_diagnosis

    # The scheduler and each worker also serve HTTP, on every interface unless told otherwise.
    private = {
        "host": LOOPBACK,
        "dashboard_address": f"{LOOPBACK}:0",
        "worker_dashboard_address": f"{LOOPBACK}:0",
        "scheduler_kwargs": {"dashboard": False},
        "threads_per_worker": 1,
        "silence_logs": logging.CRITICAL,
    }
    with ExitStack() as stack:
        if scheduler is None:
            start = partial(distributed.LocalCluster, n_workers=workers)
            if gpus:
                start = importlib.import_module("dask_cuda").LocalCUDACluster
            # Workers inherit this, and so leave a Ctrl-C to the command, which closes them.
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            try:
                scheduler = stack.enter_context(start(**private))
                disable_gc_diagnosis(force=True)  # whose callback would swallow a Ctrl-C
            finally:
                signal.signal(signal.SIGINT, handler)
        try:
            client = stack.enter_context(distributed.Client(scheduler))
            client.wait_for_workers(1, timeout=client._timeout)
        except (OSError, ValueError) as error:
            raise BackendError(
                f"The Dask scheduler at {scheduler} cannot be used: {error}\n"
                "Check its address, and that it runs and has workers."
            ) from None
        yield client


def slots_a_host(client: Any) -> int:
    """The most tasks that one machine runs at once."""
    slots: Counter[str] = Counter()
    for address, n_threads in client.nthreads().items():
        slots[address.rpartition(":")[0]] += n_threads
    return max(slots.values(), default=1)


def fair_config(config: Config, slots: int) -> Config:
    """On a worker, the settings with its share of the cores."""
    from dask.system import CPU_COUNT

    return config._replace(threads=config.threads or max(CPU_COUNT // slots, 1))
