"""Regions, clusters, ranks and folds move only what their results hold for each row."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

import roughgpu as rg
from roughgpu.approximations.api import region_sizes
from roughgpu.backends import dispatch
from roughgpu.evaluation.folds import Folds
from roughgpu.evaluation.on_device import DeviceFolds
from tests.helpers.generate import table_of

ROWS = 4000
N_ATTRIBUTES = 12
TABLE_BYTES = N_ATTRIBUTES + 2
"""For each row, its codes and its class."""


def arrays(n_rows):
    """Nearly all rows differ, and two attributes decide the class."""
    X = np.random.default_rng(0).integers(0, 6, (n_rows, N_ATTRIBUTES), np.uint8)
    return X, (X[:, 0] + X[:, 2]) % 3


def with_floats(X, n_columns=2):
    X = X.astype(np.float32)
    X[:, -n_columns:] = np.random.default_rng(1).random((len(X), n_columns))
    return X


@pytest.fixture
def traffic(driver, cupy):
    """Gives the bytes that some work fetches and uploads for each further row of its table."""
    dispatch.require("cuda")

    def measure(work, side="device", change=lambda X: X, **options):
        totals = []
        for X, y in arrays(ROWS), arrays(2 * ROWS):
            X = change(X)
            table = table_of(cupy.asarray(X) if side == "device" else X, y, **options)
            driver.restart_counts()
            with rg.config_context(backend="cuda"):
                work(table)
            totals.append([driver.bytes_to_host, driver.bytes_to_device])
        return tuple(np.diff(totals, axis=0)[0] / ROWS)

    return measure


def about(fetched, uploaded):
    return pytest.approx((fetched, uploaded), abs=0.1)


@pytest.mark.parametrize(
    ("side", "attributes", "fetched"),
    [
        ("device", ["x0", "x1"], 1),
        ("device", None, 1 + 2 + N_ATTRIBUTES),  # each row is a block, with its counts and codes
        ("host", ["x0", "x1"], 1),
        ("host", None, 1 + 2),
    ],
)
def test_regions_fetch_a_byte_a_row_and_the_representatives(traffic, side, attributes, fetched):
    moved = traffic(lambda table: rg.regions(table, 0, attributes), side)
    assert moved == about(fetched, TABLE_BYTES if side == "host" else 0)


def test_a_set_of_rows_goes_up_as_a_byte_a_row(traffic):
    assert traffic(lambda table: rg.regions(table, [1, 5], "x0")) == about(1, 1)


def test_sizes_of_approximations_move_no_rows(traffic):
    assert traffic(lambda table: region_sizes(table, None)) == about(0, 0)


def test_clusters_fetch_their_labels(traffic):
    assert traffic(lambda table: rg.cluster(table, 4)) == about(1, 0)


@pytest.mark.parametrize("few_values", [20, 0])
def test_choosing_a_clustering_attribute_moves_no_rows(traffic, monkeypatch, few_values):
    monkeypatch.setattr("roughgpu.clustering.overlaps.FEW_VALUES", few_values)
    assert traffic(rg.clustering_attribute, change=lambda X: X[:, :4]) == about(0, 0)


def test_overlaps_by_blocks_move_no_rows(traffic, monkeypatch):
    monkeypatch.setattr("roughgpu.clustering.overlaps.FEW_VALUES", 0)
    monkeypatch.setattr("roughgpu.clustering.overlaps.MATRIX_ENTRIES", 1)
    assert traffic(rg.clustering_attribute, change=lambda X: X[:, :3]) == about(0, 0)


@pytest.mark.parametrize("method", ["association", "info_gain", "gain_ratio", "gini", "cmim"])
def test_rankers_move_no_rows(traffic, method):
    assert traffic(lambda t: rg.rank_attributes(t, method), change=lambda X: X[:, :4]) == about(
        0, 0
    )


def evaluate(table, **options):
    options = {"method": "info_gain", "n_attributes": 2, "folds": 3} | options
    return rg.evaluate(table, classifiers="naive_bayes", fidelity=False, **options)


def test_a_table_comes_back_once_and_its_folds_go_up_once(traffic):
    assert traffic(evaluate) == about(TABLE_BYTES, 1)


def test_a_table_comes_back_once_to_be_tested_on_other_rows(traffic):
    moved = traffic(lambda table: evaluate(table, folds=None, test=arrays(10)))
    assert moved == about(TABLE_BYTES, 0)


def test_a_host_table_goes_up_once_for_all_folds(traffic):
    assert traffic(evaluate, "host") == about(0, TABLE_BYTES + 1)


def test_of_a_host_table_only_the_columns_with_new_bins_go_up_again(traffic):
    assert traffic(evaluate, "host", with_floats) == about(0, TABLE_BYTES + 1 + 3 * 2)


def test_bins_are_cut_again_on_the_device(traffic):
    """The two raw columns, of four bytes a cell, travel once each way.

    The counts of their ranges come back too, and grow a little with the rows.
    """
    fetched, uploaded = traffic(evaluate, "device", with_floats)
    assert fetched < TABLE_BYTES + 8 + 2
    assert uploaded == pytest.approx(1 + 8, abs=0.2)


def awkward_table(cupy, seed):
    """With gaps, a class of one row, and by the seed weights and another way to bin."""
    rng = np.random.default_rng(seed)
    X, y = arrays(150)
    X, y[7] = with_floats(X[:, :5]), 3
    X[:, -1] *= 1e-41 if seed == 3 else 1  # which CuPy's kernels take for 0
    X[rng.random(X.shape) < 0.05] = np.nan
    weights = rng.integers(1, 4, len(y)) * (np.arange(len(y)) != 3) if seed % 2 else None
    options = {
        "on_missing": ["fill", "keep", "drop"][seed % 3],
        "discretize": ["auto", "width", "mdl", "quantile"][seed % 4],
    }
    return table_of(cupy.asarray(X) if seed < 5 else X, y, weights=weights, **options)


@pytest.mark.parametrize("seed", range(8))
def test_the_device_has_the_training_rows_of_the_host(cupy, seed):
    table, split_weights = awkward_table(cupy, seed), seed % 4 == 3
    table = pickle.loads(pickle.dumps(table)) if seed == 7 else table
    with rg.config_context(backend="numpy"):
        expected = list(Folds(table, 3, np.random.default_rng(seed), split_weights))
    rg.core(table, backend="cuda")
    folds = Folds(table, 3, np.random.default_rng(seed), split_weights)
    for fold, on_host in zip(folds, expected, strict=True):
        there, here = fold.resident.encoded, on_host.training.encoded
        assert there.on_device
        assert not on_host.resident.encoded.on_device
        assert fold.resident.domains == on_host.training.domains
        assert (there.sizes, there.n_classes) == (here.sizes, here.n_classes)
        rows = there.host_weights() > 0
        assert there.host_weights()[rows].tolist() == here.host_weights().tolist()
        for a in range(len(here.sizes) + 1):
            assert there.host_column(a)[rows].tolist() == here.host_column(a).tolist()
        assert fold.test_codes.tolist() == on_host.test_codes.tolist()


def outcome(evaluation):
    selections = evaluation.selections.values()
    return [(s.by_fold, s.scores["naive_bayes"].by_fold) for s in selections]


@pytest.mark.parametrize("seed", range(2))
def test_a_seed_gives_the_scores_of_the_host(cupy, seed):
    table = awkward_table(cupy, seed)
    options = {"method": ["auto", "entropy", "cmim"], "rng": seed}
    on_host, on_device = (evaluate(table, backend=b, **options) for b in ("numpy", "cuda"))
    assert outcome(on_device) == outcome(on_host)


def test_folds_are_made_on_the_host_if_the_device_has_no_room(cupy, monkeypatch):
    table = awkward_table(cupy, 0)
    expected = evaluate(table, backend="cuda")
    monkeypatch.setattr(DeviceFolds, "_room", lambda _: 2**60)
    assert not next(iter(Folds(table, 3, np.random.default_rng(0)))).resident.encoded.on_device
    assert outcome(evaluate(table, backend="cuda")) == outcome(expected)


@pytest.mark.parametrize(
    "work",
    [
        lambda table: rg.regions(table, range(100), beta=0.8),
        lambda table: region_sizes(table, None, Fraction(4, 5)),
    ],
)
def test_approximations_fit_in_their_bounds_if_all_rows_differ(just_enough, work):
    X, y = arrays(150_000)
    work(table_of(X, y, weights=1 + y))
    assert just_enough


def test_a_fold_with_new_bins_fits_in_its_bound(just_enough, cupy):
    X, y = arrays(20_000)
    table = table_of(cupy.asarray(with_floats(X[:, :3])), y, weights=1 + y)
    assert next(iter(Folds(table, 3, np.random.default_rng(0)))).resident.encoded.on_device
    assert just_enough
