"""Finds what a column of Python objects holds: text in bytes, numbers, or numbers among marks."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from roughgpu.columns.source import FEW_VALUES, MISSING_NUMBERS, Categories, Numbers, missing_values
from roughgpu_kernels.table import HostArray

QUESTION_MARK = "?"
NUMBER = re.compile(r"(?ai)[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)")
FIRST_FEW = 64


class Levels(Categories):
    """Values whose type says that they are categories, however much they look like numbers."""


def decoded(column: Categories) -> Categories:
    """The column with its bytes as text, if all are UTF-8.

    ``b"?"`` is missing, since that is how SciPy hands over an ARFF file's missing cells.
    """
    if not any(issubclass(kind, bytes) for kind in set(map(type, column.values))):
        return column
    values = [None if isinstance(v, bytes) and v == b"?" else v for v in column.values]
    with suppress(UnicodeDecodeError):
        values = [v.decode() if isinstance(v, bytes) else v for v in values]
    return column._replace(values=values)


def are_marked_numbers(column: Categories, cells: Sequence[Any], marks: Sequence[Any]) -> bool:
    """Whether a column is text only because ``?``, or a mark that is a word, is among its numbers.

    ``cells`` are its values as they were given, with the marks and those of rows that do not count.
    """
    words = {QUESTION_MARK, *(mark for mark in map(str, marks) if not NUMBER.fullmatch(mark))}
    gaps = words | MISSING_NUMBERS | {""}

    def are_numbers(values: Sequence[Any]) -> bool:
        texts = (str(value).strip() for value in values if value is not None)
        return all(text in gaps or NUMBER.fullmatch(text) for text in texts)

    return (
        not isinstance(column, Levels)
        and are_numbers(column.values[:FIRST_FEW])
        and any(isinstance(cell, str) and cell.strip() in words for cell in cells)
        and are_numbers(column.values)
    )


def stray_word(values: Sequence[Any]) -> str | None:
    """A word among the values of a text column, if nearly all of many are numbers."""
    if len(values) <= FEW_VALUES or not NUMBER.fullmatch(str(values[len(values) // 2]).strip()):
        return None
    words = [v for v in values if isinstance(v, str) and not NUMBER.fullmatch(v.strip())]
    return words[0] if 0 < len(words) < len(values) / 10 else None


def exact_array(numbers: Sequence[Any]) -> HostArray:
    """Integers and floats in an array whose type loses none of them."""
    array = np.array(numbers)
    return array if array.tolist() == list(numbers) else np.array(numbers, object)


def if_all_numbers(column: Categories) -> Numbers | Categories:
    """A column of objects as numbers, if every known one is a number."""
    known = [value for value in column.values if value is not None]
    if not known or any(isinstance(v, bool) or not isinstance(v, Real | Decimal) for v in known):
        return column
    numbers = [_plain(value or 0, float) for value in column.values]
    if len(set(numbers)) < len({value or 0 for value in column.values}):  # too fine for floats
        numbers = [_plain(value or 0, Fraction) for value in column.values]
    return Numbers(exact_array(numbers), column.indices, missing_values(column))


def _plain(number: Any, kind: type) -> Any:
    if abs(number) == float("inf"):
        return float(number)
    return int(number) if number == int(number) else kind(number)
