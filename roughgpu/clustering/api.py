"""``clustering_attribute`` and ``cluster``."""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, overload

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import BackendName, get_config
from roughgpu.backends.costs import Work
from roughgpu.clustering.overlaps import SoftSets, soft_sets_room
from roughgpu.clustering.results import Cluster, Clustering, ClusteringAttribute
from roughgpu.clustering.scores import METHODS, BestAttribute
from roughgpu.clustering.splitting import (
    ClassCounts,
    Members,
    Split,
    members,
    splits,
    splitting_room,
)
from roughgpu.columns.domain import condition
from roughgpu.errors import InputError, check_choice, check_integer
from roughgpu.formatting import escape
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import check_table
from roughgpu.utils import limits, progress
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import ROW

Scorer: TypeAlias = Literal["mar", "mmr", "tr", "mda"]
FEW_CLUSTERS = 8
"""For more clusters than this, the different rows are counted first, so that a refusal is quick."""

ATTRIBUTES_A_PASS = 6
"""To compare so many attributes with all the others takes about as long as a pass."""


@overload
def clustering_attribute(
    table: DecisionTable, method: Scorer = "mar", *, backend: BackendName | None = None
) -> ClusteringAttribute: ...
@overload
def clustering_attribute(
    table: DecisionTable,
    method: list[Scorer] | tuple[Scorer, ...],
    *,
    backend: BackendName | None = None,
) -> dict[str, ClusteringAttribute]: ...
def clustering_attribute(
    table: DecisionTable, method: Any = "mar", *, backend: BackendName | None = None
) -> Any:
    """Find the attribute whose values best divide the rows into clusters.

    Parameters
    ----------
    table : DecisionTable
        Any table. Its decision takes no part.
    method : {"mar", "mmr", "tr", "mda"} or list of them, default "mar"
        ``"mar"`` is the maximum attribute relative of soft sets, ``"mmr"`` min-min roughness,
        ``"tr"`` total roughness, and ``"mda"`` maximum dependency of attributes.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Returns
    -------
    ClusteringAttribute or dict
        The best attribute, and the score of each. A list of methods gives a dict with a result
        for each, from one pass over the table.

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0], [0, 0], [0, 1], [1, 2], [1, 2]]
    >>> table = rg.DecisionTable.from_arrays(X, None)
    >>> rg.clustering_attribute(table, "mmr").attribute
    'x0'
    """
    names = check_table(table, "clustering_attribute").attributes
    is_several = isinstance(method, list | tuple)
    methods = list(method) if is_several else [method]
    for name in methods or [None]:
        check_choice("method", name, METHODS)

    def job(loaded: Backend) -> list[BestAttribute]:
        sets, choices = SoftSets(loaded.without_classes()), list(map(BestAttribute, methods))
        if not sets.attributes:
            raise InputError("No attribute has two values, so none divides the rows.")
        for done, overlaps in enumerate(sets.overlaps()):
            progress.report("Scoring attributes", done, len(sets.attributes))
            for choice in choices:
                choice.update(overlaps)
        return choices

    config, room = get_config(backend=backend), soft_sets_room(table.encoded, table.total_weight)
    choices, used = dispatch.run(
        job, table.encoded, config, Work(len(names) / ATTRIBUTES_A_PASS, room=room)
    )
    results = {
        choice.method: ClusteringAttribute(
            names[choice.best[0].attribute],
            {names[a]: _plain(score) for a, score in choice.scores.items()},
            choice.method,
            used,
        )
        for choice in choices
        if choice.best
    }
    return results if is_several else results[method]


