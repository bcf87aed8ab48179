"""Moves each bound of a list from the grid to where the classes change, and to a round number."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from roughgpu.encoding import discretize
from roughgpu.encoding.column_encoder import Encoded, encode_in_bins
from roughgpu.rules.pruned.grid import Grid
from roughgpu.rules.pruned.training import ListedRule, RuleList, Training
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host.steps import CodeTest
from roughgpu_kernels.table import HostArray

Bounds = tuple[Any, Any]
"""The least number in a range and the least above it; ``None`` where it is open."""
REACH = 3
"""A bound may move by so many bins of the grid, if those hold several numbers."""
SLACK = 0.1
"""To be rounder, it may pass this fraction as many rows as lie on its wrong side anyway."""
MAX_EXACT = 2**52


def joined(tests: tuple[CodeTest, ...]) -> tuple[CodeTest, ...]:
    """One range or value for each attribute, or else its exclusions, in the order they came."""
    by_attribute: dict[int, list[CodeTest]] = {}
    for test in tests:
        by_attribute.setdefault(test.attribute, []).append(test)
    for a, group in by_attribute.items():
        if ranges := [test for test in group if not test.is_negated]:
            by_attribute[a] = [
                CodeTest(a, max(t.low for t in ranges), min(t.high for t in ranges), 0)
            ]
    return tuple(test for group in by_attribute.values() for test in sorted(group))


def placed(grid: Grid, training: Training, rule_list: RuleList) -> tuple[Grid, RuleList]:
    """The grid with just the cuts that the rules use, and the rules in its codes.

    ``training`` has the rows of the grid, unmerged, and the rules' tests are ``joined``.
    """
    domains, bounds = list(grid.domains.values()), dict[tuple[int, CodeTest], Bounds]()
    reaching = training.everything
    for place, (tests, number) in enumerate(rule_list.rules):
        for test in tests:
            if test.attribute in grid.numbers and test.high < domains[test.attribute].n_known:
                rows = training.matching((other for other in tests if other != test), reaching)
                bounds[place, test] = _bounds(grid, training, test, rows, number)
        reaching = reaching ^ training.matching(tests, reaching)

    cuts: dict[int, set[Any]] = {t.attribute: set() for rule in rule_list.rules for t in rule.tests}
    for (_, test), ends in bounds.items():
        cuts[test.attribute] |= {*ends} - {None}
    columns = {a: _in_bins(grid, a, sorted(cuts[a])) for a in cuts if a in grid.numbers}

    def recoded(place: int, test: CodeTest) -> CodeTest:
        if test.attribute not in columns:
            return test
        ends = list(columns[test.attribute].domain.cuts or ())
        if (place, test) not in bounds:  # it is about missing cells
            return test._replace(low=len(ends) + 1, high=len(ends) + 1)
        low, high = bounds[place, test]
        first = 0 if low is None else ends.index(low) + 1
        return test._replace(low=first, high=len(ends) if high is None else ends.index(high))

    rules = [
        ListedRule(tuple(recoded(place, test) for test in tests), number)
        for place, (tests, number) in enumerate(rule_list.rules)
    ]
    return grid.with_columns(columns), RuleList(rules, rule_list.default)


def _in_bins(grid: Grid, attribute: int, cuts: list[Any]) -> Encoded:
    name, domain = list(grid.domains.items())[attribute]
    weights = None if grid.table.weights is None else grid.table.host_weights()
    coarse, codes = encode_in_bins(name, grid.numbers[attribute], weights, cuts)
    return Encoded(replace(domain, values=coarse.values, cuts=coarse.cuts), codes)


def _bounds(grid: Grid, training: Training, test: CodeTest, rows: HostArray, number: int) -> Bounds:
    """``rows`` reach a rule for the class ``number``, and meet its other tests."""
    a, of_class = test.attribute, training.of_class(number)
    column, cuts = grid.numbers[a], list(grid.domains.values())[a].cuts or ()
    inside = rows & training.meeting(test)

    def between(low: int, high: int) -> HostArray:
        return rows & training.meeting(CodeTest(a, max(low, 0), min(high, len(cuts)), 0))

    def numbers(mask: HostArray) -> tuple[HostArray, HostArray]:
        listed = bitsets.positions(mask)
        return listed, column.values[listed if column.indices is None else column.indices[listed]]

    def rate(mask: HostArray) -> float:
        return float(training.weigh(mask & of_class) / training.weigh(mask))

    def bound(code: int, sign: int) -> Any:
        """The cut below a code. ``sign`` is 1 if the rule takes the rows above it, and else -1."""
        below, above = between(code - REACH, code - 1), between(code, code + REACH - 1)
        if a in grid.coarse and below.any() and above.any() and inside.any():
            outside = between(0, code - 1) if sign > 0 else between(code, len(cuts))
            listed, values = numbers(below | above)
            is_of_class, weights = training.classes[listed] == number, training.observations(listed)
            gains = sign * weights * (is_of_class - (rate(inside) + rate(outside)) / 2)
            return _round(*_change_point(values, gains, weights, cuts[code - 1]), cuts[code - 1])
        below = below if below.any() else between(0, code - 1)
        above = above if above.any() else between(code, len(cuts))
        if not (below.any() and above.any()):
            return cuts[code - 1]
        return _round(
            numbers(below)[1].max().item(), numbers(above)[1].min().item(), cuts[code - 1]
        )

    low = bound(test.low, 1) if test.low else None
    high = bound(test.high + 1, -1) if test.high < len(cuts) else None
    is_empty = low is not None and high is not None and low >= high
    return (cuts[test.low - 1], cuts[test.high]) if is_empty else (low, high)


def _change_point(
    values: HostArray, gains: HostArray, weights: HostArray, cut: Any
) -> tuple[Any, Any]:
    """The two numbers between which a cut leaves about the greatest gain above it.

    The present cut stays unless another is clearly better. Where rows are noisy, the gap takes in
    a few of them, so that a rounder number fits.
    """
    distinct, places = np.unique(values, return_inverse=True)
    lost = np.bincount(places, gains).cumsum()[:-1].round(6)
    passed = np.bincount(places, weights).cumsum()
    present = int(distinct.searchsorted(discretize.thresholds([cut], values.dtype)[0])) - 1
    best = int(lost.argmin())
    misplaced = np.bincount(places, weights * (gains > 0))[: best + 1].sum()
    misplaced += np.bincount(places, weights * (gains < 0))[best + 1 :].sum()
    if (
        misplaced
        and lost[present] - lost[best] <= math.sqrt(abs(passed[present] - passed[best])) / 2
    ):
        best = present
    slack = SLACK * misplaced
    (near,) = np.nonzero(np.abs(passed[:-1] - passed[best]) <= slack)
    return distinct[near[0]].item(), distinct[near[-1] + 1].item()


def _round(below: float, above: float, otherwise: Any) -> Any:
    """The number with the fewest digits in the middle half of a gap, or a whole one within it."""
    if not max(abs(below), abs(above)) < MAX_EXACT:
        return otherwise
    middle, reach = below / 2 + above / 2, (above - below) / 4
    is_whole, coarsest = (
        below == int(below) and above == int(above),
        math.floor(math.log10(above - below)),
    )
    for digits in range(-coarsest - 1, -coarsest + 2):
        if digits == 0 and is_whole:
            return math.ceil(middle)
        if abs((cut := round(middle, digits)) - middle) <= reach and below < cut <= above:
            return int(cut) if digits <= 0 else cut
    return otherwise
