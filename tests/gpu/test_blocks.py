"""Rows that are settled are not hashed, and many subsets or candidates share their launches."""

from dataclasses import astuple, replace

import numpy as np
import pytest

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from roughgpu.backends import dispatch
from roughgpu_kernels.comparing import Shape
from roughgpu_kernels.cuda import source
from roughgpu_kernels.reference import NumpyBackend
from tests.helpers.generate import table_of

N_ROWS = 20_000


@pytest.fixture
def launches(driver, monkeypatch):
    """The name and the arguments of each launch of our kernels, after the check of first use."""
    from roughgpu_kernels.cuda import launch

    dispatch.require("cuda")
    log, compiled = [], launch._function

    def watched(instance, device):
        kernel = instance.partition("<")[0]

        def run(grid, threads, arguments, **options):
            names = (parameter.name for parameter in source.signatures()[kernel])
            named = zip(names, arguments, strict=True)
            log.append((kernel, {name: value for name, value in named if np.isscalar(value)}))
            compiled(instance, device)(grid, threads, arguments, **options)

        return run

    monkeypatch.setattr(launch, "_function", watched)
    return log


def hashed_rows(launches):
    return sum(arguments["n_rows"] for kernel, arguments in launches if kernel == "insert_keys")


def on_both(table, **tuning):
    from roughgpu_kernels.cuda.backend import CudaBackend, Tuning

    return CudaBackend(table, Tuning(**tuning)), NumpyBackend(table)


@pytest.mark.parametrize(
    ("options", "passes"), [({"method": "entropy"}, 5), ({"method": "rrcb", "lam": 1}, 9)]
)
def test_the_rows_that_a_reduction_hashes(launches, options, passes):
    """To hash every row in every stage would take over 25 and over 45 passes."""
    rg.reduce(table_of(*planted(N_ROWS, noise=0.01)), backend="cuda", **options)
    assert 0 < hashed_rows(launches) <= passes * N_ROWS


def test_lone_rows_leave_before_the_first_stage_and_only_dissenters_make_groups(launches):
    cuda, numpy = on_both(table_of(*planted(N_ROWS, noise=0.01)).encoded)
    assert astuple(cuda.counts(range(50)))[2:] == astuple(numpy.counts(range(50)))[2:]
    assert hashed_rows(launches) < N_ROWS / 5


def test_a_check_that_passes_hashes_nothing_and_waits_once(driver, launches):
    cuda, _ = on_both(table_of(*planted(N_ROWS)).encoded)
    driver.restart_counts()
    assert not len(cuda.witnesses(range(0, 48, 6), N_ROWS, 512).rows)
    assert (driver.launches, driver.waits, hashed_rows(launches)) == (3, 1, 0)


def test_refining_hashes_nothing_and_makes_no_launch_for_each_candidate(driver, launches):
    """The blocks go from one to thousands, whose counters would outnumber the rows."""
    cuda, numpy = on_both(Shape("even", 3000, (4,) * 24, 4).encoded(0))
    partition, expected = cuda.partition([]), numpy.partition([])
    for a in range(2, 9):
        partition, expected = partition.refine(a), expected.refine(a)
        driver.restart_counts()
        assert partition.measure_splits(range(24)) == expected.measure_splits(range(24))
        assert driver.launches <= 10
        assert driver.waits == 2
        driver.restart_counts()
        sums = partition.agreement(np.arange(24), 2.0**40)
        assert sums.tolist() == expected.agreement(np.arange(24), 2.0**40).tolist()
        assert driver.waits == 1  # so the blocks were not numbered again
    assert hashed_rows(launches) == 0


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("share_rows", [1, 7, 64])
def test_a_huge_block_among_small_ones_is_shared_out(emulated, monkeypatch, share_rows, weighted):
    """Over half of the rows are in one block, and the tiles hold 2 to 4 of the others."""
    table = Shape("skewed", 1200, (200, 2, 3, 4), 2, skew=9, weighted=weighted).encoded(0)
    table = replace(table, classes=(np.arange(1200) // 4 % 2).astype(np.uint16))
    tuning = emulated.Tuning(threads=32, shared_bytes=64, histogram_bins=0, share_rows=share_rows)
    tiles, grids = emulated.split_in_tiles.__globals__, []

    def watched(kernel, grid, *arguments, launch=tiles["launch"], **options):
        grids.append(grid)
        launch(kernel, grid, *arguments, **options)

    monkeypatch.setitem(tiles, "launch", watched)
    partition = emulated.CudaBackend(table, tuning).partition([0])
    expected, candidates = NumpyBackend(table).partition([0]), np.arange(1, 4)
    assert partition.measure_splits([1, 2, 3]) == expected.measure_splits([1, 2, 3])
    sums = partition.agreement(candidates, 2.0**40)
    assert sums.tolist() == expected.agreement(candidates, 2.0**40).tolist()
    assert min(n_shares for _, n_shares in grids) > 1


@pytest.mark.parametrize("max_shared_bytes", [4000, 1 << 20])
def test_many_subsets_are_checked_in_one_launch(driver, max_shared_bytes):
    """With little shared memory, several thread blocks share each subset."""
    cuda, numpy = on_both(table_of(*planted(1500)).encoded, max_shared_bytes=max_shared_bytes)
    members = np.random.default_rng(0).random((60, 50)) < 0.25
    driver.restart_counts()
    verdicts = cuda.suffice(members).tolist()
    assert (driver.launches, driver.waits) == (1, 1)
    assert verdicts == numpy.suffice(members).tolist()
    assert set(verdicts) == {False, True}


def test_a_subset_may_take_all_the_shared_memory_of_a_block(launches):
    cuda, numpy = on_both(table_of(*planted(40_000)).encoded)
    members = np.arange(50) % np.array([[6], [12]]) == 0
    assert cuda.suffice(members).tolist() == numpy.suffice(members).tolist() == [True, False]
    assert [arguments["n_slots"] for _, arguments in launches] == [227 * 1024 // 4]


def test_busy_counters_stay_in_shared_memory_past_its_usual_share(emulated):
    table = Shape("even", 4000, (25, 2), 4).encoded(0)
    cuda = emulated.CudaBackend(table, emulated.Tuning(threads=32, shared_bytes=96))
    assert cuda._launcher.shared_size(100, 4, table.n_rows) == 100
    assert cuda._launcher.shared_size(100, 4, table.n_rows // 2) == 96 // 4
    assert np.array_equal(cuda.class_counts([0]), NumpyBackend(table).class_counts([0]))
