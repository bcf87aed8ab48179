"""What a reduction says: degenerate tables, notes, the printout, and refusals."""

import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from tests.helpers.generate import random_arrays, table_of

XOR = [[0, 0, 7], [0, 1, 7], [1, 0, 7], [1, 1, 7]] * 2, [0, 1, 1, 0] * 2


@pytest.mark.parametrize("method", ["resemblance", "rrcb"])
@pytest.mark.parametrize(
    ("X", "y", "dependency", "reason"),
    [
        ([[1, 2], [3, 4]], ["a", "a"], 1, "same class"),
        ([[1, 2]], ["a"], 1, "same class"),
        (np.empty((3, 0)), [0, 1, 1], 0, "no condition attributes"),
        ([[1, None], [1, None]], [0, 1], 0, "Every attribute is constant"),
    ],
)
def test_degenerate_tables(backend, method, X, y, dependency, reason):
    reduct = rg.reduce(table_of(X, y), method)
    assert (reduct.attributes, reduct.exact) == ((), True)
    assert reduct.dependency == reduct.dependency_before == dependency
    assert reason in str(reduct)


def test_keep(backend):
    reduct = rg.reduce(table_of(*XOR), keep=["x2", "x0"])
    assert reduct.attributes == ("x0", "x1", "x2")
    assert list(reduct.proof) == ["x0", "x1"]
    assert reduct.notes == ("Kept on request, though the others suffice: 'x2'.",)
    assert rg.reduce(table_of(*XOR), keep="x0", tolerance=1).attributes == ("x0",)


def test_rows_alone_are_explained():
    rows = np.arange(20)
    reduct = rg.reduce(table_of(rows[:, None], rows % 2))
    assert reduct.alone == 1
    assert "Most rows are alone" in str(reduct)
    assert "--method significant" in reduct.notes[0]
    assert "Most rows" not in str(rg.reduce(table_of(*XOR)))


def test_tolerance_that_swallows_a_class_or_leaves_nothing(backend):
    y = np.array(["a", "b", "rare"]).repeat([100, 99, 1])
    X = np.column_stack([y == "a", y == "rare"])
    reduct = rg.reduce(table_of(X, y), tolerance=0.01)
    assert (reduct.attributes, reduct.exact, reduct.proof) == (("x0",), False, {})
    (note,) = reduct.notes
    assert "swallows 1 class" in note
    assert "'rare' (1 of 1 row)" in note
    assert "leaves no attribute" in rg.reduce(table_of(X, y), tolerance=0.5).notes[0]


def test_result_is_host_data(backend):
    reduct = rg.reduce(table_of(*random_arrays(1, rows=30)))
    assert b"cupy" not in pickle.dumps(reduct)
    assert b"numpy.core" not in pickle.dumps(reduct).replace(b"._core", b".core")
    assert pickle.loads(pickle.dumps(reduct)) == reduct
    assert list(pd.DataFrame(reduct.steps)) == ["attribute", "action", "intra", "inter", "score"]


def test_any_value_goes_into_json():
    frame = pd.DataFrame({"a": [np.inf, np.nan], "when": pd.to_datetime(["2020", "2021"])})
    printed = json.loads(
        json.dumps(rg.reduce(rg.DecisionTable.from_frame(frame)).to_dict(), allow_nan=False)
    )
    assert printed["proof"]["a"]["values"] == ["inf", None]


def test_names_cannot_drive_the_terminal():
    frame = pd.DataFrame({"a\x1b[2J{0}": ["x\ny", "z"], "class": [0, 1]})
    text = rg.reduce(rg.DecisionTable.from_frame(frame)).to_text(steps=True, proof=True)
    assert "\x1b" not in text
    assert r"'a\x1b[2J{0}'" in text
    assert r"'x\ny'" in text


def test_a_shortened_printout_says_so():
    reduct = rg.reduce(table_of(np.eye(45, dtype=int), np.arange(45) % 2))
    assert "the last 30 of 45" in reduct.to_text(30, steps=True)


def test_a_dependency_short_of_1_never_prints_as_1():
    reduct = rg.reduce(table_of([[0], [1], [1]], [0, 0, 1], weights=[10**8, 1, 1]), "resemblance")
    assert "0.9999" in str(reduct)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "rcrb"}, "Did you mean 'rrcb'"),
        ({"tolerance": 5}, "a fraction from 0 to 1"),
        ({"tolerance": -0.1}, "not -0.1"),
        ({"tolerance": float("nan")}, "not nan"),
        ({"tolerance": "0.1"}, "not '0.1'"),
        ({"keep": "X1"}, "Did you mean 'x1'"),
        ({"keep": "y"}, "is the decision"),
        ({"lam": 1}, "option of method 'rrcb'"),
        ({"method": "rrcb", "keep": "x0"}, "option of method 'auto'"),
        ({"method": "rrcb", "tolerance": 0.1}, "option of method 'auto'"),
        ({"method": "rrcb", "lam": -1}, "lam must be"),
        ({"method": "rrcb", "lam": float("inf")}, "lam must be"),
        ({"method": "rrcb", "case": 5}, "from 1 to 4"),
        ({"backend": "gpu"}, "Choose from auto, numpy, cpu, cuda"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.reduce(table_of(*XOR), **options)


def test_reduce_needs_a_table():
    with pytest.raises(rg.InputError, match="takes a DecisionTable"):
        rg.reduce(pd.DataFrame(XOR[0]))


def test_steps_that_were_never_read_are_compared_and_stored_like_any_field():
    table = rg.DecisionTable.from_arrays([[0, 0, 1], [1, 0, 0], [1, 1, 0]], ["no", "yes", "no"])
    read, compared, stored, replaced = (rg.reduce(table, "resemblance") for _ in range(4))
    assert type(read.steps) is tuple
    assert len(read.steps) == 3
    assert read.steps is read.steps
    assert compared == read == dataclasses.replace(replaced)
    assert vars(pickle.loads(pickle.dumps(stored))) == vars(read)
