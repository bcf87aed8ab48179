"""The options that every way of making a table takes."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypedDict

from roughgpu.errors import InputError, check_integer, unknown_name_error
from roughgpu.utils import limits

Names: TypeAlias = str | int | Iterable[str | int] | None

CHOICES = {
    "on_missing": ("keep", "drop", "fill"),
    "missing_class": ("error", "drop"),
    "identifiers": ("drop", "keep"),
    "letter_case": ("auto", "fold", "keep"),
    "date_order": ("auto", "dmy", "mdy", "ymd"),
    "discretize": ("quantile", "width", "mdl", "none"),
}
"""The options that take one of some words, by default the first."""


class TableOptions(TypedDict, total=False):
    ignore: Names
    """Columns to leave out."""
    weights: Any
    """How many times each row counts: a column's name, or one whole number per row."""
    missing: Any
    """Further values that mark a missing cell: for all columns, or by column as a mapping."""
    on_missing: str
    """Whether to keep missing cells as a value (default), drop their rows, or fill them."""
    missing_class: str
    """Whether a row without a class is an error (default), or is dropped: error or drop."""
    nominal: Names
    """Columns whose values are categories, however many numbers they hold."""
    numeric: Names
    """Columns to read as numbers or dates. Naming the decision here cuts it into bins."""
    identifiers: str
    """Whether to drop (default) or keep the columns that only tell rows apart."""
    letter_case: str
    """Whether words in a file that differ only in case are one value: auto, fold or keep."""
    date_order: str
    """The order of day, month and year in typed dates that do not show it: dmy, mdy or ymd."""
    discretize: str
    """How to bin attributes of over 20 numbers or dates: quantile (default), width, mdl or none."""
    bins: int
    """How many bins to aim for; 10 by default."""
    cuts: Mapping[str, Iterable[Any]] | None
    """For some columns, where their bins meet."""


@dataclass(frozen=True)
class Options:
    """``TableOptions``, checked and with their defaults."""

    ignore: tuple[str, ...]
    weights: Any
    missing: tuple[Any, ...]
    """The marks of missing cells in all columns. ``marks`` gives all that apply to one."""
    on_missing: str
    nominal: tuple[str, ...]
    numeric: tuple[str, ...]
    identifiers: str
    letter_case: str
    date_order: str
    discretize: str
    bins: int
    cuts: Mapping[str, tuple[Any, ...]]
    missing_by_column: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    missing_class: str = "error"
    weights_are_counts: bool = True
    """If not, they are fractions that were scaled up, and do not say how often a value recurs."""

    def marks(self, name: str) -> tuple[Any, ...]:
        """The values that the user has said mark a missing cell in a column."""
        return (*self.missing, *self.missing_by_column.get(name, ()))

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> "Options":
        for name in given:
            if name not in TableOptions.__annotations__:
                raise unknown_name_error("table option", name, TableOptions.__annotations__)
        cuts = {} if given.get("cuts") is None else given["cuts"]
        if not isinstance(cuts, Mapping):
            raise InputError("cuts takes each column's cuts by its name, as {'age': [30, 45]}.")
        marks = _one_or_several(given.get("missing"))
        pairs = (pair for mark in marks if isinstance(mark, Mapping) for pair in mark.items())
        choices: dict[str, Any] = {name: _choice(given, name) for name in CHOICES}
        return cls(
            ignore=names(given.get("ignore")),
            weights=given.get("weights"),
            missing=tuple(_mark(mark) for mark in marks if not isinstance(mark, Mapping)),
            missing_by_column=by_column(pairs),
            nominal=names(given.get("nominal")),
            numeric=names(given.get("numeric")),
            bins=check_integer("bins", given.get("bins", 10), 2, limits.MAX_BINS),
            cuts={str(name): _several(points) for name, points in cuts.items()},
            **choices,
        )


def names(given: Names) -> tuple[str, ...]:
    """Column names from one name, several, a result that has ``attributes``, or ``None``."""
    return tuple(map(str, _several(getattr(given, "attributes", given))))


def by_column(pairs: Iterable[tuple[Any, Any]]) -> dict[str, tuple[Any, ...]]:
    """All the marks of each column, from pairs of a column and one mark or several."""
    found: dict[str, tuple[Any, ...]] = {}
    for name, marks in pairs:
        found[str(name)] = (*found.get(str(name), ()), *map(_mark, _one_or_several(marks)))
    return found


def _one_or_several(marks: Any) -> tuple[Any, ...]:
    return (marks,) if isinstance(marks, Mapping) else _several(marks)


def _mark(mark: Any) -> Any:
    if isinstance(mark, Mapping | list | set):
        raise InputError(f"A mark in missing is one value, as -99 or 'n/a', not {mark!r}.")
    with suppress(UnicodeDecodeError):
        return mark.decode() if isinstance(mark, bytes) else mark
    return mark


def _choice(given: Mapping[str, Any], name: str) -> str:
    choice = given.get(name, CHOICES[name][0])
    if not isinstance(choice, str) or choice not in CHOICES[name]:
        raise unknown_name_error(f"choice of {name}", choice, CHOICES[name])
    return choice


def _several(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    is_collection = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return tuple(given) if is_collection else (given,)
