import gc

import pytest

import roughgpu as rg
from roughgpu.association import items
from roughgpu.backends import dispatch
from roughgpu.backends.gpu import check, health, residence
from roughgpu.ranking import contingencies
from roughgpu.reducts.enumeration import api as enumeration
from roughgpu_kernels.common import memory_bounds
from tests.helpers import eager


@pytest.fixture
def two_devices(cupy):
    if cupy.cuda.runtime.getDeviceCount() < 2:
        pytest.skip("needs two devices")


@pytest.fixture
def eager_auto(monkeypatch):
    """``auto`` wants a GPU for any table."""
    eager.want_a_gpu(monkeypatch.setattr)


@pytest.fixture
def new_process(monkeypatch, tmp_path):
    """Makes this process forget what it knows of the GPUs, and gives it an empty cache.

    Calling the value forgets again, and leaves the cache.
    """

    def forget():
        _clear_caches()
        monkeypatch.setattr(health, "_problems", {})
        monkeypatch.setattr(health, "_told", set())

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    forget()
    yield forget
    _clear_caches()


def _clear_caches():
    for remembering in health._machine_parts, health.rates, check.remembered_rates:
        remembering.cache_clear()


@pytest.fixture(scope="module")
def collect():
    """Collects garbage. What outlives that is not searched again, which saves most of the time."""
    yield lambda: (gc.collect(), gc.freeze())
    gc.unfreeze()


@pytest.fixture
def pool(cupy, collect):
    """CuPy's pool, emptied, once the GPU has had its check."""
    dispatch.require("cuda")
    collect()
    pool = cupy.get_default_memory_pool()
    pool.free_all_blocks()
    yield pool
    pool.set_limit(size=0)


@pytest.fixture
def just_enough(monkeypatch, pool):
    """Each method gets just the memory that its check asks for. Gives the amounts.

    The allowances that would hide a wrong bound on small tables are taken away.
    """
    amounts, needed_bytes = [], residence.needed_bytes

    def leaving_no_more(*arguments):
        amounts.append(needed_bytes(*arguments))
        pool.free_all_blocks()
        pool.set_limit(size=pool.total_bytes() + amounts[-1])
        return amounts[-1]

    monkeypatch.setattr(residence, "needed_bytes", leaving_no_more)
    monkeypatch.setattr(residence, "RESERVED_BYTES", 0)
    monkeypatch.setattr(memory_bounds, "ITEMSET_ENTRIES", 2000)
    monkeypatch.setattr(items, "MERGING_PAYS", 1)
    monkeypatch.setattr(enumeration, "COLLAPSED_ROWS", 0)
    monkeypatch.setattr(contingencies, "DENSE_BINS", 10_000)
    with rg.config_context(backend="cuda"):
        yield amounts
