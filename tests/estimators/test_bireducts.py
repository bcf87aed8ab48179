"""The classifier of bireducts."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.utils import estimator_checks

import roughgpu as rg
from asv_benchmarks.experiments import bireducts as experiment
from roughgpu.reducts.bireducts import voting
from tests.oracles import bireducts as oracle
from tests.reducts.test_bireducts import noisy_arrays


@estimator_checks.parametrize_with_checks([rg.BireductClassifier(10)])
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_the_probabilities_are_the_twins(backend):
    for seed in range(4):
        X, y = (array.tolist() for array in noisy_arrays(seed, 90))
        new_rows = [*noisy_arrays(9, 15)[0].tolist(), [7] * 6, [0, 1, 7, 7, 7, 77]]
        lists = [list(gains) for gains, _ in oracle.ensemble(X, y, 25, seed)]
        expected = [oracle.probabilities(X, y, lists, row) for row in new_rows]
        classifier = rg.BireductClassifier(25, random_state=seed).fit(X, y)
        np.testing.assert_allclose(classifier.predict_proba(new_rows), expected, rtol=1e-4)


def test_order_threads_and_chunks_change_nothing(monkeypatch):
    X, y = noisy_arrays(0, 2000)
    with rg.config_context(threads=1):
        expected = rg.BireductClassifier().fit(X, y).predict_proba(X)
    monkeypatch.setattr(voting, "CHUNK_ENTRIES", 1000)
    monkeypatch.setattr(voting, "THREAD_ROWS", 1)
    with rg.config_context(threads=3):
        classifier = rg.BireductClassifier().fit(X[::-1], y[::-1])
        np.testing.assert_array_equal(classifier.predict_proba(X), expected)


def test_a_messy_frame_is_learnt_and_survives_a_pickle():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"id": range(1000, 1400), "age": rng.random(400) * 60})
    X["town"] = rng.choice(np.array(["Ely", "Rye", None]), 400)
    y = np.where(X.town.isna(), "unknown", np.where(X.age > X.age.median(), "old", "young"))
    classifier = pickle.loads(pickle.dumps(rg.BireductClassifier().fit(X, y)))
    new = pd.DataFrame({"id": 0, "age": [99, -5, 20, np.nan], "town": ["Ely", "Rye", None, "Hull"]})
    assert classifier.predict(new)[:3].tolist() == ["old", "young", "unknown"]
    frequencies = [np.mean(y == label) for label in classifier.classes_]
    assert classifier.predict_proba(new)[3] == pytest.approx(frequencies)
    assert classifier.predict_proba(new[:0]).shape == (0, 3)
    importance = classifier.bireducts_.importance
    assert classifier.feature_importances_.tolist() == [0, importance["age"], importance["town"]]


def test_fractional_weights_count_only_by_their_ratios():
    X, y = noisy_arrays(3, 300)
    plain = rg.BireductClassifier().fit(X, y)
    weighted = rg.BireductClassifier().fit(X, y, np.full(len(y), 0.25))
    np.testing.assert_allclose(weighted.predict_proba(X), plain.predict_proba(X), atol=1e-5)


def test_a_class_that_is_never_a_majority_is_ranked():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (10_000, 8))
    y = rng.random(len(X)) < np.where((X[:, 0] == 0) & (X[:, 1] == 1), 0.2, 0.005)
    risks = rg.BireductClassifier().fit(X[:6000], y[:6000]).predict_proba(X[6000:])[:, 1]
    assert roc_auc_score(y[6000:], risks) > 0.8


def test_the_experiment_scores_rows_that_were_not_learnt(write):
    rows = "".join(f"{'uv'[n % 2]},{n % 3},{'pq'[n % 2]}\n" for n in range(49))
    folds = experiment.folds(write(f"a,b,class\n{rows}w,0,r\n"), 0, 5)
    wrong = [fold for fold in folds if 2 in fold[1][fold[3]]]  # only this row has its class
    figures = experiment.compare(lambda **_: (4, 2, 50), *wrong[0])
    assert (figures["ours"], figures["scikit-rough"], figures["forest"]) == (90, 50, 90)
    assert figures["ratio"] == 2 * figures["ratio to its best"]
