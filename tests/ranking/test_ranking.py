"""The rankers, against their naive twins and scikit-learn."""

import itertools
import math
import re
from fractions import Fraction

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

import roughgpu as rg
from roughgpu.ranking import contingencies, relieff
from roughgpu.utils import progress
from tests.helpers.generate import named, random_arrays, repeated, table_of
from tests.oracles import ranking as naive

SCORED = ["info_gain", "gain_ratio", "gini", "relieff"]


def sample(seed):
    X, y = random_arrays(seed, rows=seed * 2 + 2)
    rng = np.random.default_rng(seed)
    weights = rng.integers(0, 4, len(y)) + (np.arange(len(y)) == 0) if seed % 2 else None
    X = np.where(rng.random(X.shape) < 0.1, None, X)
    return table_of(X, y, weights=weights), *repeated(X, y, weights)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("method", SCORED)
def test_scores_and_order(backend, method, seed, monkeypatch):
    if seed % 3 == 2:
        monkeypatch.setattr(contingencies, "DENSE_BINS", 8)
        monkeypatch.setattr(relieff, "BATCH_ENTRIES", 100)
    table, X, y = sample(seed)
    scores = [round(float(score), 11) for score in getattr(naive, method)(X, y)]
    order = naive.best_first(scores, X, y)
    ranks = rg.rank_attributes(table, method)
    assert list(ranks.index) == [f"x{a}" for a in order]
    assert ranks.tolist() == pytest.approx([scores[a] for a in order], abs=1e-10)
    assert ranks.is_monotonic_decreasing


@pytest.mark.parametrize("seed", range(12))
def test_association(backend, seed):
    table, X, y = sample(seed)
    support, confidence = ["0", "0.2", "0.3"][seed % 3], ["0", "0.6"][seed // 6]
    best = naive.association(X, y, Fraction(support), Fraction(confidence))
    order = naive.best_first([rule or () for rule in best], X, y)
    ranks = rg.rank_attributes(
        table, min_support=float(support), min_confidence=float(confidence), details=True
    )
    assert list(ranks.index) == [f"x{a}" for a in order]
    for a, rule in zip(order, ranks.itertuples(), strict=True):
        if best[a] is None:
            assert math.isnan(rule.score)
            continue
        assert (rule.score, rule.confidence) == tuple(map(float, best[a]))
        sides = rule.antecedent, rule.consequent
        assert rule.count == sum(
            sides == (f"y={q}", f"x{a}={r[a]}") for r, q in zip(X, y, strict=True)
        )


@pytest.mark.parametrize("method", ["association", "gain_ratio", "gini", "relieff"])
def test_ties_go_to_information_gain(backend, method):
    rng = np.random.default_rng(1)
    X, y = rng.integers(0, 3, (9, 150)), np.arange(9) % 3
    X[:, 0], X[:, -1] = y == 0, y  # both have the gain ratio 1
    ranks = rg.rank_attributes(table_of(X, y), method, details=True)
    keys = ranks.filter(["score", "confidence"]).loc[[*named(range(150))]].to_numpy().tolist()
    assert tuple(ranks.index) == named(naive.best_first(keys, X.tolist(), y.tolist()))
    assert tuple(ranks.index) != named(sorted(range(150), key=keys.__getitem__, reverse=True))


def test_association_finds_genes_that_tie_with_noise():
    X, y = np.random.default_rng(0).normal(size=(100, 2000)), np.arange(100) % 2
    X[:, -10:] += 2 * y[:, None]
    ranks = rg.rank_attributes(table_of(X, y))
    assert ranks.iloc[0] == ranks.iloc[15]
    assert set(ranks.index[:10]) == set(named(range(1990, 2000)))


def test_information_gain_is_that_of_scikit_learn():
    X, y = random_arrays(3, rows=50_000, attributes=6)
    ranks = rg.rank_attributes(table_of(X, y), "info_gain")
    for a, column in enumerate(X.T):
        assert ranks[f"x{a}"] == pytest.approx(
            mutual_info_score(column, y) / math.log(2), abs=1e-12
        )


def test_relieff_is_the_same_in_any_order_and_on_any_backend():
    X, y = random_arrays(5, rows=5000, attributes=13)
    order = np.random.default_rng(0).permutation(len(y))
    scores = rg.rank_attributes(table_of(X, y), "relieff", neighbours=3, backend="cpu")
    expected_scores = rg.rank_attributes(
        table_of(X[order], y[order]), "relieff", neighbours=3, backend="numpy"
    )
    assert scores.equals(expected_scores)


def test_relieff_past_255_attributes():
    X, y = np.random.default_rng(0).integers(0, 15, (30, 300)), np.arange(30) % 2
    scores, expected_scores = (
        rg.rank_attributes(table_of(X, y), "relieff", backend=b) for b in ("cpu", "numpy")
    )
    assert scores.equals(expected_scores)


def test_relieff_finds_xor_from_a_seeded_sample():
    X = np.random.default_rng(0).integers(0, 2, (600, 7))
    table = table_of(X, X[:, 2] ^ X[:, 5])
    one, same, other = (rg.rank_attributes(table, "relieff", sample=50, rng=s) for s in (0, 0, 1))
    assert set(one.index[:2]) == {"x2", "x5"}
    assert one.equals(same)
    assert not one.equals(other)
    whole = rg.rank_attributes(table, "relieff")
    assert rg.rank_attributes(table, "relieff", sample=600).equals(whole)


def test_slow_relieff_says_how_long_and_goes_on(monkeypatch):
    table = table_of(np.arange(42)[:, None], np.arange(42) % 2, discretize="none")
    quick = rg.rank_attributes(table, "relieff")
    monkeypatch.setattr(relieff, "BATCH_ENTRIES", 4)
    monkeypatch.setattr(progress, "perf_counter", itertools.count(0, 60).__next__)
    with pytest.warns(rg.SlowWarning, match=r"about 40 minutes .* sample=5") as caught:
        assert rg.rank_attributes(table, "relieff").equals(quick)
    assert len(caught) == 1


@pytest.mark.parametrize("method", ["association", *SCORED, "cmim"])
def test_degenerate_tables(backend, method):
    assert rg.rank_attributes(table_of([[0, 1], [0, 2]], [5, 5]), method)["x0"] == 0
    assert rg.rank_attributes(table_of([[0]], [5], ignore="x0"), method).empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "relief"}, "Did you mean 'relieff'"),
        ({"sample": 5}, "option of method 'relieff'"),
        ({"method": "gini", "min_support": 0.1}, "option of method 'association'"),
        ({"n_attributes": 5}, "option of method 'cmim'"),
        ({"method": "cmim", "n_attributes": 0}, "n_attributes"),
        ({"min_support": 10}, "0.1, or a count"),
        ({"method": "relieff", "rng": -1}, "must be a number from 0"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(rg.InputError, match=re.escape(message)):
        rg.rank_attributes(table_of([[0]], [1]), **options)
