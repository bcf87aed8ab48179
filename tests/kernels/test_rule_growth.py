"""The compiled growing of rules against the plain one."""

from fractions import Fraction

import numpy as np
import pytest

from roughgpu.rules.covering import QUALITIES
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host import rule_growth_jit
from roughgpu_kernels.host.rule_growth import Conditions, Grower, RowSets, Tolerance


@pytest.mark.parametrize("quality", [None, *QUALITIES.values()])
@pytest.mark.parametrize("memo_bytes", [0, rule_growth_jit.MEMO_BYTES])
@pytest.mark.parametrize("tolerant", [False, True])
def test_the_compiled_grower_agrees_with_the_plain_one(
    sample, quality, memo_bytes, tolerant, monkeypatch
):
    """Rule after rule, so that what it remembers comes into play."""
    monkeypatch.setattr(rule_growth_jit, "MEMO_BYTES", memo_bytes)
    rng = np.random.default_rng(len(sample.y))
    members = rng.random((12, len(sample.y))) < 0.6
    is_target = members[:3].sum(axis=0) % 2 == 1
    sets = bitsets.packed(np.vstack([members, ~members, np.ones_like(is_target)]))
    lows = np.arange(24, dtype=np.uint32)
    row_sets = RowSets.of(sets.T, np.maximum(sample.weights, 1))
    conditions = Conditions.of(row_sets, lows, lows + 1, lows % 12 > 8)
    compiled, plain = (
        rule_growth_jit.CompiledGrower(conditions, quality),
        Grower(conditions, quality),
    )
    goal, others = bitsets.packed(np.array([is_target, ~is_target]))
    scopes = np.array([conditions.everything, sets[5]])
    tolerance = Tolerance(goal, scopes, Fraction(4, 7), len(sample.y)) if tolerant else None
    for _ in range(4):
        if goal.any():
            chosen, rows = compiled(goal, others, tolerance)
            expected, same = plain(goal, others, tolerance)
            assert (chosen, rows.tolist()) == (expected, same.tolist())
            assert tolerant or not (rows & others).any()
            goal = goal & ~rows


def test_weighing_sets_of_rows(sample):
    rng = np.random.default_rng(0)
    sets, masks = (rng.random((3, len(sample.X))) < [[0], [0.5], [1]] for _ in range(2))
    for weights in np.array(sample.weights), np.sort(sample.weights):
        count = RowSets.of(bitsets.packed(sets).T, weights).weigh
        expected = [[int(weights[mask & members].sum()) for members in sets] for mask in masks]
        assert [count(mask).tolist() for mask in bitsets.packed(masks)] == expected
