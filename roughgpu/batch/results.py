"""The stored result of one table and method: what ``reduce --json`` prints, and its origin."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import roughgpu
from roughgpu.batch.inputs import Entry
from roughgpu.errors import InputError
from roughgpu.formats import c45, uci
from roughgpu.formats.files import EXAMPLES, is_remote
from roughgpu.formats.opening import File
from roughgpu.reduction.result import Reduct

FORMAT, VERSION = "roughgpu batch result", 1
NEEDED = {"table", "input", "checksum", "options", "method", "attributes", "seconds"}


def stamped(
    reduct: Reduct, entry: Entry, checksum: str, notes: Sequence[str], seconds: Mapping[str, float]
) -> dict[str, Any]:
    return reduct.to_dict() | {
        "format": FORMAT,
        "format_version": VERSION,
        "table": entry.name,
        "input": entry.input,
        "checksum": checksum,
        "options": options_of(entry, reduct.method),
        "roughgpu_version": roughgpu.__version__,
        "reading_notes": list(notes),
        "seconds": dict(seconds),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def options_of(entry: Entry, method: str) -> dict[str, Any]:
    """Those that were given, as JSON holds them."""
    given = {"method": method, **entry.methods[method], **entry.reading}
    return json.loads(json.dumps(given, default=str), parse_constant=str)


def stored(path: Path) -> dict[str, Any] | None:
    """A result, or ``None`` if the file is damaged. Any other JSON gives an empty one."""
    try:
        result = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return None
    except OSError:
        return {}
    if not isinstance(result, dict) or result.get("format") != FORMAT:
        return {}
    if result.get("format_version") != VERSION:
        raise InputError(
            f"{path} has format version {result.get('format_version')}, and this roughgpu knows "
            f"{VERSION}. Upgrade it, or use another folder."
        )
    return result if result.keys() >= NEEDED else None


def checksum(entry: Entry) -> str:
    """The SHA-256 of the input's bytes, followed by those of any file that describes it."""
    digest = hashlib.sha256()
    if entry.input in EXAMPLES:
        digest.update(entry.input.encode())
    try:
        for path in _files(entry):
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return f"sha256:{digest.hexdigest()}"


def _files(entry: Entry) -> list[Path]:
    if entry.input.startswith("example:"):
        return []
    if is_remote(entry.input):
        return [uci.cached(entry.input)]
    path = Path(entry.input)
    if path.is_dir():
        return sorted(own for own in path.rglob("*") if own.is_file())
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is no plain file, and a batch reads each input twice.")
    with ExitStack() as stack:
        file = File(str(path), stack)
        described = map(Path, filter(None, [*c45.beside(file), entry.reading.get("names")]))
        return [file.path or path, *filter(Path.is_file, described)]
