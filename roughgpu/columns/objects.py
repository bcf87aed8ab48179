"""Finds the text in a column of bytes, and the numbers that a mark has turned into text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from roughgpu.columns.source import FEW_VALUES, MISSING_NUMBERS, Categories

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
