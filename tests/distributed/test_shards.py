"""Counts and reducts over several worker processes are those of the table in one piece."""

import itertools
import pickle
from dataclasses import astuple, replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from tests.helpers.causes import assorted, two_causes

dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")


from roughgpu.distributed import (  # noqa: E402
    backend,
)
from roughgpu.distributed.table import ShardedTable  # noqa: E402
from roughgpu.distributed.tasks import Executor  # noqa: E402
from roughgpu_kernels.common import agreement, labels  # noqa: E402
from roughgpu_kernels.common.trees import NO_SPLIT, Tree  # noqa: E402
from roughgpu_kernels.comparing import Shape  # noqa: E402
from roughgpu_kernels.reference import NumpyBackend  # noqa: E402
from tests.helpers.shards import check_reduct, sample, split  # noqa: E402

METHODS = ["auto", "significant", "resemblance", "rrcb", "positive", "entropy", "granularity"]


@pytest.mark.parametrize("count", [1, 3, 7])
def test_reducts_on_worker_processes(cluster, count, monkeypatch):
    monkeypatch.setattr(backend, "SHARED_ROWS", 0)
    rng = np.random.default_rng(count)
    frame = pd.DataFrame(rng.integers(0, 2, (150, 4))).add_prefix("a").assign(z=rng.random(150))
    frame = frame.assign(y=(frame.a0 ^ frame.a2) + (rng.random(150) < 0.1)).sort_values("y")
    frame.iloc[-1, 1] = 7
    sharded, whole = (
        rg.DecisionTable.from_dask(split(frame, count), bins=2),
        rg.DecisionTable.from_frame(frame, bins=2),
    )
    for method in METHODS:
        check_reduct(sharded, whole, method)
    assert rg.core(sharded) == rg.core(whole)
    assert any(cluster.has_what().values())


@pytest.mark.parametrize(("noise", "taken"), [(0, "resemblance"), (0.1, "significant")])
def test_auto_takes_what_it_does_in_one_piece(here, noise, taken):
    frame = two_causes(noise).sort_values("y")
    sharded = rg.DecisionTable.from_dask(split(frame, 3))
    reduct = rg.reduce(sharded)
    assert (reduct.method, sorted(reduct)) == (taken, ["x2", "x7"])
    for options in {}, {"level": 0.001, "max_attributes": 1}:
        check_reduct(sharded, rg.DecisionTable.from_frame(frame), "auto", **options)


@pytest.mark.parametrize("count", [1, 3, 7])
@pytest.mark.parametrize("seed", [0, 7, 10])
def test_significant_reducts(here, seed, count, monkeypatch):
    monkeypatch.setattr(backend, "SHARED_ROWS", 0)
    frame, weights = assorted(seed, 260)
    frame = frame.assign(n=weights).sort_values("y")
    sharded = rg.DecisionTable.from_dask(split(frame, count), "y", weights="n")
    check_reduct(sharded, rg.DecisionTable.from_frame(frame, "y", weights="n"), "significant")


@pytest.mark.parametrize("seed", range(18))
def test_reducts_and_cores(here, seed, monkeypatch):
    monkeypatch.setattr(backend, "SHARED_ROWS", 0)
    monkeypatch.setattr(backend, "BUCKET_ROWS", 20)
    monkeypatch.setattr(labels, "LABELS_A_VIEW", [4, 1 << 16][seed % 2])
    frame, options = sample(seed, rows=10 + 2 * seed)
    sharded = rg.DecisionTable.from_dask(split(frame, seed % 4 + 2), **options)
    whole = rg.DecisionTable.from_frame(frame, **options)
    for method in METHODS:
        check_reduct(sharded, whole, method)
    check_reduct(sharded, whole, "resemblance", tolerance=0.1)
    for preserve in "discernibility", "entropy", "decision", "positive":
        assert rg.core(sharded, preserve=preserve) == rg.core(whole, preserve=preserve)


def test_every_workers_backend(here, backend):
    frame, options = sample(5, rows=40)
    whole = rg.DecisionTable.from_frame(frame, **options)
    check_reduct(rg.DecisionTable.from_dask(split(frame, 2), **options), whole, "entropy")


def in_shards(table, count):
    """The counts of an encoded table whose rows are in so many shards."""
    weights, executor = table.host_weights(), Executor.current(rg.get_config())
    by_shard = np.array_split(np.arange(table.n_rows), count)
    shards = [table.taken(rows, weights[rows]) for rows in by_shard]
    parts = [executor.call(partial(replace, shard)) for shard in shards]
    sharded = ShardedTable.of(executor, parts, table.sizes, table.n_classes)
    return backend.ShardedCounts(sharded, executor)


