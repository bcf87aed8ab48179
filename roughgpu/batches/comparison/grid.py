"""A grid of tables by methods. A method that was run in several ways has a column for each."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from roughgpu.batches.comparison.runs import ENCODING, Run, describe, differing_keys, grouped
from roughgpu.columns.options import Names, names
from roughgpu.errors import check_choice
from roughgpu.formatting import escape, excerpt, format_names

Figures = dict[str, dict[str, float]]
"""The figures of one measure, by table and then by method."""


class Grid(NamedTuple):
    figures: Mapping[str, Figures]
    """By measure."""
    methods: Sequence[str]
    baselines: Sequence[str]
    """The columns that are shown but not ranked."""
    settings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Remarks(NamedTuple):
    settings: list[str]
    """Sentences on what all the figures have in common."""
    notes: list[str]
    """Sentences on what differs among them."""


def chosen_columns(
    asked: Names, methods: Sequence[str], baselines: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The columns to rank and those only to show, without repeats. By default, all methods rank."""
    known = dict.fromkeys([*methods, *baselines])
    ranked = dict.fromkeys(
        [check_choice("method", name, known) for name in names(asked)] or methods
    )
    return list(ranked), [name for name in dict.fromkeys(baselines) if name not in ranked]


def with_columns_named(runs: Sequence[Run]) -> list[Run]:
    """The runs, with each option that tells two of a table apart moved into the method's name."""
    encoding = {
        key
        for of_table in grouped(runs, "table")
        for key in differing_keys(run.options for run in of_table) & {*ENCODING}
    }
    telling = defaultdict[str, set[str]](encoding.copy)
    for of_cell in grouped(runs, "table", "method"):
        telling[of_cell[0].method] |= differing_keys(run.options for run in of_cell)
    return [_renamed(run, telling[run.method]) for run in runs]


def _renamed(run: Run, keys: set[str]) -> Run:
    telling = {key: value for key, value in run.options.items() if key in keys}
    others = {key: value for key, value in run.options.items() if key not in keys}
    name = f"{run.method} ({describe(telling)})" if telling else run.method
    return run._replace(method=name, options=others)


def figures_by_measure(runs: Sequence[Run]) -> dict[str, Figures]:
    """The figures of runs that are given oldest first. Of two for one cell, the later counts."""
    tables = sorted({run.table for run in runs}, key=_natural_order)
    figures = defaultdict[str, Figures](lambda: {table: {} for table in tables})
    for run in runs:
        for measure, figure in run.figures.items():
            figures[measure][run.table][run.method] = figure
    return {**figures, "time": figures["fold_time" if _are_evaluated(runs) else "table_time"]}


def _natural_order(name: str) -> tuple[str, str]:
    """A key by which t2 comes before t10, in any letter case."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def _are_evaluated(runs: Sequence[Run]) -> bool:
    """Whether each cell has a time of its folds, which seldom pay for any compiling."""
    return all(any(run.protocol for run in cell) for cell in grouped(runs, "table", "method"))


def remarks(runs: Sequence[Run]) -> Remarks:
    """The options that the runs of methods share, and whatever differs from table to table."""
    settings, notes = [], [*_repeated_tables(runs), *_empty_selections(runs)]
    shared = {
        "the cross-validation": [run.protocol for run in runs if run.protocol],
        "the encoding": [
            run.of_all_attributes().options for run in runs if not run.is_of_saved_table
        ],
    }
    for of_method in grouped(runs, "method"):
        shared[excerpt(of_method[0].method)] = [
            {key: value for key, value in run.options.items() if key not in ENCODING}
            for run in of_method
        ]
    for subject, all_options in shared.items():
        differing = differing_keys(all_options)
        for key in sorted(differing):
            values = sorted({options.get(key, "the default") for options in all_options})
            notes.append(f"For {subject}, {key} differs between tables: {format_names(values)}.")
        common = {k: v for options in all_options for k, v in options.items() if k not in differing}
        if common:
            settings.append(f"Options of {subject}: {describe(common)}.")
    if any(run.is_of_saved_table for run in runs):
        settings.append("Saved tables are encoded as they were when saved.")
    if len(versions := sorted({run.version for run in runs})) > 1:
        notes.append(f"The results are from several releases: {format_names(versions)}.")
    timed = "the mean fold" if _are_evaluated(runs) else "one run, with any compiling"
    if backends := " or ".join(sorted({escape(run.backend) for run in runs})):
        settings.append(f"The time to select is of {timed}, on {backends}.")
    return Remarks(settings, notes)


def _repeated_tables(runs: Sequence[Run]) -> Iterator[str]:
    for of_content in grouped(runs, "checksum"):
        if len(tables := sorted({run.table for run in of_content})) > 1:
            yield (
                f"The tables {format_names(tables)} have the same input, but the tests take "
                "tables to be independent."
            )


def _empty_selections(runs: Sequence[Run]) -> Iterator[str]:
    for of_method in grouped((run for run in runs if run.figures["size"] == 0), "method"):
        tables = format_names(sorted({run.table for run in of_method}))
        yield (
            f"{excerpt(of_method[0].method)} kept no attribute of {tables}. That is the best "
            "size, and folds that all keep none count as stable."
        )
