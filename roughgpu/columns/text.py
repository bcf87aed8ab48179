"""Decides whether written text holds numbers, dates or words, and reads it."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc

from roughgpu.columns import arrow, date_patterns, parse_dates, parse_numbers
from roughgpu.columns.indices import first_row
from roughgpu.columns.parse_numbers import Parsed
from roughgpu.columns.source import (
    FEW_VALUES,
    MISSING,
    MISSING_NUMBERS,
    Categories,
    Declaration,
    Finding,
    Numbers,
    Text,
)
from roughgpu.errors import InputError
from roughgpu.formatting import excerpt
from roughgpu_kernels.table import HostArray


def from_categories(column: Categories) -> Text:
    """Categories as they would be written, so that they can be read as numbers."""
    values = (int(value) if isinstance(value, bool) else value for value in column.values)
    texts = arrow.strings(["" if value is None else str(value).strip() for value in values])
    return Text(texts, column.indices, arrow.among(texts, MISSING))


def marked(column: Text, marks: Sequence[Any]) -> Text:
    """The column with further values missing."""
    if not marks:
        return column
    is_mark = arrow.among(column.values, {*map(str, marks)})
    return (
        column._replace(missing=column.missing | is_mark, plain=None) if is_mark.any() else column
    )


def indexed(column: Text) -> Text:
    """The column with indices, so that few of its values repeat."""
    if column.indices is not None:
        return column
    values, positions = arrow.distinct(arrow.where(column.values, ~column.missing))
    if not column.missing.any():
        return Text(values, positions, np.zeros(len(values), bool), column.decimal)
    indices = np.full(len(column.missing), len(values), np.min_scalar_type(len(values)))
    indices[~column.missing] = positions
    missing = np.arange(len(values) + 1) == len(values)
    return Text(arrow.strings([*values.to_pylist(), ""]), indices, missing, column.decimal)


def as_words(column: Text) -> Categories:
    if isinstance(column.plain, Categories):
        return column.plain
    values, indices, missing, *_ = indexed(column)
    assert indices is not None
    pairs = zip(values.to_pylist(), missing.tolist(), strict=True)
    words = [None if gap else unicodedata.normalize("NFC", text) for text, gap in pairs]
    return Categories(words, indices)


def without_unit(column: Text, unit: str, name: str) -> Text:
    """The column's numbers without the unit that they should have. Any other unit is an error."""
    signed = pc.replace_substring_regex(column.values, parse_numbers.BRACKETED, r"-\1")
    pattern = rf"^(-?)\Q{unit}\E\s?(.*\d)$|^(.*\d)\s?\Q{unit}\E$"
    bare = pc.replace_substring_regex(signed, pattern, r"\1\2\3")
    has_other = arrow.matches(bare, r"\d") & arrow.matches(bare, r"[^\d\pZ.,'\x{2019}eE+−-]")
    if (wrong := has_other & ~column.missing).any():
        text = excerpt(column.values[wrong.argmax()].as_py())
        raise InputError(
            f"Column {name!r} has {text}, but the table's was in {unit!r}. Convert it."
        )
    return column._replace(values=bare, plain=None)


def numbers_or_words(column: Text, name: str) -> Categories:
    """Each cell as a number if it is one, whatever the others are."""
    column = indexed(column)
    gaps = column.missing | arrow.among(column.values, MISSING_NUMBERS)
    words = as_words(column._replace(missing=gaps, plain=None))
    values = list(words.values)
    known = np.array([value is not None for value in values])
    if known.any():
        texts = arrow.where(column.values, known)
        parsed = parse_numbers.parse(texts, column.decimal)
        if parsed.ambiguous:
            raise _unknown_mark(name, parsed.ambiguous)
        fits = ~parse_numbers.beyond_floats(texts, parsed)[parsed.read]
        positions = np.flatnonzero(known)[parsed.read][fits]
        for position, number in zip(positions, parsed.values[fits].tolist(), strict=True):
            values[position] = number
    return words._replace(values=values)


