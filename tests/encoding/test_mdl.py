"""The compiled search for mdl cuts skips most rows, and must find the cuts of the plain one."""

import numpy as np
import pytest

import roughgpu as rg
from roughgpu.encoding.bins import mdl
from roughgpu_kernels.host import mdl_cuts
from tests.oracles import basics as naive


def cuts(x, y, backend, **options):
    with rg.config_context(backend=backend):
        table = rg.DecisionTable.from_arrays(x[:, None], y, discretize="mdl", **options)
    return list(table.cuts["x0"])


def classes_in_runs(rng, n_rows):
    """Values with or without ties, and classes that follow them in even or uneven runs."""
    x = rng.permutation(n_rows) // rng.choice([1, 1, 3, n_rows // 30])
    run = x // rng.integers(2, 60) if rng.random() < 0.5 else np.sqrt(x).astype(int) // 3
    n_classes = rng.choice([2, 3, 12])
    is_noisy = rng.random(n_rows) < rng.choice([0, 0, 0.05, 0.5])
    return x, np.where(is_noisy, rng.integers(0, n_classes, n_rows), run % n_classes)


@pytest.mark.parametrize("seed", range(15))
def test_the_compiled_search_follows_the_definition(monkeypatch, seed):
    monkeypatch.setattr(mdl_cuts, "MIN_LEAF", 2)
    monkeypatch.setattr(mdl_cuts, "LEAF_PER_CLASS", 0)
    x, y = classes_in_runs(np.random.default_rng(seed), 150)
    assert cuts(x, y, "cpu") == naive.mdl_cuts(list(zip(x.tolist(), y.tolist(), strict=True)))


@pytest.mark.parametrize("seed", range(40))
def test_both_searches_agree_on_long_columns_with_weights_and_gaps(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(mdl_cuts, "MIN_LEAF", int(rng.choice([1, 8, 64])))
    monkeypatch.setattr(mdl_cuts, "LEAF_PER_CLASS", 0)
    x, y = classes_in_runs(rng, 2000)
    weights = rng.integers(0, 3, len(x)) * rng.choice([1, 20]) if seed % 3 == 0 else None
    x = np.where(rng.random(len(x)) < 0.1, np.nan, x) if seed % 4 == 0 else x
    assert cuts(x, y, "cpu", weights=weights) == cuts(x, y, "numpy", weights=weights)


def test_the_plain_search_gives_way_when_cuts_peel_off_a_few_rows_each(monkeypatch):
    read, accepted_cut = [], mdl._Runs.accepted_cut
    monkeypatch.setattr(
        mdl._Runs,
        "accepted_cut",
        lambda runs, start, stop: read.append(stop - start) or accepted_cut(runs, start, stop),
    )
    x = np.arange(200_000)
    assert cuts(x, x // 40 % 2, "numpy") == (x[40::40] - 0.5).tolist()
    assert sum(read) <= mdl.MAX_READ
