"""The exported query votes as ``predict`` does, and keeps names and labels as they are."""

import math
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roughgpu as rg
from tests.helpers.generate import table_of
from tests.helpers.naming_rules import of_frame
from tests.oracles import rules as naive
from tests.rules.test_rules import case, kinds, seeds, spans


@given(seed=seeds, kind=kinds, step=st.integers(1, 3), type=st.sampled_from(["TEXT", "INTEGER"]))
@settings(max_examples=20)
def test_voting_against_the_definition(database, seed, kind, step, type):
    table, X, y, _ = case(seed)
    rules = rg.induce_rules(table, kind=kind)[::step]
    new = np.random.default_rng(seed).integers(0, 5, (15, len(X[0])))
    new[:, 0] %= 4  # the bins hold every number
    plain = [(spans(rule), rule.label, rule.correct, rule.matched) for rule in rules]
    columns = dict(zip(table.attributes, new.T.tolist(), strict=True))
    assert database.predictions(rules.to_sql(), columns, type) == [
        naive.prediction(plain, row, y)[0] for row in new.tolist()
    ]


def test_many_rules(database):
    rng = np.random.default_rng(0)
    X, y, new = rng.integers(0, 4, (1800, 7)), rng.integers(0, 3, 1800), rng.integers(0, 6, (60, 7))
    rules = rg.induce_rules(table_of(X, y), "covering")
    columns = dict(zip(rules.attributes, new.T.tolist(), strict=True))
    assert len(rules) > 600
    assert database.predictions(rules.to_sql(), columns, "INTEGER") == rules.predict(new).tolist()


def test_many_columns(database):
    X = np.eye(450, dtype=int)
    rules = rg.induce_rules(table_of(X, np.arange(450), nominal="y"), "covering")
    columns = dict(zip(rules.attributes, X[::200].T.tolist(), strict=True))
    assert database.predictions(rules.to_sql(), columns, "INTEGER") == [0, 200, 400]


def test_no_rules_and_a_rule_without_conditions(database):
    rules = rg.induce_rules(table_of([[0], [0], [0]], ["p", "q", "q"]), kind="possible")
    only_p = rules.filter(lambda rule: rule.label == "p")
    found = [database.predictions(part.to_sql(), {"x0": [5]}) for part in (rules[:0], only_p)]
    assert found == [["q"], ["p"]]


texts = st.text("a'\"\\;-\n{}é%?:$", min_size=1, max_size=4)


@given(
    names=st.lists(texts, min_size=3, max_size=3, unique=True),
    values=st.lists(texts, min_size=3, max_size=3, unique=True),
)
def test_quotes_and_backslashes(database, names, values):
    frame = pd.DataFrame([[u, v, values[u == v]] for u in values for v in values], columns=names)
    rules = rg.induce_rules(rg.DecisionTable.from_frame(frame, "last"))
    found = database.predictions(rules.to_sql(names[0]), frame.to_dict("list"), table=names[:1])
    assert found == [*frame[names[2]]]


def test_names_that_the_query_uses_itself(database):
    names = ["t", "c1", "c1_1", "label", "failed", "step_1", "select"]
    frame = pd.DataFrame(np.eye(7, dtype=int), columns=names).assign(y=[*names[:-1], "c2_1"])
    rules = rg.induce_rules(rg.DecisionTable.from_frame(frame, "y", identifiers="keep"))
    for table in "step_1", "rule_votes", "t":
        found = database.predictions(rules.to_sql(table), frame.to_dict("list"), table=[table])
        assert found == [*frame.y]


def test_the_name_of_a_schema(database, tmp_path):
    is_sqlite = database.name == "sqlite"
    database.connection.commit()
    database.connection.execute("ATTACH ':memory:' AS shop" if is_sqlite else "CREATE SCHEMA shop")
    rules = of_frame(["p", "q"])
    rules.export(path := tmp_path / "rules.sql", "shop.orders")
    assert database.predictions(path.read_text("utf-8"), {"x": "q"}, table=["shop", "orders"]) == [
        "q"
    ]
    parts = ["shop", "orders.2024"]
    assert database.predictions(rules.to_sql(parts), {"x": "p"}, table=parts) == ["p"]


@pytest.mark.parametrize(
    ("classes", "labels"),
    [
        ([True, False], None),
        ([-(2**62), 1], None),
        ([0.1, 2.0], None),
        ([0.5, math.inf], ["0.5", "inf"]),
        ([10**30, 1], [str(10**30), "1"]),
        ([1, "one"], ["1", "one"]),
        ([date(2024, 1, 2), date(2024, 1, 1)], ["2024-01-02", "2024-01-01"]),
    ],
)
def test_the_type_of_the_prediction(database, classes, labels):
    frame = pd.DataFrame({"x": ["p", "q"], "y": pd.Series(classes, dtype=object)})
    query = rg.induce_rules(rg.DecisionTable.from_frame(frame)).to_sql()
    assert database.predictions(query, {"x": ["p", "q"]}) == (labels or classes)


@pytest.mark.parametrize(
    ("known", "table", "message"),
    [
        (["a\0", "b"], "data", "cannot hold the NUL"),
        (pd.Series(["\ud800", "b"], dtype=object), "data", "lone surrogate"),
        ([Decimal("1.000000000000000001"), Decimal("1.000000000000000002")], "data", "equal as 64"),
        (["a"], "shop.", "no table's name"),
        (["a"], None, "no table's name"),
    ],
)
def test_what_sql_cannot_say_is_refused(known, table, message):
    with pytest.raises(rg.InputError, match=message):
        of_frame(known).to_sql(table)
