"""Ordered lists and the operators of conditions: matching, printing, storing and SQL."""

import json
import pickle
import random
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.rules import first_match
from roughgpu.rules.conditions import Condition
from roughgpu.rules.results import ordered_list
from tests.helpers.rule_lists import by_hand, new_rows, random_list, small_schema
from tests.oracles import rule_lists as naive
from tests.rules.test_prediction import VERSION_1

VERSION_3 = VERSION_1.with_name("rules-3.json")
TYPES = {"age": "DOUBLE PRECISION", "kids": "REAL", "dose": "REAL", "town": "TEXT", "day": "DATE"}
SIZES = [(0, 0), (1, 1), (2, 3), (3, 8), (4, 8), (5, 20), (6, 64), (7, 65), (8, 200)]
each_list = pytest.mark.parametrize(("seed", "n_rules"), SIZES)


def drawn(seed, n_rules):
    return random_list(seed, n_rules, (6, 7) if n_rules > 60 else (1, 2, 3, 4))


def as_votes(listed):
    rules = [replace(rule, class_counts=None, number=None) for rule in listed]
    return rg.RuleSet(listed.schema, tuple(rules), "covering", "possible")


def voted(rules, premises, row):
    failed = [naive.failed_attributes(tests, row) for tests in premises]
    near = [len(f) for f, t in zip(failed, premises, strict=True) if f < {a for a, *_ in t}]
    votes = dict.fromkeys(["basic", "plus", "gold"], 0)
    for rule, names in zip(rules, failed, strict=True):
        if len(names) < rule.length and len(names) == min(near):
            votes[rule.label] += 1 if names else rule.vote
    return max(votes, key=votes.get)


@each_list
def test_the_first_match_decides(seed, n_rules, tmp_path, monkeypatch):
    monkeypatch.setattr(first_match, "ROWS_AT_ONCE", 37)
    (rules, premises), rows = drawn(seed, n_rules), new_rows(seed, 150)
    lines = [*rules, rules.default_rule]
    deciders = [lines[naive.first_match(premises, row)] for row in rows]
    frame = pd.DataFrame(rows)
    frame.to_csv(path := tmp_path / "new.csv", index=False)
    weights = rules.class_weights or (1, 1, 1)
    expected = [naive.probabilities(r.class_counts, [30, 10, 20], weights) for r in deciders]
    for new in frame, path:
        assert rules.predict(new).tolist() == [rule.label for rule in deciders]
        assert rules.predict_proba(new) == pytest.approx(np.array(expected))
    assert rules.predict_frame(frame)["rule"].fillna(0).tolist() == [r.number for r in deciders]
    for row, rule in enumerate(deciders[:5]):
        label, way, behind, _ = rules.explain(frame, row)
        assert (label, way) == (rule.label, "rule" if rule.number else "default")
        assert list(behind) == [rule] * bool(rule.number)


@each_list
def test_votes_take_every_operator(seed, n_rules):
    (listed, premises), rows = drawn(seed, n_rules), new_rows(seed, 60)
    rules, frame = as_votes(listed), pd.DataFrame(rows)
    labels = [voted(rules, premises, row) for row in rows]
    assert rules.predict(frame).tolist() == labels
    assert [rules.classes[n] for n in rules.predict_proba(frame).argmax(axis=1)] == labels
    for row, label, number in zip(rows, labels, rules.predict_frame(frame)["rule"], strict=True):
        pairs = enumerate(zip(rules, premises, strict=True), 1)
        voters = {
            n: rule.vote
            for n, (rule, tests) in pairs
            if rule.label == label and not naive.failed_attributes(tests, row)
        }
        assert (None if number is pd.NA else number) == max(voters, key=voters.get, default=None)


