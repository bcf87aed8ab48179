"""``auto`` uses a GPU only if each part works and the kernels agree with ``numpy``."""

import gc
import json
import shutil
import subprocess
import sys
import warnings
from dataclasses import replace

import pytest

import roughgpu as rg
from roughgpu.backends.gpu import check, health
from roughgpu_kernels.cuda import source
from tests.cli.test_commands import run
from tests.conftest import ROOT
from tests.helpers import eager
from tests.helpers.generate import contents, random_arrays, table_of

ILLEGAL_ADDRESS = 700

pytestmark = pytest.mark.usefixtures("new_process", "eager_auto")


@pytest.fixture
def table():
    return table_of(*random_arrays(3, rows=200, attributes=6))


@pytest.fixture
def checks(cupy, monkeypatch):
    """A list that grows with each check. They are short, and run where a test can patch them."""
    from roughgpu.backends.gpu import trial

    begun = []
    monkeypatch.setattr(trial, "SHAPES", trial.SHAPES[:1])
    monkeypatch.setattr(check, "_in_a_new_process", lambda: begun.append(1))
    return begun


@pytest.fixture
def edit_kernels(checks, monkeypatch):
    """Replaces a piece of the C++ source, until the test ends or the edit is undone."""
    from roughgpu_kernels.cuda import launch

    original = source.source()

    def edit(old="", new=""):
        assert not old or original.count(old) == 1
        monkeypatch.setattr(source, "source", lambda: original.replace(old, new))
        launch._module.cache_clear()
        launch._function.cache_clear()

    yield edit
    edit()


def passes_over_the_gpu(table, why, method=rg.reduce):
    """``auto`` is right on cpu and says why once, and an explicit cuda is an error."""
    expected = method(table, backend="numpy")
    with pytest.warns(rg.BackendWarning, match=why) as told:
        found = [method(table), method(table)]
    assert len(told) == 1
    assert found == [replace(expected, backend="cpu")] * 2
    with pytest.raises(rg.BackendError, match=f"cuda backend cannot run: .*{why}"):
        method(table, backend="cuda")


def states():
    parts = json.loads(run("info", "--json").stdout)["cuda_parts"]
    return {name: part["works"] for name, part in parts.items()}


def test_a_machine_without_a_gpu_is_told_nothing(table):
    with warnings.catch_warnings(action="error"):
        assert rg.reduce(table).backend == "cpu"
    with pytest.raises(rg.BackendError, match=r"cuda backend cannot run: .*\n.*pip install"):
        rg.reduce(table, backend="cuda")
    assert states()["check"] is None


def test_a_pass_is_remembered_for_the_device_driver_and_release(
    cupy, table, checks, new_process, monkeypatch
):
    from roughgpu_kernels.cuda import device

    for _ in range(2):
        new_process()
        assert (rg.reduce(table).backend, len(checks)) == ("cuda", 1)
    other = device.described(0)._replace(uuid="another")
    for n_checks, (owner, name, value) in enumerate(
        [
            (device, "described", lambda _: other),
            (device, "driver_version", lambda: "another"),
            (rg, "__version__", "another"),
            (cupy, "__version__", "another"),
        ],
        start=2,
    ):
        monkeypatch.setattr(owner, name, value)
        new_process()
        assert (rg.reduce(table).backend, len(checks)) == ("cuda", n_checks)


@pytest.mark.parametrize("content", [b"", b"\xff", b"[]", b'{"failures": 3}', None])
def test_a_record_that_cannot_be_used_costs_only_a_check(cupy, table, checks, new_process, content):
    rg.reduce(table)
    record = check._record()
    if content is None:  # a file in the place of the folder stops root too
        record.unlink()
        record.parent.rmdir()
        record.parent.touch()
    else:
        record.write_bytes(content)
    new_process()
    assert (rg.reduce(table).backend, len(checks)) == ("cuda", 2)


