"""The grid of a batch's folder, with notes on what has failed or was left out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from roughgpu.batches.comparison import grid
from roughgpu.batches.comparison.runs import Run, as_text, comparable, describe
from roughgpu.batches.inputs import SUMMARY, TABLE_OPTIONS
from roughgpu.batches.results import StoredResult, results_in, stored
from roughgpu.batches.summary import Row, read_summary
from roughgpu.columns.options import Names, Options
from roughgpu.errors import InputError, check_choice
from roughgpu.formatting import format_names, pluralize


def grid_of_folder(folder: Path, methods: Names, where: Mapping[str, Any] | None) -> grid.Grid:
    if not (results := results_in(folder)):
        raise InputError(f"There is no result of a batch in {folder}. Name the --out of a batch.")
    summary = _summary(folder)
    runs, notes = comparable(_matching(_runs(results, summary), where))
    of_methods, of_baselines = _columns(runs)
    ranked, baselines = grid.chosen_columns(
        methods, _in_order_of(summary, runs, of_methods), [run.method for run in of_baselines]
    )
    of_methods = [run for run in of_methods if run.method in ranked]
    settings, differences = grid.remarks(of_methods)
    notes += [*differences, *_damaged(folder, results), *_unfinished(summary)]
    figures = grid.figures_by_measure([*of_baselines, *of_methods])
    return grid.Grid(figures, ranked, baselines, tuple(settings), tuple(notes))


def _summary(folder: Path) -> list[Row]:
    """The summary's rows, if it can be read. Only it knows of failures, and of the order asked."""
    with suppress(InputError, OSError):
        return [row for row, _ in read_summary(folder / SUMMARY)[1]]
    return []


def _runs(results: Mapping[str, StoredResult], summary: Sequence[Row]) -> list[Run]:
    """The runs, oldest first. Outdated ones come before all, since an input may change back."""
    outdated = {row["result"] for row in summary if row["status"] == "outdated"}
    return [
        Run.of(file, results[file]) for file in sorted(results, key=lambda f: f not in outdated)
    ]


def _matching(runs: list[Run], where: Mapping[str, Any] | None) -> list[Run]:
    if not isinstance(where, Mapping | None):
        raise InputError("where takes values by the names of their options, as {'seed': 1}.")
    for key, value in (where or {}).items():
        check_choice("option", key, sorted({key for run in runs for key in run.all_options}))
        text, values = as_text(value), {_value_of(run, key) for run in runs}
        if text not in values:
            raise InputError(
                f"No result has {describe({key: text})}. They have "
                f"{format_names(sorted(filter(None, values)))}."
            )
        runs = _with_option(runs, key, text)
    return runs


def _with_option(runs: Sequence[Run], key: str, text: str) -> list[Run]:
    """The runs with an option's value, and those without the option that none of them replaces."""

    def scope(run: Run) -> tuple[str, ...]:
        return (run.table,) if key in TABLE_OPTIONS else (run.table, run.method)

    replaced = {scope(run) for run in runs if _value_of(run, key) == text}
    return [
        run
        for run in runs
        if _value_of(run, key) == text or not (key in run.all_options or scope(run) in replaced)
    ]


def _value_of(run: Run, key: str) -> str:
    """An option as it was given, or a table's default for it, or else the empty text."""
    default = getattr(Options, key, None)
    return run.all_options.get(key, as_text(default) if default else "")


def _columns(runs: Sequence[Run]) -> tuple[list[Run], list[Run]]:
    """The runs of the methods and those of all attributes, each with the name of its column."""
    baselines = [run.of_all_attributes() for run in runs if run.baseline]
    named = grid.with_columns_named([*runs, *baselines])
    return named[: len(runs)], named[len(runs) :]


def _in_order_of(summary: Sequence[Row], runs: Sequence[Run], named: Sequence[Run]) -> list[str]:
    """The columns in the order in which the latest batch asked for their methods."""
    asked = list(dict.fromkeys([row["method"] for row in summary] + sorted(r.method for r in runs)))
    places = {new.method: asked.index(old.method) for old, new in zip(runs, named, strict=True)}
    return sorted(places, key=lambda column: (places[column], column))


def _damaged(folder: Path, results: Mapping[str, StoredResult]) -> Iterator[str]:
    others = (path for path in sorted(folder.glob("*.json")) if path.name not in results)
    if files := [path.name for path in others if stored(path) is None]:
        yield f"Left out, as damaged: {format_names(files)}."


def _unfinished(summary: Sequence[Row]) -> Iterator[str]:
    """Notes on the latest batch. Methods that failed on the same tables share one."""
    tables_of, methods_of = defaultdict(list), defaultdict(list)
    for row in summary:
        if row["status"] == "failed":
            tables_of[row["method"]].append(row["table"])
    for method, tables in tables_of.items():
        methods_of[format_names(tables)].append(method)
    for names_of_tables, methods in methods_of.items():
        yield f"In the latest batch, {format_names(methods)} failed on {names_of_tables}."
    if n_pending := sum(row["status"] == "pending" for row in summary):
        yield f"The latest batch has not finished, and lacks {pluralize(n_pending, 'result')}."
