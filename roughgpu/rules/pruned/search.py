"""Builds and revises a few lists, each in its own style, and takes the best."""

from collections.abc import Sequence

import numpy as np

from roughgpu.rules.pruned.building import extended, n_log_n, sharpened
from roughgpu.rules.pruned.criteria import Criteria, Limits, Style
from roughgpu.rules.pruned.revising import revised
from roughgpu.rules.pruned.training import RuleList, Training

N_ROUNDS = 2
N_REVISIONS = 2
STRICT, LENIENT = 1.0, 0.3
"""How much of its description a new rule must save. The first admits no noise, and the second
finds the many small rules that some tables need."""
LONG_PRICE = 4
"""At this price, a rule that pays saves its description too, and no lenient list is sought."""
PAID_BY_LIST = 0.6
"""How much of their descriptions counts when a strict and a lenient list are compared."""
PRICE_BY_LIST = 2
"""How many times its price a condition counts when lists of two shapes are compared."""
BROADENING = 3
"""While a list has too many rules, another is sought whose conditions cost so many times more."""
TIED_DIGITS = 6
"""Sums that agree to so many places are tied, whatever the order of their terms."""


def best_list(training: Training, limits: Limits) -> tuple[RuleList, Style]:
    """The list, and the style that gave it.

    If one class has most rows, a list that leaves that class to the default competes too.
    """
    sizes, shapes = training.class_sizes, [limits.classes]
    if limits.classes is None and 2 * sizes.max() >= sizes.sum():
        shapes.insert(0, [q for q in range(len(sizes)) if q != sizes.argmax()])
    criteria = Criteria(training, limits, Style(STRICT, None))
    by_shape = [_by_description(criteria, classes) for classes in shapes]
    price = PRICE_BY_LIST * max(criteria.prices)

    def cost(rule_list: RuleList) -> float:
        n_tests = sum(len(rule.tests) for rule in rule_list.rules)
        return price * n_tests - n_right(training, rule_list)

    rule_list, style = min(by_shape, key=lambda pair: round(cost(pair[0]), TIED_DIGITS))
    return sharpened(Criteria(training, limits, Style(STRICT, limits.classes)), rule_list), style


def list_in_style(training: Training, limits: Limits, style: Style) -> RuleList:
    """Of the lists that were tried and cut down to size, the one with the fewest errors."""
    lists = [_searched(criteria := Criteria(training, limits, style))]
    if limits.max_rules is None or len(lists[0].rules) <= limits.max_rules:
        return lists[0]
    while len(lists[-1].rules) > limits.max_rules:
        lists.append(_searched(Criteria(training, limits, style, BROADENING ** len(lists))))
    shortened = [_shortened(criteria, rule_list, limits.max_rules) for rule_list in lists]
    return max(shortened, key=lambda short: round(n_right(training, short), TIED_DIGITS))


def n_right(training: Training, rule_list: RuleList) -> float:
    """The observations that a list gives their own class."""
    numbers = [*(rule.class_number for rule in rule_list.rules), rule_list.default]
    pairs = zip(training.decided(rule_list.rules), numbers, strict=True)
    return sum(float(training.weigh(rows & training.of_class(number))) for rows, number in pairs)


def _by_description(criteria: Criteria, classes: Sequence[int] | None) -> tuple[RuleList, Style]:
    """The strict or the lenient list, whichever describes the classes in fewer nats."""
    training = criteria.training

    def nats(rule_list: RuleList) -> float:
        total = PAID_BY_LIST * sum(
            criteria.nats(test) for rule in rule_list.rules for test in rule.tests
        )
        for rows in training.decided(rule_list.rules):
            counts = training.class_observations(rows)
            total += n_log_n(counts.sum()) - sum(map(n_log_n, counts[counts > 0].tolist()))
        return total

    styles = [Style(STRICT, classes), Style(LENIENT, classes)]
    if max(criteria.prices) >= LONG_PRICE:
        return list_in_style(training, criteria.limits, styles[0]), styles[0]
    lists = [(list_in_style(training, criteria.limits, style), style) for style in styles]
    return min(lists, key=lambda pair: round(nats(pair[0]), TIED_DIGITS))


def _searched(criteria: Criteria) -> RuleList:
    rule_list = RuleList([], 0)
    for _ in range(N_ROUNDS):
        before, rule_list = rule_list, extended(criteria, rule_list.rules)
        built = rule_list
        for _ in range(N_REVISIONS):
            earlier, (rule_list, _) = rule_list, revised(criteria, rule_list)
            if rule_list == earlier:
                break
        if rule_list in (before, built):
            break
    return rule_list


def _shortened(criteria: Criteria, rule_list: RuleList, max_rules: int) -> RuleList:
    """Drop the rules that save least, a third of the surplus at a time, and revise the rest."""
    while True:
        rule_list, savings = revised(criteria, rule_list)
        if (surplus := len(rule_list.rules) - max_rules) <= 0:
            return rule_list
        kept = np.sort(np.argsort(savings, kind="stable")[-(-surplus // 3) :])
        *_, left = criteria.training.decided(rules := [rule_list.rules[place] for place in kept])
        rule_list = RuleList(rules, criteria.default(left, otherwise=rule_list.default))