def test_a_kernel_made_wrong(cupy, table, edit_kernels, checks, new_process):
    assert rg.reduce(table).backend == "cuda"  # a pass of the right kernels must not cover for it
    edit_kernels("errors += size - largest", "errors += size - group_size")
    for _ in range(2):
        new_process()
        passes_over_the_gpu(table, "against numpy: pair counts on the skewed table")
    assert len(checks) == 2
    assert states() == dict.fromkeys(health.PARTS, True) | {"check": False}
    result = run("selftest", "--rows", 50)
    assert (result.exit_code, "differs: pair counts" in result.stdout) == (1, True)

    X, y = random_arrays(0)
    built = table_of(cupy.asarray(X), cupy.asarray(y))
    assert (built.encoded.on_device, contents(built)) == (False, contents(table_of(X, y)))


def test_a_kernel_that_is_wrong_only_on_large_tables(table, edit_kernels):
    loop = "thread_count()) {\n    const u32 row = row_at(rows, i);\n    if (keys[row] != NO_KEY)"
    edit_kernels(loop, loop.replace("thread_count()", "n_rows"))
    passes_over_the_gpu(table, "against numpy: partitions")


def test_a_new_process_checks_only_the_kernels_that_it_was_asked_about(cupy, monkeypatch):
    monkeypatch.setattr(rg, "__version__", "another")
    assert check._in_a_new_process() is None


@pytest.mark.parametrize(
    ("program", "why"),
    [
        ("import os; os.abort()", "a crash with status"),
        ("while True: pass", "no answer in 3 sec"),
        ("import os; os.kill(os.getpid(), 15)", "stopped from outside"),
    ],
)
def test_a_check_that_crashes_or_hangs_harms_no_one(cupy, table, monkeypatch, program, why):
    monkeypatch.setattr(check, "COMMAND", [sys.executable, "-c", program])
    monkeypatch.setattr(check, "PATIENCE", 3 if "while" in program else 60)
    passes_over_the_gpu(table, why)
    assert check._record().exists() == ("outside" not in why)


def test_an_install_with_a_wrong_kernel(cupy, tmp_path):
    """Nothing is patched here but the choice of ``auto``."""
    package = shutil.copytree(ROOT / "kernels/roughgpu_kernels", tmp_path / "roughgpu_kernels")
    kernels = package / "cuda/histograms.cu"
    kernels.write_text(
        kernels.read_text().replace("i < RUN; i++) {\n      if", "i < 15; i++) {\n      if")
    )
    code = f"{eager.CODE}; import roughgpu.cli.app as app; app.main()"
    command = "reduce", "example:digits", "--json"
    result = subprocess.run(
        [sys.executable, "-c", code, *command], capture_output=True, text=True, cwd=tmp_path
    )
    assert json.loads(result.stdout) == json.loads(run(*command, "--backend", "cpu").stdout)
    assert result.stderr.count("Using cpu and not the GPU: its kernels fail their check") == 1


def test_kernels_that_do_not_compile(table, edit_kernels, new_process):
    edit_kernels("typedef long long i64;", "")
    passes_over_the_gpu(table, "CuPy cannot compile or run a kernel: .*i64")
    assert list(states().values()) == [True, True, True, False, None, None]
    edit_kernels()
    new_process()
    assert rg.reduce(table).backend == "cuda"


def test_the_selftest_replaces_the_outcome(cupy, table, checks, new_process, monkeypatch):
    from roughgpu_kernels.cuda.backend import CudaBackend

    def wrong_on_33_rows(self, attributes):
        return partition(self, attributes) + (self.table.n_rows == 33)

    partition = CudaBackend.first_rows
    monkeypatch.setattr("roughgpu.cli.selftest._answers", _partitions)
    with monkeypatch.context() as patch:
        patch.setattr(CudaBackend, "first_rows", wrong_on_33_rows)
        assert run("selftest", "--backend", "cuda", "--rows", 40).exit_code == 1
    new_process()
    passes_over_the_gpu(table, "partitions on the warp-edge table")
    assert run("selftest", "--backend", "cuda", "--rows", 40).exit_code == 0
    assert rg.reduce(table).backend == "cuda"


