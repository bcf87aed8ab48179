"""The ``roughgpu`` program, and its commands about the machine."""

from typing import Annotated, Any

import typer

import roughgpu as rg
from roughgpu.backends.config import BACKENDS
from roughgpu.cli import batch, evaluation, options, patterns, reducts, rules
from roughgpu.cli import info as facts
from roughgpu.cli.running import print_result, working
from roughgpu.cli.streams import guarded_streams
from roughgpu.tables.description import table_facts

app = typer.Typer(
    help="Exact rough-set analysis of large tables, on a GPU or without one.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main() -> None:
    with guarded_streams():
        app(prog_name="roughgpu")


for command in (
    reducts.reduce,
    reducts.reducts,
    reducts.dynamic,
    rules.regions,
    rules.rules,
    rules.predict,
    patterns.cluster,
    patterns.associate,
    patterns.rank,
    evaluation.evaluate,
    batch.batch,
):
    # A class may be named -1, which is no option.
    app.command(context_settings={"ignore_unknown_options": command is rules.regions})(command)


@app.command()
@options.with_table_options
def info(
    reading: options.TableArguments,
    table: Annotated[str | None, typer.Argument(help=options.TABLE_HELP)] = None,
    backend: options.Backend = None,
    as_json: options.Json = False,
) -> None:
    """Show the backends and devices, and how each column of a table is read, and why."""
    with working(backend):
        about = {} if table is None else {"table": table_facts(reading.read(table))}
        found = facts.machine_facts(rg.get_config()) | about
    print_result(found if as_json else facts.printout(found))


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
    from roughgpu.cli.selftest import selftest, why_untestable

    results: dict[str, Any] = {}
    lines = []
    with working(backend):
        only = rg.get_config().backend if backend else "auto"
        for name in BACKENDS[1:] if only == "auto" else [only]:
            if only == "auto" and (problem := why_untestable(name)):
                results[name] = {"available": False, "reason": problem}
                lines.append(f"{name}: not tested, because it cannot run: {problem}")
                continue
            checks, failures = selftest(name, rows)
            results[name] = {"available": True, "checks": checks, "failures": failures}
            lines.append(f"{name}: {checks - len(failures)} of {checks} checks agree with numpy")
            lines += [f"  differs: {failure}" for failure in failures]
    passed = not any(result.get("failures") for result in results.values())
    print_result({"passed": passed, "backends": results} if as_json else "\n".join(lines))
    raise typer.Exit(0 if passed else 1)
