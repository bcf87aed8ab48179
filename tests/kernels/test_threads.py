"""The cpu backend beside other threads, processes and interruptions."""

import importlib
import multiprocessing
import pkgutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from numba.extending import is_jitted

import roughgpu as rg
from roughgpu_kernels import cpu, host
from roughgpu_kernels.runtime.threads import default_threads, parallel_map
from tests.helpers.generate import random_arrays, table_of


def reduce_large(_=None):
    with rg.config_context(backend="cpu", threads=3):
        return rg.reduce(table_of(*random_arrays(2, rows=150_000, attributes=12)))


def test_calls_from_several_threads():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(reduce_large, range(4))) == [reduce_large()] * 4


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child():
    expected = reduce_large()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(reduce_large).get(60) == expected


@pytest.mark.parametrize("failing", range(4))
def test_a_failure_in_any_thread_stops_the_rest(failing):
    done = []

    def work(task):
        if task == failing:
            raise MemoryError
        time.sleep(0.002)
        done.append(task)

    with pytest.raises(MemoryError):
        parallel_map(work, range(2000), threads=3)
    assert len(done) < 1000


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_an_interruption_at_any_moment_is_a_keyboard_interrupt():
    expected = reduce_large()
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)

    def work_until(seconds):
        signal.setitimer(signal.ITIMER_REAL, seconds)
        for _ in range(1000):
            reduce_large()

    try:
        for step in range(1, 40):
            with pytest.raises(KeyboardInterrupt):
                work_until(step / 700)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert reduce_large() == expected


def test_no_kernel_returns_an_array():
    """Numba runs Python code to wrap an array, where a Ctrl-C would become a SystemError."""
    names = [
        module.name
        for package in (cpu, host)
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    ]
    returned = {
        name: str(value.py_func.__annotations__["return"])
        for module in map(importlib.import_module, names)
        for name, value in vars(module).items()
        if is_jitted(value) and value.targetoptions.get("nogil")
    }
    assert len(returned) > 20
    assert [name for name, annotation in returned.items() if "array" in annotation.lower()] == []


def test_thread_counts_share_one_set_of_helpers():
    for threads in range(2, 12):
        assert parallel_map(abs, range(-20, 0), threads) == list(range(20, 0, -1))
    helpers = [thread for thread in threading.enumerate() if thread.name == "roughgpu"]
    assert len(helpers) < max(20, 2 * default_threads())
