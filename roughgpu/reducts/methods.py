"""The registry of the methods of ``reduce``.

To add a method, write its search in a file of its own, with any ``Option`` that only it takes, and
enter it here. ``reduce``, the commands, batches, ``evaluate`` and ``ReductSelector`` then offer it.
"""

# An entry names the abstract class that its search needs, and never makes an instance of it.
# mypy: disable-error-code="type-abstract"

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Concatenate, Generic, Literal, TypeAlias

from roughgpu.backends.costs import Work
from roughgpu.errors import InputError
from roughgpu.reducts import discernibility, greedy, resemblance, rrcb
from roughgpu.reducts.auto import auto, auto_room
from roughgpu.reducts.criteria import PRESERVED, B_co
from roughgpu.reducts.options import KEEP, TOLERANCE, Option
from roughgpu.reducts.search import Search, SearchResult
from roughgpu.reducts.significant.method import (
    LEVEL,
    MAX_ATTRIBUTES,
    significant,
    significant_passes,
    significant_room,
)
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.utils.choices import check_options, without_none
from roughgpu_kernels.interface import Backend, Counts
from roughgpu_kernels.table import EncodedTable


@dataclass(frozen=True)
class Method(Generic[B_co]):
    """A way to find one reduct."""

    interface: type[B_co]
    """What the search needs. With ``Counts`` it runs on shards too, and with ``Backend`` not."""
    search: Callable[Concatenate[Search[B_co], ...], SearchResult | None]
    """It receives the checked value of each option as a keyword."""
    description: str
    """How the search proceeds, for a report."""
    work: Callable[[EncodedTable, Mapping[str, Any]], Work]
    """What it does with a table under those values, for choosing a backend."""
    options: tuple[Option, ...] = (TOLERANCE, KEEP)
    criteria: tuple[str, ...] = PRESERVED
    """The criteria that it can preserve, the default first."""
    fallback: str | None = None
    """The method that runs next if the search returns ``None``."""
    finds_keys: bool = True
    """Whether it works on a table without a decision."""


def _greedy(measure: greedy.Measure) -> Method[Counts]:
    return Method(
        Counts,
        partial(greedy.by_measure, measure=measure),
        "The attribute that improves the score most is added, until it is that of all attributes.",
        work=lambda table, _: Work(100, room=greedy.greedy_room(table)),
        criteria=(measure.preserve,),
    )


DEFAULT_METHOD: "MethodName" = "auto"
MethodName: TypeAlias = Literal[
    "auto",
    "significant",
    "resemblance",
    "positive",
    "entropy",
    "granularity",
    "discernibility",
    "rrcb",
]
"""The keys of ``METHODS``, for type checkers. A test keeps the two in step."""
METHODS: dict[str, Method[Any]] = {
    "auto": Method[Counts](
        Counts,
        auto,
        "The exact reduct is taken if it holds for new rows, and otherwise the significant one.",
        work=lambda table, values: Work(3 if values["tolerance"] else 1, room=auto_room(table)),
        fallback="significant",
        options=(TOLERANCE, KEEP, LEVEL, MAX_ATTRIBUTES),
    ),
    "significant": Method[Counts](
        Counts,
        significant,
        "The attribute with the most evidence, given those before it, is added while any is "
        "significant. Then each that the others make needless is deleted.",
        work=lambda table, _: Work(significant_passes(table), room=significant_room(table)),
        options=(KEEP, LEVEL, MAX_ATTRIBUTES),
        criteria=("discernibility",),
        finds_keys=False,
    ),
    "resemblance": Method[Counts](
        Counts,
        resemblance.resemblance,
        "Attributes are visited from the least telling to the most, by their score κ. Each is "
        "deleted if the others still tell the same rows apart, within any tolerance.",
        work=lambda _, values: Work(3 if values["tolerance"] else 1),
    ),
    **{name: _greedy(measure) for name, measure in greedy.MEASURES.items()},
    "discernibility": Method[Backend](
        Backend,
        greedy.by_clauses,
        "The attribute that tells most of the remaining pairs apart is added.",
        work=lambda table, _: discernibility.clauses_work(table),
    ),
    "rrcb": Method[Counts](
        Counts,
        rrcb.rrcb,
        "The attribute whose loss gives the best score is deleted, while the score improves.",
        work=lambda table, _: Work(30, room=rrcb.rrcb_room(table)),
        options=(rrcb.LAM, rrcb.CASE),
        criteria=("discernibility",),
        finds_keys=False,
    ),
}


def all_options() -> dict[str, Option]:
    return {option.name: option for method in METHODS.values() for option in method.options}


def options_by_method() -> dict[str, tuple[str, ...]]:
    """The names of the keywords of ``reduce`` that each method takes."""
    return {
        name: (*(option.name for option in method.options), "preserve")
        for name, method in METHODS.items()
    }


def checked_options(table: DecisionTable, method: str, options: dict[str, Any]) -> dict[str, Any]:
    """The checked value of each option of a method. An option of another method is an error."""
    values = {key: option.value(table, options.get(key)) for key, option in all_options().items()}
    # No tolerance, and no names to keep, suit every method.
    unset = {name for name in ("tolerance", "keep") if not values[name]}
    asked = [name for name in without_none(options) if name not in unset]
    check_options("method", method, asked, options_by_method())
    return {option.name: values[option.name] for option in METHODS[method].options}


def method_for_keys(method: str, options: Mapping[str, Any]) -> str:
    """The method to take on a table without a decision."""
    if not METHODS[method].finds_keys:
        raise InputError(
            f"Method {method!r} needs a decision. Name one with decision= (--decision), or leave "
            "out the method to find a minimal key."
        )
    for option in LEVEL, MAX_ATTRIBUTES:
        if options.get(option.name) is not None:
            raise InputError(
                f"{option.name} needs a decision. Name one with decision= (--decision). For a "
                "short key, use shortest_reduct (reducts --shortest) or a tolerance."
            )
    return "resemblance" if method == "auto" else method
