"""Rules as one SQL query that votes as ``predict`` does. Names and values stay quoted text."""

import math
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from roughgpu.errors import InputError
from roughgpu.reading.domain import Domain, Habits, Interval
from roughgpu.reading.kinds import numeric_marks
from roughgpu.rules.rule import Condition, Rule, Schema

QUERY = """\
SELECT t.*, COALESCE((
  WITH {rules} (label, precedence, vote, conditions, failed) AS (VALUES
    {rows}
  )
  SELECT label FROM {rules}
  WHERE failed = 0 OR failed < conditions
  GROUP BY failed, precedence, label
  ORDER BY failed, SUM(CASE WHEN failed = 0 THEN vote ELSE 1 END) DESC, precedence
  LIMIT 1
), {largest}) AS prediction
FROM {table} AS t;
"""


def query(schema: Schema, rules: Sequence[Rule], table: str) -> str:
    precedence = schema.by_precedence
    ranks = {number: rank for rank, number in enumerate(precedence)}
    largest = _literal(schema.classes[precedence[0]])
    if not rules:
        return f"SELECT t.*, {largest} AS prediction FROM {_name(table)} AS t;\n"

    def row(rule: Rule) -> str:
        pairs = zip(rule.codes, rule.conditions.values(), strict=True)
        tests = (f"CASE WHEN {_test(schema, *pair)} THEN 0 ELSE 1 END" for pair in pairs)
        numbers = f"{ranks[rule.class_number]}, {rule.vote}, {len(rule.codes)}"
        return f"({_literal(rule.label)}, {numbers}, {' + '.join(tests) or 0})"

    rows = ",\n    ".join(map(row, rules))
    return QUERY.format(rules="rule_votes", rows=rows, largest=largest, table=_name(table))


def _test(schema: Schema, condition: Condition, value: Any) -> str:
    name, low, high = condition
    domain, column = schema.domains[name], f"t.{_name(name)}"
    marks = ", ".join(_marks(name, domain, schema.habits))
    is_missing = f"{column} IS NULL OR {column} IN ({marks})" if marks else f"{column} IS NULL"
    if value is None:
        return is_missing
    if isinstance(value, Interval):
        bounds = zip((">=", "<"), value, strict=True)
        tests = [f"{column} {sign} {_literal(end)}" for sign, end in bounds if end is not None]
        tests += [f"{column} NOT IN ({marks})"] if marks else []
        test = " AND ".join(tests) or f"{column} IS NOT NULL"
    else:
        others = [spelling for spelling, meant in domain.spellings if meant == value]
        values = ", ".join(map(_literal, [value, *others]))
        test = f"{column} IN ({values})" if others else f"{column} = {values}"
    is_filled = domain.fill is not None and domain.fill in domain.values[low : high + 1]
    return f"{test} OR {is_missing}" if is_filled else test


def _marks(name: str, domain: Domain, habits: Habits) -> list[str]:
    """The literals that stand for a missing cell, beside NULL."""
    spellings = [typed for typed, value in domain.spellings if value is None]
    given, was_text = habits.marks(name), domain.numeric and domain.style
    texts = [*given, *(habits.typed_missing or (["?"] if was_text else [])), *spellings]
    return list(map(_literal, [*texts, *(numeric_marks(given) if domain.numeric else ())]))


def _name(name: str) -> str:
    return '"{}"'.format(_without_nul(name).replace('"', '""'))


def _literal(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float | Fraction):
        return repr(float(value)) if math.isfinite(value) else f"{'-' * (value < 0)}9e999"
    if isinstance(value, int | Decimal):
        return str(value)
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    text = str(value).zfill(8) if isinstance(value, timedelta) else str(value)  # as 09:30:00
    return "'{}'".format(_without_nul(text).replace("'", "''"))


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL in {text!r}. Take it out of the table.")
    return text
