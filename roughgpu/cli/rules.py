"""The commands of regions and rules."""

import sys
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

import numpy as np
import typer

import roughgpu as rg
from roughgpu.backends import dispatch
from roughgpu.cli import options
from roughgpu.cli.outputs import output_path
from roughgpu.cli.reducts import Table
from roughgpu.cli.reporting import Report, reporter
from roughgpu.cli.running import print_result, working
from roughgpu.cli.streams import is_printing_to_file, print_notes
from roughgpu.encoding.new_rows import OPTIONS
from roughgpu.errors import InputError
from roughgpu.formatting import escape_controls, json_value, pluralize
from roughgpu.rules.results import WAYS
from roughgpu.rules.storing import FORMAT
from roughgpu.utils.files import atomic_write

Attributes = Annotated[
    list[str] | None,
    typer.Option("--attribute", help="Use only these attributes. Repeatable.", metavar="NAME"),
]
OverReduct = Annotated[
    bool, typer.Option("--reduct", help="Use only the default reduct's attributes.")
]


def _file(help: str) -> Any:
    return typer.Option(help=help, metavar="FILE")


@options.with_table_options
def regions(
    reading: options.TableArguments,
    table: Table,
    label: Annotated[str, typer.Argument(help="The class.", metavar="CLASS")],
    attributes: Attributes = None,
    reduct: OverReduct = False,
    backend: options.Backend = None,
    as_json: options.Json = False,
) -> None:
    """Show the positive, boundary and negative regions of a class."""
    with working(backend):
        dispatch.require(rg.get_config().backend)
        read = reading.read(table)
        result = rg.regions(read, label, _chosen(read, attributes, reduct))
    print_result(result.to_dict() if as_json else str(result))


@options.with_table_options
def rules(
    reading: options.TableArguments,
    table: Table,
    method: Annotated[str, typer.Option(help="covering or lem2.", metavar="NAME")] = "covering",
    kind: Annotated[str, typer.Option(help="certain or possible.", metavar="NAME")] = "certain",
    quality: Annotated[
        str | None,
        typer.Option(
            help="For covering: coverage (default), precision or laplace.", metavar="NAME"
        ),
    ] = None,
    attributes: Attributes = None,
    reduct: OverReduct = False,
    min_support: Annotated[
        float, typer.Option(help="The rows that a rule must get right, or a fraction below 1.")
    ] = 0,
    max_length: Annotated[
        int | None, typer.Option(help="The most conditions.", metavar="N")
    ] = None,
    sort: Annotated[str, typer.Option(help="The measure to sort by.", metavar="NAME")] = "correct",
    show: Annotated[int, typer.Option(help="How many rules to print.", metavar="N", min=0)] = 20,
    save: Annotated[str | None, _file("Save the rules as .json, for roughgpu predict.")] = None,
    export: Annotated[str | None, _file("Write the rules as .txt, .csv or .sql.")] = None,
    sql_table: Annotated[
        str, typer.Option(help="The table that exported SQL reads, as shop.orders.", metavar="NAME")
    ] = "data",
    report: Report = None,
    backend: options.Backend = None,
    as_json: options.Json = False,
) -> None:
    """Induce rules that give the class of a row."""
    with working(backend):
        dispatch.require(rg.get_config().backend)
        saved = output_path(save, [".json"], table, reading.names, mark=f'"{FORMAT}"'.encode())
        exported = output_path(export, [".txt", ".csv", ".sql"], table, reading.names)
        write_report = reporter(report, table)
        read = reading.read(table)
        chosen = _chosen(read, attributes, reduct)
        result = rg.induce_rules(
            read,
            method,
            kind=kind,
            attributes=chosen,
            quality=quality,
            min_support=int(min_support) if float(min_support).is_integer() else min_support,
            max_length=max_length,
        ).sort(sort)
        write_text = partial(result.export, table=sql_table)
        for path, write in (saved, result.save), (exported, write_text):
            if path:
                write(path)
                print_notes([f"Wrote {pluralize(len(result), 'rule')} to {path}."])
        write_report(read, result, *([chosen] if reduct else []))
    print_result(result.to_dict() if as_json else result.to_text(show))


@options.with_table_options
def predict(
    reading: options.FileArguments,
    rules: Annotated[str, typer.Argument(help="A file from roughgpu rules --save.")],
    table: Table,
    explain: Annotated[
        int | None, typer.Option(help="Only show the rules behind this row, from 0.", metavar="ROW")
    ] = None,
    output: Annotated[str | None, _file("Write the predictions to a .csv file instead.")] = None,
    as_json: options.Json = False,
) -> None:
    """Give each row its class by saved rules, and say how, as CSV."""
    from roughgpu.rules.voting import votes
    from roughgpu.writers.delimited import write_columns

    with working(None):
        if explain is not None and output:
            raise InputError("--explain and --output contradict each other. Give one.")
        path = output_path(output, [".csv"], table, rules, reading.names)
        loaded, layout = (
            rg.load_rules(rules),
            {name: getattr(reading, name) for name in OPTIONS},
        )
        if explain is not None:
            result = loaded.explain(table, explain, **layout)
            return print_result(result.to_dict() if as_json else str(result))
        rows = loaded.schema.transform(table, **layout)
        winners, ways, _ = votes(loaded.schema, loaded.rules, rows, with_shares=False)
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
    return None


def _print_predictions(columns: Mapping[str, Any]) -> None:
    """A file may be opened in a spreadsheet. A pipe leads to a program, and often to a terminal."""
    from roughgpu.writers.delimited import write_columns

    if is_printing_to_file():
        return print_notes(write_columns(sys.stdout.buffer, columns))
    classes, winners = columns["prediction"]
    labels = [escape_controls(str(label)) for label in classes]
    if labels != list(map(str, classes)):
        print_notes(["Control characters are spelled out. --json and --output keep them."])
    printable = {**columns, "prediction": (labels, winners)}
    write_columns(sys.stdout.buffer, printable, for_spreadsheet=False)
    return None


def _chosen(table: rg.DecisionTable, attributes: list[str] | None, reduct: bool) -> Any:
    if attributes and reduct:
        raise InputError("--attribute and --reduct contradict each other. Give one.")
    return rg.reduce(table) if reduct else attributes or None
