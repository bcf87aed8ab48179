"""What is particular to the GPU: compiling, launching, addressing, and what a method spends."""

import importlib.machinery
import itertools
import math
import re
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from roughgpu.backends import dispatch
from roughgpu_kernels.common.item_bits import CandidateItemsets
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.comparing import Shape, primitive_answers
from roughgpu_kernels.cuda import source
from roughgpu_kernels.reference import NumpyBackend
from roughgpu_kernels.table import EncodedTable
from tests import emulator
from tests.helpers.generate import table_of


@pytest.mark.parametrize("architecture", [75, 80, 86, 89, 90, 100, 120])
def test_every_kernel_compiles_without_warnings_or_spills(architecture, lacking):
    if not importlib.machinery.PathFinder.find_spec("cupy"):
        lacking("compiling needs the cuda13 or cuda12 extra")
    command = [sys.executable, "-m", "tests.helpers.compile_kernels", f"sm_{architecture}"]
    report = subprocess.check_output(command, text=True)
    assert report.count("Compiling entry function") == len(source.instances())
    assert "warning" not in report
    assert set(re.findall(r"(\d+) bytes (?:stack frame|spill)", report)) == {"0"}


def test_the_check_of_first_use_launches_every_kernel_and_goes_round_its_loops(cupy, monkeypatch):
    from roughgpu.backends.gpu import trial
    from roughgpu_kernels.cuda import launch

    launched, shared, compiled = defaultdict(set), set(), launch._function

    def watched(instance, device):
        def run(grid, threads, *arguments, **options):
            launched[instance.partition("<")[0]].add(math.prod(grid + threads))
            if options["shared_mem"] > launch.DEFAULT_SHARED_BYTES:
                shared.add(instance.partition("<")[0])
            compiled(instance, device)(grid, threads, *arguments, **options)

        return run

    monkeypatch.setattr(launch, "_function", watched)
    assert trial.failures() == []
    assert launched.keys() == source.signatures().keys()
    assert launched["insert_keys"] >= {3 * 64}  # for 3,001 rows
    assert shared >= {"count_bins", "split_blocks"}


def test_a_grid_fills_the_device_once_unless_it_is_capped(driver, cupy):
    """The software driver has the 132 multiprocessors of an H100, and its shared memory."""
    from roughgpu_kernels.cuda.launch import Launcher, Tuning

    codes, launcher = cupy.zeros(16, np.uint8), Launcher(0, Tuning())
    assert launcher.plan("count_bins", codes) == (256, 132 * 8)
    assert launcher.plan("count_bins", codes, 200_000) == (1024, 132)
    assert Launcher(0, Tuning(max_blocks=3)).plan("count_bins", codes) == (256, 3)


def test_the_selftest_pairs_no_more_rows_as_its_tables_grow():
    tiles = []

    class Watched(NumpyBackend):
        def discernibility_sets(self, earlier, later, known):
            tiles.append(len(earlier) * len(later))

    for rows in 30_000, 60_000:
        list(primitive_answers(Watched(Shape("long", rows, (2, 3), 2).encoded(0)), 0))
    assert tiles[0] == tiles[1] < 5_000_000


def test_launches_are_checked(cupy):
    from roughgpu_kernels.cuda.launch import launch

    words = cupy.zeros(64, np.uint32)
    for arguments, error in [
        ((words, 1, cupy.zeros(64, np.int32)), TypeError),
        ((words, 1, words[::2]), TypeError),
        ((words, 1, np.zeros(64, np.uint32)), TypeError),
        ((words, 2**63, words), OverflowError),
        ((words, 1), ValueError),
    ]:
        with pytest.raises(error):
            launch("read_slots", (1, 1), 32, *arguments)
    for grid, threads, shared in ((1, 65_536), 32, 0), ((1, 1), 48, 0), ((1, 1), 32, 1 << 20):
        with pytest.raises(ValueError, match="cannot launch"):
            launch("read_slots", grid, threads, words, 1, words, shared_bytes=shared)


