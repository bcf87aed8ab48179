"""Adds rules to the end of a list, the most reliable first."""

import heapq
import math
from collections.abc import Iterator
from typing import NamedTuple

from roughgpu.rules.pruned.criteria import Criteria
from roughgpu.rules.pruned.masks import stacked
from roughgpu.rules.pruned.training import ListedRule, RuleList
from roughgpu.utils import progress
from roughgpu_kernels.table import Array

PRIOR_PER_PRICE = 20
"""The m of the m-estimate, in prices. It grows with a long table, whose rules then stay broad."""
MIN_SAVING = 0.01
"""A rule that only sharpens probabilities must save this fraction of the class's entropy."""


class _Prefix(NamedTuple):
    """The first conditions of a grown rule."""

    rule: ListedRule
    precision: float
    """Its m-estimate."""
    saving: float
    """By how much it shortens the description of which rows left have its class, in nats."""
    nats: float
    """The length of its own description."""
    has_majority: bool


def extended(criteria: Criteria, rules: list[ListedRule]) -> RuleList:
    """Each class offers a rule for the rows left, and the most precise is taken, while any pays.

    An offer is renewed only when it leads, so most are grown once for each rule of their class.
    """
    training, rules = criteria.training, list(rules)
    *_, left = training.decided(rules)
    offers: list[tuple[float, int, int, ListedRule | None]]
    offers = [(-math.inf, number, -1, None) for number in sorted(criteria.classes)]
    while offers:
        progress.report(f"Growing rule {len(rules) + 1:,}")
        _, number, place, rule = heapq.heappop(offers)
        if rule and place == len(rules):
            rules.append(rule)
            left = left ^ training.matching(rule.tests, left)
        paying = [p for p in _prefixes(criteria, left, number) if p.saving > criteria.paid * p.nats]
        for prefix in sorted(paying, key=lambda prefix: -prefix.precision):
            if _is_fit(criteria, prefix, left):
                heapq.heappush(offers, (-prefix.precision, number, len(rules), prefix.rule))
                break
    return RuleList(rules, criteria.default(left))


def sharpened(criteria: Criteria, rule_list: RuleList) -> RuleList:
    """Split from the default's rows those that are much surer. No prediction changes."""
    training, (rules, default) = criteria.training, rule_list
    *_, left = training.decided(rules := list(rules))
    sizes, max_rules = training.class_sizes.tolist(), criteria.limits.max_rules
    min_saving = MIN_SAVING * (n_log_n(sum(sizes)) - sum(map(n_log_n, sizes)))
    while default in criteria.classes and (max_rules is None or len(rules) < max_rules):
        prefixes = sorted(_prefixes(criteria, left, default), key=lambda p: p.nats - p.saving)
        paying = (p for p in prefixes if p.saving - p.nats > min_saving * len(p.rule.tests) ** 0.5)
        if not (best := next((p.rule for p in paying if _is_fit(criteria, p, left)), None)):
            break
        rest = left ^ training.matching(best.tests, left)
        if criteria.default(rest) != default:
            break
        rules, left = [*rules, best], rest
    return RuleList(rules, default)


def _prefixes(criteria: Criteria, left: Array, number: int) -> Iterator[_Prefix]:
    """Grow a rule for a class on the rows left, and rate each prefix that gains its prices."""
    training, price = criteria.training, criteria.prices[number]
    masks = stacked([right := left & training.of_class(number), left ^ right])
    n_right, n_wrong = training.weigh(masks).tolist()
    if not (n_right and n_wrong and criteria.max_length and training.sizes):
        return
    prior, nats, n_before = PRIOR_PER_PRICE * price, 0.0, n_wrong
    steps = training.grower.grow(masks, number, criteria.max_length, int(price * training.unit))
    for n_tests, step in enumerate(steps, 1):
        p, n = step.right / training.unit, step.wrong / training.unit
        if p <= price * n_tests or n_before - n <= price:
            return
        n_before = n
        nats += criteria.nats(step.test)
        if p - (p + n) * n_right / (n_right + n_wrong) <= price * n_tests:
            continue
        saving = _entropy(n_right, n_wrong) - _entropy(p, n) - _entropy(n_right - p, n_wrong - n)
        precision = (p + prior * n_right / (n_right + n_wrong)) / (p + n + prior)
        rule = ListedRule(tuple(step.test for step in steps[:n_tests]), number)
        yield _Prefix(rule, precision, saving, nats, p > n)


def _is_fit(criteria: Criteria, prefix: _Prefix, left: Array) -> bool:
    """Whether its class is the largest among its rows, and it meets the user's limits."""
    training, (tests, number) = criteria.training, prefix.rule
    if prefix.has_majority and not (criteria.limits.min_confidence or criteria.limits.min_correct):
        return True
    decided = training.matching(tests, left)
    is_largest = training.class_observations(decided).argmax() == number
    return is_largest and criteria.allow(decided, number)


def _entropy(right: float, wrong: float) -> float:
    return n_log_n(right + wrong) - n_log_n(right) - n_log_n(wrong)


def n_log_n(n: float) -> float:
    return n * math.log(n) if n > 0 else 0.0
