"""``rank_attributes``: checks its arguments, scores each attribute, and sorts the scores."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from roughgpu.association.items import item_label
from roughgpu.backends import dispatch
from roughgpu.backends.config import BackendName, get_config
from roughgpu.backends.costs import Work
from roughgpu.errors import check_integer
from roughgpu.ranking import cmim, measures
from roughgpu.ranking.relieff import relieff, relieff_room
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.thresholds import check_min_confidence, check_min_count
from roughgpu.tables.validation import check_has_decision, check_rng
from roughgpu.utils import limits
from roughgpu.utils.choices import check_options, without_none
from roughgpu_kernels.interface import Backend, LocalCounts

if TYPE_CHECKING:
    import pandas as pd

RankerName: TypeAlias = Literal["association", "info_gain", "gain_ratio", "gini", "relieff", "cmim"]
MEASURES = {
    "info_gain": measures.info_gain,
    "gain_ratio": measures.gain_ratio,
    "gini": measures.gini,
}
OPTIONS = {
    "association": ("min_support", "min_count", "min_confidence"),
    **dict.fromkeys(MEASURES, ()),
    "relieff": ("neighbours", "sample"),
    "cmim": ("n_attributes",),
}
"""Each method, with the options that it takes."""
RULE_COLUMNS = ("antecedent", "consequent", "count", "support", "confidence", "lift")


class Rank(NamedTuple):
    key: tuple[Any, ...]
    """What the attributes are sorted by. Larger is better."""
    score: float
    rule: tuple[Any, ...] = ()
    tie_break: int = 0
    """What decides between equal keys. Larger is better."""


def rank_attributes(
    table: DecisionTable,
    method: RankerName = "association",
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    min_confidence: float | None = None,
    neighbours: int | None = None,
    sample: int | None = None,
    n_attributes: int | None = None,
    rng: Any = 0,
    details: bool = False,
    backend: BackendName | None = None,
) -> "pd.Series | pd.DataFrame":
    """Rank the attributes by what each says of the decision.

    Parameters
    ----------
    table : DecisionTable
        A table with a decision.
    method : {"association", "info_gain", "gain_ratio", "gini", "relieff", "cmim"}
        The score. Under ``"association"``, the default, it is the leverage of the attribute's best
        rule from a class to one of its values. ``"relieff"`` [1]_ alone sees attributes that only
        matter together, and takes time that grows with the square of the rows. ``"cmim"`` [2]_
        alone sees redundancy: its score is the least that the attribute says of the class, in
        bits, by itself or given any one attribute that ranks above it.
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
    n_attributes : int, optional
        For ``"cmim"``, how many attributes to rank. Time grows with its square. The others follow
        with the score NaN. By default it is 1,000, with a warning if that leaves any unranked.
    rng : int or numpy.random.Generator, default 0
        The seed of ReliefF's sample.
    details : bool, default False
        Whether to return a frame, with the ``score`` and, for ``"association"``, the rule.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        The scores by attribute, the best first. Ties go to the higher information gain, and then
        to the earlier column. Under ``"association"``, the higher confidence comes before those.

    References
    ----------
    .. [1] Igor Kononenko, "Estimating attributes: analysis and extensions of RELIEF".
    .. [2] François Fleuret, "Fast Binary Feature Selection with Conditional Mutual Information".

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
    counts = {"neighbours": neighbours, "sample": sample, "n_attributes": n_attributes}
    options = without_none(floors | counts)
    check_options("method", method, options, OPTIONS)
    work = Work(room=measures.contingencies_room(table.encoded))
    if method == "association":
        job = _by_association(table, min_support, min_count, min_confidence)
    elif method == "relieff":
        job = _by_relieff(table, neighbours, sample, rng)
        n_pairs = min(sample or table.n_rows, table.n_rows) * table.n_rows
        work = Work(pairs=n_pairs, room=work.room + relieff_room(table.encoded))
    elif method == "cmim":
        n_chosen = min(_n_chosen(n_attributes), len(table.attributes))
        job, passes = partial(_by_cmim, n_chosen), cmim.cmim_passes(table.encoded, n_chosen)
        work = Work(passes, room=work.room, is_serial=table.n_rows < cmim.SHORT_ROWS)
    else:
        job = partial(_by_measure, method)
    if method not in ("info_gain", "cmim"):  # these two have the gains already
        job = partial(_with_ties_broken, job)
    config = get_config(backend=backend)
    ranks, used = dispatch.run_local(job, table.encoded, config, work)
    if method == "cmim" and n_attributes is None and not all(rank.key for rank in ranks):
        warnings.warn(_unranked_message(len(ranks)), stacklevel=2)

    keys = [(rank.key, rank.tie_break) for rank in ranks]
    order = sorted(range(len(ranks)), key=keys.__getitem__, reverse=True)
    index = pd.Index([table.attributes[a] for a in order], name="attribute")
    ranking = pd.Series([ranks[a].score for a in order], index, float, method)
    if details:
        names = RULE_COLUMNS if method == "association" else ()
        rules = [ranks[a].rule or (None,) * len(names) for a in order]
        ranking = ranking.to_frame("score").join(pd.DataFrame(rules, index, names))
    ranking.attrs["backend"] = used
    return ranking


