"""The command that applies saved rules to new rows."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer

import roughgpu as rg
from roughgpu.cli.options import FileArguments, Json, Table, flag, option
from roughgpu.cli.outputs import output_path
from roughgpu.cli.running import print_result, working
from roughgpu.cli.streams import is_printing_to_file, print_notes
from roughgpu.encoding.new_rows import OPTIONS
from roughgpu.errors import InputError
from roughgpu.formatting import CONTROLS, escape_controls, json_value, pluralize
from roughgpu.utils.files import atomic_write

if TYPE_CHECKING:
    from roughgpu.rules.predictions import Predictions
    from roughgpu.writers.originals import Original


def predict(
    reading: FileArguments,
    rules: Annotated[str, typer.Argument(help="A file from roughgpu rules --save.")],
    table: Table,
    ids: Annotated[
        list[str] | None, option("NAME", "Carry this column through. Repeatable.", "--id")
    ] = None,
    probability: Annotated[
        bool, flag("--probability", "Add the probability of the predicted class.")
    ] = False,
    all_probabilities: Annotated[
        bool, flag("--all-probabilities", "Add the probability of every class.")
    ] = False,
    rule: Annotated[bool, flag("--rule", "Add the deciding rule's number and conditions.")] = False,
    explain: Annotated[int | None, option("ROW", "Show only this row's rules; from 0.")] = None,
    output: Annotated[
        str | None, option("FILE", "Write the predictions as .csv or .parquet instead.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Give each row its class by saved rules, and say how, as CSV."""
    from roughgpu.rules.predictions import Wanted, predictions
    from roughgpu.writers.output import WRITERS

    with working(None, is_local=False):
        wanted = Wanted(ids or (), probability, all_probabilities, rule)
        if explain is not None and (output or any(wanted)):
            other = "--output" if output else "an option that adds columns"
            raise InputError(f"--explain and {other} contradict each other. Give one.")
        path = output_path(output, [".csv", ".parquet"], table, rules, reading.names)
        loaded, layout = rg.load_rules(rules), {name: getattr(reading, name) for name in OPTIONS}
        if explain is not None:
            explanation = loaded.explain(table, explain, **layout)
            print_result(explanation.to_dict() if as_json else str(explanation))
            return
        result, ways = predictions(loaded, table, wanted, layout), loaded._ways
        by_way = np.bincount(result.decisions.ways, minlength=len(ways)).tolist()
        counts = dict(zip(ways, by_way, strict=True))
        summary = ", ".join(f"{count:,} by {way}" for way, count in counts.items() if count)
        n_rows = pluralize(sum(by_way), "row")
        print_notes([*result.notes, f"Predicted {n_rows}{': ' if summary else ''}{summary}."])
        if path:
            ending = path.suffix.lower()
            columns = _as_texts(loaded, result) if ending == ".csv" else result.columns
            with atomic_write(path) as file:
                print_notes(WRITERS[ending](file, columns))
    if as_json:
        print_result(_as_json(loaded, result, wanted.ids) | {"counts": counts})
    elif not path:
        _print_predictions(_as_texts(loaded, result))


def _as_texts(rules: rg.RuleSet, result: "Predictions") -> list["Original"]:
    """The columns for CSV, in which a class is spelled as the rules print it."""
    from roughgpu.rules.predictions import typed

    labels = typed(map(str, rules.classes))
    return [c._replace(values=labels) if c.name == "prediction" else c for c in result.columns]


def _as_json(rules: rg.RuleSet, result: "Predictions", ids: Sequence[str]) -> dict[str, Any]:
    from roughgpu.rules.predictions import cells

    labels = list(map(json_value, rules.classes))
    columns = {
        column.name: list(map(json_value, cells(column).to_pylist()))
        for column in result.columns
        if column.name != "prediction"
    }
    carried = {"ids": {name: columns.pop(name) for name in dict.fromkeys(ids)}} if ids else {}
    predicted = [labels[number] for number in result.decisions.winners.tolist()]
    return {**carried, "predictions": predicted, **columns, "notes": result.notes}


def _print_predictions(columns: Sequence["Original"]) -> None:
    """Print CSV: safe for a spreadsheet if it goes to a file, and otherwise for a terminal."""
    from roughgpu.writers.delimited import write_csv

    if is_printing_to_file():
        print_notes(write_csv(sys.stdout.buffer, columns))
        return
    printable = list(map(_without_controls, columns))
    if any(new is not old for new, old in zip(printable, columns, strict=True)):
        print_notes(["Control characters are spelled out. --json and --output keep them."])
    write_csv(sys.stdout.buffer, printable, for_spreadsheet=False)


def _without_controls(column: "Original") -> "Original":
    """The column itself, unless its name or a cell has a character that controls a terminal."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if (name := escape_controls(column.name)) != column.name:
        column = column._replace(name=name)
    if column.values.type not in (pa.string(), pa.large_string()):
        return column
    pattern = CONTROLS.encode().decode("unicode_escape")  # since Arrow knows no \u
    if not pc.any(pc.match_substring_regex(column.values, pattern)).as_py():
        return column
    texts = [text and escape_controls(text) for text in column.values.to_pylist()]
    return column._replace(values=pa.array(texts, pa.large_string()))
