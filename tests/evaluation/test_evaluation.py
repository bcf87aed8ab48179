"""Cross-validation that leaks nothing, and fidelity against SciPy."""

import itertools
import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score
from sklearn.naive_bayes import CategoricalNB

import roughgpu as rg
from roughgpu.evaluation import fidelity
from roughgpu.evaluation.api import CLASSIFIERS
from roughgpu.evaluation.folds import Folds
from tests.cli.test_commands import run
from tests.helpers.generate import decoded, random_arrays, repeated, table_of


def distances(X, y, attributes):
    """As the definition reads."""

    def shares(a, value):
        classes = [q for row, q in zip(X, y, strict=True) if row[a] == value]
        return np.array([classes.count(q) / len(classes) for q in set(y)])

    profiles = [[shares(a, row[a]) for a in attributes] for row in X]
    return [
        1
        / (1 + math.exp(-math.sqrt(sum(((p - q) ** 2).sum() for p, q in zip(*pair, strict=True)))))
        for pair in itertools.combinations(profiles, 2)
    ]


@pytest.mark.parametrize("seed", range(8))
def test_fidelity_is_that_of_scipy(backend, seed, monkeypatch):
    if seed > 3:
        monkeypatch.setattr(fidelity, "BATCH_ENTRIES", 200)
        monkeypatch.setattr(fidelity, "FAR", 0)
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, [2, 3, 5, 9], (30, 4)), rng.integers(0, 3, 30)
    weights = rng.integers(0, 4, 30) if seed % 2 else None
    before, after = (distances(*repeated(X, y, weights), kept) for kept in (range(4), [1, 3]))
    measured = rg.fidelity(table_of(X, y, weights=weights), ["x1", "x3"])
    assert measured.pairs == len(before)
    assert measured.correlation == pytest.approx(stats.pearsonr(before, after).statistic, abs=1e-11)
    assert measured.normality_before == pytest.approx(tuple(stats.jarque_bera(before)), rel=1e-9)
    assert measured.normality_after == pytest.approx(tuple(stats.jarque_bera(after)), rel=1e-9)


def test_fidelity_over_several_tiles_and_from_a_poor_centre():
    X, y = random_arrays(2, rows=5000, attributes=16)
    table = table_of(X, y, weights=np.where(np.arange(5000) == 7, 10**9, 1))
    actual, expected = (rg.fidelity(table, ["x0", "x5"], backend=name) for name in ("cpu", "numpy"))
    assert np.hstack(actual) == pytest.approx(np.hstack(expected), rel=1e-9)


@pytest.mark.parametrize("X", [[[0]], [[0], [1]], [[0], [1], [2]], [[0], [0], [0]]])
def test_constant_series_have_no_figures(backend, X):
    measured = rg.fidelity(table_of(X, range(len(X))), "x0").to_dict()
    assert measured["correlation"] is measured["normality_after"]["statistic"] is None


def noise(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((rows, columns))).add_prefix("a")
    return frame.assign(label=rng.integers(0, 2, rows))


@pytest.mark.parametrize("origin", ["frame", "arrays", "file", "command", "bins of all rows"])
def test_random_labels_stay_unpredictable(origin, write):
    """Among so many columns some fit by chance, as bins that are cut from all rows show."""

    def evaluation(frame):
        path, mdl = write(frame.to_csv(index=False)), {"discretize": "mdl"}
        if origin == "command":
            return json.loads(run("evaluate", path, "--discretize", "mdl", "--json").stdout)
        table = (
            rg.read_table(path, **mdl)
            if origin == "file"
            else rg.DecisionTable.from_frame(frame, **mdl)
        )
        if origin == "arrays":
            table = table_of(frame.to_numpy()[:, :-1], frame.label, **mdl)
        elif origin == "bins of all rows":
            table = rg.DecisionTable.from_frame(frame, cuts=table.cuts)
        return rg.evaluate(table).to_dict()

    runs = [evaluation(noise(40, 200, seed))["selections"].values() for seed in range(6)]
    mean = np.mean([row["scores"]["naive_bayes"]["accuracy"] for run in runs for row in run])
    assert mean > 0.75 if origin == "bins of all rows" else mean < 0.6


def test_selection_sees_only_the_training_rows():
    frame = (noise(60, 1000) > 0.5).astype(int)
    table = rg.DecisionTable.from_frame(frame)
    assert rg.evaluate(table, "gini", n_attributes=20)["gini"].scores["naive_bayes"].accuracy < 0.7
    chosen_once = rg.DecisionTable.from_frame(
        frame[[*rg.rank_attributes(table).index[:20], "label"]]
    )
    assert rg.evaluate(chosen_once, [])["all attributes"].scores["naive_bayes"].accuracy > 0.85


