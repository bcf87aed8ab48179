"""The child process that reads and reduces the tables of a batch, one at a time.

It writes no result itself, and ends as soon as its parent does, so a killed batch leaves no
writer behind. Its one argument is the handle of its connection to the parent.
"""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from time import perf_counter
from typing import cast

import roughgpu as rg
from roughgpu.backends.gpu.sharing import as_worker
from roughgpu.batch.results import checksum, is_unchanged, stamped
from roughgpu.batch.tasks import READY, JobOutcome, StepError, Task
from roughgpu.errors import GpuError
from roughgpu.reducts.methods import MethodName


def _serve(connection: Connection) -> None:
    connection.send(READY)
    while True:
        task = connection.recv()
        try:
            with rg.config_context(**task.config._asdict()), as_worker(task.rank):
                for message in _steps(task):
                    connection.send(message)
        except MemoryError:
            connection.send(StepError("Out of memory.", is_fatal=False))
        except rg.RoughGPUError as error:
            connection.send(StepError(str(error), is_fatal=isinstance(error, GpuError)))
        except BaseException as error:  # a panic in a library's Rust code is no Exception
            connection.send(StepError(f"{type(error).__name__}: {error}"))


def _steps(task: Task) -> Iterator[JobOutcome | str]:
    """An outcome for each unchanged method, then ``READY``, then one for each other method."""
    entry, current = task.entry, checksum(task.entry)
    changed = [m for m, stored in task.checksums.items() if not is_unchanged(stored, current)]
    yield from (JobOutcome(task.number, m, "unchanged") for m in task.checksums if m not in changed)
    if not changed:
        return
    start = perf_counter()
    table = rg.read_table(entry.input, **entry.reading)
    read_seconds = perf_counter() - start
    yield READY
    for method in changed:
        start = perf_counter()
        reduct = rg.reduce(table, cast(MethodName, method), **entry.methods[method])
        seconds = {"read": read_seconds, "reduce": perf_counter() - start}
        result = stamped(reduct, entry, method, current, table.notes, seconds)
        yield JobOutcome(task.number, method, "done", result)


def _exit_with_parent() -> None:
    """The parent writes nothing to our standard input, which therefore ends when it does."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets it too, and ends this process
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):  # the parent has gone
        _serve(Connection(int(sys.argv[1])))
