"""Moves each bound of a list from the grid to where the classes change, and to a round number."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from roughgpu.columns.source import Numbers
from roughgpu.encoding import discretize
from roughgpu.encoding.column_encoder import Encoded, encode_in_bins
from roughgpu.rules.pruned.grid import Grid
from roughgpu.rules.pruned.revising import stakes_from_last
from roughgpu.rules.pruned.training import ListedRule, RuleList, Training
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host.steps import Test
from roughgpu_kernels.table import HostArray

Bounds = tuple[Any, Any]
"""The least number in a range and the least above it; ``None`` where it is open."""
MAX_EXACT = 2**52


def joined(tests: tuple[Test, ...]) -> tuple[Test, ...]:
    """One range or value for each attribute, or else its exclusions, in the order they came."""
    by_attribute: dict[int, list[Test]] = {}
    for test in tests:
        by_attribute.setdefault(test.attribute, []).append(test)
    for a, group in by_attribute.items():
        if ranges := [test for test in group if not test.is_negated]:
            by_attribute[a] = [Test(a, max(t.low for t in ranges), min(t.high for t in ranges), 0)]
    return tuple(test for group in by_attribute.values() for test in sorted(group))


def placed(grid: Grid, training: Training, found: RuleList) -> tuple[Grid, RuleList]:
    """The grid with just the cuts that the rules use, and the rules in its codes.

    ``training`` has the rows of the grid, unmerged, and the rules' tests are ``joined``.
    """
    domains, bounds = list(grid.domains.values()), dict[tuple[int, Test], Bounds]()
    for place, reaching, stakes in stakes_from_last(training, found):
        tests = found.rules[place].tests
        for test in tests:
            if test.attribute in grid.numbers and test.high < domains[test.attribute].n_known:
                rows = training.matching((other for other in tests if other != test), reaching)
                bounds[place, test] = _bounds(grid, training, test, rows, stakes)

    cuts: dict[int, set[Any]] = {t.attribute: set() for rule in found.rules for t in rule.tests}
    for (_, test), ends in bounds.items():
        cuts[test.attribute] |= {*ends} - {None}
    columns = {a: _in_bins(grid, a, sorted(cuts[a])) for a in cuts if a in grid.numbers}

    def recoded(place: int, test: Test) -> Test:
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
        for place, (tests, number) in enumerate(found.rules)
    ]
    return grid.with_columns(columns), RuleList(rules, found.default)


def _in_bins(grid: Grid, attribute: int, cuts: list[Any]) -> Encoded:
    name, domain = list(grid.domains.items())[attribute]
    weights = None if grid.table.weights is None else grid.table.host_weights()
    coarse, codes = encode_in_bins(name, grid.numbers[attribute], weights, cuts)
    return Encoded(replace(domain, values=coarse.values, cuts=coarse.cuts), codes)


def _bounds(grid: Grid, training: Training, test: Test, rows: HostArray, stakes: HostArray) -> Bounds:
    """``rows`` reach the rule and meet its other tests. Of ``stakes``, it mends one set and spoils one."""
    column, cuts = grid.numbers[test.attribute], list(grid.domains.values())[test.attribute].cuts or ()

    def numbers(mask: HostArray, low: int, high: int) -> tuple[HostArray, HostArray]:
        listed = bitsets.positions(mask & training.meeting(Test(test.attribute, low, high, 0)))
        return listed, column.values[listed if column.indices is None else column.indices[listed]]

    def bound(code: int, sign: int) -> Any:
        """The cut below a code. ``sign`` is 1 if the rule takes the rows above it, and else -1."""
        (good, good_values), (bad, bad_values) = (numbers(rows & s, code - 1, code) for s in stakes)
        gains = sign * np.r_[training.observations(good), -training.observations(bad)]
        cut = _best_cut(np.r_[good_values, bad_values], gains, cuts[code - 1])
        for low, high in (code - 1, code), (0, len(cuts)):
            values = numbers(rows, low, high)[1]
            if (is_below := _are_below(values, cut)).any() and not is_below.all():
                return _round(values[is_below].max().item(), values[~is_below].min().item(), cut)
        return cut

    low = bound(test.low, 1) if test.low else None
    high = bound(test.high + 1, -1) if test.high < len(cuts) else None
    is_empty = low is not None and high is not None and low >= high
    return (cuts[test.low - 1], cuts[test.high]) if is_empty else (low, high)


def _are_below(values: HostArray, cut: Any) -> HostArray:
    edges = discretize.thresholds([cut], values.dtype)
    return values < edges[0] if len(edges) else np.ones(len(values), bool)


def _best_cut(values: HostArray, gains: HostArray, cut: Any) -> Any:
    """The cut that leaves the greatest gain above it, the nearest of equals to the present one."""
    distinct, places = np.unique(values, return_inverse=True)
    lost = np.r_[0, np.bincount(places, gains).cumsum()].round(6)
    present = np.count_nonzero(_are_below(distinct, cut))
    best = min(np.flatnonzero(lost == lost.min()).tolist(), key=lambda start: abs(start - present))
    if best == present:
        return cut
    if best < present:
        return distinct[best].item()
    last = distinct[best - 1].item()
    return last + 1 if isinstance(last, int) else math.nextafter(last, math.inf)


def _round(below: float, above: float, otherwise: Any) -> Any:
    """The number with the fewest digits in the middle half of a gap, or a whole one within it."""
    if not max(abs(below), abs(above)) < MAX_EXACT:
        return otherwise
    middle, reach = below / 2 + above / 2, (above - below) / 4
    is_whole, coarsest = below == int(below) and above == int(above), math.floor(math.log10(above - below))
    for digits in range(-coarsest - 1, -coarsest + 2):
        if digits == 0 and is_whole:
            return math.ceil(middle)
        if abs((cut := round(middle, digits)) - middle) <= reach and below < cut <= above:
            return int(cut) if digits <= 0 else cut
    return otherwise
