"""Chooses the reader for a file, by its first bytes."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from roughgpu.columns.source import Source
from roughgpu.errors import InputError, check_choice
from roughgpu.readers.options import FileOptions

EXAMPLES = ("example:digits", "example:noisy")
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
        if str(path).startswith("example:"):
            yield _example(str(path))
        elif is_remote(str(path)):
            from roughgpu.readers.uci import uci_source

            yield uci_source(str(path), stack)
        else:
            source = _read(os.path.expanduser(path), options, stack)
            try:
                yield source
            except InputError as error:
                error.args = ("\n".join([str(error), *source.doubts]),)
                raise


def is_remote(path: str) -> bool:
    """Whether an input is a name, and no path."""
    return path.startswith("example:") or path[:4].lower() == "uci:"


def _read(path: str, options: FileOptions, stack: ExitStack) -> Source:
    from roughgpu.readers.streams import File

    if os.path.isdir(path):
        from roughgpu.readers.columnar import dataset_source, parquet_dataset

        return dataset_source(parquet_dataset(path), path)
    file = File(path, stack)
    magic = file.start(8)
    if magic.startswith((OLD_EXCEL, ZIP)):
        from roughgpu.readers.excel.workbook import excel_source

        return excel_source(file, options, stack)
    if magic.startswith((PARQUET, FEATHER)):
        from roughgpu.readers.columnar import feather_source, parquet_source

        return parquet_source(file) if magic.startswith(PARQUET) else feather_source(file)
    from roughgpu.readers.text.detect import text_source

    return text_source(file, options, stack)


def _example(name: str) -> Source:
    check_choice("example", name, EXAMPLES)
    from roughgpu.readers import examples
    from roughgpu.readers.frames import frame_source

    return frame_source(examples.digits() if name == "example:digits" else examples.noisy())
