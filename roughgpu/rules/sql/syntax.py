"""The SQL that SQLite, DuckDB and PostgreSQL share: names, literals, and the reading of a cell.

These three have no regular expression, safe cast or date function in common, and a column may be of
any type. So a cell is cast to text, which every type allows, and taken apart by string functions.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from roughgpu.errors import InputError
from roughgpu.formatting import excerpt

DIGITS = "'0123456789'"
BLANKS = " \t\n\u00a0\u3000"
MAX_NESTED = 12
"""Calls within calls. SQLite's parser takes about twice as many in the query's subqueries."""


class Branch(NamedTuple):
    """A branch of the ``CASE`` that gives the code of a cell."""

    test: str
    code: int | str


@dataclass
class Cell:
    """A column's cell, and the steps that read it. Each may use the results of earlier ones."""

    name: str
    prefix: str
    steps: dict[str, str] = field(default_factory=dict)
    """The expression of each result, by its name in the query."""

    @property
    def column(self) -> str:
        return f"t.{identifier(self.name)}"

    @property
    def raw(self) -> str:
        return f"CAST({self.column} AS TEXT)"

    def step(self, expression: str) -> str:
        """The name under which later expressions find this one's result."""
        name = f"{self.prefix}_{len(self.steps) + 1}"
        self.steps[name] = expression
        return name

    def replaced(self, expression: str, replacements: Mapping[str, str]) -> str:
        for count, (old, new) in enumerate(replacements.items(), 1):
            expression = f"REPLACE({expression}, {string(old)}, {string(new)})"
            if count % MAX_NESTED == 0:
                expression = self.step(expression)
        return expression

    @property
    def refusal(self) -> str:
        """Stops the query. DuckDB and PostgreSQL cannot cast the message, and SQLite makes it 0."""
        message = f"{string(f'cannot read {self.name}: ')} || {self.raw}"
        return f"ABS(CAST({message} AS BIGINT) - 9223372036854775807 - 1)"


def among(expression: str, codes: Mapping[str, int]) -> list[Branch]:
    """A branch for each code, which takes the texts that have it."""
    texts = defaultdict(list)
    for text, code in codes.items():
        texts[code].append(text)
    return [Branch(f"{expression} IN ({strings(words)})", code) for code, words in texts.items()]


def just_below(code: int) -> str:
    """The code of an unseen value that lies between the value of a code and the one before."""
    return str(code - 0.5)


def identifier(name: str) -> str:
    return '"{}"'.format(_checked(name).replace('"', '""'))


def string(text: str) -> str:
    return "'{}'".format(_checked(text).replace("'", "''"))


def strings(texts: Iterable[str]) -> str:
    return ", ".join(map(string, texts))


def double(number: float) -> str:
    """A finite float. Without an exponent, DuckDB would round it by way of a decimal."""
    text = repr(float(number))
    return text.removesuffix(".0") if "e" in text or text.endswith(".0") else f"{text}e0"


def ceil_double(number: float | Fraction) -> float:
    """The smallest float that is not below a number, which may be infinite."""
    try:
        nearest = float(number)
    except OverflowError:
        nearest = math.inf if number > 0 else -math.inf
    return math.nextafter(nearest, math.inf) if nearest < number else nearest


def _checked(text: str) -> str:
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in text):
        raise InputError(
            f"SQL cannot hold the NUL or lone surrogate in {excerpt(text)}. "
            "Take it out of the table."
        )
    return text
