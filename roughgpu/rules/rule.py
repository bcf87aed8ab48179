"""One rule, and what all the rules of a set know about their table."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from roughgpu.columns.domain import Interval, condition
from roughgpu.encoding.table_encoder import TableEncoder
from roughgpu.formatting import json_value
from roughgpu.utils.pickles import public, upgrade_encoder

MEASURES = ("correct", "matched", "support", "confidence", "coverage", "lift", "laplace")


@dataclass(frozen=True)
class Schema(TableEncoder):
    """The encoder of the rules' table, with only the domains that a rule uses, and its classes."""

    decision: str
    classes: tuple[Any, ...]
    class_sizes: tuple[int, ...]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_encoder(state))

    @property
    def by_precedence(self) -> list[int]:
        """The classes in the order that breaks ties: the largest first, and then the earliest."""
        return sorted(range(len(self.classes)), key=lambda number: -self.class_sizes[number])


class Condition(NamedTuple):
    """That an attribute's code lies from ``low`` to ``high``. Only bins make a range."""

    attribute: str
    low: int
    high: int


@public
@dataclass(frozen=True, repr=False)
class Rule:
    schema: Schema = field(compare=False)
    codes: tuple[Condition, ...]
    class_number: int
    matched: int
    """The rows of the table that meet the conditions."""
    correct: int
    """Those of them that have the rule's class."""

    @property
    def conditions(self) -> dict[str, Any]:
        """For each attribute, its value, an ``Interval``, or ``None`` for a missing cell."""
        found = {}
        for name, low, high in self.codes:
            first, last = (self.schema.domains[name].values[code] for code in (low, high))
            found[name] = first if low == high else Interval(first.low, last.high)
        return found

    @property
    def label(self) -> Any:
        return self.schema.classes[self.class_number]

    @property
    def support(self) -> float:
        return self.correct / sum(self.schema.class_sizes)

    @property
    def confidence(self) -> float:
        return self.correct / self.matched

    @property
    def coverage(self) -> float:
        return self.matched / sum(self.schema.class_sizes)

    @property
    def lift(self) -> float:
        sizes = self.schema.class_sizes
        return self.correct * sum(sizes) / (self.matched * sizes[self.class_number])

    @property
    def laplace(self) -> float:
        return (self.correct + 1) / (self.matched + len(self.schema.classes))

    @property
    def vote(self) -> int:
        """Where it matches: its correct rows times its confidence, rounded up to be exact."""
        return -(-(self.correct**2) // self.matched)

    @property
    def premise(self) -> str:
        return " AND ".join(condition(*pair) for pair in self.conditions.items()) or "always"

    def to_dict(self) -> dict[str, Any]:
        conditions = {name: json_value(value) for name, value in self.conditions.items()}
        measures = {name: getattr(self, name) for name in MEASURES}
        return {
            "rule": str(self),
            "conditions": conditions,
            "class": json_value(self.label),
            **measures,
        }

    def __repr__(self) -> str:
        return f"IF {self.premise} THEN {condition(self.schema.decision, self.label)}"
