"""The default bins: quantiles, and further cuts where those hide a rare class."""

import pickle

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.evaluation.folds import Folds
from tests.helpers.rare_classes import with_rare_classes
from tests.oracles.binning import further_cuts


def further(x, y, **options):
    return rg.DecisionTable.from_arrays(x[:, None], y, **options).domains["x0"].further_cuts


@pytest.mark.parametrize("seed", range(30))
def test_cuts_follow_the_definition(seed, backend):
    frame, bins = with_rare_classes(seed), [10, 2, 5][seed % 3]
    table = rg.DecisionTable.from_frame(frame, bins=bins)
    plain = rg.DecisionTable.from_frame(frame, bins=bins, discretize="quantile").cuts["x"]
    cells = [None if np.isnan(value) else value for value in frame.x.tolist()]
    expected = further_cuts(cells, frame.y.tolist(), plain, bins)
    assert table.domains["x"].further_cuts == pytest.approx(expected)
    assert table.cuts["x"] == pytest.approx(sorted([*plain, *expected]))
    given = rg.DecisionTable.from_frame(frame, cuts=table.cuts)
    np.testing.assert_array_equal(table.encoded.codes, given.encoded.codes)


def test_most_of_the_made_up_tables_have_further_cuts():
    tables = [rg.DecisionTable.from_frame(with_rare_classes(seed)) for seed in range(30)]
    assert sum(bool(table.domains["x"].further_cuts) for table in tables) >= 25


@pytest.mark.parametrize("seed", range(10))
def test_cuts_are_the_same_for_any_order_weights_and_unit(seed):
    frame, rng = with_rare_classes(seed), np.random.default_rng(seed)
    weights = rng.integers(0, 4, len(frame))
    table = rg.DecisionTable.from_frame(frame, weights=weights)
    repeated = frame.loc[frame.index.repeat(weights)].sample(frac=1, random_state=seed)
    assert rg.DecisionTable.from_frame(repeated).cuts == table.cuts
    for x in frame.x * 2.54 - 40, pd.to_datetime((frame.x * 1e9).round(), unit="us"):
        other = rg.DecisionTable.from_frame(frame.assign(x=x), weights=weights)
        pd.testing.assert_series_equal(other.to_frame().x.cat.codes, table.to_frame().x.cat.codes)
        assert {*other.domains["x"].further_cuts} <= {*other.cuts["x"]}


@pytest.mark.parametrize(("low", "high"), [(-9, -3), (2.9, 9), (0.4, 0.405)])
def test_a_class_in_a_tail_or_a_band_gets_its_own_bin(low, high):
    X = np.random.default_rng(0).normal(size=(20_000, 3))
    table = rg.DecisionTable.from_arrays(X, y := (low < X[:, 1]) & (X[:, 1] < high))
    assert rg.reduce(table, "resemblance").attributes == ("x1",)
    assert len(table.cuts["x1"]) == 9 + (low > -9) + (high < 9)
    assert len(table.cuts["x0"]) == len(table.cuts["x2"]) == 9
    assert "Further cuts were made in x1" in table.notes[0].replace("'", "")
    assert len(rg.DecisionTable.from_arrays(X, y, discretize="quantile").cuts["x1"]) == 9
    assert len(rg.DecisionTable.from_arrays(X).cuts["x1"]) == 9


def test_a_class_at_one_whole_number():
    x = np.random.default_rng(0).integers(0, 300, 30_000)
    assert further(x, x == 137) == (136.5, 137.5)


@pytest.mark.parametrize("offset", [0, -2, -5])
def test_a_smooth_trend_gets_no_further_cut(offset):
    rng = np.random.default_rng(0)
    x = rng.normal(size=200_000)
    assert not further(x, x + offset + rng.logistic(size=len(x)) > 0)


@pytest.mark.parametrize("most_weight", [1, 5, 1000])
@pytest.mark.parametrize("n_rows", [200, 2000])
def test_noise_gets_no_further_cut(n_rows, most_weight):
    rng = np.random.default_rng(n_rows)
    X, y = rng.normal(size=(n_rows, 400)), np.zeros(n_rows, int)
    X[:, :200] = X[:, :200] if most_weight > 10 else (X[:, :200] * 20).round()
    y[:45] = np.repeat(np.arange(1, 8), [1, 2, 3, 4, 5, 10, 20])
    table = rg.DecisionTable.from_arrays(X, y, weights=rng.integers(1, most_weight + 1, n_rows))
    assert not any(domain.further_cuts for domain in table.domains.values())


@pytest.mark.parametrize("bins", [2, 10, 3000])
def test_the_number_of_cuts_is_bounded(bins):
    x = np.random.default_rng(0).permutation(20_000) / 7
    n_cuts = len(further(x, np.where(x % 20 < 2, x // 20, -1), bins=bins, nominal="y"))
    assert n_cuts in {2: (3, 4), 10: (19, 20), 3000: (0,)}[bins]


@pytest.mark.parametrize("on_missing", ["keep", "fill"])
def test_no_test_row_has_a_say_in_the_cuts_of_its_fold(on_missing):
    frame = with_rare_classes(1)
    table = rg.DecisionTable.from_frame(frame, on_missing=on_missing)
    rows = np.arange(100, len(frame))
    folds = Folds(table.take(rows), 3, np.random.default_rng(0))
    for fold, tested in zip(folds, folds.test_weights(), strict=True):
        training = rg.DecisionTable.from_frame(frame.iloc[rows[tested == 0]], on_missing=on_missing)
        assert training.domains["x"].further_cuts
        assert fold.training.domains["x"] == training.domains["x"]

    plain = rg.DecisionTable.from_frame(frame, on_missing=on_missing, discretize="quantile")
    without_cells, expected = (
        Folds(pickle.loads(pickle.dumps(t)), 3, np.random.default_rng(0)) for t in (table, plain)
    )
    assert "further cuts" in without_cells.notes[0]
    for fold, other in zip(without_cells, expected, strict=True):
        assert fold.training.domains == other.training.domains
        np.testing.assert_array_equal(fold.test_codes, other.test_codes)


def test_the_discretizer_uses_any_classes_that_it_is_given():
    pytest.importorskip("sklearn")
    frame = with_rare_classes(1)
    X, plain = frame[["x"]], rg.DecisionTable.from_frame(frame, discretize="quantile").cuts
    assert (
        rg.Discretizer().fit(X, frame.y).cuts_ == rg.DecisionTable.from_frame(frame).cuts != plain
    )
    assert rg.Discretizer("quantile").fit(X, frame.y).cuts_ == plain
    for y in None, frame, frame.x:
        assert rg.Discretizer().fit(X, y).cuts_ == plain


def test_fractional_weights_add_no_evidence():
    pytest.importorskip("sklearn")
    X, y = np.arange(3000)[:, None] % 100, np.arange(3000) == 42
    assert len(rg.Discretizer().fit(X, y, np.full(3000, 0.5)).cuts_["x0"]) == 9