@pytest.mark.parametrize("weights", [2, 10, 10**6, "uneven"])
def test_random_labels_stay_at_chance_at_any_weight(weights):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 4, (400, 10)), rng.integers(0, 2, 400)
    weights = rng.integers(1, 30, 400) if weights == "uneven" else np.full(400, weights)
    result = rg.evaluate(table_of(X, y, weights=weights), classifiers=CLASSIFIERS, fidelity=False)
    assert result.to_frame().accuracy.between(0.4, 0.6).all()


def test_instance_weights_in_the_command(write):
    rng = np.random.default_rng(0)
    header = "@relation r\n" + "".join(f"@attribute {name} {{0,1}}\n" for name in "abcdefghijklmy")
    rows = (",".join(map(str, row)) + ",{10}\n" for row in rng.integers(0, 2, (300, 14)))
    path = write(f"{header}@data\n{''.join(rows)}", "weighted.arff")
    whole, split = (
        json.loads(run("evaluate", path, "--json", *flag).stdout)
        for flag in ([], ["--split-weights"])
    )
    assert whole["selections"]["all attributes"]["scores"]["tree"]["accuracy"] < 0.6
    assert split["selections"]["all attributes"]["scores"]["tree"]["accuracy"] > 0.95
    assert (whole["split_weights"], split["split_weights"]) == (False, True)
    assert "--split-weights" in whole["notes"][0]
    assert "overstates" in split["notes"][0]
    assert "may have seen other copies" in run("evaluate", path, "--split-weights").stdout


@pytest.mark.parametrize("seed", range(12))
def test_folds_of_whole_rows_are_even_in_each_class(seed):
    rng = np.random.default_rng(seed)
    n_rows, n_folds = [8, 40, 1000][seed % 3], 2 + seed % 5
    y, weights = rng.integers(0, 4, n_rows), rng.zipf(1.5, n_rows).clip(max=10**4)
    weights[:2] = 0
    table = table_of(np.arange(n_rows)[:, None] % 3, y, weights=weights)
    tested, other = (
        np.array([*Folds(table, n_folds, np.random.default_rng(n)).test_weights()]) for n in (0, 1)
    )
    assert (tested.sum(axis=0) == weights).all()
    assert (tested.max(axis=0) == weights).all()
    assert tested.any(axis=1).all()
    assert n_rows < 40 or (tested != other).any()
    for q in table.classes:
        loads = tested[:, y == q].sum(axis=1)
        heaviest = tested[loads.argmax(), y == q]
        assert np.ptp(loads) <= 1.25 * heaviest[heaviest > 0].min()


def test_equal_weights_give_the_folds_of_no_weights():
    X, y = random_arrays(0, rows=50, attributes=3)
    plain, weighted = (
        np.array([*Folds(table_of(X, y, weights=w), 5, np.random.default_rng(0)).test_weights()])
        for w in (None, np.full(50, 7))
    )
    assert (weighted == 7 * plain).all()


def test_rows_and_not_copies_fill_the_folds():
    table = table_of([[0], [1], [0], [1]], ["a", "a", "a", "lone"], weights=[5, 6, 7, 100])
    with pytest.raises(rg.InputError, match=r"the table has 4\. .* split_weights=True"):
        rg.evaluate(table)
    assert "fewer rows than the 3 folds: 'lone'" in rg.evaluate(table, folds=3).notes[1]
    assert len(rg.evaluate(table, split_weights=True).notes) == 1


def test_a_reduct_of_all_rows_is_refused():
    table = table_of([[0], [1]] * 3, [0, 1] * 3)
    reduct = rg.reduce(table)
    for options in {"keep": reduct}, {"method": {"a": {"keep": reduct}}}:
        with pytest.raises(rg.InputError, match="has seen the test rows"):
            rg.evaluate(table, **options)


@pytest.mark.parametrize("split_weights", [False, True])
@pytest.mark.parametrize("on_missing", ["keep", "drop", "fill"])
@pytest.mark.parametrize("discretize", ["quantile", "width", "mdl"])
def test_each_fold_is_the_table_of_its_training_rows(write, on_missing, discretize, split_weights):
    rng, frame = np.random.default_rng(0), noise(90, 2)
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, 90), "D")
    frame["word"] = rng.choice(["p", "q", "r"], 90)
    frame = frame.mask(rng.random(frame.shape) < 0.05).assign(
        label=frame.a0 > 0.5, n=rng.integers(0, 3, 90)
    )
    options = {
        "on_missing": on_missing,
        "discretize": discretize,
        "weights": "n",
        "cuts": {"a1": [0.5]},
    }
    table = rg.read_table(write(frame.to_csv(index=False)), **options)
    folds = Folds(table, 3, rng, split_weights)
    assert len(folds.notes) == 1  # on the weights, and none on the bins
    rows = frame if table.input_rows is None else frame.iloc[table.input_rows]
    for tested, fold in zip(folds.test_weights(), folds, strict=True):
        part = rows.assign(n=rows.n - tested).query("n > 0")
        expected = rg.read_table(write(part.to_csv(index=False), "part.csv"), **options)
        for name in table.domains:
            assert decoded(fold.training, name) == decoded(expected, name)


