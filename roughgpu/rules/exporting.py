"""Writes rules, and predictions, for people and for other programs."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import pyarrow as pa

from roughgpu.errors import unknown
from roughgpu.rules.rule import MEASURES
from roughgpu.writing.delimited import write_csv
from roughgpu.writing.originals import Original
from roughgpu.writing.whole import replacing
from roughgpu_kernels.encoded import HostArray

if TYPE_CHECKING:
    from roughgpu.rules.ruleset import RuleSet

ENDINGS = (".txt", ".csv", ".sql")


def export(rules: "RuleSet", given: str | os.PathLike[str]) -> None:
    path = Path(os.path.expanduser(given))
    if (ending := path.suffix.lower()) not in ENDINGS:
        raise unknown("ending of the file", path.suffix, ENDINGS)
    with replacing(path) as file:
        if ending == ".csv":
            columns: dict[str, Any] = {
                "conditions": [rule.premise for rule in rules],
                "class": [rule.label for rule in rules],
                "length": [len(rule.codes) for rule in rules],
                **{name: [getattr(rule, name) for rule in rules] for name in MEASURES},
            }
            write_columns(file, {name: (values, None) for name, values in columns.items()})
        else:
            text = rules.to_sql() if ending == ".sql" else rules.to_text() + "\n"
            file.write(text.encode(errors="backslashreplace"))


def write_columns(
    file: IO[bytes],
    columns: Mapping[str, tuple[Sequence[Any], HostArray | None]],
    with_header: bool = True,
) -> list[str]:
    """CSV from each column's values, and each row's position among them, if that differs."""
    originals = [
        Original(
            name,
            pa.array(list(map(str, values)), pa.large_string()),
            None if rows is None else pa.array(rows),
            True,
            False,
        )
        for name, (values, rows) in columns.items()
    ]
    return write_csv(file, originals, with_header)
