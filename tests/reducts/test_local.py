"""The local reducts of one row, against every subset."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roughgpu as rg
from roughgpu.reducts.local import search
from tests.helpers.commands import run
from tests.helpers.generate import named, random_arrays, table_of
from tests.oracles import local as naive

X, Y = [[0, "a", 0], [0, "b", 1], [1, "a", None], [1, "a", None]], ["no", "yes", "yes", "no"]


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6), max_length=st.integers(0, 3), n_constant=st.sampled_from([0, 62])
)
def test_against_every_subset(backend, monkeypatch, seed, max_length, n_constant):
    monkeypatch.setattr(search, "FIRST_CLAUSES", 3)
    X, y = random_arrays(seed)
    weights = np.arange(1, len(X) + 1) % 3
    table = table_of(np.pad(X, [(0, 0), (n_constant, 0)]), y, weights=weights)
    present = np.flatnonzero(weights)
    row = seed % len(present)
    reducts = naive.local_reducts(X[present].tolist(), y[present].tolist(), row)
    expected = [named(np.add(reduct, n_constant)) for reduct in reducts]
    local = rg.local_reducts(table, present[row])
    assert (list(local), local.complete, local.label) == (expected, True, y[present[row]])
    short = rg.local_reducts(table, present[row], max_length=max_length)
    assert list(short) == [reduct for reduct in expected if len(reduct) <= max_length]
    limited = rg.local_reducts(table, present[row], limit=2)
    assert (len(limited), limited.complete) == (min(len(expected), 2), len(expected) <= 2)
    assert set(limited) <= set(expected)


def test_the_printout_has_the_values_and_says_if_the_class_is_uncertain():
    local = rg.local_reducts(table_of(X, Y), 2)
    assert str(local).splitlines()[:3] == [
        "2 local reducts for row 2 (from 0), where y = yes",
        "  x0 = 1",
        "  x2 is missing",
    ]
    assert "from 1 row of another class" in local.notes[0]


def test_rows_are_numbered_as_in_the_input():
    table = table_of(X[::-1], Y[::-1], on_missing="drop")
    assert rg.local_reducts(table, 3).values == {"x0": 0, "x1": "a", "x2": 0}
    for row, message in (0, "dropped"), (4, "row"), (-1, "row"), (1.5, "row"):
        with pytest.raises(rg.InputError, match=message):
            rg.local_reducts(table, row)
    with pytest.raises(rg.InputError, match="needs a decision"):
        rg.local_reducts(table_of(X, None), 0)


def test_the_time_limit_stops_the_search():
    with pytest.warns(rg.IncompleteWarning):
        local = rg.local_reducts(table_of(X, Y), 0, time_limit=0)
    assert (local.complete, local.stopped_early) == (False, True)


def test_the_command(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b,class\nx,u,no\nx,v,yes\nz,u,yes\n")
    answer = json.loads(run("reducts", path, "--row", 0, "--json").stdout)
    assert (answer["reducts"], answer["row"], answer["class"]) == ([["a", "b"]], 0, "no")
    assert run("reducts", path, "--row", 0, "--core").exit_code == 2
