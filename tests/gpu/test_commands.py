"""Real tables through the command on a GPU, alone and on workers."""

import json
import subprocess
import sys
import types
from unittest import mock

import pytest

import roughgpu as rg
from roughgpu.backends import dispatch
from roughgpu.backends.gpu import residence, sharing
from roughgpu.batches import supervisor
from roughgpu.distributed import dask_cluster
from tests.cli.test_commands import COMMAND, WEATHER, run
from tests.helpers import eager
from tests.helpers.generate import random_arrays, table_of

TELLING_ITS_DEVICE = """
import runpy, roughgpu as rg
from roughgpu.backends.gpu import residence
from tests.helpers import eager
eager.want_a_gpu()
reduce = rg.reduce
def telling(table, method, **options):
    reduct = reduce(table, method, **options)
    open({log!r}, "a").write(f"{{residence.device_holding(table.encoded)}} ")
    return reduct
rg.reduce = telling
runpy.run_module("roughgpu.batches.child", run_name="__main__")
"""


@pytest.mark.parametrize("name", ["digits", "mushroom.csv.gz", "kr-vs-kp.csv"])
def test_reduce_of_a_real_table_equals_numpys(cupy, request, name):
    dispatch.require("cuda")  # so that the new process finds the outcome of a check
    table = (
        request.getfixturevalue("shared") / "data/uci" / name if "." in name else "example:digits"
    )
    command = [*COMMAND, "reduce", table, "--json", "--backend", "cuda"]
    found = json.loads(subprocess.check_output(command))
    expected = json.loads(run("reduce", table, "--json", "--backend", "numpy").stdout)
    assert found == expected | {"backend": "cuda"}
    assert found["proof"] or found["evidence"]


@pytest.mark.parametrize("command", [["reduce"], ["batch", "--out", "results"]])
def test_gpus_says_what_is_missing(command, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = [*command, write(WEATHER), "--gpus"]
    result = run(*command)
    assert result.exit_code == 1
    assert "cuda backend cannot run" in result.stderr
    assert "pip install" in result.stderr
    assert "--gpus means the cuda backend, not cpu" in run(*command, "--backend", "cpu").stderr

    monkeypatch.setattr(dispatch, "why_unavailable", lambda name: None)
    monkeypatch.setitem(sys.modules, "dask_cuda", None)
    assert '".[dask-cuda]"' in run(*command).stderr


@pytest.fixture
def dask_cuda(monkeypatch):
    """A module in the place of dask-cuda, which needs a real driver's management library."""
    pytest.importorskip("distributed")
    module = types.ModuleType("dask_cuda")
    module.__spec__ = types.SimpleNamespace()
    monkeypatch.setitem(sys.modules, "dask_cuda", module)
    return module


def test_gpus_without_the_management_library(dask_cuda, write, tmp_path, monkeypatch):
    def cluster(**options):
        raise OSError("NVML Shared Library Not Found")

    dask_cuda.LocalCUDACluster = cluster
    monkeypatch.setattr(dispatch, "why_unavailable", lambda name: None)
    result = run("batch", write(WEATHER), "--out", tmp_path / "results", "--gpus")
    assert result.exit_code == 1
    assert "cannot start a worker for each GPU: NVML Shared Library Not Found" in result.stderr


def test_gpus_means_cuda_on_dask_workers(cupy, dask_cuda, write, tmp_path, monkeypatch):
    from distributed import LocalCluster

    dask_cuda.LocalCUDACluster = lambda **options: LocalCluster(n_workers=1, **options)
    monkeypatch.setenv("ROUGHGPU_BACKEND", "numpy")
    assert run("batch", write(WEATHER), "--out", tmp_path / "results", "--gpus").exit_code == 0
    assert json.loads((tmp_path / "results/table.json").read_text())["backend"] == "cuda"


def _device_taken(backend):
    eager.want_a_gpu()
    table = table_of(*random_arrays(0))
    rg.reduce(table, backend=backend)
    return residence.device_holding(table.encoded)


def test_workers_take_the_gpus_in_turn(driver, two_devices, eager_auto):
    taken = []
    for rank in range(4):
        with sharing.as_worker(rank):
            taken.append((_device_taken("auto"), _device_taken("cuda")))
    assert taken == [(0, 0), (1, 1), (None, 0), (None, 1)]


SECOND_WORKER = """
import roughgpu as rg
from roughgpu.backends.gpu.sharing import as_worker
from tests.software_driver import library
with as_worker(1):
    table = rg.read_table("example:digits")
    rg.reduce(table, backend="cuda"), rg.rank_attributes(table, "relieff", sample=1, backend="cuda")
del table
print(library.state().contexts)
"""


def test_a_worker_starts_no_context_on_another_workers_gpu(driver, two_devices):
    assert int(subprocess.check_output([sys.executable, "-c", SECOND_WORKER])) == 0b10


def _start_telling(command):
    supervisor.COMMAND = command


def test_three_dask_workers_share_two_gpus(driver, two_devices, write, tmp_path):
    dask = pytest.importorskip("dask")
    from roughgpu.batches import inputs, on_cluster
    from roughgpu.batches.tasks import Task
    from roughgpu.distributed.tasks import Executor, compute

    dispatch.require("cuda")
    with dask_cluster.asked_for(3, False, None) as client:
        executor = Executor.current(rg.get_config())
        addresses, taken = sorted(client.nthreads()), []
        for address in addresses:
            with dask.annotate(workers=address):
                task = executor.call(_device_taken, "auto")
            taken += compute([task])
        assert taken == [0, 1, None]

        log = tmp_path / "devices"
        client.run(_start_telling, [sys.executable, "-c", TELLING_ITS_DEVICE.format(log=str(log))])
        (entry,) = inputs.entries([str(write(WEATHER))], {"method": "resemblance"})
        task = Task(0, entry, {"resemblance": None}, rg.get_config())
        for address in addresses:
            client.submit(
                on_cluster._do, task, None, executor.allocation, workers=address, pure=False
            ).result()
        assert log.read_text().split() == ["0", "1", "None"]


def test_workers_that_see_different_gpus_do_not_take_turns():
    visible = {"tcp://a:1": None, "tcp://a:2": None, "tcp://b:1": "0,1", "tcp://b:2": "1,0"}
    client = mock.Mock(
        **{"run.return_value": visible, "nthreads.return_value": dict.fromkeys(visible, 2)}
    )
    allocation = dask_cluster.Allocation.of(client)
    assert (dask_cluster.Allocation.of(client), client.run.call_count) == (allocation, 1)
    assert allocation.slots == 4
    assert [len(allocation.rivals[address]) for address in visible] == [2, 2, 1, 1]
