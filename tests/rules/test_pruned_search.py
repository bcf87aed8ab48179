"""The search for pruned rules against its naive twin, and its two ways of taking steps."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.rules.pruned import growing, training
from roughgpu.rules.pruned.grid import grid_of
from roughgpu.rules.pruned.masks import mask_of
from roughgpu_kernels.cpu.backend import CpuBackend
from roughgpu_kernels.reference import NumpyBackend
from tests.helpers.rules import meets
from tests.oracles.pruned import Search

OPTIONS = [
    {},
    {"max_rules": 2},
    {"max_length": 1},
    {"min_confidence": 0.8},
    {"min_count": 9},
    {"classes": [1]},
    {"class_weight": {0: 3}},
    {},
    {"max_rules": 3, "max_length": 2, "min_confidence": 0.6, "min_count": 4},
]


def noisy_columns(seed):
    """Ordered and nominal columns, with a few planted rules, noise, and often missing cells."""
    rng = np.random.default_rng(seed)
    n_rows, n_classes = rng.integers(40, 160), rng.integers(2, 5)
    sizes = rng.integers(2, 8, rng.integers(2, 6))
    X = (rng.random((n_rows, len(sizes))) ** rng.choice([1, 2]) * sizes).astype(int)
    X[rng.random(X.shape) < rng.choice([0, 0.15], len(sizes))] = -1
    y = np.zeros(n_rows, int)
    for _ in range(6):
        (a, b), row = rng.integers(0, len(sizes), 2), rng.choice(X)
        y[(X[:, a] >= row[a]) & ((X[:, b] == row[b]) ^ (rng.random() < 0.3))] = rng.choice(
            n_classes
        )
    y = np.where(rng.random(n_rows) < rng.choice([0, 0.1, 0.3]), rng.choice(n_classes, n_rows), y)
    y[:2] = 0, 1
    is_ordered = (rng.random(len(sizes)) < 0.6).tolist()
    columns = [
        [None if v < 0 else v if ordered else "abcdefg"[v] for v in column]
        for column, ordered in zip(X.T.tolist(), is_ordered, strict=True)
    ]
    return columns, is_ordered, y.tolist(), rng.integers(1, rng.choice([2, 5]), n_rows).tolist()


def table_of(columns, y, weights):
    frame = pd.DataFrame({f"x{a}": column for a, column in enumerate(columns)}).assign(y=y)
    return rg.DecisionTable.from_frame(frame, "y", weights=weights, discretize="none")


@cache
def case(seed):
    """A table, some options, and the twin's list."""
    (columns, is_ordered, y, weights), options = noisy_columns(seed), OPTIONS[seed % len(OPTIONS)]
    if seed >= 1000:  # a long table, whose prices are above the least
        weights = [weight * 997 for weight in weights]
    if class_weight := options.get("class_weight"):
        # With a power of two as their sum, weights are scaled without rounding, and ties stay.
        total = sum(n * class_weight.get(q, 1) for n, q in zip(weights, y, strict=True))
        for i in np.resize(np.flatnonzero(y), 2 ** total.bit_length() - total):
            weights[i] += 1
    expected = Search(columns, is_ordered, y, weights, **options).result()
    return columns, table_of(columns, y, weights), options, expected


@pytest.mark.parametrize(
    "seed", [*range(27), 422, *range(1000, 1005)]
)  # in 6 and 422, two lists are tied
def test_the_list_is_the_twins(backend, seed):
    columns, table, options, expected = case(seed)
    rules = rg.induce_rules(table, "pruned", held_out=False, **options)

    def described(rule):
        asked = {int(name[1:]): condition for name, condition in rule.conditions.items()}
        values = {a: {cell for cell in columns[a] if meets(cell, asked[a])} for a in asked}
        return values, rule.label, rule.class_counts

    assert [*map(described, [*rules, rules.default_rule])] == expected


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("compiled_cells", [0, 100, growing.COMPILED_CELLS])
def test_compiled_steps_are_those_of_numpy(seed, compiled_cells, monkeypatch):
    monkeypatch.setattr(growing, "COMPILED_CELLS", compiled_cells)
    columns, _, y, weights = noisy_columns(seed)
    weights = [None, weights, np.multiply(weights, 3_000_001)][seed % 3]
    table = table_of(columns, y, weights)
    grid, rng = grid_of(table, table.encoded), np.random.default_rng(seed)
    class_weights = rng.random(grid.table.n_classes) + 0.1 if seed % 2 else None
    plain = training.Training(NumpyBackend(grid.table), grid.n_ordered, class_weights)
    compiled = training.Training(
        CpuBackend(grid.table, 2), grid.n_ordered, class_weights, compiled=True
    )
    n_steps = 0
    for max_length, min_right in [(9, 0), (9, 0.5), (1, 0.5), (2, 6)] * 5:
        sides = rng.integers(0, 3, len(y)) if rng.random() < 0.5 else np.array(y)
        masks = np.array([mask_of(sides == side) for side in (0, 1)])
        limits = max_length, int(min_right * plain.unit)
        steps = plain.grower.grow(masks, 0, *limits)
        assert compiled.grower.grow(masks, 0, *limits) == steps
        np.testing.assert_array_equal(compiled.weigh(masks), plain.weigh(masks))
        n_steps += len(steps)
    assert n_steps > 20
