"""The parts of a table on a GPU stay there, and are those of the table on the host."""

import numpy as np
import pytest

import roughgpu as rg
from tests.helpers.generate import table_of
from tests.helpers.tables import assert_same_table


@pytest.mark.parametrize("weighted", [False, True])
def test_parts_of_a_table_on_the_last_device(cupy, weighted):
    rng, device = np.random.default_rng(0), cupy.cuda.runtime.getDeviceCount() - 1
    X = np.column_stack([rng.integers(0, n, 200) for n in (2, 18, 400, 900)]).astype(float)
    X[::50, 2] = np.nan
    y, rows = rng.integers(0, 15, 200), rng.integers(0, 200, 30)
    options = {"weights": rng.integers(0, 3, 200) if weighted else None, "nominal": "x3"}
    with cupy.cuda.Device(device):
        on_device, device_rows = cupy.asarray(X), cupy.asarray(rows)
    table, host = table_of(on_device, y, **options), table_of(X, y, **options)
    part, expected = (
        table.take(device_rows).select(["x1", "x2"]),
        host.take(rows).select(["x1", "x2"]),
    )
    assert part.encoded.codes.device.id == device
    assert part.domains == expected.domains
    assert part.to_frame().equals(expected.to_frame())
    assert rg.reduce(part).proof == rg.reduce(expected, backend="numpy").proof
    assert not [note for note in rg.evaluate(part, folds=2).notes if "whole table" in note]
    codes = table.encoder.transform(on_device).codes("x2")
    assert codes.tolist() == host.encoder.transform(X).codes("x2").tolist()


def test_a_table_on_the_last_device_grows_and_is_saved(cupy, tmp_path):
    rng, device = np.random.default_rng(0), cupy.cuda.runtime.getDeviceCount() - 1
    X = np.column_stack([rng.integers(0, 900, 400), np.arange(400)[::-1], np.arange(400) // 250])
    y, options = np.arange(400)[::-1] // 150, {"nominal": "x1", "weights": np.arange(200) % 3 + 1}
    with cupy.cuda.Device(device):
        on_device = cupy.asarray(X)
    table = table_of(on_device[:200], y[:200], **options).append(on_device[200:], y[200:])
    expected = table_of(X[:200], y[:200], **options).append(X[200:], y[200:])
    assert table.encoded.codes.device.id == device
    assert_same_table(table, expected)
    table.save(tmp_path / "t.rgt")
    assert_same_table(opened := rg.read_table(tmp_path / "t.rgt"), expected)
    assert opened.origin.read is not None
    assert rg.reduce(opened, backend="cuda").proof == rg.reduce(expected, backend="numpy").proof