@each_list
@pytest.mark.parametrize("types", ["TEXT", TYPES], ids=["text", "typed"])
def test_sql_against_the_definition(database, seed, n_rules, types):
    (rules, premises), rows = drawn(seed, n_rules), new_rows(seed, 40)
    columns = {a: [None if row[a] is None else str(row[a]) for row in rows] for a in TYPES}
    labels = [*(rule.label for rule in rules), rules.default]
    expected = [labels[naive.first_match(premises, row)] for row in rows]
    assert database.predictions(rules.sort("lift").to_sql(), columns, types) == expected
    votes = as_votes(rules)
    expected = [voted(votes, premises, row) for row in rows]
    assert database.predictions(votes.to_sql(), columns, types) == expected


def test_sql_of_a_long_list(database):
    (rules, _), rows = random_list(0, 2100, [9]), new_rows(0, 10)
    columns = {a: [None if row[a] is None else str(row[a]) for row in rows] for a in TYPES}
    expected = rules.predict(pd.DataFrame(rows)).tolist()
    assert database.predictions(rules.to_sql(), columns) == expected


def test_words_and_infinities_in_a_range(database):
    few, many = Condition("kids", 0, 1, "range"), Condition("kids", 2, 3, "range")
    counts = [1, 1, 1]
    rules = ordered_list(small_schema(), [([few], 1, counts), ([many], 2, counts)], (0, counts))
    cells = ["-inf", "inf", "many", "NA", "1e3", "1.5", "$7", None]
    expected = ["gold", "plus", "basic", "basic", "plus", "basic", "plus", "basic"]
    assert rules.predict(pd.DataFrame({"kids": cells})).tolist() == expected
    assert database.predictions(rules.to_sql(), {"kids": cells}) == expected


def test_conditions_as_values_and_text():
    first, second, third = by_hand()
    assert first.conditions == {"age": rg.Interval(45, None), "kids": rg.Between(None, 1)}
    assert second.conditions["town"] == rg.NoneOf(("Ely", None))
    assert (second.length, len(second.codes), third.conditions["kids"]) == (2, 3, None)
    for conditions, text in [
        ([("kids", 1, 2, "range")], "kids in [1.0, 2.0]"),
        ([("kids", 0, 3, "range")], "kids is not missing"),
        ([("town", 3, 3, "!=")], "town is not missing"),
        ([("town", 1, 1, "!=")], "town != Rye"),
        ([("age", 1, 1, "!=")], "age not in [30, 45)"),
        ([("dose", 1, 2, "range"), ("dose", 2, 2, "!=")], "dose >= 1.5 AND dose != 4.0"),
    ]:
        assert replace(first, codes=tuple(Condition(*c) for c in conditions)).premise == text


def test_the_printout():
    rules = by_hand()
    assert [" ".join(line.split()) for line in str(rules).splitlines()] == [
        "3 ordered rules for 'plan', by pruned",
        "Held-out accuracy: 0.7000, against 0.5000 for the majority class (60 rows in 5 folds).",
        "rows confidence rule",
        "1 8 0.7500 IF age >= 45 AND kids <= 1.0 THEN plan = gold",
        "2 15 0.8000 ELSE IF town not in {Ely, missing} AND day >= 2024-01-10 THEN plan = plus",
        "3 5 0.4000 ELSE IF kids is missing AND dose >= 1.5 THEN plan = gold",
        "32 0.7500 ELSE plan = basic",
        "Rows and confidence are training figures, of the rows that each line decides.",
        "Note: Made by hand.",
    ]
    assert "no rule for the class plus, so it is never predicted" in str(rules[:1])
    assert "ALWAYS plan = basic" in str(rules[:0])
    assert json.loads(json.dumps(rules.to_dict()))["held_out"]["majority_accuracy"] == 0.5


def test_a_long_list_is_shortened_but_keeps_its_default():
    rules, _ = random_list(0, 100)
    lines = str(rules).splitlines()
    assert len(lines) <= 26
    assert [line.split()[:2] for line in lines[22:24]] == [["...", "80"], ["0", "ELSE"]]
    pytest.importorskip("jinja2")
    assert all(text in rules._repr_html_() for text in ("82 more rules", ">ELSE<", "training"))


