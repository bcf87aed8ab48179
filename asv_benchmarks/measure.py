"""Measures time and memory."""

import ctypes
import gc
import os
import platform
import re
import time
from pathlib import Path

DATA = Path(__file__).parents[2] / "shared" / "data" / "uci"


def best_time(work, seconds=1.0, least=3):
    """The shortest of several runs, after one that compiles and warms up."""
    work()
    times = []
    while len(times) < least or sum(times) < seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def best_times(works, runs):
    """The shortest run of each work. They take turns, so that a busy spell slows them alike."""
    times = [[] for _ in works]
    for _ in range(runs):
        for work, seconds in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - start)
    return [min(seconds) for seconds in times]


def peak_memory():
    """The most that this process has had resident, in bytes."""
    return _status("VmHWM")


def extra_memory(work):
    """How far the work raises the resident size of this process at its peak, in bytes.

    Needs Linux, which can reset the peak, and glibc, to hand back freed memory beforehand.
    """
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _status("VmRSS")
    work()
    return _status("VmHWM") - before


def _status(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def machine():
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    name, cores = cpu[1] if cpu else platform.machine(), len(os.sched_getaffinity(0))
    return f"{name}, {cores} cores, Python {platform.python_version()}"
