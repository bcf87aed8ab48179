"""The options that every way of making a table takes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, TypedDict

from roughgpu import limits
from roughgpu.errors import InputError, unknown, whole_number

Names: TypeAlias = str | int | Iterable[str | int] | None

CHOICES = {
    "on_missing": ("keep", "drop", "fill"),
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
    """Further values that mark a missing cell."""
    on_missing: str
    """Whether to keep missing cells as a value (default), drop their rows, or fill them."""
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
    on_missing: str
    nominal: tuple[str, ...]
    numeric: tuple[str, ...]
    identifiers: str
    letter_case: str
    date_order: str
    discretize: str
    bins: int
    cuts: Mapping[str, tuple[Any, ...]]

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> "Options":
        for name in given:
            if name not in TableOptions.__annotations__:
                raise unknown("table option", name, TableOptions.__annotations__)
        cuts = {} if given.get("cuts") is None else given["cuts"]
        if not isinstance(cuts, Mapping):
            raise InputError("cuts takes each column's cuts by its name, as {'age': [30, 45]}.")
        return cls(
            ignore=names(given.get("ignore")),
            weights=given.get("weights"),
            missing=_several(given.get("missing")),
            nominal=names(given.get("nominal")),
            numeric=names(given.get("numeric")),
            bins=whole_number("bins", given.get("bins", 10), 2, limits.MAX_BINS),
            cuts={str(name): _several(points) for name, points in cuts.items()},
            **{name: _choice(given, name) for name in CHOICES},
        )


def names(given: Names) -> tuple[str, ...]:
    """Column names from one name, several, a result that has ``attributes``, or ``None``."""
    return tuple(map(str, _several(getattr(given, "attributes", given))))


def _choice(given: Mapping[str, Any], name: str) -> str:
    choice = given.get(name, CHOICES[name][0])
    if not isinstance(choice, str) or choice not in CHOICES[name]:
        raise unknown(f"choice of {name}", choice, CHOICES[name])
    return choice


def _several(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    is_collection = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return tuple(given) if is_collection else (given,)
