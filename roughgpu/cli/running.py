"""What every command does round its work. Results go to standard output, the rest to error."""

import json
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

import roughgpu as rg
from roughgpu.cli.terminal import showing_progress
from roughgpu.workforce import backend_for


@contextmanager
def working(backend: str | None, gpus: bool = False) -> Iterator[None]:
    """Do a command's work under its backend, with progress, and errors as short messages."""
    try:
        backend = backend_for(gpus, backend)
        with rg.config_context(backend=backend), showing_progress(), warnings.catch_warnings():
            warnings.simplefilter("default", rg.SlowWarning)
            warnings.showwarning = lambda message, *_, **__: print(message, file=sys.stderr)
            yield
    except rg.RoughGPUError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(2 if isinstance(error, rg.InputError) else 1) from None
    except MemoryError:
        print(
            "Error: Out of memory. Ignore some columns, or use a larger machine.", file=sys.stderr
        )
        raise typer.Exit(1) from None


def print_result(result: str | dict[str, Any]) -> None:
    print(result if isinstance(result, str) else json.dumps(result, indent=2, allow_nan=False))
