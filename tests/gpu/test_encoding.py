"""A table that is built on a device is the host's, and takes a few launches for all columns."""

import numpy as np
import pytest

import roughgpu as rg
from roughgpu.encoding import source_encoder
from roughgpu.encoding.device import uploading
from tests.helpers.everything import everything
from tests.helpers.generate import table_of
from tests.helpers.rare_classes import with_rare_classes

TYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64".split()  # noqa: SIM905


def random_column(rng, n_rows, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(n_rows) < rng.choice([0, 0.002, 0.5])
    every_bit = rng.integers(0, 256, n_rows * dtype.itemsize, np.uint8).view(dtype)
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        extremes = [np.nan, -np.inf, np.inf, -0.0, 0.0, limits.max, limits.smallest_subnormal]
        every_bit[np.isnan(every_bit)] = -np.nan
    else:
        extremes = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    column = [
        rng.integers(0, rng.choice([1, 2, 7, 20, 21, 100]), n_rows),
        rng.geometric(0.3, n_rows),
        np.where(rng.random(n_rows) < 0.6, 0, rng.normal(60, 12, n_rows)),
        rng.normal(0 if dtype.kind != "u" else 100, 20, n_rows),
        np.arange(n_rows) % 127 / 2,
        every_bit,
    ][rng.integers(6)].astype(dtype)
    if rng.random() < 0.4:
        column[rng.integers(0, n_rows, 5)] = rng.choice(np.array(extremes, dtype), 5)
    return column


def random_options(rng, n_rows):
    choices = {
        "weights": rng.integers(0, 4, n_rows) * rng.choice([1, 1000]) + (np.arange(n_rows) == 0),
        "missing": [[0], [3, -1, 1e-40, "x"], {"x0": 1.0}][rng.integers(3)],
        "bins": int(rng.choice([2, 5, 40])),
        "discretize": str(rng.choice(["quantile", "width"])),
        "cuts": {"x0": [-1e30, 0.5, 3, 70]},
    }
    return {name: value for name, value in choices.items() if rng.random() < 0.35}


@pytest.fixture
def without_sorting(monkeypatch):
    """Fails a test in which an attribute on the device is encoded by itself."""
    on_one_side = source_encoder._on_one_side

    def refusing(reading):
        assert isinstance(reading.column.values, np.ndarray)
        return on_one_side(reading)

    monkeypatch.setattr(source_encoder, "_on_one_side", refusing)


@pytest.mark.parametrize("seed", [*range(48), 131])
def test_any_numbers_give_the_table_of_the_host(cupy, without_sorting, seed):
    rng, dtype = np.random.default_rng(seed), TYPES[seed % len(TYPES)]
    n_rows = int(rng.choice([1, 30, 700, 2500]))
    X = np.column_stack([random_column(rng, n_rows, dtype) for _ in range(rng.integers(1, 8))])
    y = rng.geometric(0.5, n_rows).astype(rng.choice(["int64", "uint8", "float32"]))
    options, order = random_options(rng, n_rows), rng.choice(["C", "F"])
    if isinstance(options.get("missing"), list):
        y += 4
    on_device = (
        cupy.asarray(np.asarray(X[::-1], order=order))[::-1]
        if seed % 5 == 0
        else cupy.asarray(np.asarray(X, order=order))
    )
    table = table_of(on_device, cupy.asarray(y), **options)
    assert table.encoded.on_device
    assert everything(table) == everything(table_of(X, y, **options))


@pytest.mark.parametrize("seed", range(4, 10))
def test_hidden_classes_are_found_without_sorting(cupy, without_sorting, seed):
    frame = with_rare_classes(seed)
    X, y = frame.to_numpy(["float64", "float32"][seed % 2]), frame.y.to_numpy()
    weights = np.arange(len(X)) % 3 if seed % 3 else None
    expected = table_of(X, y, weights=weights)
    assert any(domain.further_cuts for domain in expected.domains.values())
    assert everything(table_of(cupy.asarray(X), cupy.asarray(y), weights=weights)) == everything(
        expected
    )


@pytest.mark.parametrize(
    "options",
    [
        {"discretize": "mdl"},
        {"discretize": "none"},
        {"bins": 300},
        {"on_missing": "fill"},
        {"on_missing": "drop"},
        {"nominal": ["x1", "x2"]},
        {"n_classes": 100},
        {"n_classes": 300},
    ],
    ids=str,
)
def test_columns_that_ranges_cannot_settle(cupy, options):
    rng, options = np.random.default_rng(0), dict(options)
    X = np.column_stack([rng.integers(0, n, 1500) for n in (3, 900, 200, 5)]).astype(float)
    y = (X[:, 1] // 3 % options.pop("n_classes", 2)).astype(int)
    X[::7, 1] = X[::11, 3] = np.nan
    table = table_of(cupy.asarray(X), cupy.asarray(y), **options)
    assert everything(table) == everything(table_of(X, y, **options))


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32", "float64"])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_launches_do_not_grow_with_the_columns(driver, cupy, dtype, order, weighted):
    rng = np.random.default_rng(0)
    columns = [rng.integers(0, 3, 2000), rng.integers(0, 200, 2000)]
    columns += [rng.normal(size=2000), rng.random(2000)] if "float" in dtype else columns
    y = cupy.asarray(rng.integers(0, 5, 2000))
    weights = cupy.asarray(rng.integers(0, 9, 2000)) if weighted else None
    table_of(y[:, None], y)  # so that the GPU has had its check
    launches = []
    for copies in 1, 10:
        X = cupy.asarray(np.asarray(np.column_stack(columns * copies), dtype, order))
        driver.restart_counts()
        table_of(X, y, weights=weights)
        launches.append(driver.launches)
    assert launches[0] == launches[1] <= 25


@pytest.mark.parametrize(
    ("dtype", "scale", "is_uploaded"),
    [
        ("uint8", 1, True),
        ("int64", 1, False),
        ("int64", 99, True),
        ("float64", 0.1, True),
        (">i2", 1, False),
    ],
)
@pytest.mark.parametrize("order", ["C", "F"])
def test_a_large_host_array_is_encoded_on_the_device(
    cupy, monkeypatch, dtype, scale, is_uploaded, order
):
    rng = np.random.default_rng(0)
    X = np.asarray(rng.integers(0, 50, (3000, 4)) * scale, dtype, order)
    y, weights = rng.integers(0, 3, 3000), rng.integers(0, 3, 3000)
    with rg.config_context(backend="cuda"):
        assert not table_of(X, y).encoded.on_device
        monkeypatch.setattr(uploading, "MIN_CELLS", X.size)
        table = table_of(X, y, weights=weights)
    assert table.encoded.on_device == is_uploaded
    expected = table_of(X, y, weights=weights)
    assert not expected.encoded.on_device
    assert everything(table) == everything(expected)


def test_a_host_array_is_uploaded_once_if_it_fits(driver, monkeypatch):
    X = np.random.default_rng(0).integers(0, 5, (20_000, 20), np.uint8)
    monkeypatch.setattr(uploading, "MIN_CELLS", 0)
    with rg.config_context(backend="cuda"):
        table_of(X[:9], X[:9, 0])  # so that the GPU has had its check
        driver.restart_counts()
        table = table_of(X, X[:, 0])
        assert X.nbytes < driver.bytes_to_device < 1.1 * X.nbytes
        assert rg.reduce(table).attributes == ("x0",)
        monkeypatch.setattr(uploading, "BYTES_PER_ROW", driver.capacity // len(X))
        assert not table_of(X, X[:, 0]).encoded.on_device


def test_a_table_is_finished_before_it_is_given_to_another_stream(cupy, monkeypatch):
    from roughgpu_kernels.cuda import device

    X, waited = cupy.arange(40).reshape(20, 2) % 3, []
    monkeypatch.setattr(device, "wait", lambda: waited.append(cupy.cuda.get_current_stream()))
    with cupy.cuda.Stream(non_blocking=True) as stream:
        rg.DecisionTable.from_arrays(X, X[:, 0])
    assert waited == [stream]


def test_very_many_columns_are_encoded_in_batches(cupy, monkeypatch):
    from roughgpu.encoding.device import on_device

    X = np.random.default_rng(0).normal(size=(200, 7))
    monkeypatch.setattr(on_device, "MAX_COLUMNS", 3)
    table, expected = map(rg.DecisionTable.from_arrays, (cupy.asarray(X), X))
    assert table.domains == expected.domains
    assert np.array_equal(table.encoded.codes.get(), expected.encoded.codes)
