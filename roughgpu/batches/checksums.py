"""The checksum of an input, by which a stored result is known to be of it."""

import hashlib
import json
import os
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from roughgpu.batches.inputs import Entry
from roughgpu.batches.results import StoredResult
from roughgpu.errors import InputError
from roughgpu.readers import uci
from roughgpu.readers.files import EXAMPLES, is_remote
from roughgpu.readers.streams import File
from roughgpu.readers.text import c45
from roughgpu.utils.files import contents

PATHS = ";paths:"
"""In the checksum of a folder, what stands before the digest of its files' paths."""


def checksum(entry: Entry) -> str:
    """The SHA-256 of the input's bytes, followed by those of any file that describes it.

    A folder gets a second digest, of its files' paths and sizes, since ``year=2024/`` is data too.
    """
    digest, layout = hashlib.sha256(), []
    if entry.input in EXAMPLES:
        digest.update(entry.input.encode())
    try:
        for path in _files(entry):
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
                layout.append((path, file.tell()))
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    if is_remote(entry.input) or not os.path.isdir(entry.input):
        return f"sha256:{digest.hexdigest()}"
    parts = json.dumps([(path.relative_to(entry.input).as_posix(), size) for path, size in layout])
    return f"sha256:{digest.hexdigest()}{PATHS}{hashlib.sha256(parts.encode()).hexdigest()}"


def stored_checksum(result: StoredResult, entry: Entry) -> str | None:
    """The checksum by which a result may be reused.

    Release 0.3.0 left a folder's paths out. Such a checksum holds only while no file has been
    moved since, which would show in the time of the folder that it was moved to.
    """
    if PATHS in result["checksum"] or not os.path.isdir(path := Path(entry.input)):
        return result["checksum"]
    changed = max(folder.stat().st_mtime for folder in [path, *contents(path)] if folder.is_dir())
    is_older = datetime.fromtimestamp(changed, UTC).isoformat() < result["finished"]
    return result["checksum"] if is_older else None


def is_unchanged(stored: str | None, current: str) -> bool:
    """Whether two checksums agree in the parts that both have."""
    if stored is None or (PATHS in stored and PATHS in current):
        return stored == current
    return stored.partition(PATHS)[0] == current.partition(PATHS)[0]


def _files(entry: Entry) -> list[Path]:
    if entry.input.startswith("example:"):
        return []
    if is_remote(entry.input):
        return [uci.cached(entry.input)]
    path = Path(entry.input)
    if path.is_dir():
        return sorted(filter(Path.is_file, contents(path)))
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is no plain file, and a batch reads each input twice.")
    with ExitStack() as stack:
        file = File(str(path), stack)
        described = map(Path, filter(None, [*c45.beside(file), entry.reading.get("names")]))
        return [file.path or path, *filter(Path.is_file, described)]
