"""Recall, AUC and the baselines against scikit-learn, and the options of the rules."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.naive_bayes import CategoricalNB

import roughgpu as rg
from roughgpu.cli.evaluation import RuleArguments
from roughgpu.evaluation.api import CLASSIFIERS
from roughgpu.evaluation.folds import Folds
from roughgpu.evaluation.rule_classifier import without_classes
from tests.cli.test_commands import run
from tests.helpers.causes import two_causes
from tests.helpers.generate import table_of


def mixed_frame(seed, n_rows=300):
    """Numbers, dates, grades and words with gaps, and three noisy classes that follow them."""
    rng = np.random.default_rng(seed)
    size, days = rng.normal(size=n_rows).round(3), rng.integers(0, 300, n_rows)
    grade, word = rng.integers(0, 5, n_rows), rng.choice([*"pqr"], n_rows)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    frame = pd.DataFrame({"size": size, "day": day, "grade": grade, "word": word})
    total = size + days / 150 + grade / 2 + (word == "p") + rng.normal(size=n_rows) / 3
    labels = np.array(["low", "middle", "high"])[np.digitize(total, [1.7, 3])]
    return frame.mask(rng.random(frame.shape) < 0.03).assign(label=labels)


@pytest.mark.parametrize("seed", range(8))
def test_recall_auc_and_majority_are_those_of_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (90, 3))
    y = (X[:, 0] + (rng.random(90) < 0.3)) % (2 + seed % 2) + 1
    if seed > 3:  # classes that some folds do not test, and one that a fold does not learn
        y[:3] = 0, 7, 7
    weights, labels = rng.integers(1, 5, 90), np.unique(y)
    table = table_of(X, y, weights=weights)
    tested = list(Folds(table, 3, np.random.default_rng(seed)).test_weights())
    evaluation = rg.evaluate(table, [], folds=3, rng=seed)
    for score, model in [
        (evaluation["all attributes"].scores["naive_bayes"], CategoricalNB()),
        (evaluation.baselines["majority"], DummyClassifier()),
    ]:
        predicted, areas = np.empty_like(y), {label: [] for label in labels}
        for test in np.array(tested) > 0:
            model.fit(X[~test], y[~test], sample_weight=weights[~test])
            predicted[test] = model.predict(X[test])
            chances = pd.DataFrame(model.predict_proba(X[test]), columns=model.classes_)
            chances = chances.reindex(columns=labels, fill_value=0)
            for q in {*y[test]}:
                areas[q].append(
                    roc_auc_score(y[test] == q, chances[q], sample_weight=weights[test])
                )
        recalls = recall_score(y, predicted, average=None, sample_weight=weights)
        assert score.recall == pytest.approx(dict(zip(labels, recalls, strict=True)))
        assert score.auc == pytest.approx(np.mean([*map(np.mean, areas.values())]))
    assert evaluation.class_sizes == {q: weights[y == q].sum() for q in labels}


def test_every_classifier_ranks_two_classes_the_right_way_round():
    table = rg.DecisionTable.from_frame(two_causes(0.02, 300))
    assert (rg.evaluate(table, [], classifiers=CLASSIFIERS).to_frame().auc > 0.85).all()


def test_one_class_has_no_auc():
    evaluation = rg.evaluate(table_of([[0], [1]] * 3, [5] * 6), folds=2)
    assert evaluation["auto"].scores["tree"].auc is None
    assert "AUC" not in str(evaluation)


@pytest.mark.parametrize("kind", ["numbers", "tiny", "huge", "dates"])
def test_the_raw_tree_shows_a_class_that_the_bins_hide(kind):
    n = np.arange(1000)
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(n, "s")
    x = pd.Series({"numbers": n / 2, "tiny": n * 1e-12, "huge": n * 1e200, "dates": dates}[kind])
    frame = pd.DataFrame({"x": x.mask(n < 9), "label": (n >= 520) & (n < 545)})
    table = rg.DecisionTable.from_frame(frame, discretize="quantile", identifiers="keep")
    evaluation = rg.evaluate(table)
    assert evaluation["all attributes"].scores["tree"].recall[True] == 0
    assert evaluation.baselines["raw_tree"].recall[True] > 0.85
    assert "The bins lose" in "".join(str(evaluation).splitlines()[:4])

    without_cells = rg.evaluate(pickle.loads(pickle.dumps(table)))
    assert list(without_cells.baselines) == ["majority"]
    assert "No tree on the raw columns" in without_cells.notes[-1]


def test_the_raw_tree_learns_nothing_of_random_classes():
    rng = np.random.default_rng(0)
    table = rg.DecisionTable.from_arrays(rng.random((600, 5)), rng.integers(0, 2, 600))
    evaluation = rg.evaluate(table)
    assert evaluation.baselines["raw_tree"].auc == pytest.approx(0.5, abs=0.07)
    assert "The bins lose" not in str(evaluation)


@pytest.mark.parametrize("on_missing", ["keep", "fill"])
@pytest.mark.parametrize(
    "options",
    [{}, {"max_rules": 2, "class_weight": "balanced"}, {"classes": "high"}, {"method": "lem2"}],
)
def test_the_rules_of_a_fold_are_those_of_its_training_rows(options, on_missing):
    frame = mixed_frame(0)
    table = rg.DecisionTable.from_frame(frame, on_missing=on_missing)
    score = rg.evaluate(table, [], classifiers=[], rules=options, folds=3)["all attributes"].scores
    accuracies, counts = [], []
    for test in np.array([*Folds(table, 3, np.random.default_rng(0)).test_weights()]) > 0:
        training = rg.DecisionTable.from_frame(frame[~test], on_missing=on_missing)
        rules = rg.induce_rules(training, **options)
        accuracies.append(np.mean(rules.predict(frame[test]) == frame.label[test]))
        counts.append(len(rules))
    assert score["rules"].by_fold == pytest.approx(accuracies)
    assert score["rules"].n_rules == pytest.approx(np.mean(counts))


def test_the_origin_of_a_fold_has_its_training_rows_alone():
    frame = mixed_frame(1)
    folds = Folds(rg.DecisionTable.from_frame(frame), 3, np.random.default_rng(0))
    for fold, tested in zip(folds, folds.test_weights(), strict=True):
        (reading,) = fold.training.origin.read(["size"], fold.training.encoded.host_weights())
        np.testing.assert_array_equal(reading.column.values, frame["size"][tested == 0])


def test_options_forget_the_classes_that_a_fold_lacks():
    options = {"classes": ["a", "b"], "class_weight": {"a": 2, "b": 3}, "max_rules": 4}
    expected = {"classes": ["b"], "class_weight": {"b": 3}, "max_rules": 4}
    assert without_classes(options, ["a"]) == expected
    assert without_classes({"classes": "ab"}, ["ab"]) is None


def test_rules_may_name_a_class_that_a_fold_lacks():
    frame = two_causes(0, 200)
    frame.loc[0, "y"] = "lone"
    options = {"classes": ["lone", "no"], "class_weight": {"lone": 2}}
    evaluation = rg.evaluate(rg.DecisionTable.from_frame(frame), [], rules=options)
    assert evaluation["all attributes"].scores["rules"].recall["no"] > 0.9


def test_the_command_names_classes_by_their_text():
    table = table_of([[0], [1]], [1, 2])
    arguments = RuleArguments(rule_min_confidence=0.5, class_weight=["2=5"], classes=["1"])
    expected = {"min_confidence": 0.5, "class_weight": {2: 5}, "classes": [1]}
    assert arguments.for_induce_rules(table) == expected
    assert RuleArguments().for_induce_rules(table) is None
    with pytest.raises(rg.InputError, match="as yes=5"):
        RuleArguments(class_weight=["even"]).for_induce_rules(table)


def test_a_list_of_ones_own_scores_as_the_table_of_those_attributes(write):
    frame = two_causes(0.1, 300)
    table = rg.DecisionTable.from_frame(frame)
    evaluation = rg.evaluate(table, {"one": ["x7"], "auto": {}}, attributes=iter(["x7", "x2"]))
    assert list(evaluation.selections) == ["all attributes", "one", "auto", "given"]
    for label, names in {"one": ("x7",), "given": ("x2", "x7")}.items():
        expected = rg.evaluate(table.select(names), [])["all attributes"]
        assert evaluation[label].by_fold == (names,) * 5
        assert evaluation[label].scores["tree"][:3] == expected.scores["tree"][:3]
    options = "--attribute", "x2", "--attribute", "x7", "--max-length", 1, "--json"
    printed = json.loads(run("evaluate", write(frame.to_csv(index=False)), *options).stdout)
    scores = printed["selections"]["given"]["scores"]
    assert list(scores) == ["naive_bayes", "tree", "rules"]
    assert scores["tree"]["recall"] == evaluation["given"].scores["tree"].recall


def test_the_printout_is_short_and_begins_with_the_answer():
    evaluation = rg.evaluate(rg.read_table("example:digits"), "entropy", fidelity=False)
    lines = str(evaluation).splitlines()
    best = max(score.accuracy for score in evaluation["entropy"].scores.values())
    assert len(lines) <= 25
    assert f"of 64 attributes, and gets {best:.1%}" in lines[1]
    assert f"largest class gets {evaluation.baselines['majority'].accuracy:.1%}" in lines[2]
    assert len(evaluation.to_text().splitlines()) == len(lines) + 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rules": {"max_lenght": 2}}, "Did you mean 'max_length'"),
        ({"rules": {"attributes": ["x0"]}}, "option of the rules"),
        ({"rules": "lem2"}, "rules takes options"),
        ({"attributes": "y"}, "is the decision"),
        ({"attributes": ["x00"]}, "Did you mean 'x0'"),
        ({"attributes": rg.reduce(table_of([[0], [1]], [0, 1]))}, "has seen the test rows"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.evaluate(table_of([[0], [1]] * 3, [0, 1] * 3), **options)
