"""The ``batch`` command."""

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from roughgpu.backends.config import get_config
from roughgpu.cli import options
from roughgpu.cli.options import TableArguments, flag, given, option
from roughgpu.cli.running import print_result, working
from roughgpu.cli.streams import print_notes
from roughgpu.distributed import dask_cluster
from roughgpu.errors import InputError
from roughgpu.formatting import escape, pluralize
from roughgpu.reducts.methods import DEFAULT_METHOD
from roughgpu.results.base import require_report

if TYPE_CHECKING:
    from roughgpu.batches.folder import Job


def batch(
    reading: TableArguments,
    inputs: Annotated[
        list[str], typer.Argument(help="Files, folders, patterns, uci:NAME, or .toml manifests.")
    ],
    out: Annotated[str, option("DIR", "The folder of the results.")],
    method: Annotated[
        list[str] | None,
        option("NAME", f"A method of reduce; {DEFAULT_METHOD} by default. Repeatable."),
    ] = None,
    timeout: Annotated[
        float | None, option("SECONDS", "The time limit for reading a table, and for each method.")
    ] = None,
    read_ahead: Annotated[
        float | None,
        option(
            "GB", "The memory for reading the next tables early; half of what is free by default."
        ),
    ] = None,
    report: Annotated[bool, flag("--report", "Also write index.html.")] = False,
    workers: options.Workers = None,
    gpus: options.Gpus = False,
    scheduler: options.Scheduler = None,
    backend: options.BackendOption = None,
    as_json: options.Json = False,
    **method_options: Any,
) -> None:
    """Reduce many tables into a folder. A rerun does only what is missing, failed or changed."""
    from roughgpu.batches.inputs import SUMMARY, check_apart, entries
    from roughgpu.batches.run import run_batch
    from roughgpu.batches.summary import read_summary

    with working(backend, gpus, is_local=False):
        if timeout is not None and not 0 < timeout < 1e9:
            raise InputError(f"--timeout is a number of seconds above 0, not {timeout:g}.")
        budget = _budget(
            read_ahead, not scheduler and (not workers or get_config().backend == "cuda")
        )
        if report:
            require_report()
        defaults = reading.for_read_table() | given({"method": method, **method_options})
        folder = Path(os.path.expanduser(out))
        read_summary(folder / SUMMARY)  # which refuses a file of the user's
        check_apart(folder, inputs)
        cluster = dask_cluster.asked_for(workers, gpus, scheduler)
        tables = entries(inputs, defaults)
        jobs = run_batch(tables, folder, cluster, timeout, report, _print_job, budget)
    counts = Counter(dict.fromkeys(["done", "unchanged", "failed"], 0))
    counts.update(job.status for job in jobs)
    summary = ", ".join(f"{count:,} {status}" for status, count in counts.items())
    results = [job.summary_row() for job in jobs]
    print_result(
        {**counts, "results": results} if as_json else f"{summary}. See {folder / SUMMARY}."
    )
    raise typer.Exit(1 if counts["failed"] else 0)


def _budget(gigabytes: float | None, can_read_ahead: bool) -> float | None:
    if gigabytes is None:
        return None
    if not 0 <= gigabytes < 1e9:
        raise InputError(f"--read-ahead is a number of gigabytes from 0, not {gigabytes:g}.")
    if gigabytes and not can_read_ahead:
        raise InputError("Only this machine's workers on cuda read ahead. Leave --read-ahead out.")
    return gigabytes * 1e9


def _print_job(job: "Job") -> None:
    name = f"{escape(job.entry.name)}, {job.method}"
    if job.status == "failed":
        print_notes([f"{name}: failed. {job.error}"])
    elif job.status == "done" and job.result:
        kept, before = len(job.result["attributes"]), job.result["attributes_before"]
        taken = "" if job.result["method"] == job.method else f", by {job.result['method']}"
        print_notes([f"{name}: {kept:,} of {pluralize(before, 'attribute')}{taken}."])
