"""The kernels over all pairs of rows: their machine code, their cache, and what ReliefF spends."""

import importlib.machinery
import math
import subprocess
import sys

import numpy as np
import pytest

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from roughgpu.backends import dispatch
from roughgpu_kernels.common import bitsets, pair_bounds
from roughgpu_kernels.common.distances import ValueDistances
from roughgpu_kernels.comparing import Shape
from roughgpu_kernels.reference import NumpyBackend
from tests.helpers import sass
from tests.helpers.generate import table_of

ATTRIBUTES = 50


def test_the_kernels_compile_for_the_oldest_device(lacking):
    if not importlib.machinery.PathFinder.find_spec("numba_cuda"):
        lacking("compiling needs the cuda13 or cuda12 extra")
    command = [sys.executable, "-m", "tests.helpers.compile_all_pairs"]
    assert subprocess.check_output(command, text=True).count(".visible .entry") == 7


def on_device(table):
    return dispatch.load("cuda", table, rg.get_config())


def compiled_for_hopper(name, n_values):
    """The machine code that a table of 50 attributes runs, and the bit planes of that table."""
    from roughgpu_kernels.cuda import all_pairs

    table = Shape("small", 20, (n_values,) * ATTRIBUTES, 4).encoded(0)
    backend, everything = on_device(table), np.arange(ATTRIBUTES)
    backend.relieff_neighbours(3)(everything[:2])
    backend.discernibility_sets(range(9), range(20), bitsets.empty(ATTRIBUTES))
    gaps = np.ones((1, sum(table.sizes)))
    backend.vdm_moments(ValueDistances(0, gaps, everything, n_values * everything, 1, (0, 0)))
    _, n_words, n_planes, _ = pair_bounds.planes_shape(table, 1)
    assert n_words == 1
    return sass.machine_code(getattr(all_pairs, name)), n_planes


def plane_loop(kernel):
    """The loop over the planes, and how many a round of it takes for a lane's pairs.

    A plane takes a read for each of their rows, and an XOR with OR for each half of a pair's word.
    """
    from roughgpu_kernels.cuda.pair_kernels import PAIRS, SIDE

    (loop,) = (
        loop
        for loop in kernel.nested()
        if not loop.inner and loop.count("LDG") >= 2 * SIDE and loop.count("LOP3") >= 2 * PAIRS
    )
    n_planes = loop.count("LOP3") // (2 * PAIRS)
    assert loop.count("LDG.E.64") == 2 * SIDE * n_planes
    return loop, n_planes


@pytest.mark.parametrize("n_values", [8, 256])
@pytest.mark.parametrize(
    ("name", "most"),
    [("_count_distances", 50), ("_weigh_neighbours", 50), ("_list_differences", 80)],
)
def test_instructions_a_pair(driver, name, most, n_values):
    """All of the loops round that over the planes count, whether or not a branch skips a part.

    Their other inner loops are for near rows and new sets, which are few, and for known sets.
    """
    from roughgpu_kernels.cuda.pair_kernels import PAIRS

    kernel, n_planes = compiled_for_hopper(name, n_values)
    planes, planes_a_round = plane_loop(kernel)
    outer = [loop for loop in kernel.nested() if any(planes is part for part in loop.nested()[1:])]
    if name != "_list_differences":  # where a lane starts once for a long run of strips
        outer = outer[1:]
    assert len(outer) == 2
    total = sum(len(loop.direct) for loop in outer)
    total += len(planes.direct) * math.ceil(n_planes / planes_a_round)
    assert total / PAIRS <= most
    assert not any(loop.count("LDL") + loop.count("STL") for loop in kernel.nested())


def test_instructions_a_pair_for_each_known_set(driver):
    from roughgpu_kernels.cuda.pair_kernels import PAIRS

    kernel, _ = compiled_for_hopper("_list_differences", 8)
    planes, _ = plane_loop(kernel)
    (words,) = (loop for loop in kernel.nested() if any(planes is part for part in loop.inner))
    (known,) = (loop for loop in words.inner if loop is not planes)
    assert len(known.direct) / known.count("LDG.E.64") / PAIRS <= 6


