"""The sections of a page that no result describes: each class's regions, and a batch."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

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


def batch_sections(summary: Sequence[Mapping[str, Any]]) -> Iterator[Section]:
    """The rows of a batch's summary by their status, the failed ones first."""
    for status in "failed", "pending":
        names = "table", "method", "options", "input", "error"
        rows = [[escape(row[name]) for name in names] for row in summary if row["status"] == status]
        if rows:
            yield Section(f"{len(rows):,} {status}", [names, *rows], "<<<<<")
    figures = "rows", "attributes", "kept", "training dependency", "seconds"
    header = "table", "method", "method taken", *figures
    for status, caption in ("done", ""), ("outdated", "Their input has changed since."):
        rows = [
            [
                *(escape(row[name]) for name in ("table", "method", "method_taken")),
                *(f"{row[name]:,}" for name in ("rows", "attributes_before", "attributes_kept")),
                format_fraction(row["dependency"]),
                f"{row['read_seconds'] + row['reduce_seconds']:.2f}",
                *(escape(row[name]) for name in ("attributes", "options", "result")),
            ]
            for row in summary
            if row["status"] == status
        ]
        if rows or status == "done":
            display_rows = [(*header, "reduct", "options", "file"), *rows]
            yield Section(f"{len(rows):,} {status}", display_rows, "<<<>>>>><<<", caption=caption)
