"""Fractional sample weights say how much rows matter, and never add evidence."""

import numpy as np
import pytest
from sklearn.utils.class_weight import compute_sample_weight

import roughgpu as rg
from roughgpu.reducts.observations import observed_rows
from tests.helpers.causes import two_causes
from tests.helpers.generate import table_of
from tests.oracles import observations as naive

WEIGHTS = {
    "balanced": lambda rng, y: compute_sample_weight("balanced", y),
    "random": lambda rng, y: 100 * rng.random(len(y)),
    "heavy-tailed": lambda rng, y: rng.lognormal(0, 1.3, len(y)),
}


def reduct_of(X, y, weights=None, **options):
    return rg.ReductSelector(**options).fit(X, y, sample_weight=weights).reduct_


@pytest.mark.parametrize("seed", range(40))
def test_the_observed_rows_are_those_of_the_definition(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 3, (60, 3)), rng.integers(0, 3, 60)
    weights = rng.integers(0, [2, 4, 30, 300][seed % 4], 60) ** (1 + seed % 3)
    rows = np.flatnonzero(observed_rows(table_of(X, y, weights=weights).encoded))
    chosen = sorted(zip(y[rows].tolist(), weights[rows].tolist(), X[rows].tolist(), strict=True))
    assert chosen == naive.observed(X.tolist(), y.tolist(), weights.tolist())


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("weight", [1e-3, 1 / 3, 1000.5])
def test_equal_weights_give_the_unweighted_result(backend, noise, weight):
    y = (X := two_causes(noise, 300)).pop("y")
    weighted, plain = reduct_of(X, y, np.full(len(y), weight)), reduct_of(X, y)
    for field in "method", "attributes", "evidence", "left_out":
        assert getattr(weighted, field) == getattr(plain, field)


@pytest.mark.parametrize("kind", WEIGHTS)
def test_the_order_of_rows_and_the_backend_do_not_matter(backend, kind):
    rng, y = np.random.default_rng(0), (X := two_causes(0.1, 600)).pop("y")
    weights, order = WEIGHTS[kind](rng, y), rng.permutation(len(y))
    evidence = reduct_of(X.iloc[order], y.iloc[order], weights[order]).evidence
    assert evidence
    assert evidence == reduct_of(X, y, weights, backend="numpy").evidence


@pytest.mark.parametrize("kind", WEIGHTS)
def test_random_classes_stay_empty(kind):
    n_empty = 0
    for rng in map(np.random.default_rng, range(30)):
        X, y = rng.integers(0, 4, (1000, 8)), rng.random(1000) < 0.1
        n_empty += not len(reduct_of(X, y, WEIGHTS[kind](rng, y)))
    assert n_empty >= 27


def test_a_few_rows_with_nearly_all_the_weight_are_no_evidence():
    y = (X := two_causes(0.1)).pop("y")
    for n_heavy in 1, 3:
        weights = np.where(np.arange(len(y)) < n_heavy, 1e6, 0.5)
        assert not len(reduct_of(X, y, weights, method="significant"))


@pytest.mark.parametrize("seed", range(5))
def test_the_causes_of_a_rare_class_are_found_with_balanced_weights(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 4, (3000, 12))
    y = rng.random(3000) < np.where((X[:, 0] == 1) & (X[:, 9] > 1), 0.4, 0.02)
    assert sorted(reduct_of(X, y, compute_sample_weight("balanced", y))) == ["x0", "x9"]


def test_an_exact_reduct_sees_the_lightest_row():
    X, y = [[0, 0], [1, 0]] * 10 + [[0, 1]], [0, 1] * 10 + [1]
    reduct = reduct_of(X, y, [1] * 20 + [1e-6])
    assert (reduct.method, reduct.attributes) == ("resemblance", ("x0", "x1"))


def test_a_few_huge_weights_do_not_make_a_long_table_a_short_one():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 4, (600, 12)), rng.integers(0, 2, 600)
    weights = rng.random(600) * np.where(np.arange(600) < 5, 1e4, 1)
    assert not reduct_of(X, y, weights).attributes
