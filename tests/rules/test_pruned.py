"""What users may count on in a list of pruned rules."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.rules.pruned import growing
from roughgpu.utils import progress
from tests.helpers.rules import meets

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
table_of = rg.DecisionTable.from_frame


def mixed(seed, n_rows=600):
    """Three noisy classes, from long and short numeric columns, text, and missing cells."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows)),
            "age": rng.integers(18, 90, n_rows),
            "grade": rng.integers(0, 5, n_rows),
            "colour": rng.choice(np.array(["red", "green", "blue", "grey", None]), n_rows),
        }
    )
    causes = [
        (frame["size"] > rng.normal(0, 0.5)) & (frame.colour != "red"),
        frame.age.between(30, 55) & (frame.grade >= 2),
        frame["size"].isna(),
    ]
    y = np.select(causes, ["a", "b", "b"], "c")
    return frame.assign(y=np.where(rng.random(n_rows) < 0.2, rng.choice([*"abc"], n_rows), y))


def planted(n_rows=3000, noise=0.0):
    """The class holds where ``n`` is 350 or more, unless the job is full."""
    rng = np.random.default_rng(0)
    n, job = rng.permutation(n_rows) % 1000, rng.choice(["none", "part", "full"], n_rows)
    y = ((n >= 350) & (job != "full")) ^ (rng.random(n_rows) < noise)
    return pd.DataFrame({"n": n, "job": job, "other": rng.random(n_rows), "y": y})


def summary(rules):
    listed = [(str(rule), rule.class_counts) for rule in (*rules, rules.default_rule)]
    return listed, rules.held_out


def check_counts(rules, frame):
    """Apply the rules by hand to the raw rows."""
    listed = [(rule.conditions, rule, Counter()) for rule in (*rules, rules.default_rule)]
    predictions = []
    for row in frame.to_dict("records"):
        for conditions, rule, votes in listed:
            if all(meets(row[name], condition) for name, condition in conditions.items()):
                votes[row["y"]] += 1
                predictions.append(rule.label)
                break
    for _, rule, votes in listed:
        assert rule.class_counts == tuple(votes[label] for label in rules.classes)
        assert (rule.matched, rule.correct) == (votes.total(), votes[rule.label])
    assert rules.predict(frame).tolist() == predictions


@pytest.mark.parametrize(
    ("n_rows", "options"), [(300, {}), (1500, {"class_weight": "balanced", "max_rules": 4})]
)
def test_only_the_rows_themselves_decide(backend, n_rows, options, monkeypatch):
    """Neither the backend, nor threads, nor the order of rows, nor how repeats are given."""
    frame, weights = mixed(0, n_rows), np.random.default_rng(0).integers(0, 4, n_rows)
    repeated = frame.loc[frame.index.repeat(weights)].sample(frac=1, random_state=0)
    expected = summary(rg.induce_rules(table_of(repeated), backend="numpy", **options))
    assert len(expected[0]) > 3
    assert summary(rg.induce_rules(table_of(frame, weights=weights), **options)) == expected
    if backend == "cpu":
        monkeypatch.setattr(growing, "COMPILED_CELLS", 500)
        for threads in 1, 3:
            with rg.config_context(threads=threads):
                assert summary(rg.induce_rules(table_of(repeated[::-1]), **options)) == expected


def test_a_table_on_a_device_has_the_same_rules(cupy):
    frame = planted(400, 0.05).astype({"y": int})
    X, y = frame[["n", "other"]].to_numpy(), frame.y.to_numpy()
    on_host, on_device = (rg.DecisionTable.from_arrays(rows, y) for rows in (X, cupy.asarray(X)))
    assert summary(rg.induce_rules(on_device)) == summary(rg.induce_rules(on_host))


LIMITS = [
    {},
    {"max_rules": 0},
    {"max_rules": 2},
    {"max_length": 1},
    {"min_confidence": 0.9},
    {"min_confidence": 1},
    {"min_count": 40},
    {"classes": ["a", "b"]},
    {"classes": ["a", "b", "c"]},
    {"classes": ["b"], "min_confidence": 0.3},
    {"class_weight": {"b": 5}, "min_confidence": 0.8},
    {"max_rules": 3, "max_length": 2, "min_confidence": 0.85, "min_count": 12},
]


