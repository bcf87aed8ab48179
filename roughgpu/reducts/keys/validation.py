"""Checks a table before a search that finds reducts or, without a decision, keys."""

import warnings

from roughgpu.distributed.table import ShardedTable
from roughgpu.errors import InputError
from roughgpu.formatting import format_names
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import check_table

NOT_AS_WRITTEN = "These are not the keys of the data as it is written"


def check_searchable(table: DecisionTable, function: str, allow_shards: bool = False) -> str | None:
    """The name of the table's decision, or ``None`` if its keys are to be found.

    Called from a public function, its warning names the user's line.
    """
    check_table(table, function, allow_shards)
    if table.decision is not None:
        return table.decision
    if isinstance(table.encoded, ShardedTable):
        raise InputError(
            f"On shards, {function} needs a decision. To find keys, read the table in one "
            "piece, with from_frame or read_table."
        )
    if changes := _changes_by_default(table):
        warnings.warn(
            f"{NOT_AS_WRITTEN}, since the table has {' and '.join(changes)}. For those, read it "
            "with identifiers='keep' and discretize='none'.",
            stacklevel=3,
        )
    return None


def _changes_by_default(table: DecisionTable) -> list[str]:
    """What reading does unasked that changes the keys. A list of keys has no note to say so."""
    changes, origin = [], table.full_origin
    if identifiers := [column.name for column in table.columns if column.role == "identifier"]:
        changes.append(f"set aside {format_names(identifiers)}")
    if origin is None or origin.options.discretize != "auto":
        return changes
    if binned := [name for name in table.cuts if name not in origin.options.cuts]:
        changes.append(f"binned {format_names(binned)}")
    return changes
