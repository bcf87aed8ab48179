"""Tables from arrays and frames."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import roughgpu as rg
from roughgpu.utils import limits
from tests.helpers.generate import contents, decoded, table_of

COLUMNS = {
    "big": [0, -5, 10**18, 10**18 + 1, None],
    "real": [0.5, float("nan"), None, -0.0, 0.0],
    "word": ["b", None, "a", "?", "a"],
    "flag": [True, False, None, True, True],
    "day": [datetime.date(2020, 1, day) for day in (2, 1, 2, 2)] + [None],
    "price": [Decimal("1.50"), Decimal("2.00"), None, Decimal("1.50"), Decimal("3.25")],
    "empty": [None] * 5,
    "class": ["x", "y", "x", "y", "y"],
}
READ = {**COLUMNS, "real": [0.5, None, None, 0, 0]}


def frames():
    arrow = pa.table(COLUMNS)
    yield "arrow", lambda: arrow
    yield "arrow chunks", lambda: pa.concat_tables([arrow[:2], arrow[:0], arrow[2:]])
    yield "arrow stream", lambda: arrow.to_reader(2)
    yield "polars", lambda: pytest.importorskip("polars").DataFrame(COLUMNS)
    yield "pandas objects", lambda: pd.DataFrame(COLUMNS, dtype=object)
    yield "pandas on arrow", lambda: arrow.to_pandas(types_mapper=pd.ArrowDtype)
    nullable = {"big": "Int64", "real": "Float64", "word": "string", "flag": "boolean"}
    yield "pandas nullable", lambda: pd.DataFrame(COLUMNS, dtype=object).astype(nullable)


@pytest.mark.parametrize("make", [pytest.param(make, id=name) for name, make in frames()])
def test_frames(make, backend):
    table = rg.DecisionTable.from_frame(make())
    assert contents(table) == (tuple(COLUMNS)[:-1], "class", READ)
    assert (table.n_rows, table.classes) == (5, ("x", "y"))
    assert [name for name, domain in table.domains.items() if domain.numeric] == [
        "big",
        "real",
        "price",
    ]
    assert table.encoded.codes.dtype == np.uint8


def test_categories_are_nominal_and_only_those_in_use_count():
    numbers = [*range(30), None]
    frame = pd.DataFrame({"a": pd.Categorical(numbers, range(50, -1, -1)), "class": 0})
    first, second = (pa.array(part).dictionary_encode() for part in (numbers[:9], numbers[9:]))
    for source in (frame, pa.table({"a": pa.chunked_array([first, second]), "class": [0] * 31})):
        table = rg.DecisionTable.from_frame(source)
        assert decoded(table, "a") == list(table.domains["a"].values) == numbers


LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=0).repeat(2, axis=1)[::2, ::2],
    "reversed": lambda X: X[::-1].copy()[::-1],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["int64", "float64"])
def test_layouts(backend, layout, dtype):
    rng = np.random.default_rng(0)
    pools = [
        [0, 1, 2],
        [7],
        [-70, -9, 100],
        [250, 260, 300],
        [0, 256, 512],
        [-1, 62],
        [-1, 63],
        [0, 255],
    ]
    X = np.column_stack([rng.choice(pool, 3000) for pool in pools]).astype(dtype)
    table = table_of(LAYOUTS[layout](X), X[:, 2], ignore="x1")
    for j, pool in enumerate(pools):
        if j != 1:
            assert decoded(table, f"x{j}") == X[:, j].tolist()
            assert list(table.domains[f"x{j}"].values) == pool


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("bool", [True, False]),
        ("int8", [-128, 127, 0]),
        ("uint64", [2**64 - 1, 2**64 - 2, 0]),
        ("int64", [-(2**63), 2**63 - 1, 2**53, 2**53 + 1]),
        ("float16", [0.5, 1, 2]),
        ("float32", [np.inf, -np.inf, 1, 0.5]),
        (">i4", [3, 1, 2]),
        ("longdouble", [3, 1, 2]),
        ("U3", ["one", "two", "1"]),
        ("object", [10**30, 10**30 + 1, 0.5]),
        ("object", ["1", 1, (1,)]),
    ],
)
def test_types(backend, dtype, values):
    column = np.fromiter(values * 20, dtype)
    assert decoded(table_of(column[:, None], None), "x0") == values * 20


def test_lists_masks_dlpack_and_series():
    assert decoded(table_of([["a", 1], ["b", 2.5]], ["p", "q"]), "x1") == [1, 2.5]
    masked = np.ma.masked_equal([[1], [9], [2]], 9)
    assert decoded(table_of(masked, None), "x0") == [1, None, 2]

    class Tensor:
        array = np.array([[1, 2], [3, 4]])
        __dlpack__, __dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    assert decoded(table_of(Tensor(), pa.array(["p", "q"])), "x1") == [2, 4]
    frame = pd.DataFrame({"y": [1, 2], 5: [3, 3]}, index=[9, 8])
    table = table_of(frame, pd.Series(["p", "q"]), weights=pd.Series([2, 3]))
    assert contents(table) == (("y", "5"), "y_", {"y": [1, 2], "5": [3, 3], "y_": ["p", "q"]})
    assert table.total_weight == 5


@pytest.mark.parametrize(("values", "dtype"), [(256, "uint8"), (257, "uint16"), (65_537, "uint32")])
def test_codes_are_as_narrow_as_the_number_of_values_allows(backend, values, dtype):
    X = np.column_stack(
        [np.arange(values) % 3, np.arange(values) * 10**12, np.arange(values) % 5 + 1]
    )
    table = table_of(X, X[:, 0], discretize="none")
    assert table.encoded.codes.dtype == dtype
    assert [decoded(table, name) for name in table.attributes] == X.T.tolist()


def test_a_table_is_immutable_and_pickles():
    X = np.array([[0], [1]], np.uint8)
    table = table_of(X, X[:, 0])
    X[:] = 5
    for copy in (table, pickle.loads(pickle.dumps(table))):
        assert decoded(copy, "x0") == decoded(copy, "y") == [0, 1]
    with pytest.raises(AttributeError):
        table.decision = "x0"
    with pytest.raises(ValueError, match="read-only"):
        table.encoded.codes[0, 0] = 1


def test_missing_marks_and_numeric_text(backend):
    frame = pd.DataFrame({"a": [1, -999, 2], "b": ["x", "-999", "n.a."], "c": ["1", " 1.0", "?"]})
    table = rg.DecisionTable.from_frame(frame, None, missing=[-999, "n.a."], numeric="c")
    assert contents(table)[2] == {"a": [1, None, 2], "b": ["x", None, None], "c": [1, 1, None]}
    assert (table.decision, table.classes) == (None, ())


def test_marks_in_dates_categories_and_objects():
    frame = pd.DataFrame(
        {
            "day": pd.to_datetime(["1900-01-01"] + ["2020-02-02"] * 29),
            "level": pd.Categorical([-1.0] + [2.0] * 29),
            "size": pd.Series(["?", *np.arange(29) + 0.5], dtype=object),
        }
    )
    table = rg.DecisionTable.from_frame(frame, None, missing=["1900-01-01", "-1", "?"])
    assert [decoded(table, name).count(None) for name in frame] == [1, 1, 1]
    assert len(table.domains["size"].cuts) == 9


def test_values_finer_than_floats_and_microseconds_stay_apart():
    decimals = [Decimal("1.000000000000000001"), Decimal("1.000000000000000002")]
    table = rg.DecisionTable.from_frame(
        pa.table({"a": decimals, "b": pa.array([1, 2], pa.time64("ns"))}), None
    )
    assert table.encoded.sizes == (2, 2)


def test_a_pandas_index_that_came_through_arrow_is_no_column():
    frame = pd.DataFrame({"a": [0, 1, 0], "b": list("pqp")}, index=[7, 2, 4])
    table = rg.DecisionTable.from_frame(pa.table(frame))
    assert (table.attributes, table.decision) == (("a",), "b")


def test_polars_objects_are_compared_by_value():
    pl = pytest.importorskip("polars")
    column = pl.Series("a", [int("1000") for _ in range(3)], dtype=pl.Object)
    assert decoded(rg.DecisionTable.from_frame(column.to_frame(), None), "a") == [1000] * 3


def test_weights_and_classes_in_other_forms():
    assert table_of([[0], [1]], [0, 1], weights=[True, False]).classes == (0,)
    assert len(table_of(np.zeros((30, 1)), pd.Categorical(range(30))).classes) == 30
    assert rg.DecisionTable.from_frame(pd.DataFrame([[0, 5, 1]]), 2, weights=1).total_weight == 5
    with pytest.raises(rg.InputError, match="takes a column's name"):
        rg.DecisionTable.from_frame(pd.DataFrame({"a": [1, 2]}), pd.Series([1, 2]))


@pytest.mark.parametrize("step", [1, 1.0, 7])
def test_many_numbered_classes_get_a_note(step):
    table = table_of(np.zeros((260, 1)), np.arange(260) % 26 * step)
    assert table.classes == tuple(n * step for n in range(26))
    assert "Each of the 26 numbers in 'y' is a class" in table.notes[0]


X, Y = [[0], [1], [1]], [0, 1, 1]


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        (np.empty((0, 2)), [], {}, "no rows"),
        ([1, 2, 3], Y, {}, "2-D array"),
        ([[1], [2, 3], [4]], Y, {}, "rows of equal length"),
        ([[{}], [{}], [{}]], Y, {}, "one plain value"),
        (np.ones((3, 1), complex), Y, {}, "real numbers or text"),
        ([np.zeros((2, 2)), np.zeros((2, 3))], Y, {}, "cannot be read as an array"),
        (X, Y, {"weights": [10**400, 1, 1]}, "over the limit"),
        (X, [0, 1], {}, "one value for each of 3 rows"),
        (X, [0, None, np.nan], {}, "missing in 2 rows, first in row 1"),
        (X, Y, {"weights": [1, -1, 1]}, "row 1 .* is negative"),
        (X, Y, {"weights": [1, 1, 0.5]}, "row 2 .* is fractional"),
        (X, Y, {"weights": [np.nan, 1, 1]}, "row 0 .* is missing"),
        (X, Y, {"weights": [1, np.inf, 1]}, "over the limit"),
        (X, Y, {"weights": [1, "many", 1]}, "'many'"),
        (X, Y, {"weights": [0, 0, 0]}, "Every weight is 0"),
        (X, Y, {"weights": [1, 1]}, "one value for each"),
        (X, Y, {"weights": [2**30] * 3}, "3,221,225,472 rows by weight"),
        (X, Y, {"ignore": "x00"}, "Did you mean 'x0'"),
        (X, Y, {"ignore": "y"}, "is the decision"),
        (X, Y, {"nominal": "x0", "numeric": "x0"}, "both nominal and numeric"),
        (X, Y, {"bins": 1}, "bins must be"),
        (X, Y, {"bin": 4}, "Did you mean 'bins'"),
        (X, Y, {"discretize": "quantiles"}, "Did you mean 'quantile'"),
    ],
)
def test_bad_arrays(X, y, options, message):
    with pytest.raises(rg.InputError, match=message):
        table_of(X, y, **options)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame([[1, 2, 3]], columns=["a", "a", "b"]), "2 columns are named 'a'"),
        (pa.table([[1], [2]], ["a", "a"]), "2 columns are named 'a'"),
        (pa.table({"a": [[1]], "b": [1]}), "one plain value"),
        (pa.table({"a": pa.array([b"\xff"]).view(pa.string())}), "Cast it to text"),
        (pd.DataFrame(), "no rows"),
        (np.zeros((2, 2)), "not a frame"),
    ],
)
def test_bad_frames(frame, message):
    with pytest.raises(rg.InputError, match=message):
        rg.DecisionTable.from_frame(frame)


def test_limits_are_checked_before_the_cells_are_read():
    def endless(*shape):
        return np.broadcast_to(np.uint8(0), shape)

    with pytest.raises(rg.InputError, match="2,147,483,648 rows, and the limit is 2,147,483,647"):
        table_of(endless(2**31, 50), endless(2**31))
    with pytest.raises(rg.InputError, match="limit is 200,000"):
        table_of(endless(10**6, 10**9), endless(10**6))
    with pytest.raises(rg.InputError, match="2,049 classes, and the limit is 2,048"):
        table_of(endless(2049, 1), np.arange(2049).astype(str))


def test_the_most_classes():
    y = np.arange(limits.MAX_CLASSES)
    X = np.column_stack([y // 64, y % 64, y % 2])
    table = table_of(X, y, nominal=["x0", "x1", "y"])
    assert rg.reduce(table, "resemblance", backend="cpu").attributes == ("x0", "x1")


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int64", "uint64", "float32", "bool"])
@pytest.mark.parametrize("width", [2, 17, 300])
def test_rows_that_lie_together_give_the_same_table(dtype, width):
    rng = np.random.default_rng(width)
    X = rng.integers(0, 3 + np.arange(width) * 7 % 400, (700, width)).astype(dtype)
    X[[5, 300], [0, -1]] = np.array([-70, 2.5]).astype(dtype if dtype == "float32" else int)
    tables = []
    for name in "cpu", "numpy":
        with rg.config_context(backend=name):
            tables.append(table_of(X, None, ignore=["x1"] * (width > 2), discretize="none"))
    assert contents(tables[0]) == contents(tables[1])