@pytest.mark.parametrize("seed", range(4))
def test_scores_are_those_of_the_predictions(backend, seed):
    X = np.random.default_rng(seed).integers(0, 3, (60, 7))
    y = np.digitize(X[:, 0] + X[:, 3] + (np.arange(60) % 7 == 0), [2, 4])
    weights = np.arange(60) % 3 + 1
    table = table_of(X, y, weights=weights)
    tested = list(Folds(table, 3, np.random.default_rng(seed), seed > 1).test_weights())
    assert (sum(tested) == weights).all()
    assert np.ptp([np.bincount(y, test) for test in tested], axis=0).max() <= 1
    predicted, kept = [], []
    for test in tested:
        kept.append(rg.reduce(table_of(X, y, weights=weights - test)).attributes)
        codes = table.encoded.codes[[int(name[1:]) for name in kept[-1]], :60].T
        model = CategoricalNB(min_categories=codes.max(axis=0).astype(int) + 1)
        predicted.append(model.fit(codes, y, weights - test).predict(codes))
    result = rg.evaluate(table, folds=3, split_weights=seed > 1, rng=seed)["auto"]
    score = result.scores["naive_bayes"]
    assert result.by_fold == tuple(kept)
    y, predicted, weights = np.tile(y, 3), np.hstack(predicted), np.hstack(tested)
    assert score.accuracy == pytest.approx(np.average(predicted == y, weights=weights))
    assert score.balanced_accuracy == pytest.approx(
        balanced_accuracy_score(y, predicted, sample_weight=weights)
    )
    overlaps = [len({*a} & {*b}) / len({*a, *b}) for a, b in itertools.combinations(kept, 2)]
    assert result.stability == pytest.approx(np.mean(overlaps))


@pytest.mark.parametrize("scale", [1, 10**7])
def test_a_table_of_counts_scores_as_its_rows(scale):
    X, y, counts = [[0], [0], [1], [1]], [0, 1, 0, 1], np.array([90, 10, 20, 80]) * scale
    result = rg.evaluate(table_of(X, y, weights=counts), keep=iter(["x0"]), split_weights=True)
    assert result["auto"].scores["tree"].accuracy == pytest.approx(0.85)


def test_every_classifier_with_a_class_of_one_row():
    X = np.random.default_rng(0).integers(0, 3, (100, 4))
    y = np.where(np.arange(100) == 0, "lone", np.where(X[:, 2] > 0, "up", "down"))
    methods = {"few": {"tolerance": 0.02}, "none": {"tolerance": 1}, "rrcb": {"method": "rrcb"}}
    result = pickle.loads(
        pickle.dumps(rg.evaluate(table_of(X, y), methods, classifiers=CLASSIFIERS, lam=1))
    )
    assert "'lone'" in result.notes[0]
    assert (result["few"].attributes, result["few"].stability, result["few"].frequency) == (
        ("x2",),
        1,
        {"x2": 5},
    )
    assert {score[:2] for score in result["few"].scores.values()} == {(0.99, 2 / 3)}
    assert {score.accuracy for score in result["none"].scores.values()} == {np.mean(y == "up")}
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["folds"] == 5


def test_tables_whose_raw_rows_are_gone():
    frame = noise(50, 2)
    plain, mdl = (rg.DecisionTable.from_frame(frame, discretize=how) for how in ("quantile", "mdl"))
    assert not rg.evaluate(plain).notes
    assert "whole table's" in rg.evaluate(pickle.loads(pickle.dumps(plain))).notes[0]
    with pytest.raises(rg.InputError, match="have seen every row's class"):
        rg.evaluate(pickle.loads(pickle.dumps(mdl)))
    frame["a0"] = frame.a1
    assert "whole table's" in rg.evaluate(plain).notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 9}, "9 folds need a row each"),
        ({"folds": 1}, "folds must be"),
        ({"classifiers": "forrest"}, "Did you mean 'forest'"),
        ({"method": "entrpy"}, "Did you mean 'entropy'"),
        ({"lam": 1}, "option of method 'rrcb'"),
        ({"tolerence": 0.1}, "Did you mean 'tolerance'"),
        ({"method": {"a": "rrcb"}}, "a label and options"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.evaluate(table_of([[0], [1]] * 3, [0, 1] * 3), **options)
