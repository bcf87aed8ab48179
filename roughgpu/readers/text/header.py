"""What the text formats have in common: records, a header that describes them, and a dialect."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from roughgpu.columns.source import MISSING, Declaration, Source, Text


class Record(NamedTuple):
    """The cells of one row, title or header, and the line on which they start."""

    line: int
    cells: list[str]
    n_lines: int = 1
    """More than one if a quoted cell holds line ends."""

    @property
    def next_line(self) -> int:
        return self.line + self.n_lines


@dataclass(frozen=True)
class Header:
    """What the opening of a file tells about the rows below it."""

    names: Sequence[str]
    """A name for each cell of a row, and empty where the file gives none."""
    first_line: int
    """No row starts before this line."""
    width_from: str
    """What a row of another width disagrees with, as "the header on line 1"."""
    declared: Mapping[int, Declaration] = field(default_factory=dict)
    missing: Sequence[str] = MISSING
    named: bool = True
    has_footers: bool = False
    """Whether a person may have added totals or footnotes below the rows."""
    has_repeats: bool = False
    """Whether a row that equals the names is surely the header again."""
    has_blank_rows: bool = False
    """Whether a record as wide as the table is a row even if all its cells are empty."""
    is_literal: bool = False
    """Whether no line is taken for a comment, and no column for row labels."""
    min_columns: int = 0
    """Empty columns without names are left out only if the table has more columns than this."""
    short_rows: bool = False
    """Whether a row may leave off the missing cells at its end."""
    loose_ends: bool = False
    """Whether a row may end in a separator."""
    full_stops: bool = False
    """Whether a row may end in a full stop."""
    notes: Sequence[str] = ()
    doubts: Sequence[str] = ()
    """Further notes, which may explain a later error."""

    def source(
        self, n_rows: int, column: Callable[[int], Text], place: Callable[[int], str]
    ) -> Source:
        """The source of the rows below the header."""
        return Source(
            self.names,
            n_rows,
            column,
            self.declared,
            self.named,
            place=place,
            missing=self.missing,
            notes=[*self.notes, *self.doubts],
            doubts=self.doubts,
        )


class DamagedError(Exception):
    """A line cannot be read. The reason completes "Line 3 of the file …"."""

    def __init__(self, line: int, reason: str) -> None:
        self.line, self.reason = line, reason


class UnfinishedError(DamagedError):
    """The record that starts on a line goes on past the lines at hand."""


class Dialect(Protocol):
    """How lines are split into cells."""

    def records(self, lines: Sequence[str], first: int) -> Iterator[Record]:
        """The records in lines that are numbered from ``first``. This defines the dialect."""

    def for_arrow(self, data: bytes) -> tuple[bytes, Any] | None:
        """The same lines and ``ParseOptions`` for pyarrow, unless it would misread them."""

    def is_sound(self, data: bytes, columns: Sequence[Any]) -> bool:
        """Whether what pyarrow read from some lines is what ``records`` would give."""
