"""The options that settle what a file does not tell about its own layout."""

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from roughgpu.columns.options import Options, TableOptions
from roughgpu.errors import InputError, check_choice, unknown_name_error

SEPARATOR_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "bar": "|",
    "space": " ",
    "tab": "\t",
    r"\t": "\t",
}
LITERAL_DEFAULTS = {"identifiers": "keep", "letter_case": "keep"}
"""The defaults that ``guess=False`` gives the table options that would guess."""


class ReadOptions(TableOptions, total=False):
    """The options of ``read_table``, whose docstring says what they mean."""

    header: bool | None
    separator: str | None
    decimal: str | None
    encoding: str | None
    names: str | os.PathLike[str] | None
    sheet: str | None
    guess: bool


class ExpectedColumns(NamedTuple):
    """What rules know of the columns in a file of new rows."""

    names: tuple[str, ...]
    """The names that a header must hold."""
    width: int | None
    """The number of columns of the rules' table, if it had no names and so the rows need none."""


@dataclass(frozen=True)
class FileOptions:
    """The options of ``ReadOptions`` that concern the file, with their defaults."""

    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    names: str | os.PathLike[str] | None = None
    sheet: str | None = None
    guess: bool = True
    expected: ExpectedColumns | None = None
    """If given, the header is found by its names, and everything below it is a row."""


def checked(options: Mapping[str, Any]) -> tuple[FileOptions, Options]:
    """``ReadOptions``, checked and split into the file's options and the table's."""
    for name in options:
        check_choice("table option", name, ReadOptions.__annotations__)
    names = [field.name for field in fields(FileOptions)]
    file = FileOptions(**{name: options[name] for name in names if options.get(name) is not None})
    if not isinstance(file.header, bool | None):
        raise InputError(f"header is True, False or None, not {file.header!r}.")
    if not isinstance(file.guess, bool):
        raise InputError(f"guess is True or False, not {file.guess!r}.")
    if file.decimal not in (None, ".", ","):
        raise unknown_name_error("decimal mark", file.decimal, (".", ","))
    if file.separator is not None:
        file = replace(file, separator=_separator(str(file.separator)))
    if file.encoding is not None:
        try:
            io.TextIOWrapper(io.BytesIO(), file.encoding)
        except (LookupError, TypeError, ValueError):
            raise InputError(f"Unknown encoding {file.encoding!r}. Name one like cp1252.") from None
    table_options = {name: value for name, value in options.items() if name not in names}
    return file, Options.checked(table_options if file.guess else LITERAL_DEFAULTS | table_options)


def _separator(text: str) -> str:
    separator = SEPARATOR_NAMES.get(text, text)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(f"separator is one ASCII character, tab or space, not {text!r}.")
    return separator
