"""The child process that reads the tables of a batch, and works on them one at a time.

It writes no result itself, and ends as soon as its parent does, so a killed batch leaves no
writer behind. Its one argument is the handle of its connection to the parent.
"""

import errno
import os
import signal
import sys
import threading
import warnings
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from time import perf_counter
from typing import cast

import roughgpu as rg
from roughgpu.backends.gpu.sharing import as_worker
from roughgpu.batches.evaluating import Study, ranker_fields
from roughgpu.batches.inputs import Entry
from roughgpu.batches.pauses import Pauses
from roughgpu.batches.reading import Loaded, ReadAhead, checked, with_table
from roughgpu.batches.results import StoredResult, stamped
from roughgpu.batches.tasks import READ, READY, JobOutcome, StepError, Task, timed_out
from roughgpu.errors import GpuError
from roughgpu.evaluation.selections import Choice, SelectionMethod
from roughgpu.formatting import escape
from roughgpu.reducts.methods import METHODS

SHORTAGES = errno.ENOMEM, errno.ENOSPC, errno.EDQUOT, errno.EMFILE


class _Worker:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._ahead = connection, ReadAhead()
        self._send_lock, self._pauses = threading.Lock(), Pauses(self._send)
        self._expected = "auto"
        """The backend of the latest table that was too large for ``numpy``."""

    def serve(self) -> None:
        self._send(READY)
        while True:
            task = self._connection.recv()
            warnings.formatwarning = partial(_warning_line, task.entry.name)
            try:
                if task.timeout:
                    self._pauses.prepare_for(task)
                with rg.config_context(**task.config._asdict()), as_worker(task.rank):
                    self._do(task)
            except BaseException as error:  # a panic in a library's Rust code is no Exception
                self._send(_step_error(error))

    def _send(self, message: object) -> None:
        with self._send_lock:  # any thread may compile, and so send a pause
            self._connection.send(message)

    def _do(self, task: Task) -> None:
        """Send an outcome for each unchanged method, then ``READY``, then one for each other."""
        send, loaded = self._send, self._ahead.take(task) or checked(task)
        if task.timeout and loaded.seconds > task.timeout:  # a head start does not extend it
            raise timed_out(task.timeout)
        for method in task.checksums:
            if method not in loaded.changed:
                send(JobOutcome(task.number, method, "unchanged"))
        if not loaded.changed:
            return
        if loaded.table is None:
            loaded = with_table(loaded, task)
        study = None
        if task.entry.evaluation:
            send(READ)
            study = Study(cast(rg.DecisionTable, loaded.table), task.entry.evaluation)
        send(READY)
        for label in loaded.changed:
            backend = self._expected if task.config.backend == "auto" else task.config.backend
            self._ahead.start(task, backend, send)
            result = _result(task.entry, loaded, label, study)
            if result["backend"] != "numpy":
                self._expected = result["backend"]
            send(JobOutcome(task.number, label, "done", result))


def _result(entry: Entry, loaded: Loaded, label: str, study: Study | None) -> StoredResult:
    """Select from the whole table, and then in each fold of any study."""
    table, options = cast(rg.DecisionTable, loaded.table), dict(entry.methods[label])
    pick, start = SelectionMethod(options.pop("method", label), options), perf_counter()
    reduct = rg.reduce(table, pick.method, **options) if pick.method in METHODS else None
    choice = pick(table) if reduct is None else Choice(reduct.attributes, reduct.method)
    seconds = {"read": loaded.seconds, "reduce": perf_counter() - start}
    fields = ranker_fields(table, choice) if reduct is None else reduct.to_dict()
    if study:
        start = perf_counter()
        fields["evaluation"] = study.evaluation(label, pick, choice)
        seconds["evaluate"] = perf_counter() - start
    return stamped(fields, entry, label, loaded.checksum, table.notes, seconds)


def _warning_line(table: str, message: Warning | str, *_: object) -> str:
    """A warning names its table, since a line of this file would tell the user nothing."""
    return f"{escape(table)}: {message}\n"


def _step_error(error: BaseException) -> StepError:
    if isinstance(error, StepError):
        return error
    if isinstance(error, MemoryError):
        return StepError("Out of memory.", is_fatal=False)
    if not isinstance(error, rg.RoughGPUError):
        return StepError(f"{type(error).__name__}: {error}")
    cause = error.__context__
    is_shortage = isinstance(cause, MemoryError) or getattr(cause, "errno", None) in SHORTAGES
    return StepError(str(error), isinstance(error, GpuError), is_certain=not is_shortage)


def _exit_with_parent() -> None:
    """The parent writes nothing to our standard input, which therefore ends when it does."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets it too, and ends this process
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):  # the parent has gone
        _Worker(Connection(int(sys.argv[1]))).serve()
