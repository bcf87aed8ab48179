"""The ``roughgpu`` program: its list of commands, ``--version`` and ``selftest``."""

from typing import Annotated, Any

import typer

import roughgpu as rg
from roughgpu.backends.config import BACKENDS
from roughgpu.cli import associate, batch, cluster, evaluation, info, rank, reduce, reducts, rules
from roughgpu.cli.options import Json, option, with_groups_spread
from roughgpu.cli.running import print_result, working
from roughgpu.cli.streams import guarded_streams

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main() -> None:
    with guarded_streams():
        app(prog_name="roughgpu")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"roughgpu {rg.__version__}")
        raise typer.Exit


VERSION = typer.Option(
    "--version", help="Print the version.", callback=_print_version, is_eager=True
)


@app.callback()
def _program(version: Annotated[bool, VERSION] = False) -> None:
    """Exact rough-set analysis of large tables, on a GPU or without one."""


def selftest(
    rows: Annotated[
        int, option("N", "The rows of the largest tables.", min=1, max=10**8)
    ] = 300_000,
    backend: Annotated[str | None, option("NAME", "Test only this one, which must run.")] = None,
    as_json: Json = False,
) -> None:
    """Check every available backend against numpy on generated tables."""
    from roughgpu.cli.selftest import selftest, why_untestable

    results: dict[str, Any] = {}
    lines = []
    with working(backend, is_local=False):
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


COMMANDS: list[Any] = [
    reduce.reduce,
    reducts.reducts,
    reducts.dynamic,
    rules.regions,
    rules.rules,
    rules.predict,
    cluster.cluster,
    associate.associate,
    rank.rank,
    evaluation.evaluate,
    batch.batch,
    info.info,
    selftest,
]
for command in COMMANDS:
    # A class may be named -1, which is no option.
    settings = {"ignore_unknown_options": command is rules.regions}
    app.command(context_settings=settings)(with_groups_spread(command))
