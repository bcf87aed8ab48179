"""Keeps what a child process does only once, importing and compiling, out of every time limit.

Otherwise the first table after installing could fail, and so could the first after each failure.
"""

from collections.abc import Callable
from importlib import import_module

from roughgpu.backends.choice import why_not_cpu
from roughgpu.batches.tasks import PAUSE, RESUME, Task


class Pauses:
    """Tells the parent when to stop its clock."""

    def __init__(self, send: Callable[[str], None]) -> None:
        self._send, self._follows_numba = send, False

    def prepare_for(self, task: Task) -> None:
        """Import what a task needs, and from now on pause whenever Numba compiles."""
        self._send(PAUSE)
        try:
            if task.entry.evaluation:
                import_module("roughgpu.evaluation.trials")
            if not (self._follows_numba or task.config.backend == "numpy" or why_not_cpu()):
                self._follow_numba()
        finally:
            self._send(RESUME)

    def _follow_numba(self) -> None:
        from numba.core import event

        send = self._send

        class Listener(event.Listener):  # type: ignore[misc]
            def on_start(self, _: event.Event) -> None:
                send(PAUSE)

            def on_end(self, _: event.Event) -> None:
                send(RESUME)

        event.register("numba:compile", Listener())
        self._follows_numba = True
