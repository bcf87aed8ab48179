"""What every command does around its work. Results go to standard output, the rest to error."""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any

import typer

import roughgpu as rg
from roughgpu.backends import dispatch
from roughgpu.cli.options import option
from roughgpu.cli.streams import print_notes
from roughgpu.distributed.dask_cluster import backend_for
from roughgpu.formatting import escape_controls
from roughgpu.results.streaming import json_pieces
from roughgpu.utils import progress

QUIET_SECONDS = 0.3
"""Work that ends sooner shows no progress bar."""
TIMED_OUT, INTERRUPTED = 124, 130
"""The exit statuses that ``timeout`` and the shells use."""

TimeLimit = Annotated[
    float | None, option("SECONDS", "Stop the search after this, and give what it has so far.")
]

_stops: ContextVar[list[rg.IncompleteWarning]] = ContextVar("roughgpu_stops")


@contextmanager
def failing_if_incomplete(timed_out: int = TIMED_OUT) -> Iterator[None]:
    """Let a command print its result, and then exit with a status that says if it was cut short."""
    stops: list[rg.IncompleteWarning] = []
    token = _stops.set(stops)
    try:
        yield
    finally:
        _stops.reset(token)
    if stops:
        raise typer.Exit(INTERRUPTED if any(stop.interrupted for stop in stops) else timed_out)


@contextmanager
def working(backend: str | None, gpus: bool = False, is_local: bool = True) -> Iterator[None]:
    """Do a command's work under its backend, with progress, and errors as short messages.

    If the work ``is_local``, a backend that cannot run on this machine is refused at once.
    """
    try:
        backend = backend_for(gpus, backend)
        with rg.config_context(backend=backend), _showing_progress(), warnings.catch_warnings():
            warnings.simplefilter("default", rg.SlowWarning)
            warnings.simplefilter("always", rg.IncompleteWarning)
            warnings.showwarning = _show_warning
            if is_local:
                dispatch.require(rg.get_config().backend)
            yield
    except (rg.RoughGPUError, OSError) as error:
        print_notes([f"Error: {error}"])
        raise typer.Exit(2 if isinstance(error, rg.InputError) else 1) from None
    except MemoryError:
        print_notes(["Error: Out of memory. Ignore some columns, or use a larger machine."])
        raise typer.Exit(1) from None


def print_result(result: str | dict[str, Any]) -> None:
    if isinstance(result, str):
        print(escape_controls(result))
    else:
        sys.stdout.writelines(json_pieces(result))
        print()


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print_notes([str(message)])
    if isinstance(message, rg.IncompleteWarning):
        _stops.get([]).append(message)


@contextmanager
def _showing_progress() -> Iterator[None]:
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
