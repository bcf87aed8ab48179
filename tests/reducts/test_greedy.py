"""The four classical searches against their definitions."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughgpu as rg
from tests.helpers.generate import named, random_arrays, repeated, table_of
from tests.oracles import reducts as naive

METHODS = ["positive", "entropy", "granularity", "discernibility"]
pytestmark = pytest.mark.parametrize("method", METHODS)


@given(seed=st.integers(0, 10**6), tolerance=st.sampled_from([0, 0, 0.1]), weighted=st.booleans())
def test_against_the_definition(backend, method, seed, tolerance, weighted):
    X, y = random_arrays(seed)
    weights = np.arange(1, len(X) + 1) % 3 if weighted else None
    keep = [seed % X.shape[1]] if seed % 4 == 0 else []
    table = table_of(X, y, weights=weights)
    reduct = rg.reduce(table, method, tolerance=tolerance, keep=named(keep))
    rows, classes = repeated(X, y, weights)
    assert reduct.attributes == named(naive.greedy(rows, classes, method, tolerance, keep))

    kept = [int(name[1:]) for name in reduct.attributes]
    assert reduct.exact or tolerance
    assert not reduct.exact or naive.preserves(rows, classes, kept, reduct.preserve)
    assert not reduct.exact or {*reduct.proof, *named(keep)} == {*reduct.attributes}
    for name, ((i, j), _, _) in reduct.proof.items():
        assert y[i] != y[j]
        assert named(a for a in kept if X[i, a] != X[j, a]) == (name,)


def test_xor_where_no_attribute_helps_and_none_is_in_the_core(backend, method):
    bits = np.array(list(itertools.product([0, 1], repeat=3)))
    X = np.column_stack([bits[:, 2], bits[:, :2], bits[:, :2]])
    assert rg.reduce(table_of(X, bits[:, 0] ^ bits[:, 1]), method).attributes == ("x1", "x2")


@pytest.mark.parametrize(
    ("X", "y", "note"),
    [
        ([[0], [1]], [0, 0], "same class"),
        ([[0], [0]], [0, 1], "Every attribute is constant"),
        (np.empty((2, 0)), [0, 1], "no condition attributes"),
    ],
)
def test_degenerate_tables(backend, method, X, y, note):
    reduct = rg.reduce(table_of(X, y), method)
    assert (reduct.attributes, reduct.exact) == ((), True)
    assert note in reduct.notes[0]


def test_the_measures_part_on_an_inconsistent_table(method):
    """x0 only parts blocks of equal shares, and x1 only mixed blocks of unequal ones."""
    X = [[0, 0]] * 2 + [[1, 0]] * 2 + [[0, 1]] * 3 + [[1, 1]] * 3
    reduct = rg.reduce(table_of(X, [0, 1, 0, 1, 0, 0, 1, 0, 0, 1]), method)
    expected = {"positive": (), "entropy": ("x1",)}.get(method, ("x0", "x1"))
    assert (reduct.attributes, reduct.exact) == (expected, True)
    assert reduct.attributes or "No attribute improves" in reduct.notes[0]


def test_scores(method):
    table = table_of([[0, 0, 0], [0, 1, 1], [1, 1, 1], [1, 1, 1], [1, 0, 0]], [0, 0, 1, 1, 0])
    first, *_, last = rg.reduce(table, method).steps
    entropy = (3 * math.log2(3) - 2) / 5
    scores = {"positive": 2 / 5, "entropy": entropy, "granularity": 4 / 25, "discernibility": 1}
    assert (first.attribute, first.score) == ("x0", pytest.approx(scores[method]))
    assert last.score == (method == "positive")
