"""A numeric decision is binned if it is plainly a measurement."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from tests.oracles.binning import decision_bins

RNG = np.random.default_rng(0)
MEASUREMENTS = {
    "floats": RNG.normal(size=30),
    "squares": np.arange(100) ** 2,
    "all different": np.arange(100),
    "ages": RNG.normal(50, 12, 200).round().astype(int),
    "prices that repeat": RNG.choice(np.arange(30) * 5 + 4.99, 5000),
    "mean ratings": RNG.integers(10, 51, 2000) / 10,
    "mostly zeros": np.maximum(RNG.normal(-1, 1, 1000), 0),
    "with an infinity": np.append(np.arange(50.0), [np.inf, 1]),
    "too many for classes": np.arange(30_000) % 2500,
    "huge": np.array([10**30 + n**2 for n in range(60)], object),
}
CLASSES = {
    "ratings": RNG.integers(1, 11, 40) / 2,
    "years": RNG.integers(1990, 2025, 2000),
    "26 codes in few rows": RNG.integers(1, 27, 60),
    "1,000 codes in few rows": RNG.integers(0, 1000, 1500),
    "codes as floats": RNG.integers(0, 100, 300).astype(float),
    "scattered codes": RNG.choice(10**6, 40).repeat(3),
    "skewed codes": np.repeat(np.arange(30) * 97, np.arange(1, 31)),
    "dates": np.arange(100).astype("M8[D]"),
}


def table_of(y, **options):
    return rg.DecisionTable.from_arrays(np.zeros((len(y), 1)), y, **options)


@pytest.mark.parametrize("y", MEASUREMENTS.values(), ids=MEASUREMENTS)
def test_a_measurement_is_binned(y):
    table = table_of(y)
    assert table.classes == table_of(y, numeric="y", bins=decision_bins(y.tolist())).classes
    assert "looks like a measurement" in table.notes[0]
    assert table_of(y, bins=3).classes == table_of(y, numeric="y", bins=3).classes
    assert table_of(y, cuts={"y": [2]}).domains["y"].cuts == (2,)


@pytest.mark.parametrize("y", CLASSES.values(), ids=CLASSES)
def test_codes_stay_classes(y):
    assert len(table_of(y).classes) == len(set(y))


@pytest.mark.parametrize("seed", range(40))
def test_the_choice_follows_the_definition_for_weights_and_rows(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, rng.choice([15, 30, 200]), rng.choice([40, 100, 900]))
    y, weights = y * rng.choice([1, 1, 3, 0.5]) + rng.choice([0, 50]), rng.integers(0, 3, len(y))
    bins = decision_bins(y.repeat(weights).tolist())
    expected = table_of(
        y.repeat(weights), **({"numeric": "y", "bins": bins} if bins else {"nominal": "y"})
    )
    assert table_of(y, weights=weights).classes == expected.classes


def test_a_last_column_that_numbers_the_rows_is_refused():
    with pytest.raises(rg.InputError, match="does not look like a decision"):
        rg.DecisionTable.from_frame(pd.DataFrame({"a": 0, "b": range(100)}))


@pytest.fixture
def diabetes():
    return pytest.importorskip("sklearn.datasets").load_diabetes(as_frame=True, scaled=False).frame


def test_diabetes_from_a_file_to_saved_rules_and_sql(diabetes, tmp_path):
    diabetes.to_csv(path := tmp_path / "diabetes.csv", index=False)
    table = rg.read_table(path)
    assert "cut into 4 bins, at 87.5, 140.5, 213." in table.notes[-1]
    assert "nominal='target'" in table.notes[-1]
    assert len(rg.read_table(path, nominal="target").classes) == 214

    rg.induce_rules(table, "covering").save(tmp_path / "rules.json")
    rules = rg.load_rules(tmp_path / "rules.json")
    predicted = rules.predict(path).tolist()
    assert predicted == table.to_frame().target.tolist()
    diabetes.to_sql("patients", connection := sqlite3.connect(":memory:"), index=False)
    rows = connection.execute(rules.to_sql("patients")).fetchall()
    connection.close()
    assert [row[-1] for row in rows] == [*map(str, predicted)]


def test_shards_bin_it_alike(diabetes):
    dd = pytest.importorskip("dask.dataframe")
    sharded = rg.DecisionTable.from_dask(dd.from_pandas(diabetes, npartitions=4))
    whole = rg.DecisionTable.from_frame(diabetes)
    assert (sharded.domains, sharded.notes) == (whole.domains, whole.notes)


def test_selectors_bin_it_and_the_classifier_does_not(diabetes):
    X, y = diabetes.drop(columns="target"), diabetes.target
    for estimator in (
        rg.ReductSelector(),
        rg.RankSelector(),
        rg.Discretizer(),
        rg.Discretizer("mdl"),
    ):
        assert "cut into 4 bins" in estimator.fit(X, y / 7).notes_[0]
    assert "4 bins" in rg.RankSelector().fit(X, y, np.full(len(y), 0.3)).notes_[0]
    assert not rg.RankSelector(nominal="y").fit(X, y).notes_
    assert not rg.RankSelector().fit(X, y.astype("category")).notes_
    with pytest.raises(ValueError, match="continuous"):
        rg.RuleClassifier().fit(X, y / 7)
    with pytest.warns(UserWarning, match="could represent a regression"):
        assert {*rg.RuleClassifier().fit(X[:60], y[:60]).classes_} == {*y[:60]}
