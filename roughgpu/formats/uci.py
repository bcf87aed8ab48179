"""Tables of the UCI repository, as ``uci:73`` or ``uci:mushroom``, through a cache on disk.

Each is kept as one zip file, with the table as CSV and what the repository declares of it.
"""

import json
import ssl
import zipfile
from contextlib import suppress
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError

from roughgpu import progress
from roughgpu.errors import InputError, RoughGPUError, require_extra
from roughgpu.reading.source import Declaration, Source
from roughgpu.saving import cache_folder, replacing

PREFIX, TABLE, ABOUT, VERSION = "uci:", "table.csv", "about.json", 1
ROLES: dict[str, Any] = {"Target": "decision", "ID": "row labels", "Other": "unused"}
NOMINAL = ("Categorical", "Binary")


def cached(given: str) -> Path:
    """The file of a table, which is fetched if the cache lacks it."""
    if not (key := given[len(PREFIX) :].strip().casefold()) or (key.isdecimal() and not int(key)):
        raise InputError("Name a UCI table by its number or its name, as uci:73 or uci:mushroom.")
    folder = cache_folder("uci")
    known = {path: _about(path) for path in sorted(folder.glob("*.zip"))}
    for path, about in known.items():
        if key in about.get("keys", ()):
            return path

    fetched = _fetch(key)
    number, name = int(fetched.metadata.uci_id), str(fetched.metadata.name)
    path = folder / f"{number}.zip"
    about = {
        "version": VERSION,
        "name": name,
        "keys": sorted({key, str(number), name.casefold(), *known.get(path, {}).get("keys", ())}),
        "columns": {
            own.name.strip(): [own.role, str(own.type)] for own in fetched.variables.itertuples()
        },
    }
    members = {
        ABOUT: json.dumps(about),
        TABLE: fetched.data.original.convert_dtypes().to_csv(index=False),
    }
    with suppress(OSError):  # writing will say what is wrong
        folder.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for member, text in members.items():
            archive.writestr(zipfile.ZipInfo(member), text)
    return path


def as_declared(source: Source, path: Path) -> Source:
    """The cached table, with the roles and kinds of its columns."""
    about = _about(path)
    columns = [about["columns"].get(name, (None, None)) for name in source.names]
    declared = {
        j: Declaration("nominal" if kind in NOMINAL else None, ROLES.get(role))
        for j, (role, kind) in enumerate(columns)
    }
    note = f"The table is UCI's {about['name']!r}, number {path.stem}."
    return replace(source, declared=declared, notes=[note, *source.notes])


def _about(path: Path) -> dict[str, Any]:
    """Nothing if the file is damaged or of another version, so that it is fetched again."""
    with (
        suppress(OSError, KeyError, ValueError, zipfile.BadZipFile),
        zipfile.ZipFile(path) as archive,
    ):
        if (about := json.loads(archive.read(ABOUT)))["version"] == VERSION:
            return about
    return {}


def _fetch(key: str) -> Any:
    require_extra("A UCI table that is not yet in the cache", "uci", ["ucimlrepo"])
    from ucimlrepo.fetch import DatasetNotFoundError, fetch_ucirepo

    progress.report(f"Fetching {PREFIX}{key}")
    try:
        return fetch_ucirepo(id=int(key)) if key.isdecimal() else fetch_ucirepo(name=key)
    except (DatasetNotFoundError, OSError, HTTPException, KeyError, ValueError) as error:
        # ucimlrepo turns every failure of the network into one of two errors, and keeps the cause.
        cause = error.__context__ if isinstance(error.__context__, URLError) else error
        if isinstance(cause, DatasetNotFoundError):
            raise InputError(f"There is no table {PREFIX}{key} to fetch: {cause}") from None
        raise RoughGPUError(f"Cannot fetch {PREFIX}{key}: {_explained(cause)}") from None


def _explained(error: BaseException) -> str:
    if isinstance(error, HTTPError):
        cure = "Try again later." if error.code >= 500 else "Check the number or name."
        return f"the server answered {error.code} {error.reason}. {cure}"
    reason = error.reason if isinstance(error, URLError) else error
    if isinstance(reason, ssl.SSLCertVerificationError):
        return (
            f"the server's certificate failed verification ({reason.verify_message}).\nCheck this "
            "machine's clock and certificates, or wait for the server's to be renewed."
        )
    if isinstance(reason, OSError):
        return f"the server cannot be reached ({reason}). Check the network."
    return f"its answer cannot be read ({type(error).__name__}: {error}). Try again later."