def check_counts(count, weight=1):
    table = Shape("", 400, (3, 2, 4, 5, 300), 3, skew=3, weighted=True).encoded(count)
    table = replace(table, weights=table.weights * np.uint32(weight))
    sharded, whole = in_shards(table, count), NumpyBackend(table)
    tree = Tree.of_blocks([1], table.sizes).grown(np.array([(4, 0, 20), NO_SPLIT]))
    for by_class in True, False:
        counts = (rows.leaf_counts(tree, [3, 0, 4], by_class) for rows in (sharded, whole))
        np.testing.assert_array_equal(*counts, strict=True)
    scale = agreement.fixed_point_scale(sum(whole.class_sizes))
    for length, step in (1, 1), (2, 2), (4, 37), (1, 9):
        tests = np.array([*itertools.product(range(5), repeat=length)])[step - 1 :: step]
        sums = (rows.agreement(tests, scale) for rows in (sharded, whole))
        np.testing.assert_array_equal(*sums, strict=True)
    np.testing.assert_equal(astuple(sharded.counts([0, 2])), astuple(whole.counts([0, 2])))


@pytest.mark.parametrize(("count", "weight"), [(1, 1), (3, 1), (4, 3_000_000)])
@pytest.mark.parametrize(
    "sizes",
    [
        {},
        {"TASK_BINS": 100, "SHARED_ROWS": 0},
        {"TASK_BINS": 0, "SHARED_ROWS": 0, "BUCKET_ROWS": 150},
    ],
    ids=["histograms", "small tasks", "small buckets"],
)
def test_leaf_counts_and_agreement_equal_those_in_one_piece(
    here, count, weight, sizes, monkeypatch
):
    for name, size in sizes.items():
        monkeypatch.setattr(backend, name, size)
    check_counts(count, weight)


def test_leaf_counts_and_agreement_on_worker_processes(cluster, monkeypatch):
    monkeypatch.setattr(backend, "TASK_BINS", 100)
    monkeypatch.setattr(backend, "SHARED_ROWS", 0)
    check_counts(3)


def test_leaf_counts_and_agreement_on_every_workers_backend(here, backend):
    check_counts(2)


def test_many_small_tests_of_agreement_share_their_tasks(here):
    sharded, tasks = in_shards(Shape("", 100, (3,) * 12, 2).encoded(0), 3), []
    with dask.callbacks.Callback(pretask=lambda key, *_: tasks.append(key)):
        sharded.agreement(np.array([*itertools.combinations(range(12), 3)]), 2.0**40)
    assert len(tasks) == 3 + 1


def test_a_witness_that_no_first_row_shows(here):
    """The shards are pure, and their first rows are equal."""
    frame = pd.DataFrame({"a": [0, 1, 0, 0], "y": [0, 0, 1, 1]})
    assert rg.reduce(rg.DecisionTable.from_dask(split(frame, 2))).attributes == ("a",)


def test_what_shards_cannot_do_is_refused(here):
    frame, _ = sample(0)
    table = rg.DecisionTable.from_dask(split(frame, 2))
    others = (
        rg.induce_rules,
        rg.all_reducts,
        rg.frequent_itemsets,
        rg.evaluate,
        rg.clustering_attribute,
    )
    for function in (*others, lambda table: rg.reduce(table, "discernibility")):
        with pytest.raises(rg.InputError, match="in one piece"):
            function(table)
    for make, message in [
        (lambda: pickle.dumps(table), "stays on its workers"),
        (lambda: rg.DecisionTable.from_dask(frame), "takes a Dask DataFrame"),
        (lambda: rg.DecisionTable.from_dask(split(frame[:0], 1)), "no rows"),
        (
            lambda: rg.DecisionTable.from_dask(split(frame.assign(n=-1), 2), weights="n"),
            "In partition .* negative",
        ),
        (lambda: rg.DecisionTable.from_dask(split(frame.assign(y=None), 2)), "is missing in"),
    ]:
        with pytest.raises(rg.InputError, match=message):
            make()


def test_what_we_start_listens_on_loopback_only(cluster):
    psutil = pytest.importorskip("psutil")
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [each for process in processes for each in process.net_connections("inet")]
    listening = [each.laddr.ip for each in sockets if each.status == "LISTEN"]
    assert len(listening) >= 3
    assert set(listening) == {"127.0.0.1"}


@pytest.mark.parametrize("seed", [0, 1])
def test_counts_after_a_search_for_witnesses_need_no_shuffle(here, seed, monkeypatch):
    monkeypatch.setattr(backend, "SHARED_ROWS", 0)
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 3, (200, 4)), columns=[*"abcn"])
    frame = frame.assign(y=(frame.a + frame.c) % 3)
    options = {"weights": "n"} if seed else {"ignore": "n"}
    table = rg.DecisionTable.from_dask(split(frame, 3), **options).encoded
    sharded = backend.ShardedCounts(table, Executor.current(rg.get_config())._replace(size=2))
    whole = NumpyBackend(rg.DecisionTable.from_frame(frame, **options).encoded)
    assert not len(sharded.witnesses([0, 2], table.n_rows, 1).rows)
    assert sharded.counts([0]).conflicts == whole.counts([0]).conflicts > 0
    monkeypatch.delattr(backend.ShardedCounts, "_buckets")
    np.testing.assert_equal(astuple(sharded.counts([2, 0])), astuple(whole.counts([0, 2])))
    assert sharded.class_sizes == whole.class_sizes
