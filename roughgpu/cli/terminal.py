"""Progress on a terminal."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from roughgpu.formatting import escape_controls
from roughgpu.utils import progress

QUIET_SECONDS = 0.3


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show what the work reports, if standard error is a terminal and the work takes a while."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    display = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    display.add_task("Starting", total=None)
    (task,) = display.tasks

    def listen(doing: str, done: int, total: int | None) -> None:
        task.description, task.completed, task.total = escape_controls(doing), done, total

    timer = threading.Timer(QUIET_SECONDS, display.start)
    timer.start()
    try:
        with progress.listening(listen):
            yield
    finally:
        timer.cancel()
        timer.join()
        display.stop()
