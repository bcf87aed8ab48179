"""Chooses how to read the baskets in a file or a frame."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple

from roughgpu.columns.source import Source
from roughgpu.errors import InputError
from roughgpu.readers.baskets.by_item import item_entries
from roughgpu.readers.baskets.by_line import row_entries, text_entries
from roughgpu.readers.baskets.entries import Entries
from roughgpu.readers.baskets.lists import list_columns, list_entries, with_cells_split
from roughgpu.readers.files import open_input
from roughgpu.readers.options import FileOptions
from roughgpu.readers.text.detect import text_source


class Roles(NamedTuple):
    """The columns that a user named. Without ``item``, each line is a basket."""

    basket: Sequence[str]
    item: str | None
    quantity: str | None
    ignore: Sequence[str]


def file_entries(path: str | os.PathLike[str], roles: Roles, options: FileOptions) -> Entries:
    with ExitStack() as stack:
        if roles.item is not None:
            is_named = not all(
                n in ("first", "last") or n.isdecimal() for n in (*roles.basket, roles.item)
            )
            if options.header is None and is_named:
                options = replace(options, header=True)
            opened = open_input(path, options, stack)
            source = opened if isinstance(opened, Source) else text_source(opened, options, stack)
            return _source_entries(source, roles, options, str(path))
        # A sheet is taken literally, since a table's header and titles are told by other signs.
        opened = open_input(path, replace(options, header=False, guess=False), stack)
        if isinstance(opened, Source):
            return _source_entries(opened, roles, options, str(path))
        return with_cells_split(text_entries(opened, options, roles.ignore))


def frame_entries(frame: Any, roles: Roles, options: FileOptions) -> Entries:
    from roughgpu.readers.frames import frame_source

    source = frame_source(frame)
    if source.n_rows and roles.item is None and (entries := list_entries(list_columns(frame))):
        return entries
    return _source_entries(source, roles, options, "The frame")


def _source_entries(source: Source, roles: Roles, options: FileOptions, label: str) -> Entries:
    if not source.n_rows:
        raise InputError(f"{label} has no baskets. Give it at least one.")
    if roles.item is not None:
        entries = item_entries(source, roles.basket, roles.item, roles.quantity, roles.ignore)
        return with_cells_split(entries)
    if source.stored and (lists := list_entries(map(source.stored, range(len(source.names))))):
        return lists
    return with_cells_split(row_entries(source, options, roles.ignore, label))
