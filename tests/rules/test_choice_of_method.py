"""Which method ``auto`` takes, and the options of pruned rules in the command and the estimator."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import roughgpu as rg
from roughgpu.cli import reduce as reduce_command
from tests.conftest import ROOT
from tests.helpers.commands import run


def loans(rows=3000):
    """Two causes, a column of noise, and a class 2 that is nowhere the likeliest."""
    rng = np.random.default_rng(0)
    debt, job, day = rng.integers(0, 10, rows), rng.integers(0, 3, rows), rng.integers(0, 7, rows)
    y = ((debt >= 7) | (debt >= 4) & (job == 0)) ^ (rng.random(rows) < 0.1)
    y = np.where((debt == 0) & (rng.random(rows) < 0.3), 2, y)
    return pd.DataFrame({"debt": debt, "job": np.array([*"abc"])[job], "day": day, "class": y})


@pytest.fixture
def path(tmp_path):
    loans().to_csv(path := tmp_path / "loans.csv", index=False)
    return path


def printed(path, *arguments):
    return json.loads(run("rules", path, "--json", *arguments).stdout)


@pytest.mark.parametrize(
    ("rows", "options", "method"),
    [
        (49, {}, "covering"),
        (50, {}, "pruned"),
        (49, {"max_length": 2, "min_support": 2}, "covering"),
        (50, {"max_length": 2, "min_support": 2}, "pruned"),
        (50, {"kind": "certain"}, "covering"),
        (50, {"quality": "laplace"}, "covering"),
        (50, {"beta": 0.9}, "covering"),
        (49, {"max_rules": 0}, "pruned"),
        (49, {"min_confidence": 0.5}, "pruned"),
        (49, {"class_weight": "balanced"}, "pruned"),
        (49, {"classes": 0}, "pruned"),
    ],
)
def test_auto_goes_by_the_options_and_then_by_the_rows(rows, options, method):
    table = rg.DecisionTable.from_frame(X := loans(rows))
    rules = rg.induce_rules(table, **options)
    assert rules == rg.induce_rules(table, method, **options)
    fitted = rg.RuleClassifier(**options).fit(X.iloc[:, :-1], X["class"]).rules_
    assert (rules.method, fitted.method) == (method, method)
    assert [(r.premise, r.label) for r in fitted] == [(r.premise, r.label) for r in rules]


def test_whole_weights_count_as_rows_and_fractions_do_not():
    y = (X := loans(25)).pop("class")
    for weight, method in (2, "pruned"), (2.5, "covering"):
        assert rg.RuleClassifier().fit(X, y, np.full(25, weight)).rules_.method == method


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("", {}),
        ("--max-rules 1", {"max_rules": 1}),
        ("--min-confidence 0.9", {"min_confidence": 0.9}),
        ("--class-weight balanced", {"class_weight": "balanced"}),
        ("--class-weight 2=9 --class-weight 0=0.5", {"class_weight": {2: 9, 0: 0.5}}),
        ("--class 0 --class 2", {"classes": [0, 2]}),
        ("--no-held-out", {"held_out": False}),
        ("--kind possible", {"kind": "possible"}),
        ("--method covering", {"method": "covering"}),
    ],
)
def test_the_command_equals_the_function(path, arguments, options):
    table = rg.read_table(path)
    expected = rg.induce_rules(table, **options)
    assert (expected == rg.induce_rules(table)) == (not options)
    said = printed(path, *arguments.split())
    assert json.loads(json.dumps(expected.to_dict())).items() <= said.items()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--class-weight 5", "as yes=5"),
        ("--class-weight 1=heavy", "as yes=5"),
        ("--class-weight balanced --class-weight 1=2", "balanced alone"),
        ("--class-weight 7=2", "'7'"),
        ("--class 7", "'7'"),
        ("--max-rules 3 --kind certain", "is an option of method"),
        ("--method lem2 --class 1 --reduct", "is an option of method 'pruned'"),
        ("--sort lfit", "'lift'"),
    ],
)
def test_the_command_refuses(path, arguments, message):
    outcome = run("rules", path, *arguments.split())
    assert outcome.exit_code == 2
    assert message in outcome.stderr


def test_a_list_keeps_its_order_unless_it_is_sorted(path, tmp_path):
    table, exported = rg.read_table(path), tmp_path / "rules.txt"
    rules = rg.induce_rules(table, class_weight="balanced")
    assert list(rules) != list(rules.sort("correct"))
    for arguments, expected in ([], rules), (["--sort", "correct"], rules.sort("correct")):
        said = printed(path, "--class-weight", "balanced", "--export", exported, *arguments)
        assert [rule["correct"] for rule in said["rules"]] == expected.measure("correct").tolist()
        assert exported.read_text().strip() == expected.to_text()


def test_pruned_rules_keep_to_the_default_reduct(path):
    y = (X := loans()).pop("class")
    classifier = rg.RuleClassifier(reduct=True).fit(X, y)
    assert (classifier.rules_.attributes, classifier.notes_) == (("debt", "job"), ())
    assert printed(path, "--reduct")["attributes"] == ["debt", "job"]


def test_an_empty_reduct_leaves_the_default_rule(path):
    y = (X := loans()[["day", "class"]]).pop("class")
    classifier = rg.RuleClassifier(reduct=True).fit(X, y)
    assert (classifier.rules_.attributes, {*classifier.predict(X)}) == ((), {y.mode()[0]})
    assert printed(path, "--reduct", "--ignore", "debt", "--ignore", "job")["rules"] == []


def test_the_report_of_a_reduct_has_pruned_rules_if_they_are_quick(path, tmp_path, monkeypatch):
    run("reduce", path, "--report", page := tmp_path / "page.html")
    assert "pruned" in page.read_text()
    monkeypatch.setattr(reduce_command, "QUICK_CELLS", 10)
    assert "may take long" in run("reduce", path, "--report", page).stderr
    assert "pruned" not in page.read_text()


def test_probabilities_are_in_the_order_of_the_classes():
    y = np.array(["paid", "late", "fraud"])[(X := loans()).pop("class")]
    classifier = clone(rg.RuleClassifier(class_weight={"fraud": 9})).fit(X, y)
    probabilities, labels = classifier.predict_proba(X), classifier.predict(X)
    assert classifier.classes_.tolist() == ["fraud", "late", "paid"]
    assert classifier.classes_[probabilities.argmax(axis=1)].tolist() == labels.tolist()
    assert ((labels == "fraud") == (X.debt == 0)).all()
    assert classifier.rules_.held_out is None


@pytest.mark.parametrize("weight", [1e-3, 1000.5])
def test_equal_fractional_weights_change_nothing(weight):
    y = (X := loans(600)).pop("class")
    plain, weighted = (rg.RuleClassifier().fit(X, y, w) for w in (None, np.full(600, weight)))
    assert list(map(str, weighted.rules_)) == list(map(str, plain.rules_))
    assert weighted.predict_proba(X) == pytest.approx(plain.predict_proba(X), abs=0.05)


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
def test_a_classifier_of_the_release_keeps_its_method():
    stored = pickle.loads((ROOT / "tests/stored/results-0.3.0.pickle").read_bytes())
    y = (X := loans(100)).pop("class")
    assert clone(stored["classifier"]).fit(X, y).rules_.method == "covering"
