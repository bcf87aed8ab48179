"""Rules from local reducts, against their definition."""

import json
import sqlite3
import threading
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roughgpu as rg
from roughgpu.reducts.local import search
from roughgpu.rules.local import exhaustive, greedy, method, premises
from roughgpu.utils import progress
from tests.helpers.commands import run
from tests.helpers.generate import named, random_arrays, repeated, table_of
from tests.oracles import local as naive

each_search = pytest.mark.parametrize("is_exhaustive", [False, True])


def listed(rules, attributes):
    def premise(rule):
        return tuple((attributes.index(name), value) for name, value in rule.conditions.items())

    return [((rule.label, premise(rule)), (rule.matched, rule.correct)) for rule in rules]


@each_search
@settings(max_examples=20)
@given(seed=st.integers(0, 10**6), in_tiny_steps=st.booleans())
def test_against_the_definition(backend, is_exhaustive, seed, in_tiny_steps):
    X, y = random_arrays(seed, attributes=seed % 5 + 2)
    weights = np.arange(1, len(X) + 1) % 3 if seed % 3 == 0 else None
    table, chosen = table_of(X, y, weights=weights), range(seed % 2, X.shape[1])
    options = {"exhaustive": is_exhaustive, "attributes": named(chosen)}
    with pytest.MonkeyPatch.context() as patch:
        if in_tiny_steps:
            patch.setattr(greedy, "BATCH_ENTRIES", 1)
            patch.setattr(premises, "MAX_WORDS", 8)
            patch.setattr(exhaustive, "MAX_WORDS", 100)
        rules = rg.induce_rules(table, "local", **options)
    expected = naive.rules(*repeated(X[:, chosen], y, weights), is_exhaustive)
    assert listed(rules, named(chosen)) == expected
    assert (rules.kind == "certain") == all(rule.confidence == 1 for rule in rules)
    few = rg.induce_rules(table, "local", max_length=2, min_count=2, **options)
    assert list(few) == [rule for rule in rules if rule.length <= 2 and rule.correct >= 2]


@each_search
def test_without_attributes_or_rivals_a_rule_has_no_condition(is_exhaustive):
    options = {"method": "local", "exhaustive": is_exhaustive}
    assert list(map(str, rg.induce_rules(table_of([[0], [1]], [7, 7]), **options))) == [
        "IF always THEN y = 7"
    ]
    rules = rg.induce_rules(table_of([[0], [1], [2]], [7, 8, 8]), attributes=[], **options)
    assert listed(rules, ()) == [((8, ()), (3, 2)), ((7, ()), (3, 1))]


@each_search
def test_they_predict_save_and_export(tmp_path, is_exhaustive):
    X = [[age, [None, "Ely", "Rye"][age % 3], age % 4] for age in range(24)]
    y = [(age >= 12) == (town == "Ely") for age, town, _ in X]
    table = table_of(X, y, cuts={"x0": [6, 12]})
    rules = rg.induce_rules(table, "local", exhaustive=is_exhaustive)
    rules.save(tmp_path / "rules.json")
    loaded = rg.load_rules(tmp_path / "rules.json")
    assert (loaded, loaded.method, loaded.predict(X).tolist()) == (rules, "local", y)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE data (x0, x1, x2)")
        database.executemany("INSERT INTO data VALUES (?, ?, ?)", X)
        assert [row[-1] for row in database.execute(rules.to_sql())] == y


def test_the_classifier_and_evaluate_take_the_method():
    pytest.importorskip("sklearn")
    X = np.random.default_rng(0).integers(0, 2, (80, 3))
    y = X[:, 0] ^ X[:, 1]
    assert rg.RuleClassifier("local").fit(X, y).score(X, y) == 1
    options = {"classifiers": "rules", "rules": {"exhaustive": True}, "folds": 2}
    assert set(rg.evaluate(table_of(X, y), "resemblance", **options).to_frame().accuracy) == {1}


def test_too_many_rules_and_options_of_other_methods(monkeypatch):
    table = table_of([[0, 0], [1, 1]], [0, 1])
    monkeypatch.setattr(premises, "MAX_RULES", 3)
    for options, message in [
        ({"exhaustive": True}, "more than 3 rules"),
        ({"method": "lem2", "exhaustive": True}, "option of method 'local'"),
        ({"method": "local", "beta": 0.9}, "not of 'local'"),
        ({"method": "local", "time_limit": 5}, "exhaustive rules only"),
        ({"exhaustive": True, "time_limit": -1}, "number of seconds"),
    ]:
        with pytest.raises(rg.InputError, match=message):
            rg.induce_rules(table, **options)


def test_a_common_value_is_preferred_to_a_rare_one():
    """An identifier alone tells each row from the other class, but would match no new row."""
    X = [[f"row {i}", i % 2, i // 2 % 2] for i in range(40)]
    table = table_of(X, [a & b for _, a, b in X], identifiers="keep")
    conditions = [rule.conditions for rule in rg.induce_rules(table, "local")]
    assert conditions[:2] == [{"x1": 0}, {"x2": 0}]


def noise(n_rows=30):
    rng = np.random.default_rng(0)
    return table_of(rng.integers(0, 3, (n_rows, 6)), np.arange(n_rows) % 3)


def test_a_time_limit_leaves_true_rules_of_every_class(tmp_path):
    table = noise()
    every = rg.induce_rules(table, exhaustive=True)
    assert rg.induce_rules(table, exhaustive=True, time_limit=600) == every
    with pytest.warns(rg.IncompleteWarning, match="time limit of 0 s"):
        rules = rg.induce_rules(table, exhaustive=True, time_limit=0)
    assert set(rules) < set(every)
    assert {rule.label for rule in rules} == {0, 1, 2}
    assert "only some" in rules.notes[-1]
    table.to_frame().to_csv(path := tmp_path / "t.csv", index=False)
    assert run("rules", path, "--exhaustive", "--time-limit", "0").exit_code == 124


def test_ctrl_c_also_stops_the_rows_on_other_threads(monkeypatch):
    has_begun, n_batches = threading.Event(), []

    def endless_on_other_threads(clauses, max_length):
        yield (no_sets := clauses.sets[:0])
        if threading.current_thread() is threading.main_thread():
            if has_begun.wait(0.2):
                raise KeyboardInterrupt
            return
        has_begun.set()
        for batch in range(1000):
            threading.Event().wait(0.01)
            n_batches.append(batch)
            yield no_sets

    monkeypatch.setattr(search, "hitting_sets", endless_on_other_threads)
    monkeypatch.setattr(method.choice, "cpu_threads", lambda config: 2)
    with pytest.raises(KeyboardInterrupt):
        rg.induce_rules(noise(), exhaustive=True)
    assert len(n_batches) < 1000


def test_a_slow_search_says_how_to_narrow_it(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(progress, "SLOW_SECONDS", 0)
        with pytest.warns(rg.SlowWarning, match="local reducts will take about.*max_length"):
            rg.induce_rules(noise(), exhaustive=True)
    monkeypatch.setattr(exhaustive, "FRUITLESS_SECONDS", -1)
    monkeypatch.setattr(search, "hitting_sets", lambda clauses, _: [clauses.sets[:0]] * 2)
    with pytest.warns(rg.SlowWarning, match="A single row has.*max_length"):
        rg.induce_rules(noise(), exhaustive=True)


def test_the_command(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b,class\nx,u,no\nz,v,yes\n")
    for options, count in (["--method", "local"], 2), (["--exhaustive"], 4):
        answer = json.loads(run("rules", path, "--json", *options).stdout)
        assert (answer["method"], answer["count"]) == ("local", count)
