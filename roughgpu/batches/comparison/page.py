"""The page of a batch: the comparison of its methods, its failures, and every result."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from roughgpu.batches.comparison.api import compare
from roughgpu.formatting import escape, format_fraction
from roughgpu.report.page import PAGE_ROWS, write_page
from roughgpu.results.sections import Section

Summary = Sequence[Mapping[str, Any]]
CAPTIONS = {
    "done": "Click a cell that is cut short to see all of it.",
    "outdated": "Their input has changed since.",
}


def write_index(path: Path, title: str, folder: Path, summary: Summary) -> None:
    has_results = any(row["result"] for row in summary)
    comparison = compare(folder)._html_sections(PAGE_ROWS) if has_results else ()
    sections = [*comparison, *_unfinished(summary), *_finished(summary)]
    write_page(path, title, sections, is_wide=True)


def _unfinished(summary: Summary) -> Iterator[Section]:
    for status in "failed", "pending":
        if rows := [row for row in summary if row["status"] == status]:
            items = [_unfinished_item(row) for row in rows]
            yield Section(f"{len(rows):,} {status}", items=items, is_folded=status == "pending")


def _unfinished_item(row: Mapping[str, Any]) -> str:
    table, method, source, error = (escape(row[k]) for k in ("table", "method", "input", "error"))
    return f"{table}, {method}, from {source}. {error}".rstrip()


def _finished(summary: Summary) -> Iterator[Section]:
    figures = "rows", "attributes", "kept", "training dependency", "seconds"
    header = "table", "method", "method taken", *figures, "reduct", "file", "options"
    for status, caption in CAPTIONS.items():
        rows = [_result_row(row) for row in summary if row["status"] == status]
        if rows or status == "done":
            yield Section(
                f"{len(rows):,} {status}", [header, *rows], "<<<>>>>><<<", caption=caption
            )


def _result_row(row: Mapping[str, Any]) -> list[str]:
    return [
        *(escape(row[name]) for name in ("table", "method", "method_taken")),
        *(f"{row[name]:,}" for name in ("rows", "attributes_before", "attributes_kept")),
        format_fraction(row["dependency"]),
        f"{row['read_seconds'] + row['reduce_seconds']:.2f}",
        *(escape(row[name]) for name in ("attributes", "result", "options")),
    ]
