"""Applying rules to new rows, in Python and in SQL; and storing them."""

import csv
import json
import random
import sqlite3
import uuid
from contextlib import closing, suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughgpu as rg
from tests.conftest import ROOT
from tests.helpers.generate import table_of
from tests.oracles import rules as naive
from tests.rules.test_rules import case, kinds, seeds, spans

VERSION_1 = ROOT / "tests" / "stored" / "rules-1.json"


def rules_of(columns, **options):
    table = rg.DecisionTable.from_frame(
        pd.DataFrame(columns), "last", identifiers="keep", **options
    )
    return rg.induce_rules(table)


def in_sqlite(rules, frame, table="data"):
    """What the rules' query predicts."""

    def quoted(name):
        return '"{}"'.format(name.replace('"', '""'))

    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE {quoted(table)} ({', '.join(map(quoted, frame))})")
        rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        database.executemany(
            f"INSERT INTO {quoted(table)} VALUES ({', '.join('?' * frame.shape[1])})", rows
        )
        return [row[-1] for row in database.execute(rules.to_sql(table))]


@given(seed=seeds, kind=kinds, step=st.integers(1, 3))
def test_voting_against_the_definition(seed, kind, step):
    table, X, y, _ = case(seed)
    rules = rg.induce_rules(table, kind=kind)[::step]
    new = np.random.default_rng(seed).integers(0, 5, (15, len(X[0])))
    new[:, 0] %= 4  # the bins hold every number
    plain = [(spans(rule), rule.label, rule.correct, rule.matched) for rule in rules]
    expected = [naive.prediction(plain, row, y) for row in new.tolist()]
    labels = [label for label, _ in expected]
    assert rules.predict(new).tolist() == labels
    assert in_sqlite(rules, pd.DataFrame(new, columns=table.attributes)) == labels
    shares = rules.predict_proba(new)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert [row[rules.classes.index(q)] for row, q in zip(shares, labels, strict=True)] == [
        *shares.max(axis=1)
    ]
    for row in range(4):
        label, way, voters, failed = rules.explain(new, row)
        assert (label, way) == expected[row]
        assert (bool(voters), any(failed)) == (way != "largest class", way == "partial match")
        votes = [
            sum(1 if any(failed) else r.vote for r in voters if r.label == q) for q in rules.classes
        ]
        priors = np.array([list(y).count(q) for q in rules.classes]) / len(y)
        assert shares[row] == pytest.approx((votes + priors) / (sum(votes) + 1))


def test_many_rules_and_rows_in_several_tasks():
    rng = np.random.default_rng(0)
    X, y, new = rng.integers(0, 4, (700, 6)), rng.integers(0, 3, 700), rng.integers(0, 6, (200, 6))
    rules = rg.induce_rules(table_of(X, y), "covering")
    plain = [(spans(rule), rule.label, rule.correct, rule.matched) for rule in rules]
    labels = [naive.prediction(plain, row, y.tolist())[0] for row in new.tolist()]
    assert len(rules) > 256
    assert rules.predict(np.tile(new, (400, 1))).tolist() == labels * 400
    assert in_sqlite(rules, pd.DataFrame(new, columns=rules.attributes)) == labels


@pytest.mark.parametrize(
    "classes",
    [
        ["p", "q"],
        [3, 1],
        [True, False],
        [0.5, 2.0],
        [10**30, 1],
        [date(2024, 1, 2), date(2024, 1, 1)],
    ],
)
def test_labels_have_the_users_type(classes):
    labels = rules_of({"a": [0, 1], "y": classes}).predict(pd.DataFrame({"z": 0, "a": [1, 0, 0]}))
    assert (labels.shape, labels.tolist()) == ((3,), [classes[1], classes[0], classes[0]])
    assert {*map(type, labels.tolist())} == {type(classes[0])}


@pytest.mark.parametrize(
    ("known", "seen", "unseen"),
    [
        (["red", "blue"], ["red"], ["RED", "green", "", None, 0]),
        ([2, 1], [2, 2.0, "2"], [3, 2.5, "02", "two", None]),
        (["2", "5more"], ["2", 2], ["2.0", 5]),
        (["007", "7"], ["007"], ["07", 7.5]),
        (["True", "False"], [True], ["maybe"]),
        ([0.1, 0.2], [np.float32(0.1), Decimal("0.1"), "0.10"], [0.1 + 1e-12]),
        ([float(np.float32(0.1)), 0.5], [0.1], [0.1000001]),
        ([None, "x"], [None], ["y", "None"]),
        (
            [date(2024, 1, 2), date(2024, 1, 1)],
            ["2024-01-02", pd.Timestamp("2024-01-02")],
            [date(2020, 1, 1)],
        ),
    ],
)
def test_a_value_that_was_never_seen_matches_nothing(known, seen, unseen):
    rules = rules_of({"a": pd.Series(known, dtype=object), "y": ["p", "q"]})
    for value in seen + unseen:
        found = rules.explain(pd.DataFrame({"a": pd.Series([value], dtype=object)}))
        assert found[:2] == (
            "p",
            "rules" if any(value is known for known in seen) else "largest class",
        )


