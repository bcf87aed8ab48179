"""What must not change a result."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roughgpu as rg
from roughgpu.backends import dispatch
from tests.helpers import tunings
from tests.helpers.generate import random_arrays, table_of

seeds = st.integers(0, 2**32)
methods = st.sampled_from(
    [
        {},
        {"method": "resemblance"},
        {"tolerance": 0.05},
        {"method": "rrcb"},
        {"method": "rrcb", "lam": 2},
    ]
)


def essence(reduct):
    """A result without what names rows, values or the backend."""
    return replace(
        reduct, proof=dict.fromkeys(reduct.proof), rows=0, backend="", notes=len(reduct.notes)
    )


def with_measurement(seed):
    X, y = random_arrays(seed, rows=70)
    return np.column_stack([X, np.random.default_rng(seed).integers(0, 45, len(X)) ** 2]), y


@given(seed=seeds, options=methods)
def test_shuffled_rows(backend, seed, options):
    X, y = with_measurement(seed)
    order = np.random.default_rng(seed).permutation(len(X))
    shuffled = rg.reduce(table_of(X[order], y[order]), **options)
    assert essence(shuffled) == essence(rg.reduce(table_of(X, y), **options))


@given(seed=seeds, options=methods)
def test_renamed_values(backend, seed, options):
    X, y = random_arrays(seed)
    rng = np.random.default_rng(seed)
    numbers, words = rng.permutation([0, -5, 10**18, 10**18 + 1]), rng.permutation(list("wxyz"))
    renamed = rg.reduce(table_of(numbers[X], words[y]), **options)
    original = rg.reduce(table_of(X, y), **options)
    assert essence(renamed) == essence(original)
    assert [w.rows for w in renamed.proof.values()] == [w.rows for w in original.proof.values()]


@given(seed=seeds, options=methods)
def test_weights_are_repeated_rows(backend, seed, options):
    X, y = with_measurement(seed)
    weights = np.random.default_rng(seed).integers(0, 4, len(X))
    weighted = table_of(X, y, weights=weights)
    repeated = table_of(X.repeat(weights, axis=0), y.repeat(weights))
    assert weighted.domains == repeated.domains
    reduct = rg.reduce(weighted, **options)
    assert essence(reduct) == essence(rg.reduce(repeated, **options))
    assert all(weights[row] for witness in reduct.proof.values() for row in witness.rows)


@pytest.mark.parametrize("name", tunings.NAMES[1:])
@settings(max_examples=12)
@given(seed=seeds, options=methods)
def test_tunings_and_forced_collisions(name, request, seed, options):
    table = table_of(*random_arrays(seed, rows=130, attributes=9))
    expected = rg.reduce(table, backend="numpy", **options)
    make = tunings.maker(name, request)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dispatch, "load", lambda _, table, config: make(table))
        assert rg.reduce(table, backend="numpy", **options) == expected


@pytest.mark.parametrize("options", [{"tolerance": 0.01}, {"method": "rrcb", "lam": 4}])
def test_thread_counts(options):
    X, y = random_arrays(5, rows=300_000, attributes=14)
    expected = rg.reduce(table_of(X, y), backend="numpy", **options)
    for threads in (1, 2, 7):
        with rg.config_context(backend="cpu", threads=threads):
            assert replace(rg.reduce(table_of(X, y), **options), backend="numpy") == expected
