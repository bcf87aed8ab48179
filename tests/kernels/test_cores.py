"""How many threads work by default."""

import os

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.encoding import source_encoder
from roughgpu_kernels.runtime import cores
from roughgpu_kernels.runtime.threads import default_threads, parallel_map


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A machine of 64 cores, of which the process has 8. Gives the folder of its cgroups."""
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(cores, "CGROUPS", tmp_path)
    monkeypatch.setattr(cores, "MEMBERSHIPS", tmp_path / "memberships")
    return tmp_path


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8),
        ({"memberships": "0::/", "cpu.max": "max 100000"}, 8),
        ({"memberships": "0::/", "cpu.max": "250000 100000"}, 3),
        ({"memberships": "0::/", "cpu.max": "10000 100000"}, 1),
        ({"memberships": "0::/", "cpu.max": "3200000 100000"}, 8),
        ({"memberships": "0::/a/b", "a/b/cpu.max": "max 1000", "a/cpu.max": "2000 1000"}, 2),
        ({"memberships": "0::/a", "other/cpu.max": "2000 1000"}, 8),
        ({"memberships": "2:cpu,cpuacct:/docker/a", **version_1("cpu,cpuacct", "400000")}, 4),
        ({"memberships": "2:cpuset:/\n1:cpu:/", **version_1("cpu", "-1")}, 8),
    ],
)
def test_affinity_and_quotas(machine, files, expected):
    for name, text in files.items():
        (machine / name).parent.mkdir(parents=True, exist_ok=True)
        (machine / name).write_text(f"{text}\n")
    assert default_threads() == expected


@pytest.mark.parametrize(("variable", "expected"), [("3", 3), ("12", 12), ("", 8), ("many", 8)])
def test_columns_are_encoded_on_the_default_threads(machine, monkeypatch, variable, expected):
    asked = []
    monkeypatch.setenv("NUMBA_NUM_THREADS", variable)
    monkeypatch.setattr(
        source_encoder,
        "parallel_map",
        lambda *given: asked.append(given[2]) or parallel_map(*given[:2], 1),
    )
    with rg.config_context(backend="numpy"):
        rg.DecisionTable.from_frame(pd.DataFrame(np.zeros((source_encoder.MIN_PARALLEL_ROWS, 2))))
    assert asked == [expected]