def test_files_and_frames_are_read_as_the_table_was(write):
    cells = [(n, ["Yes", "yes", "no"][n % 3], f"0{n % 2}") for n in [-9, 1, *range(1, 30)]]
    expected = ["p" if n < 15 and sure != "no" and code == "01" else "q" for n, sure, code in cells]
    rows = (f"{n};{sure};{code};{q}\n" for (n, sure, code), q in zip(cells, expected, strict=True))
    path = write("size;sure;code;class\n" + "".join(rows))
    table = rg.read_table(path, missing=-9, on_missing="fill", cuts={"size": [0, 15]})
    rules = rg.induce_rules(table)
    assert rules.predict(path).tolist() == expected
    frame = pd.read_csv(path, sep=";", dtype={"code": str})
    assert rules.predict(frame).tolist() == rules.predict(pa.table(frame)).tolist() == expected
    assert in_sqlite(rules, frame) == expected
    assert rules.predict(write("code,sure,size\n01,YES,1.5\n")).tolist() == ["p"]
    assert rules.predict(frame[:0]).shape == (0,)


@pytest.mark.parametrize(
    ("text", "options", "new", "labels"),
    [
        (
            "x;y\n900;a\n1.250;b\n3;a\n",
            {"cuts": {"x": 1000}, "decimal": ","},
            "x;z\n1.250;0\n",
            "b",
        ),
        ("x,y\n13/01/2024,a\n13/01/2024,a\n01/02/2024,b\n", {}, "x\n01/02/2024\n", "b"),
        ("x,y\nu,a\nu,a\nv,b\n?,c\n", {}, {"x": ["?", " v"]}, "cb"),
        ("x,y\n1,a\n2,b\n5+,c\n5+,c\n", {}, "x,z\n1.0,0\n2.0,0\n,0\n", "abc"),
        ("x;y\n1,5;a\n2,5;b\n3;c\n", {}, "x;z\n2,5;0\n+3;0\nfoo;0\n", "bca"),
        (
            "x,y\nred,a\nRed,a\nv,b\nv,b\nUNKNOWN,c\n",
            {"missing": "unknown"},
            "x\nUNKNOWN\nV\n",
            "ca",
        ),
        ("x,y\nPolish,b\nother,a\n", {"letter_case": "keep"}, "x\npolish\nPolish\n", "ab"),
        ("a,1,s\nb,2,s\nb,2,m\na,1,m\n", {"decision": "first"}, "2,s\n1,s\n2,s\n", "bab"),
    ],
)
def test_saved_rules_read_new_rows_as_their_table_was_read(write, text, options, new, labels):
    rg.induce_rules(rg.read_table(write(text), **options)).save(path := write("", "rules.json"))
    rows = write(new, "new.csv") if isinstance(new, str) else pd.DataFrame(new)
    assert "".join(rg.load_rules(path).predict(rows)) == labels


def test_a_missing_column_is_named():
    rules = rules_of({"a": [0, 1], "b": [0, 0], "y": [0, 1]})
    with pytest.raises(rg.InputError, match="lack 'a'"):
        rules.predict(pd.DataFrame({"b": [0], "c": [0]}))
    with pytest.raises(rg.InputError, match="have 4 columns and no names"):
        rg.induce_rules(table_of([[0, 0], [1, 0]], [0, 1])).predict([[0, 0, 0, 0]])
    with pytest.raises(rg.InputError, match="Unknown option 'bins'"):
        rules.predict(pd.DataFrame({"a": [0], "b": [0]}), bins=3)


