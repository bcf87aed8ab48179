"""The options that commands share, and how Typer learns of groups of them."""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from roughgpu.columns.missing_marks import CommandMark
from roughgpu.errors import InputError
from roughgpu.readers.options import ReadOptions
from roughgpu.reducts.criteria import PRESERVED
from roughgpu.reducts.methods import all_options

if TYPE_CHECKING:
    Word = Any
else:
    Word = str
"""One of some words. The function that receives it checks it, and suggests the nearest."""


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class Program(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    """Typer's help would show ``<bool>`` beside a flag, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


def option(metavar: str, help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, **more)


def flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


def _in_panel(title: str) -> Callable[..., Any]:
    return functools.partial(option, rich_help_panel=title, show_default=False)


PRESERVE = option("WHAT", f"What a reduct preserves: {', '.join(PRESERVED)}.")
TABLE = typer.Argument(
    metavar="TABLE",
    help="Delimited text, Parquet, Feather, Excel, ARFF, KEEL, Orange, Rseslib or UCI data, packed "
    "or not; a saved table; - for standard input; uci:73 or uci:mushroom; "
    "example:breast-cancer, example:digits or example:noisy.",
)
Table = Annotated[str, TABLE]
BackendOption = Annotated[str | None, option("NAME", "auto, numpy, cpu or cuda.")]
Json = Annotated[bool, flag("--json", "Print one JSON object and nothing else.")]
Show = Annotated[int, option("N", "How many to print.", min=0)]
Seed = Annotated[int, option("N", "The seed of whatever is drawn at random.")]
MinSupport = Annotated[float | None, option("FRACTION", "The minimum fraction of the rows.")]
MinCount = Annotated[int | None, option("N", "The minimum number of rows, in its place.")]
Workers = Annotated[int | None, option("N", "Start this many Dask workers here.", min=1, max=1024)]
Gpus = Annotated[bool, flag("--gpus", "Start a Dask worker for each GPU, on the cuda backend.")]
Scheduler = Annotated[str | None, option("ADDRESS", "Use the workers of this Dask scheduler.")]

_role = _in_panel("Roles of columns (by name, or first, last or a position from 0)")
_value = _in_panel("Values")
_file = _in_panel("Layout of the file, where it cannot be told")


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
    """The options of every command that makes a table of a file."""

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
        str,
        _value(
            "HOW",
            "Missing cells: keep (default), drop their rows, fill, fill_by_class or fill_closest.",
        ),
    ] = "keep"
    missing_class: Annotated[
        str, _value("HOW", "Rows without a class: an error (default), or drop them.")
    ] = "error"
    letter_case: Annotated[
        str | None,
        _value("HOW", "Merge words that differ only in case: auto (default), fold or keep."),
    ] = None
    discretize: Annotated[
        str,
        _value(
            "HOW",
            "Bins for over 20 numbers: auto (default), quantile, width, mdl, discernibility or "
            "none.",
        ),
    ] = "auto"
    bins: Annotated[int | None, _value("N", "How many bins to aim for; 10 by default.")] = None
    cuts: Annotated[
        list[str] | None, _value("COLUMN=CUTS", "Where its bins meet, as age=30,45. Repeatable.")
    ] = None

    def for_read_table(self) -> dict[str, Any]:
        """The arguments of ``read_table`` that are not the defaults."""
        if self.no_decision and self.decision != "auto":
            raise InputError("--decision and --no-decision contradict each other. Give one.")
        values, defaults = vars(self), vars(TableArguments())
        names = "decision", *ReadOptions.__annotations__
        options = {name: values[name] for name in names if values[name] not in (defaults[name], [])}
        if self.cuts:
            options["cuts"] = dict(map(_cuts, self.cuts))
        return options | {"decision": None} if self.no_decision else options


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that the user gave. Typer leaves the others ``None`` or empty."""
    return {name: value for name, value in options.items() if value not in (None, [])}


def class_weights(texts: list[str] | None) -> Any:
    """The ``class_weight`` that ``--class-weight`` stands for, with each class as its text."""
    if texts == ["balanced"]:
        return "balanced"
    return dict(map(_class_and_weight, texts)) if texts else None


def with_groups_spread(command: Callable[..., None]) -> Callable[..., None]:
    """A command as Typer needs it, with one parameter for each option.

    A parameter whose type is a dataclass stands for the fields of that class, and receives an
    instance. ``**method_options`` stands for the options of all the methods of ``reduce``.
    """
    groups: dict[str, Any] = {}
    parameters: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += signature(groups[name]).parameters.values()
        else:
            parameters += _method_options() if name == "method_options" else [parameter]
    parameters.sort(key=lambda parameter: parameter.name in ("report", "backend", "as_json"))

    @functools.wraps(command)
    def spread(**options: Any) -> None:
        for name, group in groups.items():
            values = {field.name: options.pop(field.name) for field in fields(group)}
            options[name] = group(**values)
        command(**options)

    keywords = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters]
    spread.__signature__ = Signature(keywords)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread


def _method_options() -> Iterator[Parameter]:
    metavars = {int: "N", float: "NUMBER"}
    annotations: dict[str, Any] = {
        name: Annotated[entry.type | None, option(metavars.get(entry.type, "NAME"), entry.help)]
        for name, entry in all_options().items()
    }
    for name, annotation in {**annotations, "preserve": Annotated[str | None, PRESERVE]}.items():
        yield Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _class_and_weight(text: str) -> tuple[str, float]:
    label, is_named, weight = text.rpartition("=")
    with suppress(ValueError):
        if is_named:
            return label, float(weight)
    raise InputError(
        f"--class-weight takes balanced alone, or a class and its weight as yes=5, not {text!r}."
    )


def _cuts(text: str) -> tuple[str, list[str]]:
    name, is_named, cuts = text.rpartition("=")
    if not is_named:
        raise InputError(f"--cuts takes a column and its cuts, as age=30,45, not {text!r}.")
    return name, [cut.strip() for cut in cuts.split(",") if cut.strip()]
