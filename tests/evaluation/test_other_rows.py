"""Evaluations that learn from the whole table, and are scored on other rows."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, recall_score, roc_auc_score
from sklearn.naive_bayes import CategoricalNB
from typer.testing import CliRunner

import roughgpu as rg
from roughgpu.cli.app import app
from roughgpu.evaluation.api import CLASSIFIERS
from tests.evaluation.test_scores import mixed_frame
from tests.helpers.generate import table_of


def all_scores(evaluation):
    selections = evaluation.selections.values()
    return [*(s for one in selections for s in one.scores.values()), *evaluation.baselines.values()]


@pytest.mark.parametrize("seed", range(3))
def test_scores_are_those_of_scikit_learn_and_of_predict(seed, write):
    rng = np.random.default_rng(seed)
    training, test = (mixed_frame(seed + k).assign(n=rng.integers(1, 4, 300)) for k in (0, 9))
    test.loc[:5, "n"] = 0
    table = rg.DecisionTable.from_frame(training, weights="n")
    evaluation = rg.evaluate(table, rules={}, test=write(test.to_csv(index=False)))
    assert (evaluation.rows, evaluation.folds) == (test.n.sum(), 1)
    assert evaluation["auto"].by_fold == (rg.reduce(table).attributes,)

    known, new = (table.encoder.transform(rows) for rows in (training, test))
    known, new = (np.array([*map(rows.codes, table.attributes)]).T for rows in (known, new))
    bayes = CategoricalNB(min_categories=table.encoded.sizes).fit(known, training.label, training.n)
    for name, model, rows in ("naive_bayes", bayes, new), ("rules", rg.induce_rules(table), test):
        score, weights = evaluation["all attributes"].scores[name], {"sample_weight": test.n}
        predicted, chances = model.predict(rows), model.predict_proba(rows)
        assert score.accuracy == pytest.approx(accuracy_score(test.label, predicted, **weights))
        recalls = recall_score(test.label, predicted, average=None, **weights)
        assert list(score.recall.values()) == pytest.approx(recalls)
        area = roc_auc_score(test.label, chances, multi_class="ovr", **weights)
        assert score.auc == pytest.approx(area)


def test_no_test_row_has_a_say_in_the_prediction_of_another():
    table, test = rg.DecisionTable.from_frame(mixed_frame(0)), mixed_frame(1, 80)
    test.loc[:20, ["word", "grade", "size"]] = "new", 17, 1e6
    whole, *parts = (
        rg.evaluate(table, classifiers=CLASSIFIERS, test=rows, fidelity=False)
        for rows in (test, test[:40], test[40:])
    )
    for score, first, second in zip(*map(all_scores, (whole, *parts)), strict=True):
        assert score.accuracy == pytest.approx((first.accuracy + second.accuracy) / 2)
    assert "the table lacks, in 'word'." in whole.notes[0]


def test_a_frame_arrays_a_file_and_a_pipe_give_the_same(write):
    training, test = mixed_frame(0), mixed_frame(1, 100)
    table = rg.DecisionTable.from_frame(training)
    expected = rg.evaluate(table, test=test)
    pair = rg.evaluate(table, test=(test.iloc[:, :-1], test.label))
    assert [s[:3] for s in all_scores(pair)] == [s[:3] for s in all_scores(expected)]
    path, text = write(training.to_csv(index=False, sep=";")), test.to_csv(index=False, sep=";")
    for other in write(text, "test.csv"), "-":
        words = ["evaluate", str(path), "--test", str(other), "--separator", ";", "--json"]
        result = CliRunner().invoke(app, words, input=text, catch_exceptions=False)
        printed = json.loads(result.stdout)
        assert printed["selections"]["auto"]["stability"] is None
        assert printed["baselines"]["raw_tree"]["auc"] == expected.baselines["raw_tree"].auc


def test_new_classes_are_wrong_and_missing_ones_are_left_out():
    table = table_of([[0], [10]] * 5, ["a", "b"] * 5)
    evaluation = rg.evaluate(table, test=([[1], [9], [0], [0]], ["a", "b", "c", None]))
    assert evaluation["auto"].scores["tree"].recall == {"a": 1, "b": 1, "c": 0}
    assert evaluation.class_sizes == {"a": 1, "b": 1, "c": 1}
    assert "1 test row, which no classifier can get right: 'c'" in evaluation.notes[0]
    assert evaluation.notes[1] == "Left out 1 test row without a class."


def test_a_binned_decision_is_cut_as_in_the_table():
    frame = pd.DataFrame({"a": [0, 1] * 20, "y": [1.5, 7.5] * 20})
    table = rg.DecisionTable.from_frame(frame, "y", cuts={"y": [5]})
    evaluation = rg.evaluate(table, test=pd.DataFrame({"y": [4.9, 5, 0], "a": [0, 1, 1]}))
    assert evaluation["auto"].scores["tree"].to_dict()["recall"] == {"< 5": 0.5, ">= 5": 1}


def test_a_reduct_and_mdl_bins_of_the_table_have_not_seen_the_test_rows():
    table = rg.DecisionTable.from_frame(mixed_frame(0), discretize="mdl")
    table, reduct = pickle.loads(pickle.dumps(table)), rg.reduce(table)
    evaluation = rg.evaluate(table, attributes=reduct, test=mixed_frame(1))
    assert evaluation["given"].scores["tree"][:3] == evaluation["auto"].scores["tree"][:3]
    assert "No tree on the raw columns" in evaluation.notes[-1]


def test_rows_without_the_weights_count_once():
    frame = mixed_frame(0)
    evaluation = rg.evaluate(
        rg.DecisionTable.from_frame(frame.assign(n=2), weights="n"), test=frame
    )
    assert evaluation.rows == len(frame)
    assert "each counts once" in evaluation.notes[0]


def test_one_fold_prints_and_plots_no_spread():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    evaluation = rg.evaluate(rg.DecisionTable.from_frame(mixed_frame(0)), test=mixed_frame(1))
    assert str(evaluation).startswith("Accuracy for 'label', on 300 test rows\n")
    assert not any(word in str(evaluation) for word in ("nan", "fold", "stability"))
    assert json.dumps(evaluation.to_dict(), allow_nan=False)
    evaluation.plot(figure.subplots()).figure.savefig(io.BytesIO())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": [[0], [1]]}, "lack 'y'"),
        ({"test": ([[0]], ["a."])}, "The table has 'a'.* the test rows have 'a.'"),
        ({"test": ([[0]], ["a", "b"])}, "1 row in X and 2 in y"),
        ({"test": ([[0]],)}, r"must be \(X, y\)"),
        ({"test": pd.DataFrame({"x0": [], "y": []})}, "no rows"),
        ({"test": table_of([[0]], ["a"])}, "takes raw rows"),
        ({"test": ([[0]], ["a"]), "folds": 3}, "no folds"),
        ({"test_options": {"header": True}}, "was not given"),
    ],
)
def test_bad_test_rows(options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.evaluate(table_of([[0], [1]] * 3, ["a", "b"] * 3), **options)
