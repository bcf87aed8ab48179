"""A set of rules as sections, for its printout and for a page."""

from collections.abc import Callable, Sequence
from typing import Any

from roughgpu.columns.domain import condition
from roughgpu.formatting import escape, format_fraction, pluralize, truncation_note
from roughgpu.results.sections import Draw, Section, wrapped
from roughgpu.rules.held_out import HeldOut
from roughgpu.rules.rule import Rule

Row = Sequence[str]
MAX_CLASSES_NAMED = 8
TRAINING = "Rows and confidence are training figures."
DECIDED = "Rows and confidence are training figures, of the rows that each line decides."
REORDERED = "The rules are tried in the order of their numbers, and not in the order shown."


def text_section(rules: Any, max_rows: int) -> Section:
    """The printout of a ``RuleSet``."""
    items, paragraphs = _held_out(rules.held_out), _remarks(rules)
    title = _title(rules) + truncation_note(len(rules), max_rows)
    if not rules.is_ordered:
        rows = [(f"{r.correct:,}", _confidence(r), str(r)) for r in rules.rules[:max_rows]]
        table = [("rows", "confidence", "rule"), *rows]
        return Section(title, table, ">><", items=items, paragraphs=paragraphs)

    def row(rule: Rule, premise: str) -> Row:
        then = f"{' THEN' if rule.number else ''} {condition(rules.decision, rule.label)}"
        return str(rule.number or ""), f"{rule.matched:,}", _confidence(rule), premise + then

    lines = _list_rows(rules, max_rows, row, lambda more: ("", "", "", more))
    header = "", "rows", "confidence", "rule"
    return Section(title, [header, *lines], ">>><", items=items, paragraphs=paragraphs)


def html_section(rules: Any, max_rows: int, draw: Draw) -> Section:
    """A ``RuleSet`` with more measures than its printout has, and its plot."""
    used = ", ".join(map(escape, rules._used)) or "no attribute"
    caption = " ".join([*_held_out(rules.held_out), f"The rules use: {used}."])
    section = Section(_title(rules), paragraphs=_remarks(rules), caption=caption, draw=draw)
    measures = ("rows", "support", "confidence", "class coverage", "lift")
    header = "if", "then", "length", *(f"training {name}" for name in measures)

    def row(rule: Rule, premise: str) -> Row:
        n_rows = rule.matched if rules.is_ordered else rule.correct
        support, coverage = format_fraction(rule.support), format_fraction(rule.class_coverage)
        figures = f"{n_rows:,}", support, _confidence(rule), coverage, f"{rule.lift:.3f}"
        return premise, escape(rule.label), str(rule.length), *figures

    if not rules.is_ordered:
        rows = [header, *(row(rule, rule.premise) for rule in rules.rules[:max_rows])]
        return section._replace(display_rows=rows, alignments="<<>>>>>>", n_rows=len(rules))
    lines = _list_rows(
        rules,
        len(rules) if len(rules) < max_rows else max(max_rows - 2, 0),  # with room for the default
        lambda rule, premise: (str(rule.number or ""), *row(rule, premise)),
        lambda more: ("", more, *[""] * (len(header) - 1)),
    )
    return section._replace(display_rows=[("number", *header), *lines], alignments="><<>>>>>>")


def _list_rows(
    rules: Any, max_rows: int, row: Callable[[Rule, str], Row], gap: Callable[[str], Row]
) -> list[Row]:
    """The first rules of a list, a line for any others, and the default."""
    later = "ELSE IF" if _is_as_tried(rules) else "IF"
    shown = enumerate(rules.rules[:max_rows])
    rows = [row(rule, f"{later if i else 'IF'} {rule.premise}") for i, rule in shown]
    if len(rules) > max_rows:
        rows.append(gap(f"... {pluralize(len(rules) - max_rows, 'more rule')}"))
    return [*rows, row(rules.default_rule, "ELSE" if rules else "ALWAYS")]


def _is_as_tried(rules: Any) -> bool:
    return list(rules) == list(rules._as_tried())


def _title(rules: Any) -> str:
    count = pluralize(len(rules), f"{rules.kind} rule")
    return f"{count} for {rules.decision!r}, by {rules.method}"


def _confidence(rule: Rule) -> str:
    return format_fraction(rule.confidence) if rule.matched else ""


def _held_out(held_out: HeldOut | None) -> list[str]:
    if held_out is None:
        return []
    accuracy, majority, n_rows, folds, fraction = held_out
    rows = pluralize(n_rows, "row")
    if folds:
        rows += f" in {folds} folds"
    elif fraction:
        rows += f", {fraction:.0%} of the table"
    return [
        f"Held-out accuracy: {format_fraction(accuracy)}, against {format_fraction(majority)} for "
        f"the majority class ({rows})."
    ]


def _remarks(rules: Any) -> list[str]:
    remarks = [DECIDED if rules.is_ordered else TRAINING]
    if rules.is_ordered and not _is_as_tried(rules):
        remarks.append(REORDERED)
    if lacking := rules._classes_without_rules():
        names = ", ".join(map(escape, lacking[:MAX_CLASSES_NAMED]))
        if len(lacking) > MAX_CLASSES_NAMED:
            names += f" and {len(lacking) - MAX_CLASSES_NAMED:,} more"
        noun, subject = ("class", "it is") if len(lacking) == 1 else ("classes", "they are")
        remarks.append(f"There is no rule for the {noun} {names}, so {subject} never predicted.")
    return [*map(wrapped, remarks), *(wrapped(f"Note: {note}") for note in rules.notes)]
