"""The ``encode`` command, which saves a table or appends rows to a saved one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import roughgpu as rg
from roughgpu.cli.options import Json, Table, TableArguments, flag, option
from roughgpu.cli.running import print_result, working
from roughgpu.cli.streams import print_notes
from roughgpu.errors import InputError
from roughgpu.formatting import format_names, format_size, pluralize
from roughgpu.readers.saved.marks import ENDING
from roughgpu.tables.from_file import open_table
from roughgpu.utils.files import check_output_path

CODES_ONLY = "Leave out the raw cells of binned and filled columns, as for a file to be shared."


def encode(
    reading: TableArguments,
    table: Table,
    output: Annotated[str, option("FILE", f"The saved table, as {ENDING}.")],
    append: Annotated[
        bool, flag("--append", "Add the rows to that table, under its cuts and roles.")
    ] = False,
    codes_only: Annotated[bool, flag("--codes-only", CODES_ONLY)] = False,
    as_json: Json = False,
) -> None:
    """Save a table encoded, so that every command opens it at once, or add rows to one."""
    from roughgpu.tables.saving import claimed

    with working(None, is_local=False):
        options, inputs = reading.for_read_table(), filter(None, [table, reading.names])
        with claimed(check_output_path(output, [ENDING], *inputs)) as path:
            facts = (_append if append else _save)(table, options, path, not codes_only)
            facts |= {"output": str(path), "bytes": path.stat().st_size}
    print_result(facts if as_json else _summary(facts, append))


def _save(rows: str, options: dict[str, Any], path: Path, raw: bool) -> dict[str, Any]:
    if path.exists():
        print_notes([f"{path} exists, and will be replaced. To add rows to it, pass --append."])
    with open_table(rows, options.pop("decision", "auto"), options) as (table, _, _):
        print_notes(table.notes)
        facts = _written(table, path, raw, table.n_rows, table.notes)
    if names := facts["raw_columns"]:
        _note(
            facts,
            f"The file also holds the raw cells of {format_names(names)}, for evaluate and rules. "
            "Whoever gets it can read them. To leave them out, pass --codes-only.",
        )
    return facts


def _append(rows: str, options: Mapping[str, Any], path: Path, raw: bool) -> dict[str, Any]:
    from roughgpu.tables.growth.added_rows import OPTIONS
    from roughgpu.tables.growth.appending import NOTE_PREFIX
    from roughgpu.tables.growth.repeats import repeat_notes

    if refused := [name for name in options if name not in OPTIONS]:
        raise InputError(
            f"--{refused[0].replace('_', '-')} cannot apply to appended rows, which take the "
            "table's cuts and roles. Leave it out."
        )
    if not path.exists():
        raise InputError(
            f"There is no {path} to append to. Encode the first rows without --append."
        )
    earlier = rg.read_table(path)
    table, n_earlier = earlier.append(rows, **options), earlier.n_rows
    notes = tuple(note for note in table.notes if note.startswith(NOTE_PREFIX))
    print_notes(notes := (*notes, *repeat_notes(table, n_earlier)))
    had_raw = bool(earlier.full_origin and earlier.full_origin.read)
    return _written(table, path, raw and had_raw, table.n_rows - n_earlier, notes)


def _written(
    table: rg.DecisionTable, path: Path, raw: bool, n_added: int, notes: tuple[str, ...]
) -> dict[str, Any]:
    is_kept = table._write(path, raw)
    facts = {
        "rows": table.n_rows,
        "added_rows": n_added,
        "attributes": list(table.attributes),
        "decision": table.decision,
        "raw_columns": [name for name in is_kept if is_kept[name]],
        "notes": list(notes),
    }
    if raw and (lacking := [name for name in is_kept if not is_kept[name]]):
        _note(facts, f"The raw cells of {format_names(lacking)} are gone, and not saved.")
    return facts


def _note(facts: dict[str, Any], note: str) -> None:
    print_notes([note])
    facts["notes"].append(note)


def _summary(facts: dict[str, Any], is_appended: bool) -> str:
    rows, size = pluralize(facts["rows"], "row"), format_size(facts["bytes"])
    if is_appended:
        added = pluralize(facts["added_rows"], "row")
        return f"Appended {added} to {facts['output']}, which now has {rows} ({size})."
    attributes = pluralize(len(facts["attributes"]), "attribute")
    return f"Saved {rows} and {attributes} to {facts['output']} ({size})."
