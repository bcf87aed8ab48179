"""Ranks and tests of methods over tables.

They follow Demšar, "Statistical Comparisons of Classifiers over Multiple Data Sets". Pairs are
tested by their own figures and not by their mean ranks, which depend on the other methods, as
Benavoli, Corani and Mangili show in "Should We Really Use Post-Hoc Tests Based on Mean-Ranks?".
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from roughgpu.batches.comparison.grid import Grid
from roughgpu.batches.comparison.measures import measure_of
from roughgpu.batches.comparison.standings import PairTest, Standings

Floats = NDArray[np.float64]

MAX_ENUMERATED = 13
"""Up to so many tables, SciPy's ``wilcoxon`` tries every choice of signs, even with ties."""
DECIMALS = 12
"""Two figures of a table that agree this far differ only by the order of a sum."""


def standings_of(grid: Grid, measure: str, level: float) -> Standings:
    """The standings of those of the methods and baselines that have a figure of a measure."""
    figures = grid.figures[measure]
    present = {column for row in figures.values() for column in row}
    methods = [method for method in grid.methods if method in present]
    baselines = [baseline for baseline in grid.baselines if baseline in present]
    figures = {table: _row(row, [*baselines, *methods]) for table, row in figures.items()}
    tables = [table for table, row in figures.items() if row.keys() >= {*methods}]
    known = figures, tuple(methods), tuple(baselines), tuple(tables)
    if not tables:
        return Standings(*known, {}, {}, None, None, ())

    means = {
        column: fmean(figures[table][column] for table in tables)
        for column in [*baselines, *methods]
        if all(column in figures[table] for table in tables)
    }
    sign = -1.0 if measure_of(measure).is_higher_better else 1.0
    costs = sign * np.array([[figures[table][method] for method in methods] for table in tables])
    ranks = dict(zip(methods, stats.rankdata(costs, axis=1).mean(axis=0).tolist(), strict=True))
    statistic, p_value = friedman(costs)
    by_rank = {m: costs[:, methods.index(m)] for m in sorted(methods, key=ranks.__getitem__)}
    pairs = _pair_tests(by_rank, level if p_value is None or p_value <= level else 0)
    return Standings(*known, means, ranks, statistic, p_value, tuple(pairs))


def friedman(costs: Floats) -> tuple[float, float] | tuple[None, None]:
    """The statistic and p-value of figures of shape (n_tables, n_methods), if they are defined."""
    n_tables, n_methods = costs.shape
    if n_tables < 2 or n_methods < 3 or (costs == costs[:, :1]).all():
        return None, None
    statistic, p_value = stats.friedmanchisquare(*costs.T)
    return float(statistic), float(p_value)


def wilcoxon(differences: Floats) -> float:
    """The p-value of ``scipy.stats.wilcoxon``, which drops the differences that are 0.

    For few tables with ties, that function ranks them anew for each choice of signs, which takes
    half a second a pair. So they are ranked once here, and given to the same permutation test.
    """
    nonzero = differences[differences != 0]
    if len(nonzero) > 0 and len(differences) > MAX_ENUMERATED:
        return float(stats.wilcoxon(differences).pvalue)
    if len(nonzero) < 2:
        return 1.0
    signed_ranks = np.sign(nonzero) * stats.rankdata(abs(nonzero))
    return float(stats.permutation_test([signed_ranks], np.sum, permutation_type="samples").pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values after Holm's step-down correction, in the same order."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1).tolist()


def _pair_tests(costs: Mapping[str, Floats], level: float) -> Iterator[PairTest]:
    leads = {(a, b): costs[b] - costs[a] for a, b in itertools.combinations(costs, 2)}
    p_values = [wilcoxon(lead) for lead in leads.values()]
    for (pair, lead), p_value, corrected in zip(
        leads.items(), p_values, holm(p_values), strict=True
    ):
        wins, ties, losses = (int(np.sum(np.sign(lead) == sign)) for sign in (1, 0, -1))
        if len(lead) == 1:
            yield PairTest(*pair, wins, ties, losses, None, None, False)
        else:
            yield PairTest(*pair, wins, ties, losses, p_value, corrected, corrected <= level)


def _row(figures: Mapping[str, float], columns: Sequence[str]) -> dict[str, float]:
    """A table's figures in the order of the columns, with no difference that is only rounding."""
    first: dict[float, float] = {}
    return {
        column: first.setdefault(round(figures[column], DECIMALS), figures[column])
        for column in columns
        if column in figures
    }
