"""The command that applies saved rules to new rows."""

import sys
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import typer

import roughgpu as rg
from roughgpu.cli.options import FileArguments, Json, Table, option
from roughgpu.cli.outputs import output_path
from roughgpu.cli.running import print_result, working
from roughgpu.cli.streams import is_printing_to_file, print_notes
from roughgpu.encoding.new_rows import OPTIONS
from roughgpu.errors import InputError
from roughgpu.formatting import escape_controls, json_value, pluralize
from roughgpu.utils.files import atomic_write


def predict(
    reading: FileArguments,
    rules: Annotated[str, typer.Argument(help="A file from roughgpu rules --save.")],
    table: Table,
    explain: Annotated[int | None, option("ROW", "Show only this row's rules; from 0.")] = None,
    output: Annotated[str | None, option("FILE", "Write the predictions as .csv instead.")] = None,
    as_json: Json = False,
) -> None:
    """Give each row its class by saved rules, and say how, as CSV."""
    from roughgpu.writers.delimited import write_columns

    with working(None, is_local=False):
        if explain is not None and output:
            raise InputError("--explain and --output contradict each other. Give one.")
        path = output_path(output, [".csv"], table, rules, reading.names)
        loaded, layout = rg.load_rules(rules), {name: getattr(reading, name) for name in OPTIONS}
        if explain is not None:
            result = loaded.explain(table, explain, **layout)
            print_result(result.to_dict() if as_json else str(result))
            return
        rows = loaded.schema.transform(table, **layout)
        winners, ways, *_ = loaded._decide(rows)
        counts = dict(
            zip(loaded._ways, np.bincount(ways, minlength=len(loaded._ways)).tolist(), strict=True)
        )
        summary = ", ".join(f"{count:,} by {way}" for way, count in counts.items() if count)
        print_notes([*rows.notes, f"Predicted {pluralize(rows.n_rows, 'row')}: {summary}."])
        columns = {"prediction": (loaded.classes, winners), "by": (loaded._ways, ways)}
        if path:
            with atomic_write(path) as file:
                print_notes(write_columns(file, columns))
    if as_json:
        labels = list(map(json_value, loaded.classes))
        predictions, by = (
            [labels[n] for n in winners.tolist()],
            [loaded._ways[n] for n in ways.tolist()],
        )
        print_result({"predictions": predictions, "by": by, "counts": counts})
    elif not path:
        _print_predictions(columns)


def _print_predictions(columns: Mapping[str, Any]) -> None:
    """Print CSV: safe for a spreadsheet if it goes to a file, and otherwise for a terminal."""
    from roughgpu.writers.delimited import write_columns

    if is_printing_to_file():
        print_notes(write_columns(sys.stdout.buffer, columns))
        return
    classes, winners = columns["prediction"]
    labels = [escape_controls(str(label)) for label in classes]
    if labels != list(map(str, classes)):
        print_notes(["Control characters are spelled out. --json and --output keep them."])
    printable = {**columns, "prediction": (labels, winners)}
    write_columns(sys.stdout.buffer, printable, for_spreadsheet=False)