def test_sorting_changes_no_prediction(tmp_path):
    (rules, _), frame = random_list(3, 12), pd.DataFrame(new_rows(0, 200))
    for shuffled in rules.sort("lift"), rules[::-1]:
        shuffled.save(path := tmp_path / "rules.json")
        assert list(shuffled) != list(rules)
        assert "ELSE IF" not in str(shuffled)
        for same in shuffled, rg.load_rules(path):
            assert (same.predict_proba(frame) == rules.predict_proba(frame)).all()
    assert by_hand().sort("lift").held_out == by_hand().held_out


def test_a_part_keeps_the_default_and_drops_the_held_out_accuracy():
    rules = by_hand()
    start, golden = rules[:1], rules.filter(lambda rule: rule.label == "gold")
    assert (start.default, start.held_out, start.notes) == ("basic", None, rules.notes)
    assert start.default_rule.class_counts == (29, 4, 19)
    assert ([rule.number for rule in golden], golden.held_out) == ([1, 3], None)
    assert "left out from within" in golden.notes[-1]
    assert start.predict(pd.DataFrame({"kids": [0, 2], "age": 50})).tolist() == ["gold", "basic"]


def test_csv_ends_with_the_default(tmp_path):
    by_hand().sort("confidence").export(path := tmp_path / "rules.csv")
    frame = pd.read_csv(path)
    assert frame["number"].tolist() == [1, 2, 3, 0]
    assert frame.iloc[-1][["conditions", "class", "class_coverage"]].tolist() == [
        *("always", "basic", 0.8)
    ]


def test_saving_and_pickling(tmp_path):
    rules = by_hand()
    for original in rules, rules[1:], rules[:0], as_votes(rules):
        original.save(path := tmp_path / "rules.json")
        assert rg.load_rules(path) == original == pickle.loads(pickle.dumps(original))


def test_version_3_still_predicts():
    rules = rg.load_rules(VERSION_3)
    new = pd.DataFrame(
        {
            "age": [50, 50, 20, None],
            "kids": [0.5, 1.5, None, None],
            "dose": [0, 0, 9, 1],
            "town": ["Rye", "Deal", None, "Ely"],
            "day": date(2024, 2, 1),
        }
    )
    assert rules.predict(new).tolist() == ["gold", "plus", "gold", "basic"]
    assert rules.predict_proba(new)[0] == pytest.approx(np.array([2, 19, 2.5]) / 23.5)
    assert (rules.held_out.folds, rules.notes) == (5, ("Made by hand.",))


def test_any_changed_value_is_refused_or_harmless(write):
    def changed(content, rng):
        if not (isinstance(content, dict | list) and content) or rng.random() < 0.1:
            return rng.choice([None, -1, 99, 0, 1, 0.5, "age", "range", "!=", [], {}, True, [[]]])
        key = rng.choice(list(content) if isinstance(content, dict) else range(len(content)))
        content[key] = changed(content[key], rng)
        return content

    new, n_used = pd.DataFrame(new_rows(0, 9)).assign(plan="gold"), 0
    for seed in range(800):
        content = changed(json.loads(VERSION_3.read_text()), random.Random(seed))
        with suppress(rg.InputError):
            rules = rg.load_rules(write(json.dumps(content)))
            assert np.isfinite(rules.predict_proba(new)).all()
            assert all([str(rules), rules.to_sql(), rules.score(new) <= 1])
            n_used += 1
    assert 0 < n_used < 300


def test_a_list_predicts_without_numba(write):
    path = write(pd.DataFrame(new_rows(0, 9)).to_csv(index=False))
    code = "import sys, roughgpu; roughgpu.load_rules(sys.argv[1]).predict(sys.argv[2])"
    check = "; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code + check, VERSION_3, path], check=True)
