"""The tables of a batch, from files, folders, patterns and manifests."""

import glob
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from roughgpu.errors import InputError, unknown_name_error
from roughgpu.readers import options as file_options
from roughgpu.readers.files import is_remote
from roughgpu.readers.streams import NO_TABLE
from roughgpu.reducts.api import METHODS
from roughgpu.utils.files import InputGuard

OF_METHODS = {"tolerance": False, "keep": False, "lam": True, "case": True}
"""The options of ``reduce``, and whether each is of ``rrcb`` or of the others."""
OF_TABLES = ("decision", *file_options.ReadOptions.__annotations__)
SUMMARY, INDEX, LOCK = "summary.csv", "index.html", ".lock"
"""What a batch keeps beside its results."""
MAX_NAME_BYTES = 180
ENDINGS = r"(?i)(\.[a-z][a-z0-9]{1,6})?(\.(gz|bz2|xz|zip))?$"


class Entry(NamedTuple):
    """One table, and what to do with it."""

    input: str
    """An absolute path, or as ``uci:73``."""
    name: str
    """What its results are called, if no other table has that name."""
    reading: dict[str, Any]
    methods: dict[str, dict[str, Any]]
    """The options of each."""


def entries(inputs: Iterable[str], defaults: Mapping[str, Any]) -> list[Entry]:
    """In order, and each once. ``defaults`` are options that a manifest's own overrule."""
    found: dict[str, Entry] = {}
    asked = set(defaults)
    for given in inputs:
        for pattern, folder, options, own in _listed(given):
            asked.update(options)
            for path in _paths(pattern, folder):
                entry = _entry(path, {**defaults, **options})
                _check_used(own, [entry], f"of {pattern}")
                found.setdefault(repr(entry), entry)
    _check_used(asked, found.values(), "that was asked for")
    return list(found.values())


def check_apart(out: Path, inputs: Iterable[str]) -> None:
    """Refuse a folder of results that is an input folder, or lies in one of Parquet files.

    Any other input folder may have the results in a subfolder, which is never read.
    """
    from roughgpu.readers.parquet_folders import parts

    for given in inputs:
        for pattern, start, _, _ in _listed(given):
            folder = start / os.path.expanduser(pattern)
            if not os.path.isdir(folder):
                continue
            try:
                InputGuard([str(folder)]).check(out)
            except InputError:
                is_same = os.path.isdir(out) and out.samefile(folder)
                if is_same or any(Path(part).parent == folder for part in parts(str(folder))):
                    raise


def _listed(given: str) -> Iterable[tuple[str, Path, dict[str, Any], dict[str, Any]]]:
    """The tables of a manifest, or any other input as the one table of a manifest."""
    return _manifest(given) if given.lower().endswith(".toml") else [(given, Path(), {}, {})]


def _check_used(options: Iterable[str], among: Iterable[Entry], whose: str) -> None:
    used = {key for entry in among for own in entry.methods.values() for key in own}
    if unused := sorted(OF_METHODS.keys() & {*options} - used):
        raise InputError(f"{unused[0]} is an option of no method {whose}.")


def _manifest(given: str) -> Iterator[tuple[str, Path, dict[str, Any], dict[str, Any]]]:
    """For each table: its pattern and folder, all its options, and those of it alone."""
    path = Path(os.path.expanduser(given))
    try:
        shared = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"Cannot read the manifest {given}: {error}.") from None
    tables = shared.pop("table", None)
    if not (tables and isinstance(tables, list)) or not all(
        isinstance(own, dict) and isinstance(own.get("path"), str) for own in tables
    ):
        raise InputError(f'{given} must have a [[table]] with a path = "…" for each table.')
    for own in tables:
        options = {key.replace("-", "_"): value for key, value in (shared | own).items()}
        if isinstance(options.get("names"), str):
            options["names"] = str(path.parent / os.path.expanduser(options["names"]))
        yield options.pop("path"), path.parent, options, own


def _paths(given: str, folder: Path) -> list[str]:
    """A file that is absent is an input all the same, which fails by itself."""
    if given == "-":
        raise InputError("A batch cannot read standard input. Save it to a file.")
    if is_remote(given):
        return [given]
    path = Path(os.path.abspath(folder / os.path.expanduser(given)))
    if os.path.isdir(path) and path.suffix.lower() != ".parquet":
        found = sorted(path.iterdir())
    elif not os.path.exists(path) and re.search(r"[*?[]", given):
        matches = glob.glob(os.path.expanduser(given), root_dir=folder, recursive=True)
        found = sorted(Path(os.path.abspath(folder / match)) for match in matches)
    else:
        return [str(path)]
    if not (tables := [str(own) for own in found if _may_be_table(own)]):
        raise InputError(f"There is no table in {given}.")
    return tables


def _may_be_table(path: Path) -> bool:
    ending = path.suffix.lower()
    if NO_TABLE.search(path.name) or ending in (".json", ".toml", ".html") or path.name[:2] == "~$":
        return False
    is_of_batch = path.name == SUMMARY or re.search(r"\.json\.damaged-\d+$", path.name)
    if is_of_batch and (path.parent / LOCK).exists():
        return False
    return ending == ".parquet" or not path.is_dir()


def _entry(path: str, options: dict[str, Any]) -> Entry:
    for key in options:
        if key not in (known := ("name", "method", *OF_METHODS, *OF_TABLES)):
            raise unknown_name_error("option", key, known)
    reading = {key: options[key] for key in OF_TABLES if key in options}
    file_options.checked({key: value for key, value in reading.items() if key != "decision"})
    if reading.get("names"):
        reading["names"] = os.path.abspath(os.path.expanduser(reading["names"]))

    name = str(options.get("name", re.sub(ENDINGS, "", Path(path).name, count=1)))
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.', "_", name)
    name = name.encode(errors="replace")[:MAX_NAME_BYTES].decode(errors="ignore")
    methods = options.get("method", METHODS[0])
    methods = methods if isinstance(methods, list) and methods else [methods]
    return Entry(path, name or "table", reading, _methods(methods, options))


def _methods(methods: Sequence[Any], options: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each with those of the options that it takes."""
    for method in methods:
        if method not in METHODS:
            raise unknown_name_error("method", method, METHODS)
    return {
        method: {
            key: options[key]
            for key, is_of_rrcb in OF_METHODS.items()
            if key in options and is_of_rrcb == (method == "rrcb")
        }
        for method in methods
    }
