"""What the codes of a column stand for, and how the column was read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from typing import Any, NamedTuple

from roughgpu.formatting import escape
from roughgpu.utils.pickles import public


@public
@dataclass(frozen=True)
class Interval:
    """A bin: the values from ``low`` up to, but not including, ``high``.

    Attributes
    ----------
    low : number, date, duration or None
        The least value in the bin, or ``None`` if it has no lower bound.
    high : number, date, duration or None
        The least value above the bin, or ``None`` if it has no upper bound.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[20], [50]], cuts={"x0": [30, 45]})
    >>> [str(interval) for interval in table.domains["x0"].values]
    ['< 30', '[30, 45)', '>= 45']
    >>> low, high = table.domains["x0"].values[1]
    >>> low, high
    (30, 45)
    """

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
    """The values that a column takes. The code of a cell is the position of its value here.

    Attributes
    ----------
    values : tuple
        The value or ``Interval`` of each code, sorted, and last ``None`` if any cell is missing.
    numeric : bool
        Whether the values are numbers, and not categories or dates.
    cuts : tuple or None
        Where the bins meet, if the column was discretized.
    fill : object
        The value or bin that new rows get for a missing cell, or ``None`` if none was filled.
    spellings : tuple of pairs
        Each written word that was merged into a value, with that value.
    style : str or None
        For a column of text, the decimal mark of its numbers or the order of its dates, as ``dmy``.
    unit : str or None
        The unit or currency with which its numbers were written.
    further_cuts : tuple
        Those of the cuts that ``discretize="auto"`` added, so that no bin hides a rare class.
    cut_by : {"mdl", "discernibility"} or None
        The method that chose all the cuts by looking at the classes, if one did.
    filled_by : {"class", "closest"} or None
        How the table's own missing cells were filled, unless they were all given ``fill``.

    Examples
    --------
    >>> import roughgpu as rg
    >>> domain = rg.DecisionTable.from_arrays([["b"], [None], ["a"]]).domains["x0"]
    >>> domain.values, domain.numeric
    (('a', 'b', None), False)
    """

    values: tuple[Any, ...]
    numeric: bool
    cuts: tuple[Any, ...] | None = None
    fill: Any = None
    spellings: tuple[tuple[str, str | None], ...] = ()
    style: str | None = None
    unit: str | None = None
    further_cuts: tuple[Any, ...] = field(default=(), compare=False)
    cut_by: str | None = field(default=None, compare=False)
    filled_by: str | None = field(default=None, compare=False)

    @property
    def has_missing(self) -> bool:
        """Whether any cell is missing.

        Returns
        -------
        bool

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([["a"], [None]]).domains["x0"].has_missing
        True
        """
        return self.values[-1] is None

    @property
    def n_known(self) -> int:
        """The number of values or bins, without the missing value, whose code it therefore is.

        Returns
        -------
        int

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([["a"], [None]]).domains["x0"].n_known
        1
        """
        return len(self.values) - 1 if self.has_missing else len(self.values)


@public
class ColumnReading(NamedTuple):
    """How one column of the input was read, as ``DecisionTable.columns`` lists it.

    Attributes
    ----------
    name : str
        The name of the column.
    role : {"attribute", "decision", "weights", "identifier", "unused"}
        What the table does with it.
    why : str
        The reason for its role or its kind.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> table.columns[-1].role
    'decision'
    """

    name: str
    role: str
    why: str


def condition(name: str, value: Any) -> str:
    """The statement that a column has a value or lies in a bin, as ``age in [30, 45)``."""
    if value is None:
        return f"{escape(name)} is missing"
    if not isinstance(value, Interval):
        return f"{escape(name)} = {escape(value)}"
    if value.low is None and value.high is None:
        return f"{escape(name)} is {value}"
    return f"{escape(name)} {value}" if None in value else f"{escape(name)} in {value}"


class ParseSettings(NamedTuple):
    """How the cells of a table were read, so that new rows can be read alike."""

    missing: tuple[str, ...] = ()
    """The user's marks of missing cells in all columns. ``marks`` gives all that apply to one."""
    format_missing: tuple[str, ...] = ()
    """The marks of the file's format. There are none unless the cells were text in a file."""
    keeps_case: bool = False
    missing_by_column: Mapping[str, tuple[str, ...]] = {}

    def marks(self, name: str) -> tuple[str, ...]:
        """The texts that the user has said mark a missing cell in a column."""
        return (*self.missing, *self.missing_by_column.get(name, ()))


def is_ordered(domain: Domain) -> bool:
    """Whether a column's codes stand for numbers, dates, times or bins, which have an order."""
    return domain.numeric or isinstance(domain.values[0], Interval | date | time | timedelta)
