"""Builds and revises a list and, if it may have only so many rules, makes them broader."""

import numpy as np

from roughgpu.rules.pruned.building import extended, sharpened
from roughgpu.rules.pruned.revising import revised
from roughgpu.rules.pruned.terms import Terms, Wishes
from roughgpu.rules.pruned.training import RuleList, Training

N_ROUNDS = 2
N_REVISIONS = 2
BROADENING = 3
"""While a list has too many rules, another is sought whose conditions cost so many times more."""


def best_list(training: Training, wishes: Wishes) -> RuleList:
    """Of the lists that were tried and cut down to size, the one with the fewest errors."""
    terms = Terms(training, wishes)
    lists = [_searched(terms)]
    if wishes.max_rules is None or len(lists[0].rules) <= wishes.max_rules:
        return sharpened(terms, lists[0])
    while len(lists[-1].rules) > wishes.max_rules:
        lists.append(_searched(Terms(training, wishes, BROADENING ** len(lists))))
    shortened = [_shortened(terms, found, wishes.max_rules) for found in lists]
    return sharpened(terms, max(shortened, key=lambda found: n_right(training, found)))


def n_right(training: Training, found: RuleList) -> float:
    """The observations that a list gives their own class."""
    numbers = [*(rule.class_number for rule in found.rules), found.default]
    pairs = zip(training.decided(found.rules), numbers, strict=True)
    return sum(float(training.weigh(rows & training.of_class(number))) for rows, number in pairs)


def _searched(terms: Terms) -> RuleList:
    found = RuleList([], 0)
    for _ in range(N_ROUNDS):
        found = extended(terms, found.rules)
        for _ in range(N_REVISIONS):
            earlier, (found, _) = found, revised(terms, found)
            if found == earlier:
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
