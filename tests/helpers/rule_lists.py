"""Ordered lists that are written by hand or drawn at random, over one small table."""

import random
from datetime import date

import pandas as pd

import roughgpu as rg
from roughgpu.rules.conditions import Condition
from roughgpu.rules.results import ordered_list
from roughgpu.rules.schemas import schema_of

DAYS = [date(2024, 1, day) for day in (5, 10, 20)]
SEEN = {
    "age": [20, 35, 50, 70, None],
    "kids": [0, 1, 2, 5, None],
    "dose": [0.5, 1.5, 4.0],
    "town": ["Ely", "Rye", "Usk", None],
    "day": DAYS,
}
UNSEEN = {
    "age": [-3, 30, 44.5, 45, 200],
    "kids": [-1, 2.5, 3, 99],
    "dose": [0.25, 1, 7.5, None],
    "town": ["Deal"],
    "day": [date(2023, 1, 1), date(2024, 1, 7), date(2025, 1, 1), None],
}


def small_schema():
    columns = {name: (values * 20)[:60] for name, values in SEEN.items()}
    frame = pd.DataFrame(columns | {"plan": ["basic"] * 30 + ["gold"] * 10 + ["plus"] * 20})
    table = rg.DecisionTable.from_frame(frame, "plan", cuts={"age": [30, 45, 60]})
    domains = {name: table.domains[name] for name in SEEN}
    return schema_of(table, table.attributes, domains, [30, 10, 20])


def by_hand():
    """Every kind of condition. ``tests/stored/rules-3.json`` holds these rules."""
    not_in_towns = [Condition("town", code, code, "!=") for code in (0, 3)]
    rules = [
        ([Condition("age", 2, 3), Condition("kids", 0, 1, "range")], 1, [1, 6, 1]),
        ([*not_in_towns, Condition("day", 1, 2, "range")], 2, [2, 1, 12]),
        ([Condition("kids", 4, 4), Condition("dose", 1, 2, "range")], 1, [3, 2, 0]),
    ]
    held_out = rg.HeldOut(0.7, 0.5, 60, folds=5)
    fields = {"class_weights": (1.0, 3.0, 1.5), "notes": ("Made by hand.",), "held_out": held_out}
    return ordered_list(small_schema(), rules, (0, [24, 1, 7]), **fields)


def new_rows(seed, n_rows):
    rng = random.Random(seed)
    return [{a: rng.choice(SEEN[a] + UNSEEN[a]) for a in SEEN} for _ in range(n_rows)]


def random_premise(rng, schema, length):
    """Conditions, and the same as the tests of ``tests.oracles.rule_lists``."""
    conditions, tests = [], []
    for name in rng.choices(list(SEEN), k=length):
        domain = schema.domains[name]
        values, last = domain.values, domain.n_known - 1
        operator = rng.choice(["=", "!="] if name == "town" else ["=", "!=", "span", "span"])
        if operator == "span":
            low, high = sorted(rng.choices(range(last + 1), k=2))
            conditions.append(Condition(name, low, high, "=" if domain.cuts else "range"))
            if domain.cuts:
                tests.append((name, "bins", (values[low].low, values[high].high)))
            else:
                bounds = values[low] if low else None, values[high] if high < last else None
                tests.append((name, "range", bounds))
            continue
        code = rng.randrange(len(values))
        conditions.append(Condition(name, code, code, operator))
        if isinstance(values[code], rg.Interval):
            tests.append((name, "bins" if operator == "=" else "outside", tuple(values[code])))
        else:
            tests.append((name, operator, values[code]))
    return conditions, tests


def random_list(seed, n_rules, lengths=(1, 2, 3, 4)):
    """A list, and each rule's premise for the naive twin."""
    rng, schema = random.Random(seed), small_schema()
    premises = [random_premise(rng, schema, rng.choice(lengths)) for _ in range(n_rules)]
    rules = [
        (conditions, rng.randrange(3), [rng.randint(1, 9) for _ in range(3)])
        for conditions, _ in premises
    ]
    weights = rng.choice([None, (1.0, 4.0, 0.5)])
    listed = ordered_list(schema, rules, (rng.randrange(3), [0, 0, 0]), class_weights=weights)
    return listed, [tests for _, tests in premises]