def test_offsets_past_32_bits(emulated):
    """The last of 70,000 columns starts 4.6 GB into the codes."""
    n_rows, last = 65_536, 69_999
    codes, is_second = emulator.sparse_zeros((last + 1, n_rows), np.uint8), np.arange(n_rows) == 1
    codes[last].set(is_second)
    classes = emulator.cupy.asarray(is_second, np.uint16)
    backend = emulated.CudaBackend(EncodedTable(n_rows, codes, (2,) * (last + 1), classes, 2))
    assert backend.class_counts([last])[0].tolist() == [[n_rows - 1, 0], [0, 1]]
    assert backend.pair_counts([[last]])[0].conflicts == 0
    tree = Tree.of_blocks([last], backend.sizes).grown(np.array([(last, 0, 0)] * 2))
    counts = backend.leaf_counts(tree, [last], by_class=False)
    assert counts[:, 0].tolist() == [[0, n_rows - 1, 0, 0], [0, 0, 1, 0]]
    rows, differences = backend.witnesses([], 2, 1)
    assert rows.tolist()[0] == [0, 1]
    assert differences[:, 0].nonzero()[0].tolist() == [last]


def spent(driver, work):
    """The driver's counts for some work, the launches of CuPy's own kernels included."""
    driver.restart_counts()
    work()
    return driver


@pytest.mark.parametrize(
    ("options", "launches", "waits", "kilobytes"),
    [
        ({"method": "resemblance"}, 90, 24, 230),
        ({"method": "rrcb", "lam": 1}, 270, 55, 230),
        ({"method": "entropy"}, 225, 58, 450),
    ],
)
def test_the_budget_of_a_reduction(driver, options, launches, waits, kilobytes):
    """Of the noisy planted table. The bytes are those of witnesses, and do not grow with rows."""
    table = table_of(*planted(10_000, noise=0.01))
    dispatch.load("cuda", table.encoded, rg.get_config())
    used = spent(driver, lambda: rg.reduce(table, backend="cuda", **options))
    assert used.launches <= launches
    assert used.waits <= waits
    assert used.bytes_to_host + used.bytes_to_device <= 1000 * kilobytes


def test_candidates_share_their_launches(driver):
    backend = dispatch.load("cuda", table_of(*planted(2000)).encoded, rg.get_config())
    works = [
        lambda: backend.class_counts(range(50)),
        lambda: backend.pair_counts([[a] for a in range(50)]),
        lambda: backend.partition([0, 1]).measure_splits(range(2, 50)),
        lambda: backend.leaf_counts(Tree.of_blocks([0, 1], backend.sizes), range(50)),
        lambda: backend.agreement(np.array([*itertools.combinations(range(9), 3)]), 2.0**40),
        lambda: backend.agreement(np.array([[*range(9), a] for a in range(9, 50)]), 2.0**40),
        lambda: backend.mask_counts(np.ones((2, 2000 // 64 + 1), np.uint64)),
    ]
    assert [(spent(driver, work).launches, driver.waits) for work in works] == [
        (1, 1),
        (2, 1),
        (5, 2),
        (2, 1),
        (2, 1),
        (10, 2),
        (1, 1),
    ]


def test_long_work_is_cut_into_short_launches(driver):
    """The host waits for each, so that Ctrl-C is heard between them."""
    from roughgpu_kernels.cuda.backend import CudaBackend, Tuning

    table = Shape("many-class", 6400, (3, 50), 100).encoded(0)
    backend = CudaBackend(table, Tuning(launch_words=2_000, launch_pairs=64_000))
    count = backend.supports(backend.item_bits(np.zeros(3, int), np.arange(3)))
    itemsets = CandidateItemsets.of(np.tile([0, 1], (200, 1)))  # of 2 items and 100 words each
    assert 20 <= spent(driver, lambda: count(itemsets)).launches == driver.waits <= 40
    n_pairs = 3 * 50 * 100 * 100  # each counter of the histogram with those of its block
    assert spent(driver, lambda: backend.pair_counts([[0, 1]])).waits == math.ceil(n_pairs / 64_000)
    backend = CudaBackend(table, Tuning(launch_words=2 * 6400))
    assert spent(driver, lambda: backend.agreement(np.zeros((6, 1), int), 2.0**40)).waits == 3
