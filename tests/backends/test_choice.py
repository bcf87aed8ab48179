"""What ``auto`` takes, on made-up machines whose rates are known."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

import roughgpu as rg
from roughgpu.backends import choice, costs
from roughgpu.backends.config import Config
from roughgpu.backends.costs import Started, Work
from roughgpu.backends.gpu import check, health, sharing
from roughgpu.backends.gpu.rates import Pace, Rates
from tests.cli.test_commands import run

FAST = Rates(
    start=1,
    numba_start=2,
    round_trip=1e-4,
    byte=1e-10,
    device=Pace(1e-12, 2e-10, 1e-13),
    one_core=Pace(2e-10, 2e-8, 1e-11),
    all_cores=Pace(2e-11, 2e-9, 1e-12),
)
SLOW = FAST._replace(device=FAST.one_core)
WARM, COLD = Started(True, True, True), Started(cpu=True)


def table(n_rows):
    """All that the choice reads of a table of 50 one-byte columns on the host."""
    return SimpleNamespace(n_rows=n_rows, sizes=(4,) * 50, nbytes=50 * n_rows, on_device=False)


@pytest.fixture
def machine(monkeypatch):
    """Has a GPU with some rates, remembers others, and counts the times that CUDA is started."""
    machine = SimpleNamespace(rates=FAST, remembered=[FAST], starts=0, problem=None)

    def start(device):
        machine.starts += 1
        return machine.problem

    monkeypatch.setattr(health, "has_driver", lambda: True)
    monkeypatch.setattr(health, "machine_problem", lambda: None)
    monkeypatch.setattr(health, "problem", start)
    monkeypatch.setattr(health, "rates", lambda device: machine.rates)
    monkeypatch.setattr(check, "remembered_rates", lambda: machine.remembered)
    monkeypatch.setattr(sharing, "is_left_out", lambda: False)
    monkeypatch.setattr(sharing, "assigned_device", lambda: 0)
    return machine


def chosen(work, n_rows, started=COLD, threads=16):
    return choice.choose(work, table(n_rows), Config("auto", threads), started)


def test_an_estimate_by_hand():
    estimate = costs.estimate(Work(100, pairs=10**9), table(10**8), FAST, 4, Started())
    assert estimate.cpu == pytest.approx((0.5, 0, 25 + 0.125))
    assert estimate.cuda == pytest.approx((3, 0.5, 25 / 25 + 0.005 + 0.0125))
    assert str(estimate) == (
        "cpu needs about 26 s, and cuda 4.52: 3.00 to start, 0.50 to upload and 1.02 to work"
    )


@pytest.mark.parametrize(
    ("work", "n_rows", "started", "threads", "backend"),
    [
        (Work(1), 10**8, COLD, 16, "cpu"),
        (Work(1), 10**8, WARM, 16, "cpu"),  # the upload alone takes longer
        (Work(1), 10**8, WARM, 1, "cuda"),
        (Work(100), 10**8, COLD, 16, "cuda"),
        (Work(100), 10**6, COLD, 16, "cpu"),
        (Work(100), 10**6, WARM, 16, "cuda"),
        (Work(100), 10**4, WARM, 16, "cpu"),  # the waits alone take longer
        (Work(100), 2 * 10**7, COLD, 16, "cuda"),
        (Work(100, is_open_ended=True), 2 * 10**7, COLD, 16, "cpu"),
        (Work(100, is_serial=True), 10**8, WARM, 16, "cpu"),
        (Work(pairs=(2 * 10**5) ** 2), 2 * 10**5, WARM._replace(numba_cuda=False), 16, "cpu"),
        (Work(pairs=(2 * 10**5) ** 2), 2 * 10**5, WARM, 16, "cuda"),
        (Work(pairs=10**12), 10**6, COLD, 16, "cuda"),
        (Work(1), 1000, Started(), 16, "numpy"),
    ],
)
def test_start_bytes_work_and_cores_all_count(machine, work, n_rows, started, threads, backend):
    assert chosen(work, n_rows, started, threads).backend == backend
    assert machine.starts == (backend == "cuda")


def test_a_gpu_that_is_known_to_be_slow_is_not_started(machine):
    machine.rates, machine.remembered = SLOW, [SLOW]
    assert (chosen(Work(100), 10**8).backend, machine.starts) == ("cpu", 0)


@pytest.mark.parametrize("remembered", [[], [FAST], [SLOW, FAST]])
def test_the_rates_of_the_device_at_hand_decide(machine, remembered):
    machine.rates, machine.remembered = SLOW, remembered
    assert (chosen(Work(100), 10**8).backend, machine.starts) == ("cpu", 1)


def test_long_work_discovers_a_new_gpu(machine):
    machine.remembered = [SLOW]
    assert chosen(Work(1000), 10**8).backend == "cuda"


@pytest.mark.parametrize(("passes", "n_on_cpu"), [(100, 2), (1, 9)])
def test_many_middling_jobs_start_the_gpu_between_them(machine, monkeypatch, passes, n_on_cpu):
    """With 100 passes each saves 0.4 s of the second that the start takes, and with 1 nothing."""
    monkeypatch.setattr(choice, "_credit", 0)
    monkeypatch.setattr(health, "is_started", lambda: bool(machine.starts))
    monkeypatch.setattr(choice, "numba_loaded", SimpleNamespace(is_set=lambda: True))
    taken = [choice.take(Work(passes), table(5 * 10**6), Config("auto", 16)) for _ in range(9)]
    assert taken == ["cpu"] * n_on_cpu + ["cuda"] * (9 - n_on_cpu)


def test_a_broken_gpu_matters_only_to_work_that_wanted_it(machine):
    machine.problem = health.FULL
    assert chosen(Work(100), 10**8) == ("cpu", health.FULL.state, health.FULL, 0)
    assert chosen(Work(1), 10**8).obstacle is None


def test_info_tells_what_each_method_then_takes():
    code = (
        "import roughgpu as rg; table = rg.read_table('example:digits');"
        "print(*(rg.reduce(table, method).backend for method in ('resemblance', 'significant')))"
    )
    taken = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    command = [sys.executable, "-m", "roughgpu", "info", "example:digits", "--json"]
    told = json.loads(subprocess.check_output(command))["auto"]
    assert [told[method]["backend"] for method in ("resemblance", "significant")] == taken
    assert told["resemblance"]["reason"] == "it is done before cpu would have started"


def test_info_of_a_table_without_a_decision(write):
    result = run("info", write("a,b\n1,2\n3,4\n"), "--no-decision")
    assert (result.exit_code, "What auto takes" in result.stdout) == (0, False)


def test_the_check_times_the_device(cupy):
    assert health.problem() is None
    rates = health.rates(0)
    assert rates in check.remembered_rates()
    assert all(0 < seconds < 60 for seconds in (*rates[:4], *sum(rates[4:], ())))


def test_a_device_that_was_timed_and_lost_is_not_started_again(driver):
    assert health.problem() is None
    code = (
        "import sys, roughgpu as rg;"
        "print(rg.reduce(rg.read_table('example:digits')).backend, 'cupy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "cpu False\n"
    assert rg.reduce(rg.read_table("example:digits")).backend == "cpu"
