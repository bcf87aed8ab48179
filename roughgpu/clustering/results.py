"""A clustering attribute with its scores, and clusters with their descriptions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from roughgpu.formatting import (
    escape,
    format_fraction,
    format_table,
    json_value,
    pluralize,
    truncation_note,
)
from roughgpu.results.base import Result
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray

if TYPE_CHECKING:
    import pandas as pd

MAX_SHOWN = 20
MEANINGS = {
    "mar": "supports of 1, and the sum of the others; more is better",
    "mmr": "mean roughness by each other attribute; less is better",
    "tr": "mean accuracy; more is better",
    "mda": "dependency on each other attribute; more is better",
}


@public
@dataclass(frozen=True, repr=False)
class ClusteringAttribute(Result):
    attribute: str
    scores: Mapping[str, Any]
    """For each attribute that varies, in column order. Tuples compare place by place."""
    method: str
    backend: str = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"scores": dict(self.scores)}

    @property
    def ranking(self) -> list[str]:
        """The attributes, the best first."""
        others = [name for name in self.scores if name != self.attribute]
        others.sort(key=self.scores.__getitem__, reverse=self.method != "mmr")
        return [self.attribute, *others]

    @property
    def title(self) -> str:
        return f"Clustering attribute by {self.method}: {self.attribute!r}"

    def cells(self, most: int | None) -> list[tuple[str, ...]]:
        rows = [(escape(name), _score_text(self.scores[name])) for name in self.ranking[:most]]
        return [("attribute", MEANINGS[self.method]), *rows]

    def to_text(self, most: int | None = None) -> str:
        return "\n".join(
            [
                self.title + truncation_note(len(self.scores), most),
                *format_table(self.cells(most), "<<"),
            ]
        )

    def __repr__(self) -> str:
        return self.to_text(MAX_SHOWN)


@public
class Cluster(NamedTuple):
    size: int
    """Its rows, by weight."""
    description: str
    """Conditions that its rows meet, and no others do."""
    majority: Any
    """Its commonest class, or the first of them; ``None`` without a decision."""
    in_majority: int | None


@public
@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Result):
    """Clusters, the largest first. As an array or a sequence, it is its labels."""

    labels: HostArray
    """For each row of the input its cluster from 0, or -1 if it was dropped for a missing cell."""
    clusters: tuple[Cluster, ...]
    decision: str | None
    method: str
    backend: str

    @property
    def descriptions(self) -> tuple[str, ...]:
        return tuple(cluster.description for cluster in self.clusters)

    @property
    def purity(self) -> float | None:
        """The share of rows that have their cluster's commonest class, if there is a decision."""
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

    def to_frame(self) -> "pd.DataFrame":
        """A line for each cluster."""
        import pandas as pd

        frame = pd.DataFrame(self.clusters).rename_axis("cluster")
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

    @property
    def title(self) -> str:
        clusters = pluralize(len(self.clusters), "cluster")
        return f"{clusters} of {pluralize(self._n_rows, 'row')}, by {self.method}"

    def cells(self, most: int | None) -> tuple[list[tuple[str, ...]], str]:
        """A header and rows, and their alignments."""
        rows: list[tuple[str, ...]] = [
            ("cluster", "rows", "commonest class", "share", "description")
        ]
        for number, (size, description, majority, right) in enumerate(self.clusters[:most]):
            purity = format_fraction((right or 0) / size)
            rows.append((str(number), f"{size:,}", escape(majority), purity, description))
        if self.decision is None:
            return [(*row[:2], row[-1]) for row in rows], ">><"
        return rows, ">><><"

    def remarks(self) -> list[str]:
        if self.purity is None:
            return []
        return [
            f"Purity {format_fraction(self.purity)}: {self._in_majority:,} rows have their "
            f"cluster's commonest class in {self.decision!r}, which took no part."
        ]

    def to_text(self, most: int | None = None) -> str:
        title = self.title + truncation_note(len(self.clusters), most)
        return "\n".join([title, *format_table(*self.cells(most)), *self.remarks()])

    def __repr__(self) -> str:
        return self.to_text(MAX_SHOWN)


def _score_text(score: Any) -> str:
    parts = score if isinstance(score, tuple) else (score,)
    texts = [f"{part:,}" if isinstance(part, int) else f"{part:.4f}" for part in parts[:4]]
    return ", ".join(texts + ["..."] * (len(parts) > 4)) or "no other attribute varies"
