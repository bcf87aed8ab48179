"""Checks a backend against ``numpy`` on generated tables."""

import importlib
from collections.abc import Callable, Iterator
from dataclasses import astuple, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from roughgpu import backends, progress
from roughgpu.config import config_context, get_config
from roughgpu.enumeration.api import all_reducts
from roughgpu.reduction.reduce import reduce
from roughgpu.rules.induce import induce_rules
from roughgpu.table import DecisionTable
from roughgpu_kernels import bitsets
from roughgpu_kernels.distances import Gaps
from roughgpu_kernels.encoded import to_host
from roughgpu_kernels.item_bits import Branches
from roughgpu_kernels.protocol import Rows
from roughgpu_kernels.row_sets import RowSets


class Shape(NamedTuple):
    """A table to generate."""

    name: str
    rows: int
    sizes: tuple[int, ...]
    classes: int
    skew: float = 1
    weighted: bool = False


class Verdict(NamedTuple):
    checks: int
    failures: list[str]


def selftest(backend: str, max_rows: int) -> Verdict:
    """Compare every primitive and method, on tables of up to ``max_rows`` rows."""
    backends.require(backend)
    checks, failures = 0, []
    shapes = _shapes(max_rows)
    for seed, shape in enumerate(shapes):
        progress.report(f"Testing {backend}", seed, len(shapes))
        found, expected = (dict(_answers(name, shape, seed)) for name in (backend, "numpy"))
        checks += len(expected)
        failures += [
            f"{question} on the {shape.name} table"
            for question in expected
            if not _equal(found[question], expected[question])
        ]
    return Verdict(checks, failures)


def _shapes(max_rows: int) -> list[Shape]:
    shapes = [
        Shape("one-row", 1, (2, 3), 2),
        Shape("warp-edge", 33, (2, 3, 1, 4), 3),
        Shape("weighted", 1_025, (2, 3, 4, 5, 2, 3), 4, weighted=True),
        Shape("wide", 500, (7,) * 30, 2, skew=12),
        Shape("many-class", 3_000, (4, 5, 6, 7), 100),
        Shape("many-valued", 5_000, (1_000, 2, 300), 3),
        Shape("skewed", max_rows, (2, 3, 4, 5, 6, 7, 8, 9), 5, skew=8),
        Shape("large", max_rows, (100_000, 3, 4, 5, 6, 7, 8, 9), 3, weighted=True),
    ]
    return [shape._replace(rows=min(shape.rows, max_rows)) for shape in shapes]


def _generate(shape: Shape, seed: int, move: Callable[[Any], Any]) -> DecisionTable:
    """A table whose class follows its first two attributes, but for one row in twenty."""
    rng = np.random.default_rng(seed)
    X = (rng.random((shape.rows, len(shape.sizes))) ** shape.skew * shape.sizes).astype(np.int32)
    noise = rng.integers(0, shape.classes, shape.rows) * (rng.random(shape.rows) < 0.05)
    y = (X[:, 0] * 7 + X[:, 1] + noise) % shape.classes
    weights = (np.arange(shape.rows) + 1) % 4 if shape.weighted else None
    return DecisionTable.from_arrays(move(X), y, weights=weights, nominal="y", discretize="none")


def _answers(name: str, shape: Shape, seed: int) -> Iterator[tuple[str, Any]]:
    """What a backend says of a table that it has built itself."""
    move = importlib.import_module("cupy" if name == "cuda" else "numpy").asarray
    with config_context(backend=name):
        table = _generate(shape, seed, move)
    backend = backends.load(name, table.encoded, get_config())
    yield "encoding", to_host(table.encoded.codes)

    everything = list(range(len(shape.sizes)))
    subsets = [[], everything[:2], everything[1:], everything]
    yield "class counts", backend.class_counts(everything)
    yield "pair counts", [astuple(counts) for counts in backend.pair_counts(subsets)]
    yield "partitions", [backend.partition(subset) for subset in subsets]
    yield "witnesses", [backend.witnesses(subset, table.n_rows, 50) for subset in subsets]
    yield "extensions", backend.extensions(everything[:1], everything[1:4])
    yield "sufficiency", backend.suffice(bitsets.members_of(subsets, len(everything)))
    some, known = range(table.n_rows // 200 + 1), bitsets.packed(np.eye(1, len(everything)) > 0)
    yield "differences", backend.differences(some, range(min(table.n_rows, 8 * len(some))), known)
    view = backend.view(Rows(np.arange(table.n_rows) % 3, (np.arange(table.n_rows) + 1) % 5))
    yield "a view", astuple(view.pair_counts([everything[:2]])[0])
    words = np.random.default_rng(seed).integers(
        2**63, size=(table.n_rows // 64 + 1, 9), dtype="u8"
    )
    sets = RowSets.of(words, np.arange(64 * len(words)) // 100 + 1)
    yield "intersections", backend.intersections(sets)(np.ascontiguousarray(words.T[:2]))
    lines = np.arange(len(everything) + 1)
    count = backend.supports(backend.item_bits(lines, np.zeros_like(lines)))
    yield "supports", count(Branches.of(np.column_stack([lines, lines[::-1], lines // 2])))
    yield "neighbours", backend.neighbours(10)(np.arange(min(table.n_rows, 3)))
    sizes = table.encoded.sizes
    gaps = np.random.default_rng(seed).random((min(table.n_rows, 2), sum(sizes)))
    layout = lines[:-1], np.cumsum([0, *sizes[:-1]]), 1, (0.0, 0.0)
    yield "distances", backend.distance_sums(Gaps(0, gaps, *layout))
    cells = backend.collapse(everything[:2]).table.moved(to_host)
    yield "collapsing", (cells.codes, cells.classes, cells.weights)

    run = partial(reduce, table, backend=name)
    yield "resemblance", replace(run(tolerance=0.01), backend="")
    yield "the proof", run().proof
    yield "entropy", replace(run("entropy"), backend="")
    yield "all reducts", list(all_reducts(table, preserve="positive", limit=20, backend=name))
    rules = induce_rules(table, kind="possible", attributes=table.attributes[1], backend=name)
    yield "rules", [(rule.codes, rule.class_number, rule.correct) for rule in rules]
    yield "rrcb", replace(run("rrcb", lam=1), backend="")


def _equal(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, list | tuple):
        return len(ours) == len(theirs) and all(map(_equal, ours, theirs))
    if isinstance(ours, np.ndarray) and ours.dtype.kind == "f":
        return np.allclose(ours, theirs, rtol=1e-9, atol=0)
    return np.array_equal(ours, theirs) if isinstance(ours, np.ndarray) else bool(ours == theirs)