def test_instructions_a_pair_for_vdm(driver):
    """A round over the attributes adds a gap at each DADD, and a round of the rest takes a pair.

    Most of the rest is two square roots, exponentials and reciprocals, in double precision.
    """
    from roughgpu_kernels.cuda.sum_kernels import ROWS_TOGETHER

    kernel, _ = compiled_for_hopper("_sum_powers", 256)
    jobs = max(kernel.inner, key=lambda loop: len(loop.inner))
    gaps = [len(loop.direct) / loop.count("DADD") for loop in jobs.inner if not loop.count("MUFU")]
    rest = [
        len(loop.direct) / loop.count("RSQ64H") * 2 for loop in jobs.inner if loop.count("MUFU")
    ]
    assert len(jobs.direct) / ROWS_TOGETHER + ATTRIBUTES * max(gaps) + max(rest) <= 480


def test_relieff_brings_back_nothing_for_a_query(driver):
    table = table_of(*planted(2500))
    backend = on_device(table.encoded)
    neighbours, factors = backend.relieff_neighbours(10), np.full((2500, 4), 0.25)
    neighbours(np.arange(1))
    driver.restart_counts()
    neighbours(np.arange(2500)).score_sums(factors, np.ones(2500, np.int64))
    assert (driver.launches, driver.waits) == (8, 2)  # none of which packs the table again
    assert driver.bytes_to_host == 2 * 8 * ATTRIBUTES


def test_relieff_of_a_sample_brings_back_nothing_for_a_row(driver):
    table = table_of(*planted(20_000))
    on_device(table.encoded)
    driver.restart_counts()
    rg.rank_attributes(table, "relieff", sample=30, backend="cuda")
    assert driver.bytes_to_host < table.n_rows


def test_few_pairs_are_counted_even_if_the_rows_are_sorted_by_class(cupy, monkeypatch):
    from roughgpu_kernels.cuda import all_pairs

    histograms, launch = [], all_pairs.launch

    def watched(kernel, n_threads, *arguments, **options):
        launch(kernel, n_threads, *arguments, **options)
        if kernel is all_pairs._count_distances:
            histograms.append(arguments[-1])

    monkeypatch.setattr(all_pairs, "launch", watched)
    X, y = planted(100_000)
    table, rows = table_of(X[y.argsort()], np.sort(y)).encoded, np.arange(0, 100_000, 25_001)
    diffs, expected = (
        b.relieff_neighbours(10)(rows) for b in (on_device(table), NumpyBackend(table))
    )
    np.testing.assert_array_equal(diffs.numerators.get(), expected.numerators)
    assert histograms[-1].get().sum() < len(rows) * table.n_rows // 30


@pytest.mark.parametrize("sizes", [(3, 4), (2,) * 130, (300,) * 9])
def test_scores_agree_to_the_last_bit(cupy, sizes):
    table, rng = (
        Shape("tied", 400, sizes, 11, 3, weighted=True).encoded(0),
        np.random.default_rng(0),
    )
    rows = np.flatnonzero(table.weights)[:140]
    factors, weights = rng.uniform(-0.1, 0.1, (140, 11)), rng.integers(1, 10**6, 140)
    sums, expected = (
        backend.relieff_neighbours(7)(rows).score_sums(factors, weights)
        for backend in (on_device(table), NumpyBackend(table))
    )
    np.testing.assert_array_equal(sums, expected, strict=True)


def test_known_sets_within_and_across_words_in_a_tile_off_the_panels(cupy):
    table = Shape("wide", 500, (3,) * 140, 3, skew=5).encoded(0)
    known = bitsets.packed(bitsets.members_of([{1, 70}, {130, 131}, {5, 6}, {64, 99, 139}], 140))
    tile = range(101, 263), range(250, 419), known
    expected = NumpyBackend(table).discernibility_sets(*tile)
    np.testing.assert_array_equal(on_device(table).discernibility_sets(*tile), expected)
    assert 0 < len(expected) < len(NumpyBackend(table).discernibility_sets(*tile[:2], known[:0]))


def test_a_kernel_is_compiled_once_and_again_if_its_files_are_damaged(cupy, tmp_path):
    from roughgpu_kernels.cuda import all_pairs

    (path := tmp_path / "marking.py").write_text("def mark(marks):\n    marks[0] = 7\n")

    def n_compilations():
        names = {"__name__": __name__}
        exec(compile(path.read_text(), path, "exec"), names)
        with all_pairs.compiling():
            (kernel := all_pairs.cached(names["mark"])).compile("(int32[::1],)")
        return sum(kernel.stats.cache_misses.values())

    assert [n_compilations(), n_compilations()] == [1, 0]
    (stored,) = tmp_path.rglob("*.nbc")
    stored.write_bytes(stored.read_bytes().replace(b"\x7fELF", b"\x7fELK"))
    assert [n_compilations(), n_compilations()] == [1, 0]
