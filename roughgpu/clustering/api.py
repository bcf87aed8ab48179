"""``clustering_attribute`` and ``cluster``."""

from collections.abc import Iterable, Sequence
from typing import Any, overload

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.clustering.overlaps import SoftSets, soft_sets_room
from roughgpu.clustering.results import Cluster, Clustering, ClusteringAttribute
from roughgpu.clustering.scores import METHODS, BestAttribute
from roughgpu.clustering.splitting import Split, copies_room, members, splits
from roughgpu.columns.domain import condition
from roughgpu.errors import InputError, check_integer, unknown_name_error
from roughgpu.formatting import escape
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.row_selection import row_weights
from roughgpu.tables.validation import check_table
from roughgpu.utils import limits, progress
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import ROW, HostArray

FEW_CLUSTERS = 8
"""For more, the different rows are counted first, so that a refusal is quick."""


@overload
def clustering_attribute(
    table: DecisionTable, method: str = "mar", *, backend: str | None = None
) -> ClusteringAttribute: ...
@overload
def clustering_attribute(
    table: DecisionTable, method: list[str] | tuple[str, ...], *, backend: str | None = None
) -> dict[str, ClusteringAttribute]: ...
def clustering_attribute(
    table: DecisionTable, method: Any = "mar", *, backend: str | None = None
) -> Any:
    """The attribute whose values best divide the rows into clusters. The decision takes no part.

    Args:
        table: Any table.
        method: ``"mar"``, ``"mmr"``, ``"tr"`` or ``"mda"``. A list of them gives a result for
            each by its name, from one pass over the table.
        backend: ``"auto"``, ``"numpy"``, ``"cpu"`` or ``"cuda"``; by default, as configured.
    """
    names = check_table(table, "clustering_attribute").attributes
    is_several = isinstance(method, list | tuple)
    methods = _checked(method if is_several else [method])

    def job(loaded: Backend) -> list[BestAttribute]:
        sets, contests = SoftSets(loaded.without_classes()), list(map(BestAttribute, methods))
        if not sets.attributes:
            raise InputError("No attribute has two values, so none divides the rows.")
        for done, overlaps in enumerate(sets.overlaps()):
            progress.report("Scoring attributes", done, len(sets.attributes))
            for contest in contests:
                contest.update(overlaps)
        return contests

    config, room = get_config(backend=backend), soft_sets_room(table.encoded, table.total_weight)
    contests, used = dispatch.run(job, table.encoded, config, len(names), room=room)
    results = {
        contest.method: ClusteringAttribute(
            names[contest.best[0].attribute],
            {names[a]: _plain(score) for a, score in contest.scores.items()},
            contest.method,
            used,
        )
        for contest in contests
        if contest.best
    }
    return results if is_several else results[method]


def cluster(
    table: DecisionTable, n_clusters: int, method: str = "mmr", *, backend: str | None = None
) -> Clustering:
    """Divide the rows into clusters that conditions describe.

    Args:
        table: Any table. Its decision takes no part, and is used to report purity. To cluster by
            every column, make the table with ``decision=None``.
        n_clusters: At most as many as there are different rows.
        method: What chooses each attribute: ``"mmr"``, ``"mar"``, ``"tr"`` or ``"mda"``.
        backend: ``"auto"``, ``"numpy"``, ``"cpu"`` or ``"cuda"``; by default, as configured.
    """
    n_attributes = len(check_table(table, "cluster").attributes)
    n_clusters = check_integer("n_clusters", n_clusters, 1, limits.MAX_ROWS)
    _checked([method])

    def job(loaded: Backend) -> list[Split]:
        loaded, made = loaded.without_classes(), list[Split]()
        if n_clusters > FEW_CLUSTERS:
            _check_count(n_clusters, loaded.counts(range(n_attributes)).n_groups)
        for done, split in zip(range(1, n_clusters), splits(loaded, method), strict=False):
            progress.report("Splitting clusters", done, n_clusters)
            made.append(split)
        _check_count(n_clusters, len(made) + 1)
        return made

    passes = n_attributes * n_clusters.bit_length()
    room = soft_sets_room(table.encoded, table.total_weight) + copies_room(
        table.encoded, n_clusters
    )
    made, used = dispatch.run(job, table.encoded, get_config(backend=backend), passes, room=room)
    groups = members(table.encoded, made)
    clusters = _summaries(table, groups, _descriptions(table, made))
    order = sorted(range(n_clusters), key=lambda number: -clusters[number].size)
    labels = np.full(table.n_input_rows, -1, ROW)
    for label, number in enumerate(order):
        rows = groups[number]
        labels[rows if table.input_rows is None else table.input_rows[rows]] = label
    return Clustering(labels, tuple(clusters[n] for n in order), table.decision, method, used)


def _checked(methods: Sequence[Any]) -> Sequence[str]:
    for method in methods or [None]:
        if not isinstance(method, str) or method not in METHODS:
            raise unknown_name_error("method", method, METHODS)
    return methods


def _check_count(n_clusters: int, most: int) -> None:
    if n_clusters > most:
        raise InputError(
            f"There cannot be {n_clusters:,} clusters, since equal rows stay together. "
            f"The most possible is {most:,}, the number of different rows."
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

    return [" AND ".join(text(*own) for own in path.items()) or "every row" for path in paths]


def _summaries(
    table: DecisionTable, groups: Iterable[HostArray], descriptions: Iterable[str]
) -> list[Cluster]:
    classes, weights, clusters = table.encoded.host_classes(), row_weights(table), []
    for rows, description in zip(groups, descriptions, strict=True):
        counts = np.bincount(classes[rows], None if weights is None else weights[rows])
        majority = (table.classes[counts.argmax()], int(counts.max())) if table.classes else None
        clusters.append(Cluster(int(counts.sum()), description, *(majority or (None, None))))
    return clusters
