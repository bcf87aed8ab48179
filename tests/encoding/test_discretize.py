"""Bins, and what becomes of missing cells."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughgpu as rg
from tests.helpers.generate import contents, decoded, table_of
from tests.oracles import basics as naive

METHODS = ["quantile", "width", "mdl"]
seeds = st.integers(0, 10**6)


def codes(table):
    return table.encoded.codes[0, : table.n_rows].tolist()


def measurement(seed):
    """Over 20 whole numbers with ties, and classes that mostly follow them."""
    rng = np.random.default_rng(seed)
    x = np.concatenate([rng.choice(101, 21, replace=False), rng.integers(0, 101, rng.integers(99))])
    y = x // rng.integers(10, 60) % rng.integers(2, 5)
    noisy = rng.random(len(x)) < rng.choice([0, 0.1, 0.3])
    return x, np.where(noisy, rng.integers(0, 3, len(x)), y)


@given(
    rare=st.lists(st.integers(-99, 99), min_size=21, max_size=40, unique=True),
    times=st.lists(st.integers(1, 60), max_size=6),
    bins=st.integers(2, 45),
    scale=st.sampled_from([1, 1000, 0.25]),
)
def test_default_bins(backend, rare, times, bins, scale):
    known = [
        v * scale for v in rare + [v for v, n in zip(rare, times, strict=False) for _ in range(n)]
    ]
    table = table_of(np.array([*known, np.nan])[:, None], None, bins=bins)
    cuts = naive.cuts(known, bins)
    assert list(table.domains["x0"].cuts) == cuts
    assert table.encoded.codes[0, : table.n_rows].tolist() == [
        *(sum(value >= cut for cut in cuts) for value in known),
        len(cuts) + 1,
    ]


def test_what_is_binned():
    X = np.column_stack([np.arange(42) % 20, np.arange(42) % 21, np.arange(42) % 21])
    table = table_of(X, None, nominal=["x2"], bins=3)
    assert [len(domain.values) for domain in table.domains.values()] == [20, 3, 21]
    assert list(map(str, table.domains["x1"].values)) == ["< 6.5", "[6.5, 13.5)", ">= 13.5"]


@pytest.mark.parametrize(
    "values",
    [10**18 + np.arange(30), 1 + np.arange(30) * 2.0**-52, np.array([-np.inf, *range(28), np.inf])],
)
def test_cuts_separate_the_closest_and_the_farthest_values(values):
    table = table_of(values[:, None], None, bins=30)
    for value, (low, high) in zip(values.tolist(), decoded(table, "x0"), strict=True):
        assert (low is None or low <= value) and (high is None or value < high)  # noqa: PT018
    assert len(table.domains["x0"].values) == 30


@given(seed=seeds)
def test_mdl(seed):
    x, y = measurement(seed)
    pairs = list(zip(x.tolist(), y.tolist(), strict=True))
    assert list(table_of(x[:, None], y, discretize="mdl").cuts["x0"]) == naive.mdl_cuts(pairs)


@given(seed=seeds, bins=st.integers(2, 30), unit=st.sampled_from([1, 0.1, 0.07, 1 / 3]))
def test_width(seed, bins, unit):
    x, y = measurement(seed)
    table = table_of(x[:, None] * unit, y, discretize="width", bins=bins)
    assert codes(table) == naive.width_bins(x.tolist(), bins)


@pytest.mark.parametrize("method", METHODS)
@given(seed=seeds)
def test_units_gaps_weights_and_order_leave_the_bins_alone(backend, method, seed):
    x, y = measurement(seed)

    def table(x, y, **options):
        return table_of(x[:, None], y, discretize=method, **options)

    plain = table(x / 100, y)
    assert codes(table(x / 100 * 1000, y)) == codes(plain)
    assert codes(table(np.float32(x / 100), y)) == codes(plain)
    gapped = table(np.append(x / 100, np.nan), np.append(y, 0))
    assert (gapped.cuts, decoded(gapped, "x0")) == (plain.cuts, [*decoded(plain, "x0"), None])
    times = np.random.default_rng(seed).integers(1, 4, len(x))
    times[21:] -= 1
    assert (
        table(x, y, weights=times).cuts == table(x.repeat(times)[::-1], y.repeat(times)[::-1]).cuts
    )


@pytest.mark.parametrize("method", METHODS)
def test_two_values_asked_for_three_bins_get_two(method):
    table = table_of([[-1], [1]] * 20, [0, 1] * 20, discretize=method, bins=3)
    assert table.domains["x0"].values == (-1, 1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("policy", ["keep", "drop", "fill"])
def test_on_a_device_as_on_the_host(cupy, method, policy):
    x, y = measurement(1)
    X = np.column_stack([np.where(x % 17 == 0, np.nan, x), x % 3, x])
    options = {"discretize": method, "on_missing": policy, "cuts": {"x2": [9.5]}, "weights": x % 4}
    actual, expected = (
        table_of(cupy.asarray(X), cupy.asarray(y), **options),
        table_of(X, y, **options),
    )
    assert actual.encoded.on_device
    assert (contents(actual), actual.total_weight) == (contents(expected), expected.total_weight)


def test_given_cuts_and_how_they_read():
    frame = pd.DataFrame({"age": [29, 30, 44, 45, None], "sex": "f", "class": [0, 1, 1, 2, 0]})
    table = rg.DecisionTable.from_frame(frame, cuts={"age": [30, 45]})
    assert codes(table) == [0, 1, 1, 2, 3]
    assert table.conditions("age") == ("age < 30", "age in [30, 45)", "age >= 45", "age is missing")
    assert table.conditions("sex") == ("sex = f",)
    assert rg.reduce(table).to_dict()["cuts"] == {"age": [30, 45]}


@pytest.mark.parametrize("method", METHODS)
@given(seed=seeds)
def test_new_rows_are_cut_the_same_way(method, seed):
    x, y = measurement(seed)
    table = table_of(x[:, None] / 10, y, discretize=method)
    new = table_of(np.append(x[:3] / 10, [-99, 99])[:, None], None, cuts=table.cuts)
    ends = table.domains["x0"].values
    assert decoded(new, "x0") == [*decoded(table, "x0")[:3], ends[0], ends[-1]]


@pytest.mark.parametrize(
    ("values", "cuts", "expected"),
    [
        (np.uint8([0, 1, 255]), [-5, 0.5, 300], [1, 2, 2]),
        (np.int64([2**60, 2**60 + 1]), [2**60 + 1], [0, 1]),
        (np.float32([0.7, 1]), [0.7, 1e300], [0, 1]),
        (np.array([True, False]), [0.5], [1, 0]),
    ],
)
def test_cuts_are_compared_exactly(values, cuts, expected):
    assert codes(table_of(values[:, None], None, cuts={"x0": cuts})) == expected


def test_a_bin_without_rows_is_no_class():
    table = table_of([[0], [1]], [5, 50], cuts={"y": [0, 10, 20]})
    assert list(map(str, table.classes)) == ["[0, 10)", ">= 20"]
    assert rg.reduce(table).attributes == ("x0",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cuts": {"x0": [2, 1]}}, "must rise"),
        ({"cuts": {"x0": [np.nan]}}, "must be numbers"),
        ({"cuts": {"x0": ["low"]}}, "must be numbers"),
        ({"cuts": {"x1": [1]}}, "holds numbers, but row 0 .* has 'a'"),
        ({"cuts": [1, 2]}, "by its name"),
        ({"cuts": {"x0": [1]}, "nominal": "x0"}, "both nominal and numeric"),
        ({"discretize": "mdl"}, "needs a decision"),
        ({"on_missing": "drop"}, "Every row has a missing cell"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(rg.InputError, match=message):
        table_of([[None, "a"], [1, None]], None, **options)


def gapped(seed):
    rng = np.random.default_rng(seed)
    columns = {"size": rng.integers(0, 50, 80) * 1.5, "few": rng.integers(0, 3, 80)}
    frame = pd.DataFrame(
        columns | {"word": rng.choice(list("abc"), 80), "class": rng.choice(2, 80)}
    )
    return frame.mask(rng.random(frame.shape) < 0.1)


@pytest.mark.parametrize("method", METHODS)
@given(seed=seeds)
def test_dropping_rows_equals_never_having_them(method, seed):
    frame = gapped(seed)
    labelled = frame.assign(id=[None, *range(79)])
    table = rg.DecisionTable.from_frame(labelled, on_missing="drop", discretize=method)
    assert contents(table) == contents(
        rg.DecisionTable.from_frame(frame.dropna(), discretize=method)
    )
    assert table.input_rows.tolist() == frame.dropna().index.tolist()
    for witness in rg.reduce(table).proof.values():
        assert tuple(frame["class"][list(witness.rows)]) == witness.classes


@given(seed=seeds)
def test_filling_takes_the_commonest_value(seed):
    frame = gapped(seed).dropna(subset="class")
    kept, filled = (rg.DecisionTable.from_frame(frame, on_missing=p) for p in ("keep", "fill"))
    assert filled.cuts == kept.cuts
    for name in kept.attributes:
        modes = frame[name].mode().tolist()
        mode = modes[(len(modes) - 1) // 2 if name in kept.cuts else 0]
        label = decoded(kept, name)[frame[name].tolist().index(mode)]
        assert decoded(filled, name) == [label if v is None else v for v in decoded(kept, name)]


def test_a_cut_at_zero_has_no_sign():
    X = [[-float("inf")]] * 30 + [[-0.0]] + [[n] for n in range(1, 30)]
    assert str(rg.DecisionTable.from_arrays(np.array(X), bins=2).cuts["x0"][0]) == "0.0"
