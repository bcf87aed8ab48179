"""The tables of a batch, from files, folders, patterns and manifests."""

import glob
import os
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from roughgpu.batches.options import (
    EVALUATION_OPTIONS,
    as_file_name,
    evaluation_of,
    method_options,
    methods_of,
)
from roughgpu.errors import InputError, check_choice
from roughgpu.readers import options as file_options
from roughgpu.readers.files import is_remote
from roughgpu.readers.streams import NO_TABLE
from roughgpu.utils.files import InputGuard

TABLE_OPTIONS = ("decision", *file_options.ReadOptions.__annotations__)
SUMMARY, INDEX, LOCK = "summary.csv", "index.html", ".lock"
"""What a batch keeps beside its results."""
MAX_NAME_BYTES = 180
ENDINGS = r"(?i)(\.[a-z][a-z0-9]{1,6})?(\.(gz|bz2|xz|zip))?$"


class Entry(NamedTuple):
    """One table, and what to do with it."""

    input: str
    """An absolute path, or the name of a remote table such as ``uci:73``."""
    name: str
    """What its results are called, if no other table has that name."""
    reading: dict[str, Any]
    """The arguments of ``read_table``."""
    methods: dict[str, dict[str, Any]]
    """The options of each method by its label, with the ``method`` if that has another name."""
    evaluation: dict[str, Any] | None = None
    """The settings of the cross-validation, if there is to be one."""


def entries(inputs: Iterable[str], defaults: Mapping[str, Any]) -> list[Entry]:
    """The tables in order, without repeats. The options in a manifest overrule ``defaults``."""
    unique: dict[str, Entry] = {}
    asked = set(defaults)
    for argument in inputs:
        for pattern, folder, options, table_options in _listed(argument):
            asked.update(options)
            for path in _paths(pattern, folder):
                entry = _entry(path, {**defaults, **options})
                _check_used(table_options, [entry], f"of {pattern}")
                unique.setdefault(repr(entry), entry)
    _check_used(asked, unique.values(), "that was asked for")
    return list(unique.values())


def check_apart(out: Path, inputs: Iterable[str]) -> None:
    """Refuse a folder of results that is an input folder, or lies in one of Parquet files.

    Any other input folder may have the results in a subfolder, which is never read.
    """
    from roughgpu.readers.parquet_folders import parts

    for argument in inputs:
        for pattern, start, _, _ in _listed(argument):
            folder = start / os.path.expanduser(pattern)
            if not os.path.isdir(folder):
                continue
            try:
                InputGuard([str(folder)]).check(out)
            except InputError:
                is_same = os.path.isdir(out) and out.samefile(folder)
                if is_same or any(Path(part).parent == folder for part in parts(str(folder))):
                    raise


def _check_used(options: Iterable[str], among: Collection[Entry], whose: str) -> None:
    """Refuse an option of a method, or of an evaluation, that none of some entries takes."""
    asked = {key.replace("-", "_") for key in options}
    used = {key for entry in among for taken in entry.methods.values() for key in taken}
    if unused := sorted(method_options() & asked - used):
        raise InputError(f"{unused[0]} is an option of no method {whose}.")
    unused = sorted(asked.intersection(EVALUATION_OPTIONS))
    if unused and not any(entry.evaluation for entry in among):
        raise InputError(f"The option {unused[0]} needs evaluate=True (--evaluate).")


def _listed(argument: str) -> Iterator[tuple[str, Path, dict[str, Any], dict[str, Any]]]:
    """For each table of a manifest: its pattern and folder, all its options, and its entry's.

    Any other input is like a manifest of one table without options.
    """
    if not argument.lower().endswith(".toml"):
        yield argument, Path(), {}, {}
        return
    path = Path(os.path.expanduser(argument))
    try:
        common = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"Cannot read the manifest {argument}: {error}.") from None
    tables = common.pop("table", None)
    if not (tables and isinstance(tables, list)) or not all(
        isinstance(table, dict) and isinstance(table.get("path"), str) for table in tables
    ):
        raise InputError(f'{argument} must have a [[table]] with a path = "…" for each table.')
    for table in tables:
        options = {key.replace("-", "_"): value for key, value in (common | table).items()}
        if isinstance(options.get("names"), str):
            options["names"] = str(path.parent / os.path.expanduser(options["names"]))
        yield options.pop("path"), path.parent, options, table


def _paths(pattern: str, folder: Path) -> list[str]:
    """The files that an input names. An absent file is kept, so that it alone fails later."""
    if pattern == "-":
        raise InputError("A batch cannot read standard input. Save it to a file.")
    if is_remote(pattern):
        return [pattern]
    path = Path(os.path.abspath(folder / os.path.expanduser(pattern)))
    if os.path.isdir(path) and path.suffix.lower() != ".parquet":
        candidates = sorted(path.iterdir())
    elif not os.path.exists(path) and re.search(r"[*?[]", pattern):
        matches = glob.glob(os.path.expanduser(pattern), root_dir=folder, recursive=True)
        candidates = sorted(Path(os.path.abspath(folder / match)) for match in matches)
    else:
        return [str(path)]
    if not (tables := [str(file) for file in candidates if _may_be_table(file)]):
        raise InputError(f"There is no table in {pattern}.")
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
    known = "name", "method", "evaluate", *sorted(method_options()), *EVALUATION_OPTIONS
    for key in options:
        check_choice("option", key, (*known, *TABLE_OPTIONS))
    reading = {key: options[key] for key in TABLE_OPTIONS if key in options}
    file_options.checked({key: value for key, value in reading.items() if key != "decision"})
    if reading.get("names"):
        reading["names"] = os.path.abspath(os.path.expanduser(reading["names"]))

    name = str(options.get("name", re.sub(ENDINGS, "", Path(path).name, count=1)))
    name = as_file_name(name, MAX_NAME_BYTES) or "table"
    evaluation = evaluation_of(options)
    return Entry(path, name, reading, methods_of(options), evaluation)
