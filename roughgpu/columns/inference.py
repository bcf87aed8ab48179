"""Settles whether a raw column holds numbers or categories, and which of its cells are missing."""

import operator
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from roughgpu.columns import datetimes
from roughgpu.columns.identifiers import why_identifier
from roughgpu.columns.indices import occurrences
from roughgpu.columns.letter_case import settle_case
from roughgpu.columns.objects import are_marked_numbers, decoded, if_all_numbers
from roughgpu.columns.options import Options
from roughgpu.columns.source import FEW_VALUES, Categories, Column, Finding, Numbers, Source, Text
from roughgpu.columns.subnormals import comparable
from roughgpu_kernels.table import COUNT, HostArray

MIDNIGHT = " 00:00:00"


class Reading(NamedTuple):
    """A column whose kind is settled, and which is not yet encoded."""

    column: Numbers | Categories | None
    """``None`` for an identifier."""
    nominal: bool
    """Whether the user or the file says that the values are categories."""
    finding: Finding
    notes: Sequence[str] = ()


class Interpreter:
    """Interprets one column. Values that only rows of weight 0 hold have no say in its kind."""

    def __init__(
        self, source: Source, position: int, options: Options, weights: HostArray | None = None
    ) -> None:
        self._source, self._options, self._weights = source, options, weights
        self._name, self._declared = source.names[position], source.declaration(position)
        self._asked, self._marks = options.asked_kinds.get(self._name), options.marks(self._name)
        self._kind = self._asked or self._declared.kind

    def interpret(self, column: Column, identify: bool = False) -> Reading:
        """The column with its kind. With ``identify``, it may be found to be an identifier."""
        kind, finding = self._kind, Finding("its type")
        if isinstance(column, Categories):
            column, finding = self._objects(column)
        if isinstance(column, Text) or (isinstance(column, Categories) and kind == "numeric"):
            column, finding = self._parsed(column)
        if isinstance(column, Numbers):
            column = marked(column, self._marks)
        if kind:
            finding = finding._replace(
                why=f"{'asked for as' if self._asked else 'declared'} {kind}"
            )
        may_identify = identify and not (self._asked or finding.is_measured)
        words = column.plain if isinstance(column, Text) else None
        judged = words if isinstance(words, Categories) else column
        if may_identify and (reason := self._why_identifier(judged)):
            return Reading(None, False, Finding(reason))
        notes = [finding.note] if finding.note else []
        if isinstance(column, Text):
            column, on_case = self._words(column)
            notes += on_case
        return Reading(column, kind == "nominal", finding, notes)

    def _why_identifier(self, column: Column) -> str | None:
        weights = self._weights
        if weights is not None and not self._options.weights_are_counts:
            weights = weights > 0
        n_rows = self._source.n_rows if weights is None else int(weights.sum(dtype=COUNT))
        return why_identifier(column, self._name, weights, n_rows)

    def _objects(self, column: Categories) -> tuple[Numbers | Categories, Finding]:
        """A column of a frame or an array, as numbers or dates if it holds nothing else."""
        raw, finding = decoded(column), Finding("its type")
        column = _without(raw, self._marks, _unused(raw, self._weights))
        if column.untyped:
            read = if_all_numbers(column)
            if isinstance(read, Categories) and self._kind != "nominal":
                read = datetimes.if_moments(column, min_values=1 if self._kind else FEW_VALUES + 1)
            if isinstance(read, Numbers):
                return read, finding
        if self._kind is None and are_marked_numbers(column, raw.values, self._marks):
            numbers, of_numbers = self._parsed(column)
            if isinstance(numbers, Numbers):
                return numbers, of_numbers
        return column, finding

    def _parsed(self, column: Text | Categories) -> tuple[Numbers | Text, Finding]:
        """Written cells as numbers or dates, or still as text if they are words."""
        from roughgpu.columns import text

        written = column if isinstance(column, Text) else text.from_categories(column)
        written = text.marked(written, self._marks)
        if self._weights is not None and (unused := _unused(written, self._weights)).any():
            written = written._replace(missing=written.missing | unused, plain=None)
        declared = self._declared
        if self._options.date_order != "auto":
            declared = declared._replace(order=self._options.date_order)
        reader = text.Reader(written, self._name, self._source.place, declared)
        if not self._asked:
            reader.check_declared_values()
        if self._kind == "nominal":
            return written, Finding("words")
        numbers, finding = reader.quantities(insist=self._kind is not None)
        return (written if numbers is None else numbers), finding

    def _words(self, column: Text) -> tuple[Categories, list[str]]:
        """Text as categories, with the spellings of one word merged, and notes on that."""
        from roughgpu.columns import text

        words, choice = text.as_words(column), self._options.letter_case
        if self._declared.values is not None and choice == "auto":  # the header tells them apart
            choice = "keep"
        merged, notes = settle_case(words, self._name, choice, self._marks, self._weights)
        pairs = zip(words.values, merged.values, strict=True) if notes else ()
        spellings = {(written, value) for written, value in pairs if written != value}
        return merged._replace(spellings=tuple(sorted(spellings))), notes


def _unused(column: Categories | Text, weights: HostArray | None) -> HostArray:
    if weights is None:
        return np.zeros(len(column.values), bool)
    if column.indices is None:
        return weights == 0
    return occurrences(column.indices, len(column.values), weights) == 0


def _without(column: Categories, marks: Sequence[Any], unused: HostArray) -> Categories:
    """The column with marks and unused values missing. Marks match as text or as numbers."""
    if not (marks or unused.any()):
        return column
    texts, numbers = set(map(str, marks)), set(numeric_marks(marks))

    def is_mark(value: Any) -> bool:
        return value in numbers or str(value) in texts or str(value).removesuffix(MIDNIGHT) in texts

    pairs = zip(column.values, unused.tolist(), strict=True)
    values = [None if gone or (marks and is_mark(value)) else value for value, gone in pairs]
    return column._replace(values=values)


def marked(column: Numbers, marks: Sequence[Any]) -> Numbers:
    if not marks:
        return column
    missing, kind = column.missing, column.values.dtype.kind
    for mark in _moments(marks, kind) if datetimes.is_temporal(column) else numeric_marks(marks):
        with suppress(OverflowError):  # no number of this column's type
            matches = operator.eq(*comparable(column.values, mark))
            missing = matches if missing is None else missing | matches
    return column._replace(missing=missing)


def numeric_marks(marks: Sequence[Any]) -> Iterator[float]:
    """The marks that are numbers. One with a leading zero, as 00, is a code and not a number."""
    for text in map(str, marks):
        if not re.match(r"[+-]?0\d", text):
            with suppress(ValueError):
                yield int(text) if text.lstrip("+-").isdecimal() else float(text)


def _moments(marks: Sequence[Any], kind: str) -> Iterator[Any]:
    for mark in marks:
        with suppress(ValueError, TypeError):
            yield datetimes.as_scalar(mark, kind)
