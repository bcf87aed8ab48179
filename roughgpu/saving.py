"""Files that are written whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from roughgpu.errors import InputError, RoughGPUError, unknown

DRAFTS = r"\.[0-9a-f]{16}\.part"
"""The names of files that are still being written."""


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file that takes the path's place once the context has ended without an error."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise RoughGPUError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        draft.unlink(missing_ok=True)


def cache_folder(name: str) -> Path:
    """Where we keep files of one kind that can be made again. It need not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "roughgpu", name)


def checked_output(given: str, endings: Collection[str], *inputs: str) -> Path:
    """The path to write to, if it can be, so that no work is done in vain."""
    path = Path(os.path.expanduser(given))
    if path.suffix.lower() not in endings:
        raise unknown("ending of the output file", path.suffix, endings)
    if os.path.exists(path):
        if not path.is_file():
            raise InputError(f"{path} is not a plain file. Name another output.")
        if any(_is_input(path, own) for own in inputs):
            raise InputError(
                f"{path} is the input, which is never overwritten. Name another output."
            )
    elif not os.path.isdir(path.parent):
        raise InputError(f"There is no folder {path.parent} to write to. Make it first.")
    return path


def _is_input(path: Path, input_path: str) -> bool:
    try:
        status = os.stat(0 if input_path == "-" else Path(os.path.expanduser(input_path)))
    except OSError:  # reading it will say so, or it is inside an archive
        return False
    return os.path.samestat(path.stat(), status)
