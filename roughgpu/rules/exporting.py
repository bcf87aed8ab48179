"""Writes rules, and predictions, for people and for other programs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roughgpu.errors import unknown_name_error
from roughgpu.rules.rule import MEASURES
from roughgpu.utils.files import atomic_write
from roughgpu.writers.delimited import write_columns

if TYPE_CHECKING:
    from roughgpu.rules.results import RuleSet

ENDINGS = (".txt", ".csv", ".sql")


def export(rules: "RuleSet", given: str | os.PathLike[str], table: str | Sequence[str]) -> None:
    path = Path(os.path.expanduser(given))
    if (ending := path.suffix.lower()) not in ENDINGS:
        raise unknown_name_error("ending of the file", path.suffix, ENDINGS)
    with atomic_write(path) as file:
        if ending == ".csv":
            columns: dict[str, Any] = {
                "conditions": [rule.premise for rule in rules],
                "class": [rule.label for rule in rules],
                "length": [len(rule.codes) for rule in rules],
                **{name: [getattr(rule, name) for rule in rules] for name in MEASURES},
            }
            write_columns(file, {name: (values, None) for name, values in columns.items()})
        else:
            text = rules.to_sql(table) if ending == ".sql" else rules.to_text() + "\n"
            file.write(text.encode(errors="backslashreplace"))
