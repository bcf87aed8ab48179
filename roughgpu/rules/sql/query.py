"""Rules as one query for SQLite, DuckDB and PostgreSQL. Names and values stay quoted text.

As ``predict`` does, it gives each cell the code of its value or bin, and then applies the rules.
Where a rule has a range, an unseen value gets the code halfway between those of its neighbours.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, time, timedelta
from typing import Any

from roughgpu.columns.source import MISSING, MISSING_NUMBERS
from roughgpu.encoding.lookup import UNSEEN, coder
from roughgpu.errors import InputError
from roughgpu.formatting import escape
from roughgpu.rules.conditions import Condition, by_attribute
from roughgpu.rules.matching import span
from roughgpu.rules.rule import Rule, Schema
from roughgpu.rules.sql import read_dates, read_numbers, read_words
from roughgpu.rules.sql.syntax import BLANKS, Branch, Cell, among, identifier, string, strings

ORDERED = """\
SELECT t.*, (
  -- For SQLite, DuckDB and PostgreSQL. The steps read each cell, from a typed or a text column,
  -- and give it the code of its value or bin. In the CASE below them, the first match decides.
  -- A number or date that cannot be read stops the query, in SQLite with "integer overflow".
  WITH {steps}
  SELECT CASE
    {rules}
    ELSE {default}
  END FROM {codes}
) AS prediction
FROM {table} AS t;
"""
VOTING = """\
SELECT t.*, COALESCE((
  -- For SQLite, DuckDB and PostgreSQL. The steps read each cell, from a typed or a text column,
  -- and give it the code of its value or bin. The rules, below them, then vote on the codes.
  -- A number or date that cannot be read stops the query, in SQLite with "integer overflow".
  WITH {steps}
  SELECT (
    WITH rule_votes (label, precedence, vote, conditions, failed) AS (VALUES
      {rules}
    )
    SELECT label FROM rule_votes
    WHERE failed = 0 OR failed < conditions
    GROUP BY failed, precedence, label
    ORDER BY failed, SUM(CASE WHEN failed = 0 THEN vote ELSE 1 END) DESC, precedence
    LIMIT 1
  ) FROM {codes}
), {largest}) AS prediction
FROM {table} AS t;
"""
STEP = "step_{number} AS MATERIALIZED (SELECT\n    {results}\n  {source})"
"""Unless it is materialized, a step is worked out again wherever a later one names its result."""
CELLS_AT_ONCE = 100
"""So that no step passes PostgreSQL's 1,664 columns."""
SHARED_TESTS = 100
"""How many of the commonest conditions are tested once for all rules. More would slow DuckDB."""
RESULT = re.compile(r"\bc\d+_\d+\b")
NOT_NUMBERS = sorted({*map(str.lower, MISSING_NUMBERS), "-nan"})


def query(
    schema: Schema, rules: Sequence[Rule], default: Rule | None, table: str | Sequence[str]
) -> str:
    """With a ``default``, the rules are a list in the order in which they are tried."""
    labels, precedence, table = _labels(schema.classes), schema.by_precedence, _table(table)
    otherwise = labels[precedence[0] if default is None else default.class_number]
    if not rules:
        return f"SELECT t.*, {otherwise} AS prediction FROM {table} AS t;\n"

    conditions = [condition for rule in rules for condition in rule.codes]
    ranged = {condition.attribute for condition in conditions if condition.operator == "range"}
    cells = [Cell(name, f"c{number}") for number, name in enumerate(by_attribute(conditions), 1)]
    codes = {cell.prefix: _code(cell, schema, cell.name in ranged) for cell in cells}
    code_names = {cell.name: cell.prefix for cell in cells}
    steps = [*_steps(cells, codes)] or [["0"]]

    def tests(rule: Rule) -> list[str]:
        """A test for each attribute that a rule asks about."""
        return [
            " AND ".join(_test(code_names[name], part, schema) for part in parts)
            for name, parts in by_attribute(rule.codes).items()
        ]

    if default is not None:
        whens = (
            f"-- {rule.number}: {escape(rule)}\n    "
            f"WHEN {' AND '.join(tests(rule)) or 'TRUE'} THEN {labels[rule.class_number]}"
            for rule in rules
        )
        lines = "\n    ".join(whens)
        return ORDERED.format(**_chained(steps), rules=lines, default=otherwise, table=table)

    ranks = {number: rank for rank, number in enumerate(precedence)}
    failures = [[f"CASE WHEN {test} THEN 0 ELSE 1 END" for test in tests(rule)] for rule in rules]
    commonest = Counter(term for terms in failures for term in terms).most_common(SHARED_TESTS)
    shared = {term: f"fails_{number}" for number, (term, _) in enumerate(commonest, 1)}
    if cells:
        steps.append([*code_names.values(), *(f"{term} AS {shared[term]}" for term in shared)])

    def row(rule: Rule, terms: list[str]) -> str:
        failed = " + ".join(shared.get(term, term) for term in terms) or 0
        numbers = f"{ranks[rule.class_number]}, {rule.vote}, {len(terms)}"
        return f"-- {escape(rule)}\n      ({labels[rule.class_number]}, {numbers}, {failed})"

    lines = ",\n      ".join(map(row, rules, failures))
    return VOTING.format(**_chained(steps), rules=lines, largest=otherwise, table=table)


