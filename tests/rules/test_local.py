"""Rules from local reducts, against their definition."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roughgpu as rg
from roughgpu.rules.local import exhaustive, greedy, premises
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
    ]:
        with pytest.raises(rg.InputError, match=message):
            rg.induce_rules(table, **options)


def test_the_command(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b,class\nx,u,no\nz,v,yes\n")
    for options, count in (["--method", "local"], 2), (["--exhaustive"], 4):
        answer = json.loads(run("rules", path, "--json", *options).stdout)
        assert (answer["method"], answer["count"]) == ("local", count)
