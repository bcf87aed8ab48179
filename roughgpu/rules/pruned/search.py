"""Builds and revises a few lists, each in its own style, and takes the best."""

from collections.abc import Sequence

import numpy as np

from roughgpu.rules.pruned.building import extended, n_log_n, sharpened
from roughgpu.rules.pruned.revising import revised
from roughgpu.rules.pruned.terms import Style, Terms, Wishes
from roughgpu.rules.pruned.training import RuleList, Training

N_ROUNDS = 2
N_REVISIONS = 2
STRICT, LENIENT = 1.0, 0.3
"""How much of its description a new rule must save. The first admits no noise, and the second
finds the many small rules that some tables need."""
PAID_BY_LIST = 0.6
"""How much of their descriptions counts when a strict and a lenient list are compared."""
PRICE_BY_LIST = 2
"""How many times its price a condition counts when lists of two shapes are compared."""
BROADENING = 3
"""While a list has too many rules, another is sought whose conditions cost so many times more."""


def best_list(training: Training, wishes: Wishes) -> tuple[RuleList, Style]:
    """The list, and the style that gave it.

    If one class has most rows, a list that leaves that class to the default competes too.
    """
    sizes, shapes = training.class_sizes, [wishes.classes]
    if wishes.classes is None and 2 * sizes.max() >= sizes.sum():
        shapes.insert(0, [q for q in range(len(sizes)) if q != sizes.argmax()])
    terms = Terms(training, wishes, Style(STRICT, None))
    by_shape = [_by_description(terms, classes) for classes in shapes]
    price = PRICE_BY_LIST * max(terms.prices)

    def cost(found: RuleList) -> float:
        return price * sum(len(rule.tests) for rule in found.rules) - n_right(training, found)

    found, style = min(by_shape, key=lambda pair: cost(pair[0]))
    return sharpened(Terms(training, wishes, Style(STRICT, wishes.classes)), found), style


def list_in_style(training: Training, wishes: Wishes, style: Style) -> RuleList:
    """Of the lists that were tried and cut down to size, the one with the fewest errors."""
    lists = [_searched(terms := Terms(training, wishes, style))]
    if wishes.max_rules is None or len(lists[0].rules) <= wishes.max_rules:
        return lists[0]
    while len(lists[-1].rules) > wishes.max_rules:
        lists.append(_searched(Terms(training, wishes, style, BROADENING ** len(lists))))
    shortened = [_shortened(terms, found, wishes.max_rules) for found in lists]
    return max(shortened, key=lambda found: n_right(training, found))


def n_right(training: Training, found: RuleList) -> float:
    """The observations that a list gives their own class."""
    numbers = [*(rule.class_number for rule in found.rules), found.default]
    pairs = zip(training.decided(found.rules), numbers, strict=True)
    return sum(float(training.weigh(rows & training.of_class(number))) for rows, number in pairs)


def _by_description(terms: Terms, classes: Sequence[int] | None) -> tuple[RuleList, Style]:
    """The strict or the lenient list, whichever describes the classes in fewer nats."""
    training = terms.training

    def nats(found: RuleList) -> float:
        total = PAID_BY_LIST * sum(terms.nats(test) for rule in found.rules for test in rule.tests)
        for rows in training.decided(found.rules):
            counts = training.class_observations(rows)
            total += n_log_n(counts.sum()) - sum(map(n_log_n, counts[counts > 0].tolist()))
        return total

    styles = Style(STRICT, classes), Style(LENIENT, classes)
    lists = [(list_in_style(training, terms.wishes, style), style) for style in styles]
    return min(lists, key=lambda pair: nats(pair[0]))


def _searched(terms: Terms) -> RuleList:
    found = RuleList([], 0)
    for _ in range(N_ROUNDS):
        before, found = found, extended(terms, found.rules)
        built = found
        for _ in range(N_REVISIONS):
            earlier, (found, _) = found, revised(terms, found)
            if found == earlier:
                break
        if found in (before, built):  # another round would change nothing
            break
    return found


def _shortened(terms: Terms, found: RuleList, max_rules: int) -> RuleList:
    """Drop the rules that save least, a third of the surplus at a time, and revise the rest."""
    while True:
        found, savings = revised(terms, found)
        if (surplus := len(found.rules) - max_rules) <= 0:
            return found
        kept = np.sort(np.argsort(savings, kind="stable")[-(-surplus // 3) :])
        *_, left = terms.training.decided(rules := [found.rules[place] for place in kept])
        found = RuleList(rules, terms.default(left, otherwise=found.default))
