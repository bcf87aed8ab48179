"""What ``batch`` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roughgpu.batches.inputs import SUMMARY
from roughgpu.formatting import escape, escape_controls, format_fraction, pluralize
from roughgpu.results.base import Result
from roughgpu.results.sections import Section
from roughgpu.utils.pickles import public


@public
@dataclass(frozen=True, repr=False)
class Batch(Result):
    """What one run of :func:`batch` did. It stands for its folder wherever a path is taken.

    ``to_frame`` has a row for each table and method.

    Attributes
    ----------
    folder : pathlib.Path
        Where the results are stored.
    done : int
        The number of results that this run computed.
    unchanged : int
        The number that the folder had already.
    failed : int
        The number that failed.
    results : tuple of dict
        For each table and method, its row of ``summary.csv``, with any ``error``.

    Examples
    --------
    >>> import roughgpu as rg
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as out:
    ...     run = rg.batch("example:digits", out, "resemblance")
    >>> run.done, run.results[0]["attributes_before"]
    (1, 64)
    """

    folder: Path
    done: int
    unchanged: int
    failed: int
    results: tuple[Mapping[str, Any], ...]

    def __fspath__(self) -> str:
        return str(self.folder)

    def to_dict(self) -> dict[str, Any]:
        counts = {"done": self.done, "unchanged": self.unchanged, "failed": self.failed}
        return {**counts, "results": self._frame_data()}

    def _frame_data(self) -> list[dict[str, Any]]:
        return [dict(row) for row in self.results]

    def _sections(self, max_rows: int) -> Iterator[Section]:
        yield Section(paragraphs=[headline(self)])
        if failures := [row for row in self.results if row["status"] == "failed"]:
            items = [failure(row) for row in failures[:max_rows]]
            yield Section(f"{len(failures):,} failed", items=items)
        if rows := [row for row in self.results if row["status"] == "done"]:
            header = ["table", "method", "attributes", "kept", "dependency"]
            if is_evaluated := any(row["accuracy"] is not None for row in rows):
                header += ["accuracy", "with all"]
            cells = [_cells(row, is_evaluated) for row in rows[:max_rows]]
            yield Section("Results", [header, *cells], "<<".ljust(len(header), ">"), len(rows))


def headline(run: Batch) -> str:
    counts = f"{run.done:,} done, {run.unchanged:,} unchanged, {run.failed:,} failed"
    return f"{counts}. See {escape(str(run.folder / SUMMARY))}."


def described(row: Mapping[str, Any]) -> str:
    """A line about a row of the summary that is done or has failed."""
    if row["status"] == "failed":
        return f"{_name(row)}: failed. {escape_controls(row['error'])}"
    line = f"{row['attributes_kept']:,} of {pluralize(row['attributes_before'], 'attribute')}"
    if row["method_taken"] != row["method"]:
        line += f", by {row['method_taken']}"
    if row["accuracy"] is not None:
        line += f"; accuracy {row['accuracy']:.1%}, and {row['baseline_accuracy']:.1%} with all"
    return f"{_name(row)}: {line}."


def failure(row: Mapping[str, Any]) -> str:
    return f"{_name(row)}: {escape_controls(row['error'])}"


def _name(row: Mapping[str, Any]) -> str:
    return f"{escape(row['table'])}, {escape(row['method'])}"


def _cells(row: Mapping[str, Any], is_evaluated: bool) -> list[str]:
    accuracies = [row["accuracy"], row["baseline_accuracy"]] if is_evaluated else []
    return [
        *(escape(row[name]) for name in ("table", "method")),
        *(f"{row[name]:,}" for name in ("attributes_before", "attributes_kept")),
        format_fraction(row["dependency"]),
        *("" if accuracy is None else f"{accuracy:.1%}" for accuracy in accuracies),
    ]
