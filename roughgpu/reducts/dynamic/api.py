"""``dynamic_reducts``: checks its arguments, draws the samples, and names what was found."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import Config, get_config
from roughgpu.errors import InputError, check_integer, unknown_name_error
from roughgpu.reducts import criteria
from roughgpu.reducts.dynamic.results import DynamicReducts, sampling_rates
from roughgpu.reducts.dynamic.sampling import Sample, Sampler, bound_size, given_samples
from roughgpu.reducts.enumeration.api import SEARCH_PASSES
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import (
    check_fraction,
    check_has_decision,
    check_max_length,
    names_at,
)
from roughgpu.utils import limits
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.interface import Backend

if TYPE_CHECKING:
    from roughgpu.reducts.dynamic.quick import StableSets

LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9)
SCHEMES: dict[str, dict[str, Any]] = {
    "levels": {"levels": LEVELS, "per_level": 10},
    "bound": {"levels": LEVELS, "confidence": 0.95, "error": 0.1},
    "stability": {"alpha": 0.9, "min_samples": 10, "max_samples": 200},
}
"""Each way to draw samples, with its options and their defaults."""


class SchemeOptions(TypedDict, total=False):
    levels: Sequence[float]
    per_level: int
    confidence: float
    error: float
    alpha: float
    min_samples: int
    max_samples: int


def dynamic_reducts(
    table: DecisionTable,
    threshold: float = 0.7,
    *,
    sampling: str = "levels",
    samples: Iterable[Any] | None = None,
    rng: Any = 0,
    preserve: str = "discernibility",
    max_length: int | None = None,
    backend: str | None = None,
    **scheme: Unpack[SchemeOptions],
) -> DynamicReducts:
    """The sets of attributes that are reducts of most samples of the rows.

    Args:
        table: A table with a decision.
        threshold: The least share of the samples, above 0.5 and up to 1.
        sampling: How to draw the samples. ``"levels"`` takes ``per_level`` at each of the
            ``levels``, which are shares of the rows. ``"bound"`` takes enough at those levels to
            estimate a stability to within ``error`` with ``confidence``. ``"stability"`` takes
            samples of any size, from ``min_samples`` to ``max_samples`` of them, until more than
            a share ``alpha`` have a dependency at least that of their union.
        samples: Your own instead, each a list of row indices.
        rng: A seed or a NumPy ``Generator``.
        preserve: As in :func:`core`.
        max_length: Search[Counts] only for reducts of at most this many attributes.
        backend: ``"auto"``, ``"numpy"``, ``"cpu"`` or ``"cuda"``; by default, as configured.
    """
    decision, config = check_has_decision(table, "dynamic_reducts"), get_config(backend=backend)
    share = check_fraction("threshold", threshold, "above 0.5 and at most 1", 1, above=0.5)
    preserve, max_length = criteria.checked(preserve), check_max_length(max_length)
    if sampling not in tuple(SCHEMES):
        raise unknown_name_error("sampling scheme", sampling, SCHEMES)
    if samples is not None and sampling != "levels":
        raise InputError(f"samples and sampling={sampling!r} contradict each other. Give one.")
    sampling = sampling if samples is None else "given"
    for name in scheme:
        owners = [own for own, options in SCHEMES.items() if name in options]
        if not owners:
            raise unknown_name_error("option", name, SchemeOptions.__annotations__)
        if sampling not in owners:
            raise InputError(f"{name} is an option of sampling {owners[0]!r}, not of {sampling!r}.")
    if samples is None:
        family, stopped = _drawn(table, sampling, SCHEMES[sampling] | dict(scheme), rng, config)
    else:
        family, stopped = given_samples(table, samples), None

    from roughgpu.reducts.dynamic.quick import quick

    def job(loaded: Backend) -> "StableSets":
        return quick(loaded, family, share, preserve, max_length)

    found, name = dispatch.run(job, table.encoded, config, SEARCH_PASSES * len(family))
    members = bitsets.unpacked(found.sets, len(table.attributes))
    names = [names_at(table, np.flatnonzero(line)) for line in members]
    stability = dict(zip(names, (found.counts / len(family)).tolist(), strict=True))
    is_stable = bool((found.counts >= found.n_needed).all())
    ordinary = [own for own, holds in zip(names, found.is_ordinary, strict=True) if holds]
    core = {a for a, count in found.core_counts.items() if count >= found.n_needed}
    return DynamicReducts(
        stability=stability if is_stable else {},
        ordinary={own: stability[own] for own in ordinary if is_stable},
        closest={} if is_stable else stability,
        core=names_at(table, core),
        ordinary_core=names_at(table, core.intersection(found.core)),
        core_stability={
            table.attributes[a]: n / len(family) for a, n in sorted(found.core_counts.items())
        },
        threshold=float(share),
        sampling=sampling,
        n_samples=len(family),
        stopped=stopped,
        rates=sampling_rates(family, table.total_weight),
        max_length=max_length,
        decision=decision,
        preserve=preserve,
        backend=name,
        _samples=family,
        _input_rows=table.input_rows,
    )


def _drawn(
    table: DecisionTable, sampling: str, given: dict[str, Any], rng: Any, config: Config
) -> tuple[list[Sample], str | None]:
    """The samples of a scheme, and what stopped it if that varies."""
    sampler = Sampler(table, rng)
    if sampling == "stability":
        least = check_integer("min_samples", given["min_samples"], 1, limits.MAX_SAMPLES)
        greatest = check_integer("max_samples", given["max_samples"], least, limits.MAX_SAMPLES)
        alpha = check_fraction("alpha", given["alpha"], "a share from 0 to 1", 1)
        draw = sampler.restarting(
            partial(sampler.until_stable, alpha=alpha, min_samples=least, max_samples=greatest)
        )
        drawn, _ = dispatch.run(draw, table.encoded, config, passes=2 * least)
        return drawn
    levels = _levels(given["levels"])
    if sampling == "bound":
        count = bound_size(*(_open_share(name, given[name]) for name in ("confidence", "error")))
    else:
        count = len(levels) * check_integer("per_level", given["per_level"], 1, limits.MAX_SAMPLES)
    limits.check_samples(count)
    return sampler.by_levels(levels, count), None


def _levels(levels: Any) -> list[Fraction]:
    given = np.ravel(np.array(levels, object)).tolist()
    if not given:
        raise InputError("levels is empty. Give at least one share of the rows, such as 0.8.")
    return [
        check_fraction("A level", level, "a share above 0 and at most 1", 1, above=0)
        for level in given
    ]


def _open_share(name: str, number: Any) -> Fraction:
    return check_fraction(name, number, "a share above 0 and below 1", 1 - 1e-12, above=0)
