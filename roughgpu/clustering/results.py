"""A clustering attribute with its scores, and clusters with their descriptions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from roughgpu.formatting import escape, format_fraction, json_value, pluralize
from roughgpu.results import plots
from roughgpu.results.base import PlottedResult
from roughgpu.results.sections import Section
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray

if TYPE_CHECKING:
    import pandas as pd

MEANINGS = {
    "mar": "supports of 1, and the sum of the others; more is better",
    "mmr": "mean roughness by each other attribute; less is better",
    "tr": "mean accuracy; more is better",
    "mda": "dependency on each other attribute; more is better",
}


@public
@dataclass(frozen=True, repr=False)
class ClusteringAttribute(PlottedResult):
    """The attribute that best splits the rows, from :func:`clustering_attribute`.

    ``to_frame`` gives each ``attribute`` with its ``score``, the best first.

    Attributes
    ----------
    attribute : str
        The best attribute.
    scores : dict of str to float or tuple
        The score of each attribute that varies, in column order. Tuples compare place by place.
    method : str
        The method that gave the scores.
    backend : str
        The backend that did the work.

    Examples
    --------
    >>> import roughgpu as rg
    >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
    >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
    >>> rg.clustering_attribute(table).attribute
    'x0'
    """

    attribute: str
    scores: Mapping[str, Any]
    method: str
    backend: str = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"scores": dict(self.scores)}

    @property
    def ranking(self) -> list[str]:
        """The attributes that vary, the best first.

        Returns
        -------
        list of str

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rg.clustering_attribute(table).ranking
        ['x0', 'x1']
        """
        others = [name for name in self.scores if name != self.attribute]
        others.sort(key=self.scores.__getitem__, reverse=self.method != "mmr")
        return [self.attribute, *others]

    def _frame_data(self) -> list[dict[str, Any]]:
        return [{"attribute": name, "score": self.scores[name]} for name in self.ranking]

    def _sections(self, max_rows: int) -> Iterator[Section]:
        title = f"Clustering attribute by {self.method}: {self.attribute!r}"
        rows = [("attribute", MEANINGS[self.method])]
        rows += [(escape(name), _score_text(self.scores[name])) for name in self.ranking[:max_rows]]
        yield Section(title, rows, "<<", len(self.scores), draw=self._draw)

    def _draw(self, ax: Any) -> None:
        firsts = {name: np.append(self.scores[name], 0)[0] for name in self.ranking}
        plots.bars(ax, firsts, f"first of: {MEANINGS[self.method]}", "attribute")


@public
class Cluster(NamedTuple):
    """One cluster of a :class:`Clustering`.

    Attributes
    ----------
    size : int
        The number of its rows, by weight.
    description : str
        Conditions that its rows meet, and no others do.
    majority : object
        Its commonest class, or the first of them; ``None`` without a decision.
    in_majority : int or None
        The number of its rows that have that class, by weight.

    Examples
    --------
    >>> import roughgpu as rg
    >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
    >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
    >>> rg.cluster(table, 2).clusters[0]
    Cluster(size=3, description='x0 = 1', majority='yes', in_majority=2)
    """

    size: int
    description: str
    majority: Any
    in_majority: int | None


@public
@dataclass(frozen=True, eq=False, repr=False)
class Clustering(PlottedResult):
    """The clusters that :func:`cluster` found, the largest first.

    As an array or a sequence, it is its ``labels``. ``to_frame`` has a row for each cluster.

    Attributes
    ----------
    labels : ndarray of int
        For each row of the input, its cluster from 0, or -1 if it was dropped for a missing cell.
    clusters : tuple of Cluster
        The size and description of each cluster.
    decision : str or None
        The name of the decision, which took no part.
    method : str
        The method that chose the splits.
    backend : str
        The backend that did the work.

    Examples
    --------
    >>> import roughgpu as rg
    >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
    >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
    >>> list(rg.cluster(table, 2))
    [1, 0, 0, 0]
    """

    labels: HostArray
    clusters: tuple[Cluster, ...]
    decision: str | None
    method: str
    backend: str

    @property
    def descriptions(self) -> tuple[str, ...]:
        """For each cluster, the conditions that its rows meet and no others do.

        Returns
        -------
        tuple of str

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rg.cluster(table, 2).descriptions
        ('x0 = 1', 'x0 = 0')
        """
        return tuple(cluster.description for cluster in self.clusters)

    @property
    def purity(self) -> float | None:
        """The fraction of rows that have their cluster's commonest class.

        Returns
        -------
        float or None
            ``None`` without a decision.

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rg.cluster(table, 2).purity
        0.75
        """
        return None if self.decision is None else self._in_majority / self._n_rows

    @property
    def _n_rows(self) -> int:
        return sum(cluster.size for cluster in self.clusters)

    @property
    def _in_majority(self) -> int:
        return sum(cluster.in_majority or 0 for cluster in self.clusters)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Any) -> Any:
        return self.labels[index]

    def __iter__(self) -> Iterator[int]:
        return iter(self.labels.tolist())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> HostArray:
        return np.array(self.labels, dtype, copy=copy)

    def _frame_data(self) -> tuple[Cluster, ...]:
        return self.clusters

    def to_frame(self) -> "pd.DataFrame":
        frame = super().to_frame().rename_axis("cluster")
        return frame[["size", "description"]] if self.decision is None else frame

    def to_dict(self) -> dict[str, Any]:
        clusters = [c._replace(majority=json_value(c.majority))._asdict() for c in self.clusters]
        return {
            "clusters": clusters,
            "purity": self.purity,
            "decision": self.decision,
            "method": self.method,
            "backend": self.backend,
            "labels": self.labels.tolist(),
        }

    def _sections(self, max_rows: int) -> Iterator[Section]:
        n_clusters = len(self.clusters)
        size = f"{pluralize(n_clusters, 'cluster')} of {pluralize(self._n_rows, 'row')}"
        title = f"{size}, by {self.method}"
        rows = [("cluster", "rows", "commonest class", "share", "description")]
        for number, (n_rows, description, majority, count) in enumerate(self.clusters[:max_rows]):
            purity = format_fraction((count or 0) / n_rows)
            rows.append((str(number), f"{n_rows:,}", escape(majority), purity, description))
        if self.purity is None:
            without_classes = [(*row[:2], row[-1]) for row in rows]
            yield Section(title, without_classes, ">><", n_clusters, draw=self._draw)
        else:
            remark = (
                f"Purity {format_fraction(self.purity)}: {self._in_majority:,} rows have their "
                f"cluster's commonest class in {self.decision!r}, which took no part."
            )
            yield Section(title, rows, ">><><", n_clusters, paragraphs=[remark], draw=self._draw)

    def _draw(self, ax: Any) -> None:
        sizes = {str(number): cluster.size for number, cluster in enumerate(self.clusters)}
        plots.bars(ax, sizes, "rows", "cluster", plots.MAIN if self.purity is None else plots.FAINT)
        if self.purity is not None:
            counts = [cluster.in_majority for cluster in self.clusters[: plots.MAX_NAMES]]
            ax.barh(range(len(counts)), counts, color=plots.MAIN, label="of the commonest class")
            ax.legend(frameon=False, loc="lower right")


def _score_text(score: Any) -> str:
    parts = score if isinstance(score, tuple) else (score,)
    texts = [f"{part:,}" if isinstance(part, int) else f"{part:.4f}" for part in parts[:4]]
    return ", ".join([*texts, "..."] if len(parts) > 4 else texts) or "no other attribute varies"
