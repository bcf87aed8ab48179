"""The memory for reading a table is judged by what the file unpacks to."""

import math
import zipfile

import numpy as np
import pandas as pd
import pytest

from roughgpu.batches import memory

ROWS, COLUMNS = 30_000, 4


@pytest.fixture
def frame():
    return pd.DataFrame(np.ones((ROWS, COLUMNS), np.uint8)).add_prefix("a")


@pytest.mark.parametrize("ending", ["", ".gz", ".bz2", ".xz", ".zip"])
def test_text_counts_as_it_is_unpacked(frame, tmp_path, ending):
    frame.to_csv(path := tmp_path / f"table.csv{ending}", index=False, header=False)
    per_cell = memory.CELL_BYTES + memory.ENCODING_BYTES + 2 * memory.BYTE_GROWTH
    assert memory.reading_bytes(str(path)) == ROWS * COLUMNS * per_cell


@pytest.mark.parametrize("ending", ["", ".gz", ".zip"])
def test_a_long_file_is_judged_by_its_start(tmp_path, monkeypatch, ending):
    cells = np.random.default_rng(0).integers(100, 1000, (150_000, 6))
    pd.DataFrame(cells).to_csv(path := tmp_path / f"table.csv{ending}", index=False)
    whole = memory.reading_bytes(str(path))
    monkeypatch.setattr(memory, "SAMPLE_BYTES", 2_000_000)
    assert memory.reading_bytes(str(path)) == pytest.approx(whole, rel=0.15)


@pytest.mark.parametrize("name", ["table.parquet", "table.feather", "folder"])
def test_columnar_files_count_by_their_cells(frame, tmp_path, name):
    (tmp_path / "folder").mkdir()
    frame.to_parquet(tmp_path / "table.parquet")
    frame.to_feather(tmp_path / "table.feather")
    for part in 0, 1:
        frame[part::2].to_parquet(tmp_path / f"folder/{part}.parquet")
    expected = ROWS * COLUMNS * (memory.CELL_BYTES + memory.ENCODING_BYTES)
    assert expected < memory.reading_bytes(str(tmp_path / name)) < 1.1 * expected


def test_what_cannot_be_judged(frame, write, tmp_path):
    header = "@relation r\n@attribute a numeric\n@attribute b numeric\n@data\n% rows\n"
    assert memory.reading_bytes(str(write(header + "1,2\n", "dense.arff"))) < math.inf
    assert memory.reading_bytes(str(write(header + "{0 1}\n", "sparse.arff"))) == math.inf
    for name, content in ("xl/workbook.xml", ""), ("table.parquet", frame.to_parquet()):
        with zipfile.ZipFile(tmp_path / "packed", "w") as archive:
            archive.writestr(name, content)
        assert memory.reading_bytes(str(tmp_path / "packed")) == math.inf
