"""The options that every way of making a table takes."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar, get_args

from roughgpu.errors import InputError, check_choice, check_integer
from roughgpu.utils import limits

F = TypeVar("F", bound=Callable[..., Any])
Names: TypeAlias = str | int | Iterable[str | int] | None
Discretize: TypeAlias = Literal["auto", "quantile", "width", "mdl", "discernibility", "none"]
Identifiers: TypeAlias = Literal["drop", "keep"]
CUT_BY_CLASSES = ("mdl", "discernibility")
"""The choices of ``discretize`` that need a decision."""


class TableOptions(TypedDict, total=False):
    """The options of every way of making a table.

    Attributes
    ----------
    ignore : column or list of columns, optional
        Columns to leave out. A column is a name, ``"first"``, ``"last"`` or a position from 0.
    weights : column or array-like of int, optional
        How many times each row counts: a column, or one whole number from 0 per row.
    missing : value, list of values or mapping, optional
        Further values that mark a missing cell: for all columns, or by column as a mapping.
    on_missing : {"keep", "drop", "fill", "fill_by_class", "fill_closest"}, default "keep"
        Whether to keep missing cells as a value, drop their rows, or fill them: with the
        commonest value, with the typical value of the row's class, or from the closest rows.
    missing_class : {"error", "drop"}, default "error"
        Whether a row without a class is an error, or is dropped.
    nominal : column or list of columns, optional
        Columns whose values are categories, however many numbers they hold.
    numeric : column or list of columns, optional
        Columns to read as numbers or dates. Naming the decision here cuts it into bins.
    identifiers : {"drop", "keep"}, default "drop"
        What to do with the columns that only tell rows apart.
    letter_case : {"auto", "fold", "keep"}, default "auto"
        Whether words in a file that differ only in case are one value.
    date_order : {"auto", "dmy", "mdy", "ymd"}, default "auto"
        The order of day, month and year in written dates that do not show it.
    discretize : {"auto", "quantile", "width", "mdl", "discernibility", "none"}, default "auto"
        How to bin attributes of over 20 numbers or dates: into equal counts with further cuts
        where those hide a rare class, into equal counts alone, into equal widths, by the classes
        with Fayyad and Irani's MDL method or Nguyen and Skowron's MD heuristic, or not at all.
    bins : int, default 10
        How many bins to aim for. Unless this is given, a decision that is plainly a measurement
        gets from 2 to 10, by the number of rows.
    cuts : mapping of column to list, optional
        Where the bins of these columns meet, as ``{"age": [30, 45]}``.
    """

    ignore: Names
    weights: Any
    missing: Any
    on_missing: Literal["keep", "drop", "fill", "fill_by_class", "fill_closest"]
    missing_class: Literal["error", "drop"]
    nominal: Names
    numeric: Names
    identifiers: Identifiers
    letter_case: Literal["auto", "fold", "keep"]
    date_order: Literal["auto", "dmy", "mdy", "ymd"]
    discretize: Discretize
    bins: int
    cuts: Mapping[str, Iterable[Any]] | None


def documents_table_options(function: F) -> F:
    """Put the entries of ``TableOptions`` in place of ``{table_options}`` in a docstring."""
    if function.__doc__ and TableOptions.__doc__:  # python -OO removes docstrings
        entries = inspect.cleandoc(TableOptions.__doc__).partition("---\n")[2]
        function.__doc__ = inspect.cleandoc(function.__doc__).replace("{table_options}", entries)
    return function


@dataclass(frozen=True)
class Options:
    """``TableOptions``, checked and with their defaults."""

    ignore: tuple[str, ...] = ()
    weights: Any = None
    missing: tuple[Any, ...] = ()
    """The marks of missing cells in all columns. ``marks`` gives all that apply to one."""
    on_missing: str = "keep"
    nominal: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    identifiers: str = "drop"
    letter_case: str = "auto"
    date_order: str = "auto"
    discretize: str = "auto"
    bins: int = 10
    cuts: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    missing_by_column: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    missing_class: str = "error"
    weights_are_counts: bool = True
    """If not, they are fractions that were scaled up, and do not say how often a value recurs."""
    decision_bins: int | None = None
    """``bins``, if the user gave it, for a decision that is found to be a measurement."""

    def marks(self, name: str) -> tuple[Any, ...]:
        """The values that the user has said mark a missing cell in a column."""
        return (*self.missing, *self.missing_by_column.get(name, ()))

    @cached_property
    def asked_kinds(self) -> dict[str, str]:
        """For each column whose kind the user has given, ``numeric`` or ``nominal``."""
        numeric = dict.fromkeys((*self.numeric, *self.cuts), "numeric")
        return numeric | dict.fromkeys(self.nominal, "nominal")

    @classmethod
    def checked(cls, options: Mapping[str, Any]) -> "Options":
        choices: dict[str, Any] = {}
        for name, value in options.items():
            check_choice("table option", name, TableOptions.__annotations__)
            kind: Any = TableOptions.__annotations__[name]
            if getattr(kind, "__origin__", None) is Literal:
                choices[name] = value
                check_choice(f"choice of {name}", value, get_args(kind))
        cuts = {} if options.get("cuts") is None else options["cuts"]
        if not isinstance(cuts, Mapping):
            raise InputError("cuts takes each column's cuts by its name, as {'age': [30, 45]}.")
        marks = _one_or_several(options.get("missing"))
        pairs = (pair for mark in marks if isinstance(mark, Mapping) for pair in mark.items())
        bins = check_integer("bins", options.get("bins", cls.bins), 2, limits.MAX_BINS)
        return cls(
            ignore=names(options.get("ignore")),
            weights=options.get("weights"),
            missing=tuple(_mark(mark) for mark in marks if not isinstance(mark, Mapping)),
            missing_by_column=by_column(pairs),
            nominal=names(options.get("nominal")),
            numeric=names(options.get("numeric")),
            bins=bins,
            decision_bins=bins if "bins" in options else None,
            cuts={str(name): _several(points) for name, points in cuts.items()},
            **choices,
        )


def names(columns: Names) -> tuple[str, ...]:
    """Column names from one name, several, a result that has ``attributes``, or ``None``."""
    return tuple(map(str, _several(getattr(columns, "attributes", columns))))


def by_column(pairs: Iterable[tuple[Any, Any]]) -> dict[str, tuple[Any, ...]]:
    """All the marks of each column, from pairs of a column and one mark or several."""
    marks_of: dict[str, tuple[Any, ...]] = {}
    for name, marks in pairs:
        marks_of[str(name)] = (*marks_of.get(str(name), ()), *map(_mark, _one_or_several(marks)))
    return marks_of


def _one_or_several(marks: Any) -> tuple[Any, ...]:
    return (marks,) if isinstance(marks, Mapping) else _several(marks)


def _mark(mark: Any) -> Any:
    if isinstance(mark, Mapping | list | set):
        raise InputError(f"A mark in missing is one value, as -99 or 'n/a', not {mark!r}.")
    with suppress(UnicodeDecodeError):
        return mark.decode() if isinstance(mark, bytes) else mark
    return mark


def _several(value: Any) -> tuple[Any, ...]:
    if value is None:
        return ()
    is_collection = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return tuple(value) if is_collection else (value,)
