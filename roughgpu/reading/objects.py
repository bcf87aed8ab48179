"""Finds the text in a column of bytes, and the numbers that a mark has turned into text."""

import re
from collections.abc import Sequence
from typing import Any

from roughgpu.reading.source import MISSING_NUMBERS, Categories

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
    try:
        texts = [
            (None if v == b"?" else v.decode()) if isinstance(v, bytes) else v
            for v in column.values
        ]
    except UnicodeDecodeError:
        return column
    return column._replace(values=texts)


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
