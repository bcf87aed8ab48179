"""An evaluated batch gives what single evaluations give, and does what they share once."""

import json
from collections import Counter
from statistics import fmean

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from asv_benchmarks.experiments.batches import as_stored, timeless
from roughgpu.batches import evaluating
from roughgpu.batches.inputs import entries
from roughgpu.batches.naming import result_files
from roughgpu.batches.results import options_of
from roughgpu.evaluation import folds, trials
from tests.helpers.batches import results_of

METHODS = {
    "auto": {"method": "auto"},
    "few": {"method": "entropy", "tolerance": 0.2},
    "gini": {"method": "gini"},
    "top": {"method": "cmim", "n_attributes": 2},
}


def mixed_table(**options):
    """Words, numbers that each fold bins anew, missing cells and weights."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 3, (90, 3)), columns=[*"abc"])
    frame["x"] = np.where(rng.random(90) < 0.1, np.nan, rng.normal(frame.a, 1))
    frame["n"], frame["y"] = rng.integers(1, 4, 90), (frame.a + (frame.x > 1)) % 3
    return rg.DecisionTable.from_frame(frame, "y", weights="n", **options)


def check_against_single_runs(methods, seeds, **settings):
    table, settings = mixed_table(), {"folds": 2, **settings}
    asked = {"method": methods, "evaluate": True, "repeats": len(seeds), "seed": seeds[0]}
    _, results = results_of(table, **asked, **settings)
    for label, options in methods.items():
        singles = [rg.evaluate(table, {label: options}, rng=seed, **settings) for seed in seeds]
        stored, selections = results[label]["evaluation"], [single[label] for single in singles]
        assert timeless(stored["repeats"]) == [*map(as_stored, singles)]
        assert tuple(results[label]["attributes"]) == selections[0].attributes
        assert stored["selection"]["stability"] == fmean(s.stability for s in selections)
        for part, name in ("selection", label), ("baseline", "all attributes"):
            accuracy = fmean(single[name].scores["naive_bayes"].accuracy for single in singles)
            assert stored[part]["accuracy"]["naive_bayes"] == accuracy


@pytest.mark.parametrize(("kept_bytes", "split_weights"), [(1 << 30, False), (0, True)])
def test_each_repeat_equals_a_single_evaluation(monkeypatch, kept_bytes, split_weights):
    monkeypatch.setattr(evaluating, "KEPT_BYTES", kept_bytes)
    with rg.config_context(backend="numpy"):
        check_against_single_runs(METHODS, (7, 8), split_weights=split_weights)


def test_on_each_backend(backend):
    methods = {"top": {"method": "gini", "n_attributes": 2}}
    check_against_single_runs(methods, (0,), classifiers="naive_bayes", fidelity=False)


def test_folds_and_baselines_are_made_once_for_all_methods(monkeypatch):
    calls, fold, by_codes = Counter(), folds.Folds._fold, trials.by_codes

    def counted_fold(*arguments):
        calls["folds"] += 1
        return fold(*arguments)

    def counted_fit(classifier, fold, attributes, seed):
        calls["baselines"] += len(attributes) == len(fold.training.attributes)
        return by_codes(classifier, fold, attributes, seed)

    monkeypatch.setattr(folds.Folds, "_fold", counted_fold)
    monkeypatch.setattr(trials, "by_codes", counted_fit)
    with rg.config_context(backend="numpy"):
        results_of(mixed_table(), method=METHODS, evaluate=True, folds=3, classifiers="tree")
    assert calls == {"folds": 3, "baselines": 3}


def test_a_long_table_is_evaluated_on_a_sample_and_reduced_whole():
    table = mixed_table(on_missing="drop")
    result = results_of(table, method="entropy", evaluate=True, max_rows=40, seed=3)[1]["entropy"]
    rows = np.sort(np.random.default_rng(3).choice(table.to_frame().index, 40, replace=False))
    single = rg.evaluate(table.take(rows), "entropy", rng=3)
    assert timeless(result["evaluation"]["repeats"]) == [as_stored(single)]
    assert (result["rows"], result["attributes"]) == (table.n_rows, [*rg.reduce(table, "entropy")])


def test_a_ranker_has_the_dependency_of_its_best_attributes():
    table = mixed_table()
    result = results_of(table, method="gini", n_attributes=2, evaluate=True, folds=2)[1]["gini"]
    frame = table.to_frame()
    is_pure = frame.groupby(result["attributes"], dropna=False).y.transform("nunique") == 1
    assert result["dependency"] == frame.n[is_pure].sum() / frame.n.sum()


def stored_options(**options):
    (entry,) = entries(["example:noisy"], {"evaluate": True, **options})
    return json.dumps(options_of(entry, "auto"))


def test_any_other_setting_is_another_request():
    changes = [{}, {"evaluate": False}, {"seed": 1}, {"folds": 3}, {"repeats": 2}, {"level": 0.1}]
    changes += [{"classifiers": "tree"}, {"max_rows": 9}, {"split_weights": True}]
    changes += [{"fidelity": False}, {"rules": {}}, {"rules": {"max_length": 2}}]
    assert len({stored_options(**change) for change in changes}) == len(changes)
    defaults = {"classifiers": ["tree", "naive_bayes"], "folds": 5, "repeats": 1, "seed": 0}
    assert stored_options(**defaults, split_weights=False) == stored_options()


def test_a_manifest_has_labels_and_settings_for_each_table(write):
    manifest = write(
        "evaluate = true\nlam = 2\n[method]\nRRCB = 'rrcb'\n"
        "'a/b' = { method = 'significant', max-attributes = 3 }\n"
        "[[table]]\npath = 'example:noisy'\nfolds = 2\n[[table]]\npath = 'example:digits'\n",
        "study.toml",
    )
    noisy, digits = entries([str(manifest)], {"folds": 4})
    assert (noisy.evaluation["folds"], digits.evaluation["folds"]) == (2, 4)
    assert digits.methods == {
        "RRCB": {"method": "rrcb", "lam": 2},
        "a/b": {"method": "significant", "max_attributes": 3},
    }
    assert result_files(digits)["a/b"] == "example_digits.a_b.json"