def _chained(steps: Sequence[Sequence[str]]) -> dict[str, str]:
    """The text of the ``steps``, each of which reads the one before, and the last one's name."""
    texts = (
        STEP.format(
            number=earlier + 1,
            results=",\n    ".join(results),
            source=f"FROM step_{earlier}" if earlier else "",
        )
        for earlier, results in enumerate(steps)
    )
    return {"steps": ", ".join(texts), "codes": f"step_{len(steps)}"}


def _test(code: str, condition: Condition, schema: Schema) -> str:
    places = span(condition, schema.domains[condition.attribute])
    low, high = (str((place - 1) / 2).removesuffix(".0") for place in places)
    if condition.operator == "!=":
        return f"{code} <> {low}"
    return f"{code} = {low}" if low == high else f"{code} BETWEEN {low} AND {high}"


def _code(cell: Cell, schema: Schema, is_ranged: bool) -> str:
    branches = _branches(cell, schema, is_ranged)
    whens = "".join(f"      WHEN {test} THEN {code}\n" for test, code in branches)
    return f"CASE\n{whens}      ELSE {UNSEEN}\n    END"


def _branches(cell: Cell, schema: Schema, is_ranged: bool) -> Iterator[Branch]:
    domain, settings = schema.domains[cell.name], schema.parse_settings
    marks = settings.marks(cell.name)
    is_text = bool(settings.format_missing)
    code_of = coder(domain, is_text, folds_case=is_text and not settings.keeps_case)
    values = [v for v in (domain.values if domain.cuts is None else domain.cuts) if v is not None]
    words = [value for value in values if isinstance(value, str)]

    # The words of a frame are taken as they are, but a text column has no NULL for a missing one.
    text = cell.step(cell.raw if words and not is_text else f"TRIM({cell.raw}, {string(BLANKS)})")
    usual_marks = [mark for mark in MISSING if mark not in words]
    gaps = dict.fromkeys([*marks, *settings.format_missing, *usual_marks])
    is_marked = f" OR {text} IN ({strings(gaps)})" if gaps else ""
    yield Branch(f"{text} IS NULL{is_marked}", code_of(None))
    if not words:
        yield Branch(f"LOWER({text}) IN ({strings(NOT_NUMBERS)})", code_of(None))

    if domain.cuts == () and not domain.numeric:  # dates in one bin
        yield Branch("TRUE", 0)
    elif values and any(all(isinstance(v, k) for v in values) for k in (date, time | timedelta)):
        yield from read_dates.branches(cell, text, domain, marks, code_of, is_ranged)
    else:
        others = [v for v in values if not (isinstance(v, str | bool) or read_numbers.is_number(v))]
        yield from among(text, {_text(value): code_of(value) for value in others})
        if any(isinstance(value, str | bool) for value in values):
            yield from read_words.branches(cell, text, domain, settings, code_of)
        if domain.cuts is not None or any(map(read_numbers.is_number, values)):
            if unit := domain.unit:
                text = read_numbers.without_unit(cell, text, unit)
            yield from read_numbers.branches(cell, text, domain, marks, code_of, is_ranged)


def _steps(cells: Sequence[Cell], codes: Mapping[str, str]) -> Iterator[list[str]]:
    """What each step selects: a result as soon as it can be had, and then while it is needed."""
    for start in range(0, len(cells), CELLS_AT_ONCE):
        batch = cells[start : start + CELLS_AT_ONCE]
        results = {name: step for cell in batch for name, step in cell.steps.items()}
        first: dict[str, int] = {}
        last_use: dict[str, int] = {}
        for name, expression in results.items():
            inputs = first.keys() & RESULT.findall(expression)
            first[name] = 1 + max(map(first.__getitem__, inputs), default=0)
            last_use |= {used: max(last_use.get(used, 0), first[name]) for used in inputs}
        end = 1 + max(first.values())
        for cell in batch:
            results[cell.prefix], first[cell.prefix] = codes[cell.prefix], end
            last_use |= dict.fromkeys(RESULT.findall(codes[cell.prefix]), end)

        done = [cell.prefix for cell in cells[:start]]
        for number in range(1, end + 1):
            kept = done + [name for name in results if first[name] < number < last_use.get(name, 0)]
            new = [f"{results[name]} AS {name}" for name in results if first[name] == number]
            yield [", ".join(kept), *new] if kept else new


def _table(name: str | Sequence[str]) -> str:
    parts = name.split(".") if isinstance(name, str) else name
    if not (isinstance(parts, Sequence) and parts and all(isinstance(p, str) and p for p in parts)):
        raise InputError(
            f"{name!r} is no table's name. Give one like 'orders' or 'shop.orders', or its parts, "
            "as ['shop', 'orders.2024']."
        )
    return ".".join(map(identifier, parts))


def _labels(classes: Sequence[Any]) -> list[str]:
    """A column has one type, so the classes are text unless they are all truths or all numbers."""
    kinds = set(map(type, classes))
    if kinds == {bool}:
        return [str(label).upper() for label in classes]
    if kinds == {int} and max(map(abs, classes)) < 2**63:
        return list(map(str, classes))
    bounds = {int: 2**53, float: math.inf}  # within which a label is a finite float exactly
    if kinds <= {int, float} and all(abs(label) < bounds[type(label)] for label in classes):
        return [f"CAST('{label!r}' AS DOUBLE PRECISION)" for label in classes]
    return [string(_text(label)) for label in classes]


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        raise InputError(
            f"Databases spell the bytes {value!r} differently. Make their column text."
        )
    return str(value).zfill(8) if isinstance(value, timedelta) else str(value)  # as 09:30:00
