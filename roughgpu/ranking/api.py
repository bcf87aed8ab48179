"""``rank_attributes``: checks its arguments, scores each attribute, and sorts the scores."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from roughgpu.association.items import item_label
from roughgpu.backends import dispatch
from roughgpu.backends.config import BackendName, get_config
from roughgpu.errors import check_integer
from roughgpu.ranking import measures
from roughgpu.ranking.relieff import relieff, relieff_room
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.thresholds import check_min_confidence, check_min_count
from roughgpu.tables.validation import check_has_decision, check_rng
from roughgpu.utils import limits
from roughgpu.utils.choices import check_options, without_none
from roughgpu_kernels.interface import Backend

if TYPE_CHECKING:
    import pandas as pd

RankerName: TypeAlias = Literal["association", "info_gain", "gain_ratio", "gini", "relieff"]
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
"""Each method, with the options that it takes."""
RULE_COLUMNS = ("antecedent", "consequent", "count", "support", "confidence", "lift")


class Rank(NamedTuple):
    key: tuple[Any, ...]
    """What the attributes are sorted by. Larger is better."""
    score: float
    rule: tuple[Any, ...] = ()


def rank_attributes(
    table: DecisionTable,
    method: RankerName = "association",
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    min_confidence: float | None = None,
    neighbours: int | None = None,
    sample: int | None = None,
    rng: Any = 0,
    details: bool = False,
    backend: BackendName | None = None,
) -> "pd.Series | pd.DataFrame":
    """Rank the attributes by what each says of the decision.

    Parameters
    ----------
    table : DecisionTable
        A table with a decision.
    method : {"association", "info_gain", "gain_ratio", "gini", "relieff"}, default "association"
        The score. Under ``"association"`` it is the leverage of the attribute's best rule from a
        class to one of its values. ``"relieff"`` [1]_ alone sees attributes that only matter
        together, and takes time that grows with the square of the rows.
    min_support : float, optional
        For ``"association"``, the minimum fraction of the rows that a rule holds in. An attribute
        without a rule ranks last, and its score is NaN.
    min_count : int, optional
        The minimum number of rows, in place of ``min_support``.
    min_confidence : float, optional
        For ``"association"``, the minimum confidence of a rule.
    neighbours : int, optional
        For ``"relieff"``, how many neighbours to take in each class; 10 by default.
    sample : int, optional
        For ``"relieff"``, how many rows to draw and seek the neighbours of; by default all.
    rng : int or numpy.random.Generator, default 0
        The seed of that sample.
    details : bool, default False
        Whether to return a frame, with the ``score`` and, for ``"association"``, the rule.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        The scores by attribute, the best first. Ties go to the earlier column.

    References
    ----------
    .. [1] Igor Kononenko, "Estimating attributes: analysis and extensions of RELIEF".

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> table = rg.DecisionTable.from_arrays(X, ["no", "yes", "no", "yes"])
    >>> rg.rank_attributes(table, "info_gain").to_dict()
    {'x1': 1.0, 'x0': 0.0}
    """
    import pandas as pd

    check_has_decision(table, "rank_attributes")
    floors = {"min_support": min_support, "min_count": min_count, "min_confidence": min_confidence}
    options = without_none({**floors, "neighbours": neighbours, "sample": sample})
    check_options("method", method, options, OPTIONS)
    passes, room = 1, measures.contingencies_room(table.encoded)
    if method == "association":
        job = _by_association(table, min_support, min_count, min_confidence)
    elif method == "relieff":
        job, room = _by_relieff(table, neighbours, sample, rng), relieff_room(table.encoded)
        passes = min(sample or table.n_rows, table.n_rows) // 5 + 1
    else:
        job = partial(_by_measure, method)
    ranks, used = dispatch.run(job, table.encoded, get_config(backend=backend), passes, room=room)

    order = sorted(range(len(ranks)), key=lambda a: ranks[a].key, reverse=True)
    index = pd.Index([table.attributes[a] for a in order], name="attribute")
    ranking = pd.Series([ranks[a].score for a in order], index, float, method)
    if details:
        names = RULE_COLUMNS if method == "association" else ()
        rules = [ranks[a].rule or (None,) * len(names) for a in order]
        ranking = ranking.to_frame("score").join(pd.DataFrame(rules, index, names))
    ranking.attrs["backend"] = used
    return ranking


def _by_association(
    table: DecisionTable, min_support: Any, min_count: Any, min_confidence: Any
) -> Callable[[Backend], Sequence[Rank]]:
    has_floor = min_support is not None or min_count is not None
    min_rows = check_min_count(min_support, min_count, table.total_weight) if has_floor else 1
    confidence = check_min_confidence(0 if min_confidence is None else min_confidence)

    def rank(name: str, contingency: measures.Contingency) -> Rank:
        domain = table.domains[name]
        best = measures.best_rule(contingency, domain.n_known, min_rows, confidence)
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


def _by_measure(method: str, loaded: Backend) -> Sequence[Rank]:
    tied: dict[Any, float] = {}  # scores that are equal but for rounding get one value
    scores = map(MEASURES[method], measures.contingencies(loaded))
    values = (tied.setdefault(score.exact, score.value) for score in scores)
    return [Rank((value,), value) for value in values]


def _by_relieff(
    table: DecisionTable, neighbours: Any, sample: Any, rng: Any
) -> Callable[[Backend], Sequence[Rank]]:
    neighbours = 10 if neighbours is None else neighbours
    k = check_integer("neighbours", neighbours, 1, limits.MAX_NEIGHBOURS)
    sample = sample if sample is None else check_integer("sample", sample, 1, limits.MAX_ROWS)
    rng, drawn = check_rng(rng), None
    if sample is not None and sample < table.total_weight:
        drawn = rng.choice(table.total_weight, sample, replace=False, shuffle=False)
    return lambda loaded: [Rank((score,), score) for score in relieff(loaded, k, drawn).tolist()]
