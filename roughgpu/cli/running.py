"""What every command does around its work. Results go to standard output, the rest to error."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

import roughgpu as rg
from roughgpu.backends import dispatch
from roughgpu.cli.streams import print_notes
from roughgpu.cli.terminal import showing_progress
from roughgpu.distributed.dask_cluster import backend_for
from roughgpu.formatting import escape_controls


@contextmanager
def working(backend: str | None, gpus: bool = False, is_local: bool = True) -> Iterator[None]:
    """Do a command's work under its backend, with progress, and errors as short messages.

    If the work ``is_local``, a backend that cannot run on this machine is refused at once.
    """
    try:
        backend = backend_for(gpus, backend)
        with rg.config_context(backend=backend), showing_progress(), warnings.catch_warnings():
            warnings.simplefilter("default", rg.SlowWarning)
            warnings.showwarning = lambda message, *_, **__: print_notes([str(message)])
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
        print(json.dumps(result, indent=2, allow_nan=False))
