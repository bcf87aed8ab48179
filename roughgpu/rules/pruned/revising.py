"""Prunes each rule of a list in the light of the rules before and after it."""

import math
from collections.abc import Iterable, Iterator

from roughgpu.rules.pruned.criteria import Criteria
from roughgpu.rules.pruned.masks import stacked, without_each
from roughgpu.rules.pruned.training import ListedRule, RuleList, Training
from roughgpu.utils import progress
from roughgpu_kernels.host.steps import CodeTest
from roughgpu_kernels.table import Array

CAUTION = 0.5
"""How many standard deviations are taken off the errors that a rule or a condition saves."""


def revised(criteria: Criteria, rule_list: RuleList) -> tuple[RuleList, list[float]]:
    """From the last rule to the first, drop the conditions and the rules that do not pay.

    Returns the list, and the errors that each of its rules saves.
    """
    training, rules, savings = criteria.training, list[ListedRule | None](rule_list.rules), {}
    reaching, is_right = _Reaching(training, rule_list.rules), training.of_class(rule_list.default)
    for place, rule in reversed(list(enumerate(rule_list.rules))):
        progress.report("Revising the rules", len(rules) - place, len(rules))
        rows, of_class = reaching.before(place), training.of_class(number := rule.class_number)
        # The rows that the rule would mend and spoil, given what the later rules get right.
        stakes = stacked([rows & of_class & ~is_right, rows & is_right & ~of_class])
        tests, (mended, spoilt) = _pruned(criteria, rule, stakes, rows)
        rules[place], savings[place] = None, mended - spoilt
        if _worth(mended, spoilt) > criteria.prices[number] * len(tests):
            rules[place] = ListedRule(tests, number)
            matched = training.matching(tests, training.everything)
            is_right = matched & of_class | is_right & ~matched
    kept = {place: rule for place, rule in enumerate(allowed(criteria, rules)) if rule}
    *_, left = training.decided(kept.values())
    default = criteria.default(left, otherwise=rule_list.default)
    return RuleList(list(kept.values()), default), [savings[place] for place in kept]


def allowed(criteria: Criteria, rules: Iterable[ListedRule | None]) -> Iterator[ListedRule | None]:
    """Each rule, or ``None`` if the rows that now reach it miss its class or the user's limits."""
    training, left = criteria.training, criteria.training.everything
    for rule in rules:
        if rule:
            decided = training.matching(rule.tests, left)
            has_class = training.weigh(decided & training.of_class(rule.class_number))
            if has_class and criteria.allow(decided, rule.class_number):
                left = left ^ decided
                yield rule
                continue
        yield None


class _Reaching:
    """The rows that reach each rule, asked for from the last. Few masks are held at once."""

    def __init__(self, training: Training, rules: list[ListedRule]) -> None:
        self._training, self._rules, self._step = training, rules, int(len(rules) ** 0.5) + 1
        self._stored = {0: training.everything}

    def before(self, place: int) -> Array:
        start = max(self._stored)
        rows = self._stored[start]
        for later in range(start + 1, place + 1):
            rows = rows ^ self._training.matching(self._rules[later - 1].tests, rows)
            if later % self._step == 0 or place - later < self._step:
                self._stored[later] = rows
        return self._stored.pop(place)


def _pruned(
    criteria: Criteria, rule: ListedRule, stakes: Array, reaching: Array
) -> tuple[tuple[CodeTest, ...], list[float]]:
    """The conditions that pay, and the weight of the two stakes that they match."""
    training, (tests, number) = criteria.training, rule
    padding = [training.everything] * (_n_padded(tests) - len(tests))
    meetings = stacked([*map(training.meeting, tests), *padding])
    while True:
        # The rows that match without each condition, and last with them all.
        matched = without_each(meetings[: _n_padded(tests)])[: len(tests) + 1]
        *without, (mended, spoilt) = training.weigh(matched[:, None] & stakes).tolist()
        worths = [(_worth(bad - spoilt, good - mended), j) for j, (good, bad) in enumerate(without)]
        worths.sort(key=lambda pair: (pair[0], -pair[1]))  # the later of equals goes first
        spare = (j for worth, j in worths if worth <= criteria.prices[number])
        dropped = next((j for j in spare if criteria.allow(matched[j] & reaching, number)), None)
        if dropped is None or len(tests) == 1:
            return tests, [mended, spoilt]
        meetings[dropped : len(tests)] = meetings[dropped + 1 : len(tests) + 1]
        tests = tests[:dropped] + tests[dropped + 1 :]


def _n_padded(tests: tuple[CodeTest, ...]) -> int:
    """The least power of two above the number of tests."""
    return 1 << len(tests).bit_length()


def _worth(mended: float, spoilt: float) -> float:
    return mended - spoilt - CAUTION * math.sqrt(mended + spoilt)
