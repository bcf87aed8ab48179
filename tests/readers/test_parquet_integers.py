"""Small integers are decoded a run of row groups at a time, and come out as in one go."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

import roughgpu as rg
from roughgpu.readers import parquet_integers
from roughgpu.readers.files import file_source
from roughgpu.readers.options import FileOptions
from tests.helpers.generate import contents

N_ROWS = 600


@pytest.fixture
def frame():
    rng, rows = np.random.default_rng(0), np.arange(N_ROWS)
    columns = {
        "even": rng.integers(0, 4, N_ROWS),
        "sorted": rows // 50 * 3 - 7,
        "far at the end": np.where(rows < 580, rows % 3, 1000),
        "null at the end": pa.array(rows % 5, mask=rows == 590),
        "word": rng.choice(["a", "b"], N_ROWS),
        "id": rows,
        "fraction": rng.random(N_ROWS),
        "many": rng.integers(0, 200, N_ROWS),
        "class": rng.integers(1, 3, N_ROWS),
    }
    return pa.table(columns)


@pytest.fixture(params=["file", "folder"])
def path(request, frame, tmp_path):
    if request.param == "file":
        pyarrow.parquet.write_table(frame, tmp_path / "t.parquet", row_group_size=45)
        return tmp_path / "t.parquet"
    other = frame[400:].drop_columns("many").append_column("many", frame["many"][400:])
    pyarrow.parquet.write_table(frame[:400], tmp_path / "0.parquet", row_group_size=45)
    pyarrow.parquet.write_table(other, tmp_path / "1.parquet")
    return tmp_path


def test_only_small_integers_are_narrowed(frame, path, monkeypatch):
    monkeypatch.setattr(parquet_integers, "RUN_ROWS", 80)
    indices, narrowed = np.empty(N_ROWS, np.uint8), []
    with file_source(path, FileOptions()) as source:
        for j, name in enumerate(source.names):
            if (values := source.narrowed(j, indices, 2)) is not None:
                assert values.tolist() == sorted(set(frame[name].to_pylist()))
                assert values[indices].tolist() == frame[name].to_pylist()
                narrowed.append(name)
    assert narrowed == ["even", "sorted", "many", "class"]


def test_the_table_is_the_same(path, monkeypatch):
    expected = rg.read_table(path)
    monkeypatch.setattr(parquet_integers, "RUN_ROWS", 80)
    with rg.config_context(backend="cpu"):
        table = rg.read_table(path)
    assert (contents(table), table.notes) == (contents(expected), expected.notes)
