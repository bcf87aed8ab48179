"""Gives new rows their classes and probabilities, by an ordered list or by votes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roughgpu.encoding.new_rows import NewRows
from roughgpu.rules.first_match import first_matches
from roughgpu.rules.rule import Rule, Schema
from roughgpu_kernels.table import HostArray

VOTING_WAYS = ("rules", "vote", "partial match", "largest class")
"""How a row may get its class, in the order in which ``rule_voting`` numbers the ways."""
ORDERED_WAYS = ("rule", "default")
PRIOR_ROWS = 2
"""The rows, in the proportions of the classes, that are added to those that a rule decides."""
PRIOR_VOTES = 1
"""Likewise for votes. They are whole, so one more in all changes no winner."""
MIN_WEIGHT = 1e-9
"""The least weight of a class in a probability, as a fraction of the largest weight."""


class Decisions(NamedTuple):
    winners: HostArray
    """The position of each row's class, as (n_rows,) uint16."""
    ways: HostArray
    """How each row got its class, as a position in ``VOTING_WAYS`` or ``ORDERED_WAYS``."""
    probabilities: HostArray | None
    """(n_rows, n_classes) float64, if they were asked for."""
    rule_numbers: HostArray | None = None
    """For an ordered list, the number of the rule that decides each row, or 0 for the default."""


def by_list(
    schema: Schema,
    rules: Sequence[Rule],
    default: Rule,
    class_weights: Sequence[float] | None,
    rows: NewRows,
    with_probabilities: bool,
) -> Decisions:
    """The decisions of rules that are given in the order in which they are tried."""
    positions, deciders = first_matches(schema, rules, rows), [*rules, default]
    winners = np.array([rule.class_number for rule in deciders], np.uint16).take(positions)
    numbers = np.array([rule.number for rule in deciders], np.int32).take(positions)
    probabilities = None
    if with_probabilities:
        counts = np.array([rule.class_counts for rule in deciders])
        by_rule = smoothed(counts, schema, PRIOR_ROWS, class_weights)
        probabilities = by_rule.take(positions, axis=0)
    return Decisions(winners, (positions == len(rules)).view(np.uint8), probabilities, numbers)


def by_votes(
    schema: Schema, rules: Sequence[Rule], rows: NewRows, with_probabilities: bool
) -> Decisions:
    from roughgpu.rules.voting import votes  # which imports Numba

    winners, ways, scores = votes(schema, rules, rows, with_probabilities)
    return Decisions(
        winners, ways, None if scores is None else smoothed(scores, schema, PRIOR_VOTES)
    )


def smoothed(
    counts: HostArray, schema: Schema, n_added: int, class_weights: Sequence[float] | None = None
) -> HostArray:
    """Each row of (n, n_classes) counts as probabilities, drawn towards the classes' fractions."""
    sizes = np.array(schema.class_sizes)
    result = counts + n_added * sizes / sizes.sum()
    if class_weights is not None:
        result *= np.maximum(np.array(class_weights) / max(class_weights), MIN_WEIGHT)
    result /= result.sum(axis=1, keepdims=True)
    return result
