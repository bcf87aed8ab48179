"""Dynamic reducts against listing every sample's, and the paper's theorems."""

import pickle
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roughgpu as rg
from roughgpu.reducts.criteria import PRESERVED
from tests.helpers.generate import named, random_arrays, table_of
from tests.oracles import basics as measures
from tests.oracles import reducts as naive

seeds = st.integers(0, 10**6)
thresholds = st.sampled_from([0.51, 0.6, 0.7, 1])


def case(seed):
    X, y = random_arrays(seed)
    rng = np.random.default_rng(seed)
    sizes = rng.integers(len(X) // 2, len(X) + 1, rng.integers(1, 11))
    return X, y, [rng.choice(len(X), size, replace=False).tolist() for size in sizes]


@pytest.mark.parametrize("preserve", PRESERVED)
@settings(max_examples=25)
@given(seed=seeds, threshold=thresholds)
def test_the_quick_algorithm_against_every_sample(backend, preserve, seed, threshold):
    X, y, samples = case(seed)
    dynamic = rg.dynamic_reducts(table_of(X, y), threshold, samples=samples, preserve=preserve)
    lists, min_fraction = (X.tolist(), y.tolist()), Fraction(str(threshold))
    reducts, cores = naive.stabilities(*lists, samples, preserve)

    stable = {
        reduct: float(fraction) for reduct, fraction in reducts.items() if fraction >= min_fraction
    }
    assert dynamic.stability == {named(reduct): fraction for reduct, fraction in stable.items()}
    whole = naive.reducts(*lists, preserve)
    assert dynamic.ordinary == {named(r): fraction for r, fraction in stable.items() if r in whole}
    core = sorted(a for a, fraction in cores.items() if fraction >= min_fraction)
    assert dynamic.core == named(core)
    assert dynamic.ordinary_core == named(a for a in core if a in naive.core(*lists, preserve))
    assert dynamic.core_stability == {f"x{a}": float(fraction) for a, fraction in cores.items()}

    assert bool(dynamic.closest) != bool(stable)
    assert dynamic.closest.items() <= {named(r): float(s) for r, s in reducts.items()}.items()
    assert bool(stable) or "The most stable found" in str(dynamic)


@given(seed=seeds, threshold=thresholds, preserve=st.sampled_from(PRESERVED))
def test_the_theorems(seed, threshold, preserve):
    X, y, samples = case(seed)
    table = table_of(X, y)
    dynamic = rg.dynamic_reducts(table, threshold, samples=samples, preserve=preserve)
    assert all(set(dynamic.core) <= set(reduct) for reduct in dynamic.stability)
    assert all(set(dynamic.ordinary_core) <= set(reduct) for reduct in dynamic.ordinary)
    strict = rg.dynamic_reducts(table, 1, samples=samples, preserve=preserve)
    assert set(strict.core) <= set(dynamic.core)
    assert strict.stability.keys() <= dynamic.stability.keys()
    alone = rg.dynamic_reducts(table, threshold, samples=[range(len(X))], preserve=preserve)
    assert alone.core == alone.ordinary_core == rg.core(table, preserve=preserve)
    assert list(alone.stability) == list(rg.all_reducts(table, preserve=preserve))


X, Y = random_arrays(5, rows=30, attributes=5)


def test_levels_are_seeded_and_can_be_given_again(backend):
    table = table_of(X, Y)
    dynamic = rg.dynamic_reducts(table, per_level=2, rng=3)
    assert sorted(map(len, dynamic.samples())) == [15, 15, 18, 18, 21, 21, 24, 24, 27, 27]
    same = rg.dynamic_reducts(table, per_level=2, rng=np.random.default_rng(3), backend="numpy")
    assert pickle.loads(pickle.dumps(replace(dynamic, backend="numpy"))) == same
    assert (
        replace(rg.dynamic_reducts(table, samples=dynamic.samples()), sampling="levels") == dynamic
    )
    assert rg.dynamic_reducts(table, per_level=2, rng=4, backend=backend) != dynamic


def test_the_bound_and_the_default_size():
    assert rg.dynamic_reducts(table_of(X, Y)).n_samples == 50
    assert rg.dynamic_reducts(table_of(X, Y), sampling="bound").n_samples == 97
    assert (
        rg.dynamic_reducts(table_of(X, Y), sampling="bound", error=0.25, confidence=0.9).n_samples
        == 11
    )


@given(seed=seeds, alpha=st.sampled_from([0.5, 0.9, 1]))
def test_stability_sampling_stops_as_it_says(seed, alpha):
    X, y = random_arrays(seed)
    options = {"sampling": "stability", "alpha": alpha, "min_samples": 4, "max_samples": 9}
    dynamic = rg.dynamic_reducts(table_of(X, y), rng=seed, **options)
    samples = [tuple(rows) for rows in dynamic.samples()]

    def dependency(rows):
        return Fraction(measures.positive(X[[*rows]], y[[*rows]], range(X.shape[1])), len(rows))

    def is_stable(family):
        min_fraction = dependency(set().union(*family))
        return len(family) >= 4 and sum(
            dependency(s) >= min_fraction for s in family
        ) > alpha * len(family)

    assert len(set(samples)) == len(samples)
    assert not any(is_stable(samples[:n]) for n in range(1, len(samples)))
    otherwise = "greatest size" if len(samples) == 9 else "no other sample"
    assert dynamic.stopped == ("stable" if is_stable(samples) else otherwise)


def test_the_four_rates():
    samples = [[0, 1, 2, 3], np.arange(30) < 2, (1, 2, 9, 9)]
    rates = rg.dynamic_reducts(table_of(X, Y), samples=samples).rates
    assert rates == (5 / 30, 1 / 5, (4 / 5, 2 / 5, 3 / 5), (1 / 4, 1 / 2, 1 / 3))


def test_a_row_with_a_weight_is_that_many_rows():
    table = table_of([[0], [1], [2]], [0, 1, 1], weights=[1000, 1000, 0])
    dynamic = rg.dynamic_reducts(table, levels=[0.5])
    assert (dynamic.stability, [*next(dynamic.samples())]) == ({("x0",): 1}, [0, 1])
    with pytest.raises(rg.InputError, match="Sample 0 is empty"):
        rg.dynamic_reducts(table, samples=[[2]])


def test_indices_are_those_of_the_input():
    table = table_of([[None], [0], [1]], [0, 0, 1], on_missing="drop")
    dynamic = rg.dynamic_reducts(table, samples=[[0, 1, 2]])
    assert (dynamic.stability, [*next(dynamic.samples())]) == ({("x0",): 1}, [1, 2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 0.5}, "threshold .* not 0.5"),
        ({"threshold": 1.01}, "threshold .* not 1.01"),
        ({"samples": [[0], []]}, "Sample 1 is empty"),
        ({"samples": []}, "samples is empty"),
        ({"samples": [[0, 30]]}, "row index 30"),
        ({"samples": [[-1]]}, "row index -1"),
        ({"samples": [[10**30]]}, "1000000"),
        ({"samples": [[0.5]]}, "whole row indices, .* not .0.5"),
        ({"samples": [0, 1]}, "whole row indices, .* not 0"),
        ({"samples": "levels"}, "use sampling="),
        ({"samples": [[0]], "sampling": "bound"}, "contradict"),
        ({"sampling": "level"}, "Did you mean 'levels'"),
        ({"levels": [0]}, "level .* not 0"),
        ({"sampling": "bound", "error": 1e-6}, "more than 100,000 samples"),
        ({"error": 0.05}, "option of sampling 'bound', not of 'levels'"),
        ({"per_levels": 5}, "Did you mean 'per_level'"),
        ({"sampling": "stability", "max_samples": 5}, "max_samples .* not 5"),
        ({"rng": -1}, "rng .* not -1"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.dynamic_reducts(table_of(X, Y), **options)
