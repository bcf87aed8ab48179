"""The stored result of one table and method: what ``reduce --json`` prints, and its origin."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeAlias

import roughgpu
from roughgpu.batches.inputs import Entry
from roughgpu.columns.options import Options
from roughgpu.errors import InputError
from roughgpu.readers import uci
from roughgpu.readers.files import EXAMPLES, is_remote
from roughgpu.readers.streams import File
from roughgpu.readers.text import c45
from roughgpu.reducts.results import Reduct
from roughgpu.utils.files import contents

FORMAT, VERSION = "roughgpu batch result", 1
FIELDS = {
    **dict.fromkeys(["table", "input", "checksum", "method", "backend", "finished"], str),
    **dict.fromkeys(["options", "seconds"], dict),
    **dict.fromkeys(["rows", "attributes_before"], int),
    "attributes": list,
    "dependency": float | int,
}
"""The fields that a batch reads back, and their types."""
PATHS = ";paths:"
"""In the checksum of a folder, what stands before the digest of its files' paths."""

StoredResult: TypeAlias = dict[str, Any]


def stamped(
    reduct: Reduct,
    entry: Entry,
    method: str,
    checksum: str,
    notes: Sequence[str],
    seconds: Mapping[str, float],
) -> StoredResult:
    """The reduct as JSON, with where it came from and how long it took.

    Its ``method`` is the one that was taken, and that among its ``options`` the one asked for.
    """
    return reduct.to_dict() | {
        "format": FORMAT,
        "format_version": VERSION,
        "table": entry.name,
        "input": entry.input,
        "checksum": checksum,
        "options": options_of(entry, method),
        "roughgpu_version": roughgpu.__version__,
        "reading_notes": list(notes),
        "seconds": dict(seconds),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def options_of(entry: Entry, method: str) -> dict[str, Any]:
    """The options that were given for a table and method, and its bins, as JSON holds them."""
    options = {"method": method, **entry.methods[method], **entry.reading}
    options.setdefault("discretize", Options.discretize)
    return json.loads(json.dumps(options, default=str), parse_constant=str)


def stored(path: Path) -> StoredResult | None:
    """A result, or ``None`` if the file is damaged. JSON that is no result gives ``{}``."""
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
    is_whole = all(isinstance(result.get(name), kind) for name, kind in FIELDS.items()) and all(
        isinstance(result["seconds"].get(step), float | int) for step in ("read", "reduce")
    )
    if not is_whole:
        return None
    result["options"].setdefault("discretize", "quantile")  # which 0.3.0 left unsaid
    return result


def summary_row(
    result: StoredResult, status: str, file: str | None, error: str = ""
) -> dict[str, Any]:
    """A row of the summary. Without a file, ``result`` has only what was asked for."""
    seconds, kept = result.get("seconds", {}), result.get("attributes")
    return {
        "table": result["table"],
        "method": result["options"].get("method", result["method"]),
        "status": status,
        "rows": result.get("rows"),
        "attributes_before": result.get("attributes_before"),
        "attributes_kept": None if kept is None else len(kept),
        "dependency": result.get("dependency"),
        "attributes": "; ".join(map(str, kept or ())),
        "backend": result.get("backend"),
        "read_seconds": round(seconds["read"], 3) if file else None,
        "reduce_seconds": round(seconds["reduce"], 3) if file else None,
        "input": result["input"],
        "result": file,
        "error": " ".join(error.splitlines()),
        "options": json.dumps(result["options"], sort_keys=True, ensure_ascii=False),
        "checksum": result.get("checksum"),
        "method_taken": result["method"] if file else None,
    }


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
