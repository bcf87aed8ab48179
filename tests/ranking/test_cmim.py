"""CMIM, against its naive twin, and wherever a ranker is offered."""

import numpy as np
import pytest

import roughgpu as rg
from roughgpu.ranking import cmim
from roughgpu.utils import progress
from tests.helpers.generate import named, random_arrays, repeated, table_of
from tests.oracles import ranking as naive


def with_copies(rows=3000):
    """The class is a weighted vote of x0, x1 and x2. Then x3 and x4 copy x0, and x5 is noise."""
    X = np.random.default_rng(0).integers(0, 4, (rows, 6))
    X[:, 3], X[:, 4] = X[:, 0], 3 - X[:, 0]
    return X, X[:, :3] @ [4, 3, 2] > 13


@pytest.mark.parametrize("seed", range(16))
def test_scores_and_order(backend, seed, monkeypatch):
    if seed % 3 == 2:
        monkeypatch.setattr(cmim, "BATCH_ROWS", 150)
    X, y = random_arrays(seed, rows=2 + 4 * seed, attributes=1 + 2 * seed)
    rng = np.random.default_rng(seed)
    weights = rng.integers(0, 4, len(y)) + (np.arange(len(y)) == 0) if seed % 2 else None
    X = np.where(rng.random(X.shape) < 0.1 * (seed % 4 < 2), None, X)
    chosen = naive.cmim(*repeated(X, y, weights))
    ranks = rg.rank_attributes(table_of(X, y, weights=weights), "cmim")
    assert tuple(ranks.index) == named(chosen)
    assert ranks.tolist() == pytest.approx([*chosen.values()], abs=1e-7)


def test_the_same_in_any_order_and_on_any_backend(backend):
    X, y = random_arrays(5, rows=20_000, attributes=9)
    order = np.random.default_rng(0).permutation(len(y))
    ranks = rg.rank_attributes(table_of(X, y), "cmim")
    assert ranks.equals(rg.rank_attributes(table_of(X[order], y[order]), "cmim", backend="numpy"))


def test_copies_go_to_the_back(backend):
    table = table_of(*with_copies())
    assert tuple(rg.rank_attributes(table, "info_gain").index[:3]) == named([0, 3, 4])
    ranks = rg.rank_attributes(table, "cmim")
    assert tuple(ranks.index) == named([0, 1, 2, 5, 3, 4])
    assert ranks.tolist()[-2:] == [0, 0]


def test_after_an_attribute_that_decides_the_class_information_gain_orders_the_rest():
    X, y = with_copies()
    table = table_of(np.column_stack([X[:, ::-1], y]), y)
    ranks = rg.rank_attributes(table, "cmim", n_attributes=2)
    assert ranks.index.equals(rg.rank_attributes(table, "info_gain").index)
    assert ranks.tolist()[1:] == [0] * 6


def test_the_best_few_begin_the_whole_ranking_and_take_few_pairs(monkeypatch):
    X = np.random.default_rng(0).integers(0, 3, (200, 100))
    table = table_of(X, X[:, -4:].sum(axis=1) > 4)
    whole, n_pairs, measure = (
        rg.rank_attributes(table, "cmim"),
        [],
        cmim._LazySearch._pair_entropies,
    )

    def counted(search, first, seconds):
        n_pairs.append(len(seconds))
        return measure(search, first, seconds)

    monkeypatch.setattr(cmim._LazySearch, "_pair_entropies", counted)
    few = rg.rank_attributes(table, "cmim", n_attributes=5)
    assert few.dropna().equals(whole[:5])
    by_gain = rg.rank_attributes(table, "info_gain").drop(whole.index[:5])
    assert few.index[5:].equals(by_gain.index)
    assert 10 <= sum(n_pairs) < 50  # without lazy evaluation it is 390


def test_the_default_number_warns_if_it_leaves_some_unranked(monkeypatch, recwarn):
    table = table_of(*with_copies())
    monkeypatch.setattr(cmim, "DEFAULT_CHOICES", 5)  # the fifth scores 0, so the sixth does
    whole = rg.rank_attributes(table, "cmim")
    monkeypatch.setattr(cmim, "DEFAULT_CHOICES", 2)
    assert rg.rank_attributes(table, "cmim", n_attributes=99).equals(whole)
    assert rg.RankSelector("cmim", 3).fit(*with_copies()).support_.tolist() == [1, 1, 1, 0, 0, 0]
    assert not recwarn
    with pytest.warns(UserWarning, match="the best 2 of 6 attributes"):
        assert rg.rank_attributes(table, "cmim").dropna().equals(whole[:2])


def test_progress_counts_the_choices():
    table, reports = table_of(*with_copies()), []
    with progress.listening(lambda *report: reports.append(report)):
        rg.rank_attributes(table, "cmim", n_attributes=3, backend="numpy")
    assert sorted(set(reports)) == [("Ranking by CMIM", done, 3) for done in range(3)]


def test_fractional_weights_are_proportions():
    X, y = with_copies(300)
    weights = np.random.default_rng(0).integers(0, 5, len(y))
    whole, fractional = (rg.RankSelector("cmim", 6).fit(X, y, w) for w in (weights, weights / 7))
    assert fractional.ranking_.index.equals(whole.ranking_.index)
    assert fractional.scores_ == pytest.approx(whole.scores_, abs=1e-5)
    assert fractional.scores_[3:5].tolist() == [0, 0]


def test_an_evaluation_gains_from_leaving_out_copies():
    table = table_of(*with_copies())
    evaluation = rg.evaluate(table, ["cmim", "info_gain"], n_attributes=3, fidelity=False)
    assert evaluation["cmim"].scores["tree"].accuracy == 1
    assert evaluation["info_gain"].scores["tree"].accuracy < 0.9
