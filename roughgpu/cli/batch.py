"""The ``batch`` command."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Annotated, Any

import typer

from roughgpu.cli import options
from roughgpu.cli.options import Command, TableArguments, flag, given, option
from roughgpu.cli.rank import RankerArguments
from roughgpu.cli.running import print_result, working
from roughgpu.cli.streams import print_notes
from roughgpu.ranking.api import OPTIONS as RANKERS
from roughgpu.reducts.methods import DEFAULT_METHOD, METHODS

_evaluation = partial(option, rich_help_panel="With --evaluate")


@dataclass(frozen=True)
class EvaluationArguments:
    classifiers: Annotated[
        list[str] | None,
        _evaluation(
            "NAME",
            "naive_bayes and tree (default), forest, svm, rules or bireducts. Repeatable.",
            "--classifier",
        ),
    ] = None
    folds: Annotated[int | None, _evaluation("N", "How many folds; 5 by default.")] = None
    repeats: Annotated[
        int | None, _evaluation("N", "How many times, each with the next seed; 1 by default.")
    ] = None
    rng: Annotated[
        int | None, _evaluation("N", "The seed of the first repeat; 0 by default.", "--seed")
    ] = None
    max_rows: Annotated[
        int | None, _evaluation("N", "Cross-validate a longer table on a sample of so many rows.")
    ] = None
    split_weights: Annotated[
        bool,
        _evaluation(
            "", "For tables of counts, spread a row's copies over folds.", "--split-weights"
        ),
    ] = False
    fidelity: Annotated[
        bool | None,
        _evaluation("", "By default, it is measured if it is quick.", "--fidelity/--no-fidelity"),
    ] = None
    n_attributes: Annotated[
        int | None,
        _evaluation("N", "How many to take from a ranking; by default, as an exact reduct has."),
    ] = None


class BatchCommand(Command):
    """Lets ``--report`` go without its file, which Typer has no way to declare.

    An input may follow it, so the file is known by its ending.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = [
            "--report=" if word == "--report" and not _is_page(following) else word
            for word, following in pairwise([*args, ""])
        ]
        return super().parse_args(ctx, words)


def _is_page(name: str) -> bool:
    return name.lower().endswith((".html", ".htm"))


def batch(
    reading: TableArguments,
    inputs: Annotated[
        list[str],
        typer.Argument(help="Files, folders, patterns, uci:NAME, example:NAME or .toml manifests."),
    ],
    out: Annotated[str, option("DIR", "The folder of the results.")],
    *,
    method: Annotated[
        list[str] | None,
        option(
            "NAME",
            f"One of {', '.join(METHODS)}; {DEFAULT_METHOD} by default. With --evaluate, also a "
            f"ranker: {', '.join(RANKERS)}. Repeatable.",
        ),
    ] = None,
    evaluate: Annotated[
        bool, flag("--evaluate", "Also cross-validate each method, on the same folds.")
    ] = False,
    for_evaluation: EvaluationArguments,
    timeout: Annotated[
        float | None, option("SECONDS", "The time limit for reading a table, and for each method.")
    ] = None,
    read_ahead: Annotated[
        float | None,
        option(
            "GB", "The memory for reading the next tables early; half of what is free by default."
        ),
    ] = None,
    report: Annotated[
        str | None, option("[FILE.html]", "Also write a page; DIR/index.html if no file follows.")
    ] = None,
    workers: options.Workers = None,
    gpus: options.Gpus = False,
    scheduler: options.Scheduler = None,
    for_rankers: RankerArguments,
    backend: options.BackendOption = None,
    as_json: options.Json = False,
    **method_options: Any,
) -> None:
    """Reduce or evaluate many tables into a folder. A rerun does only what is left to do."""
    from roughgpu.batches import api
    from roughgpu.batches.overview import described, headline

    with working(backend, gpus, is_local=False):
        asked = given(
            {"method": method} | method_options | vars(for_rankers) | vars(for_evaluation)
        )
        run = api.batch(
            inputs,
            out,
            evaluate=evaluate,
            timeout=timeout,
            read_ahead=read_ahead,
            report=report or report is not None,
            workers=workers,
            gpus=gpus,
            scheduler=scheduler,
            on_result=lambda row: print_notes([described(row)]),
            **reading.for_read_table(),
            **asked,
        )
    print_result(run.to_dict() if as_json else headline(run))
    raise typer.Exit(1 if run.failed else 0)
