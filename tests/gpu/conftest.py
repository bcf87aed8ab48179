import pytest

from roughgpu.backends import dispatch
from roughgpu.backends.gpu import health


@pytest.fixture
def two_devices(cupy):
    if cupy.cuda.runtime.getDeviceCount() < 2:
        pytest.skip("needs two devices")


@pytest.fixture
def eager_auto(monkeypatch):
    """``auto`` wants a GPU for any table."""
    monkeypatch.setattr(dispatch, "CUDA_WORK", 0)


@pytest.fixture
def new_process(monkeypatch, tmp_path):
    """Makes this process forget what it knows of the GPUs, and gives it an empty cache.

    Calling the value forgets again, and leaves the cache.
    """

    def forget():
        health._machine_parts.cache_clear()
        monkeypatch.setattr(health, "_problems", {})
        monkeypatch.setattr(health, "_told", set())

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    forget()
    yield forget
    health._machine_parts.cache_clear()
