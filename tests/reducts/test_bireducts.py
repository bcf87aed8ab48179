"""Ensembles of bireducts."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.reducts.bireducts import search
from tests.helpers.commands import run
from tests.helpers.generate import named, random_arrays, table_of
from tests.oracles import bireducts as oracle


def noisy_arrays(seed, n_rows=60):
    """Two causes among columns of several sizes, and some random classes."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, [2, 3, 1, 4, 2, 9], (n_rows, 6))
    y = np.where(rng.random(n_rows) < 0.2, rng.integers(0, 3, n_rows), (X[:, 0] + X[:, 1]) // 2)
    return X, y


def assert_like_the_twin(ensemble, X, y, expected):
    importance = dict.fromkeys(named(range(len(X[0]))), 0)
    for bireduct, (gains, rows) in zip(ensemble, expected, strict=True):
        assert oracle.is_bireduct(X, y, list(gains), rows)
        assert (bireduct.attributes, bireduct.rows.tolist()) == (named(sorted(gains)), rows)
        assert bireduct.coverage == len(rows) / len(y)
        for a, gain in gains.items():
            importance[f"x{a}"] += gain / len(expected)
    assert ensemble.importance.to_dict() == pytest.approx(importance)
    assert ensemble.importance.is_monotonic_decreasing


@pytest.mark.parametrize("make", [random_arrays, noisy_arrays])
def test_each_member_is_the_twins_true_bireduct(backend, make):
    for seed in range(12):
        X, y = (np.asarray(array).tolist() for array in make(seed))
        epsilon, candidates = (0, 0.1, 0.4)[seed % 3], 1 + seed % 4
        ensemble = rg.bireducts(table_of(X, y), 5, rng=seed, epsilon=epsilon, candidates=candidates)
        assert ensemble.backend == backend
        assert_like_the_twin(ensemble, X, y, oracle.ensemble(X, y, 5, seed, candidates, epsilon))


def test_an_attribute_that_would_make_too_many_blocks_is_passed_over(monkeypatch):
    monkeypatch.setattr(search, "MAX_CELLS", 24)
    X, y = (array.tolist() for array in noisy_arrays(0, 100))
    expected = oracle.ensemble(X, y, 20, 0, max_cells=24)
    assert expected != oracle.ensemble(X, y, 20, 0)
    assert_like_the_twin(rg.bireducts(table_of(X, y), 20), X, y, expected)


def test_a_list_ends_before_its_keys_would_overflow():
    X, y = np.eye(90, 70, dtype=int).tolist(), [1] * 70 + [0] * 20
    for bireduct in rg.bireducts(table_of(X, y), 3, epsilon=0):
        positions = [int(name[1:]) for name in bireduct.attributes]
        assert len(positions) == 62
        assert oracle.is_bireduct(X, y, positions, bireduct.rows.tolist())


def test_weights_count_as_rows_in_any_order(backend):
    (X, y), rng = noisy_arrays(1), np.random.default_rng(0)
    weights = rng.integers(0, 4, len(y))
    copies = rng.permutation(np.repeat(np.arange(len(y)), weights))
    weighted = rg.bireducts(table_of(X, y, weights=weights), 20)
    repeated = rg.bireducts(table_of(X[copies], y[copies]), 20)
    assert weighted.to_dict() == repeated.to_dict()
    for first, second in zip(weighted, repeated, strict=True):
        assert first.rows.tolist() == np.unique(copies[second.rows]).tolist()


def test_the_largest_weights_do_not_overflow():
    table = table_of([[0], [0], [1], [1]], [0, 1, 0, 1], weights=[2**30, 1, 1, 2**30 - 3])
    ensemble = rg.bireducts(table, 1)
    assert ensemble[0].rows.tolist() == [0, 3]
    assert ensemble.importance["x0"] == pytest.approx(1)


def test_only_the_seed_changes_the_ensemble():
    table, ensembles = table_of(*noisy_arrays(2, 3000)), []
    for threads in 1, 2, 7:
        with rg.config_context(threads=threads):
            ensembles.append(rg.bireducts(table, 30))
    assert ensembles[0] == ensembles[1] == ensembles[2] == pickle.loads(pickle.dumps(ensembles[0]))
    assert rg.bireducts(table, 10, rng=np.random.default_rng(0))[:] == ensembles[0][:10]
    assert rg.bireducts(table, 30, rng=1)[:] != ensembles[0][:]


def test_rows_are_positions_in_the_input():
    frame = pd.DataFrame({"a": [0, 0, 1, 1, 0], "y": ["p", None, "q", "q", "p"]})
    table = rg.DecisionTable.from_frame(frame, "y", missing_class="drop")
    assert rg.bireducts(table, 1)[0].rows.tolist() == [0, 2, 3, 4]


@pytest.mark.parametrize("kind", ["sum", "parity", "rare"])
def test_causes_are_rated_above_their_shuffled_copies_and_wide_noise(kind):
    rng = np.random.default_rng(0)
    causes = rng.integers(0, 2, (8000, 3))
    X = np.c_[causes, rng.permuted(causes, axis=0), rng.integers(0, [2, 5, 20, 200], (8000, 4))]
    risk = {
        "sum": 0.2 + causes.sum(axis=1) / 5,
        "parity": 0.1 + 0.8 * (causes.sum(axis=1) % 2),
        "rare": 0.005 + 0.2 * causes.all(axis=1),
    }
    importance = rg.bireducts(table_of(X, rng.random(8000) < risk[kind])).importance
    assert importance[["x0", "x1", "x2"]].min() > 2 * importance.drop(["x0", "x1", "x2"]).max()


def test_a_table_with_nothing_to_discern_or_to_discern_by():
    one_class = table_of([[0], [1]], [5, 5])
    for table in one_class, one_class.select(rg.reduce(one_class)):
        assert {(b.attributes, b.coverage) for b in rg.bireducts(table)} == {((), 1)}
    assert rg.bireducts(table_of([[0], [0]], [1, 0]), 1)[0].rows.tolist() == [1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "number of bireducts"),
        ({"epsilon": 2}, "epsilon must be a fraction"),
        ({"candidates": 0.5}, "candidates"),
        ({"rng": -1}, "rng"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.bireducts(table_of([[0], [1]], [0, 1]), **options)


def test_a_decision_is_needed():
    with pytest.raises(rg.InputError, match="bireducts needs a decision"):
        rg.bireducts(rg.DecisionTable.from_arrays([[0], [1]]))


def test_the_command_gives_the_functions_ensemble(tables):
    options = "-n", 7, "--seed", 3, "--epsilon", 0.3, "--candidates", 1
    table = rg.read_table(path := tables / "t0.csv")
    expected = rg.bireducts(table, 7, rng=3, epsilon=0.3, candidates=1)
    assert json.loads(run("bireducts", path, *options, "--json").stdout) == expected.to_dict()
    assert run("bireducts", path, *options, "--show", 1).stdout == expected.to_text(1) + "\n"
