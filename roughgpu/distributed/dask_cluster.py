"""Starts a Dask cluster on this machine, or joins the user's own."""

import atexit
import gc
import importlib
import logging
import os
import signal
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from roughgpu.backends import dispatch
from roughgpu.backends.config import Config, get_config
from roughgpu.errors import BackendError, InputError, require_extra
from roughgpu.utils import progress
from roughgpu_kernels.cuda.faults import first_line
from roughgpu_kernels.runtime.threads import default_threads

LOOPBACK = "127.0.0.1"
PATIENCE = 300
"""A cluster that has had no worker for so many seconds is given up."""
TRIM_THRESHOLD = "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_"

_visible_gpus = WeakKeyDictionary[Any, dict[str, str | None]]()
"""For each client, the ``CUDA_VISIBLE_DEVICES`` of the workers that it has asked."""


def backend_for(gpus: bool, backend: str | None) -> str | None:
    """The backend of a command with these options."""
    if not gpus:
        return backend
    if backend is not None and get_config(backend=backend).backend not in ("auto", "cuda"):
        raise InputError(f"--gpus means the cuda backend, not {backend}. Leave one of them out.")
    return "cuda"


def asked_for(
    workers: int | None, gpus: bool, scheduler: str | None
) -> AbstractContextManager[Any] | None:
    """A context manager that gives a client, or ``None`` if no cluster is asked for."""
    if (workers is not None) + gpus + (scheduler is not None) > 1:
        raise InputError("Give only one of --workers, --gpus and --scheduler.")
    if workers is None and scheduler is None and not gpus:
        return None
    if gpus:
        dispatch.require("cuda")
        require_extra("--gpus", "dask-cuda", ["distributed", "dask_cuda"])
    modules = ["distributed", "cryptography"] if scheduler is None else ["distributed"]
    require_extra("Work on several workers", "dask", modules)
    return _started(workers) if scheduler is None else _joined(scheduler)


def dask_setup(server: Any) -> None:
    """Close the HTTP port of a scheduler or worker that has this module as a preload.

    Dask has no option to leave it out, and asks for no credentials there, even under TLS.
    """
    server.http_server.stop()
    atexit.register(gc.freeze)  # the command would else wait for each worker's last collection


@contextmanager
def _started(workers: int | None) -> Iterator[Any]:
    """The only client of a new cluster, which has so many workers, or one for each GPU."""
    import dask
    import distributed
    from distributed.gc import disable_gc_diagnosis

    options = {
        "security": distributed.Security.temporary(),
        "host": LOOPBACK,
        "dashboard_address": f"{LOOPBACK}:0",
        "worker_dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "preload": _preloads("scheduler")},
        "preload": _preloads("worker"),
        "threads_per_worker": 1,
        "silence_logs": logging.CRITICAL,
    }
    with ExitStack() as stack:
        # So there is nothing to serve in the moment before the ports close.
        routes = [f"distributed.{role}.http.routes" for role in ("scheduler", "worker")]
        stack.enter_context(dask.config.set({name: [] for name in routes}))
        # Dask's own value makes each temporary array take fresh pages from the system.
        stack.enter_context(dask.config.set({TRIM_THRESHOLD: None}))
        with _ignoring_ctrl_c():
            cluster = stack.enter_context(
                _gpu_cluster(**options)
                if workers is None
                else distributed.LocalCluster(n_workers=workers, **options)
            )
            disable_gc_diagnosis(force=True)  # whose callback would swallow a Ctrl-C
        yield stack.enter_context(distributed.Client(cluster))


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Workers inherit this, and so leave a Ctrl-C to the command, which closes them."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # no other may set a handler
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            stack.callback(signal.signal, signal.SIGINT, handler)
        yield


def _preloads(role: str) -> list[str]:
    """The modules to preload: this one, and then any that Dask's settings name."""
    import dask

    return [__name__, *dask.config.get(f"distributed.{role}.preload")]


@contextmanager
def _joined(address: str) -> Iterator[Any]:
    """A client of the user's cluster, with the credentials in Dask's settings."""
    import distributed

    with ExitStack() as stack:
        try:
            if "://" not in address and distributed.Security().require_encryption:
                address = f"tls://{address}"
            client = stack.enter_context(distributed.Client(address))
            _wait_for_worker(client)
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise BackendError(
                f"The Dask scheduler at {address} cannot be used: {first_line(error)}.\n"
                "Check that it runs and gets workers. With TLS, its address starts with tls://, "
                "and Dask's settings under distributed.comm.tls name the credentials."
            ) from None
        yield client


def _wait_for_worker(client: Any) -> None:
    """An adaptive cluster starts a worker only once it has a task, so it is given an empty one."""
    if not client.nthreads():
        progress.report("Waiting for a worker")
        client.submit(int, pure=False).result(PATIENCE)


def _gpu_cluster(**options: Any) -> Any:
    try:
        return importlib.import_module("dask_cuda").LocalCUDACluster(**options)
    except Exception as error:  # NVML, CUDA and Dask raise different types
        raise BackendError(
            f"dask-cuda cannot start a worker for each GPU: {first_line(error)}.\n"
            "Check that nvidia-smi lists the GPUs, or use --workers N with --backend cuda."
        ) from None


class Allocation(NamedTuple):
    """How the workers of a cluster divide the cores and the GPUs of their machines."""

    slots: int
    """The largest number of tasks that one machine runs at once."""
    rivals: Mapping[str, list[str]]
    """For each worker's address, the addresses on its machine that see the same GPUs."""

    @classmethod
    def of(cls, client: Any) -> "Allocation":
        slots, groups = Counter[str](), defaultdict[Any, list[str]](list)
        threads, visible = client.nthreads(), _visible_gpus.setdefault(client, {})
        if new := [address for address in threads if address not in visible]:
            visible |= client.run(os.getenv, "CUDA_VISIBLE_DEVICES", workers=new, on_error="ignore")
        for address, n_threads in sorted(threads.items()):
            host = address.rpartition(":")[0]
            slots[host] += n_threads
            groups[host, visible.get(address)].append(address)
        rivals = {address: group for group in groups.values() for address in group}
        return cls(max(slots.values(), default=1), rivals)

    def config(self, asked: Config) -> Config:
        """On a worker, the settings with its part of the cores."""
        return asked._replace(threads=asked.threads or max(default_threads() // self.slots, 1))

    def rank(self, child: int = 0) -> int:
        """On a worker, the rank by which it, or one of its child processes, is assigned a GPU.

        A worker that joined after the cores and GPUs were divided has rank 0.
        """
        from distributed import get_worker

        try:
            address = get_worker().address
        except ValueError:  # the task runs in the client's own process
            return 0
        rivals = self.rivals.get(address, [address])
        return child * len(rivals) + rivals.index(address)
