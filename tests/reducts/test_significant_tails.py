"""The closed forms behind the evidence, against every shuffling and against SciPy."""

import itertools

import numpy as np
import pytest
from scipy import stats

from roughgpu.reducts.significant import tails
from roughgpu.reducts.significant.contrasts import Contrasts, LeafClasses
from roughgpu.reducts.significant.values import ValueAxis


def counted(shape, *indices):
    counts = np.zeros(shape, int)
    np.add.at(counts, indices, 1)
    return counts


@pytest.mark.parametrize("is_ordered", [False, True])
@pytest.mark.parametrize("leaf_rows", [(7,), (5, 4), (1, 2, 3, 4)])
def test_the_moments_of_contrasts_are_those_of_all_shufflings(leaf_rows, is_ordered):
    leaves, rng = np.arange(len(leaf_rows)).repeat(leaf_rows), np.random.default_rng(len(leaf_rows))
    x, y = (rng.permutation(np.arange(len(leaves)) % size) for size in (4, 3))
    axis = ValueAxis(np.array([0]), np.array([4]), np.array([is_ordered]))
    classes = LeafClasses(counted((3, len(leaf_rows)), y, leaves))
    by_leaf = counted((4, len(leaf_rows)), x, leaves) * 1.0
    surplus = counted((4, 3), x, y) - by_leaf @ classes.fractions
    contrasts = Contrasts.of(axis, by_leaf, surplus, classes)

    scores = [x <= 0, x <= 1, x <= 2, x / 3] if is_ordered else [x == value for value in range(4)]
    orders = [itertools.permutations(y[leaves == leaf]) for leaf in range(len(leaf_rows))]
    shufflings = np.array([sum(parts, ()) for parts in itertools.product(*orders)])
    sums = np.array(scores, float) @ np.eye(3)[shufflings]  # the first is not shuffled
    deviations = sums - sums.mean(axis=0)
    np.testing.assert_allclose(contrasts.surplus, deviations[0], atol=1e-9)
    np.testing.assert_allclose(contrasts.variance, (deviations**2).mean(axis=0), atol=1e-9)
    np.testing.assert_allclose(contrasts.skew, (deviations**3).mean(axis=0), atol=1e-9)


def test_pure_leaves_have_no_variance_at_any_size():
    for rows in 49, 49_000, 10**9 + 7:
        classes = LeafClasses(np.diag([rows, 103]))
        assert (classes.variances.any(), classes.impurity, classes.overlap) == (False, 0, 1)


@pytest.mark.parametrize("freedom", [1, 2, 5, 30, 1000])
def test_the_gamma_tail_is_near_that_of_a_chi_square_and_hardly_overstates(freedom):
    exact = np.array([3, 6, 12, 25, 100])
    excess = stats.chi2.isf(np.exp(-exact), freedom) - freedom
    evidence = tails.gamma_evidence(excess, np.array(2.0 * freedom), 2)
    assert (exact - 0.5 < evidence).all()
    assert (evidence < exact + 0.05).all()


def test_no_excess_is_no_evidence():
    assert not tails.gamma_evidence(np.array([0, -3.0, 1]), np.array([1, 1, 0.0]), 2).any()
    assert not tails.agreement_evidence(np.array([[3, 5, 1], [0, 0, 0]]), 2.0**50).any()


@pytest.mark.parametrize("mean", [0.05, 1, 40])
def test_the_deviance_is_that_of_a_poisson_count(mean):
    count = np.ceil(mean) + np.array([1, 5, 50])
    ratio = stats.poisson.logpmf(count, count) - stats.poisson.logpmf(count, mean)
    np.testing.assert_allclose(tails.deviance(count - mean, mean, mean), 2 * ratio)


def test_without_skew_the_deviance_is_a_squared_z_score():
    assert tails.deviance(np.array([30.0]), 100, -5) == pytest.approx(9, 1e-3)
