"""The commands of regions and rules."""

import sys
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

import numpy as np
import typer

import roughgpu as rg
from roughgpu.cli.analysis import Analysis
from roughgpu.cli.options import FileArguments, Json, MinCount, Show, Table, Word, flag, option
from roughgpu.cli.outputs import output_path
from roughgpu.cli.running import print_result, working
from roughgpu.cli.streams import is_printing_to_file, print_notes
from roughgpu.encoding.new_rows import OPTIONS
from roughgpu.errors import InputError
from roughgpu.formatting import escape_controls, json_value, pluralize
from roughgpu.rules import api
from roughgpu.rules.over_reduct import reduct_for_rules
from roughgpu.rules.results import WAYS
from roughgpu.rules.storing import FORMAT
from roughgpu.utils.files import atomic_write

Attributes = Annotated[
    list[str] | None, option("NAME", "Use only these attributes. Repeatable.", "--attribute")
]
OverReduct = Annotated[bool, flag("--reduct", "Use only the default reduct's attributes.")]
RulesOverReduct = Annotated[
    bool, flag("--reduct", "Use only the default reduct, made exact if the rules need that.")
]


def regions(
    analysis: Analysis,
    label: Annotated[str, typer.Argument(help="The class.", metavar="CLASS")],
    attributes: Attributes = None,
    reduct: OverReduct = False,
) -> None:
    """Show the positive, boundary and negative regions of a class."""
    with analysis.running() as present:
        table = analysis.read()
        chosen = _named(attributes, reduct)
        present(table, rg.regions(table, label, rg.reduce(table) if reduct else chosen))


def rules(
    analysis: Analysis,
    method: Annotated[Word, option("NAME", f"One of {', '.join(api.OPTIONS)}.")] = "covering",
    kind: Annotated[Word, option("NAME", "certain or possible.")] = "certain",
    quality: Annotated[
        Word | None, option("NAME", "For covering: coverage (default), precision or laplace.")
    ] = None,
    attributes: Attributes = None,
    reduct: RulesOverReduct = False,
    min_support: Annotated[
        float, option("NUMBER", "What a rule must get right: a fraction below 1, or else rows.")
    ] = 0,
    min_count: MinCount = None,
    max_length: Annotated[int | None, option("N", "The most conditions.")] = None,
    sort: Annotated[str, option("NAME", "The measure to sort by.")] = "correct",
    show: Show = 20,
    save: Annotated[str | None, option("FILE", "Save them as .json, for roughgpu predict.")] = None,
    export: Annotated[str | None, option("FILE", "Write the rules as .txt, .csv or .sql.")] = None,
    sql_table: Annotated[str, option("NAME", "The table that exported SQL reads.")] = "data",
) -> None:
    """Induce rules that give the class of a row."""
    with analysis.running() as present:
        saved = analysis.output(save, [".json"], mark=f'"{FORMAT}"'.encode())
        exported = analysis.output(export, [".txt", ".csv", ".sql"])
        table = analysis.read()
        chosen = _named(attributes, reduct)
        if reduct:
            chosen, notes = reduct_for_rules(table)
            print_notes(notes)
        result = rg.induce_rules(
            table,
            method,
            kind=kind,
            attributes=chosen,
            quality=quality,
            min_support=int(min_support) if float(min_support).is_integer() else min_support,
            min_count=min_count,
            max_length=max_length,
        ).sort(sort)
        export_to = partial(result.export, table=sql_table)
        for path, write in (saved, result.save), (exported, export_to):
            if path:
                write(path)
                print_notes([f"Wrote {pluralize(len(result), 'rule')} to {path}."])
        present(table, result, *([chosen] if reduct else []), show=show)


def predict(
    reading: FileArguments,
    rules: Annotated[str, typer.Argument(help="A file from roughgpu rules --save.")],
    table: Table,
    explain: Annotated[int | None, option("ROW", "Show only this row's rules; from 0.")] = None,
    output: Annotated[str | None, option("FILE", "Write the predictions as .csv instead.")] = None,
    as_json: Json = False,
) -> None:
    """Give each row its class by saved rules, and say how, as CSV."""
    from roughgpu.rules.voting import votes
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
        winners, ways, _ = votes(loaded.schema, loaded.rules, rows)
        counts = dict(zip(WAYS, np.bincount(ways, minlength=len(WAYS)).tolist(), strict=True))
        summary = ", ".join(f"{count:,} by {way}" for way, count in counts.items() if count)
        print_notes([*rows.notes, f"Predicted {pluralize(rows.n_rows, 'row')}: {summary}."])
        columns = {"prediction": (loaded.classes, winners), "by": (WAYS, ways)}
        if path:
            with atomic_write(path) as file:
                print_notes(write_columns(file, columns))
    if as_json:
        labels = list(map(json_value, loaded.classes))
        predictions, by = [labels[n] for n in winners.tolist()], [WAYS[n] for n in ways.tolist()]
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


def _named(attributes: list[str] | None, reduct: bool) -> Any:
    if attributes and reduct:
        raise InputError("--attribute and --reduct contradict each other. Give one.")
    return attributes or None
