"""The ``roughgpu`` program: its list of commands, and ``--version``."""

import gc
from typing import Annotated, Any

import typer

import roughgpu as rg
from roughgpu.cli import associate, batch, cluster, evaluation, info, rank, reduce, reducts, rules
from roughgpu.cli.bireducts import bireducts
from roughgpu.cli.compare import compare
from roughgpu.cli.encode import encode
from roughgpu.cli.options import Command, Program, with_groups_spread
from roughgpu.cli.predict import predict
from roughgpu.cli.selftest import selftest
from roughgpu.cli.streams import guarded_streams

COLLECTED_AFTER = 100_000
"""New objects between two garbage collections. Importing and compiling make many that all live."""

app = typer.Typer(
    cls=Program,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main() -> None:
    gc.set_threshold(COLLECTED_AFTER)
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


COMMANDS: list[Any] = [
    reduce.reduce,
    reduce.check,
    reducts.reducts,
    reducts.dynamic,
    bireducts,
    rules.regions,
    rules.rules,
    predict,
    cluster.cluster,
    associate.associate,
    rank.rank,
    evaluation.evaluate,
    batch.batch,
    compare,
    encode,
    info.info,
    selftest,
]
for command in COMMANDS:
    # A class may be named -1, which is no option.
    settings = {"ignore_unknown_options": command is rules.regions}
    parser = batch.BatchCommand if command is batch.batch else Command
    app.command(cls=parser, context_settings=settings)(with_groups_spread(command))
