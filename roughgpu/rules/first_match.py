"""Finds the first rule of an ordered list that each row matches, with a bit for each rule."""

from collections.abc import Sequence

import numpy as np

from roughgpu.encoding.new_rows import NewRows
from roughgpu.rules import matching
from roughgpu.rules.rule import Rule, Schema
from roughgpu_kernels.table import HostArray

WORD = 64
ROWS_AT_ONCE = 1 << 15
"""So that the words of a batch of rows stay in the cache."""


def first_matches(schema: Schema, rules: Sequence[Rule], rows: NewRows) -> HostArray:
    """The position of each row's first matching rule, or ``len(rules)``, as (n_rows,) int32."""
    used = {condition.attribute for rule in rules for condition in rule.codes}
    places = {name: matching.places(rows, name, schema.domains[name]) for name in used}
    starts = range(0, len(rules), WORD)
    words = [_fits(schema, rules[start : start + WORD], places) for start in starts]
    positions = np.full(rows.n_rows, len(rules), np.int32)
    for first_row in range(0, rows.n_rows, ROWS_AT_ONCE):
        batch = slice(first_row, first_row + ROWS_AT_ONCE)
        decided = positions[batch]
        for start, fits in zip(starts, words, strict=True):
            n_bits = min(WORD, len(rules) - start)
            matched = np.full(len(decided), 2**n_bits - 1, np.uint64)
            for name, by_value in fits.items():
                matched &= by_value.take(rows.columns[name][1][batch])
            lowest_bit = np.frexp((matched & -matched).astype(np.float32))[1] - 1
            np.minimum(decided, start + lowest_bit, out=decided, where=matched != 0)
            if decided.max() < len(rules):
                break
    return positions


def _fits(
    schema: Schema, rules: Sequence[Rule], places: dict[str, HostArray]
) -> dict[str, HostArray]:
    """By attribute, a word for each distinct new value: a bit for each rule that it may match."""
    fits: dict[str, HostArray] = {}
    for bit, rule in enumerate(rules):
        for condition in rule.codes:
            name = condition.attribute
            if name not in fits:
                fits[name] = np.full(len(places[name]), 2**WORD - 1, np.uint64)
            fails = ~matching.meets(condition, schema.domains[name], places[name])
            fits[name][fails] &= ~np.uint64(1 << bit)
    return fits
