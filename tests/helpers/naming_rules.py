"""Rules whose prediction is the value or bin of a cell, to show how the cell was read."""

from dataclasses import replace

import pandas as pd

import roughgpu as rg
from roughgpu.rules.conditions import Condition
from roughgpu.rules.rule import Rule

UNSEEN = "unseen"


def naming(table):
    """Rules that predict, as text, the value or bin that ``x`` has."""
    domain = table.domains["x"]
    classes = (UNSEEN, *map(str, domain.values))
    schema = replace(
        rg.induce_rules(table).schema,
        attributes=("x",),
        domains={"x": domain},
        classes=classes,
        class_sizes=(1,) * len(classes),
    )
    rules = [Rule(schema, (Condition("x", q, q),), q + 1, 1, 1) for q in range(len(classes) - 1)]
    return rg.RuleSet(schema, tuple(rules), "covering", "certain")


def of_frame(cells, **options):
    frame = pd.DataFrame({"x": cells, "y": 0})
    return naming(rg.DecisionTable.from_frame(frame, identifiers="keep", **options))
