"""The options that settle what a file does not tell about its own layout."""

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from roughgpu.errors import InputError, unknown
from roughgpu.reading.options import Options, TableOptions

SEPARATOR_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "bar": "|",
    "space": " ",
    "tab": "\t",
    r"\t": "\t",
}


class ReadOptions(TableOptions, total=False):
    header: bool | None
    """Whether the first row names the columns."""
    separator: str | None
    """The character between cells. A space stands for any run of spaces and tabs."""
    decimal: str | None
    """The decimal mark, for numbers like 1,500 that do not show it."""
    encoding: str | None
    """The text encoding, by Python's name for it."""
    names: str | os.PathLike[str] | None
    """A C4.5 ``.names`` file that describes the columns."""
    sheet: str | None
    """The name of a workbook's sheet."""


@dataclass(frozen=True)
class FileOptions:
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    names: str | os.PathLike[str] | None = None
    sheet: str | None = None


def checked(given: Mapping[str, Any]) -> tuple[FileOptions, Options]:
    """``ReadOptions``, as those of the file and those of the table."""
    for name in given:
        if name not in ReadOptions.__annotations__:
            raise unknown("table option", name, ReadOptions.__annotations__)
    own = {field.name: given.get(field.name) for field in fields(FileOptions)}
    if not isinstance(own["header"], bool | None):
        raise InputError(f"header is True, False or None, not {own['header']!r}.")
    if own["decimal"] not in (None, ".", ","):
        raise unknown("decimal mark", own["decimal"], (".", ","))
    if own["separator"] is not None:
        own["separator"] = _separator(str(own["separator"]))
    if own["encoding"] is not None:
        try:
            io.TextIOWrapper(io.BytesIO(), own["encoding"])
        except (LookupError, TypeError, ValueError):
            raise InputError(
                f"Unknown encoding {own['encoding']!r}. Name one like cp1252."
            ) from None
    return FileOptions(**own), Options.checked({k: v for k, v in given.items() if k not in own})


def _separator(given: str) -> str:
    separator = SEPARATOR_NAMES.get(given, given)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(f"separator is one ASCII character, tab or space, not {given!r}.")
    return separator