def cluster(
    table: DecisionTable,
    n_clusters: int,
    method: Scorer = "mmr",
    *,
    backend: BackendName | None = None,
) -> Clustering:
    """Divide the rows into clusters, each described by conditions on attributes.

    Parameters
    ----------
    table : DecisionTable
        Any table. Its decision takes no part, and is used to report purity. To cluster by every
        column, make the table with ``decision=None``.
    n_clusters : int
        The number of clusters, at most that of the different rows.
    method : {"mmr", "mar", "tr", "mda"}, default "mmr"
        What chooses the attribute of each split, as in :func:`clustering_attribute`.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Returns
    -------
    Clustering
        The clusters, the largest first, and each row's cluster in ``labels``.

    References
    ----------
    Darshit Parmar, Teresa Wu and Jennifer Blackhurst, "MMR: an algorithm for clustering
    categorical data using rough set theory".

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0], [0, 0], [0, 1], [1, 2], [1, 2]]
    >>> table = rg.DecisionTable.from_arrays(X, None)
    >>> rg.cluster(table, 2).labels.tolist()
    [0, 0, 0, 1, 1]
    """
    n_attributes = len(check_table(table, "cluster").attributes)
    n_clusters = check_integer("n_clusters", n_clusters, 1, limits.MAX_ROWS)
    check_choice("method", method, METHODS)

    def job(loaded: Backend) -> tuple[list[Split], Members]:
        made = _first_splits(loaded.without_classes(), n_clusters, method)
        return made, members(loaded.table, made)

    passes = n_attributes / ATTRIBUTES_A_PASS * n_clusters.bit_length()
    room = soft_sets_room(table.encoded, table.total_weight)
    room += splitting_room(table.encoded, n_clusters)
    config = get_config(backend=backend)
    (made, (by_row, counts)), used = dispatch.run(
        job, table.encoded, config, Work(passes, room=room)
    )
    descriptions = _descriptions(table, made)
    clusters = tuple(_summary(table, counts[number], descriptions[number]) for number in counts)
    labels = np.full(table.n_input_rows, -1, ROW)
    labels[slice(None) if table.input_rows is None else table.input_rows] = by_row
    return Clustering(labels, clusters, table.decision, method, used)


def _first_splits(backend: Backend, n_clusters: int, method: str) -> list[Split]:
    if n_clusters > FEW_CLUSTERS:
        _check_count(n_clusters, backend.counts(backend.all_attributes).n_groups)
    made = []
    for done, split in zip(range(1, n_clusters), splits(backend, method), strict=False):
        progress.report("Splitting clusters", done, n_clusters)
        made.append(split)
    _check_count(n_clusters, len(made) + 1)
    return made


def _check_count(n_clusters: int, n_distinct: int) -> None:
    if n_clusters > n_distinct:
        raise InputError(
            f"There cannot be {n_clusters:,} clusters, since equal rows stay together. "
            f"The most possible is {n_distinct:,}, the number of different rows."
        )


def _plain(score: Any) -> Any:
    return tuple(score.tolist()) if isinstance(score, np.ndarray) else score


def _descriptions(table: DecisionTable, made: Iterable[Split]) -> list[str]:
    # For each attribute on a cluster's path, the code that its rows have, or those that they lack.
    paths: list[dict[int, int | tuple[int, ...]]] = [{}]
    for number, a, code in made:
        lacking = paths[number].get(a, ())
        assert isinstance(lacking, tuple)
        paths.append(paths[number] | {a: code})
        paths[number][a] = (*lacking, code)

    def text(a: int, codes: int | tuple[int, ...]) -> str:
        name = table.attributes[a]
        values = table.domains[name].values
        if isinstance(codes, tuple) and len(codes) == len(values) - 1:
            (codes,) = {*range(len(values))}.difference(codes)
        if isinstance(codes, int):
            return condition(name, values[codes])
        return f"{escape(name)} is not {' or '.join(escape(values[c]) for c in sorted(codes))}"

    return [" AND ".join(text(*step) for step in path.items()) or "every row" for path in paths]


def _summary(table: DecisionTable, counts: ClassCounts, description: str) -> Cluster:
    if not table.classes:
        return Cluster(counts.size, description, None, None)
    return Cluster(counts.size, description, table.classes[counts.majority], counts.in_majority)
