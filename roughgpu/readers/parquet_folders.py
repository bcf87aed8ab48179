"""Which files of a folder are the parts of a table, and which columns its subfolders add."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from roughgpu.errors import InputError

ENDINGS = (".parquet", ".pq")
MAGIC = b"PAR1"
COPY = re.compile(r"(?i)(\.(bak|backup|old|orig|te?mp|part|partial|crdownload|_copying_)|~)$")
"""How the names of backups and unfinished transfers end."""
NULL_KEY = "__HIVE_DEFAULT_PARTITION__"
NUMBER_KEY = re.compile(r"-?(0?[0-9]|[1-9][0-9]{1,9})")
"""A month or an hour may have a leading zero. A longer key with one is a code."""


def parts(folder: str) -> list[str]:
    """The Parquet files in a folder and below it, by any name, in the order of their numbers."""
    root = Path(folder)
    _check_no_history(root)
    files = list(_files(root, root.resolve()))
    part_paths = {path for path in files if path.suffix.lower() in ENDINGS or _is_parquet(path)}
    # A file that is named like the parts is a damaged one, and must not be passed over.
    names = {_without_numbers(path) for path in part_paths}
    namesakes = {path for path in files if _without_numbers(path) in names and path.stat().st_size}
    return sorted(map(str, part_paths | namesakes), key=_with_padded_numbers)


def partition_keys(files: Sequence[str], folder: str, schemas: Sequence[Any]) -> pa.Schema:
    """The columns that folders like ``year=2024`` add to files with these schemas."""
    values: dict[str, set[str]] = {}
    for file, schema in zip(files, schemas, strict=True):
        for name in Path(file).relative_to(folder).parts[:-1]:
            key, is_key, value = map(unquote, name.partition("="))
            if is_key and schema.get_field_index(key) < 0:  # polars keeps the column in the files
                values.setdefault(key, set()).add(value)
    return pa.schema([(key, _key_type(texts - {NULL_KEY})) for key, texts in values.items()])


def _key_type(texts: set[str]) -> Any:
    is_whole = all(NUMBER_KEY.fullmatch(text) and abs(int(text)) < 2**31 for text in texts)
    return pa.int32() if is_whole else pa.string()


def _files(folder: Path, root: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name[0] in "._" and "=" not in path.name:  # as _temporary, but not _year=2024
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path.is_symlink() and _overlap(path.resolve(), root)):
            yield from _files(path, root)


def _overlap(folder: Path, other: Path) -> bool:
    return folder.is_relative_to(other) or other.is_relative_to(folder)


def _is_parquet(path: Path) -> bool:
    if COPY.search(path.name):
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def _with_padded_numbers(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def _without_numbers(path: Path) -> str:
    return re.sub(r"\d+", "0", path.name)


def _check_no_history(folder: Path) -> None:
    """Delta Lake keeps the files of rows that were changed or deleted, and only its log tells."""
    log = sorted(folder.glob("_delta_log/*.json"))
    is_pruned = log and log[0].stem.strip("0")
    if is_pruned or any(re.search(rb'"remove"\s*:', entry.read_bytes()) for entry in log):
        raise InputError(
            f"{folder} is a Delta Lake table, whose files may hold rows that were since changed "
            "or deleted. Write its present rows as plain Parquet."
        )
