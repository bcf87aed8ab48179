"""Regions and representatives."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughgpu as rg
from tests.helpers.generate import named, random_arrays, table_of
from tests.oracles import rules as naive

FLU = pd.DataFrame(
    {
        "headache": ["yes", "no", "no", "no", "no", "yes", "no", "yes"],
        "weakness": ["yes", "no", "no", "yes", "yes", "no", "no", "yes"],
        "nausea": ["no", "no", "no", "no", "no", "yes", "no", "yes"],
        "flu": ["yes", "no", "no", "yes", "no", "yes", "no", "yes"],
    }
)


@pytest.mark.parametrize("concept", ["yes", [0, 3, 5, 7], {7, 5, 3, 0}, FLU.flu == "yes"])
def test_example_1_of_the_paper(backend, concept):
    regions = rg.regions(rg.DecisionTable.from_frame(FLU), concept, ["headache", "weakness"])
    rows = regions.positive, regions.boundary, regions.negative, regions.lower, regions.upper
    assert [(region + 1).tolist() for region in rows] == [
        [1, 6, 8],
        [4, 5],
        [2, 3, 7],
        [1, 6, 8],
        [1, 4, 5, 6, 8],
    ]
    assert regions.accuracy == 3 / 5
    assert regions.representatives.to_numpy().tolist() == [
        ["no", "no", 0, 3, 3, "negative"],
        ["no", "yes", 1, 1, 2, "boundary"],
        ["yes", "no", 1, 0, 1, "positive"],
        ["yes", "yes", 2, 0, 2, "positive"],
    ]


@given(seed=st.integers(0, 10**6), picks=st.sets(st.integers(0, 6)))
def test_against_the_definition(backend, seed, picks):
    X, y = random_arrays(seed)
    attributes, weights = [a for a in picks if a < X.shape[1]], np.arange(1, len(X) + 1) % 3
    regions = rg.regions(table_of(X, y, weights=weights), y[0], named(attributes))
    present = np.flatnonzero(weights)
    expected = naive.regions(X[present].tolist(), {*np.flatnonzero(y[present] == y[0])}, attributes)
    expected = [present[sorted(rows)] for rows in expected]
    assert [regions.positive.tolist(), regions.boundary.tolist(), regions.negative.tolist()] == [
        rows.tolist() for rows in expected
    ]
    lower, boundary, _ = (weights[rows].sum() for rows in expected)
    assert regions.accuracy == lower / (lower + boundary)
    assert regions.representatives["count"].sum() == weights.sum()


@given(seed=st.integers(0, 10**6), error=st.fractions(0, Fraction(4, 9), max_denominator=12))
def test_variable_precision_against_the_definition(backend, seed, error):
    X, y = random_arrays(seed)
    weights = 1 + np.arange(len(X)) % 3
    table, rows = table_of(X, y, weights=weights), np.arange(len(X)).repeat(weights)
    expected = naive.regions(X[rows].tolist(), {*np.flatnonzero(y[rows] == y[0])}, [0], 1 - error)
    for beta in float(error), float(1 - error), 1 - float(error), error:
        regions = rg.regions(table, y[0], "x0", beta=beta)
        assert regions.precision == 1 - error
        actual = regions.positive, regions.boundary, regions.negative
        assert list(map(set, actual)) == [set(rows[list(region)]) for region in expected]
    lower, boundary, _ = map(len, expected)
    assert regions.accuracy == (lower / (lower + boundary) if lower + boundary else 1)
    frame = regions.representatives
    assert frame["count"][frame.region == "positive"].sum() == lower
    assert rg.merge_representatives(frame, frame, beta=error).region.equals(frame.region)


@pytest.mark.parametrize("beta", [0.5, -0.1, 1.1, 90, float("nan"), True, "0.9"])
def test_a_beta_that_is_no_precision_and_no_error(beta):
    with pytest.raises(rg.InputError, match="beta must be a precision"):
        rg.regions(rg.DecisionTable.from_frame(FLU), "yes", beta=beta)


@given(seed=st.integers(0, 10**6), n_attributes=st.integers(0, 3))
def test_those_of_two_sets_of_rows_merge_into_those_of_the_union(seed, n_attributes):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"count": rng.random(12), "n": rng.integers(0, 3, 12)})
    frame = frame.assign(word=rng.choice(["a", "b", None], 12), sick=rng.random(12) < 0.5)

    def representatives(rows):
        table = rg.DecisionTable.from_frame(
            rows, None, cuts={"count": [0.3, 0.6]}, identifiers="keep"
        )
        return rg.regions(table, rows.sick, table.attributes[:n_attributes]).representatives

    parts = map(representatives, (frame[:1], frame[1:5], frame[5:]))
    pd.testing.assert_frame_equal(rg.merge_representatives(*parts), representatives(frame))


def test_what_does_not_merge():
    def representatives(values, **options):
        return rg.regions(table_of(np.c_[values], None, **options), [0]).representatives

    first = representatives(range(30))
    assert "[2.5, 5.5)" in str(first)
    for other in representatives(range(9, 40)), representatives([1, 2]):
        with pytest.raises(rg.InputError, match=r"'x0' is not binned alike.*cuts="):
            rg.merge_representatives(first, other)
    with pytest.raises(rg.InputError, match="not of one type"):
        rg.merge_representatives(representatives([1, 2]), representatives(["1", "foo"]))
    with pytest.raises(rg.InputError, match="Only some of the frames have 'x0'"):
        rg.merge_representatives(first, first.drop(columns="x0"))
    with pytest.raises(rg.InputError, match="takes frames from regions"):
        rg.merge_representatives(first, FLU)


def test_rows_are_those_of_the_input():
    table = table_of([[None], [0], [1]], [0, 0, 1], on_missing="drop")
    assert (
        rg.regions(table, [0, 2]).positive.tolist() == rg.regions(table, 1).positive.tolist() == [2]
    )
    assert rg.regions(table, []).accuracy == 1


@pytest.mark.parametrize(
    ("concept", "attributes", "message"),
    [
        ("Yes", None, "class 'Yes'. Did you mean 'yes'"),
        ([8], None, "row index 8"),
        ("no", "fever", "'fever'"),
    ],
)
def test_bad_arguments(concept, attributes, message):
    with pytest.raises(rg.InputError, match=message):
        rg.regions(rg.DecisionTable.from_frame(FLU), concept, attributes)
