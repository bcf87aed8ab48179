"""``rank_attributes``: checks its arguments, scores each attribute, and sorts the scores."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from roughgpu.association.items import item_label
from roughgpu.backends import dispatch
from roughgpu.backends.config import BackendName, get_config
from roughgpu.backends.costs import Work
from roughgpu.errors import check_integer
from roughgpu.ranking import cmim, measures
from roughgpu.ranking.contingencies import contingencies, contingencies_room
from roughgpu.ranking.relieff import relieff, relieff_room
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.thresholds import check_min_confidence, check_min_count
from roughgpu.tables.validation import check_has_decision, check_rng
from roughgpu.utils import limits
from roughgpu.utils.choices import check_options, without_none
from roughgpu_kernels.interface import Backend, LocalCounts
from roughgpu_kernels.table import COUNT, HostArray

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


class Ranks(NamedTuple):
    """Each array has an entry for each attribute."""

    scores: HostArray
    keys: tuple[HostArray, ...]
    """What the attributes are sorted by, the first before the others. Larger is better."""
    rules: HostArray | None = None
    """Under ``association``, an array of ``measures.RULE``."""


Job: TypeAlias = Callable[[LocalCounts], Ranks]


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
    work = Work(room=contingencies_room(table.encoded))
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
    config = get_config(backend=backend)
    ranks, used = dispatch.run_local(job, table.encoded, config, work)
    if method == "cmim" and n_attributes is None and np.isnan(ranks.scores).any():
        warnings.warn(_unranked_message(len(ranks.scores)), stacklevel=2)

    earliness = -np.arange(len(ranks.scores))
    order, names = np.lexsort([earliness, *ranks.keys[::-1]])[::-1], table.attributes
    index = pd.Index([names[a] for a in order.tolist()], name="attribute")
    ranking = pd.Series(ranks.scores[order], index, float, method)
    if details:
        ranking = ranking.to_frame("score")
    if details and ranks.rules is not None:
        rules = list(map(partial(_described, table), index, ranks.rules[order].tolist()))
        ranking = ranking.join(pd.DataFrame(rules, index, RULE_COLUMNS))
    ranking.attrs["backend"] = used
    return ranking


def _by_association(
    table: DecisionTable, min_support: Any, min_count: Any, min_confidence: Any
) -> Job:
    has_floor = min_support is not None or min_count is not None
    min_rows = check_min_count(min_support, min_count, table.total_weight) if has_floor else 1
    confidence = check_min_confidence(0 if min_confidence is None else min_confidence)
    n_known = np.array([domain.n_known for domain in table.domains.values()])

    def job(loaded: LocalCounts) -> Ranks:
        rules, entropies = (
            np.empty(len(loaded.sizes), measures.RULE),
            np.empty(len(loaded.sizes), COUNT),
        )
        for tables in contingencies(loaded):
            batch = tables.attributes
            rules[batch] = measures.best_rules(tables, n_known[batch], min_rows, confidence)
            entropies[batch] = measures.class_entropy(tables)
        leverages, n_pairs = rules["leverage"], table.total_weight**2
        scores = np.array([leverage / n_pairs for leverage in leverages.tolist()])
        scores[leverages == measures.NO_RULE] = np.nan
        return Ranks(scores, (leverages, rules["confidence"], -entropies), rules)

    return job


def _described(table: DecisionTable, name: str, rule: tuple[int, ...]) -> tuple[Any, ...]:
    """The ``RULE_COLUMNS`` of an attribute's ``measures.RULE``."""
    leverage, _, label, code, rows, of_class, of_value = rule
    if leverage == measures.NO_RULE:
        return (None,) * len(RULE_COLUMNS)
    antecedent = item_label(str(table.decision), table.classes[label])
    consequent, n = item_label(name, table.domains[name].values[code]), table.total_weight
    return antecedent, consequent, rows, rows / n, rows / of_class, rows * n / (of_class * of_value)


def _by_measure(method: str, loaded: LocalCounts) -> Ranks:
    values, exact = np.empty(len(loaded.sizes)), dict[int, Any]()
    entropies = np.zeros(len(loaded.sizes), COUNT)
    for tables in contingencies(loaded):
        values[tables.attributes], keys = MEASURES[method](tables)
        exact.update(zip(tables.attributes.tolist(), keys, strict=True))
        if method != "info_gain":
            entropies[tables.attributes] = measures.class_entropy(tables)
    tied: dict[Any, float] = {}  # scores that are equal but for rounding get one value
    scores = np.array([tied.setdefault(exact[a], value) for a, value in enumerate(values.tolist())])
    return Ranks(scores, (scores, -entropies))


def _by_relieff(table: DecisionTable, neighbours: Any, sample: Any, rng: Any) -> Job:
    neighbours = 10 if neighbours is None else neighbours
    k = check_integer("neighbours", neighbours, 1, limits.MAX_NEIGHBOURS)
    sample = sample if sample is None else check_integer("sample", sample, 1, limits.MAX_ROWS)
    rng, drawn = check_rng(rng), None
    if sample is not None and sample < table.total_weight:
        drawn = rng.choice(table.total_weight, sample, replace=False, shuffle=False)

    def job(loaded: LocalCounts) -> Ranks:
        assert isinstance(loaded, Backend)  # since its work has pairs
        scores, entropies = relieff(loaded, k, drawn), np.empty(len(loaded.sizes), COUNT)
        for tables in contingencies(loaded):
            entropies[tables.attributes] = measures.class_entropy(tables)
        return Ranks(scores, (scores, -entropies))

    return job


def _n_chosen(n_attributes: Any) -> int:
    if n_attributes is None:
        return cmim.DEFAULT_CHOICES
    return check_integer("n_attributes", n_attributes, 1, limits.MAX_ATTRIBUTES)


def _by_cmim(n_chosen: int, loaded: LocalCounts) -> Ranks:
    scores, gains = cmim.cmim(loaded, n_chosen)
    return Ranks(scores, (np.nan_to_num(scores, nan=-np.inf), gains))


def _unranked_message(n_attributes: int) -> str:
    return (
        f"CMIM ranked the best {cmim.DEFAULT_CHOICES:,} of {n_attributes:,} attributes. The others "
        "follow by information gain, without a score. To rank another number, pass n_attributes "
        "(--n-attributes). The time grows with its square."
    )
