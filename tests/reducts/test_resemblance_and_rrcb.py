"""The reductions against their naive twins, and against the paper's worked example."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import CAUSES, planted
from roughgpu.reducts import rates, witnesses
from roughgpu_kernels.reference import NumpyBackend
from tests.helpers.generate import named, random_arrays, table_of
from tests.oracles import basics as naive

SEEDS = range(60)

PAPER = pd.DataFrame(
    {
        "a": [1, 0, 1, 1, 0, 0, 1, 0, 1, 0],
        "b": [0, 1, 1, 1, 1, 0, 0, 0, 1, 1],
        "c": [1, 1, 0, 0, 1, 1, 1, 0, 1, 0],
        "e": [1, 1, 1, 0, 1, 1, 0, 1, 1, 1],
        "D": [1, 1, 1, 2, 2, 2, 3, 3, 3, 3],
    }
)


def check_result(reduct, X, y, keep=()):
    """The measures and the proof, whatever the method."""
    kept, everything = [int(name[1:]) for name in reduct.attributes], range(len(X[0]))
    assert reduct.dependency == naive.positive(X, y, kept) / len(X)
    assert reduct.dependency_before == naive.positive(X, y, everything) / len(X)
    assert reduct.alone == naive.alone(X, kept) / len(X)
    assert (reduct.errors, reduct.errors_before) == tuple(
        naive.errors(X, y, B) for B in (kept, everything)
    )
    min_conflicts = naive.conflicts(X, y, everything)
    assert (reduct.conflicts, reduct.conflicts_before) == (
        naive.conflicts(X, y, kept),
        min_conflicts,
    )

    needed = [a for a in kept if naive.conflicts(X, y, set(kept) - {a}) > min_conflicts]
    assert reduct.exact == (reduct.conflicts == min_conflicts and set(kept) <= {*needed, *keep})
    assert tuple(reduct.proof) == (named(needed) if reduct.exact else ())
    for name, ((i, j), values, classes) in reduct.proof.items():
        a = int(name[1:])
        assert [b for b in kept if X[i][b] != X[j][b]] == [a]
        assert y[i] != y[j]
        assert (values, classes) == ((X[i][a], X[j][a]), (y[i], y[j]))


@pytest.mark.parametrize("tolerance", [0, 0.1])
@pytest.mark.parametrize("keep", [(), (0,)])
def test_resemblance(backend, tolerance, keep):
    for seed in SEEDS:
        X, y = (array.tolist() for array in random_arrays(seed))
        reduct = rg.reduce(
            table_of(np.array(X), np.array(y)), "resemblance", tolerance=tolerance, keep=named(keep)
        )
        assert reduct.attributes == named(naive.resemblance(X, y, tolerance, keep)), seed
        assert reduct.backend == backend
        check_result(reduct, X, y, keep)
        for name, _, *measures in reduct.steps:
            a = int(name[1:])
            exact = naive.intra(X, y, [a]), naive.inter(X, y, [a]), naive.kappa(X, y, a)
            assert measures == list(map(float, exact))
        deleted = {step.attribute for step in reduct.steps if step.action.startswith("deleted")}
        assert deleted == set(named(naive.varying(X, y))) - set(reduct.attributes)


@pytest.mark.parametrize(("lam", "case"), [(0, 1), (0.1, 2), (1, 3), (30, 4), (None, 1)])
def test_rrcb(backend, lam, case):
    for seed in SEEDS[:25]:
        X, y = (array.tolist() for array in random_arrays(seed))
        reduct = rg.reduce(table_of(np.array(X), np.array(y)), "rrcb", lam=lam, case=case)
        check_result(reduct, X, y)
        left = naive.varying(X, y)
        if not left:
            assert reduct.attributes == ()
            continue
        exact_lam = naive.automatic_lam(X, y) if lam is None else Fraction(str(lam))
        kept, deleted = naive.rrcb(X, y, exact_lam, case)
        assert (reduct.attributes, reduct.lam) == (named(kept), float(exact_lam)), seed
        assert [step.attribute for step in reduct.steps] == [None, *named(deleted)]
        for a, (_, _, *measures) in zip([None, *deleted], reduct.steps, strict=True):
            left = [b for b in left if b != a]
            exact = (
                naive.intra(X, y, left),
                naive.inter(X, y, left),
                naive.score(X, y, left, exact_lam, case),
            )
            assert measures == list(map(float, exact))


@pytest.mark.parametrize(
    "settings",
    [
        {"FIRST_ROWS": 2, "GROWTH": 2, "WINDOWS": 1},
        {"PATIENCE": 0, "FOCUS": 1},
        {"PATIENCE": 2, "FOCUS": 3, "MAX_BITS": 0, "FIRST_ROWS": 8},
    ],
)
def test_guess_and_check_under_any_settings(settings, monkeypatch):
    for name, value in settings.items():
        monkeypatch.setattr(witnesses, name, value)
    for seed in SEEDS[:20]:
        X, y = random_arrays(seed, rows=45, attributes=12)
        reduct = rg.reduce(table_of(X, y), "resemblance", backend="numpy")
        assert reduct.attributes == named(naive.resemblance(X.tolist(), y.tolist()))
        check_result(reduct, X.tolist(), y.tolist())


@pytest.mark.parametrize("bound", ["MAX_BINS", "MAX_PRODUCTS"])
def test_rates_are_the_same_by_either_route(bound, monkeypatch):
    table = table_of(*random_arrays(3, rows=80, attributes=9))
    expected = rg.reduce(table, "resemblance").steps
    monkeypatch.setattr(rates, bound, 10)
    assert rg.reduce(table, "resemblance").steps == expected


def test_one_hot_columns_take_fewer_passes_than_attributes(monkeypatch):
    rng = np.random.default_rng(0)
    table = table_of(np.eye(300, dtype=bool)[rng.integers(0, 300, 5000)], rng.integers(0, 2, 5000))
    passes, original = [], NumpyBackend.witnesses
    monkeypatch.setattr(
        NumpyBackend, "witnesses", lambda *given: passes.append(1) or original(*given)
    )
    assert len(rg.reduce(table, "resemblance", backend="numpy").attributes) == 299
    assert len(passes) < 100


def test_rates_of_the_papers_table_1(backend):
    def start(columns, rows=slice(None), lam=1):
        table = rg.DecisionTable.from_frame(PAPER.loc[rows, [*columns, "D"]])
        return rg.reduce(table, "rrcb", lam=lam).steps[0]

    class_1_and_a_row = [0, 1, 2, 3]  # a class of one row takes no part in intra
    assert start("ace", class_1_and_a_row).intra == 5 / 9
    assert start("abce", class_1_and_a_row).intra == 1 / 2
    assert [start("bce", q != PAPER.D).inter for q in (3, 2, 1)] == [2 / 9, 1 / 6, 1 / 12]
    assert start("bce").inter == 17 / 108
    assert [round(start("abce", lam=lam).score, 4) for lam in (0.085, 0.1)] == [0.3996, 0.3991]


@pytest.mark.parametrize(
    ("lam", "kept", "score"), [(0.085, "e", 0.5544), (0.1, "e", 0.5444), (1, "abce", 0.3657)]
)
def test_reducts_of_the_papers_table_1(backend, lam, kept, score):
    table = rg.DecisionTable.from_frame(PAPER)
    assert round(rg.reduce(table, "rrcb", lam=lam).steps[-1].score, 4) == score
    for case in (1, 2, 3, 4):
        assert rg.reduce(table, "rrcb", lam=lam, case=case).attributes == tuple(kept)


def test_tolerance_means_its_decimal_text(backend):
    """0.29 × 100 is just under 29 in floats."""
    y = np.arange(100) < 29
    assert rg.reduce(table_of(y[:, None], y), tolerance=0.29).attributes == ()
    assert rg.reduce(table_of(y[:, None], y), tolerance=0.289).attributes == ("x0",)


def test_rates_too_close_for_floats_are_told_apart(backend):
    """x1 agrees with the class on one more of two billion rows than x0 does, and so stays."""
    X, y = [[0, 0], [1, 1], [2, 2], [3, 2]], [0, 1, 1, 1]
    table = table_of(X, y, weights=[10**9, 10**9, 1, 1])
    first, second = rg.reduce(table, "resemblance").steps
    assert first.score == second.score
    assert (first.attribute, first.action, second.action) == ("x0", "deleted", "kept")


def test_planted_table():
    assert (
        rg.reduce(table_of(*planted(1_000_000)), "resemblance", backend="cpu").attributes == CAUSES
    )
    noisy = table_of(*planted(1_000_000, noise=0.01))
    exact = rg.reduce(noisy, "resemblance", backend="cpu")
    assert len(exact.attributes) == 16
    assert set(exact.attributes) > set(CAUSES)
    assert exact.alone > 0.999
    assert rg.reduce(noisy, tolerance=0.01, backend="cpu").attributes == CAUSES
