"""The short cuts for columns of many values change no rule."""

import numpy as np
import pytest

import roughgpu as rg
from roughgpu.rules import groups
from roughgpu.rules.pruned import growing
from roughgpu_kernels.host.rule_growth import Conditions


@pytest.mark.parametrize("beta", [None, 0.8])
@pytest.mark.parametrize("method", ["covering", "lem2"])
@pytest.mark.parametrize("n_rows", [64, 150])
def test_listed_rows_give_the_same_rules(monkeypatch, backend, method, beta, n_rows):
    rng = np.random.default_rng(n_rows)
    X = rng.integers(0, [30, 12, 3], (n_rows, 3))
    y, weights = (X[:, 0] // 10 + (rng.random(n_rows) < 0.2)) % 3, rng.integers(1, 3, n_rows)
    table = rg.DecisionTable.from_arrays(X, y, nominal=["x0", "x1"], weights=weights)
    options = {"beta": beta, "held_out": False, "backend": backend}
    expected = rg.induce_rules(table, method, **options).to_dict()

    made, make = [], Conditions.of
    monkeypatch.setattr(Conditions, "of", lambda *args: made.append(make(*args)) or made[-1])
    monkeypatch.setattr(groups.memory, "free_bytes", lambda: 0)
    assert rg.induce_rules(table, method, **options).to_dict() == expected
    assert [conditions.running.size + conditions.sets.words.size for conditions in made] == [0]


@pytest.mark.parametrize("max_length", [None, 1])
@pytest.mark.parametrize("seed", range(4))
def test_the_compiled_choice_gives_the_same_rules(monkeypatch, seed, max_length):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, [30, 6, 3, 2], (600, 4))
    y = (X[:, 0] // 10 + (X[:, 1] == 2) + (rng.random(600) < 0.1)) % 3
    table = rg.DecisionTable.from_arrays(X, y, nominal=["x1"])
    expected = rg.induce_rules(table, "pruned", max_length=max_length, backend="numpy")
    monkeypatch.setattr(growing, "COMPILED_CELLS", 0)
    monkeypatch.setattr(growing, "COMPILED_VALUES", 0)
    rules = rg.induce_rules(table, "pruned", max_length=max_length, backend="cpu")
    assert rules.to_dict()["rules"] == expected.to_dict()["rules"] != []
