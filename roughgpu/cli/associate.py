"""The ``associate`` command."""

import re
from dataclasses import dataclass, replace
from typing import Annotated, Any

import roughgpu as rg
from roughgpu.association.arguments import transactions_of
from roughgpu.cli.analysis import Analysis
from roughgpu.cli.options import MinCount, MinSupport, Show, flag, given, option
from roughgpu.cli.running import TimeLimit, failing_if_incomplete
from roughgpu.cli.streams import print_notes
from roughgpu.columns.options import CUT_BY_CLASSES
from roughgpu.errors import InputError, unknown_name_error
from roughgpu.formatting import pluralize

FOR_BASKETS = {
    "ignore",
    "missing",
    "letter_case",
    "header",
    "separator",
    "encoding",
    "sheet",
    "guess",
}
"""The options of a table that baskets have too."""
READ_AS_TABLE = "The file was read as a table. If it lists baskets, see --baskets."
AS_BASKETS_FAIL = re.compile(r"has [\d,]+ cells?, but|has type \w*list<")
"""How a table's reader refuses ragged lines and lists in cells, both of which baskets have."""
LOWER_SUPPORT = "Baskets often need a lower --min-support. --top 20 shows what they reach."


def _allowed_after(word: str) -> Any:
    return option("NAME", f"A column or item that may stand after {word}. Repeatable.")


@dataclass(frozen=True)
class RuleArguments:
    """The options that are about rules, and not about itemsets."""

    min_confidence: Annotated[float | None, option("FRACTION", "0.8 by default.")] = None
    min_lift: Annotated[float | None, option("NUMBER", "1 stands for independent sides.")] = None
    antecedent: Annotated[list[str] | None, _allowed_after("IF")] = None
    consequent: Annotated[list[str] | None, _allowed_after("THEN")] = None
    max_antecedent: Annotated[int | None, option("N", "The most items after IF.")] = None
    max_consequent: Annotated[int | None, option("N", "The most items after THEN.")] = None
    drop_redundant: Annotated[
        bool | None, flag("--drop-redundant", "Leave out the rules that a shorter one implies.")
    ] = None


@dataclass(frozen=True)
class FormArguments:
    """The options that say what an item is, if not a column's value."""

    baskets: Annotated[
        bool, flag("--baskets", "Each line lists a basket's items; or see --basket and --item.")
    ] = False
    basket: Annotated[
        list[str] | None, option("COLUMN", "With an item in each line, its basket. Repeatable.")
    ] = None
    item: Annotated[str | None, option("COLUMN", "With an item in each line, that item.")] = None
    quantity: Annotated[
        str | None, option("COLUMN", "Its quantity, which must add up to more than 0.")
    ] = None
    one_hot: Annotated[
        bool, flag("--one-hot", "Each column is an item, which true or positive cells have.")
    ] = False


