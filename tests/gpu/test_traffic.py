"""Criteria, itemsets and samples do their work on the rows where the table is."""

from functools import partial

import numpy as np
import pytest

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import inconsistent
from roughgpu.association import items
from roughgpu.backends import dispatch
from roughgpu.reducts import witnesses
from roughgpu.reducts.criteria import Criterion
from tests.helpers.generate import table_of

N_ROWS = 60_000


def moved(driver, table, work):
    """The bytes that come back from the device, and that go to it, once the table is there."""
    dispatch.load("cuda", table.encoded, rg.get_config())
    driver.restart_counts()
    with rg.config_context(backend="cuda"):
        work(table)
    return driver.bytes_to_host, driver.bytes_to_device


@pytest.fixture
def few_witnesses(monkeypatch):
    """Their bytes do not grow with the rows, but on so short a table they would hide what does."""
    monkeypatch.setattr(witnesses, "WINDOWS", 4)


@pytest.fixture(scope="module")
def table():
    X, y = inconsistent(N_ROWS)
    return table_of(X[:, :48:4], y)


@pytest.mark.parametrize("preserve", ["positive", "decision", "entropy"])
def test_only_a_count_comes_back_from_labelling_blocks_that_are_mostly_mixed(driver, preserve):
    rng = np.random.default_rng(0)
    table = table_of(rng.integers(0, 5, (5000, 4)), rng.integers(0, 4, 5000))
    criterion = Criterion(dispatch.load("cuda", table.encoded, rg.get_config()))
    assert criterion.totals.positive < 500
    assert max(moved(driver, table, lambda _: criterion.backend.labelled(preserve))) < 100
    assert driver.waits <= 4


@pytest.mark.parametrize(
    "work",
    [
        partial(rg.reduce, method="positive"),
        partial(rg.reduce, method="entropy"),
        partial(rg.reduce, preserve="decision"),
        partial(rg.core, preserve="entropy"),
        rg.core,
    ],
)
def test_a_criterion_moves_under_a_byte_a_row(driver, few_witnesses, table, work):
    assert max(moved(driver, table, work)) < N_ROWS


@pytest.mark.parametrize("has_weights", [False, True])
@pytest.mark.parametrize("mine", [rg.frequent_itemsets, rg.association_rules])
def test_mining_moves_no_more_for_more_rows(driver, monkeypatch, mine, has_weights):
    """Equal rows are merged part of the way through."""
    monkeypatch.setattr(items, "MERGING_PAYS", 200)
    X, y = inconsistent(1000)

    def moved_for(n_copies):
        rows = np.tile(np.arange(1000), n_copies)
        table = table_of(X[rows, :5], y[rows], weights=1 + rows % 5 if has_weights else None)
        return moved(driver, table, partial(mine, min_support=0.05))

    assert moved_for(16) == pytest.approx(moved_for(1), abs=16)  # a number for each power of two


@pytest.mark.parametrize(
    ("n_copies", "merging_pays", "marked_rows"),
    [(1, 10, [256]), (1, 200, [256]), (2, 10, [256]), (2, 200, [512, 256])],
)
def test_bits_are_made_again_only_of_fewer_rows(
    cupy, monkeypatch, n_copies, merging_pays, marked_rows
):
    """There are 120 pairs of items to count, and then triples."""
    from roughgpu_kernels.cuda.backend import CudaBackend

    marked, item_bits = [], CudaBackend.item_bits

    def watched(backend, *arguments):
        marked.append(backend.table)
        return item_bits(backend, *arguments)

    monkeypatch.setattr(items, "MERGING_PAYS", merging_pays)
    monkeypatch.setattr(CudaBackend, "item_bits", watched)
    X = np.arange(256 * n_copies)[:, None] >> np.arange(8) & 1
    assert len(rg.frequent_itemsets(table_of(X, None), 0.1, backend="cuda")) == 576
    assert [table.n_rows for table in marked] == marked_rows
    assert (marked[-1].weights is None) == (n_copies == 1)


@pytest.mark.parametrize("preserve", ["discernibility", "positive"])
def test_a_sample_goes_to_the_device_as_bits(driver, few_witnesses, preserve):
    """Each of the two samples is sent twice: for its reducts and for its core."""
    X, y = inconsistent(N_ROWS)
    work = partial(rg.dynamic_reducts, levels=[0.5], per_level=2, preserve=preserve)
    to_host, to_device = moved(driver, table_of(X[:, :48:8], y), work)
    assert to_host < N_ROWS / 2
    assert to_device < 5 * N_ROWS / 8  # with room for the questions
