"""Many classes fit in memory or are refused at once, and Ctrl-C does not wait for a model."""

import _thread
import signal
import threading

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import roughgpu as rg
from roughgpu.evaluation import classifiers, metrics, trials
from roughgpu.utils import memory


def noisy_table(n_rows, n_classes):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 6, (n_rows, 8))
    return rg.DecisionTable.from_arrays(X, (X[:, 0] + rng.integers(0, n_classes, n_rows)) // 2)


def test_batches_change_no_score(monkeypatch):
    def scores():
        names = ["naive_bayes", "tree", "forest", "svm", "rules"]
        result = rg.evaluate(noisy_table(120, 4), {"few": ["x0"]}, classifiers=names, folds=2)
        return [(s.by_fold, s.auc) for s in result["all attributes"].scores.values()]

    expected = scores()
    monkeypatch.setattr(metrics, "BATCH_ROWS", 25)
    monkeypatch.setattr(metrics, "KEPT_SUPPORTS", 0)
    monkeypatch.setattr(classifiers, "QUICK_FOREST", 0)
    assert scores() == expected


@pytest.mark.parametrize(
    ("classifier", "free", "advice"),
    [
        ("tree", 1_000_000, "--classifier naive_bayes"),
        ("forest", 10_000_000, "--classifier naive_bayes"),
        ("naive_bayes", 1000, "merge classes"),
    ],
)
def test_a_model_too_large_is_refused_before_the_work(monkeypatch, classifier, free, advice):
    monkeypatch.setattr(memory, "free_bytes", lambda: free)
    monkeypatch.delattr(trials.Trials, "run")
    with pytest.raises(rg.InputError, match=f"'{classifier}' may take .* is free.*{advice}"):
        rg.evaluate(noisy_table(2000, 200), classifiers=classifier)


def test_classes_that_are_easy_to_tell_need_little_room(monkeypatch):
    monkeypatch.setattr(memory, "free_bytes", lambda: 2_000_000)
    X = np.random.default_rng(0).integers(0, 6, (3000, 8))
    easy, options = rg.DecisionTable.from_arrays(X, X[:, 0]), {"classifiers": "forest", "folds": 2}
    assert rg.evaluate(easy, attributes=["x0"], **options)["auto"].scores["forest"].accuracy == 1
    with pytest.raises(rg.InputError, match="'forest' may take"):
        rg.evaluate(noisy_table(3000, 6), **options)


def test_ctrl_c_does_not_wait_for_a_tree(monkeypatch, request):
    previous = signal.signal(
        signal.SIGINT, signal.default_int_handler
    )  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    may_end, has_ended = threading.Event(), threading.Event()

    def fit(*_):
        _thread.interrupt_main()
        may_end.wait(30)
        has_ended.set()

    monkeypatch.setattr(DecisionTreeClassifier, "fit", fit)
    with pytest.raises(KeyboardInterrupt):
        rg.evaluate(noisy_table(100, 2), attributes=["x0"], classifiers="tree")
    assert not has_ended.is_set()
    may_end.set()
