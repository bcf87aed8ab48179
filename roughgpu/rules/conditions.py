"""The conditions of rules: as codes, as values and as text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from roughgpu.columns.domain import Domain, Interval, condition
from roughgpu.formatting import escape
from roughgpu.utils.pickles import public

Operator: TypeAlias = Literal["=", "range", "!="]


class Condition(NamedTuple):
    """A test of one attribute, by the codes of its domain in the rules' schema.

    - ``"="`` takes the one code ``low == high``, or the bins from ``low`` to ``high``.
    - ``"range"`` is for ordered values without bins. It takes every value, seen or not, from that
      of ``low`` to that of ``high``, and has no bound at the first or at the last known value.
    - ``"!="`` takes everything but the one code ``low == high``: unseen values too, and missing
      cells unless theirs is that code.
    """

    attribute: str
    low: int
    high: int
    operator: Operator = "="


@public
@dataclass(frozen=True)
class Between:
    """In a rule's conditions, the values from ``low`` to ``high``, both included.

    Attributes
    ----------
    low : number, date, duration or None
        The least value, or ``None`` if there is no lower bound.
    high : number, date, duration or None
        The greatest value, or ``None`` if there is no upper bound.

    Examples
    --------
    >>> import roughgpu as rg
    >>> str(rg.Between(None, 3)), str(rg.Between(2, 5))
    ('<= 3', '[2, 5]')
    """

    low: Any
    high: Any

    def __iter__(self) -> Iterator[Any]:
        return iter((self.low, self.high))

    def __str__(self) -> str:
        low, high = self
        if low is None:
            return "not missing" if high is None else f"<= {high}"
        return f">= {low}" if high is None else f"[{low}, {high}]"


@public
@dataclass(frozen=True)
class NoneOf:
    """In a rule's conditions, every value but some.

    Attributes
    ----------
    values : tuple
        The values or bins that are excluded. ``None`` stands for a missing cell.

    Examples
    --------
    >>> import roughgpu as rg
    >>> str(rg.NoneOf(("red",))), str(rg.NoneOf(("red", "blue")))
    ('!= red', 'not in {red, blue}')
    """

    values: tuple[Any, ...]

    def __str__(self) -> str:
        first, *others = self.values
        if others:
            return f"not in {{{', '.join(map(escape, self.values))}}}"
        if isinstance(first, Interval):
            return f"not {first}" if None in first else f"not in {first}"
        return "not missing" if first is None else f"!= {escape(first)}"


def by_attribute(conditions: Sequence[Condition]) -> dict[str, list[Condition]]:
    grouped: dict[str, list[Condition]] = {}
    for test in conditions:
        grouped.setdefault(test.attribute, []).append(test)
    return grouped


def meaning(conditions: Sequence[Condition], domain: Domain) -> Any:
    """What ``Rule.conditions`` holds for the conditions on one attribute."""
    parts = [_accepted(test, domain) for test in conditions if test.operator != "!="]
    if excluded := sorted({test.low for test in conditions if test.operator == "!="}):
        parts.append(NoneOf(tuple(domain.values[code] for code in excluded)))
    return parts[0] if len(parts) == 1 else tuple(parts)


def _accepted(test: Condition, domain: Domain) -> Any:
    first, last = domain.values[test.low], domain.values[test.high]
    if test.operator == "=":
        return first if test.low == test.high else Interval(first.low, last.high)
    return Between(first if test.low else None, last if test.high < domain.n_known - 1 else None)


def statement(name: str, value: Any) -> str:
    """An entry of ``Rule.conditions`` as text, such as ``age in [30, 45)`` or ``sex != male``."""
    if isinstance(value, tuple):
        return " AND ".join(statement(name, part) for part in value)
    if value in (Between(None, None), NoneOf((None,))):
        return f"{escape(name)} is not missing"
    if isinstance(value, Between) and None not in value:
        is_single = value.low == value.high
        return condition(name, value.low) if is_single else f"{escape(name)} in {value}"
    is_relation = isinstance(value, Between | NoneOf)
    return f"{escape(name)} {value}" if is_relation else condition(name, value)
