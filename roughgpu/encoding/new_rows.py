"""Opens new rows, so that their columns are found and read as those of a fitted table were."""

import difflib
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, time, timedelta
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from roughgpu.columns import centuries
from roughgpu.columns.domain import Domain, ParseSettings
from roughgpu.columns.missing_marks import check_source_marks
from roughgpu.columns.options import Options, by_column
from roughgpu.columns.source import MISSING, Categories, Column, Declaration, Numbers, Source, Text
from roughgpu.encoding import roles
from roughgpu.errors import InputError, check_choice
from roughgpu.formatting import excerpt, format_names, pluralize
from roughgpu.readers import options as file_options
from roughgpu.readers.arrays import array_source
from roughgpu.readers.files import file_source
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray

LAYOUT = ("header", "separator", "decimal", "encoding", "names", "sheet", "guess")
OPTIONS = (*LAYOUT, "date_order", "missing")
MAX_SUGGESTIONS = 8


@public
@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows that a fitted encoder has transformed.

    Attributes
    ----------
    n_rows : int
        The number of rows.
    columns : dict of str to (ndarray, ndarray)
        By attribute, the table's code of each distinct new value, and which value each row has.
    notes : tuple of str
        Choices made in reading the rows.
    values : dict of str to tuple
        By attribute, the distinct new values or bins. ``None`` stands for a missing cell.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([["a"], ["b"]], ["no", "yes"])
    >>> table.encoder.transform([["b"], ["z"]]).n_rows
    2
    """

    n_rows: int
    columns: dict[str, tuple[HostArray, HostArray]]
    notes: tuple[str, ...]
    values: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)

    def codes(self, name: str) -> HostArray:
        """Give each row the table's code for its value of an attribute.

        Parameters
        ----------
        name : str
            The attribute.

        Returns
        -------
        ndarray of shape (n_rows,)
            Positions in the attribute's domain, or -1 for a value that the table never had.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([["a"], ["b"]], ["no", "yes"])
        >>> table.encoder.transform([["b"], ["z"]]).codes("x0").tolist()
        [1, -1]
        """
        lookup, indices = self.columns[check_choice("attribute", name, self.columns)]
        return lookup[indices]


class FittedNames(NamedTuple):
    """The names of a fitted table's columns, as in ``TableEncoder``."""

    attributes: tuple[str, ...]
    columns: tuple[str, ...]
    decision: str | None

    @property
    def had_names(self) -> bool:
        return not all(re.fullmatch(r"x\d+", n) or n == self.decision for n in self.columns)


@contextmanager
def opened(
    rows: Any,
    user_options: Mapping[str, Any],
    fitted: FittedNames,
    domains: Mapping[str, Domain],
    settings: ParseSettings,
) -> Iterator[tuple[Source, Options, Source]]:
    """A frame, array or file read like the table, the options for its bins, and the same unread."""
    for name in user_options:
        check_choice("option", name, OPTIONS)
    of_file, options = file_options.checked(user_options)
    expected = file_options.ExpectedColumns(
        fitted.attributes or fitted.columns[:1],  # rules that need no column still need rows
        None if fitted.had_names else len(fitted.columns),
    )
    marks = [(name, settings.marks(name)) for name in domains if settings.marks(name)]
    options = Options(
        missing=options.missing,
        missing_by_column=by_column([*marks, *options.missing_by_column.items()]),
        date_order=options.date_order,
        nominal=tuple(name for name, domain in domains.items() if _has_words(domain)),
        numeric=tuple(name for name, domain in domains.items() if _is_dated(domain)),
        cuts={name: domain.cuts for name, domain in domains.items() if domain.cuts is not None},
        letter_case="keep",
        discretize="none",
    )
    with ExitStack() as stack:
        if isinstance(rows, str | os.PathLike):
            source = stack.enter_context(file_source(rows, replace(of_file, expected=expected)))
        elif isinstance(rows, Source):
            source = rows
        else:
            is_named = hasattr(rows, "columns") or hasattr(rows, "schema")
            source = replace(array_source(rows, None), named=is_named)
        raw = replace(source, names=_names(source, fitted))
        source = _read_like(raw, domains, settings, of_file.decimal)
        if source.n_rows:
            options = roles.resolved(source, options)
            check_source_marks(source, options.missing, source.declared)
        yield source, options, raw


def _names(source: Source, fitted: FittedNames) -> Sequence[str]:
    """The names of the new columns, among which every attribute must be."""
    names = source.names if source.named else _names_by_position(fitted, len(source.names))
    present = set(names := _recased(names, fitted))
    if absent := [name for name in fitted.attributes if name not in present]:
        hint = "" if source.named else " If a file's first line names the columns, pass --header."
        if source.named and not fitted.had_names:
            hint = " If a file's first line is a row, pass --no-header."
        folded = {name.casefold() for name in absent}
        if near := [name for name in names if name.casefold() in folded]:
            hint = f" Several names differ only in letter case: rename {format_names(near)}."
        recased = {name.casefold() for name in near}
        others = [name for name in absent if name.casefold() not in recased]
        if source.named and (pairs := _near_misses(others, names, [*fitted.columns, *near])):
            question = f" Did you mean {', '.join(pairs)}? If so, rename the rows' column."
            hint = hint + question if near else question
        raise InputError(
            f"The rows lack {format_names(absent)}, which the original table had.{hint}"
        )
    return names


