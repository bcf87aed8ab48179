"""What the default method takes, through each interface, and what uses its result."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from tests.conftest import ROOT
from tests.helpers.batches import batch, results, summary
from tests.helpers.causes import two_causes
from tests.helpers.commands import run

CHOICES = pytest.mark.parametrize(
    ("noise", "taken", "kept"),
    [
        (0, "resemblance", ("x2", "x7")),
        (0.1, "significant", ("x7", "x2")),
        (0.5, "significant", ()),
    ],
)


def table_with(noise, rows=1000):
    return rg.DecisionTable.from_frame(two_causes(noise, rows))


@CHOICES
def test_reduce_gives_the_result_of_the_method_that_it_names(backend, noise, taken, kept):
    reduct = rg.reduce(table := table_with(noise))
    assert (reduct.method, reduct.attributes) == (taken, kept)
    assert reduct == rg.reduce(table, taken)


def test_the_options_and_a_short_table_settle_the_choice():
    for options in {"tolerance": 0.01}, {"preserve": "positive"}:
        noisy = table_with(0.1)
        assert rg.reduce(noisy, **options) == rg.reduce(noisy, "resemblance", **options)
    assert [rg.reduce(table_with(0.5, n)).method for n in (49, 50)] == [
        "resemblance",
        "significant",
    ]
    best = rg.reduce(table_with(0), max_attributes=1)
    assert (best.method, best.attributes) == ("significant", ("x7",))
    with pytest.raises(rg.InputError, match="one or the other"):
        rg.reduce(noisy, tolerance=0.01, max_attributes=1)
    with pytest.raises(rg.InputError, match=r"level is an option of .* not of 'entropy'"):
        rg.reduce(noisy, "entropy", level=0.01)


def test_a_table_without_a_decision_gets_an_exact_key():
    key = rg.reduce(rg.DecisionTable.from_frame(two_causes(0), None))
    assert (key.method, key.exact, key.decision) == ("resemblance", True, None)


@CHOICES
def test_a_table_of_the_result_keeps_the_order_of_the_columns(noise, taken, kept):
    table = table_with(noise)
    selected = table.select(rg.reduce(table))
    assert list(selected.to_frame()) == [*sorted(kept), "y"]
    assert {*rg.reduce(selected)} == {*kept}


@CHOICES
def test_the_commands(tmp_path, noise, taken, kept):
    two_causes(noise).to_csv(path := tmp_path / "t.csv", index=False)
    files = "--output", tmp_path / "kept.csv", "--report", tmp_path / "t.html"
    printed = json.loads(run("reduce", path, *files, "--json").stdout)
    assert (printed["method"], printed["attributes"]) == (taken, list(kept))
    assert list(pd.read_csv(tmp_path / "kept.csv")) == [*kept, "y"]
    assert f"over {len(kept)} attributes" in run("regions", path, "yes", "--reduct").stdout
    options = "--level", 0.01, "--max-attributes", 1, "--json"
    printed = json.loads(run("reduce", path, *options).stdout)
    assert (printed["level"], printed["attributes"]) == (0.01, ["x7"][: len(kept)])
    printed = json.loads(run("evaluate", path, "--folds", 2, *options).stdout)
    assert printed["selections"]["auto"]["attributes"] == ["x7"][: len(kept)]


def test_a_batch_says_what_was_asked_and_what_was_taken(tmp_path):
    for name, noise in ("clean", 0), ("noisy", 0.1):
        two_causes(noise).to_csv(tmp_path / f"{name}.csv", index=False)
    (plan := tmp_path / "plan.toml").write_text(
        '[[table]]\npath = "*.csv"\n'
        '[[table]]\npath = "noisy.csv"\nname = "best"\nlevel = 0.01\nmax-attributes = 1\n'
    )
    batch(out := tmp_path / "out", plan, "--report")
    assert [(row["method"], row["method_taken"], row["attributes"]) for row in summary(out)] == [
        ("auto", "resemblance", "x2; x7"),
        ("auto", "significant", "x7; x2"),
        ("auto", "significant", "x7"),
    ]
    stored = json.loads((out / "noisy.json").read_text())
    assert (stored["options"]["method"], stored["method"]) == ("auto", "significant")
    assert results(out)["best.json"]["level"] == 0.01
    assert (out / "index.html").read_text().count(">significant<") == 2
    assert batch(out, plan)[1]["unchanged"] == 3


@CHOICES
def test_an_evaluation_says_what_was_asked_and_what_was_taken(noise, taken, kept):
    evaluation = rg.evaluate(table_with(noise), folds=2, classifiers=["tree", "rules"])
    selection = evaluation["auto"]
    assert (selection.method, selection.method_taken) == ("auto", taken)
    assert (selection.attributes, selection.taken_by_fold) == (kept, (taken, taken))
    assert selection.stability == 1
    assert selection.scores["tree"].accuracy == pytest.approx(1 - noise, abs=0.04)
    assert f"took {taken} on the whole table, and in every fold" in str(evaluation)
    assert any("kept no attribute in 2" in note for note in evaluation.notes) == (not kept)
    assert evaluation.to_frame().method_taken.iloc[-1] == taken
    json.dumps(evaluation.to_dict(), allow_nan=False)


@pytest.mark.parametrize("split_weights", [False, True])
def test_an_evaluation_of_a_table_of_counts(split_weights):
    frame = two_causes(0.1, 5000)[["x0", "x1", "x2", "x3", "x7", "y"]]
    counts = rg.DecisionTable.from_frame(frame.value_counts().reset_index(), "y", weights="count")
    selection = rg.evaluate(counts, split_weights=split_weights)["auto"]
    assert (selection.method_taken, selection.attributes) == ("significant", ("x7", "x2"))
    assert all({"x2", "x7"} <= {*kept} for kept in selection.by_fold)
    if split_weights:
        assert selection.scores["tree"].accuracy == pytest.approx(0.9, abs=0.02)


def test_a_ranker_keeps_as_many_as_the_exact_reduct():
    table, y = table_with(0.5, 300), (X := two_causes(0.5, 300)).pop("y")
    count = len(rg.reduce(table, "resemblance"))
    assert rg.RankSelector("info_gain").fit(X, y).support_.sum() == count > 0
    assert len(rg.evaluate(table, "info_gain", classifiers=[])["info_gain"].attributes) == count


def test_a_selector_keeps_the_order_of_the_columns():
    y = (X := two_causes(0.1)).pop("y")
    selector = rg.ReductSelector().fit(X, y)
    assert selector.reduct_.attributes == ("x7", "x2")
    assert list(selector.transform(X)) == list(selector.get_feature_names_out()) == ["x2", "x7"]
    selector.set_params(level=0.01, max_attributes=1).fit(X, y)
    assert (selector.reduct_.level, list(selector.transform(X))) == (0.01, ["x7"])


def test_a_selector_warns_if_it_keeps_nothing():
    y = (X := two_causes(0.5)).pop("y")
    for rows in X, X.to_numpy():
        selector = rg.ReductSelector().fit(rows, y)
        with pytest.warns(UserWarning, match="No features were selected"):
            assert selector.transform(rows).shape == (len(y), 0)
        assert not len(selector.get_feature_names_out())


@pytest.mark.parametrize(("noise", "rows"), [(0.1, 200), (0.1, 1000), (0.5, 60)])
def test_rules_get_an_exact_reduct_if_the_default_leaves_no_row_certain(tmp_path, noise, rows):
    (X := two_causes(noise, rows)).to_csv(path := tmp_path / "t.csv", index=False)
    y = X.pop("y")
    classifier = rg.RuleClassifier("covering", reduct=True).fit(X, y)
    attributes = classifier.rules_.attributes
    assert {*rg.reduce(table_with(noise, rows))} < {*attributes}
    assert "an exact reduct" in classifier.notes_[-1]
    assert classifier.score(X, y) > 0.99
    outcome = run("rules", path, "--method", "covering", "--reduct", "--json")
    assert json.loads(outcome.stdout)["attributes"] == list(attributes)
    assert "an exact reduct" in outcome.stderr


def test_rules_keep_to_the_significant_attributes_if_those_leave_most_rows_certain():
    y = (X := two_causes(0)).pop("y")
    y[np.flatnonzero((X.x2 == 0) & (X.x7 == 0))[:10]] = "yes"
    classifier = rg.RuleClassifier("covering", reduct=True).fit(X, y)
    assert (classifier.rules_.attributes, classifier.notes_) == (("x2", "x7"), ())


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
def test_the_pickles_of_the_release_keep_their_method():
    stored = pickle.loads((ROOT / "tests/stored/results-0.3.0.pickle").read_bytes())
    selector, reduct = stored["reduct_selector"], stored["reduct"]
    assert selector.get_params().items() >= {"method": "resemblance", "level": None}.items()
    for old in reduct, selector.reduct_:
        assert (old.level, old.evidence, old.left_out, old.scanned) == (None, (), {}, {})
    y = (X := two_causes(0.1)).pop("y")
    assert selector.fit(X, y).reduct_.method == "resemblance"
