"""The checks of a file that a command is asked to write, which come before any work."""

import io
import sys
from collections.abc import Collection
from pathlib import Path

from roughgpu.cli.streams import print_notes
from roughgpu.errors import InputError
from roughgpu.utils.files import check_output_path, is_foreign


def output_path(
    requested: str | None, endings: Collection[str], *inputs: str | None, mark: bytes = b""
) -> Path | None:
    """The path to write to, if one was given.

    With ``mark``, a file is replaced only if it has those bytes, which show that we wrote it.
    """
    if requested is None:
        return None
    path = check_output_path(requested, endings, *filter(None, inputs))
    if not path.exists():
        return path
    if "-" in inputs and _starts_as_standard_input(path):
        raise InputError(
            f"{path} starts as standard input does, so it may be the input, which is never "
            "overwritten. Name another output, or delete it first."
        )
    if mark and is_foreign(path, mark):
        raise InputError(
            f"{path} was not written by this option, and would be lost. Name another output, or "
            "delete it first."
        )
    print_notes([f"{path} exists, and will be replaced."])
    return path


def _starts_as_standard_input(path: Path) -> bool:
    """A pipe hides the file that it comes from, so only its first bytes can tell."""
    pipe = getattr(sys.stdin, "buffer", None)
    if not isinstance(pipe, io.BufferedReader) or pipe.isatty() or not (start := pipe.peek()):
        return False
    with path.open("rb") as file:
        return file.read(len(start)) == start