def test_exports(tmp_path):
    rules = rules_of({"=a": ["u", "v", "v"], "y": ["=1+1", "q", "q"]})
    for ending in "txt", "csv", "sql":
        rules.export(tmp_path / f"rules.{ending}")
    assert (tmp_path / "rules.txt").read_text() == f"{rules}\n"
    assert (tmp_path / "rules.sql").read_text() == rules.to_sql()
    header, _, last = csv.reader((tmp_path / "rules.csv").read_text().splitlines())
    assert (header, last[:4]) == (list(rules.to_frame()), ["'=a = u", "'=1+1", "1", "1"])
    rules[:0].export(tmp_path / "none.csv")
    assert (tmp_path / "none.csv").read_text().count("\n") == 1
    with pytest.raises(rg.InputError, match="ending"):
        rules.export(tmp_path / "rules.pdf")


VALUES = [
    ["é\0\ud800", ""],
    [10**30, 1],
    [0.1, float("inf")],
    [True, False],
    [Decimal("1.000000000000000001"), Decimal("1.000000000000000002")],
    [date(2024, 1, 2), date(1, 1, 1)],
    [datetime(2024, 1, 2, 3, tzinfo=UTC), datetime(2024, 1, 2, 4, tzinfo=UTC)],
    [pd.Timestamp(1), pd.Timestamp(2)],
    [timedelta(-1), pd.Timedelta(5)],
    [time(1, 2), time(3)],
    [b"\xff", b""],
    [uuid.UUID(int=1), uuid.UUID(int=2)],
]


@pytest.mark.parametrize("values", VALUES, ids=lambda values: type(values[0]).__name__)
def test_saved_then_loaded(tmp_path, values):
    frame = pd.DataFrame(
        {"a": pd.Series(values, dtype=object), "y": pd.Series(values, dtype=object)}
    )
    (rules := rules_of(frame)).save(tmp_path / "rules.json")
    loaded = rg.load_rules(tmp_path / "rules.json")
    assert loaded == rules
    assert (
        loaded.predict(frame).tolist()
        == rules.predict(frame).tolist()
        == list(map(rules.classes.__getitem__, map(sorted(values).index, values)))
    )


def test_a_failed_save_leaves_the_old_file(write):
    with pytest.raises(rg.InputError, match="cannot be saved"):
        rules_of({"a": [(1,), (2,)], "y": [0, 1]}).save(path := write("old"))
    assert path.read_text() == "old"


def test_a_file_of_version_1():
    rules = rg.load_rules(VERSION_1)
    assert list(map(str, rules)) == [
        "IF age in [30, 60) AND sure = yes THEN cost in [10, 100)",
        "IF age < 30 THEN cost < 10",
        "IF age >= 60 THEN cost < 10",
        "IF sure = no AND day < 2024-02-01 THEN cost < 10",
        "IF age is missing THEN cost in [10, 100)",
        "IF sure = no AND day >= 2024-02-01 THEN cost >= 100",
        "IF sure is missing THEN cost >= 100",
    ]
    new = pd.DataFrame(
        {"age": [35, -9, 70, 35], "sure": ["Yes", "yes", None, "no"], "day": date(2024, 3, 1)}
    )
    assert list(map(str, rules.predict(new))) == ["[10, 100)", "[10, 100)", "< 10", ">= 100"]


def test_a_newer_version_or_a_damaged_file(write):
    text = VERSION_1.read_text()
    with pytest.raises(rg.InputError, match=r"version 4 .* Upgrade"):
        rg.load_rules(write(text.replace('"version": 1', '"version": 4')))
    for content in (
        text[:-9],
        "[]",
        "{}",
        b"\x80\x04K\x01.",
        "[" * 10**5,
        text.replace("then", "than"),
    ):
        with pytest.raises(rg.InputError, match="damaged, or no file of rules"):
            rg.load_rules(write(content))
    with pytest.raises(rg.InputError, match="Cannot read"):
        rg.load_rules(VERSION_1.with_name("absent.json"))


def test_any_changed_value_is_refused_or_harmless(write):
    def changed(content, rng):
        if not (isinstance(content, dict | list) and content) or rng.random() < 0.1:
            return rng.choice([None, -1, 99, 0, 1, 0.5, "age", [], {}, True, [[]], {"date": 1}])
        key = rng.choice(list(content) if isinstance(content, dict) else range(len(content)))
        content[key] = changed(content[key], rng)
        return content

    new, n_used = pd.DataFrame({"age": [35, None], "sure": "yes", "day": date(2024, 3, 1)}), 0
    for seed in range(1500):
        content = changed(json.loads(VERSION_1.read_text()), random.Random(seed))
        with suppress(rg.InputError):
            rules = rg.load_rules(write(json.dumps(content)))
            assert all([len(rules.predict(new)) == 2, str(rules), rules.to_sql()])
            n_used += 1
    assert 0 < n_used < 500
