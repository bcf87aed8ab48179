"""Arrays that are on a GPU give the tables and answers that they give on the host."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import roughgpu as rg
from tests.helpers.generate import contents, table_of
from tests.helpers.rare_classes import with_rare_classes


class Tensor:
    """An array of another library, which CuPy can reach only through DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("dtype", ["int64", "float32", "bool"])
@pytest.mark.parametrize("weighted", [False, True])
def test_device_arrays_give_the_same_table(cupy, dtype, weighted):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(0, n, 900) for n in (1, 3, 30, 700, 700)]).astype(dtype)
    if dtype == "float32":
        X[::9, 3] = X[:, 0] = np.nan
    y, weights = rng.integers(0, 25, 900), rng.integers(0, 3, 900) if weighted else None
    options = {"nominal": "x4", "missing": 2}
    y += 3
    expected = table_of(X, y, weights=weights, **options)
    for move in (cupy.asarray, np.asarray):
        moved = None if weights is None else move(weights)
        table = table_of(cupy.asarray(X), move(y), weights=moved, **options)
        assert table.encoded.on_device
        assert contents(table) == contents(pickle.loads(pickle.dumps(table))) == contents(expected)
    assert rg.reduce(table).backend == "cuda"
    assert rg.reduce(table).proof == rg.reduce(table, backend="cpu").proof
    assert contents(table_of(X, cupy.asarray(y), weights=weights, **options)) == contents(expected)


@pytest.mark.parametrize("seed", range(4))
def test_further_cuts_and_a_binned_decision_are_the_same(cupy, seed):
    frame = with_rare_classes(seed)
    X = frame.to_numpy(["float64", "float32"][seed // 2])
    weights = np.arange(len(X)) % 3 if seed % 3 else None
    for y, is_measured in (frame.y.to_numpy(), False), (np.arange(len(X)) / 7, True):
        expected = table_of(X, y, weights=weights)
        assert expected.domains["y"].cuts if is_measured else expected.domains["x0"].further_cuts
        table = table_of(cupy.asarray(X), cupy.asarray(y), weights=weights)
        assert contents(table) == contents(expected)


TINY = float(np.finfo(np.float32).tiny)
AROUND_ZERO = [0, 0, 1, 2, -1, TINY, -TINY]


@pytest.mark.parametrize(
    ("values", "options"),
    [
        ([0, 1e-45, 1e-40, -1e-40], {}),
        (AROUND_ZERO, {"cuts": {"x0": [1e-100]}}),
        (AROUND_ZERO * 9, {"cuts": {"x0": [-1e-40, 0, 1e-40, 2e-40, 1.5]}}),
        (AROUND_ZERO, {"missing": 1e-40}),
        ([0] * 30 + [TINY * k for k in range(1, 31)], {}),  # a cut midway between 0 and the next
        ([TINY * k for k in range(-15, 16)], {"discretize": "width", "bins": 61}),
    ],
    ids=["values", "a cut", "cuts", "a mark", "quantiles", "widths"],
)
def test_subnormal_floats_are_not_taken_for_zero(cupy, values, options):
    X = np.array(values, np.float32)[:, None]
    table = table_of(cupy.asarray(X), None, **options)
    assert table.encoded.on_device
    assert contents(table) == contents(table_of(X, None, **options))


def test_a_tiny_cut_parts_zero_from_one(cupy):
    X = cupy.asarray([[0], [0], [1], [2]], np.float32)
    assert table_of(X, None, cuts={"x0": [1e-100]}).encoded.codes[0, :4].tolist() == [0, 0, 1, 1]


def test_subnormals_pass_through_a_discretizer(cupy):
    X = np.column_stack([np.arange(30), np.arange(30) % 2 * 1e-40]).astype(np.float32)
    found = rg.Discretizer().fit_transform(cupy.asarray(X))
    np.testing.assert_array_equal(found.get(), rg.Discretizer().fit_transform(X))


def test_device_arrays_never_come_to_the_host(driver, cupy):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(0, 3, 800_000), rng.normal(size=800_000)])
    on_device = cupy.asarray(X), cupy.asarray(X[:, 0] > 0), cupy.asarray(np.full(len(X), 2))
    rg.reduce(table_of([[0]], [0]), backend="cuda")  # so that the GPU has had its check
    driver.restart_counts()
    reduct = rg.reduce(table_of(*on_device[:2], weights=on_device[2]))
    assert reduct.attributes == ("x0",)
    assert table_of(on_device[0], on_device[0][:, 1] > 3).domains["x1"].further_cuts
    assert table_of(on_device[0][:100_000], on_device[0][:100_000, 1]).domains["y"].cuts
    assert driver.bytes_to_host + driver.bytes_to_device < len(X) // 2


