"""``dynamic_reducts``: checks its arguments, draws the samples, and names what was found."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import BackendName, Config, get_config
from roughgpu.backends.costs import Work
from roughgpu.errors import InputError, check_choice, check_integer
from roughgpu.reducts.criteria import Preserve, check_preserve
from roughgpu.reducts.dynamic.results import DynamicReducts, sampling_rates
from roughgpu.reducts.dynamic.sampling import Sample, Sampler, bound_size, given_samples
from roughgpu.reducts.enumeration.api import ADVICE, search_work
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import (
    check_fraction,
    check_has_decision,
    check_max_length,
    names_at,
)
from roughgpu.utils import limits
from roughgpu.utils.choices import check_options
from roughgpu.utils.deadline import Deadline
from roughgpu_kernels.common import bitsets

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
    sampling: Literal["levels", "bound", "stability"] = "levels",
    samples: Iterable[Any] | None = None,
    rng: Any = 0,
    preserve: Preserve = "discernibility",
    max_length: int | None = None,
    time_limit: float | None = None,
    backend: BackendName | None = None,
    **scheme: Unpack[SchemeOptions],
) -> DynamicReducts:
    """Find the sets of attributes that are reducts of most samples of the rows.

    Such a set depends less on any one row than a reduct of the whole table does [1]_.

    Parameters
    ----------
    table : DecisionTable
        A table with a decision. To search among some attributes, pass ``table.select(names)``.
    threshold : float, default 0.7
        The minimum fraction of the samples of which a set is a reduct, above 0.5 and up to 1.
    sampling : {"levels", "bound", "stability"}, default "levels"
        How to draw the samples. See ``**scheme``.
    samples : iterable of array-like, optional
        Your own samples instead. Each is a list of row indices, or a truth value for each row.
    rng : int or numpy.random.Generator, default 0
        The seed of the samples.
    preserve : {"discernibility", "entropy", "decision", "positive"}, default "discernibility"
        What a reduct preserves, as in :func:`core`.
    max_length : int, optional
        Search only for reducts of at most this many attributes.
    time_limit : float, optional
        After this many seconds, or on Ctrl-C, test the candidates so far for a moment more,
        and return those that prove stable, with ``complete`` false and an
        :class:`IncompleteWarning`.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.
    **scheme
        The options of the way of sampling, with their defaults in brackets.

        - ``"levels"`` draws ``per_level`` (10) samples at each of the ``levels`` (0.5, 0.6, 0.7,
          0.8 and 0.9), which are fractions of the rows.
        - ``"bound"`` draws enough samples at those ``levels`` to estimate a stability to within
          ``error`` (0.1) with ``confidence`` (0.95).
        - ``"stability"`` draws from ``min_samples`` (10) to ``max_samples`` (200) samples of any
          size, until more than a fraction ``alpha`` (0.9) of them have a dependency at least as
          high as that of their union.

    Returns
    -------
    DynamicReducts
        The sets that reach the threshold, each with its stability, and the dynamic core.

    References
    ----------
    .. [1] Yizhou Chen and Jiayang Wang, "Optimization Analysis on Dynamic Reduction Algorithm".

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0], [1, 0], [0, 0], [1, 0], [0, 1]]
    >>> table = rg.DecisionTable.from_arrays(X, ["p", "q", "p", "q", "q"])
    >>> rg.dynamic_reducts(table, samples=[[0, 1], [2, 3], [0, 3], [0, 1, 4]]).stability
    {('x0',): 0.75}
    """
    decision, config = check_has_decision(table, "dynamic_reducts"), get_config(backend=backend)
    fraction = check_fraction("threshold", threshold, "above 0.5 and at most 1", 1, above=0.5)
    criterion, max_length = check_preserve(preserve), check_max_length(max_length)
    deadline = Deadline(time_limit, ADVICE)
    check_choice("sampling scheme", sampling, SCHEMES)
    if samples is not None and sampling != "levels":
        raise InputError(f"samples and sampling={sampling!r} contradict each other. Give one.")
    scheme_name = sampling if samples is None else "given"
    check_options("sampling", scheme_name, scheme, SCHEMES | {"given": {}})
    if samples is None:
        family, stopped = _drawn(table, sampling, SCHEMES[sampling] | dict(scheme), rng, config)
    else:
        family, stopped = given_samples(table, samples), None

    from roughgpu.reducts.dynamic.quick import stable_sets  # which imports Numba

    job = partial(stable_sets, family, fraction, criterion, max_length, deadline)
    work = search_work(table.encoded, len(family))
    stable, backend_used = dispatch.run(job, table.encoded, config, work)
    deadline.warn_if_stopped("There may be more dynamic reducts, and the core is not known.")
    members = bitsets.unpacked(stable.sets, len(table.attributes))
    sets = [names_at(table, np.flatnonzero(row)) for row in members]
    stability = dict(zip(sets, (stable.counts / len(family)).tolist(), strict=True))
    is_stable = bool((stable.counts >= stable.n_needed).all())
    ordinary = [names for names, holds in zip(sets, stable.is_ordinary, strict=True) if holds]
    core = {a for a, count in stable.core_counts.items() if count >= stable.n_needed}
    return DynamicReducts(
        stability=stability if is_stable else {},
        ordinary={names: stability[names] for names in ordinary if is_stable},
        closest={} if is_stable else stability,
        core=names_at(table, core),
        ordinary_core=names_at(table, core.intersection(stable.core)),
        core_stability={
            table.attributes[a]: n / len(family) for a, n in sorted(stable.core_counts.items())
        },
        threshold=float(fraction),
        sampling=scheme_name,
        n_samples=len(family),
        stopped=stopped,
        rates=sampling_rates(family, table.total_weight),
        max_length=max_length,
        decision=decision,
        preserve=preserve,
        backend=backend_used,
        complete=deadline.is_complete,
        _samples=family,
        _input_rows=table.input_rows,
    )


def _drawn(
    table: DecisionTable, sampling: str, scheme: dict[str, Any], rng: Any, config: Config
) -> tuple[list[Sample], str | None]:
    """The samples of a scheme and, for ``stability``, the condition that stopped the drawing."""
    sampler = Sampler(table, rng)

    def count(name: str, minimum: int = 1) -> int:
        return check_integer(name, scheme[name], minimum, limits.MAX_SAMPLES)

    def probability(name: str) -> Fraction:
        return check_fraction(name, scheme[name], "a fraction above 0 and below 1", 1 - 1e-12, 0)

    if sampling == "stability":
        min_samples = count("min_samples")
        max_samples = count("max_samples", min_samples)
        alpha = check_fraction("alpha", scheme["alpha"], "a fraction from 0 to 1", 1)
        draw = partial(
            sampler.until_stable, alpha=alpha, min_samples=min_samples, max_samples=max_samples
        )
        return dispatch.run(draw, table.encoded, config, Work(2 * min_samples))[0]
    levels = _levels(scheme["levels"])
    if sampling == "bound":
        n_samples = bound_size(probability("confidence"), probability("error"))
    else:
        n_samples = len(levels) * count("per_level")
    limits.check_samples(n_samples)
    return sampler.by_levels(levels, n_samples), None


def _levels(raw: Any) -> list[Fraction]:
    if not (levels := np.ravel(np.array(raw, object)).tolist()):
        raise InputError("levels is empty. Give at least one fraction of the rows, such as 0.8.")
    meaning = "a fraction above 0 and at most 1"
    return [check_fraction("A level", level, meaning, 1, above=0) for level in levels]
