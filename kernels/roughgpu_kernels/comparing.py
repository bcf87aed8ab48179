"""Puts the same questions to any backend, so that its answers can be compared with ``numpy``'s."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.common.distances import ValueDistances
from roughgpu_kernels.common.item_bits import CandidateItemsets
from roughgpu_kernels.interface import Backend, RowOverrides
from roughgpu_kernels.table import (
    CLASS,
    WEIGHT,
    EncodedTable,
    HostArray,
    code_type,
    pad,
    padded,
    to_host,
)

Answers: TypeAlias = Iterable[tuple[str, Any]]
"""Each with the name of its question."""

MOST_PAIRED_ROWS = 512
"""Differences are asked of this many rows with eight times as many, however large the table."""


class Shape(NamedTuple):
    """A table to generate. Its class follows two attributes, but for one row in twenty."""

    name: str
    rows: int
    sizes: tuple[int, ...]
    classes: int
    skew: float = 1
    weighted: bool = False

    def arrays(self, seed: int) -> tuple[HostArray, HostArray, HostArray | None]:
        """The values by row and attribute, the classes, and the weights."""
        rng = np.random.default_rng(seed)
        X = (rng.random((self.rows, len(self.sizes))) ** self.skew * self.sizes).astype(np.int32)
        noise = rng.integers(0, self.classes, self.rows) * (rng.random(self.rows) < 0.05)
        y = (X[:, 0] * 7 + X[:, 1] + noise) % self.classes
        return X, y, (np.arange(self.rows) + 1) % 4 if self.weighted else None

    def encoded(self, seed: int) -> EncodedTable:
        """The table whose codes are those values."""
        X, y, weights = self.arrays(seed)
        codes = np.zeros((len(self.sizes), padded(self.rows)), code_type(max(self.sizes)))
        codes[:, : self.rows] = X.T
        weights = None if weights is None else pad(weights, WEIGHT)
        return EncodedTable(self.rows, codes, self.sizes, pad(y, CLASS), self.classes, weights)


def primitive_answers(backend: Backend, seed: int) -> Iterator[tuple[str, Any]]:
    """What every primitive says of the backend's table."""
    n_rows, sizes = backend.n_rows, backend.sizes
    everything, rng = list(range(len(sizes))), np.random.default_rng(seed)
    subsets = [[], everything[:2], everything[1:], everything]
    yield "class counts", backend.class_counts(everything)
    yield "partitions", [backend.first_rows(subset) for subset in subsets]
    yield "pair counts", [astuple(counts) for counts in backend.pair_counts(subsets)]
    yield "witnesses", [backend.witnesses(subset, n_rows, 50) for subset in subsets]
    yield "splits", backend.partition(everything[:1]).measure_splits(everything[1:4])
    (partition := backend.partition([])).measure_splits(everything[:1])
    yield "refining", partition.refine(0).measure_splits(everything[1:2])
    yield "sufficiency", backend.suffice(bitsets.members_of(subsets, len(everything)))

    view = backend.view(RowOverrides(np.arange(n_rows) % 3, (np.arange(n_rows) + 1) % 5))
    yield "a view", astuple(view.counts(everything[:2]))
    cells = backend.collapse(everything[:2]).table.moved(to_host)
    yield "collapsing", (cells.codes, cells.classes, cells.weights)

    lines = np.arange(len(everything) + 1)
    count = backend.supports(backend.item_bits(lines, np.zeros_like(lines)))
    yield "supports", count(CandidateItemsets.of(np.column_stack([lines, lines[::-1], lines // 2])))

    n_paired = min(n_rows // 50 + 1, MOST_PAIRED_ROWS)
    tile = range(n_paired), range(min(n_rows, 8 * n_paired))
    yield (
        "differences",
        backend.discernibility_sets(*tile, bitsets.packed(np.eye(1, len(sizes)) > 0)),
    )
    yield "neighbours", backend.relieff_neighbours(10)(np.arange(min(n_rows, 3)))
    gaps = rng.random((min(n_rows, 2), sum(sizes)))
    layout = lines[:-1], np.cumsum([0, *sizes[:-1]]), 1, (0.0, 0.0)
    yield "distances", backend.vdm_moments(ValueDistances(0, gaps, *layout))


def disagreements(found: Answers, expected: Answers, shape: Shape) -> Iterator[str]:
    """The questions whose answers differ, as "partitions on the wide table"."""
    for (question, ours), (_, theirs) in zip(found, expected, strict=True):
        if not _equal(ours, theirs):
            yield f"{question} on the {shape.name} table"


def _equal(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, list | tuple):
        return len(ours) == len(theirs) and all(map(_equal, ours, theirs))
    if isinstance(ours, np.ndarray) and ours.dtype.kind == "f":
        return np.allclose(ours, theirs, rtol=1e-9, atol=0)
    return np.array_equal(ours, theirs) if isinstance(ours, np.ndarray) else bool(ours == theirs)
