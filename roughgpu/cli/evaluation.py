"""The ``evaluate`` command."""

from typing import Annotated, Any

import typer

import roughgpu as rg
from roughgpu.backends import dispatch
from roughgpu.cli import options
from roughgpu.cli.reducts import Table
from roughgpu.cli.reporting import Report, reporter
from roughgpu.cli.running import print_result, working
from roughgpu.evaluation.api import DEFAULT_CLASSIFIERS


def _option(help: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar)


@options.with_table_options
def evaluate(
    reading: options.TableArguments,
    table: Table,
    method: Annotated[
        list[str] | None,
        _option("One of reduce or rank; resemblance by default. Repeatable.", "NAME"),
    ] = None,
    classifier: Annotated[
        list[str] | None,
        _option("naive_bayes and tree (default), forest, svm or rules. Repeatable.", "NAME"),
    ] = None,
    folds: Annotated[int, _option("How many folds.", "N")] = 5,
    split_weights: Annotated[
        bool,
        typer.Option(
            "--split-weights", help="For a table of counts, deal a row's copies among the folds."
        ),
    ] = False,
    seed: Annotated[int, _option("For the folds and the trees.", "N")] = 0,
    tolerance: options.Tolerance = None,
    keep: options.Keep = None,
    lam: options.Lam = None,
    n_attributes: Annotated[
        int | None, _option("How many to take from a ranking; by default, as a reduct has.", "N")
    ] = None,
    sample: Annotated[int | None, _option("As for rank --method relieff.", "N")] = None,
    fidelity: Annotated[
        bool | None,
        _option(
            "Whether to measure fidelity; by default, if that is quick.",
            "",
            "--fidelity/--no-fidelity",
        ),
    ] = None,
    report: Report = None,
    backend: options.Backend = None,
    as_json: options.Json = False,
) -> None:
    """Cross-validate classifiers with all attributes, and with those that a method keeps."""
    with working(backend):
        dispatch.require(rg.get_config().backend)
        write_report = reporter(report, table)
        with reading.open(table) as (read, _, _):
            evaluation = rg.evaluate(
                read,
                method or "resemblance",
                classifiers=classifier or DEFAULT_CLASSIFIERS,
                folds=folds,
                split_weights=split_weights,
                rng=seed,
                fidelity=fidelity,
                tolerance=tolerance,
                keep=keep or None,
                lam=lam,
                n_attributes=n_attributes,
                sample=sample,
            )
        write_report(read, evaluation)
    print_result(evaluation.to_dict() if as_json else str(evaluation))
