"""The ``batch`` command."""

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from roughgpu.cli import options
from roughgpu.cli.running import print_result, working
from roughgpu.cli.streams import print_notes
from roughgpu.distributed import dask_cluster
from roughgpu.errors import InputError
from roughgpu.formatting import escape, pluralize
from roughgpu.results.base import require_report

if TYPE_CHECKING:
    from roughgpu.batch.folder import Job


def _option(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False)


@options.with_table_options
def batch(
    reading: options.TableArguments,
    inputs: Annotated[
        list[str], typer.Argument(help="Files, folders, patterns, uci:NAME, or .toml manifests.")
    ],
    out: Annotated[str, _option("The folder of the results.", "DIR")],
    method: Annotated[
        list[str] | None, _option("A method of reduce; resemblance by default. Repeatable.", "NAME")
    ] = None,
    tolerance: options.Tolerance = None,
    keep: options.Keep = None,
    lam: options.Lam = None,
    timeout: Annotated[
        float | None, _option("The time limit for reading a table, and for each method.", "SECONDS")
    ] = None,
    report: Annotated[bool, typer.Option("--report", help="Also write index.html.")] = False,
    workers: options.Workers = None,
    gpus: options.Gpus = False,
    scheduler: options.Scheduler = None,
    backend: options.Backend = None,
    as_json: options.Json = False,
) -> None:
    """Reduce many tables into a folder. A rerun does only what is missing, failed or changed."""
    from roughgpu.batch.inputs import SUMMARY, check_apart, entries
    from roughgpu.batch.run import run_batch
    from roughgpu.batch.summary import read_summary

    with working(backend, gpus):
        if timeout is not None and not 0 < timeout < 1e9:
            raise InputError(f"--timeout is a number of seconds above 0, not {timeout:g}.")
        if report:
            require_report()
        method_options = {"method": method, "tolerance": tolerance, "keep": keep, "lam": lam}
        defaults = reading.given() | {
            name: value for name, value in method_options.items() if value not in (None, [])
        }
        folder = Path(os.path.expanduser(out))
        read_summary(folder / SUMMARY)  # which refuses a file of the user's
        check_apart(folder, inputs)
        cluster = dask_cluster.asked_for(workers, gpus, scheduler)
        jobs = run_batch(entries(inputs, defaults), folder, cluster, timeout, report, _print_job)
    counts = Counter(dict.fromkeys(["done", "unchanged", "failed"], 0))
    counts.update(job.status for job in jobs)
    summary = ", ".join(f"{count:,} {status}" for status, count in counts.items())
    results = [job.summary_row() for job in jobs]
    print_result(
        {**counts, "results": results} if as_json else f"{summary}. See {folder / SUMMARY}."
    )
    raise typer.Exit(1 if counts["failed"] else 0)


def _print_job(job: "Job") -> None:
    name = f"{escape(job.entry.name)}, {job.method}"
    if job.status == "failed":
        print_notes([f"{name}: failed. {job.error}"])
    elif job.status == "done" and job.result:
        kept, before = len(job.result["attributes"]), job.result["attributes_before"]
        print_notes([f"{name}: {kept:,} of {pluralize(before, 'attribute')}."])
