"""What a reader hands over: named columns, not yet encoded."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from roughgpu_kernels.table import Array, HostArray, array_module, is_on_device

MISSING = ("", "?")
"""The marks of a missing cell in a text file, unless its format has others."""
MISSING_NUMBERS = frozenset(
    "".join(letters)
    for word in ("na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null")
    for letters in itertools.product(*zip(word, word.upper(), strict=True))
)
"""Missing among numbers and dates, in any letter case, but values among words."""
FEW_VALUES = 20
"""A numeric column with no more distinct values than this gets no bins."""
DECISION_NAMES = ("class", "target", "label", "decision")


class Numbers(NamedTuple):
    """A column of numbers, on the host or a device, or of dates. NaN and NaT are missing."""

    values: Array
    indices: Array | None = None
    """Each cell's position in ``values``, all of which occur; ``None`` if they are the cells."""
    missing: Array | None = None
    """Which of ``values`` stand for a missing cell."""
    utc: bool = False
    """Whether the values are instants, and not readings of a local clock."""


class Categories(NamedTuple):
    """A column of values of any type."""

    values: Sequence[Any]
    """Every one occurs, some perhaps twice. ``None`` is missing."""
    indices: Array
    untyped: bool = False
    """Whether the values are Python objects, which may all be numbers or all be dates."""
    spellings: tuple[tuple[str, str | None], ...] = ()
    """Each written word that was merged into a value, and that value."""


class Text(NamedTuple):
    """A column as it was written in a file, which may hold numbers, dates or words."""

    values: Any
    """An Arrow array of strings, without spaces round them."""
    indices: HostArray | None
    """As in ``Numbers``."""
    missing: HostArray
    decimal: str | None = "."
    """The decimal mark where the column's numbers do not show it; ``None`` if unknown."""
    plain: Numbers | Categories | None = None
    """The cells, if the reader saw that they are plain numbers or words, with nothing to note."""


Column: TypeAlias = Numbers | Categories | Text


def missing_values(column: Column) -> Array | None:
    """Which of ``column.values`` are missing, or ``None`` if none can be."""
    if isinstance(column, Categories):
        return np.array([value is None for value in column.values])
    if isinstance(column, Text) or column.values.dtype.kind not in "fmM":
        return column.missing
    not_numbers = array_module(column.values).isnan(column.values)
    return not_numbers if column.missing is None else not_numbers | column.missing


def on_host(column: Column) -> Column:
    """The column with none of its arrays on a device."""
    moved = {name: part.get() for name, part in column._asdict().items() if is_on_device(part)}
    return column._replace(**moved)


class Finding(NamedTuple):
    """What reading a column's text showed."""

    why: str
    note: str | None = None
    is_respelled: bool = False
    """Whether its numbers are written in a way that other programs would misread."""
    is_measured: bool = False
    """Whether it is mostly numbers, though it stays text, and so is no identifier."""
    style: str | None = None
    """As in ``Domain``."""
    unit: str | None = None


class Slab(NamedTuple):
    """Some columns on the host that hold numbers of one type, and were read alike."""

    positions: list[int]
    """They rise."""
    cells: Numbers
    """Its ``values``, and any ``missing``, are (n_rows, len(positions)). It has no indices."""
    finding: Finding = Finding("its type")
    """Only its ``why``, ``style`` and ``unit`` are kept."""


class Declaration(NamedTuple):
    """What a file's header says about a column."""

    kind: Literal["numeric", "nominal", "date"] | None = None
    role: Literal["decision", "weights", "unused", "row labels"] | None = None
    values: Sequence[str] | None = None
    """The only values that the column may hold; empty if the header has a list but allows any."""
    pattern: str | None = None
    """How its dates are written, as Java's ``SimpleDateFormat`` takes it."""
    order: str = "auto"
    """The order of dates that do not show theirs."""
    first_year: int | None = None
    """The first of the hundred years in which two-digit ones lie."""


UNDECLARED = Declaration()


def _row(row: int) -> str:
    return f"row {row:,} (counting from 0)"


@dataclass(frozen=True)
class Source:
    """An input as named raw columns, which are fetched one at a time."""

    names: Sequence[str]
    n_rows: int
    column: Callable[[int], Column]
    """Gives the column at a position, at some cost each time."""
    declared: Mapping[int, Declaration] = field(default_factory=dict)
    named: bool = True
    """Whether the input names its columns. If not, nothing says which is the decision."""
    matrix: Array | None = None
    """The attributes as one numeric array of rows by columns, if they came as one."""
    device: int | None = None
    """The GPU that holds the attributes, if one does."""
    stored: Callable[[int], Any] | None = None
    """Gives a column as Arrow holds it, if the input is a Parquet or Feather file."""
    narrowed: Callable[[int, HostArray, int], HostArray | None] | None = None
    """Given a position, (n_rows,) uint8 and a number of threads, reads a column of small integers
    straight into those indices, and gives its sorted values. ``None`` for any other column."""
    place: Callable[[int], str] = _row
    """Tells a user where to find a row."""
    missing: Sequence[str] = ()
    """If the cells are text in a file, the marks that the reader takes for missing ones."""
    notes: Sequence[str] = ()
    """Choices that the reader made."""
    doubts: Sequence[str] = ()
    """The notes that may explain a later error, and so are added to its message."""
    slabs: Callable[[list[int]], Sequence[Slab]] | None = None
    """Gives at once some of the columns that ``column`` would give as plain ``Numbers``."""

    @classmethod
    def of_column(cls, name: str, column: Column) -> "Source":
        n_rows = len(column.values if column.indices is None else column.indices)
        return cls([name], n_rows, [column].__getitem__)

    def declaration(self, position: int) -> Declaration:
        return self.declared.get(position, UNDECLARED)
