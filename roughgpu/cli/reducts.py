"""The ``reducts`` and ``dynamic`` commands."""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import roughgpu as rg
from roughgpu.cli.analysis import Analysis
from roughgpu.cli.options import PRESERVE, Seed, Show, Word, flag, given, option
from roughgpu.cli.running import TIMED_OUT, TimeLimit, failing_if_incomplete
from roughgpu.errors import InputError
from roughgpu.reducts.api import find_core
from roughgpu.reducts.keys.validation import NOT_AS_WRITTEN
from roughgpu.results.base import Result

Preserve = Annotated[Word, PRESERVE]
MaxLength = Annotated[int | None, option("N", "Search only for reducts of at most N attributes.")]


def for_keys(analysis: Analysis) -> Analysis:
    """Without a decision, values are compared as they are written, unless options say otherwise.

    Call it within ``running``. It silences the warning of such options, which the notes repeat.
    """
    warnings.filterwarnings("ignore", NOT_AS_WRITTEN)
    if not analysis.no_decision:
        return analysis
    is_unbinned = analysis.discretize == "auto" and analysis.bins is None
    return replace(
        analysis,
        identifiers=analysis.identifiers or "keep",
        letter_case=analysis.letter_case or "keep",
        discretize="none" if is_unbinned else analysis.discretize,
    )


def reducts(
    analysis: Analysis,
    core: Annotated[bool, flag("--core", "Only the attributes in every reduct.")] = False,
    shortest: Annotated[bool, flag("--shortest", "Only a shortest reduct.")] = False,
    function: Annotated[bool, flag("--function", "The discernibility function instead.")] = False,
    check: Annotated[
        list[str] | None, option("NAME", "Say whether these attributes are a reduct. Repeatable.")
    ] = None,
    row: Annotated[
        int | None, option("N", "The local reducts of the row at this position, from 0.")
    ] = None,
    preserve: Preserve = "discernibility",
    max_length: MaxLength = None,
    limit: Annotated[int | None, option("N", "Stop after N reducts.")] = None,
    time_limit: TimeLimit = None,
    show: Show = 20,
) -> None:
    """List all reducts, or the core or a shortest one; with --no-decision, minimal keys."""
    timed_out = 0 if shortest else TIMED_OUT  # the best reduct in that time is what was asked for
    with failing_if_incomplete(timed_out), analysis.running() as present:
        narrowed = max_length is not None or limit is not None
        if sum([core, shortest, function, bool(check), narrowed or row is not None]) > 1:
            raise InputError(
                "Give only one of --core, --shortest, --function, --check and --row. "
                "--max-length and --limit are for the list of all reducts, and for --row."
            )
        if time_limit is not None and (core or function or check):
            raise InputError("--time-limit is for the lists of reducts, and for --shortest.")
        if row is not None and preserve != "discernibility":
            raise InputError("Local reducts preserve discernibility. Leave out --preserve.")
        table = for_keys(analysis).read()
        bounds = given({"max_length": max_length, "limit": limit, "time_limit": time_limit})
        if core:
            result: Result = find_core(table, preserve)
        elif shortest:
            result = rg.shortest_reduct(table, preserve=preserve, time_limit=time_limit)
        elif function:
            result = rg.discernibility_function(table, preserve=preserve)
        elif check:
            result = rg.is_reduct(table, check, preserve=preserve)
        elif row is not None:
            result = rg.local_reducts(table, row, **bounds)
        else:
            result = rg.all_reducts(table, preserve=preserve, **bounds)
        present(table, result, show=show)


_sampling = partial(option, rich_help_panel="Sampling")
_count, _fraction = partial(_sampling, "N"), partial(_sampling, "FRACTION")


@dataclass(frozen=True)
class SchemeArguments:
    levels: Annotated[
        list[float] | None,
        _fraction("A fraction of the rows; 0.5 to 0.9 by default. Repeatable.", "--level"),
    ] = None
    per_level: Annotated[int | None, _count("For levels: samples at each; 10 by default.")] = None
    confidence: Annotated[float | None, _fraction("For bound; 0.95 by default.")] = None
    error: Annotated[float | None, _fraction("For bound: of a stability; 0.1 by default.")] = None
    alpha: Annotated[
        float | None, _fraction("For stability: the fraction that stops it; 0.9 by default.")
    ] = None
    min_samples: Annotated[int | None, _count("For stability; 10 by default.")] = None
    max_samples: Annotated[int | None, _count("For stability; 200 by default.")] = None


def dynamic(
    analysis: Analysis,
    *,
    threshold: Annotated[
        float, option("FRACTION", "The minimum fraction of the samples, above 0.5 and up to 1.")
    ] = 0.7,
    preserve: Preserve = "discernibility",
    max_length: MaxLength = None,
    time_limit: TimeLimit = None,
    sampling: Annotated[Word, _sampling("SCHEME", "levels, bound or stability.")] = "levels",
    scheme: SchemeArguments,
    seed: Seed = 0,
    show: Show = 20,
) -> None:
    """Find the reducts that hold over most samples of the rows."""
    search = {"preserve": preserve, "max_length": max_length, "time_limit": time_limit}
    options = given(vars(scheme) | search)
    with failing_if_incomplete(), analysis.running() as present:
        table = analysis.read()
        result = rg.dynamic_reducts(table, threshold, sampling=sampling, rng=seed, **options)
        present(table, result, show=show)
