"""One rule, and what all the rules of a set know about their table."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from roughgpu.columns.domain import Domain, condition
from roughgpu.encoding.table_encoder import TableEncoder
from roughgpu.formatting import json_value
from roughgpu.rules.conditions import Condition, by_attribute, meaning, statement
from roughgpu.utils.pickles import public, upgrade_encoder

MEASURES = (
    *("correct", "matched", "support", "confidence", "coverage", "lift", "laplace"),
    "class_coverage",
)


@dataclass(frozen=True)
class Schema(TableEncoder):
    """The encoder of the rules' table, with only the domains that a rule uses, and its classes."""

    decision: str
    classes: tuple[Any, ...]
    class_sizes: tuple[int, ...]
    missing_fractions: tuple[tuple[str, float], ...] = ()
    """Attributes with the fraction of their training cells that were missing, where it is known."""
    decision_domain: Domain | None = field(default=None, compare=False)
    """How the classes were written, where that is known."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_encoder(state))

    @property
    def by_precedence(self) -> list[int]:
        """The classes in the order that breaks ties: the largest first, and then the earliest."""
        return sorted(range(len(self.classes)), key=lambda number: -self.class_sizes[number])


@public
@dataclass(frozen=True, repr=False)
class Rule:
    """One decision rule, with its measures on the table that it was induced from.

    Attributes
    ----------
    schema : Schema
        What the rules of one set know about their table.
    codes : tuple of Condition
        The conditions as ranges of codes. ``conditions`` gives them as values.
    class_number : int
        The position of the rule's class in ``RuleSet.classes``.
    matched : int
        The number of rows that meet the conditions, by weight. In an ordered list, only the rows
        that the rule decides count, which are those that no earlier rule matches.
    correct : int
        The number of matched rows that have the rule's class, by weight.
    class_counts : tuple of int or None
        In an ordered list, the matched rows of each class, by weight.
    number : int or None
        In an ordered list, the rule's place in the order in which rules are tried, from 1.

    Examples
    --------
    >>> import roughgpu as rg
    >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
    >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
    >>> rule = rg.induce_rules(table)[0]
    >>> rule
    IF x0 = 0 THEN y = no
    """

    schema: Schema = field(compare=False)
    codes: tuple[Condition, ...]
    class_number: int
    matched: int
    correct: int
    class_counts: tuple[int, ...] | None = None
    number: int | None = None

    @property
    def conditions(self) -> dict[str, Any]:
        """For each attribute, what the rule asks of it.

        That is a value, ``None`` for a missing cell, an ``Interval``, a ``Between`` or a
        ``NoneOf``. If a rule asks two of these of one attribute, they come as a tuple.

        Returns
        -------
        dict

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rule = rg.induce_rules(table)[0]
        >>> rule.conditions
        {'x0': 0}
        """
        tests, domains = by_attribute(self.codes), self.schema.domains
        return {name: meaning(tests[name], domains[name]) for name in tests}

    @property
    def length(self) -> int:
        """The number of attributes that the rule asks about.

        Returns
        -------
        int

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rg.induce_rules(table)[0].length
        1
        """
        return len({test.attribute for test in self.codes})

    @property
    def label(self) -> Any:
        """The class that the rule gives.

        Returns
        -------
        object

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rule = rg.induce_rules(table)[0]
        >>> rule.label
        'no'
        """
        return self.schema.classes[self.class_number]

    @property
    def support(self) -> float:
        """The correct rows, divided by all rows.

        Returns
        -------
        float

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rule = rg.induce_rules(table)[0]
        >>> rule.support
        0.25
        """
        return self.correct / sum(self.schema.class_sizes)

    @property
    def confidence(self) -> float:
        """The correct rows, divided by the matched rows: Pawlak's certainty factor.

        Returns
        -------
        float

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rule = rg.induce_rules(table)[0]
        >>> rule.confidence
        1.0
        """
        return self.correct / max(self.matched, 1)

    @property
    def coverage(self) -> float:
        """The matched rows, divided by all rows, as for an association rule.

        For Pawlak's coverage factor, see :attr:`class_coverage`.

        Returns
        -------
        float

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rule = rg.induce_rules(table)[0]
        >>> rule.coverage
        0.25
        """
        return self.matched / sum(self.schema.class_sizes)

    @property
    def class_coverage(self) -> float:
        """The correct rows, divided by the rows of the rule's class: Pawlak's coverage factor.

        It says how much of its class a rule explains. :attr:`coverage` says how much of the whole
        table the rule applies to, rightly or not.

        Returns
        -------
        float

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rule = rg.induce_rules(table)[0]
        >>> rule.class_coverage
        0.5
        """
        return self.correct / max(self.schema.class_sizes[self.class_number], 1)

    @property
    def lift(self) -> float:
        """The confidence, divided by the fraction of all rows that have the rule's class.

        Returns
        -------
        float

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rule = rg.induce_rules(table)[0]
        >>> rule.lift
        2.0
        """
        sizes = self.schema.class_sizes
        return self.correct * sum(sizes) / max(self.matched * sizes[self.class_number], 1)

    @property
    def laplace(self) -> float:
        """Laplace's estimate of the confidence: (correct + 1) / (matched + classes).

        Returns
        -------
        float

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rule = rg.induce_rules(table)[0]
        >>> rule.laplace
        0.6666666666666666
        """
        return (self.correct + 1) / (self.matched + len(self.schema.classes))

    @property
    def vote(self) -> int:
        """The rule's vote on a row that it matches: correct rows times confidence, rounded up.

        Returns
        -------
        int

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rule = rg.induce_rules(table)[0]
        >>> rule.vote
        1
        """
        return -(-(self.correct**2) // max(self.matched, 1))

    @property
    def premise(self) -> str:
        """The conditions as text, or ``"always"`` if there is none.

        Returns
        -------
        str

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rule = rg.induce_rules(table)[0]
        >>> rule.premise
        'x0 = 0'
        """
        return " AND ".join(statement(*pair) for pair in self.conditions.items()) or "always"

    def to_dict(self) -> dict[str, Any]:
        """The rule's text, conditions, class and measures as plain data for JSON.

        Returns
        -------
        dict

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rule = rg.induce_rules(table)[0]
        >>> rule.to_dict()["rule"]
        'IF x0 = 0 THEN y = no'
        """
        conditions = {
            name: list(map(json_value, value)) if isinstance(value, tuple) else json_value(value)
            for name, value in self.conditions.items()
        }
        measures = {name: getattr(self, name) for name in MEASURES}
        label = json_value(self.label)
        result = {"rule": str(self), "conditions": conditions, "class": label, **measures}
        if self.class_counts is not None:
            result |= {"number": self.number, "class_counts": list(self.class_counts)}
        return result

    def __repr__(self) -> str:
        return f"IF {self.premise} THEN {condition(self.schema.decision, self.label)}"


def listed_rule(
    schema: Schema,
    number: int,
    conditions: Iterable[Condition],
    class_number: int,
    class_counts: Iterable[int],
) -> Rule:
    """A rule of an ordered list, from the training rows of each class that it decides."""
    counts, position = tuple(map(int, class_counts)), int(class_number)
    codes = tuple(Condition(name, int(low), int(high), op) for name, low, high, op in conditions)
    return Rule(schema, codes, position, sum(counts), counts[position], counts, number)
