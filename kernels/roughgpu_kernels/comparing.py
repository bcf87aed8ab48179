"""Puts the same questions to any backend, so that its answers can be compared with ``numpy``'s."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from roughgpu_kernels.common import agreement, bitsets
from roughgpu_kernels.common.distances import ValueDistances
from roughgpu_kernels.common.item_bits import CandidateItemsets
from roughgpu_kernels.common.trees import NO_SPLIT, Tree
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
"""Pairs of the name of a question and a backend's answer."""

MAX_PAIRED_ROWS = 512
"""This many rows are paired with eight times as many, however large the table."""


class Shape(NamedTuple):
    """A table to generate. Its class follows two attributes, but for one row in twenty."""

    name: str
    rows: int
    sizes: tuple[int, ...]
    classes: int
    skew: float = 1
    weighted: bool = False

    def arrays(self, seed: int) -> tuple[HostArray, HostArray, HostArray | None]:
        """The (rows, n_attributes) int32 values, and the (rows,) classes and weights."""
        rng = np.random.default_rng(seed)
        X = (rng.random((self.rows, len(self.sizes))) ** self.skew * self.sizes).astype(np.int32)
        noise = rng.integers(0, self.classes, self.rows) * (rng.random(self.rows) < 0.05)
        y = (X[:, 0] * 7 + X[:, 1] + noise) % self.classes
        return X, y, (np.arange(self.rows) + 1) % 4 if self.weighted else None

    def encoded(self, seed: int) -> EncodedTable:
        """The table whose codes are the values of ``arrays``."""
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
    yield "partitions", [to_host(backend.first_rows(subset)) for subset in subsets]
    yield "pair counts", [astuple(counts) for counts in backend.pair_counts(subsets)]
    yield "witnesses", [backend.witnesses(subset, n_rows, 50) for subset in subsets]
    yield "splits", backend.partition(everything[:1]).measure_splits(everything[1:4])
    (partition := backend.partition([])).measure_splits(everything[:1])
    yield "refining", partition.refine(0).measure_splits(everything[1:2])
    yield "sufficiency", backend.suffice(bitsets.members_of(subsets, len(everything)))

    tree = Tree.of_blocks([], sizes).grown(np.array([(0, 0, sizes[0] // 8)]))
    tree = tree.grown(np.array([NO_SPLIT, (1, 1, 2)]))
    yield "leaf counts", backend.leaf_counts(tree, everything[:4])
    yield "leaf sizes", backend.leaf_counts(Tree.of_blocks([1], sizes), everything[1:3], False)
    scale = agreement.fixed_point_scale(sum(backend.class_sizes))
    for given in subsets[:3]:
        tests = np.array([[*given, a] for a in (0, everything[-1])])
        yield "agreement", backend.agreement(tests, scale)

    view = backend.view(RowOverrides(np.arange(n_rows) % 3, (np.arange(n_rows) + 1) % 5))
    yield "a view", astuple(view.counts(everything[:2]))
    collapsed = backend.collapse(everything[:2]).table.moved(to_host)
    yield "collapsing", (collapsed.codes, collapsed.classes, collapsed.weights)

    for preserve in "positive", "decision", "entropy":
        views, find_twin = backend.labelled(preserve)
        yield "labels", [(view.n_classes, view.host_classes()) for view in views]
    in_mixed = np.flatnonzero(views[0].host_classes() >= backend.n_classes)
    yield "twins", [find_twin(row) for row in [0, *in_mixed[-2:].tolist()]]

    columns = np.arange(len(everything) + 1)
    count = backend.supports(backend.item_bits(columns, np.zeros_like(columns)))
    triples = np.column_stack([columns, columns[::-1], columns // 2])
    yield "supports", count(CandidateItemsets.of(triples))
    members = rng.random((2, n_rows)) < [[0.02], [0.7]]
    yield "mask counts", backend.mask_counts(bitsets.packed(members))

    n_paired = min(n_rows // 50 + 1, MAX_PAIRED_ROWS)
    tile = range(n_paired), range(min(n_rows, 8 * n_paired))
    known = bitsets.packed(np.eye(1, len(sizes), dtype=bool))
    yield "discernibility sets", backend.discernibility_sets(*tile, known)
    queries = np.arange(min(n_rows, 3))
    diffs = backend.relieff_neighbours(10)(queries)
    yield "neighbours", [*map(to_host, diffs)]
    factors = rng.random((len(queries), backend.n_classes)) / backend.n_classes
    yield "scores", diffs.score_sums(factors, queries + 1)
    gaps = rng.random((min(n_rows, 2), sum(sizes)))
    layout = columns[:-1], np.cumsum([0, *sizes[:-1]]), 1, (0.0, 0.0)
    yield "distances", backend.vdm_moments(ValueDistances(0, gaps, *layout))


def disagreements(answers: Answers, expected: Answers, shape: Shape) -> Iterator[str]:
    """The questions whose answers differ, as "partitions on the wide table"."""
    for (question, answer), (_, reference) in zip(answers, expected, strict=True):
        if not _equal(answer, reference):
            yield f"{question} on the {shape.name} table"


def _equal(answer: Any, reference: Any) -> bool:
    if isinstance(answer, list | tuple):
        return len(answer) == len(reference) and all(map(_equal, answer, reference))
    if not isinstance(answer, np.ndarray):
        return bool(answer == reference)
    if answer.dtype.kind == "f":
        return np.allclose(answer, reference, rtol=1e-9, atol=0)
    return np.array_equal(answer, reference)
