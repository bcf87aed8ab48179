"""``rank_attributes``."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from roughgpu.association.items import item_label
from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.errors import InputError, check_integer, unknown_name_error
from roughgpu.ranking import measures
from roughgpu.ranking.relieff import relieff, relieff_room
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.thresholds import check_min_confidence, check_min_count
from roughgpu.tables.validation import check_has_decision, check_rng
from roughgpu.utils import limits
from roughgpu_kernels.interface import Backend

if TYPE_CHECKING:
    import pandas as pd

MEASURES = {
    "info_gain": measures.info_gain,
    "gain_ratio": measures.gain_ratio,
    "gini": measures.gini,
}
OPTIONS = {
    "association": ("min_support", "min_count", "min_confidence"),
    **dict.fromkeys(MEASURES, ()),
    "relieff": ("neighbours", "sample"),
}
RULE_COLUMNS = ("antecedent", "consequent", "count", "support", "confidence", "lift")


class Rank(NamedTuple):
    key: tuple[Any, ...]
    """Larger is better."""
    score: float
    rule: tuple[Any, ...] = ()


def rank_attributes(
    table: DecisionTable,
    method: str = "association",
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    min_confidence: float | None = None,
    neighbours: int | None = None,
    sample: int | None = None,
    rng: Any = 0,
    details: bool = False,
    backend: str | None = None,
) -> "pd.Series | pd.DataFrame":
    """The score of each attribute by its name, the best first. Ties go to the earlier column.

    Args:
        table: A table with a decision.
        method: ``"association"``, ``"info_gain"``, ``"gain_ratio"``, ``"gini"`` or ``"relieff"``.
        min_support: For ``association``, the least support of a rule; by default none. An
            attribute without a rule ranks last, and its score is NaN.
        min_count: That as a number of rows.
        min_confidence: Likewise, the least confidence.
        neighbours: For ``relieff``, how many in each class; 10 by default.
        sample: For ``relieff``, how many rows to draw and seek the neighbours of; by default all.
        rng: A seed or a NumPy ``Generator``, for that sample.
        details: Give a frame, with the ``score`` and, for ``association``, the rule behind it.
        backend: ``"auto"``, ``"numpy"``, ``"cpu"`` or ``"cuda"``; by default, as configured.
    """
    import pandas as pd

    check_has_decision(table, "rank_attributes")
    _check_options(
        method,
        min_support=min_support,
        min_count=min_count,
        min_confidence=min_confidence,
        neighbours=neighbours,
        sample=sample,
    )
    passes, room = 1, measures.contingencies_room(table.encoded)
    if method == "association":
        job = _by_association(table, min_support, min_count, min_confidence)
    elif method == "relieff":
        job, room = _by_relieff(table, neighbours, sample, rng), relieff_room(table.encoded)
        passes = min(sample or table.n_rows, table.n_rows) // 5 + 1
    else:
        job = _by_measure(MEASURES[method])
    ranks, used = dispatch.run(job, table.encoded, get_config(backend=backend), passes, room=room)

    order = sorted(range(len(ranks)), key=lambda a: ranks[a].key, reverse=True)
    index = pd.Index([table.attributes[a] for a in order], name="attribute")
    found = pd.Series([ranks[a].score for a in order], index, float, method)
    if details:
        names = RULE_COLUMNS if method == "association" else ()
        rules = [ranks[a].rule or (None,) * len(names) for a in order]
        found = found.to_frame("score").join(pd.DataFrame(rules, index, names))
    found.attrs["backend"] = used
    return found


def _check_options(method: str, **given: Any) -> None:
    if method not in tuple(OPTIONS):
        raise unknown_name_error("method", method, OPTIONS)
    for name, value in given.items():
        if value is not None and name not in OPTIONS[method]:
            owner = next(own for own, names in OPTIONS.items() if name in names)
            raise InputError(f"{name} is an option of method {owner!r}, not of {method!r}.")


def _by_association(
    table: DecisionTable, min_support: Any, min_count: Any, min_confidence: Any
) -> Callable[[Backend], Sequence[Rank]]:
    has_floor = min_support is not None or min_count is not None
    least = check_min_count(min_support, min_count, table.total_weight) if has_floor else 1
    confidence = check_min_confidence(0 if min_confidence is None else min_confidence)

    def rank(name: str, cells: measures.Contingency) -> Rank:
        domain = table.domains[name]
        best = measures.best_rule(cells, len(domain.values) - domain.has_missing, least, confidence)
        if best is None:
            return Rank((), np.nan)
        rule = (
            item_label(str(table.decision), table.classes[best.class_number]),
            item_label(name, domain.values[best.code]),
            best.rows,
            best.rows / table.total_weight,
            float(best.confidence),
            best.lift,
        )
        return Rank((best.leverage, best.confidence), float(best.leverage), rule)

    return lambda loaded: list(map(rank, table.attributes, measures.contingencies(loaded)))


def _by_measure(
    measure: Callable[[measures.Contingency], measures.MeasureScore],
) -> Callable[[Backend], Sequence[Rank]]:
    def job(loaded: Backend) -> list[Rank]:
        tied: dict[Any, float] = {}  # scores that are equal but for rounding get one value
        scores = map(measure, measures.contingencies(loaded))
        return [Rank((own,), own) for own in (tied.setdefault(s.exact, s.value) for s in scores)]

    return job


def _by_relieff(
    table: DecisionTable, neighbours: Any, sample: Any, rng: Any
) -> Callable[[Backend], Sequence[Rank]]:
    k = check_integer(
        "neighbours", 10 if neighbours is None else neighbours, 1, limits.MAX_NEIGHBOURS
    )
    sample = sample if sample is None else check_integer("sample", sample, 1, limits.MAX_ROWS)
    rng, drawn = check_rng(rng), None
    if sample is not None and sample < table.total_weight:
        drawn = rng.choice(table.total_weight, sample, replace=False, shuffle=False)
    return lambda loaded: [Rank((own,), own) for own in relieff(loaded, k, drawn).tolist()]
