"""Chooses the reader for a file, by its first bytes."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from roughgpu.columns.source import Source
from roughgpu.errors import InputError, check_choice
from roughgpu.readers.options import FileOptions
from roughgpu.readers.saved.marks import is_saved
from roughgpu.readers.saved.source import SavedSource, saved_source

if TYPE_CHECKING:
    from roughgpu.readers.streams import File

EXAMPLES = ("example:breast-cancer", "example:digits", "example:noisy")
OLD_EXCEL = b"\xd0\xcf\x11\xe0"
ZIP = b"PK\x03\x04"
PARQUET = b"PAR1\x15"  # with the first byte of a page's header, since a column may be named PAR1
FEATHER = b"ARROW1\0"


@contextmanager
def file_source(path: str | os.PathLike[str], options: FileOptions) -> Iterator[Source]:
    """The table in a file. Its columns can be had until the context ends."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"read_table takes a path, not a {type(path).__name__}.")
    with ExitStack() as stack:
        if not isinstance(source := open_input(path, options, stack), Source):
            from roughgpu.readers.text.detect import text_source

            source = text_source(source, options, stack)
        elif options.guess and not options.expected and not is_remote(str(path)):
            source = source if isinstance(source, SavedSource) else _with_basket_notes(source)
        try:
            yield source
        except InputError as error:
            error.args = ("\n".join([str(error), *source.doubts]),)
            raise


def is_remote(path: str) -> bool:
    """Whether an input is a name, and no path."""
    return path.startswith("example:") or path[:4].lower() == "uci:"


def open_input(
    path: str | os.PathLike[str], options: FileOptions, stack: ExitStack
) -> "Source | File":
    """The table in an input, or the file itself if it can only be text."""
    if str(path).startswith("example:"):
        return _example(str(path))
    if is_remote(str(path)):
        from roughgpu.readers.uci import uci_source

        return uci_source(str(path), stack)
    from roughgpu.readers.streams import File

    path = os.path.expanduser(path)
    if os.path.isdir(path):
        from roughgpu.readers.columnar import dataset_source, parquet_dataset

        return dataset_source(parquet_dataset(path), path)
    file = File(path, stack)
    if is_saved(file):
        return saved_source(file)
    magic = file.start(8)
    if magic.startswith((OLD_EXCEL, ZIP)):
        return _sheet(file, options, stack)
    if magic.startswith((PARQUET, FEATHER)):
        from roughgpu.readers.columnar import feather_source, parquet_source

        return parquet_source(file) if magic.startswith(PARQUET) else feather_source(file)
    return file


def _sheet(file: "File", options: FileOptions, stack: ExitStack) -> Source:
    """The table in a workbook. If it is none because it holds baskets, the error says so."""
    from roughgpu.readers.excel.workbook import excel_source

    try:
        return excel_source(file, options, stack)
    except InputError as error:
        if options.guess and not options.expected:
            from roughgpu.readers.baskets.signs import source_notes

            with suppress(InputError):
                cells = excel_source(file, replace(options, header=False, guess=False), stack)
                error.args = ("\n".join([str(error), *source_notes(cells)]),)
        raise


def _with_basket_notes(source: Source) -> Source:
    from roughgpu.readers.baskets.signs import source_notes

    notes = source_notes(source)
    return replace(source, notes=[*notes, *source.notes], doubts=[*notes, *source.doubts])


def _example(name: str) -> Source:
    check_choice("example", name, EXAMPLES)
    from roughgpu.readers import examples
    from roughgpu.readers.frames import frame_source

    make = getattr(examples, name.removeprefix("example:").replace("-", "_"))
    return frame_source(make())
