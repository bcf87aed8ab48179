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
from roughgpu.columns.numbers import if_all_numbers
from roughgpu.columns.objects import are_marked_numbers, decoded
from roughgpu.columns.options import Options
from roughgpu.columns.source import FEW_VALUES, Categories, Column, Finding, Numbers, Source, Text
from roughgpu.columns.subnormals import comparable
from roughgpu_kernels.table import COUNT, HostArray


class Reading(NamedTuple):
    column: Numbers | Categories | None
    """``None`` for an identifier."""
    nominal: bool
    """Whether the user or the file says that the values are categories."""
    finding: Finding
    notes: Sequence[str] = ()


class Interpreter:
    """Interprets the columns of one source."""

    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options = source, options
        self._asked = {
            **dict.fromkeys((*options.numeric, *options.cuts), "numeric"),
            **dict.fromkeys(options.nominal, "nominal"),
        }

    def interpret(
        self, column: Column, position: int, weights: HostArray | None, identify: bool = False
    ) -> Reading:
        """The column with its kind. Values that only rows of weight 0 hold have no say in it."""
        source = self._source
        name, declared = source.names[position], source.declaration(position)
        asked, marks = self._asked.get(name), self._options.marks(name)
        kind, finding = asked or declared.kind, Finding("its type")
        if isinstance(column, Categories):
            column, finding = self._objects(column, position, weights)
        if isinstance(column, Text) or (isinstance(column, Categories) and kind == "numeric"):
            column, finding = self._read(column, position, weights)
        if isinstance(column, Numbers):
            column = marked(column, marks)
        if kind:
            finding = finding._replace(why=f"{'asked for as' if asked else 'declared'} {kind}")

        may_identify = identify and not (asked or finding.is_measured)
        if may_identify and (reason := self._why_identifier(column, name, weights)):
            return Reading(None, False, Finding(reason))
        notes = [finding.note] if finding.note else []
        if isinstance(column, Text):
            column, on_case = self._words(column, name, weights, declared.values is not None)
            notes += on_case
        return Reading(column, kind == "nominal", finding, notes)

    def _why_identifier(self, column: Column, name: str, weights: HostArray | None) -> str | None:
        if weights is not None and not self._options.weights_are_counts:
            weights = weights > 0
        n_rows = self._source.n_rows if weights is None else int(weights.sum(dtype=COUNT))
        return why_identifier(column, name, weights, n_rows)

    def _objects(
        self, column: Categories, position: int, weights: HostArray | None
    ) -> tuple[Numbers | Categories, Finding]:
        """A column of a frame or an array, as numbers or dates if it holds nothing else."""
        name, finding = self._source.names[position], Finding("its type")
        kind = self._asked.get(name, self._source.declaration(position).kind)
        marks, raw = self._options.marks(name), decoded(column)
        column = _without(raw, marks, _unused(raw, weights))
        if column.untyped:
            read = if_all_numbers(column)
            if isinstance(read, Categories) and kind != "nominal":
                read = datetimes.if_moments(column, min_values=1 if kind else FEW_VALUES + 1)
            if isinstance(read, Numbers):
                return read, finding
        if kind is None and are_marked_numbers(column, raw.values, marks):
            numbers, of_numbers = self._read(column, position, weights)
            if isinstance(numbers, Numbers):
                return numbers, of_numbers
        return column, finding

    def _read(
        self, column: Text | Categories, position: int, weights: HostArray | None
    ) -> tuple[Numbers | Text, Finding]:
        from roughgpu.columns import text

        source, options = self._source, self._options
        name, declared = source.names[position], source.declaration(position)
        written = column if isinstance(column, Text) else text.from_categories(column)
        written = text.marked(written, options.marks(name))
        if weights is not None:
            written = written._replace(missing=written.missing | _unused(written, weights))
        order = declared.order if options.date_order == "auto" else options.date_order
        reader = text.Reader(written, name, source.place, declared, order)
        if name not in self._asked:
            reader.check_declared_values()
        kind = self._asked.get(name, declared.kind)
        if kind == "nominal":
            return written, Finding("words")
        numbers, finding = reader.quantities(insist=kind is not None)
        return (written if numbers is None else numbers), finding

    def _words(
        self, column: Text, name: str, weights: HostArray | None, is_listed: bool
    ) -> tuple[Categories, list[str]]:
        from roughgpu.columns import text

        words, choice = text.as_words(column), self._options.letter_case
        if is_listed and choice == "auto":  # the header says that they differ
            choice = "keep"
        merged, notes = settle_case(words, name, choice, self._options.marks(name), weights)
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
        return value in numbers or not texts.isdisjoint(
            [str(value), str(value).removesuffix(" 00:00:00")]
        )

    pairs = zip(column.values, unused.tolist(), strict=True)
    return column._replace(
        values=[None if gone or (marks and is_mark(v)) else v for v, gone in pairs]
    )


def marked(column: Numbers, marks: Sequence[Any]) -> Numbers:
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
