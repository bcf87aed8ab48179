"""What a GPU is asked for suffices, and what it is given comes back."""

import gc
from contextlib import contextmanager
from functools import cache
from operator import methodcaller

import numpy as np
import pytest

import roughgpu as rg
from asv_benchmarks.benchmarks import tables
from roughgpu.backends import dispatch
from roughgpu.backends.costs import Work
from roughgpu.backends.gpu import residence
from roughgpu.reducts.incremental import resuming
from roughgpu_kernels.common import labels, memory_bounds
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.table import EncodedTable, pad
from tests.helpers.generate import table_of


def test_a_table_goes_to_the_device_once_and_pins_no_copy(driver, pool):
    table, pinned = table_of(*tables.planted(700_000)), driver.pinned
    driver.restart_counts()
    dispatch.load("cuda", table.encoded, rg.get_config())
    assert driver.bytes_to_device > table.encoded.nbytes > 32e6
    driver.restart_counts()
    rg.regions(table, 0, attributes="x0", backend="cuda")
    assert driver.bytes_to_device < table.encoded.nbytes // 100
    del table
    assert driver.pinned - pinned < 300_000


def test_nothing_else_that_grows_with_the_rows_is_pinned(driver, pool, cupy):
    X, y = tables.planted(300_000)
    X, weights = X[:, :2].astype(np.float32), 1 + y
    X[::7] = np.nan
    on_device = cupy.asarray(X)
    cupy.get_default_pinned_memory_pool().free_all_blocks()
    pinned = driver.pinned
    table = table_of(on_device, y, weights=weights, on_missing="drop")
    rg.reduce(table, "positive"), rg.frequent_itemsets(table), rg.cluster(table, 3)
    assert driver.pinned - pinned < 300_000


@pytest.mark.parametrize("is_built_there", [False, True])
def test_device_memory_leaves_with_the_table(pool, cupy, is_built_there):
    X, y = tables.planted(50_000, noise=0.01)
    X = cupy.asarray(X[:, :12]) if is_built_there else X
    before, table = pool.total_bytes(), table_of(X, y)
    rg.reduce(table, backend="cuda")
    assert pool.total_bytes() > before + table.encoded.nbytes
    gc.disable()  # the memory must not wait for the collector
    try:
        del table
        assert pool.total_bytes() == before
    finally:
        gc.enable()


def test_collapsing_shares_the_codes_if_no_rows_merge(cupy):
    backend = dispatch.load("cuda", table_of(*tables.planted(100)).encoded, rg.get_config())
    assert backend.collapse(range(50)).table.codes is backend.table.codes
    assert backend.collapse([0]).table.n_rows <= 8


@cache
def arrays_of(kind):
    """``X``, ``y`` and weights. Each kind makes another part of the bound the largest."""
    rng = np.random.default_rng(0)
    X, y = tables.planted(6000, noise=0.01)
    match kind:
        case "all rows differ":
            return X, y, None
        case "one row repeats":  # so that a collapsed copy is as large as it can be
            return X[[*range(5999), 0]], y[[*range(5999), 0]], rng.integers(1, 200, 6000)
        case "half the rows repeat":
            return (
                np.tile(X[:2900], (2, 1)),
                tables.with_noise(np.tile(y[:2900], 2), rng, 0.01),
                None,
            )
        case "many classes and values":
            return rng.integers(0, [1500, 40, 5, 3], (3000, 4)), rng.integers(0, 150, 3000), None


