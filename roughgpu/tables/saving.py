"""Saves a table whole or not at all, and never over a file of another kind."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from roughgpu.columns.options import Options
from roughgpu.encoding.table_encoder import FittedTable
from roughgpu.errors import InputError
from roughgpu.readers.saved import table_file
from roughgpu.readers.saved.description import Description
from roughgpu.readers.saved.marks import ENDING, has_mark
from roughgpu.readers.streams import File
from roughgpu.tables.conventions import Conventions
from roughgpu.tables.origin import Origin
from roughgpu.tables.raw_cells import raw_cells
from roughgpu.utils.files import atomic_write, sole_writer
from roughgpu_kernels.table import to_host


@contextmanager
def claimed(path: str | os.PathLike[str]) -> Iterator[Path]:
    """The path of a table that is to be saved. Others who would save there wait for the context."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"save takes a path, not a {type(path).__name__}.")
    target = Path(os.path.expanduser(path))
    if os.path.exists(target) and not _is_replaceable(target):
        raise InputError(
            f"{target} is no saved table, and would be lost. Name another file, as table{ENDING}, "
            "or delete it first."
        )
    with sole_writer(target):
        yield target


def write(
    path: Path, table: FittedTable, origin: Origin | None, conventions: Conventions, raw: bool
) -> dict[str, bool]:
    """Write to a claimed path. Says of each binned or filled column if its raw cells were kept."""
    table, encoder = replace(table, encoded=table.encoded.moved(to_host)), table.encoder
    names = origin.attributes if origin else ()
    description = Description(
        table.columns,
        encoder.domains,
        encoder.decision,
        encoder.parse_settings,
        table.notes,
        table.n_input_rows,
        conventions.as_options(),
        origin.options if origin else Options(discretize="none"),
        names,
        conventions.guessed_decision,
    )
    cells = raw_cells(table, origin) if raw else {}
    with atomic_write(path) as file:
        table_file.write(
            file, table_file.SavedTable(description, table.encoded, table.input_rows, cells)
        )
    return {name: name in cells for name in names}


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with ExitStack() as stack:
        return not path.stat().st_size or has_mark(File(str(path.absolute()), stack))
