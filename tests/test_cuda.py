"""What is particular to the GPU: compiling, launching, addressing, and staying on the device."""

import gc
import importlib.machinery
import os
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from roughgpu import backends
from roughgpu_kernels.cuda import source
from roughgpu_kernels.encoded import EncodedTable, pad
from tests.generate import contents, random_arrays, table_of


@pytest.mark.parametrize("architecture", [75, 80, 86, 89, 90, 100, 120])
def test_every_kernel_compiles_without_warnings_or_spills(architecture, lacking):
    if not importlib.machinery.PathFinder.find_spec("cupy"):
        lacking("compiling needs the cuda13 or cuda12 extra")
    command = [sys.executable, "-m", "tests.compile_kernels", f"sm_{architecture}"]
    report = subprocess.check_output(command, text=True)
    assert report.count("Compiling entry function") == len(source.instances())
    assert "warning" not in report
    assert set(re.findall(r"(\d+) bytes (?:stack frame|spill)", report)) == {"0"}


def test_the_all_pairs_kernels_compile(lacking):
    if not importlib.machinery.PathFinder.find_spec("numba_cuda"):
        lacking("compiling needs the cuda13 or cuda12 extra")
    command = [sys.executable, "-m", "tests.compile_all_pairs"]
    real = {name: value for name, value in os.environ.items() if name != "NUMBA_ENABLE_CUDASIM"}
    assert subprocess.check_output(command, text=True, env=real).count(".visible .entry") == 24


def test_the_selftest_launches_every_kernel(cupy, monkeypatch):
    from roughgpu.selftest import selftest
    from roughgpu_kernels.cuda import launch

    launched, original = set(), launch._function
    monkeypatch.setattr(launch, "_function", lambda *a: launched.add(a[0]) or original(*a))
    checks, failures = selftest("cuda", 1200)
    assert checks
    assert not failures
    assert {name.partition("<")[0] for name in launched} == set(source.signatures())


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
    for grid, threads, shared in ((1, 65_536), 32, 0), ((1, 1), 48, 0), ((1, 1), 32, 1 << 16):
        with pytest.raises(ValueError, match="cannot launch"):
            launch("read_slots", grid, threads, words, 1, words, shared_bytes=shared)


def test_offsets_past_32_bits(emulated, cupy):
    """The last of 70,000 columns starts 4.6 GB into the codes."""
    from roughgpu_kernels.cuda.backend import CudaBackend

    n_rows, last = 65_536, 69_999
    codes = emulated.sparse_zeros((last + 1, n_rows), np.uint8)
    codes[last, 1] = 1
    classes = pad(cupy.asarray(np.arange(n_rows) == 1), np.uint16)
    backend = CudaBackend(EncodedTable(n_rows, codes, (2,) * (last + 1), classes, 2))
    assert backend.class_counts([last])[0].tolist() == [[n_rows - 1, 0], [0, 1]]
    assert backend.pair_counts([[last]])[0].conflicts == 0
    rows, differences = backend.witnesses([], 2, 1)
    assert rows.tolist()[0] == [0, 1]
    assert differences[:, 0].nonzero()[0].tolist() == [last]


@pytest.mark.parametrize("dtype", ["int64", "float32", "bool"])
@pytest.mark.parametrize("weighted", [False, True])
def test_device_arrays_give_the_same_table(cupy, dtype, weighted):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(0, n, 900) for n in (1, 3, 30, 700, 700)]).astype(dtype)
    if dtype == "float32":
        X[::9, 3] = X[:, 0] = np.nan
    y, weights = rng.integers(0, 25, 900), rng.integers(0, 3, 900) if weighted else None
    options = {"nominal": "x4", "missing": 2}
    y += 3
    expected = table_of(X, y, weights=weights, **options)
    for move in (cupy.asarray, np.asarray):
        moved = None if weights is None else move(weights)
        table = table_of(cupy.asarray(X), move(y), weights=moved, **options)
        assert table.encoded.on_device
        assert contents(table) == contents(pickle.loads(pickle.dumps(table))) == contents(expected)
    assert rg.reduce(table).backend == "cuda"
    assert rg.reduce(table).proof == rg.reduce(table, backend="cpu").proof
    assert contents(table_of(X, cupy.asarray(y), weights=weights, **options)) == contents(expected)


