"""Runs the ``cuda`` backend on the emulator or, with ``--gpu``, on a real device."""

import os
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import roughgpu as rg
from roughgpu import backends
from tests import emulator
from tests.emulator.array import data_of

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
FOR_SOME_FILES = ("chardet", "clevercsv", "openpyxl", "python_calamine", "xlsxwriter")

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="use a real GPU; fail if there is none")
    parser.addoption("--no-pool", action="store_true", help="with --gpu, turn CuPy's pool off")


def pytest_configure(config):
    for variable in [name for name in os.environ if name.startswith("ROUGHGPU_")]:
        del os.environ[variable]
    # Child processes test this checkout too, installed or not.
    os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT), str(ROOT / "kernels")])

    if config.getoption("gpu"):
        if problem := backends.why_unavailable("cuda"):
            raise pytest.UsageError(f"--gpu needs a GPU: {problem}")
        if config.getoption("no_pool"):  # so that the sanitizer sees the bounds of each array
            sys.modules["cupy"].cuda.set_allocator(None)
    elif emulator.is_available():
        sys.modules["cupy"] = emulator.cupy
        os.environ["NUMBA_ENABLE_CUDASIM"] = "1"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A GPU machine without a network may lack the packages that only some files need."""
    try:
        return (yield)
    except ModuleNotFoundError as error:
        if item.config.getoption("gpu") and error.name in FOR_SOME_FILES:
            pytest.skip(f"needs {error.name}")
        raise


@pytest.fixture(autouse=True)
def _repeatable_emulator():
    emulator.reset()


@pytest.fixture(scope="session")
def lacking():
    """Skips a test for want of a tool, except in CI, which must have them all."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture
def cupy(request, lacking):
    """CuPy or its stand-in."""
    if not request.config.getoption("gpu") and not emulator.is_available():
        lacking("the CUDA emulator needs Linux and g++ 11 or later")
    if not request.config.getoption("gpu"):
        _simulate_numba_cuda()
    return sys.modules["cupy"]


@cache
def _simulate_numba_cuda():
    """Runs the all-pairs kernels in Numba's simulator, on the emulator's memory."""
    from roughgpu_kernels.cuda import all_pairs

    launch = all_pairs.launch

    def simulated(kernel, n_blocks, arguments):
        # The simulator copies each array back, and starts a Python thread for each of CUDA's.
        arrays = [a if isinstance(a, tuple) else data_of(a) for a in arguments]
        own = [a if isinstance(a, tuple) or a.flags.writeable else a.copy() for a in arrays]
        launch(kernel, min(n_blocks, 2), own)

    all_pairs.THREADS, all_pairs.launch = 3, simulated


@pytest.fixture
def emulated(request, cupy):
    """The emulator, for tests that watch or limit the device."""
    if request.config.getoption("gpu"):
        pytest.skip("needs the emulator's counters")
    yield emulator
    emulator.reset()


@pytest.fixture(params=["numpy", "cpu", "cuda"])
def backend(request):
    """Each backend in turn, set as the one to use."""
    if request.param == "cuda":
        request.getfixturevalue("cupy")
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