def _recased(names: Sequence[str], fitted: FittedNames) -> Sequence[str]:
    """The names, in the table's letter case wherever just one of its columns can be meant."""
    absent = {*fitted.attributes, fitted.decision}.difference(names)
    if not (wanted := {name.casefold(): name for name in absent if name}):
        return names
    ours, theirs = (Counter(map(str.casefold, side)) for side in (fitted.columns, names))
    return [
        wanted.get(key, name) if ours[key] == theirs[key] == 1 else name
        for name, key in zip(names, map(str.casefold, names), strict=True)
    ]


def _near_misses(absent: Sequence[str], names: Sequence[str], known: Sequence[str]) -> list[str]:
    """For the first absent columns, the nearest name among those that the table did not have."""
    strangers = {name.casefold(): name for name in sorted({*names} - {*known})}
    return [
        f"{excerpt(strangers[near])} for {excerpt(name)}"
        for name in absent[:MAX_SUGGESTIONS]
        for near in difflib.get_close_matches(name.casefold(), strangers, n=1, cutoff=0.7)
    ]


def _read_like(
    source: Source, domains: Mapping[str, Domain], settings: ParseSettings, decimal: str | None
) -> Source:
    """The source with the table's marks, units, decimal marks and orders of dates."""
    names = source.names

    def column(j: int) -> Column:
        raw, domain = source.column(j), domains.get(names[j])
        if isinstance(raw, Numbers) or domain is None:
            return raw
        from roughgpu.columns import text

        was_text = domain.numeric and domain.style  # as are a frame's numbers beside a ?
        marks = settings.format_missing or (MISSING if was_text else ())
        if marks and isinstance(raw, Categories) and _is_text(raw.values):
            raw = text.marked(text.from_categories(raw), marks)
        if not (isinstance(raw, Text) and domain.numeric):
            return raw
        raw = text.marked(raw, settings.marks(names[j]))
        if domain.unit:
            raw = text.without_unit(raw, domain.unit, names[j])
        raw = raw._replace(decimal=decimal or _decimal_mark(raw, domain))
        return raw if domain.cuts is not None else text.numbers_or_words(raw, names[j])

    def declared(j: int) -> Declaration:
        """A new file's weights and roles say nothing about which of its columns are needed."""
        order, year = centuries.read_like(domains[names[j]])
        return Declaration(pattern=source.declaration(j).pattern, order=order, first_year=year)

    needed = {j: declared(j) for j, name in enumerate(names) if name in domains}
    matrix = source.matrix
    if isinstance(matrix, np.ndarray) and matrix.dtype.kind == "f":
        matrix = None  # columns of floats are quicker one by one, on several threads
    return replace(source, column=column, declared=needed, matrix=matrix)


def _decimal_mark(column: Text, domain: Domain) -> str | None:
    """The mark for new numbers like 1.200: their file's, or else the table's.

    The table's holds only if it gives numbers of the table's size, and the file's unless it makes
    fractions of what the table would have read as thousands.
    """
    from roughgpu.columns import arrow

    values = domain.cuts or domain.values
    known: list[Any] = [value for value in values if isinstance(value, int | float | Fraction)]
    largest = max(map(abs, known), default=0)
    are_whole = not any(2 * n % 1 for n in known)  # a cut may lie halfway between two
    has_thousands = largest >= (100 if are_whole else 1000)
    trained = domain.style if domain.style in (".", ",") else None
    mark = column.decimal or trained or "."
    makes_fractions = arrow.has_byte(column.values, mark.encode())
    if column.decimal:
        return None if makes_fractions and has_thousands and trained not in (None, mark) else mark
    return None if makes_fractions == has_thousands else mark


def _names_by_position(fitted: FittedNames, width: int) -> Sequence[str]:
    """Rows without names have the columns of a table that had none, perhaps but its decision."""
    others = [name for name in fitted.columns if name != fitted.decision]
    if fitted.had_names:
        return [f"x{j}" for j in range(width)]
    if width not in (len(others), len(fitted.columns)):
        raise InputError(
            f"The rows have {pluralize(width, 'column')} and no names, and the original table "
            f"had {len(others):,} and a decision. Give the same columns."
        )
    return others if width == len(others) else fitted.columns


def _is_text(values: Sequence[Any]) -> bool:
    return all(isinstance(value, str | None) for value in values)


def _has_words(domain: Domain) -> bool:
    """A column that had only missing cells may yet hold anything."""
    return domain.n_known > 0 and _is_text(domain.values)


def _is_dated(domain: Domain) -> bool:
    return domain.cuts is None and isinstance(domain.values[0], date | time | timedelta)