@pytest.mark.parametrize("limits", LIMITS, ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_counts_are_true_and_limits_hold(seed, limits):
    frame = mixed(seed)
    rules = rg.induce_rules(table_of(frame), held_out=False, **limits)
    check_counts(rules, frame)
    assert len(rules) <= limits.get("max_rules", 99)
    assert len(rules) or limits == {"max_rules": 0}
    for rule in rules:
        assert 1 <= rule.length <= limits.get("max_length", 4)
        assert rule.confidence >= limits.get("min_confidence", 0)
        assert rule.correct >= limits.get("min_count", 1)
        assert rule.label in limits.get("classes", "abc")
    if len(limits.get("classes", "abc")) < 3:
        assert rules.default not in limits["classes"]


NUMBERS = {
    "integers": lambda n: n,
    "few integers": lambda n: n // 10,
    "big integers": lambda n: n + 2**60,
    "unsigned": lambda n: n.astype(np.uint64) + np.uint64(2**63),
    "floats": lambda n: n / 1000,
    "float32": lambda n: (n / 1000).astype(np.float32),
    "tiny floats": lambda n: n * 1e-300,
    "huge floats": lambda n: (n - 500) * 3e305,
    "infinite ends": lambda n: n.mask(n > 900, np.inf).mask(n < 100, -np.inf),
    "only infinity above": lambda n: n.mask(n >= 350, np.inf),
    "only infinity below": lambda n: n.mask(n < 350, -np.inf),
    "missing cells": lambda n: n.mask(n % 7 == 3).mask(n >= 350, n),
    "few dates": lambda n: pd.Timestamp("2020-01-01") + pd.to_timedelta(n // 10, "D"),
    "dates": lambda n: pd.Timestamp("2020-01-01") + pd.to_timedelta(n, "D"),
    "durations": lambda n: pd.to_timedelta(n, "s"),
}


@pytest.mark.parametrize("kind", NUMBERS)
def test_a_planted_threshold_is_exact(kind):
    frame = planted().assign(n=lambda frame: NUMBERS[kind](frame.n))
    rules = rg.induce_rules(table_of(frame), classes=True, held_out=False)
    assert [set(rule.conditions) for rule in rules] == [{"n", "job"}]
    assert rules.predict(frame).tolist() == frame.y.tolist()
    check_counts(rules, frame)


def test_a_planted_rule_is_recovered_through_noise():
    rules, clean = rg.induce_rules(table_of(planted(10_000, noise=0.1))), planted(10_000)
    assert len(rules) <= 3
    assert {name for rule in rules for name in rule.conditions} == {"n", "job"}
    assert rules.predict(clean).tolist() == clean.y.tolist()
    assert rules.held_out.accuracy == pytest.approx(0.9, abs=0.02)


def test_random_classes_give_almost_no_rules():
    lengths = []
    for seed in range(8):
        frame = mixed(seed, 1000)
        frame["y"] = np.random.default_rng(100 + seed).integers(0, 2 + seed % 2, len(frame))
        lengths.append(len(rg.induce_rules(table_of(frame), held_out=False)))
    assert sum(lengths) <= 4


@pytest.mark.parametrize(
    "options",
    [
        {"class_weight": "balanced"},
        {"class_weight": {True: 20}},
        {"classes": True, "min_confidence": 0.1},
    ],
    ids=str,
)
def test_a_rare_class_gets_a_rule_when_asked(options):
    frame = planted(5000)
    is_risky = frame.n >= 900
    frame["y"] = np.random.default_rng(1).random(len(frame)) < np.where(is_risky, 0.25, 0.002)
    table = table_of(frame)
    assert rg.induce_rules(table, held_out=False).predict(frame).mean() < 0.005
    predictions = rg.induce_rules(table, held_out=False, **options).predict(frame)
    assert (predictions == is_risky).mean() > 0.98


@pytest.mark.parametrize("options", [{"bins": 4}, {"cuts": {"n": [300, 600]}}], ids=str)
def test_chosen_bins_are_kept(options):
    table = table_of(planted(), **options)
    rules = rg.induce_rules(table, held_out=False)
    ends = {end for rule in rules for end in rule.conditions.get("n", ())} - {None}
    assert ends
    assert ends <= set(table.domains["n"].cuts)
    assert not rules.notes


@pytest.mark.parametrize("fate", ["pickled", "changed"])
def test_without_raw_cells_thresholds_lie_on_the_cuts_and_a_note_says_so(fate):
    frame = planted()
    X = frame[["n"]].to_numpy(float, copy=True)
    table = rg.DecisionTable.from_arrays(X, frame.n >= 333)
    assert not rg.induce_rules(table, held_out=False).notes
    if fate == "pickled":
        table = pickle.loads(pickle.dumps(table))
    else:
        X[:] = X[::-1]
    rules = rg.induce_rules(table, held_out=False)
    (note,) = rules.notes
    assert note.startswith("Thresholds in 'x0' lie on the table's cuts")
    assert set(rules[0].conditions["x0"]) <= {None, *table.domains["x0"].cuts}


def test_a_part_of_a_table_has_the_rules_of_its_rows():
    frame, rows = mixed(1), np.arange(600)[::-2]
    part = table_of(frame).take(rows).select(["age", "size"])
    expected = rg.induce_rules(table_of(frame.iloc[rows][["age", "size", "y"]]), held_out=False)
    assert summary(rg.induce_rules(part, held_out=False)) == summary(expected)


def test_a_saved_list_is_the_same(tmp_path):
    rules, new = rg.induce_rules(table_of(mixed(0, 2000))), mixed(1)
    rules.save(path := tmp_path / "rules.json")
    loaded = rg.load_rules(path)
    assert summary(loaded) == summary(rules)
    np.testing.assert_array_equal(loaded.predict_proba(new), rules.predict_proba(new))
    assert loaded.predict(new).tolist() == rules.predict(new).tolist()


@pytest.mark.parametrize("database", ["sqlite", "duckdb"], indirect=True)
def test_sql_predicts_the_same(database):
    rules, new = rg.induce_rules(table_of(mixed(0)), held_out=False), mixed(1).drop(columns="y")
    columns = new.astype(object).where(new.notna(), None).to_dict("list")
    types = dict(zip(columns, ["DOUBLE", "INTEGER", "INTEGER", "TEXT"], strict=True))
    assert database.predictions(rules.to_sql(), columns, types) == rules.predict(new).tolist()


NOTHING_TO_LEARN = {
    "no attribute": lambda frame: frame[["y"]],
    "constant attributes": lambda frame: frame.assign(n=1.5, job="none", other=0),
    "only missing cells": lambda frame: frame[["y"]].assign(n=np.nan, job=None),
    "one class": lambda frame: frame.assign(y=True),
    "one row": lambda frame: frame[:1],
}


@pytest.mark.parametrize("kind", NOTHING_TO_LEARN)
def test_with_nothing_to_learn_the_default_is_alone(backend, kind):
    frame = NOTHING_TO_LEARN[kind](planted(1000))
    rules = rg.induce_rules(table_of(frame, "y"), "pruned")
    assert (len(rules), rules.default) == (0, frame.y.mode()[0])
    check_counts(rules, frame)


def test_with_no_attribute_chosen_the_default_is_alone():
    frame = planted()
    rules = rg.induce_rules(table_of(frame), attributes=[])
    assert (len(rules), rules.default) == (0, False)
    check_counts(rules, frame)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_the_greatest_total_weight(backend, class_weight):
    frame = planted(1000)
    table = table_of(frame, weights=np.full(1000, (2**31 - 1) // 1000))
    rules = rg.induce_rules(table, class_weight=class_weight)
    assert rules.predict(frame).tolist() == frame.y.tolist()
    assert sum(rule.matched for rule in (*rules, rules.default_rule)) == table.total_weight


def test_a_binned_decision_has_its_bins_for_classes():
    frame = planted().assign(y=lambda frame: frame.other * 10)
    rules = rg.induce_rules(table_of(frame, cuts={"y": [2, 7]}), held_out=False)
    assert all(map(meets, frame.y, rules.predict(frame)))


def test_the_search_reports_its_progress_and_can_be_interrupted():
    table, heard = table_of(mixed(0)), []

    def listen(doing, *_):
        heard.append(doing)
        if len(heard) == 40:
            raise KeyboardInterrupt

    expected = summary(rg.induce_rules(table, held_out=False))
    with pytest.raises(KeyboardInterrupt), progress.listening(listen):
        rg.induce_rules(table)
    assert {"Growing rule 1", "Revising the rules"} <= set(heard)
    assert summary(rg.induce_rules(table, held_out=False)) == expected