def associate(
    analysis: Analysis,
    *,
    form: FormArguments,
    min_support: MinSupport = None,
    min_count: MinCount = None,
    for_rules: RuleArguments,
    max_length: Annotated[int | None, option("N", "The most items in all.")] = None,
    kind: Annotated[str, option("NAME", "Which itemsets: all, closed or maximal.")] = "all",
    itemsets: Annotated[bool, flag("--itemsets", "List the itemsets, and make no rules.")] = False,
    top: Annotated[
        int | None, option("N", "List the N most frequent itemsets, which needs no support.")
    ] = None,
    conditions: Annotated[
        list[str] | None,
        option("CONDITION", "Keep those with, say, 'leverage > 0.01'. Repeatable.", "--filter"),
    ] = None,
    containing: Annotated[
        list[str] | None, option("ITEM", "Keep those that have this item. Repeatable.")
    ] = None,
    sort: Annotated[str | None, option("NAME", "The measure to sort by.")] = None,
    time_limit: TimeLimit = None,
    show: Show = 20,
    export: Annotated[str | None, option("FILE", "Write them all as .csv.")] = None,
) -> None:
    """Find association rules or frequent itemsets, by default in at least 0.1 of the rows."""
    options, itemsets = given(vars(for_rules)), itemsets or top is not None
    with failing_if_incomplete(), analysis.running() as present:
        _check(options, itemsets, sort, conditions or [])
        path, (table, rows) = analysis.output(export, [".csv"]), _read(analysis, form)
        drops_redundant, shown = options.pop("drop_redundant", False), []
        if isinstance(rows, rg.Baskets):
            containing, shown = _items_named(rows, containing or []), [rows]
            for side in options.keys() & {"antecedent", "consequent"}:
                options[side] = _items_named(rows, options[side])
        options |= given({"min_count": min_count, "top": top, "max_length": max_length})
        mine: Any = rg.frequent_itemsets if itemsets else rg.association_rules
        result = mine(rows, min_support, kind=kind, time_limit=time_limit, **options)
        if not result and isinstance(rows, rg.DecisionTable):
            print_notes([READ_AS_TABLE])
        elif not result and shown and result.min_count > 1 and not (min_support or min_count):
            print_notes([LOWER_SUPPORT])
        result = result.drop_redundant() if drops_redundant else result
        for condition in conditions or []:
            result = result.filter(condition)
        result = result.filter(containing=containing)
        result = result.sort(sort) if sort else result
        if path:
            result.export(path)
            caveat = "" if result.complete else " The file is incomplete."
            print_notes([f"Wrote {pluralize(len(result), result.NOUN)} to {path}.{caveat}"])
        present(table, result, *shown, show=show)


def _check(
    for_rules: dict[str, Any], itemsets: bool, sort: str | None, conditions: list[str]
) -> None:
    """Refuse what can be refused before any work."""
    if itemsets and for_rules:
        name = next(iter(for_rules)).replace("_", "-")
        raise InputError(f"--{name} is about rules, and --itemsets and --top make none. Give one.")
    result_class = rg.Itemsets if itemsets else rg.AssociationRules
    if sort:
        result_class.check_order(sort)
    for condition in conditions:
        result_class._comparison(condition)


def _read(analysis: Analysis, form: FormArguments) -> tuple[rg.DecisionTable, Any]:
    """The table for a report, and the rows to mine."""
    if form.baskets or form.basket or form.item or form.quantity:
        baskets = _read_baskets(analysis, form)
        return baskets._transactions().table, baskets
    if form.one_hot:
        from roughgpu.association.baskets.one_hot import true_cells

        if analysis.decision != "auto":
            raise InputError(
                "With --one-hot every column is an item. To leave one out, use --ignore."
            )
        table = replace(analysis, no_decision=True, discretize="none").read()
        return table, true_cells(table)
    # A decision is items like any other column, so there is none unless reading needs it.
    needs_classes = analysis.discretize in CUT_BY_CLASSES or analysis.on_missing == "fill_by_class"
    if analysis.decision == "auto" and not needs_classes:
        analysis = replace(analysis, no_decision=True)
    table = _read_table(analysis)
    transactions_of(table, None)  # which refuses baskets, whose other notes would mislead
    print_notes(table.notes)
    return table, table


def _read_table(analysis: Analysis) -> rg.DecisionTable:
    try:
        return rg.read_table(analysis.path, **analysis.for_read_table())
    except InputError as error:
        if AS_BASKETS_FAIL.search(str(error)) and "--baskets" not in str(error):
            raise InputError(f"{error}\n{READ_AS_TABLE}") from None
        raise


def _read_baskets(analysis: Analysis, form: FormArguments) -> rg.Baskets:
    options = replace(analysis, no_decision=False).for_read_table()
    for name in sorted(options.keys() - FOR_BASKETS) + ["one_hot"] * form.one_hot:
        raise InputError(f"--{name.replace('_', '-')} does not apply to --baskets. Give one.")
    roles = form.basket, form.item
    baskets = rg.read_baskets(analysis.path, *roles, quantity=form.quantity, **options)
    print_notes(baskets.notes)
    return baskets


def _items_named(baskets: rg.Baskets, names: list[str]) -> list[Any]:
    """The items with these names as the baskets have them, which may be numbers."""
    by_name = {str(item): item for item in baskets.items} if names else {}
    for name in names:
        if name not in by_name:
            raise unknown_name_error("item", name, list(by_name))
    return [by_name[name] for name in names]