@dataclass(frozen=True)
class Reader:
    """Reads one column of text, and says where it is wrong."""

    column: Text
    name: str
    place: Callable[[int], str]
    declared: Declaration

    def quantities(self, insist: bool) -> tuple[Numbers | None, Finding]:
        """The column as numbers or dates, or ``None`` if it holds words; and why."""
        column = self.column
        if isinstance(column.plain, Categories) and not insist:
            return None, Finding("words")
        if isinstance(column.plain, Numbers) and self._takes_plain(column.plain):
            return column.plain, Finding("numbers", style=column.decimal or ".")
        known = ~column.missing & ~arrow.among(column.values, MISSING_NUMBERS)
        texts = arrow.where(column.values, known)
        if not len(texts):
            nothing = Numbers(np.zeros(len(known)), column.indices, ~known)
            why = "no values" if column.missing.all() else "words"
            return (nothing if insist else None), Finding(why)
        try:
            parsed = self._parse(texts, insist)
        except parse_dates.UnknownOrderError as error:
            what, option = "date in more than one order", "date_order='dmy' or 'mdy' (--date-order)"
            raise _ambiguous(self.name, str(error), what, option) from None

        if parsed is None or not (insist or parsed.read.any()):
            return None, Finding("words")
        if not insist and (sign := _sign_of_codes(texts, parsed)):
            note = (
                f"{self.name!r} has {sign}, so it is text and has no bins. "
                "If it holds numbers, name it in numeric= (--numeric)."
            )
            return None, Finding(sign, note if len(texts) > FEW_VALUES else None)
        if not parsed.read.all():
            if not (insist or _is_mostly_read(texts, parsed.read)):
                why = f"words, such as {excerpt(texts[parsed.read.argmin()].as_py())}"
                return None, Finding(why, is_measured=parsed.read.mean() > 0.75)
            known[known] = ~parsed.read
            raise self._stray(known, parsed)
        if parsed.ambiguous:
            raise _unknown_mark(self.name, parsed.ambiguous)
        advice = None if insist else self._note(texts, parsed)
        finding = Finding(
            parsed.how, advice, parsed.is_respelled, style=parsed.style, unit=parsed.unit
        )
        if known.all():
            return Numbers(parsed.values, column.indices, utc=parsed.utc), finding
        values = np.zeros(len(known), parsed.values.dtype)
        values[known] = parsed.values
        return Numbers(values, column.indices, ~known, parsed.utc), finding

    def check_declared_values(self) -> None:
        if self.declared.values:
            declared = arrow.among(self.column.values, {*self.declared.values})
            if (wrong := ~declared & ~self.column.missing).any():
                place, text = self._first(wrong)
                raise InputError(
                    f"Column {self.name!r} has {text} in {place}, which the header does not "
                    "declare. Correct one of them, or name the column in nominal= (--nominal)."
                )

    def _takes_plain(self, numbers: Numbers) -> bool:
        """Whether nothing asks for plain numbers to be read in another way."""
        is_date = self.declared.kind == "date" or self.declared.pattern
        return not is_date and (self.column.decimal == "." or numbers.values.dtype.kind != "f")

    def _parse(self, texts: Any, insist: bool) -> Parsed | None:
        """The reading that fits the most texts."""
        decimal, best, first_year = self.column.decimal, None, self.declared.first_year
        if self.declared.pattern:
            return date_patterns.parse(texts, self.declared.pattern, first_year)
        readings: list[Callable[[], Parsed | None]] = [
            lambda: parse_dates.parse(texts, self.declared.order, first_year),
            lambda: parse_numbers.parse_with_unit(texts, decimal),
        ]
        samples = texts[: arrow.FEW], texts
        if insist or any(arrow.starts_with(part, parse_numbers.INITIALS).any() for part in samples):
            position = 1 if self.declared.kind == "date" else 0
            readings.insert(position, lambda: parse_numbers.parse(texts, decimal))
        for reading in readings:
            parsed = reading()
            if parsed and parsed.read.all():
                return parsed
            if parsed and (best is None or len(parsed.values) > len(best.values)):
                best = parsed
        return best

    def _note(self, texts: Any, parsed: Parsed) -> str | None:
        """What a user should know of a column that was taken for numbers unasked."""
        said = [f"{self.name!r} was read as {parsed.how}."] if parsed.unit else []
        n_cells = parse_numbers.COMPARED_CELLS if self.column.indices is None else len(texts)
        if parsed.values.dtype.kind not in "mM":
            pair = parse_numbers.two_spellings(texts[:n_cells], parsed.values[:n_cells])
            if pair:
                said.append(f"In {self.name!r}, {' and '.join(map(excerpt, pair))} are one number.")
        return " ".join([*said, "Use nominal= (--nominal) for text."]) if said else None

    def _first(self, wanted: HostArray) -> tuple[str, str]:
        """The place and the text of the first cell that holds one of the wanted values."""
        row = first_row(wanted, self.column.indices)
        position = row if self.column.indices is None else self.column.indices[row]
        return self.place(row), excerpt(self.column.values[position].as_py())

    def _stray(self, strays: HostArray, parsed: Parsed) -> InputError:
        place, text = self._first(strays)
        kind = "dates" if parsed.values.dtype.kind in "mM" else "numbers"
        return InputError(
            f"Column {self.name!r} holds {kind}, but {place} has {text}. Write it like the others, "
            "name that value in missing= (--missing), or name the column in nominal= (--nominal)."
        )


def _ambiguous(name: str, text: str, what: str, option: str) -> InputError:
    return InputError(
        f"In column {name!r}, {text!r} can be read as a {what}, and no other cell tells "
        f"which.\nSay so with {option}, or name the column in nominal= (--nominal)."
    )


def _unknown_mark(name: str, text: str) -> InputError:
    return _ambiguous(name, text, "fraction or a whole number", "decimal=',' or '.' (--decimal)")


def _sign_of_codes(texts: Any, parsed: Parsed) -> str | None:
    """What shows that the texts are codes, which would be merged if they were read as numbers."""
    if parsed.values.dtype.kind in "iuO" and parse_numbers.has_leading_zeros(texts):
        return "leading zeros"
    if (lost := parse_numbers.beyond_floats(texts, parsed)).any():
        return f"values beyond the range of floats, such as {excerpt(texts[lost.argmax()].as_py())}"
    return None


def _is_mostly_read(texts: Any, read: HostArray) -> bool:
    """Whether the other texts are strays in a measurement, which would silently go without bins."""
    n_read = len(arrow.where(texts, read).unique())
    return n_read > FEW_VALUES and n_read > len(arrow.where(texts, ~read).unique())
