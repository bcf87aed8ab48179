"""``bireducts``: checks its arguments, runs the search, and names what was found."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from roughgpu.backends import choice, dispatch
from roughgpu.backends.config import BackendName, Config, get_config
from roughgpu.errors import check_integer
from roughgpu.reducts.bireducts.results import Bireduct, Bireducts, RowPlaces
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import check_fraction, check_has_decision, check_rng
from roughgpu.utils import limits

if TYPE_CHECKING:
    from roughgpu.reducts.bireducts.search import Distinct, Members

EPSILON = 0.1
MAX_BIREDUCTS = 100_000


def bireducts(
    table: DecisionTable,
    n: int = 100,
    *,
    rng: Any = 0,
    epsilon: float = EPSILON,
    candidates: int | None = None,
    backend: BackendName | None = None,
) -> Bireducts:
    """Draw an ensemble of decision bireducts, and rate the attributes by it.

    A bireduct is some attributes and some rows [1]_. The attributes discern all those rows that
    differ in class, no attribute can go, and no row can be added.

    Parameters
    ----------
    table : DecisionTable
        A table with a decision.
    n : int, default 100
        How many bireducts to draw. Each is drawn by itself, so some may be equal.
    rng : int or numpy.random.Generator, default 0
        The seed.
    epsilon : float, default 0.1
        A bireduct takes no more attributes once only this fraction of the table's Gini impurity is
        left. A larger one gives fewer attributes and fewer rows.
    candidates : int, optional
        Each attribute is the best of so many random ones, or of more if none of those does better
        than chance. Fewer give a more varied ensemble. The default is half the square root of the
        number of attributes, and at least 2.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to find the repeated rows. The search itself runs on the host's threads.

    Returns
    -------
    Bireducts
        A sequence of :class:`Bireduct`, with the ``importance`` of each attribute.

    References
    ----------
    .. [1] Dominik Ślęzak and Andrzej Janusz, "Ensembles of Bireducts: Towards Robust
       Classification and Simple Representation".

    Examples
    --------
    >>> import roughgpu as rg
    >>> X, y = [[0, 7], [0, 7], [0, 7], [1, 7]], ["no", "no", "yes", "yes"]
    >>> first = rg.bireducts(rg.DecisionTable.from_arrays(X, y))[0]
    >>> first.attributes, first.rows.tolist()
    (('x0',), [0, 1, 3])
    """
    return draw(table, n, rng, epsilon, candidates, get_config(backend=backend))[0]


def draw(
    table: DecisionTable, n: int, rng: Any, epsilon: float, candidates: int | None, config: Config
) -> tuple[Bireducts, "Distinct", "Members"]:
    """The ensemble, with the rows and the positions from which a classifier makes its trees."""
    decision, generator = check_has_decision(table, "bireducts"), check_rng(rng)
    n = check_integer("The number of bireducts", n, 1, MAX_BIREDUCTS)
    epsilon = float(check_fraction("epsilon", epsilon, "a fraction from 0 to 1, such as 0.1", 1))
    if candidates is None:
        candidates = max(round(math.sqrt(len(table.attributes)) / 2), 2)
    candidates = check_integer("candidates", candidates, 1, limits.MAX_ATTRIBUTES)

    from roughgpu.reducts.bireducts import search  # which imports Numba

    job = partial(search.distinct_rows, weights_are_counts=table.weights_are_counts)
    distinct, backend = dispatch.run(job, table.encoded, config)
    members = search.find(distinct, n, generator, candidates, epsilon, choice.cpu_threads(config))
    ensemble = Bireducts(
        decision=decision,
        epsilon=epsilon,
        candidates=candidates,
        backend=backend,
        _members=_named(table, members, RowPlaces(distinct.places, table.input_rows)),
        _importance=_importance(table, members),
    )
    return ensemble, distinct, members


def _named(table: DecisionTable, members: "Members", places: RowPlaces) -> tuple[Bireduct, ...]:
    names, coverages = table.attributes, (members.weights / table.total_weight).tolist()
    in_order = np.sort(members.chosen[:, (members.chosen >= 0).any(axis=0)]).tolist()
    attributes = (tuple([names[a] for a in positions if a >= 0]) for positions in in_order)
    columns = zip(attributes, coverages, members.bits, strict=True)
    return tuple(Bireduct(*fields, places) for fields in columns)


def _importance(table: DecisionTable, members: "Members") -> dict[str, float]:
    """The mean gain of each attribute, the highest first."""
    is_kept, n_attributes = members.chosen >= 0, len(table.attributes)
    totals = np.bincount(members.chosen[is_kept], members.gains[is_kept], n_attributes)
    means = (totals / len(is_kept)).tolist()
    return {table.attributes[a]: means[a] for a in np.argsort(-totals, kind="stable").tolist()}
