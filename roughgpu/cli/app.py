"""The commands. Results go to standard output; progress, notes and errors to standard error."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Any

import typer

import roughgpu as rg
from roughgpu import backends
from roughgpu.cli import info as facts
from roughgpu.cli import options
from roughgpu.cli.terminal import showing_progress
from roughgpu.config import BACKENDS

app = typer.Typer(
    help="Exact rough-set analysis of large tables, on a GPU or without one.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names that the terminal cannot show
    app(prog_name="roughgpu")


@app.command()
@options.with_table_options
def reduce(
    reading: options.TableArguments,
    table: Annotated[str, typer.Argument(help=options.TABLE_HELP)],
    method: Annotated[
        str, typer.Option(help="resemblance or rrcb.", metavar="NAME")
    ] = "resemblance",
    tolerance: Annotated[
        float, typer.Option(help="The further share of rows that may be misclassified.")
    ] = 0,
    keep: Annotated[
        list[str] | None,
        typer.Option(help="An attribute never to delete. Repeatable.", metavar="NAME"),
    ] = None,
    lam: Annotated[
        float | None, typer.Option(help="The lambda of rrcb; chosen from the table by default.")
    ] = None,
    case: Annotated[int | None, typer.Option(help="The score that rrcb reports, 1 to 4.")] = None,
    output: Annotated[
        str | None,
        typer.Option(
            help="Write the kept columns and the decision as .csv, .parquet, .arff or .xlsx.",
            metavar="FILE",
        ),
    ] = None,
    backend: options.Backend = None,
    as_json: options.Json = False,
) -> None:
    """Find a minimal set of columns that decides the class, and prove it."""
    with _working(backend):
        backends.require(rg.get_config().backend)
        find = partial(rg.reduce, method=method, tolerance=tolerance, keep=keep, lam=lam, case=case)
        if output is None:
            reduct = find(reading.read(table))
        else:
            from roughgpu.writing.output import checked_output, write_kept

            path = checked_output(output, table)
            with reading.open(table) as (read, source, given):
                reduct = find(read)
                options.print_notes(write_kept(path, source, read, given, reduct.attributes))
    _print(reduct.to_dict() if as_json else str(reduct))


@app.command()
@options.with_table_options
def info(
    reading: options.TableArguments,
    table: Annotated[str | None, typer.Argument(help=options.TABLE_HELP)] = None,
    backend: options.Backend = None,
    as_json: options.Json = False,
) -> None:
    """Show the backends and devices, and how each column of a table is read, and why."""
    with _working(backend):
        about = {} if table is None else {"table": facts.table_facts(reading.read(table))}
        found = facts.machine_facts(rg.get_config()) | about
    _print(found if as_json else facts.printout(found))


@app.command()
def selftest(
    rows: Annotated[
        int, typer.Option(help="The rows of the largest tables.", min=1, max=10**8)
    ] = 300_000,
    backend: Annotated[
        str | None,
        typer.Option(help="Test this one alone, and fail if it cannot run.", metavar="NAME"),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check every available backend against numpy on generated tables."""
    from roughgpu.selftest import selftest

    results: dict[str, Any] = {}
    lines = []
    with _working(backend):
        only = rg.get_config().backend if backend else "auto"
        for name in BACKENDS[1:] if only == "auto" else [only]:
            if only == "auto" and (problem := backends.why_unavailable(name)):
                results[name] = {"available": False, "reason": problem}
                lines.append(f"{name}: not tested, because it cannot run: {problem}")
                continue
            checks, failures = selftest(name, rows)
            results[name] = {"available": True, "checks": checks, "failures": failures}
            lines.append(f"{name}: {checks - len(failures)} of {checks} checks agree with numpy")
            lines += [f"  differs: {failure}" for failure in failures]
    passed = not any(result.get("failures") for result in results.values())
    _print({"passed": passed, "backends": results} if as_json else "\n".join(lines))
    raise typer.Exit(0 if passed else 1)


@contextmanager
def _working(backend: str | None) -> Iterator[None]:
    """Do a command's work under its backend, with progress, and errors as short messages."""
    try:
        with rg.config_context(backend=backend), showing_progress():
            yield
    except rg.RoughGPUError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(2 if isinstance(error, rg.InputError) else 1) from None
    except MemoryError:
        print(
            "Error: Out of memory. Ignore some columns, or use a larger machine.", file=sys.stderr
        )
        raise typer.Exit(1) from None


def _print(result: str | dict[str, Any]) -> None:
    print(result if isinstance(result, str) else json.dumps(result, indent=2, allow_nan=False))
