"""The ``reduce`` command, and ``check``, which tries its result on new rows."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import roughgpu as rg
from roughgpu.cli.analysis import Analysis
from roughgpu.cli.options import Gpus, Scheduler, Show, Word, Workers, flag, given, option
from roughgpu.cli.reducts import for_keys
from roughgpu.cli.rules import REDUCT_SAW_ALL_ROWS
from roughgpu.cli.streams import print_notes
from roughgpu.distributed import dask_cluster
from roughgpu.errors import InputError
from roughgpu.formatting import display_width
from roughgpu.reducts.incremental.checking import check_new_rows
from roughgpu.reducts.incremental.earlier import Earlier
from roughgpu.reducts.methods import DEFAULT_METHOD, METHODS
from roughgpu.reducts.printout import forms, layout

QUICK_CELLS = 50_000_000
"""A report has the rules over the reduct, if its distinct rows can have at most this many cells."""
MAX_NOTE_LINES = 5
"""The most lines that the printout gives up for the notes on reading the table."""
OUTPUT_HELP = "Write the kept columns and the decision as .csv, .parquet, .arff or .xlsx."
START_HELP = "What --json printed before rows were appended. An exact search resumes from it."
EARLIER = typer.Argument(metavar="REDUCT", help="What reduce --json printed for the earlier rows.")


def reduce(
    analysis: Analysis,
    method: Annotated[Word, option("NAME", f"One of {', '.join(METHODS)}.")] = DEFAULT_METHOD,
    output: Annotated[str | None, option("FILE", OUTPUT_HELP)] = None,
    full: Annotated[bool, flag("--full", "Print every name and note, in over 25 lines.")] = False,
    steps: Annotated[bool, flag("--steps", "Print in full, with the search's steps.")] = False,
    proof: Annotated[bool, flag("--proof", "Print in full, with an exact reduct's proof.")] = False,
    start: Annotated[str | None, option("FILE", START_HELP)] = None,
    workers: Workers = None,
    gpus: Gpus = False,
    scheduler: Scheduler = None,
    **method_options: Any,
) -> None:
    """Find a minimal set of columns that decides the class, or with --no-decision a key."""
    with analysis.running(gpus, is_local=scheduler is None) as present:
        analysis = for_keys(analysis)
        earlier = None if start is None else _read_reduct(start)
        find: Callable[..., rg.Reduct] = partial(
            rg.reduce, method=method, start=earlier, **given(method_options)
        )
        if cluster := dask_cluster.asked_for(workers, gpus, scheduler):
            if (output, analysis.report) != (None, None):
                raise InputError(
                    "--output and --report need the table in one piece, on no workers."
                )
            analysis.check_for_shards()
            with cluster:
                reduct = find(table := analysis.read_shards())
        elif output is None:
            reduct = find(table := analysis.read())
        else:
            from roughgpu.writers.output import WRITERS, write_kept

            path = analysis.output(output, WRITERS)
            assert path
            with analysis.open() as (table, source, options):
                reduct = find(table)
                print_notes(write_kept(path, source, table, options, reduct.attributes))
        is_full = full or steps or proof
        text = reduct.to_text(steps=steps, proof=proof) if is_full else _summary(table, reduct)
        present(table, reduct, *(_quick_rules(table, reduct) if analysis.report else ()), text=text)


def check(reduct: Annotated[str, EARLIER], analysis: Analysis, show: Show = 20) -> None:
    """Name the rows, appended since a reduct was found, that break it."""
    with analysis.running() as present:
        earlier = Earlier.of(_read_reduct(reduct))
        table = for_keys(_with_decision(analysis, earlier.decision)).read()
        present(table, check_new_rows(earlier, table, None), show=show)


def _with_decision(analysis: Analysis, decision: str | None) -> Analysis:
    """The reduct's decision, or its lack of one, holds unless the options name another."""
    if analysis.no_decision or analysis.decision != "auto":
        return analysis
    if decision is None:
        return replace(analysis, no_decision=True)
    return replace(analysis, decision=decision)


def _read_reduct(path: str) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(Path(path).expanduser().read_bytes())
        Earlier.of(fields)
    except OSError as error:
        raise InputError(f"Cannot read {path!r}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path!r} is not what roughgpu reduce --json prints.") from None
    return fields


def _summary(table: rg.DecisionTable, reduct: rg.Reduct) -> str:
    """The short printout, which leaves room on the screen for the notes on reading the table."""
    n_lines = sum(math.ceil(display_width(note) / layout.WIDTH) for note in table.notes)
    return forms.summary(reduct.to_dict(), forms.MAX_LINES - min(n_lines, MAX_NOTE_LINES))


def _quick_rules(table: rg.DecisionTable, reduct: rg.Reduct) -> list[rg.RuleSet]:
    """The rules over a reduct, for its report, unless there are none or they may take long."""
    if not reduct.attributes or table.decision is None:
        return []
    domains = [table.domains[name] for name in reduct.attributes]
    # The rules cut a binned column anew, so each of its rows may differ.
    blocks = math.prod(table.n_rows if domain.cuts else len(domain.values) for domain in domains)
    if min(blocks, table.n_rows) * len(domains) <= QUICK_CELLS:
        rules = rg.induce_rules(table, attributes=reduct)
        notes = (*rules.notes, REDUCT_SAW_ALL_ROWS) if rules.held_out else rules.notes
        return [replace(rules, notes=notes)]
    print_notes(
        ["The rules of so many rows may take long. For them, run roughgpu rules --reduct --report."]
    )
    return []
