"""How the file of a saved table is known, without importing Arrow."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from roughgpu.readers.streams import File

ENDING = ".rgt"
ARROW = b"ARROW1\0\0"
MARK = b"roughgpu.table."
"""The keys of the schema's metadata start with this."""
SLACK_BYTES = 1 << 16
"""So much more than the schema is searched, in case its length is damaged."""


def has_mark(file: "File") -> bool:
    """Whether a file starts with an Arrow schema that has our metadata."""
    start = file.start(16)
    schema_bytes = int.from_bytes(start[12:], "little")
    return start.startswith(ARROW) and MARK in file.start(min(schema_bytes, 1 << 30) + SLACK_BYTES)


def is_saved(file: "File") -> bool:
    """Whether a file is a saved table, or is named as one and so may be a damaged one."""
    return file.name.lower().endswith(ENDING) or has_mark(file)
