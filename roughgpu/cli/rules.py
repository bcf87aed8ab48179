"""The commands of regions and rules."""

from functools import partial
from typing import Annotated, Any

import typer

import roughgpu as rg
from roughgpu.cli.analysis import Analysis
from roughgpu.cli.options import MinCount, Show, Word, class_weights, flag, option
from roughgpu.cli.running import failing_if_incomplete
from roughgpu.cli.streams import print_notes
from roughgpu.errors import InputError
from roughgpu.formatting import pluralize
from roughgpu.rules import options
from roughgpu.rules.over_reduct import reduct_for_rules
from roughgpu.rules.storing import FORMAT

Attributes = Annotated[
    list[str] | None, option("NAME", "Use only these attributes. Repeatable.", "--attribute")
]
Beta = Annotated[
    float | None,
    option("NUMBER", "Variable precision, as 0.9; or the admissible error, as 0.1."),
]
OverReduct = Annotated[bool, flag("--reduct", "Use only the default reduct's attributes.")]
RulesOverReduct = Annotated[
    bool, flag("--reduct", "Use only the default reduct, made exact if certain rules need that.")
]
REDUCT_SAW_ALL_ROWS = (
    "The reduct was chosen on all rows, which can flatter the held-out accuracy. "
    "roughgpu evaluate --classifier rules chooses it anew in each fold."
)


def regions(
    analysis: Analysis,
    label: Annotated[str, typer.Argument(help="The class.", metavar="CLASS")],
    attributes: Attributes = None,
    reduct: OverReduct = False,
    beta: Beta = None,
) -> None:
    """Show the positive, boundary and negative regions of a class."""
    with analysis.running() as present:
        table = analysis.read()
        chosen = _named(attributes, reduct)
        present(table, rg.regions(table, label, rg.reduce(table) if reduct else chosen, beta=beta))


def rules(
    analysis: Analysis,
    method: Annotated[Word, option("NAME", f"One of auto, {', '.join(options.OPTIONS)}.")] = "auto",
    max_rules: Annotated[
        int | None, option("N", "For pruned: the most rules beside the default.")
    ] = None,
    min_confidence: Annotated[
        float | None, option("FRACTION", "For pruned: the least confidence of a rule.")
    ] = None,
    class_weight: Annotated[
        list[str] | None,
        option("CLASS=WEIGHT", "For pruned: what an error costs, or balanced. Repeatable."),
    ] = None,
    classes: Annotated[
        list[str] | None,
        option("CLASS", "For pruned: rules for this class only. Repeatable.", "--class"),
    ] = None,
    no_held_out: Annotated[
        bool, flag("--no-held-out", "For pruned: skip the accuracy on held-out rows.")
    ] = False,
    kind: Annotated[
        Word | None, option("NAME", "For covering and lem2: certain (default) or possible.")
    ] = None,
    quality: Annotated[
        Word | None, option("NAME", "For covering: coverage (default), precision or laplace.")
    ] = None,
    beta: Beta = None,
    exhaustive: Annotated[
        bool, flag("--exhaustive", "For local: every minimal rule, not one for each row.")
    ] = False,
    time_limit: Annotated[
        float | None, option("SECONDS", "With --exhaustive: give the rules found in this time.")
    ] = None,
    attributes: Attributes = None,
    reduct: RulesOverReduct = False,
    min_support: Annotated[
        float, option("NUMBER", "What a rule must get right: a fraction below 1, or else rows.")
    ] = 0,
    min_count: MinCount = None,
    max_length: Annotated[int | None, option("N", "The most attributes in a rule.")] = None,
    sort: Annotated[
        str | None, option("NAME", "The measure to sort by. It changes no prediction.")
    ] = None,
    show: Show = 20,
    save: Annotated[str | None, option("FILE", "Save them as .json, for roughgpu predict.")] = None,
    export: Annotated[str | None, option("FILE", "Write the rules as .txt, .csv or .sql.")] = None,
    sql_table: Annotated[str, option("NAME", "The table that exported SQL reads.")] = "data",
) -> None:
    """Induce rules that give the class of a row."""
    with failing_if_incomplete(), analysis.running() as present:
        saved = analysis.output(save, [".json"], mark=f'"{FORMAT}"'.encode())
        exported = analysis.output(export, [".txt", ".csv", ".sql"])
        if sort is not None:
            rg.RuleSet.check_order(sort)
        chosen = _named(attributes, reduct)
        wanted: dict[str, Any] = {
            "max_rules": max_rules,
            "max_length": max_length,
            "min_confidence": min_confidence,
            "min_support": int(min_support) if float(min_support).is_integer() else min_support,
            "min_count": min_count,
            "class_weight": class_weights(class_weight),
            "classes": classes or None,
            "held_out": not no_held_out,
            "kind": kind,
            "quality": quality,
            "beta": beta,
            "exhaustive": exhaustive,
            "time_limit": time_limit,
        }
        table = analysis.read()
        if reduct:
            chosen, notes = reduct_for_rules(table, method, wanted)
            print_notes(notes)
        result = rg.induce_rules(table, method, attributes=chosen, **wanted)
        if reduct and result.held_out is not None:
            print_notes([REDUCT_SAW_ALL_ROWS])
        if sort is not None:
            result = result.sort(sort)
        export_to = partial(result.export, table=sql_table)
        for path, write in (saved, result.save), (exported, export_to):
            if path:
                write(path)
                print_notes([f"Wrote {pluralize(len(result), 'rule')} to {path}."])
        present(table, result, *([chosen] if reduct else []), show=show)


def _named(attributes: list[str] | None, reduct: bool) -> Any:
    if attributes and reduct:
        raise InputError("--attribute and --reduct contradict each other. Give one.")
    return attributes or None
