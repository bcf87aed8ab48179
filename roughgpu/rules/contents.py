"""What some rules say of themselves: their attributes, their classes and their order."""

from collections.abc import Sequence
from typing import Any

from roughgpu.rules.rule import Rule, Schema


class RuleContents:
    """The part of ``RuleSet`` that describes the rules."""

    schema: Schema
    rules: tuple[Rule, ...]
    default_rule: Rule | None

    @property
    def is_ordered(self) -> bool:
        """Whether the first rule that matches a row decides. Otherwise, the rules vote.

        Returns
        -------
        bool

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rg.induce_rules(table, "covering").is_ordered
        False
        """
        return self.default_rule is not None

    @property
    def default(self) -> Any:
        """The class of a row that no rule matches. Where rules vote, it is the largest class.

        Returns
        -------
        object

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0], [1], [2]], ["no", "yes", "yes"])
        >>> rg.induce_rules(table).default
        'yes'
        """
        if self.default_rule is None:
            return self.classes[self.schema.by_precedence[0]]
        return self.default_rule.label

    @property
    def attributes(self) -> tuple[str, ...]:
        """The attributes over which the rules were induced, whether or not a rule uses them.

        Returns
        -------
        tuple of str

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> rules.attributes
        ('x0', 'x1')
        """
        return self.schema.attributes

    @property
    def decision(self) -> str:
        """The name of the decision.

        Returns
        -------
        str

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> rules.decision
        'y'
        """
        return self.schema.decision

    @property
    def classes(self) -> tuple[Any, ...]:
        """The classes, in the order of the columns of :meth:`predict_proba`.

        Returns
        -------
        tuple

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> rules.classes
        ('no', 'yes')
        """
        return self.schema.classes

    @property
    def _used(self) -> tuple[str, ...]:
        """The attributes that some rule asks about."""
        asked = {condition.attribute for rule in self.rules for condition in rule.codes}
        return tuple(name for name in self.attributes if name in asked)

    def _as_tried(self) -> Sequence[Rule]:
        """The rules of a list in the order in which they are tried, or those that vote."""
        if not self.is_ordered:
            return self.rules
        by_number = {rule.number or 0: rule for rule in self.rules}
        return [by_number[number] for number in sorted(by_number)]
