"""What the codes of a column stand for, and how the column was read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from roughgpu.formatting import escape
from roughgpu.utils.pickles import public


@public
@dataclass(frozen=True)
class Interval:
    """A bin: the values from ``low`` up to, but not including, ``high``. ``None`` is no bound."""

    low: Any
    high: Any

    def __iter__(self) -> Iterator[Any]:  # it is no tuple, which pandas would print as one
        return iter((self.low, self.high))

    def __str__(self) -> str:
        low, high = (f"{end:.15g}" if isinstance(end, float) else end for end in self)
        if low is None:
            return "any value" if high is None else f"< {high}"
        return f">= {low}" if high is None else f"[{low}, {high})"


def intervals(cuts: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(map(Interval, (None, *cuts), (*cuts, None)))


@public
@dataclass(frozen=True)
class Domain:
    values: tuple[Any, ...]
    """The value or bin of each code, sorted, and last ``None`` if any cell is missing."""
    numeric: bool
    cuts: tuple[Any, ...] | None = None
    """Where the bins meet, if the column was cut."""
    fill: Any = None
    """The value or bin that missing cells were given, if any were."""
    spellings: tuple[tuple[str, str | None], ...] = ()
    """Each typed word that was merged into a value, and that value."""
    style: str | None = None
    """For typed numbers their decimal mark, and for typed dates their order, as ``dmy``."""
    unit: str | None = None
    """The unit or currency with which its numbers were typed."""

    @property
    def has_missing(self) -> bool:
        return self.values[-1] is None


class ColumnReading(NamedTuple):
    """How one column of the input was read."""

    name: str
    role: str
    """``attribute``, ``decision``, ``weights``, ``identifier`` or ``unused``."""
    why: str


def condition(name: str, value: Any) -> str:
    """That a column has a value or lies in a bin, as ``age in [30, 45)``."""
    if value is None:
        return f"{escape(name)} is missing"
    if not isinstance(value, Interval):
        return f"{escape(name)} = {escape(value)}"
    link = (
        "" if (value.low is None) != (value.high is None) else "is " if value.low is None else "in "
    )
    return f"{escape(name)} {link}{value}"


class ParseSettings(NamedTuple):
    """How the cells of a table were read, so that new rows can be read alike."""

    missing: tuple[str, ...]
    """The user's marks of missing cells in all columns. ``marks`` gives all that apply to one."""
    typed_missing: tuple[str, ...]
    """Those of the file's format. There are none unless the cells were typed text."""
    keeps_case: bool
    missing_by_column: Mapping[str, tuple[str, ...]] = {}

    def marks(self, name: str) -> tuple[str, ...]:
        """The texts that the user has said mark a missing cell in a column."""
        return (*self.missing, *self.missing_by_column.get(name, ()))