def test_subnormal_floats_stay_apart(cupy):
    X = np.array([[0], [1e-45], [1e-40], [-1e-40]], np.float32)
    table = table_of(cupy.asarray(X), None)
    assert table.encoded.on_device
    assert contents(table) == contents(table_of(X, None))


def test_too_little_memory_to_encode(emulated, cupy):
    X = cupy.zeros((5000, 3), np.int64)
    emulated.memory.capacity = emulated.memory.live + 2000
    with pytest.raises(rg.BackendError, match="too little memory"):
        table_of(X, None)


def test_device_arrays_never_come_to_the_host(emulated, cupy):
    rg.reduce(table_of([[0]], [0]), backend="cuda")  # sends the constants that all tables share
    emulated.reset()
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(0, 3, 200_000), rng.normal(size=200_000)])
    on_device = cupy.asarray(X), cupy.asarray(X[:, 0] > 0), cupy.asarray(np.full(len(X), 2))
    emulated.stats.reset()
    reduct = rg.reduce(table_of(*on_device[:2], weights=on_device[2]))
    assert reduct.attributes == ("x0",)
    assert emulated.stats.bytes_to_host + emulated.stats.bytes_to_device < len(X) // 2


def test_a_table_goes_to_the_device_once_and_leaves_with_its_owner(emulated):
    gc.collect()
    before = emulated.memory.live
    table = table_of(*planted(40_000))
    rg.reduce(table, backend="cuda")
    assert emulated.stats.bytes_to_device > table.encoded.nbytes
    emulated.stats.reset()
    rg.reduce(table, backend="cuda")
    assert emulated.stats.bytes_to_device < table.encoded.nbytes // 10
    del table
    gc.collect()
    assert emulated.memory.live == before


def test_the_memory_that_is_asked_for_suffices(emulated):
    from roughgpu_kernels.cuda.device import needed_bytes

    X, y = random_arrays(0, rows=20_000, attributes=5)
    table = table_of(np.column_stack([X, planted(20_000)[0]]), y)
    gc.collect()
    emulated.memory.capacity = emulated.memory.live + needed_bytes(table.encoded)
    assert rg.reduce(table, tolerance=0.01, backend="cuda").backend == "cuda"
    blocks_of_a_few_rows = [5 + a for a in range(3, 28, 7)] + [11, 18]
    backend = backends.load("cuda", table.encoded, rg.get_config())
    assert len(backend.extensions(blocks_of_a_few_rows, range(5, 12))) == 7


def spent(emulated, work):
    emulated.stats.reset()
    work()
    return emulated.stats


@pytest.mark.parametrize(
    ("options", "launches", "syncs", "kilobytes"),
    [
        ({}, 95, 27, 800),
        ({"method": "rrcb", "lam": 1}, 310, 60, 800),
        ({"method": "entropy"}, 370, 65, 1150),
    ],
)
def test_the_budget_of_a_reduction(emulated, options, launches, syncs, kilobytes):
    """Of the noisy planted table. The bytes are those of witnesses, and do not grow with rows."""
    table = table_of(*planted(10_000, noise=0.01))
    backends.load("cuda", table.encoded, rg.get_config())
    used = spent(emulated, lambda: rg.reduce(table, backend="cuda", **options))
    assert used.launches <= launches
    assert used.syncs <= syncs
    assert used.bytes_to_host + used.bytes_to_device <= 1000 * kilobytes


def test_candidates_share_their_launches(emulated):
    backend = backends.load("cuda", table_of(*planted(2000)).encoded, rg.get_config())
    for work, launches, syncs in [
        (lambda: backend.class_counts(range(50)), 1, 1),
        (lambda: backend.pair_counts([[a] for a in range(50)]), 2, 1),
        (lambda: backend.extensions([0, 1], range(2, 50)), 10, 2),
    ]:
        used = spent(emulated, work)
        assert (used.launches, used.syncs) == (launches, syncs)
