"""The options that commands share, and the table that they describe."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from roughgpu.cli.streams import print_notes
from roughgpu.columns.missing_marks import CommandMark
from roughgpu.columns.options import Options
from roughgpu.columns.source import Source
from roughgpu.errors import InputError
from roughgpu.readers.options import ReadOptions, checked
from roughgpu.tables.decision_table import DecisionTable, open_table

TABLE_HELP = (
    "Delimited text, Parquet, Feather, Excel, ARFF, KEEL, Orange, Rseslib or UCI data, packed or "
    "not; - for standard input; uci:73 or uci:mushroom; or example:digits."
)

Backend = Annotated[
    str | None, typer.Option(help="auto, numpy, cpu or cuda.", metavar="NAME", show_default=False)
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Tolerance = Annotated[float | None, typer.Option(help="As for reduce.", metavar="FRACTION")]
Keep = Annotated[list[str] | None, typer.Option(help="As for reduce. Repeatable.", metavar="NAME")]
Lam = Annotated[float | None, typer.Option(help="The lambda of rrcb.", metavar="NUMBER")]
Workers = Annotated[
    int | None, typer.Option(help="Start so many Dask workers here.", metavar="N", min=1, max=1024)
]
Gpus = Annotated[
    bool, typer.Option("--gpus", help="Start a Dask worker for each GPU, on the cuda backend.")
]
Scheduler = Annotated[
    str | None, typer.Option(help="Use the workers of this Dask scheduler.", metavar="ADDRESS")
]


def _option(panel: str, metavar: str, help: str, *names: str, **more: Any) -> Any:
    return typer.Option(
        *names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False, **more
    )


_role = functools.partial(
    _option, "Roles of columns (by name, or first, last or a position from 0)"
)
_value = functools.partial(_option, "Values")
_file = functools.partial(_option, "Layout of the file, where it cannot be told")


@dataclass(frozen=True)
class FileArguments:
    """The options of every command that reads a file."""

    missing: Annotated[
        list[str] | None,
        _value(
            "MARK",
            "A mark of a missing cell, beside ?; as debt=-99, in that column alone. Repeatable.",
            parser=CommandMark,
        ),
    ] = None
    date_order: Annotated[
        str, _value("ORDER", "For dates like 01/02/2024 that do not show it: dmy, mdy or ymd.")
    ] = "auto"
    header: Annotated[
        bool | None, _file("", "Whether the first row names the columns.", "--header/--no-header")
    ] = None
    separator: Annotated[str | None, _file("MARK", "One character, tab or space.")] = None
    decimal: Annotated[str | None, _file("MARK", "The decimal mark: . or ,")] = None
    encoding: Annotated[str | None, _file("NAME", "The text encoding, as cp1252.")] = None
    names: Annotated[str | None, _file("FILE", "The C4.5 .names file of the table.")] = None
    sheet: Annotated[str | None, _file("NAME", "The sheet of a workbook.")] = None
    guess: Annotated[
        bool, _file("", "Without guessing, the file is taken literally.", "--guess/--no-guess")
    ] = True


@dataclass(frozen=True)
class TableArguments(FileArguments):
    """The options of the commands that make a table of it."""

    decision: Annotated[
        str,
        _role(
            "COLUMN",
            "The class. By default the column that the file declares, or the one named class, "
            "target, label or decision, or (but for cluster and associate) the last.",
        ),
    ] = "auto"
    no_decision: Annotated[bool, _role("", "The table has no class.", "--no-decision")] = False
    ignore: Annotated[list[str] | None, _role("COLUMN", "Leave it out. Repeatable.")] = None
    weights: Annotated[str | None, _role("COLUMN", "How many times each row counts.")] = None
    identifiers: Annotated[
        str | None, _role("HOW", "Columns that only tell rows apart: drop (default) or keep.")
    ] = None

    nominal: Annotated[
        list[str] | None, _value("COLUMN", "It holds categories, never binned. Repeatable.")
    ] = None
    numeric: Annotated[
        list[str] | None, _value("COLUMN", "It holds numbers; bins the decision. Repeatable.")
    ] = None
    on_missing: Annotated[
        str, _value("HOW", "Missing cells: keep as a value (default), drop their rows, or fill.")
    ] = "keep"
    missing_class: Annotated[
        str, _value("HOW", "Rows without a class: an error (default), or drop them.")
    ] = "error"
    letter_case: Annotated[
        str | None,
        _value("HOW", "Merge words that differ only in case: auto (default), fold or keep."),
    ] = None
    discretize: Annotated[
        str, _value("HOW", "Bins for over 20 numbers: quantile (default), width, mdl or none.")
    ] = "quantile"
    bins: Annotated[int, _value("N", "How many bins to aim for; 10 by default.")] = 10
    cuts: Annotated[
        list[str] | None, _value("COLUMN=CUTS", "Where its bins meet, as age=30,45. Repeatable.")
    ] = None

    def given(self) -> dict[str, Any]:
        """The arguments of ``read_table`` that are not the defaults."""
        if self.no_decision and self.decision != "auto":
            raise InputError("--decision and --no-decision contradict each other. Give one.")
        values, defaults = vars(self), vars(TableArguments())
        names = "decision", *ReadOptions.__annotations__
        options = {name: values[name] for name in names if values[name] not in (defaults[name], [])}
        if self.cuts:
            options["cuts"] = dict(map(_cuts, self.cuts))
        return options | {"decision": None} if self.no_decision else options

    @contextmanager
    def open(
        self, path: str, guess: bool = True
    ) -> Iterator[tuple[DecisionTable, Source, Options]]:
        """The table in a file, whose notes are printed, and the source that it came from.

        Without ``guess``, a column is not the decision just for being the last.
        """
        options = self.given()
        with open_table(path, options.pop("decision", "auto"), options, guess) as opened:
            print_notes(opened[0].notes)
            yield opened

    def read(self, path: str, guess: bool = True) -> DecisionTable:
        with self.open(path, guess) as (table, _, _):
            return table

    def read_shards(self, path: str) -> DecisionTable:
        """A Parquet file or folder, on the workers of the current Dask client."""
        from roughgpu.distributed.build import from_parquet

        options = self.given()
        fitted = from_parquet(path, options.pop("decision", "auto"), checked(options)[1])
        table = DecisionTable(**vars(fitted))
        print_notes(table.notes)
        return table


def with_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of the parameter ``reading`` in its place."""
    declared = inspect.signature(command).parameters
    arguments = declared["reading"].annotation
    shared = inspect.signature(arguments).parameters
    parameters = [*(p for name, p in declared.items() if name != "reading"), *shared.values()]

    @functools.wraps(command)
    def spread(**options: Any) -> None:
        command(reading=arguments(**{name: options.pop(name) for name in shared}), **options)

    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {p.name: p.annotation for p in parameters}
    return spread


def _cuts(text: str) -> tuple[str, list[str]]:
    name, is_named, cuts = text.rpartition("=")
    if not is_named:
        raise InputError(f"--cuts takes a column and its cuts, as age=30,45, not {text!r}.")
    return name, [cut.strip() for cut in cuts.split(",") if cut.strip()]
