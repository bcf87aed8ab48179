"""Settings, and the choice of a backend."""

import threading

import numpy as np
import pytest

import roughgpu as rg
from tests.helpers import eager
from tests.helpers.generate import table_of


@pytest.fixture(autouse=True)
def _own_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    rg.set_config(backend=None, threads=None)


@pytest.fixture
def table():
    return table_of(np.arange(3000).reshape(-1, 3) % 7, np.arange(1000) % 7)


def test_each_source_overrules_the_one_before(write, monkeypatch, table):
    assert rg.get_config() == ("auto", None)
    write('backend = "numpy"\nthreads = 3\n', "roughgpu.toml")
    assert rg.reduce(table).backend == "numpy"
    monkeypatch.setenv("ROUGHGPU_BACKEND", "CPU")
    assert rg.reduce(table).backend == "cpu"
    rg.set_config(backend="numpy")
    assert rg.reduce(table).backend == "numpy"
    with rg.config_context(backend="cpu"):
        with rg.config_context(threads=1):
            assert rg.get_config() == ("cpu", 1)
        assert rg.reduce(table, backend="numpy").backend == "numpy"
    assert rg.get_config() == ("numpy", 3)
    rg.set_config(backend=None)
    assert rg.get_config() == ("cpu", 3)


def test_a_context_holds_for_its_own_thread():
    seen = []
    with rg.config_context(backend="numpy"):
        other = threading.Thread(target=lambda: seen.append(rg.get_config().backend))
        other.start()
        other.join()
    assert seen == ["auto"]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("backend", "gpu", "Unknown backend 'gpu'"),
        ("bakend", "cpu", "Did you mean 'backend'"),
        ("threads", 0, "threads must be a whole number"),
    ],
)
def test_unknown_settings(name, value, message, write):
    with pytest.raises(rg.InputError, match=message):
        rg.set_config(**{name: value})
    with pytest.raises(rg.InputError, match=message), rg.config_context(**{name: value}):
        pass
    write(f"{name} = {value!r}", "roughgpu.toml")
    with pytest.raises(rg.InputError, match=f"roughgpu.toml: .*{message}"):
        rg.get_config()


@pytest.mark.parametrize(("variable", "value"), [("BACKEND", "gpu"), ("THREADS", "0")])
def test_a_bad_value_names_its_variable(variable, value, monkeypatch):
    monkeypatch.setenv(f"ROUGHGPU_{variable}", value)
    with pytest.raises(rg.InputError, match=f"ROUGHGPU_{variable}: .*{value}"):
        rg.get_config()


@pytest.mark.parametrize("variable", ["BACKUP", "BACKENDS", "THREAD", "READS", "HOME", ""])
def test_other_variables_with_the_prefix_are_no_settings(variable, monkeypatch):
    monkeypatch.setenv(f"ROUGHGPU_{variable}", "/x")
    assert rg.get_config() == ("auto", None)


def test_a_damaged_file(write):
    write("backend = cpu", "roughgpu.toml")
    with pytest.raises(rg.InputError, match=r"Cannot read roughgpu\.toml: .*line 1"):
        rg.get_config()


def test_auto_takes_the_gpu_for_large_work_and_stays_there(cupy, monkeypatch, table):
    assert rg.reduce(table).backend != "cuda"
    with monkeypatch.context() as patch:
        eager.want_a_gpu(patch.setattr)
        assert rg.reduce(table).backend == "cuda"
    assert rg.reduce(table).backend == "cuda"