def _with_ties_broken(
    job: Callable[[LocalCounts], Sequence[Rank]], loaded: LocalCounts
) -> Sequence[Rank]:
    """The ranks of a job, with information gain to decide between those that are equal."""
    ranks = list(job(loaded))
    n_equal = Counter(rank.key for rank in ranks)
    tied = [a for a, rank in enumerate(ranks) if n_equal[rank.key] > 1]
    for a, contingency in zip(tied, measures.contingencies(loaded, tied), strict=True):
        ranks[a] = ranks[a]._replace(tie_break=-measures.class_entropy(contingency))
    return ranks


def _by_association(
    table: DecisionTable, min_support: Any, min_count: Any, min_confidence: Any
) -> Callable[[LocalCounts], Sequence[Rank]]:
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
        whole_leverage = int(best.leverage * table.total_weight**2)  # which sorts more quickly
        return Rank((whole_leverage, best.confidence), float(best.leverage), rule)

    def job(loaded: LocalCounts) -> Sequence[Rank]:
        contingencies = measures.contingencies(loaded, loaded.all_attributes)
        return list(map(rank, table.attributes, contingencies))

    return job


def _by_measure(method: str, loaded: LocalCounts) -> Sequence[Rank]:
    tied: dict[Any, float] = {}  # scores that are equal but for rounding get one value
    scores = map(MEASURES[method], measures.contingencies(loaded, loaded.all_attributes))
    values = (tied.setdefault(score.exact, score.value) for score in scores)
    return [Rank((value,), value) for value in values]


def _by_relieff(
    table: DecisionTable, neighbours: Any, sample: Any, rng: Any
) -> Callable[[LocalCounts], Sequence[Rank]]:
    neighbours = 10 if neighbours is None else neighbours
    k = check_integer("neighbours", neighbours, 1, limits.MAX_NEIGHBOURS)
    sample = sample if sample is None else check_integer("sample", sample, 1, limits.MAX_ROWS)
    rng, drawn = check_rng(rng), None
    if sample is not None and sample < table.total_weight:
        drawn = rng.choice(table.total_weight, sample, replace=False, shuffle=False)

    def job(loaded: LocalCounts) -> Sequence[Rank]:
        assert isinstance(loaded, Backend)  # since its work has pairs
        return [Rank((score,), score) for score in relieff(loaded, k, drawn).tolist()]

    return job


def _n_chosen(n_attributes: Any) -> int:
    if n_attributes is None:
        return cmim.DEFAULT_CHOICES
    return check_integer("n_attributes", n_attributes, 1, limits.MAX_ATTRIBUTES)


def _by_cmim(n_chosen: int, loaded: LocalCounts) -> Sequence[Rank]:
    scores, gains = cmim.cmim(loaded, n_chosen)
    return [
        Rank(() if math.isnan(score) else (score,), score, tie_break=gain)
        for score, gain in zip(scores.tolist(), gains.tolist(), strict=True)
    ]


def _unranked_message(n_attributes: int) -> str:
    return (
        f"CMIM ranked the best {cmim.DEFAULT_CHOICES:,} of {n_attributes:,} attributes. The others "
        "follow by information gain, without a score. To rank another number, pass n_attributes "
        "(--n-attributes). The time grows with its square."
    )
