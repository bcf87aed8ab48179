"""The scikit-learn estimators."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import roughgpu as rg

ESTIMATORS = [rg.ReductSelector(), rg.RankSelector(), rg.RuleClassifier(), rg.Discretizer()]
OTHERS = [
    rg.RankSelector("relieff", 2),
    rg.RankSelector("cmim", 2),
    rg.Discretizer("mdl"),
    rg.RuleClassifier("lem2", reduct=True),
    rg.RuleClassifier("pruned", reduct=True),
]
TRANSFORMERS = [estimator for estimator in ESTIMATORS if hasattr(estimator, "transform")]


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "id": range(1000, 1200),
            "age": np.where(rng.random(200) < 0.1, np.nan, rng.random(200) * 60 + 20),
            "town": rng.choice(np.array(["Ely", "Rye", None]), 200),
            "plan": pd.Categorical(rng.choice(["a", "b"], 200)),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, 200), "D"),
        },
        index=range(500, 700),
    )
    return X, pd.Series(np.where((X.town == "Ely") ^ (X.plan == "a"), "yes", "no"), X.index)


def refused_checks(estimator):
    is_lem2 = getattr(estimator, "method", None) == "lem2"
    return {"check_class_weight_classifiers": "only pruned rules take it"} if is_lem2 else {}


@estimator_checks.parametrize_with_checks(
    ESTIMATORS + OTHERS, expected_failed_checks=refused_checks
)
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_the_check_that_needs_scipy_set_up_for_it():
    code = "import roughgpu as rg, sklearn.utils.estimator_checks as c\n" + "".join(
        f"assert {{r['status'] for r in c.check_estimator(rg.{estimator})}} == {{'passed'}}\n"
        for estimator in ESTIMATORS
    )
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"SCIPY_ARRAY_API": "1"}, check=True
    )


@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize("estimator", TRANSFORMERS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_names_and_set_output(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.parametrize("selector", [rg.ReductSelector(), rg.RankSelector("relieff")], ids=repr)
def test_selectors_give_the_original_columns(people, selector):
    X, y = people
    pd.testing.assert_frame_equal(selector.fit_transform(X, y), X[["town", "plan"]])
    assert list(selector.get_feature_names_out()) == ["town", "plan"]
    assert any("'id'" in note for note in selector.notes_)
    polars = pytest.importorskip("polars")
    frame = polars.from_pandas(X)
    assert clone(selector).fit_transform(frame, y).equals(frame["town", "plan"])


def test_fits_equal_the_functions(people, backend):
    X, y = people
    X, weights = X.drop(columns="plan"), np.arange(200) % 3
    table = rg.DecisionTable.from_frame(X.assign(y=y), weights=weights, bins=4)
    fit = lambda estimator: estimator.fit(X, y, sample_weight=weights)  # noqa: E731
    assert fit(rg.ReductSelector(tolerance=0.1, bins=4)).reduct_ == rg.reduce(table, tolerance=0.1)
    assert fit(rg.RankSelector("gini", bins=4)).ranking_.equals(rg.rank_attributes(table, "gini"))
    assert fit(rg.RuleClassifier(bins=4)).rules_.rules == rg.induce_rules(table).rules
    assert fit(rg.Discretizer(bins=4)).cuts_.items() >= table.cuts.items()


def test_the_discretizer(people):
    X, _ = people
    fitted = rg.Discretizer(bins=4, nominal="id").fit(X)
    transformed = fitted.transform(X)
    for name in "age", "day":
        numbers = sum(X[name] >= cut for cut in fitted.cuts_[name]).where(X[name].notna())
        assert transformed[name].equals(numbers.astype(float))
    assert transformed[["id", "town", "plan"]].equals(X[["id", "town", "plan"]])
    arrow = fitted.transform(pa.table(X.reset_index(drop=True)))
    assert arrow["age"].to_pandas().equals(transformed.age.reset_index(drop=True))
    rows = [[n / 2, "word"] for n in range(40)]
    assert rg.Discretizer(bins=2).fit_transform(rows)[[0, -1]].tolist() == [
        [0, "word"],
        [1, "word"],
    ]


def test_a_search_over_a_pipeline_on_two_processes(people):
    X, y = people
    pipeline = make_pipeline(rg.Discretizer(nominal="id"), rg.ReductSelector(), rg.RuleClassifier())
    grid = {"reductselector__tolerance": [0.4, 0], "ruleclassifier__method": ["covering", "lem2"]}
    search = GridSearchCV(pipeline.set_output(transform="pandas"), grid, cv=3, n_jobs=2).fit(X, y)
    assert search.best_score_ == 1
    assert pickle.loads(pickle.dumps(search)).predict(X).tolist() == y.tolist()


def test_fractional_weights(people):
    X, y = people
    whole, halves = (
        rg.RuleClassifier().fit(X, y, sample_weight=(np.arange(200) % 3) / k) for k in (1, 2)
    )
    assert [r.conditions for r in whole.rules_] == [r.conditions for r in halves.rules_]
    rows, classes = [[0]] * 3, ["p", "p", "q"]
    for weights, label in ([0.1, 0.1, 0.21], "q"), ([0.1, 0.1, 0.19], "p"):
        assert rg.RuleClassifier().fit(rows, classes, weights).predict([[0]]).tolist() == [label]
    for estimator, message in [
        (rg.RankSelector("relieff"), "whole weights"),
        (rg.Discretizer("mdl"), "whole weights"),
        (rg.RuleClassifier(min_support=5), "as a fraction"),
    ]:
        with pytest.raises(rg.InputError, match=message):
            estimator.fit(X, y, sample_weight=np.full(200, 1 / 200))


def test_rows_without_the_names_of_the_fit(people):
    X, y = people
    fitted = rg.RuleClassifier().fit(X[["town", "plan"]], y)
    with pytest.warns(UserWarning, match="feature names"):
        assert fitted.predict(X[["town", "plan"]].to_numpy()).tolist() == y.tolist()
    with pytest.raises(ValueError, match="same order"):
        fitted.predict(X[["plan", "town"]])


def test_a_fit_on_a_gpu_loads_without_one(cupy, people):
    X, y = people
    fitted = [
        estimator(backend="cuda").fit(X, y) for estimator in (rg.ReductSelector, rg.RuleClassifier)
    ]
    code = (
        "import pickle, sys; sys.modules['cupy'] = None\n"
        "(selector, rules), X = pickle.load(sys.stdin.buffer)\n"
        "print(*selector.transform(X), selector.reduct_.backend, *rules.predict(X[:1]))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps((fitted, X)))
    assert printed.decode().split() == ["town", "plan", "cuda", y.iloc[0]]
