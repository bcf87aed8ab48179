"""The section of a page that no result describes: each class's regions."""

from collections.abc import Sequence

from roughgpu.approximations.api import region_sizes
from roughgpu.approximations.definition import check_beta, precision_note
from roughgpu.formatting import escape, format_fraction, pluralize
from roughgpu.results.sections import Section
from roughgpu.tables.decision_table import DecisionTable


def regions_section(table: DecisionTable, attributes: Sequence[str], beta: float | None) -> Section:
    precision = check_beta(beta)
    display_rows: list[Sequence[str]] = [
        ("class", "rows", "positive", "boundary", "negative", "accuracy")
    ]
    sizes = region_sizes(table, attributes, precision)
    for label, (n_rows, lower, upper) in zip(table.classes, sizes, strict=True):
        counts = (f"{n:,}" for n in (n_rows, lower, upper - lower, table.total_weight - upper))
        accuracy = format_fraction(lower / upper) if upper else ""
        display_rows.append((escape(label), *counts, accuracy))
    meaning = (
        "certainly have the class, those of the boundary may, and those of the negative region do "
        "not"
        if precision == 1
        else "are in blocks of which at least that fraction has the class, and those of the "
        "negative region in blocks of which at least that fraction has not"
    )
    caption = (
        f"By {pluralize(len(attributes), 'attribute')}{precision_note(precision)}, the training "
        f"rows of the positive region {meaning}. Accuracy of approximation = positive / "
        "(positive + boundary). It is no accuracy on new rows."
    )
    return Section("Regions of each class", display_rows, "<>>>>>", caption=caption, is_folded=True)
