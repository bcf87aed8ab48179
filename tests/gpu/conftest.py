import pytest

from roughgpu.backends.gpu import check, health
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
