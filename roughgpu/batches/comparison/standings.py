"""How the methods stand by one measure: the figures, their ranks and the tests."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from roughgpu.utils.pickles import public


@public
class PairTest(NamedTuple):
    """Wilcoxon's signed-rank test of two methods in a :class:`Standings`.

    Attributes
    ----------
    method, other : str
        The two methods. The first has the better mean rank, or the same.
    wins, ties, losses : int
        The number of tables on which ``method`` is better than ``other``, equal, and worse.
    p_value : float or None
        The two-sided p-value, which is 1 if all tables are ties. With one table there is none.
    holm_p_value : float or None
        That after Holm's correction for all the pairs of this measure.
    is_significant : bool
        Whether ``holm_p_value`` is at most the level, as is Friedman's p-value if there is one.

    Examples
    --------
    >>> import pandas as pd, roughgpu as rg
    >>> frame = pd.DataFrame({"table": "my_data", "method": ["a", "b"], "size": [5, 3]})
    >>> (pair,) = rg.compare(frame)["size"].pairs
    >>> pair.method, pair.other, pair.wins
    ('b', 'a', 1)
    """

    method: str
    other: str
    wins: int
    ties: int
    losses: int
    p_value: float | None
    holm_p_value: float | None
    is_significant: bool


@public
class Standings(NamedTuple):
    """How the methods of a :class:`Comparison` stand by one measure.

    Attributes
    ----------
    figures : dict of str to dict of str to float
        The figures by table and then by method, without those that are missing. An accuracy is a
        fraction, and a time is in seconds.
    methods : tuple of str
        The methods that are ranked.
    baselines : tuple of str
        The columns that are shown but not ranked, such as ``"all attributes"``.
    tables : tuple of str
        The tables that have a figure for every method. The fields below are of these alone.
    means : dict of str to float
        The mean figure of each method and baseline.
    mean_ranks : dict of str to float
        The mean rank of each method. The best on a table has rank 1, and ties share their ranks.
    statistic, p_value : float or None
        Friedman's chi-square and its p-value. They are ``None`` with fewer than three methods or
        two tables, and if the methods tie on every table.
    pairs : tuple of PairTest
        The test of every two methods.

    Examples
    --------
    >>> import pandas as pd, roughgpu as rg
    >>> frame = pd.DataFrame({"table": "my_data", "method": ["a", "b"], "size": [5, 3]})
    >>> rg.compare(frame)["size"].mean_ranks
    {'a': 2.0, 'b': 1.0}
    """

    figures: Mapping[str, Mapping[str, float]]
    methods: tuple[str, ...]
    baselines: tuple[str, ...]
    tables: tuple[str, ...]
    means: Mapping[str, float]
    mean_ranks: Mapping[str, float]
    statistic: float | None
    p_value: float | None
    pairs: tuple[PairTest, ...]


def as_dict(standings: Standings) -> dict[str, Any]:
    fields = {k: list(v) if isinstance(v, tuple) else v for k, v in standings._asdict().items()}
    return fields | {"pairs": [pair._asdict() for pair in standings.pairs]}


def by_rank(standings: Standings) -> list[str]:
    return sorted(standings.mean_ranks, key=standings.mean_ranks.__getitem__)


def both_ways(standings: Standings) -> dict[tuple[str, str], PairTest]:
    """Each pair's test as either of its methods sees it."""
    mirrored = [
        pair._replace(method=pair.other, other=pair.method, wins=pair.losses, losses=pair.wins)
        for pair in standings.pairs
    ]
    return {(pair.method, pair.other): pair for pair in [*standings.pairs, *mirrored]}


def totals(standings: Standings, field: str) -> dict[str, int]:
    """Each method's ``wins``, ``ties`` or ``losses`` against all the others together."""
    counts = dict.fromkeys(standings.mean_ranks, 0)
    for pair in both_ways(standings).values():
        counts[pair.method] += getattr(pair, field)
    return counts


def columns_of(every: Collection[Standings]) -> list[str]:
    """The baselines and then the methods of several standings, in the order of the fullest."""
    fullest_first = sorted(every, key=lambda standings: -len(standings.methods))
    baselines = [name for standings in fullest_first for name in standings.baselines]
    methods = [name for standings in fullest_first for name in standings.methods]
    return list(dict.fromkeys([*baselines, *methods]))
