"""The rules behind one prediction."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from roughgpu.columns.domain import condition
from roughgpu.encoding.new_rows import NewRows
from roughgpu.formatting import json_value, pluralize, truncation_note
from roughgpu.results.base import Result
from roughgpu.results.sections import Section
from roughgpu.rules import matching
from roughgpu.rules.rule import Rule, Schema
from roughgpu.utils.pickles import public


class _ExplanationFields(NamedTuple):
    label: Any
    way: str
    rules: Any  # a RuleSet, whose module imports this one
    failed: tuple[tuple[str, ...], ...]


@public
class Explanation(Result, _ExplanationFields):
    """The rules behind one prediction, from :meth:`RuleSet.explain`.

    It is a named tuple. ``to_frame`` gives each rule; if it voted, with its ``vote`` and what
    ``failed``.

    Attributes
    ----------
    label : object
        The predicted class.
    way : {"rule", "default", "rules", "vote", "partial match", "largest class"}
        For an ordered list, whether a rule or the default decided. Otherwise, whether the matching
        rules agreed or voted, or no rule matched wholly or at all.
    rules : RuleSet
        The rule that decided, or the rules that voted.
    failed : tuple of tuple of str
        For each of those rules, the attributes whose conditions the row fails.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> rules = rg.induce_rules(table)
    >>> rules.explain([[1, "a"]])
    y = yes, by rules
      1 vote: IF x0 = 1 THEN y = yes
    """

    _MAX_SHOWN = sys.maxsize

    def to_dict(self) -> dict[str, Any]:
        rules = [rule.to_dict() for rule in self.rules]
        if not self.rules.is_ordered:
            for rule, (_, vote, failed) in zip(rules, self._votes(), strict=True):
                rule |= {"vote": vote, "failed": list(failed)}
        return {"prediction": json_value(self.label), "by": self.way, "rules": rules}

    def _frame_data(self) -> dict[str, Sequence[Any]]:
        if self.rules.is_ordered:
            return self.rules._frame_data()
        votes = [vote for _, vote, _ in self._votes()]
        return {**self.rules._frame_data(), "vote": votes, "failed": self.failed}

    def _sections(self, max_rows: int) -> Iterator[Section]:
        title = f"{condition(self.rules.decision, self.label)}, by {self.way}"
        if self.rules.is_ordered:
            yield self._decider_section(title)
            return
        items = []
        for rule, vote, failed in self._votes()[:max_rows]:
            but = f", but for {', '.join(map(repr, failed))}" if failed else ""
            items.append(f"{pluralize(vote, 'vote')}: {rule}{but}")
        yield Section(title + truncation_note(len(self.rules), max_rows), items=items)

    def _decider_section(self, title: str) -> Section:
        if not self.rules:
            return Section(title, items=["No rule matches the row."])
        (rule,) = self.rules
        rows = f"It decides {pluralize(rule.matched, 'training row')}, {rule.correct:,} rightly."
        return Section(f"{title} {rule.number}", items=[str(rule), rows])

    def _votes(self) -> list[tuple[Rule, int, tuple[str, ...]]]:
        pairs = zip(self.rules, self.failed, strict=True)
        return [(rule, 1 if failed else rule.vote, failed) for rule, failed in pairs]


def nearest_rules(
    schema: Schema, rules: Sequence[Rule], row: NewRows
) -> dict[int, tuple[str, ...]]:
    """The positions of the rules that vote on one row, each with the attributes that it fails."""
    domains = schema.domains
    places = {a: matching.places(row, a, domains[a])[i[0]] for a, (_, i) in row.columns.items()}
    tests = {test for rule in rules for test in rule.codes}
    met = {t for t in tests if matching.meets(t, domains[t.attribute], places[t.attribute])}
    failed = [tuple(dict.fromkeys(t.attribute for t in r.codes if t not in met)) for r in rules]
    near = [i for i, rule in enumerate(rules) if len(failed[i]) < max(rule.length, 1)]
    min_failed = min((len(failed[i]) for i in near), default=0)
    return {i: failed[i] for i in near if len(failed[i]) == min_failed}
