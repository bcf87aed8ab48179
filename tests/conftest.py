"""Splits the tests into two runs: with ``--gpu`` those that need a device, and else the rest.

The device is a real one, or one of ``tests/software_driver``.
"""

import importlib
import os
import shutil
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import roughgpu as rg
from roughgpu.backends.gpu import health
from tests import emulator
from tests.helpers.generate import random_arrays
from tests.software_driver import library

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=1000, derandomize=False
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="run the tests that need a device")
    parser.addoption("--no-pool", action="store_true", help="with --gpu, turn CuPy's pool off")
    parser.addoption("--part", default="1/1", help="as 2/3, run the second of every three tests")


def pytest_configure(config):
    for variable in [name for name in os.environ if name.startswith("ROUGHGPU_")]:
        del os.environ[variable]
    # Child processes test this checkout too, installed or not.
    paths = str(ROOT), str(ROOT / "kernels"), os.getenv("PYTHONPATH")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    if not config.getoption("gpu"):
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        if os.environ.get("CI"):  # which has installed every package, so none may be missing
            pytest.importorskip = importlib.import_module
        return

    # The outcomes of the tests' checks must not reach the user's own cache.
    cache = os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp()
    config.add_cleanup(lambda: shutil.rmtree(cache))
    if problem := health.machine_problem():
        raise pytest.UsageError(f"--gpu needs a GPU: {problem.reason}")
    if config.getoption("no_pool"):  # so that a sanitizer sees the bounds of each array
        import cupy

        cupy.cuda.set_allocator(None)


def pytest_collection_modifyitems(config, items):
    part, n_parts = map(int, config.getoption("part").split("/"))
    wanted = [item for item in items if _needs_device(item) == config.getoption("gpu")]
    wanted = wanted[part - 1 :: n_parts]
    config.hook.pytest_deselected(items=list({*items} - {*wanted}))
    items[:] = wanted


def _needs_device(item):
    """Whether a test has the ``cupy`` fixture, or a parameter that names the cuda backend."""
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    names = (value.partition("-")[0] for value in parameters if isinstance(value, str))
    return "cupy" in item.fixturenames or "cuda" in names


@pytest.fixture(autouse=True)
def _repeatable_emulator():
    emulator.schedules.seed(0)


@pytest.fixture(scope="session")
def lacking():
    """Skips a test for want of a tool, except in CI, which must have them all."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture
def cupy():
    import cupy

    return cupy


@pytest.fixture
def driver(cupy):
    """The state of the software driver, for tests that watch or limit the device."""
    if not library.is_in_use():
        pytest.skip("needs the software driver")
    state = library.state()
    capacity = state.capacity
    yield state
    state.capacity, state.launch_error = capacity, 0


@pytest.fixture
def emulated(lacking):
    """The module of the cuda backend, on the emulator."""
    if not emulator.is_available():
        lacking("the CUDA emulator needs Linux and g++ 11 or later")
    return emulator.backend_module()


@pytest.fixture(params=["numpy", "cpu", "cuda"])
def backend(request):
    """Each backend in turn, set as the one to use."""
    with rg.config_context(backend=request.param):
        yield request.param


@pytest.fixture(scope="session")
def shared():
    """The folder of real tables and their known answers, beside the repository."""
    if not SHARED.exists():
        pytest.skip("there are no real tables in ../shared")
    return SHARED


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file, and gives its path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def tables(tmp_path):
    """A folder of four small CSV files."""
    (path := tmp_path / "tables").mkdir()
    for seed in range(4):
        X, y = random_arrays(seed, rows=30)
        pd.DataFrame(X).add_prefix("a").assign(label=y).to_csv(path / f"t{seed}.csv", index=False)
    return path
