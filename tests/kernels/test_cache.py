"""A cache of compiled kernels that is damaged or cannot be written only costs a compilation."""

import errno
import os
import shutil

import numba
import pytest

from roughgpu_kernels.runtime.jit import kernel

DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "text": lambda data: b"no pickle",
    "zeros within": lambda data: (
        data[: len(data) // 4] + bytes(len(data) // 4) + data[len(data) // 4 * 2 :]
    ),
}


def halved(number):
    return number / 2


def call(number):
    """The result of a kernel as a new process has it, and whether its code came from the cache."""
    compiled = kernel(halved)
    return compiled(number), bool(compiled.stats.cache_hits)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_compiled_afresh_and_mended(cache, damage, ending):
    assert call(3) == (1.5, False)
    (path,) = cache.rglob(f"*.{ending}")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [call(3), call(3)] == [(1.5, False), (1.5, True)]


def test_the_code_of_another_signature_is_not_run(cache):
    call(3), call(3.0)
    shutil.copy(*sorted(cache.rglob("*.nbc")))
    assert [call(3), call(5.0)] == [(1.5, True), (2.5, False)]


def test_a_full_disk(cache, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "replace", fail)
    assert [call(3), call(3)] == [(1.5, False)] * 2


def test_a_folder_that_is_lost_after_the_import(cache):
    compiled = kernel(halved)
    shutil.rmtree(cache)
    cache.touch()
    assert compiled(3) == 1.5
