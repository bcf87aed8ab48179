"""Ranks and tests equal SciPy's and their definitions, on figures with and without ties."""

import numpy as np
import pytest
from scipy import stats

from roughgpu.batches.comparison.diagrams import groups
from roughgpu.batches.comparison.grid import Grid
from roughgpu.batches.comparison.significance import holm, standings_of, wilcoxon
from roughgpu.batches.comparison.standings import totals
from tests.oracles import comparison as oracle


def standings(rows, is_higher_better=False, level=0.05):
    measure = "stability" if is_higher_better else "size"
    methods = list("abcdef"[: len(rows[0])])
    figures = {f"t{n}": dict(zip(methods, row, strict=True)) for n, row in enumerate(rows)}
    return standings_of(Grid({measure: figures}, methods, []), measure, level)


@pytest.mark.parametrize("n_values", [4, 10**6], ids=["ties", "no ties"])
@pytest.mark.parametrize("shape", [(3, 3), (7, 4), (14, 5), (43, 4), (60, 3)])
@pytest.mark.parametrize("is_higher_better", [False, True])
def test_the_figures_are_those_of_scipy(shape, n_values, is_higher_better):
    figures = np.random.default_rng(shape).integers(n_values, size=shape) / 10
    costs = -figures if is_higher_better else figures
    ours = standings(figures.tolist(), is_higher_better)
    assert list(ours.means.values()) == pytest.approx(figures.mean(axis=0))
    assert list(ours.mean_ranks.values()) == pytest.approx(oracle.mean_ranks(costs.tolist()))
    assert ours.statistic == pytest.approx(oracle.friedman_statistic(costs.tolist()))
    assert ours.p_value == pytest.approx(stats.friedmanchisquare(*figures.T).pvalue)

    columns = dict(zip(ours.methods, costs.T, strict=True))
    assert len(ours.pairs) == shape[1] * (shape[1] - 1) // 2
    for pair in ours.pairs:
        a, b = columns[pair.method], columns[pair.other]
        assert ours.mean_ranks[pair.method] <= ours.mean_ranks[pair.other]
        assert (pair.wins, pair.ties, pair.losses) == (sum(a < b), sum(a == b), sum(a > b))
        assert pair.p_value == pytest.approx(stats.wilcoxon(a, b).pvalue if any(a != b) else 1)
    corrected = oracle.holm([pair.p_value for pair in ours.pairs])
    assert [pair.holm_p_value for pair in ours.pairs] == pytest.approx(corrected)
    assert totals(ours, "wins") == {
        method: np.sum(column[:, None] < costs) for method, column in columns.items()
    }


@pytest.mark.parametrize("n_tables", range(1, 14))
def test_few_tables_get_the_exact_test(n_tables):
    differences = np.random.default_rng(n_tables).integers(-2, 5, n_tables).astype(float)
    assert wilcoxon(differences) == pytest.approx(oracle.exact_wilcoxon(differences.tolist()))


def test_holm_never_falls_and_stops_at_one():
    assert holm([0.04, 0.01, 0.011, 0.6, 0.7]) == pytest.approx([0.12, 0.05, 0.05, 1, 1])


def test_what_cannot_be_tested_is_none():
    tied, two, one_table = (
        standings([[1, 1, 1]] * 20),
        standings([[1, 2]] * 6),
        standings([[1, 2, 3]]),
    )
    assert tied.p_value is two.p_value is one_table.p_value is None
    assert {(pair.ties, pair.p_value, pair.is_significant) for pair in tied.pairs} == {
        (20, 1, False)
    }
    assert [(pair.p_value, pair.is_significant) for pair in two.pairs] == [(1 / 32, True)]
    assert {(pair.wins, pair.p_value) for pair in one_table.pairs} == {(1, None)}
    assert standings([[1], [2]])[4:] == ({"a": 1.5}, {"a": 1}, None, None, ())


def test_no_pair_differs_unless_friedman_finds_a_difference():
    rows = [[1, 2, 0], [1, 2, 3]] * 5
    ours = standings(rows)
    assert min(pair.holm_p_value for pair in ours.pairs) < 0.05 < ours.p_value < 0.1
    assert not any(pair.is_significant for pair in ours.pairs)
    assert any(pair.is_significant for pair in standings(rows, level=0.1).pairs)


def test_a_difference_by_rounding_is_a_tie():
    assert standings([[0.1 + 0.2, 0.3]] * 2).pairs[0].ties == 2


@pytest.mark.parametrize(
    ("differing", "expected"),
    [("", "abcd"), ("ad", "abc bcd"), ("ab", "bcd"), ("bc", "ab cd"), ("ab bc cd", "")],
)
def test_a_bar_joins_no_two_methods_that_differ(differing, expected):
    plain = standings([[1, 2, 3, 4]] * 2)
    pairs = [
        pair._replace(is_significant=pair.method + pair.other in differing) for pair in plain.pairs
    ]
    assert ["".join(group) for group in groups(plain._replace(pairs=pairs))] == expected.split()