METHODS = {
    "resemblance": lambda table: rg.reduce(table, "resemblance", tolerance=0.01),
    "rrcb": lambda table: rg.reduce(table, "rrcb", lam=1),
    "entropy": lambda table: rg.reduce(table, "entropy"),
    "positive": lambda table: rg.reduce(table, "positive"),
    "core": lambda table: rg.core(table, preserve="decision"),
    "all reducts": lambda table: rg.all_reducts(table, limit=3),
    "regions": lambda table: rg.regions(table, 0),
    "rules": lambda table: rg.induce_rules(
        table, attributes=table.attributes[2:4], kind="possible"
    ),
    "pruned rules": lambda table: rg.induce_rules(
        table, "pruned", attributes=table.attributes[2:4]
    ),
    "clustering attribute": lambda table: rg.clustering_attribute(table),
    "cluster": lambda table: rg.cluster(table, 9),
    "itemsets": lambda table: rg.frequent_itemsets(table, 0.15),
    "association rules": lambda table: rg.association_rules(table, 0.15, 0.4, kind="closed"),
    "gain": lambda table: rg.rank_attributes(table, "info_gain"),
    "cmim": lambda table: rg.rank_attributes(table, "cmim"),
    "relieff": lambda table: rg.rank_attributes(table, "relieff", sample=20),
}
ON_FEW_ROWS = {
    "auto": rg.reduce,
    "significant": lambda table: rg.reduce(table, "significant"),
    "fractional weights": lambda table: rg.ReductSelector().fit(
        table.to_frame().iloc[:, : len(table.attributes)],
        table.encoded.host_classes(),
        np.linspace(0.5, 1, table.n_rows),
    ),
    "discernibility": lambda table: rg.reduce(table, "discernibility"),
    "discernibility function": rg.discernibility_function,
    "shortest reduct": rg.shortest_reduct,
    "dynamic reducts": lambda table: rg.dynamic_reducts(table, per_level=1, preserve="positive"),
    "bireducts": lambda table: rg.bireducts(table, 2),
    "all rules": lambda table: rg.induce_rules(table, "lem2"),
    "local rules": lambda table: rg.induce_rules(table, "local"),
    "local reducts": lambda table: rg.local_reducts(table, 1),
    "all local rules": lambda table: rg.induce_rules(table, "local", exhaustive=True, max_length=2),
    "short pruned rules": lambda table: rg.induce_rules(table, "pruned", max_length=2),
    "relieff of all": lambda table: rg.rank_attributes(table, "relieff"),
    "fidelity": lambda table: rg.fidelity(table, table.attributes[:1]),
    "baskets": lambda table: rg.frequent_itemsets([range(n % 9) for n in range(50_000)], 0.2),
}
KINDS = ["all rows differ", "one row repeats", "half the rows repeat", "many classes and values"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", [*METHODS, *ON_FEW_ROWS])
def test_each_method_fits_in_what_its_check_asks_for(just_enough, method, kind):
    X, y, weights = arrays_of(kind)
    if method in ON_FEW_ROWS:
        X, y, weights = X[::20, :7], y[::20], None if weights is None else weights[::20]
    table = table_of(X, y, weights=weights, discretize="none", nominal="y")
    (METHODS | ON_FEW_ROWS)[method](table)
    assert just_enough


@pytest.mark.parametrize(
    ("n_rows", "tests"),
    [(160, [[2, 2, 1, 3]] * 400), (400_000, [[0, 2], [0, 3]]), (400_000, [[0, 1], [0, 1]])],
)
def test_agreement_fits_in_its_bound(just_enough, n_rows, tests):
    """By keys, by mixed blocks and by rows. Attribute 0 makes as many mixed blocks as can be."""
    rows = np.arange(n_rows)
    codes = np.array([rows // 2, rows, rows % 4, rows % 10], np.uint32)
    sizes = tuple((codes.max(axis=1) + 1).tolist())
    table = EncodedTable(len(rows), codes, sizes, pad(rows % 2, np.uint16), 2)
    ask = methodcaller("agreement", np.array(tests), 2.0**30)
    dispatch.run(ask, table, rg.get_config(), Work(room=memory_bounds.agreement(table)))
    assert just_enough


def test_leaf_counts_fit_in_their_bound(just_enough):
    table = table_of(*tables.planted(1000)).encoded
    tree = Tree.of_blocks(range(6), table.sizes)
    tree = tree.grown(np.tile([7, 0, 0], (tree.n_leaves, 1)))
    n_entries = sum(table.sizes) * table.n_classes * tree.n_leaves
    room = memory_bounds.leaf_counts(n_entries, len(tree.nodes))
    dispatch.run(
        methodcaller("leaf_counts", tree, range(50)), table, rg.get_config(), Work(room=room)
    )
    assert room > just_enough[0] / 2


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize(("n_rows", "n_values"), [(30_000, 30_000), (30_000, 200)])
def test_pruned_rules_fit_in_their_bound(just_enough, n_rows, n_values, class_weight):
    """One row repeats, so that the copy without equal rows is as large as it can be."""
    rows = np.arange(n_rows).clip(1)
    X = np.column_stack([rows % 2, rows % n_values, rows // n_values])
    table = table_of(X, rows % 2, nominal=["x1", "y"])
    assert len(rg.induce_rules(table, class_weight=class_weight)) == 1
    assert just_enough


@pytest.fixture
def leaving_nothing(pool, monkeypatch):
    """Makes a context whose device memory must come back without the garbage collector."""
    monkeypatch.setattr("roughgpu_kernels.cuda.memory.IDLE_BYTES", 0)

    @contextmanager
    def context():
        before = pool.total_bytes()
        gc.disable()
        try:
            yield
            assert pool.total_bytes() == before
        finally:
            gc.enable()

    return context


@pytest.mark.parametrize("method", [*METHODS, *ON_FEW_ROWS])
def test_no_method_keeps_device_memory_until_a_collection(leaving_nothing, method):
    X, y, _ = arrays_of("half the rows repeat")
    with leaving_nothing(), rg.config_context(backend="cuda"):
        (METHODS | ON_FEW_ROWS)[method](table_of(X[::20, :7], y[::20]))


WITHOUT_DECISION = {
    "resemblance": rg.reduce,
    "entropy": lambda table: rg.reduce(table, "entropy"),
    "core": rg.core,
    "is a key": lambda table: rg.is_reduct(table, None),
    "all keys": lambda table: rg.all_reducts(table, limit=3),
}


@pytest.mark.parametrize("kind", ["one row repeats", "half the rows repeat"])
@pytest.mark.parametrize("method", WITHOUT_DECISION)
def test_keys_fit_and_leave_nothing_on_the_device(
    just_enough, leaving_nothing, monkeypatch, method, kind
):
    monkeypatch.setattr(labels, "LABELS_A_VIEW", 100)  # so that a key needs two views of the table
    X, _, weights = arrays_of(kind)
    with leaving_nothing():
        WITHOUT_DECISION[method](table_of(X[:, :8], None, weights=weights))
    assert just_enough


@pytest.mark.parametrize("is_built_there", [False, True])
@pytest.mark.parametrize("method", ["resemblance", "significant", "key"])
def test_a_grown_table_is_checked_and_reduced_in_what_is_asked_for(
    just_enough, leaving_nothing, pool, cupy, monkeypatch, method, is_built_there
):
    monkeypatch.setattr(resuming, "MIN_ROWS", 0)
    monkeypatch.setattr(resuming, "SUMS_A_BYTE", 1000)
    X, y, weights = arrays_of("one row repeats")
    X, old, new = X[:, :8], slice(5000), slice(5000, None)
    classes = (None, None) if method == "key" else (y[old], y[new])
    method = "auto" if method == "key" else method

    def reduce_twice():
        move = cupy.asarray if is_built_there else np.asarray
        table = table_of(move(X[old]), classes[0], weights=weights[old])
        longer = table.append(X[new], classes[1], weights=weights[new])
        start = rg.reduce(table, method)
        assert start.check(longer).n_new == 1000
        resumed = rg.reduce(longer, method, start=start)
        pool.set_limit(size=0)
        assert resumed.attributes == rg.reduce(longer, method, backend="numpy").attributes
        return start, resumed

    with leaving_nothing():
        results = reduce_twice()
    assert [reduct.backend for reduct in results] == ["cuda", "cuda"]


def test_too_little_memory_to_append(pool, cupy):
    X, y, _ = arrays_of("all rows differ")
    table = table_of(cupy.asarray(X[:, :8]), y)
    pool.free_all_blocks()
    pool.set_limit(size=pool.total_bytes() + 2000)
    with pytest.raises(rg.BackendError, match="too little memory"):
        table.append(np.tile(X[:, :8], (20, 1)), np.tile(y, 20))


def test_resemblance_asks_for_little_more_than_the_table(just_enough):
    table = table_of(*tables.planted(60_000, noise=0.01))
    rg.reduce(table, "resemblance")
    assert just_enough[0] < table.encoded.nbytes + 56 * table.n_rows


@pytest.fixture
def table():
    return table_of(*tables.planted(1000))


def test_a_table_too_large_for_the_gpu(driver, pool, eager_auto, table):
    driver.capacity = driver.allocated[0] + 20_000_000
    driver.restart_counts()
    with pytest.raises(
        rg.BackendError, match=r"needs 32\.4 MB on the GPU, which has 20\.0 MB free"
    ):
        rg.reduce(table, "resemblance", backend="cuda")
    assert rg.reduce(table).backend == "cpu"
    assert driver.bytes_to_device == 0


def test_the_limit_of_cupys_pool_counts(pool, table):
    pool.set_limit(size=pool.total_bytes() + 20_000_000)
    with pytest.raises(rg.BackendError, match=r"which has 20\.0 MB free"):
        rg.reduce(table, backend="cuda")


def test_idle_memory_counts_as_free_unless_an_array_pins_it(driver, pool, cupy, table):
    driver.capacity = driver.allocated[0] + 50_000_000
    cupy.empty(40_000_000, np.uint8)
    pin = cupy.empty(1_000_000, np.uint8)  # which the pool cuts from that block
    with pytest.raises(rg.BackendError, match=r"which has 10\.0 MB free"):
        rg.reduce(table, backend="cuda")
    del pin
    assert rg.reduce(table, "resemblance", backend="cuda").backend == "cuda"


def test_short_memory_is_not_lost_between_arrays(pool, cupy, table):
    pool.set_limit(size=pool.total_bytes() + 50_000_000)

    def job(_):
        cupy.empty(30_000_000, np.uint8)
        small = cupy.empty(1_000_000, np.uint8)  # which the pool would cut from that block
        return small.size + cupy.empty(31_000_000, np.uint8).size

    assert dispatch.run(job, table.encoded, rg.get_config(backend="cuda")) == (32_000_000, "cuda")


def test_memory_that_runs_out_midway(pool, eager_auto, monkeypatch):
    table, before = table_of(*tables.planted(50_000)), pool.total_bytes()
    pool.set_limit(size=before + table.encoded.nbytes + 500_000)
    monkeypatch.setattr(residence, "needed_bytes", lambda *_: 0)
    with pytest.raises(rg.BackendError, match="ran out of memory during the work"):
        rg.reduce(table, backend="cuda")
    found = rg.reduce(table)
    assert (found.backend, found.proof) == ("cpu", rg.reduce(table, backend="numpy").proof)
    assert pool.total_bytes() == before


def test_too_little_memory_to_encode(pool, cupy):
    X = cupy.zeros((5000, 3), np.int64)
    pool.set_limit(size=pool.total_bytes() + 2000)
    with pytest.raises(rg.BackendError, match="too little memory"):
        table_of(X, None)
