"""Moves each bound of a list from the grid to where the classes change, and to a round number."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from roughgpu.columns.source import Numbers
from roughgpu.encoding.bins import discretize
from roughgpu.encoding.column_encoder import Encoded, encode_in_bins
from roughgpu.rules.pruned.grid import Grid
from roughgpu.rules.pruned.masks import stacked
from roughgpu.rules.pruned.training import ListedRule, RuleList, Training, row_weights
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host.steps import CodeTest
from roughgpu_kernels.table import COUNT, Array, array_module, to_device_of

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
    column = grid.numbers[attribute]
    coarse, codes = encode_in_bins(name, column, grid.weights_beside(column), cuts)
    return Encoded(replace(domain, values=coarse.values, cuts=coarse.cuts), codes)


def _bounds(grid: Grid, training: Training, test: CodeTest, rows: Array, number: int) -> Bounds:
    """``rows`` reach a rule for the class ``number``, and meet its other tests."""
    a, of_class = test.attribute, training.of_class(number)
    column, cuts = grid.numbers[a], list(grid.domains.values())[a].cuts or ()
    inside = rows & training.meeting(test)

    def between(low: int, high: int) -> Array:
        return rows & training.meeting(CodeTest(a, max(low, 0), min(high, len(cuts)), 0))

    def rate(mask: Array) -> float:
        right, total = training.weigh(stacked([mask & of_class, mask])).tolist()
        return float(right / total)

    def bound(code: int, sign: int) -> Any:
        """The cut below a code. ``sign`` is 1 if the rule takes the rows above it, and else -1."""
        cut, lower, higher = cuts[code - 1], between(0, code - 1), between(code, len(cuts))
        below, above = between(code - REACH, code - 1), between(code, code + REACH - 1)
        weights = training.weigh(stacked([below, above, inside, lower, higher]))
        has_below, has_above, has_inside, has_lower, has_higher = weights > 0
        if a in grid.coarse and has_below and has_above and has_inside:
            even = (rate(inside) + rate(lower if sign > 0 else higher)) / 2
            tally = _Tally.of(training, column, below | above, number)
            return _round(*_change_point(tally, sign, even, cut), cut)
        if not (has_lower and has_higher):
            return cut
        greatest = _cells(column, bitsets.positions(below if has_below else lower)).max()
        least = _cells(column, bitsets.positions(above if has_above else higher)).min()
        return _round(greatest.item(), least.item(), cut)

    low = bound(test.low, 1) if test.low else None
    high = bound(test.high + 1, -1) if test.high < len(cuts) else None
    is_empty = low is not None and high is not None and low >= high
    return (cuts[test.low - 1], cuts[test.high]) if is_empty else (low, high)


def _cells(column: Numbers, rows: Array) -> Array:
    """The numbers in some listed rows, on the side of the list."""
    places = to_device_of(column.values, rows)
    cells = column.values[places if column.indices is None else column.indices[places]]
    return to_device_of(rows, cells)


class _Tally(NamedTuple):
    """Some rows by their number. Its sums are whole, and so alike for any order and any side."""

    numbers: Array
    """The different numbers, in rising order."""
    passed: Array
    """The weight of the rows up to each number."""
    of_class: Array
    """The same, for the rows of the rule's class."""
    unit: float

    @classmethod
    def of(cls, training: Training, column: Numbers, mask: Array, class_number: int) -> "_Tally":
        xp, table, rows = array_module(mask), training.table, bitsets.positions(mask)
        cells, weights = _cells(column, rows), row_weights(table)[rows].astype(COUNT)
        order = cells.argsort()
        cells, is_last = cells[order], xp.ones(len(rows), bool)
        is_last[:-1] = cells[1:] != cells[:-1]
        (lasts,) = is_last.nonzero()
        sums = weights, weights * (table.classes[rows] == class_number)
        passed, of_class = (each[order].cumsum()[lasts] for each in sums)
        return cls(cells[lasts], passed, of_class, training.unit)


def _change_point(tally: _Tally, sign: int, even: float, cut: Any) -> tuple[Any, Any]:
    """The two numbers between which a cut leaves about the greatest gain on the rule's side.

    A row gains 1 if it has the rule's class, less ``even``. The present cut stays unless another
    is clearly better. Where rows are noisy, the gap takes in a few of them, so that a rounder
    number fits.
    """
    numbers, passed, of_class, unit = tally
    lost = ((of_class - passed * even) * (sign / unit))[:-1].round(6)
    edge = to_device_of(numbers, discretize.thresholds([cut], numbers.dtype))
    present, best = numbers.searchsorted(edge).item() - 1, lost.argmin().item()
    right_below, right = of_class[best].item(), of_class[-1].item()
    wrong_below, wrong = passed[best].item() - right_below, passed[-1].item() - right
    right_outside = right_below if sign > 0 else right - right_below
    wrong_inside = wrong - wrong_below if sign > 0 else wrong_below
    misplaced = right_outside * (even < 1) + wrong_inside * (even > 0)
    moved = abs(passed[present].item() - passed[best].item()) / unit
    if misplaced and lost[present].item() - lost[best].item() <= math.sqrt(moved) / 2:
        best = present
    middle, slack = passed[best].item(), math.floor(SLACK * misplaced)
    ends = to_device_of(passed, np.array([middle - slack, middle + slack + 1]))
    first, stop = passed[:-1].searchsorted(ends).tolist()
    return numbers[first].item(), numbers[stop].item()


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
