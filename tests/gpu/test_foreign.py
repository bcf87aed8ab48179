"""cuDF frames and GPU tensors give the tables and estimators of their cells on the host."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from tests.helpers.everything import everything
from tests.helpers.foreign import Frame, Interface, Series, Tensor
from tests.helpers.generate import table_of

N_ROWS = 600
WRAPPERS = [Interface, Tensor, partial(Tensor, requires_grad=True, dtype="torch.bfloat16")]


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    draw = partial(rng.choice, size=N_ROWS)
    return pd.DataFrame(
        {
            "id": np.arange(N_ROWS),
            "name": [f"n{row}" for row in range(N_ROWS)],
            "small": draw(np.array([-3, 0, 4], np.int8)),
            "large": pd.array(draw(np.array([2**62 + 1, 2**62 + 2, None])), "Int64"),
            "flag": pd.array(draw(np.array([True, False, None])), "boolean"),
            "size": np.where(rng.random(N_ROWS) < 0.1, np.nan, rng.normal(size=N_ROWS)),
            "word": pd.array(draw(np.array(["a", "b", "", None])), "string"),
            "marked": pd.array(draw([*map(str, range(40)), "?"]), "string"),
            "level": pd.Categorical(draw(np.array([1, 3, None])), [3, 2, 1]),
            "day": np.datetime64("2020-01-01", "s") + draw(99) * 86_400,
            "count": draw(3),
            "class": pd.array(draw(["no", "yes"]), "string"),
        }
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": "count", "missing": ["a", 4]},
        {"decision": "level", "missing_class": "drop", "on_missing": "fill"},
        {"decision": "small", "identifiers": "keep"},
    ],
    ids=str,
)
def test_a_cudf_frame_gives_the_table_of_pandas(cupy, frame, options):
    table = rg.DecisionTable.from_frame(Frame(frame), **options)
    assert table.encoded.on_device
    assert everything(table) == everything(rg.DecisionTable.from_frame(frame, **options))


def test_a_missing_class_in_cudf_is_reported_with_its_row(cupy, frame):
    row = frame.large.isna().argmax()
    with pytest.raises(rg.InputError, match=f"first in row {row} "):
        rg.DecisionTable.from_frame(Frame(frame[["small", "large"]]), "large")


@pytest.mark.parametrize("decision", ["class", "small"])
def test_cudf_series_beside_any_rows(cupy, frame, decision):
    X, y, weights = frame[["size"]].to_numpy(), frame[decision], frame["count"]
    expected = everything(table_of(X, y, weights=weights))
    assert everything(table_of(cupy.asarray(X), Series(y), weights=Series(weights))) == expected
    assert everything(table_of(X, Series(frame.small))) == everything(table_of(X, frame.small))


def test_the_rows_of_a_cudf_frame_never_come_to_the_host(driver, frame):
    long = pd.concat([frame.drop(columns=["id", "name", "marked", "day", "size"])] * 50)
    rg.DecisionTable.from_frame(Frame(long[:9]))  # so that the GPU has had its check
    driver.restart_counts()
    rg.DecisionTable.from_frame(Frame(long), weights="count")
    assert driver.bytes_to_host < len(long)


def test_estimators_take_cudf(cupy, frame):
    X, y, weights = frame[["id", "small", "size", "word"]], frame["class"], frame["count"]
    on_gpu = Frame(X), Series(y), Series(weights)
    selector, expected = (
        rg.ReductSelector(method="resemblance").fit(*data) for data in (on_gpu, (X, y, weights))
    )
    assert selector.get_feature_names_out().tolist() == expected.get_feature_names_out().tolist()
    assert selector.transform(Frame(X))._cells.equals(expected.transform(X))
    binned = rg.Discretizer().fit(*on_gpu).transform(Frame(X))
    assert binned._cells.equals(rg.Discretizer().fit(X, y, weights).transform(X))
    predicted = rg.RuleClassifier().fit(*on_gpu).predict(Frame(X))
    assert predicted.tolist() == rg.RuleClassifier().fit(X, y, weights).predict(X).tolist()


@pytest.mark.parametrize("wrap", WRAPPERS, ids=["interface", "dlpack", "bfloat16 with gradients"])
def test_tensors_of_any_strides(cupy, wrap):
    rng = np.random.default_rng(0)
    whole = rng.integers(0, 60, (N_ROWS, 8)).astype(np.float32)
    X, y, weights = whole[:, 1::3], whole[:, 1] // 30, whole[:, 0]
    cells = cupy.asarray(whole)
    on_gpu = wrap(cells[:, 1::3]), wrap(cupy.asarray(y)), wrap(cells[:, 0])
    table = table_of(*on_gpu[:2], weights=on_gpu[2])
    assert table.encoded.on_device
    assert everything(table) == everything(table_of(X, y, weights=weights))
    binned = rg.Discretizer().fit(*on_gpu).transform(on_gpu[0])
    np.testing.assert_array_equal(binned.get(), rg.Discretizer().fit(X, y, weights).transform(X))
