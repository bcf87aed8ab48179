"""Tells the marks of missing cells in single columns from those in all, on a command line."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

from roughgpu.columns.source import Categories, Column, Source, Text
from roughgpu.errors import InputError, unknown_name_error


class CommandMark(str):
    """A value of ``--missing``: ``COLUMN=MARK`` if the table has that column, and else a mark."""


def split_marks(marks: Iterable[Any], names: Collection[str]) -> Iterator[tuple[str | None, Any]]:
    """Each mark with its column, or with ``None`` if it applies to all."""
    for mark in marks:
        signs = re.finditer("=", mark) if isinstance(mark, CommandMark) else ()
        sign = next((sign for sign in signs if mark[: sign.start()] in names), None)
        yield (None, mark) if sign is None else (mark[: sign.start()], mark[sign.end() :])


def check_marks(
    marks: Iterable[Any], names: Collection[str], is_held: Callable[[str], bool]
) -> None:
    """Raise for a mark like ``dept=-99`` that names no column, unless it is the text of a cell."""
    for mark in marks:
        name = re.match(r"([^=]*\w[^=]*)=", mark) if isinstance(mark, CommandMark) else None
        if name and not is_held(mark):
            raise InputError(
                f"--missing {mark!r} names no column, and is the text of no cell.\n"
                f"{unknown_name_error('column', name[1], names)}"
            )


def holds(column: Column, text: str) -> bool:
    if not isinstance(column, Text):
        return isinstance(column, Categories) and text in column.values
    from roughgpu.columns import arrow

    return bool(arrow.among(column.values, {text}).any())


def check_source_marks(source: Source, marks: Sequence[Any], positions: Collection[int]) -> None:
    """Check the marks of a command line against the columns of a source that are in use."""
    check_marks(marks, source.names, lambda m: any(holds(source.column(j), m) for j in positions))
