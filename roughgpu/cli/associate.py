"""The ``associate`` command."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import roughgpu as rg
from roughgpu.cli.analysis import Analysis
from roughgpu.cli.options import MinCount, MinSupport, Show, flag, given, option
from roughgpu.cli.running import TimeLimit, failing_if_incomplete
from roughgpu.cli.streams import print_notes
from roughgpu.errors import InputError
from roughgpu.formatting import pluralize


def _allowed_after(word: str) -> Any:
    return option("NAME", f"A column or item that may stand after {word}. Repeatable.")


@dataclass(frozen=True)
class RuleArguments:
    """The options that are about rules, and not about itemsets."""

    min_confidence: Annotated[float | None, option("FRACTION", "0.8 by default.")] = None
    antecedent: Annotated[list[str] | None, _allowed_after("IF")] = None
    consequent: Annotated[list[str] | None, _allowed_after("THEN")] = None
    max_antecedent: Annotated[int | None, option("N", "The most items after IF.")] = None
    max_consequent: Annotated[int | None, option("N", "The most items after THEN.")] = None


def associate(
    analysis: Analysis,
    *,
    min_support: MinSupport = None,
    min_count: MinCount = None,
    for_rules: RuleArguments,
    max_length: Annotated[int | None, option("N", "The most items in all.")] = None,
    kind: Annotated[str, option("NAME", "Which itemsets: all, closed or maximal.")] = "all",
    itemsets: Annotated[bool, flag("--itemsets", "List the itemsets, and make no rules.")] = False,
    one_hot: Annotated[
        bool, flag("--one-hot", "Each column is an item, which its true cells have.")
    ] = False,
    sort: Annotated[str | None, option("NAME", "The measure to sort by.")] = None,
    time_limit: TimeLimit = None,
    show: Show = 20,
    export: Annotated[str | None, option("FILE", "Write them all as .csv.")] = None,
) -> None:
    """Find association rules or frequent itemsets, by default in at least 0.1 of the rows."""
    from roughgpu.association.forms import true_cells

    options = given(vars(for_rules))
    with failing_if_incomplete(), analysis.running() as present:
        if itemsets and options:
            name = next(iter(options)).replace("_", "-")
            raise InputError(f"--{name} is about rules, and --itemsets makes none. Give one.")
        if sort:
            (rg.Itemsets if itemsets else rg.AssociationRules).check_order(sort)
        path, table = analysis.output(export, [".csv"]), _read(analysis, one_hot)
        mine: Any = rg.frequent_itemsets if itemsets else rg.association_rules
        options |= {"min_count": min_count, "kind": kind, "max_length": max_length}
        result = mine(
            true_cells(table) if one_hot else table, min_support, time_limit=time_limit, **options
        )
        result = result.sort(sort) if sort else result
        if path:
            result.export(path)
            caveat = "" if result.complete else " The file is incomplete."
            print_notes([f"Wrote {pluralize(len(result), result.NOUN)} to {path}.{caveat}"])
        present(table, result, show=show)


def _read(analysis: Analysis, one_hot: bool) -> rg.DecisionTable:
    """A decision is items like any other column, so there is none unless bins need it."""
    if one_hot and analysis.decision != "auto":
        raise InputError("With --one-hot every column is an item. To leave one out, use --ignore.")
    if analysis.decision == "auto" and (one_hot or analysis.discretize != "mdl"):
        analysis = replace(analysis, no_decision=True)
    return analysis.read()
