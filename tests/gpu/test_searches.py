"""Significant reducts and pruned rules leave the rows of a table on its device."""

import numpy as np
import pytest

import roughgpu as rg
from roughgpu.backends import dispatch
from roughgpu.reducts.observations import observed_rows
from roughgpu.rules.pruned.masks import stacked
from roughgpu.rules.pruned.training import Training
from tests.helpers.generate import table_of

SHORT, TIMES = 1000, 48
METHODS = {
    "significant": lambda table: rg.reduce(table, "significant"),
    "auto": rg.reduce,
    "rules": lambda table: rg.induce_rules(table, held_out=False, class_weight="balanced"),
}


def arrays(n_rows, is_weighted):
    """The class follows a number that has gaps, and a value."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random(n_rows), rng.integers(0, 3, (n_rows, 2))])
    X[::50, 0] = np.nan
    y = (X[:, 0] > 0.37) & (X[:, 1] != 1)
    return X, y, rng.integers(1, 4, n_rows) if is_weighted else None


def on_device(cupy, X, y, weights):
    weights = None if weights is None else cupy.asarray(weights)
    return table_of(cupy.asarray(X), cupy.asarray(y), weights=weights)


def moved_bytes(driver, method, table):
    driver.restart_counts()
    with rg.config_context(backend="cuda"):
        method(table)
    return driver.bytes_to_host + driver.bytes_to_device


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_the_bytes_do_not_grow_with_the_rows(driver, cupy, method, is_weighted):
    """The long table has copies of the short one, which a further column keeps from merging.

    The searches differ by a few steps. One column, or a mask for each step, would take far more.
    """
    X, y, weights = arrays(4 * SHORT, is_weighted)

    def repeated(n_copies):
        copies, rows = np.divmod(np.arange(n_copies * len(X)), len(X))
        shares = weights[rows] * TIMES // n_copies if is_weighted else None
        return on_device(cupy, np.c_[X[rows], (rows + copies) % 12], y[rows], shares)

    before, after = (moved_bytes(driver, METHODS[method], repeated(n)) for n in (1, TIMES))
    assert after - before < (TIMES - 1) * len(X) / 2


def test_the_held_out_fold_takes_a_byte_a_row_each_way(driver, cupy):
    tables = [on_device(cupy, *arrays(n * SHORT, True)) for n in (10, 90)]
    before, after = (moved_bytes(driver, rg.induce_rules, table) for table in tables)
    assert after - before < 3 * 80 * SHORT


@pytest.mark.parametrize(
    ("is_weighted", "options"),
    [(False, {}), (True, {"class_weight": {True: 2.5}, "min_confidence": 0.7})],
)
def test_the_rules_are_those_of_the_host(cupy, is_weighted, options):
    X, y, weights = arrays(2 * SHORT, is_weighted)
    y[::17] ^= True
    table = on_device(cupy, X, y, weights)
    expected = rg.induce_rules(table_of(X, y, weights=weights), backend="numpy", **options)
    assert any("x0" in rule.conditions for rule in expected)
    for backend in "cuda", "numpy":
        rules = rg.induce_rules(table, backend=backend, **options)
        assert rules.to_dict() == expected.to_dict() | {"backend": backend}


def test_each_step_of_growing_has_one_wait(driver):
    X = np.random.default_rng(0).integers(0, 2, (SHORT, 5))
    backend = dispatch.load("cuda", table_of(X, X.all(axis=1)).encoded, rg.get_config())
    training = Training(backend, np.zeros(5, int))
    masks = stacked([training.of_class(1), training.of_class(0)])
    driver.restart_counts()
    assert len(training.grower.grow(masks, 1, 5, 0)) == 5
    assert driver.waits == 1 + 5
    assert driver.launches <= 12 + 9 * 5


def test_fractional_weights_are_thinned_on_the_device(driver, cupy):
    rng = np.random.default_rng(0)
    X, y, weights = (rng.integers(0, 9, (5 * SHORT, *shape)) for shape in ([25], [], []))
    table = on_device(cupy, X, y, weights**3)
    driver.restart_counts()
    is_kept = observed_rows(table.encoded)
    assert driver.bytes_to_host + driver.bytes_to_device < 200
    expected = observed_rows(table_of(X, y, weights=weights**3).encoded)
    np.testing.assert_array_equal(is_kept.get(), expected)