def _partitions(name, shape, seed):
    backend = rg.backends.dispatch.load(name, shape.encoded(seed), rg.get_config())
    yield "partitions", backend.first_rows([0]).tolist()


@pytest.fixture
def break_numba(checks, monkeypatch):
    """Makes Numba CUDA fail as it is imported, or as it compiles."""
    from roughgpu_kernels.cuda import all_pairs

    def broken(when):
        if when == "import":
            monkeypatch.delitem(sys.modules, all_pairs.__name__)
            monkeypatch.delattr("numba.cuda")
            monkeypatch.setitem(sys.modules, "numba.cuda", None)
        else:
            for name in "_do_nothing", "_list_differences", "_count_distances":
                monkeypatch.setattr(all_pairs, name, all_pairs.cuda.jit(lambda *_: open))

    return broken


@pytest.mark.parametrize("when", ["import", "compile"])
def test_a_broken_numba_cuda(table, break_numba, when):
    break_numba(when)
    passes_over_the_gpu(table, "Numba CUDA does not work")
    assert list(states().values()) == [True, True, True, True, False, None]
    assert "Numba CUDA  fails: " in run("info").stdout
    assert not check._record().exists()  # so that a repair needs no more than that


def test_numba_cuda_that_breaks_after_a_pass(table, checks, break_numba):
    """The job has drawn its sample by then, and must not draw another for cpu."""
    assert rg.reduce(table).backend == "cuda"
    break_numba("import")
    with pytest.warns(rg.BackendWarning, match="Numba CUDA"):
        found = rg.rank_attributes(table, "relieff", sample=9, rng=1)
    assert found.attrs["backend"] == "cpu"
    assert found.equals(rg.rank_attributes(table, "relieff", sample=9, rng=1, backend="numpy"))
    assert states()["Numba CUDA"] is False


def test_cupy_that_cannot_be_imported(cupy, table, monkeypatch):
    gc.collect()  # tables of earlier tests need CuPy as they go
    monkeypatch.setitem(sys.modules, "cupy", None)
    passes_over_the_gpu(table, "CuPy cannot be imported")
    assert list(states().values()) == [True, False, None, None, None, None]


def test_a_crash_in_the_midst_of_work(driver, table, checks):
    assert rg.reduce(table).backend == "cuda"
    driver.launch_error = ILLEGAL_ADDRESS
    options = {"sampling": "stability", "max_samples": 6, "min_samples": 3}
    with pytest.warns(rg.BackendWarning, match="illegal memory access"):
        found = rg.dynamic_reducts(table, **options)
    expected = rg.dynamic_reducts(table, **options, backend="numpy")
    assert found.to_dict() == expected.to_dict() | {"backend": "cpu"}
    driver.launch_error = 0
    assert rg.reduce(table).backend == "cpu"


def test_a_crash_while_encoding_on_the_device(driver, cupy, checks):
    X = cupy.arange(6).reshape(3, 2)
    table_of(X, None)
    driver.launch_error = ILLEGAL_ADDRESS
    with pytest.raises(rg.BackendError, match="illegal memory access"):
        table_of(X, None)


def test_a_gpu_that_is_full_is_tried_again(driver, cupy, table, checks):
    cupy.get_default_memory_pool().free_all_blocks()
    capacity, driver.capacity = driver.capacity, 0
    passes_over_the_gpu(table, "too little free memory")
    driver.capacity = capacity
    assert rg.reduce(table).backend == "cuda"


FORKING = f"""
import os, sys, roughgpu as rg
{eager.CODE}
table = rg.read_table("example:digits")
print(rg.reduce(table).backend, flush=True)
if not (child := os.fork()):
    print(rg.reduce(table).backend, flush=True)
    del table
    os._exit(0)
sys.exit(os.waitpid(child, 0)[1])
"""


def test_a_child_forked_after_cuda_has_started(checks, table):
    rg.reduce(table)  # so that the new process finds the outcome of a check
    result = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True)
    assert (result.returncode, result.stdout.split()) == (0, ["cuda", "cpu"])
    assert "forked after CUDA had started" in result.stderr
    assert "Traceback" not in result.stderr