@pytest.fixture
def arrays():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(0, 3, (120, 2)), rng.normal(size=120)]).astype(np.float32)
    return X, (X[:, 0] + (X[:, 2] > 0)).astype(int) % 3, rng.integers(1, 4, 120)


@pytest.fixture
def put(cupy, two_devices):
    """Moves an array to a device, or for ``None`` leaves it. Device 0 must stay the current one."""

    def put(array, device):
        if device is None:
            return array
        with cupy.cuda.Device(device):
            return cupy.asarray(np.repeat(array, 2, axis=0))[::2]

    yield put
    assert cupy.cuda.runtime.getDevice() == 0


@pytest.mark.parametrize("places", [(None, 1, 1), (0, 1, 1), (1, 0, None), (1, 1, 0), (1, 1, 1)])
@pytest.mark.parametrize("wrap", [lambda array: array, Tensor], ids=["cupy", "dlpack"])
def test_arrays_on_different_devices(put, arrays, places, wrap):
    X, y, weights = (
        array if place is None else wrap(put(array, place))
        for array, place in zip(arrays, places, strict=True)
    )
    table, expected = table_of(X, y, weights=weights), table_of(*arrays[:2], weights=arrays[2])
    assert (contents(table), table.total_weight) == (contents(expected), expected.total_weight)
    assert places[0] is None or table.encoded.codes.device.id == places[0]


@pytest.mark.parametrize(
    "method",
    [
        lambda table: replace(rg.reduce(table, "entropy"), backend=""),
        lambda table: list(rg.discernibility_function(table)),
        lambda table: rg.dynamic_reducts(table, per_level=1).stability,
        lambda table: rg.regions(table, 0).positive.tolist(),
        lambda table: str(list(rg.induce_rules(table, backend=rg.get_config().backend))),
        lambda table: rg.cluster(table, 5).purity,
        lambda table: len(rg.association_rules(table, 0.1, 0.5)),
        lambda table: rg.rank_attributes(table, "relieff").to_dict(),
        lambda table: round(rg.fidelity(table, ["x0"]).correlation, 9),
        lambda table: rg.evaluate(table, classifiers="naive_bayes", folds=2).to_frame().shape,
    ],
)
def test_methods_on_a_device_that_is_not_the_current_one(put, arrays, method):
    X, y, _ = arrays
    with rg.config_context(backend="cuda"):
        found = method(table_of(put(X, 1), put(y, 1)))
    assert found == method(table_of(X, y))


@pytest.mark.parametrize("make", ["ReductSelector", "RankSelector", "Discretizer"])
def test_transformers_on_different_devices(put, arrays, make):
    X, y, weights = arrays
    fitted = getattr(rg, make)().fit(put(X, 1), put(y, 0), put(weights, 1))
    found = fitted.transform(put(X, 1))
    assert found.device.id == 1
    np.testing.assert_array_equal(found.get(), getattr(rg, make)().fit(*arrays).transform(X))


def test_prediction_from_another_device(put, arrays):
    X, y, _ = arrays
    fitted = rg.RuleClassifier().fit(put(X, 1), put(y, 0))
    assert fitted.predict(put(X, 1)).tolist() == rg.RuleClassifier().fit(X, y).predict(X).tolist()
